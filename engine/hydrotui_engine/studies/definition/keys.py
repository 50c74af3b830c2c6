"""The declared keys of a study file, as text for people and models."""

import functools
import json
import types
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from hydrotui_engine.config.section import Section
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition.settings import Design, StudySettings

_TYPE_NAMES = {bool: "true or false", int: "integer", float: "number", str: "text", Path: "path"}
_LIMITS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


@dataclass(frozen=True)
class StudyKey:
    """One key. A field that does not apply is empty."""

    name: str  # dotted, as `--set` takes it
    type: str
    unit: str
    default: str  # as TOML, or "required"; empty where the key is unset by default
    range: str
    meaning: str


@functools.cache
def study_keys() -> tuple[StudyKey, ...]:
    """Every key, in the order of a study file."""
    shared = list(keys_of(StudySettings))
    top = [each for each in shared if "." not in each.name]
    return (*top, *keys_of(Physics), *shared[len(top) :], *keys_of(Design, "scans.NAME."))


def keys_of(section: type[BaseModel], prefix: str = "") -> Iterator[StudyKey]:
    for name, field in section.model_fields.items():
        kind = _without_none(field.annotation)
        if _is_table(kind):
            yield from keys_of(kind, f"{prefix}{name}.")
            continue
        extra = field.json_schema_extra
        yield StudyKey(
            name=prefix + name,
            type=_type_name(kind),
            unit=str(extra.get("unit", "")) if isinstance(extra, dict) else "",
            default="required" if field.is_required() else "" if field.default is None else toml(field.default),
            range=_range(field),
            meaning=field.description or "",
        )
        if get_origin(kind) is tuple and _is_table(get_args(kind)[0]):
            yield from keys_of(get_args(kind)[0], f"{prefix}{name}[].")


def toml(value: Any) -> str:
    """A value, near enough as a study file spells it."""
    return json.dumps(value, ensure_ascii=False, default=str)


def _without_none(kind: Any) -> Any:
    if get_origin(kind) in (Union, types.UnionType):
        return next(each for each in get_args(kind) if each is not type(None))
    return kind


def _is_table(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Section)


def _type_name(kind: Any) -> str:
    arguments = get_args(kind)
    if get_origin(kind) is Literal:
        return _TYPE_NAMES[type(arguments[0])]
    if get_origin(kind) is dict:
        return f"table of {_type_name(arguments[1])}"
    if get_origin(kind) is list or (get_origin(kind) is tuple and arguments[-1] is ...):
        return "list of tables" if _is_table(arguments[0]) else f"list of {_type_name(arguments[0])}"
    if get_origin(kind) is tuple:
        return f"[{', '.join(map(_type_name, arguments))}]"
    return _TYPE_NAMES[kind]


def _range(field: FieldInfo) -> str:
    kind = _without_none(field.annotation)
    if get_origin(kind) is Literal:
        return ", ".join(map(toml, get_args(kind)))
    limits = {name: getattr(each, name) for each in field.metadata for name in _LIMITS if hasattr(each, name)}
    if set(limits) == {"ge", "le"}:
        return f"{_number(limits['ge'])} to {_number(limits['le'])}"
    return ", ".join(f"{sign} {_number(limits[name])}" for name, sign in _LIMITS.items() if name in limits)


def _number(limit: float) -> str:
    return str(limit) if isinstance(limit, int) else f"{limit:g}"
