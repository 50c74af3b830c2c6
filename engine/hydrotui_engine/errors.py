"""These are the errors that users see. Each message names the cause and the remedy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class HydrotuiError(Exception):
    """This is the base of every error that is shown without a traceback."""


class InputError(HydrotuiError, ValueError):
    """A file, key or argument is wrong. Commands exit with status 2."""


class BlockedError(HydrotuiError):
    """The machine lacks something that the job needs. Commands exit with status 1."""


class NoRoomError(BlockedError):
    """A batch does not fit in the device's memory."""


def check_format(written: int, newest: int, source: object) -> None:
    """Refuse a file whose format is newer than the newest that this version reads."""
    if written > newest:
        raise InputError(f"{source}: format {written} is newer than this hydrotui's {newest}. Upgrade hydrotui.")


def faults_of(error: "ValidationError", *table: str) -> list[str]:
    """Return a line `table.key: what is wrong` for each of pydantic's errors. No line quotes a value."""
    lines = (f"{'.'.join(map(str, (*table, *fault['loc'])))}: {fault['msg']}" for fault in error.errors())
    return [line.removeprefix(": ") for line in lines]
