"""This module parses a user's TOML, within the limits on depth and digits."""

from pathlib import Path
from typing import Any

import tomli

from hydrotui_engine.config.limits import MAX_DEPTH, MAX_DIGITS
from hydrotui_engine.config.quantities import MAYBE_THOUSANDS, MaybeThousands
from hydrotui_engine.config.spelling import plain_table, with_declared_names
from hydrotui_engine.errors import InputError, check_format

_RULES = (
    'Write key = value, with any text, unit or range in straight quotes ("137 MeV"), a Windows path in \'single '
    "quotes', numbers as 0.5 or 1.5e-3 with no decimal comma, lists as [1, 2], true and false in small letters, "
    "and a note after #."
)


def parse_toml(text: str, source: object, *, quote: bool = True) -> dict[str, Any]:
    """Return the table as it is written. Without `quote`, errors show none of the text, which may hold a credential."""
    try:
        return load_toml(text, source)
    except tomli.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip(" \t\r")[:100]
        shown = (
            f" Correct this line: {''.join(c if c.isprintable() else ascii(c)[1:-1] for c in line)}" if quote else ""
        )
        raise InputError(
            f"{source}, line {error.lineno}: not valid TOML ({error.msg}, at column {error.colno}). {_RULES}{shown}"
        ) from None


def load_toml(text: str, source: object) -> dict[str, Any]:
    """Parse TOML, and pass on tomli's errors. What is too deep or too large to work with is an InputError."""
    too_deep = f"{source}: tables or lists are nested more than {MAX_DEPTH} deep, the limit."
    too_long = f"{source}: an integer has more than {MAX_DIGITS} digits, the limit."
    try:
        table = tomli.loads(text, parse_float=_float)
    except tomli.TOMLDecodeError:
        raise
    except RecursionError:
        raise InputError(too_deep) from None
    except ValueError:  # Python's own limit on digits
        raise InputError(too_long) from None
    level: list[Any] = [table]
    for _ in range(MAX_DEPTH):
        values = [value for each in level for value in (each.values() if isinstance(each, dict) else each)]
        if any(isinstance(value, int) and abs(value) >= 10**MAX_DIGITS for value in values):
            raise InputError(too_long)
        level = [value for value in values if isinstance(value, dict | list)]
    if level:
        raise InputError(too_deep)
    return table


def _float(text: str) -> float:
    return MaybeThousands(text) if MAYBE_THOUSANDS.fullmatch(text) else float(text)


def versioned_table(table: dict[str, Any], newest: int, path: Path, *, required: bool) -> dict[str, Any]:
    """Return the top level of a file with its names folded, once its `format` is known to be readable."""
    table = with_declared_names(table, None, f"{path}: ")
    written = plain_table(table.get("format", None if required else newest), int, path)
    if type(written) is not int or written < 1:
        raise InputError(f"{path}: format is the version of this file. Write format = {newest}.")
    check_format(written, newest, path)
    return table
