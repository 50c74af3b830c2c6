"""Packs, scans and skills' records share one base model."""

from pydantic import BaseModel, ConfigDict


class StrictModel(BaseModel):
    """This model is immutable, and refuses a key that it does not declare."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
