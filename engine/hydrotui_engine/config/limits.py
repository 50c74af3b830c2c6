"""How large and how deep a user's document may be, and reading that keeps to it."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli

from hydrotui_engine.errors import InputError

MAX_DOCUMENT_BYTES = 16 * 2**20  # bytes; 10,000 variants written out take about 2 MiB
DEEPEST = 64  # tables and lists inside one another; a study needs 6
MAX_DIGITS = 300  # of an integer, which must convert to a float


def read_bounded(path: Path, most: int = MAX_DOCUMENT_BYTES) -> bytes:
    """All of a file or pipe of up to `most` bytes. A pipe that nothing writes to is not waited for."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        os.set_blocking(file.fileno(), True)
        about = os.fstat(file.fileno())
        check_size(about.st_size, most, path)
        content = file.read(about.st_size if stat.S_ISREG(about.st_mode) and about.st_size else most + 1)
    check_size(len(content), most, path)
    if stat.S_ISFIFO(about.st_mode) and not content:
        raise InputError(f"{path} is a pipe that nothing writes to. Give a file.")
    return content


def check_size(size: int, most: int, source: Path | str) -> None:
    if size > most:
        limit = f"{most // 2**20} MiB" if most >= 2**20 else f"{most / 1000:g} kB"
        raise InputError(f"{source} is larger than {limit}, the limit. Check that it is the right file.")


def load_toml(text: str, source: Path | str, parse_float: Callable[[str], float] = float) -> dict[str, Any]:
    """As `tomli.loads`, whose errors it passes on. What is too deep or too large to work with is an InputError."""
    too_deep = f"{source}: tables or lists are nested more than {DEEPEST} deep, the limit."
    too_long = f"{source}: an integer has more than {MAX_DIGITS} digits, the limit."
    try:
        table = tomli.loads(text, parse_float=parse_float)
    except tomli.TOMLDecodeError:
        raise
    except RecursionError:
        raise InputError(too_deep) from None
    except ValueError:  # Python's own limit on digits
        raise InputError(too_long) from None
    level: list[Any] = [table]
    for _ in range(DEEPEST):
        values = [value for each in level for value in (each.values() if isinstance(each, dict) else each)]
        if any(isinstance(value, int) and abs(value) >= 10**MAX_DIGITS for value in values):
            raise InputError(too_long)
        level = [value for value in values if isinstance(value, dict | list)]
    if level:
        raise InputError(too_deep)
    return table
