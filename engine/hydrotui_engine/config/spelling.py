"""A table as people write it, brought to the one spelling that its model declares.

Names and choices may be in any letter case, numbers may carry a unit, and 1.0 is 1. What is not understood is left
as it is, for the model to refuse.
"""

import types
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from hydrotui_engine.config.quantities import MAYBE_THOUSANDS, THOUSANDS, MaybeThousands, read_quantity, read_range
from hydrotui_engine.errors import InputError

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_EXACT = 2**53  # from here on a float may not be the integer that was typed


def respelt(value: Any, kind: Any, faults: list[str], where: str = "", unit: str = "") -> Any:
    """`value` as the type `kind` declares it. What is ambiguous adds a line to `faults`, which quotes no value."""
    kind = _bare(kind)
    if isinstance(value, dict):
        return _table(value, kind, faults, where)
    origin, inner = get_origin(kind), get_args(kind)
    try:
        if origin is tuple and inner == (float, float) and isinstance(value, str):
            return read_range(value, unit) or value
        if isinstance(value, list):  # also of a key that takes one value: a scan, or several classes
            return [
                respelt(each, _item(kind, each), faults, f"{where}[{number}]", unit)
                for number, each in enumerate(value)
            ]
        return _single(value, kind, unit)
    except InputError as error:
        faults.append(f"{where}: {error}.")
        return value


def checked_spelling(value: Any, kind: Any, source: object, where: str = "") -> Any:
    """As `respelt`, with the faults as an error about the file `source`."""
    faults: list[str] = []
    plain = respelt(value, kind, faults, where)
    if faults:
        raise InputError("\n".join(f"{source}: {fault}" for fault in faults))
    return plain


def declared_path(path: Sequence[str], kind: Any) -> tuple[str, ...]:
    """The parts of a dotted key as they are declared. Names of the user's own stay as they are."""
    return written_path(path, kind, {})


def written_path(path: Sequence[str], kind: Any, table: Any) -> tuple[str, ...]:
    """The parts of a dotted key as `table` spells them, and as they are declared where it lacks them."""
    parts = []
    for part in path:
        name, inner, _ = _member(kind, part)
        present = table if isinstance(table, Mapping) else {}
        spellings = [each for each in present if _member(kind, each)[0] == name]
        parts.append(part if part in spellings else spellings[0] if spellings else name)
        kind, table = inner, present.get(parts[-1])
    return tuple(parts)


def folded(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def with_folded_names(table: dict[str, Any], source: object) -> dict[str, Any]:
    """For the top level of a file whose tables are each declared elsewhere. Its `format` is read as an integer."""
    first: dict[str, str] = {}
    for name in table:
        if first.setdefault(folded(name), name) != name:
            raise InputError(f"{source}: {_twice(first[folded(name)], name)}")
    return {name: respelt(table[given], int, []) if name == "format" else table[given] for name, given in first.items()}


def _twice(first: str, second: str) -> str:
    return f"{first} and {second} are one key, spelt in two ways. Keep to one."


def _bare(kind: Any) -> Any:
    """Without its annotations, and without None as a choice."""
    if get_origin(kind) is Annotated:
        return _bare(get_args(kind)[0])
    if get_origin(kind) in (Union, types.UnionType):
        choices = [each for each in get_args(kind) if each is not type(None)]
        return _bare(choices[0]) if len(choices) == 1 else Any
    return kind


def _member(kind: Any, name: str) -> tuple[str, Any, str]:
    """The declared name, type and unit of a key in a table of this kind."""
    kind = _bare(kind)
    if get_origin(kind) is dict:
        return name, get_args(kind)[1], ""
    if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = kind.model_fields
        declared = name if name in fields else folded(name)
        if field := fields.get(declared):
            extra = field.json_schema_extra
            return declared, field.annotation, str(extra.get("unit", "")) if isinstance(extra, dict) else ""
    return name, Any, ""


def _table(table: dict[str, Any], kind: Any, faults: list[str], where: str) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    first: dict[str, str] = {}
    prefix = f"{where}." if where else ""
    for written, value in table.items():
        name, inner, unit = _member(kind, written)
        if first.setdefault(name, written) == written:
            plain[name] = respelt(value, inner, faults, prefix + name, unit)
        else:
            faults.append(_twice(prefix + first[name], prefix + written))
    return plain


def _item(kind: Any, item: Any) -> Any:
    if get_origin(kind) not in (list, tuple):
        return kind
    is_range = isinstance(item, list) or (isinstance(item, str) and _is_range(item))
    return kind if get_args(kind) == (float, float) and is_range else get_args(kind)[0]


def _is_range(text: str) -> bool:
    try:
        return read_range(text, "") is not None
    except InputError:
        return True  # with a fault, which is told when it is read in earnest


def _single(value: Any, kind: Any, unit: str) -> Any:
    if get_origin(kind) is Literal:
        choices = get_args(kind)
        if isinstance(choices[0], str):
            return next((each for each in choices if isinstance(value, str) and folded(each) == folded(value)), value)
        kind = type(choices[0])
    if kind is bool:
        return _TRUTHS.get(str(value).strip().casefold(), value)
    if kind is int and (isinstance(value, MaybeThousands) or MAYBE_THOUSANDS.fullmatch(str(value).strip())):
        raise InputError(THOUSANDS)
    if kind in (int, float) and isinstance(value, str) and (number := read_quantity(value, unit)) is not None:
        value = number
    if isinstance(value, float):
        return int(value) if kind is int and value.is_integer() and abs(value) < _EXACT else float(value)
    return value
