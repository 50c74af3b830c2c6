"""Code that the user has agreed to run is remembered by its SHA-256, in the user's data folder."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hydrotui_engine.config.user_settings import data_folder

_VARIABLE = "HYDROTUI_APPROVED"  # digests; a variable, so that launchers and Slurm jobs inherit them


def approvals_folder() -> Path:
    return data_folder() / "approved"


def is_remembered(text: bytes) -> bool:
    return os.path.exists(approvals_folder() / _digest(text))  # noqa: PTH110 (never raises)


def remember(text: bytes) -> None:
    with contextlib.suppress(OSError):  # the user is then asked again
        approvals_folder().mkdir(parents=True, exist_ok=True)
        (approvals_folder() / _digest(text)).touch()


@contextlib.contextmanager
def only_approved(texts: Iterable[bytes]) -> Iterator[None]:
    """Let only these and the remembered texts run, within the block and in the processes started in it."""
    before = os.environ.get(_VARIABLE)
    os.environ[_VARIABLE] = ":".join(["sha256", *map(_digest, texts)])
    try:
        yield
    finally:
        if before is None:
            del os.environ[_VARIABLE]
        else:
            os.environ[_VARIABLE] = before


def may_run(text: bytes) -> bool:
    """Say whether code may run. Outside `only_approved` any may: a Python program chooses for itself what it loads."""
    return _VARIABLE not in os.environ or _digest(text) in os.environ[_VARIABLE].split(":") or is_remembered(text)


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()
