"""These are the limits on the size and depth of a user's document, with a reader that keeps to the size."""

import os
import stat
from pathlib import Path

from hydrotui_engine.errors import InputError

MAX_DOCUMENT_BYTES = 16 * 2**20  # 10,000 variants written out take about 2 MiB
MAX_DEPTH = 64  # tables and lists inside one another; a study needs 6
MAX_DIGITS = 300  # of an integer, which must convert to a float


def read_bounded(path: Path, most: int = MAX_DOCUMENT_BYTES) -> bytes:
    """Read a file or pipe of up to `most` bytes. A pipe that nothing writes to is not waited for."""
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
