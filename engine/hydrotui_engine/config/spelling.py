"""These functions bring names and values, as people write them, to the one spelling that a model declares.

Names and choices may be in any letter case, numbers may carry a unit, and 1.0 is 1. What is not understood is left
as it is, for pydantic to refuse. `Section` applies them as validators.
"""

import contextlib
import functools
import types
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from hydrotui_engine.config.quantities import SpellingError, is_range, read_number, read_range
from hydrotui_engine.errors import InputError

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def folded(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


@functools.cache
def alternatives(kind: Any) -> tuple[Any, ...]:
    """Return the members of a union, or the one type, without annotations and without None."""
    if get_origin(kind) is Annotated:
        return alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, types.UnionType):
        return tuple(each for member in get_args(kind) for each in alternatives(member))
    return () if kind is type(None) else (kind,)


@functools.cache
def models_of(kind: Any) -> tuple[type[BaseModel], ...]:
    """Return the models that a table of this type can be."""
    classes = (each for each in alternatives(kind) if get_origin(each) is None and isinstance(each, type))
    return tuple(each for each in classes if issubclass(each, BaseModel))


def unit_of(field: FieldInfo) -> str:
    return str(field.json_schema_extra.get("unit", "")) if isinstance(field.json_schema_extra, dict) else ""


def plain_value(value: Any, kind: Any, unit: str = "") -> Any:
    """Return a value in the type and unit that are declared, or raise SpellingError if it is ambiguous."""
    kind = _only(kind)
    origin, inner = get_origin(kind), get_args(kind)
    if isinstance(value, list):
        return [plain_value(each, _item_type(kind, each), unit) for each in value]
    if inner == (float, float) and isinstance(value, str):
        return read_range(value, unit) or value
    if origin is Literal and isinstance(inner[0], str):
        return next((each for each in inner if isinstance(value, str) and folded(each) == folded(value)), value)
    kind = type(inner[0]) if origin is Literal else kind
    if kind is bool:
        return _TRUTHS.get(str(value).strip().casefold(), value)
    if kind in (int, float):
        return read_number(value, unit, whole=kind is int)
    return float(value) if isinstance(value, float) else value


def plain_table(value: Any, kind: Any, source: object, where: str = "", unit: str = "") -> Any:
    """Return a whole document in its declared spelling, so that its parts can be merged before they are validated."""
    if isinstance(value, list):  # also of a key that takes one value: a scan, or several centrality classes
        return [plain_table(each, _item_type(_only(kind), each), source, where, unit) for each in value]
    if isinstance(value, dict):
        table = {}
        for name, each in with_declared_names(value, kind, f"{source}: {where}{'.' if where else ''}").items():
            _, inner, unit = _key(kind, name)
            table[name] = plain_table(each, inner, source, f"{where}.{name}".removeprefix("."), unit)
        return table
    with contextlib.suppress(SpellingError):  # the validator tells of it
        return plain_value(value, kind, unit)
    return value


def with_declared_names(table: dict[str, Any], kind: Any, prefix: str = "") -> dict[str, Any]:
    """Return a table with its keys named as `kind` declares them. With no `kind`, every name is folded."""
    written: dict[str, str] = {}
    for name in table:
        if (first := written.setdefault(_key(kind, name)[0] if kind else folded(name), name)) != name:
            raise InputError(f"{prefix}{first} and {name} are one key, spelt in two ways. Keep to one.")
    return {declared: table[name] for declared, name in written.items()}


def declared_path(path: Sequence[str], kind: Any) -> tuple[str, ...]:
    """Return the parts of a dotted key as they are declared. Names of the user's own stay as they are."""
    return written_path(path, kind, {})


def written_path(path: Sequence[str], kind: Any, table: Any) -> tuple[str, ...]:
    """Return the parts of a dotted key as `table` spells them, and as they are declared where it lacks them."""
    parts = []
    for part in path:
        name, inner, _ = _key(kind, part)
        present = table if isinstance(table, Mapping) else {}
        spellings = [each for each in present if _key(kind, each)[0] == name]
        parts.append(part if part in spellings else spellings[0] if spellings else name)
        kind, table = inner, present.get(parts[-1])
    return tuple(parts)


def _only(kind: Any) -> Any:
    """Return the type without its annotations and None, unless it is a true union."""
    return members[0] if len(members := alternatives(kind)) == 1 else kind


@functools.lru_cache(maxsize=4096)
def _key(kind: Any, name: str) -> tuple[str, Any, str]:
    """Return the declared name, type and unit of a key in a table of this type."""
    if get_origin(_only(kind)) is dict:
        return name, get_args(_only(kind))[1], ""
    declared = folded(str(name))
    fields = [model.model_fields[declared] for model in models_of(kind) if declared in model.model_fields]
    found = {(field.annotation, unit_of(field)) for field in fields}
    # Where the models of a union differ, only the validator knows which one is meant.
    inner, unit = found.pop() if len(found) == 1 else (Any, "")
    return declared if fields else name, inner, unit


def _item_type(kind: Any, item: Any) -> Any:
    if get_origin(kind) not in (list, tuple):
        return kind
    is_pair = isinstance(item, list) or (isinstance(item, str) and is_range(item))
    return kind if get_args(kind) == (float, float) and is_pair else get_args(kind)[0]
