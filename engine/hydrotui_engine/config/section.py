"""A key of the study file is declared once, beside its physics, with its unit, default, range and meaning."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from hydrotui_engine.config.spelling import alternatives, folded, models_of, plain_value, unit_of, with_declared_names


class Section(BaseModel):
    """A section is a table of a user's file: immutable, closed to unknown keys, and open to the documented spellings.

    A key whose type is a union of sections holds the one that its `model` names. Each declares `model` as a Literal.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _take_any_letter_case(cls, table: Any) -> Any:
        is_respelt = isinstance(table, dict) and not table.keys() <= cls.__pydantic_fields__.keys()
        return with_declared_names(table, cls) if is_respelt else table

    @field_validator("*", mode="before")
    @classmethod
    def _take_any_spelling(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.__pydantic_fields__[str(info.field_name)]
        kind: Any = field.annotation
        if value is None or type(value) is kind:  # nearly all of a stored plan, which may be large
            return value
        if isinstance(value, dict):
            is_union = len(models_of(kind)) > 1
            return _chosen_model(value, kind, field.default).model_validate(value) if is_union else value
        value = plain_value(value, kind, unit_of(field))
        is_tuple = isinstance(value, list) and any(get_origin(each) is tuple for each in alternatives(kind))
        return tuple(value) if is_tuple else value  # TOML and JSON have only lists


def _chosen_model(table: dict[str, Any], kind: Any, default: Any) -> type[BaseModel]:
    choices = {name: model for model in models_of(kind) for name in get_args(model.model_fields["model"].annotation)}
    asked = with_declared_names(table, kind).get("model", getattr(default, "model", ""))
    for name, model in choices.items():
        if folded(name) == folded(str(asked)):
            return model
    raise ValueError(f"model must be one of {', '.join(choices)}")


@dataclass(frozen=True)
class FileKey:
    """This marks a key that can name a file."""

    names_a_file: Callable[[str], bool]


def key(
    default: Any, meaning: str, *, unit: str = "", file: bool | Callable[[str], bool] = False, **limits: Any
) -> Any:
    """Declare a key. `default` is `...` for a required one; `limits` are pydantic's (`ge`, `lt`, ...).

    `file` is True for a path, or a test of whether a value is one. Such a file is found beside the study, guarded
    against a model's choice, and known to a run by its digest.
    """
    field = Field(default, description=meaning, json_schema_extra={"unit": unit}, **limits)
    if file:
        field.metadata.append(FileKey(bool if file is True else file))
    return field
