"""Change a skill's pack, always in a copy among the user's packs. A shipped or installed pack is never written."""

import ast
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli
import tomlkit
from tomlkit.exceptions import TOMLKitError

from hydrotui.codes.compose import Composed, compose
from hydrotui.codes.configs import diff
from hydrotui.codes.pack_schema import PackKeys, PipeTable, variants
from hydrotui.codes.records import SkillRecord, load_record, record_names
from hydrotui.codes.validity import applied_pack, check_validity
from hydrotui.packs import MANIFEST, PACK_FORMAT, Pack, copy_pack, pack_folders, parse_pack
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.spelling import declared_path, written_path
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import write_text

_TABLES = ("format", "code", "variants", "pipe", "expectations")


@dataclass(frozen=True)
class Refinement:
    """A refinement is a checked change to a pack. Nothing is written before `apply`."""

    record: SkillRecord
    original: Path | None
    folder: Path
    texts: dict[str, str]
    diff: str

    def apply(self) -> Composed:
        """Write the pack and make the skill anew. It then needs validating."""
        if self.original and self.original != self.folder:
            copy_pack(self.original, self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.texts.items():
            write_text(self.folder / name, text)
        for name in record_names():  # no page of a skill with this pack may go on saying that it is verified
            with contextlib.suppress(InputError):
                if load_record(name).pack == self.folder.name:
                    check_validity(name)
        return compose(self.record.checkout, name=self.record.name, pack=self.folder.name)


def refine(name: str, changes: Sequence[str], files: Mapping[str, str] | None = None) -> Refinement:
    """Return the refinement for whole `files`, which are scripts or pack.toml, and then for `changes`.

    A change is as `run.set.steps=10`, to `[code]` or to the variant in use, or as `pipe.summary="..."`.
    """
    record, files = load_record(name), dict(files or {})
    if MANIFEST in files and not changes and record.pack_chosen:  # so that a pack which cannot be read can be mended
        original, variant = next((each for each in pack_folders() if each.name == record.pack), None), ""
    else:
        knowledge = applied_pack(record)
        original, variant = knowledge.pack.folder if knowledge.pack else None, knowledge.variant
    taken = {folder.name for folder in pack_folders()}
    folder = data_folder() / "packs" / (original.name if original else f"{name}-refined" if name in taken else name)
    if original is None and folder.exists():
        raise InputError(f"{folder} exists already. Choose it with --pack, or remove it.")
    before = _text(original, MANIFEST)
    manifest = files.pop(MANIFEST, before or f"format = {PACK_FORMAT}\n\n[code]\n")
    parse_pack(manifest, folder)
    document = tomlkit.parse(manifest)
    for change in changes:
        _set(document, ["variants", variant] if variant else ["code"], change)
    for script in files:
        if Path(script).name != script or not script.endswith(".py") or script.startswith("."):
            raise InputError(f"{script!r} cannot name a script of a pack. Give a name such as driver.py.")
        _names_in(script, files[script])
    texts = {**files, MANIFEST: tomlkit.dumps(document)}
    pack = parse_pack(texts[MANIFEST], folder)
    for table in pack.table:  # a pack may hold tables that are unknown here, but a new one is a slip
        if table not in _TABLES and table not in before:
            tables = "[code], [code.run], [variants.NAME], [pipe] and [expectations]"
            raise InputError(f"{MANIFEST}: {table} is not a key of its top level. Keys go in {tables}.")
    _check_scripts(pack, original, files)
    changed = "\n".join(filter(None, (diff(_text(original, file), text, file) for file, text in texts.items())))
    return Refinement(record, original, folder, texts, changed)


def _check_scripts(pack: Pack, original: Path | None, files: Mapping[str, str]) -> None:
    """Raise InputError for a key that names a script or function which the pack will not have."""
    named: dict[str, str] = {}
    for variant, code in reversed(variants(pack).items()):
        table = f"variants.{variant}" if variant else "code"
        named |= {f"{table}.run.driver": code.run.driver, f"{table}.run.prepare": code.run.prepare}
        named |= {f"{table}.observables.{name}.extractor": each.extractor for name, each in code.observables.items()}
    if "pipe" in pack.table:
        pack.section("pipe", PipeTable)
        named["[pipe]"] = "pipe.py:pipe"
    elif "pipe.py" in files:
        raise InputError(f'pipe.py needs a [pipe] table in {MANIFEST}. Set pipe.summary="what it hands over".')
    for key, target in named.items():
        script, _, function = target.partition(":")
        text = files[script] if script in files else _text(original, script)
        if script and not text:
            raise InputError(f"{key} needs {script}, which is not in the pack. Give that file too.")
        if function and {function, "*"}.isdisjoint(_names_in(script, text)):
            raise InputError(f"{key} needs a function {function} in {script}, which has none of that name.")


def _names_in(script: str, text: str) -> set[str]:
    """Return the names that a script defines or imports. Raise InputError if it is no Python."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except SyntaxError as error:
        raise InputError(f"{script}, line {error.lineno}: {error.msg}.") from None
    names = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    names |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    return names | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def _text(folder: Path | None, name: str) -> str:
    if not folder or not (folder / name).is_file():
        return ""
    return decode((folder / name).read_bytes(), folder / name).replace("\r\n", "\n")


def _set(document: tomlkit.TOMLDocument, top: list[str], change: str) -> None:
    key, equals, text = (part.strip() for part in change.partition("="))
    try:
        nested: Any = tomli.loads(f"{key} = 0") if equals else {}
    except tomli.TOMLDecodeError:
        nested = {}
    path = list(top)
    while isinstance(nested, dict) and len(nested) == 1:
        ((part, nested),) = nested.items()
        path.append(part)
    if path == top:
        raise InputError(f"{change!r} is not KEY=VALUE, as in run.set.steps=10.")
    if path[len(top)] in ("code", "pipe") and path[len(top) + 1 :]:  # named from the top of the file
        top, path = path[len(top) : len(top) + 1], path[len(top) :]
    group = list(declared_path(path, PackKeys)[len(top) : len(top) + 2])
    if group in (["run", "set"], ["run", "files"]) and path[len(top) + 2 :]:  # their keys hold dots
        path = [*top, *group, ".".join(path[len(top) + 2 :])]
    try:
        value: Any = tomlkit.value(text)
    except TOMLKitError:
        value = text
    if group in (["run", "values"], ["run", "environment"]) and not isinstance(value, str | dict):
        value = text
    table: Any = document
    path = list(written_path(path, PackKeys, document))
    for part in path[:-1]:
        if part not in table:
            table[part] = tomlkit.inline_table() if isinstance(table, tomlkit.items.InlineTable) else {}
        table = table[part]
        if not isinstance(table, dict):
            raise InputError(f"Cannot set {key}: {part} is a value, not a table.")
    if text:
        table[path[-1]] = value
    elif table.pop(path[-1], None) is None:
        raise InputError(f"Cannot remove {key}: [{'.'.join(top)}] does not have it.")
