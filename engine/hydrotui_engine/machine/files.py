"""Text and JSON files that appear whole or not at all. Nothing in a study's folder is locked or changed in place."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from hydrotui_engine.errors import InputError, faults_of
from hydrotui_engine.machine.disk import atomic_write as atomic_write  # users' copies of packs import it from here

Model = TypeVar("Model", bound=BaseModel)


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    with atomic_write(path, durable=durable) as partial:
        partial.write_bytes(text.encode())


def write_json(path: Path, model: BaseModel, *, durable: bool = True) -> None:
    write_text(path, model.model_dump_json(indent=1) + "\n", durable=durable)


def write_document(path: Path, document: dict[str, Any]) -> None:
    write_text(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def read_json(path: Path, kind: type[Model]) -> Model | None:
    """None if there is no such file."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        for fault in error.errors():  # a model declares the format that it reads as a Literal
            if fault["loc"][-1:] == ("format",) and type(fault["input"]) is int and fault["input"] > 1:
                raise InputError(
                    f"{path} is from a newer hydrotui: its format is {fault['input']}, and this one reads "
                    f"{fault['ctx']['expected']}. Upgrade hydrotui."
                ) from None
        cause = faults_of(error)[0]
        raise InputError(
            f"{path} is damaged, or from a newer hydrotui ({cause}). Restore it, or upgrade hydrotui."
        ) from None
