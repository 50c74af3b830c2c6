"""How a key of the study file is declared: once, beside its physics, with unit, default, range and meaning."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """A table of the study file. Immutable, and closed to unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


def key(default: Any, meaning: str, *, unit: str = "", **limits: Any) -> Any:
    """Declare a key. `default` is `...` for a required one; `limits` are pydantic's (`ge`, `lt`, ...)."""
    return Field(default, description=meaning, json_schema_extra={"unit": unit}, **limits)
