"""Files are written whole or not at all, read back as models, and known by their SHA-256."""

import contextlib
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from hydrotui_engine.errors import InputError, check_format, faults_of

Model = TypeVar("Model", bound=BaseModel)

PARTIAL = ".partial"


def partial_name(path: Path) -> Path:
    """Return a name beside `path` that no other process, on any host, will choose."""
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(8)}{PARTIAL}")


@contextlib.contextmanager
def atomic_write(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write to. The file gets its real name when the block has ended well."""
    partial = partial_name(path)
    try:
        yield partial
        if durable:
            with partial.open("rb") as file:
                os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, os.strerror(error.errno) if error.errno else str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def sha256_of(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_text(path: Path, text: str, *, durable: bool = True) -> None:
    with atomic_write(path, durable=durable) as partial:
        partial.write_bytes(text.encode())


def write_json(path: Path, model: BaseModel, *, durable: bool = True) -> None:
    write_text(path, model.model_dump_json(indent=1) + "\n", durable=durable)


def write_document(path: Path, document: dict[str, Any]) -> None:
    write_text(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


class _Versioned(BaseModel):
    format: int = 1


def read_json(path: Path, kind: type[Model]) -> Model | None:
    """Return the file as a model, or None if there is no such file.

    If the model has a field `format`, its default is the newest version that is read.
    """
    try:
        content = path.read_bytes()
        if (version := kind.model_fields.get("format")) and not version.is_required():
            check_format(_Versioned.model_validate_json(content).format, version.default, path)
        return kind.model_validate_json(content)
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise InputError(
            f"{path} is damaged, or from a newer hydrotui ({faults_of(error)[0]}). Restore it, or upgrade hydrotui."
        ) from None
