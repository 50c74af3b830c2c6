"""This module reads text files and tables of numbers, as programs, people and spreadsheets write them."""

import contextlib
import csv
import gzip
import math
import re
import zlib
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import check_size
from hydrotui_engine.errors import InputError

MAX_BYTES = 256 * 2**20  # after unpacking
MAX_LINES = 2_000_000  # MUSIC's equations of state have 100,000
MAX_LINE_LENGTH = 1_000_000  # characters
MAX_NUMBERS = 25_000_000  # the largest grid

# A spreadsheet's errors (#DIV/0!, #NAME?, #N/A) are bad cells, not comments.
COMMENT = re.compile(r'"?#(?!(?:DIV/0|NULL|NUM|REF|VALUE)!|NAME\?|N/A).*')
# Fortran writes 1.5D-03, and drops the letter from an exponent of three digits: 1.5-103.
_NUMBER = re.compile(r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))(?:[eEdD]([+-]?[0-9]+)|([+-][0-9]{3}))?")
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)|\*+", re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[+-]?[0-9.]*,[0-9][0-9.,]*(?:[eEdD][+-]?[0-9]+)?")


def read_text(path: str | Path, most: int = MAX_BYTES) -> str:
    """Return the text of a plain or gzipped file, with lines ending in \\n."""
    return text_of(read_bytes(Path(path), most), path)


def text_of(content: bytes, path: str | Path) -> str:
    """Do as `read_text` does, on bytes already read from `path`."""
    return decode(content, path).replace("\r\n", "\n")


def read_numbers(path: str | Path) -> NDArray[np.float64]:
    """Return a file's rectangular table of finite numbers, shape (rows, columns). Titles above it are skipped."""
    return parse_numbers(read_text(path), path)


def parse_numbers(text: str, path: str | Path) -> NDArray[np.float64]:
    """Do as `read_numbers` does, on text already read from `path`."""
    rows: list[NDArray[np.float64]] = []
    first_line = 0
    for line, cells in table_rows(text, path):
        if not rows and _is_title(cells):
            continue
        row, first_line = _numbers(cells, f"{path}, line {line}"), first_line or line
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"{path}, line {line}: {len(row)} numbers, where line {first_line} has {len(rows[0])}. "
                "The file is cut short or ragged: every row needs the same number of columns, "
                "and a line that is not data needs # in front."
            )
        rows.append(row)
        if len(rows) * len(row) > MAX_NUMBERS:
            raise InputError(f"{path} has more than {MAX_NUMBERS:,} numbers, the limit. Give a coarser table.")
    if not rows:
        raise InputError(f"{path} holds no rows of numbers.")
    return np.array(rows)


def titles_of(text: str) -> list[str]:
    """Return the comments and titles above the first row of numbers."""
    lines = text[:MAX_LINE_LENGTH].split("\n")
    return list(takewhile(lambda line: "#" in line[:3] or _is_title(re.split(r'[\s;"]+', line)), lines))


def table_rows(text: str, path: str | Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that is neither blank nor a # comment.

    Semicolons, commas or white space separate the cells. A comma does so only where nothing else does, so that a
    decimal comma is seen.
    """
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path} has more than {MAX_LINES:,} lines, the limit. Give a coarser table.")
    for number, line in enumerate(text.split("\n"), start=1):
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"{path}, line {number}: more than {MAX_LINE_LENGTH:,} characters, the limit for one row.")
        line = (COMMENT.sub("", line) if "#" in line else line).replace("\N{MINUS SIGN}", "-")
        bare = re.sub(r'"[^"]*"', "_", line)
        if ";" in bare or ("," in bare and not re.search(r"[^,\s]\s+[^,\s]", bare)):
            cells = csv_cells(line, ";" if ";" in bare else ",", f"{path}, line {number}")
        else:
            cells = line.replace('"', " ").split()
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def csv_cells(line: str, delimiter: str, place: str) -> list[str]:
    """Return the cells of one line. Spreadsheets quote with double quotes, and HEPData with apostrophes."""
    try:
        cells = next(
            csv.reader([line], delimiter=delimiter, quotechar='"' if '"' in line else "'", skipinitialspace=True)
        )
    except csv.Error as error:
        raise InputError(f"{place}: {error}. Check that it is the right file.") from None
    return [cell.strip().strip("'") for cell in cells]


def parse_number(cell: str) -> float | None:
    """Return the number in a cell, or None. Fortran's exponents are read, and its ***** for an overflow is NaN."""
    if found := _NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-")):
        return float(f"{found[1]}e{found[2] or found[3] or 0}")
    return math.nan if _NOT_FINITE.fullmatch(cell) else None


def read_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    """Return the content of a file, unpacked if it is gzipped."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give the path of a file.")
        with path.open("rb") as file:
            packed = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            raw = (gzip.GzipFile(fileobj=file) if packed else file).read(most + 1)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a cut-short or damaged gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    check_size(len(raw), most, f"{path}, unpacked," if packed else path)
    return raw


def _is_title(cells: list[str]) -> bool:
    """Say whether a row is mostly words. A row of numbers with a slip in it must not be dropped as a title."""
    numeric = [parse_number(word) is not None for word in " ".join(cells).replace(",", " ").split()]
    return not numeric or 2 * sum(numeric) < len(numeric) + (not numeric[0])


def _numbers(cells: list[str], place: str) -> NDArray[np.float64]:
    with contextlib.suppress(ValueError):  # NumPy is far quicker, but reads no Fortran and names no column
        if np.isfinite(row := np.array(cells, dtype=np.float64)).all():
            return row
    return np.array([_number(cell, f"{place}, column {i}") for i, cell in enumerate(cells, start=1)])


def _number(cell: str, place: str) -> float:
    value = parse_number(cell)
    if value is not None and math.isfinite(value):
        return value
    shown = repr(cell if len(cell) <= 30 else cell[:30] + "...")
    if value is not None:
        raise InputError(f"{place}: {shown} is not a finite number. Check what wrote the file.")
    if _COMMA_NUMBER.fullmatch(cell):
        raise InputError(f"{place}: {shown} has a decimal comma or a thousands mark. Write numbers as 1234.5.")
    if not cell:
        raise InputError(f"{place} is empty. Every column needs a number.")
    raise InputError(f"{place}: {shown} is not a number. Correct it, or start the line with # if it is a note.")
