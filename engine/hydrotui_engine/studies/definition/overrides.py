"""Changes to the text of a study file that keep its comments and its order."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import tomli
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from hydrotui_engine.config.limits import load_toml
from hydrotui_engine.config.quantities import MAYBE_THOUSANDS
from hydrotui_engine.config.spelling import declared_path, written_path
from hydrotui_engine.config.tables import KeyPath, Table, dotted, flatten, lookup, merged, nest, without
from hydrotui_engine.errors import InputError
from hydrotui_engine.studies.definition.keys import study_keys
from hydrotui_engine.studies.definition.spelling import StudyKeys

_KEY_AND_VALUE = re.compile(r"""((?:"[^"]*"|'[^']*'|[^="'])+)=(.*)""", re.DOTALL)


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` words as changes. A value is TOML, or else bare text; none at all removes the key."""
    types = {each.name: each.type for each in study_keys()}
    counts = {name.rpartition(".")[2] for name in types if types[name] == "integer"}
    changes: dict[str, Any] = {}
    for override in overrides:
        parts = _KEY_AND_VALUE.fullmatch(override)
        if not parts:
            raise InputError(f"Cannot read {override!r}: write KEY=VALUE, such as hydro.shear.minimum=0.16.")
        name, spelled = _declared_name(parts[1].strip()), parts[2].strip()
        try:
            value = load_toml(f"value = {spelled}", f"The value of {name}")["value"]
        except tomli.TOMLDecodeError:
            value = spelled or None
        is_bare_text = types.get(name) == "text" and not isinstance(value, str | list | dict | None)
        is_ambiguous = name.rpartition(".")[2] in counts and MAYBE_THOUSANDS.fullmatch(spelled)  # told with the study
        changes[name] = spelled if is_bare_text or is_ambiguous else value
    return changes


def _declared_name(name: str) -> str:
    with contextlib.suppress(InputError):  # told when the change is made
        if (declared := declared_path(key_path(name), StudyKeys)) != key_path(name):
            return dotted(declared)
    return name


def key_path(name: str) -> KeyPath:
    try:
        (path,) = flatten(load_toml(f"{name} = 0", f"The key {name[:40]}..."))
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"{name!r} is not a key. Join its parts with dots, and quote any that is not only letters, "
            'digits, - and _, as in variants."eta/s 0.2".hydro.shear.minimum.'
        ) from None
    return path


def changed_table(table: Table, changes: Mapping[str, Any]) -> Table:
    """The table with each dotted key set, or removed where its value is None."""
    for name, value in changes.items():
        path = key_path(name)
        if value is None and lookup(table, path) is None:
            raise InputError(f"Cannot remove {name}: it is not set.")
        table = without(table, path) if value is None else merged(table, nest(path, _expanded(value)))
    return table


def changed_text(text: str, changes: Mapping[str, Any]) -> str:
    """The same as `changed_table`, on valid TOML. Each new text is read back before it is accepted.

    A key is found in whatever letter case the text has it.
    """
    if "\r\n" in text and changes:
        return changed_text(re.sub(r"\r+\n", "\n", text), changes).replace("\n", "\r\n")
    for name, value in changes.items():
        path = key_path(name)
        for given, leaf in ({path: None} if value is None else flatten(nest(path, _expanded(value)))).items():
            try:
                table = tomli.loads(text)
                key = written_path(given, StudyKeys, table)
                wanted = _content(tomlkit.dumps(changed_table(table, {dotted(key): leaf})))
                text = next(draft for draft in _drafts(text, key, leaf) if _content(draft) == wanted)
            except (TOMLKitError, StopIteration):
                raise InputError(f"Cannot write {name} = {value!r} into this file. Edit it by hand.") from None
    return text


def _expanded(value: Any) -> Any:
    """A table's own dotted keys become tables in turn."""
    if not isinstance(value, dict):
        return value
    table: Table = {}
    for name, inner in value.items():
        table = merged(table, nest(tuple(name.split(".")), _expanded(inner)))
    return table


def _content(text: str) -> dict[KeyPath, str] | None:
    """An empty table counts only where it names a variant."""
    try:
        table = tomli.loads(text)
    except tomli.TOMLDecodeError:
        return None
    flat = flatten(table)
    variants = {path[:2]: "" for path in flat if path[0].lower() == "variants" and path[1:]}
    return variants | {path: repr(value) for path, value in flat.items() if value != {}}


def _drafts(text: str, path: KeyPath, value: Any) -> Iterator[str]:
    """Ways to set or remove one key, the tidiest first."""
    if value == {}:
        yield text
    document = tomlkit.parse(text)
    table: Any = document
    depth = 0
    while depth < len(path) - 1 and isinstance(table.get(path[depth]), Mapping):
        table, depth = table[path[depth]], depth + 1
    rest = path[depth:]
    if value is None:
        del table[rest[0]]
        yield tomlkit.dumps(document)
        yield _with_header(tomlkit.dumps(document), path[:2])  # a variant outlives its last key
    elif rest[0] in table:
        table[rest[0]] = tomlkit.value(_spelled(nest(rest, value)[rest[0]]))
        yield tomlkit.dumps(document)
    elif isinstance(table, InlineTable):
        whole = merged(table.unwrap(), nest(rest, value))
        lookup(document, path[: depth - 1])[path[depth - 1]] = tomlkit.value(_spelled(whole))
        yield tomlkit.dumps(document)
    else:
        header = path[:2] if path[0].lower() in ("variants", "scans") else path[:1]
        if value == {}:
            yield _with_header(text, path)
        for length in reversed(range(len(path))):
            if length == 0 and len(path) > len(header):
                yield from _with_line(_with_header(text, header), header, path, value)
            yield from _with_line(text, path[:length], path, value)


def _with_header(text: str, header: KeyPath) -> str:
    return f"{text.rstrip()}\n\n[{dotted(header)}]\n".lstrip()


def _with_line(text: str, header: KeyPath, path: KeyPath, value: Any) -> Iterator[str]:
    """The text with the key as the last under this header, if it has that header."""
    lines = text.split("\n")
    under: KeyPath = ()
    end = None if header else 0
    for number, line in enumerate(lines):
        if line.lstrip().startswith("[") and _content(line.rstrip()) is not None:
            (under,) = flatten(tomli.loads(line.rstrip()))
        if under == header and line.strip()[:1] not in ("", "#"):
            end = number + 1
    if end is not None:
        yield "\n".join([*lines[:end], f"{dotted(path[len(header) :])} = {_spelled(value)}", *lines[end:]])


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{dotted([name])} = {_spelled(inner)}" for name, inner in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return str(tomlkit.item(value).as_string())
