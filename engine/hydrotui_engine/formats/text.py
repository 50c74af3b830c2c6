"""Text files and tables of numbers, as programs, people and spreadsheets write them."""

import gzip
import math
import re
import zlib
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
_PLAIN_ROW = re.compile(r"[0-9eE+\-. \t]+")
# Fortran writes 1.5D-03, and drops the letter from an exponent of three digits: 1.5-103.
_NUMBER = re.compile(r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))(?:[eEdD]([+-]?[0-9]+)|([+-][0-9]{3}))?")
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)|\*+", re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[+-]?[0-9.]*,[0-9][0-9.,]*(?:[eEdD][+-]?[0-9]+)?")


def read_text(path: str | Path, most: int = MAX_BYTES) -> str:
    """The text of a plain or gzipped file in UTF-8, UTF-16 or Windows-1252, with lines ending in \\n."""
    return decode(_read_bytes(Path(path), most), path).replace("\r\n", "\n")


def read_numbers(path: str | Path) -> NDArray[np.float64]:
    """A rectangular table of finite numbers, shape (rows, columns).

    Spaces, tabs, commas or semicolons separate the columns. `#` starts a comment. Blank rows are skipped, and
    so are rows of words above the first row of numbers.
    """
    return parse_numbers(read_text(path), path)


def parse_numbers(text: str, path: str | Path) -> NDArray[np.float64]:
    """As `read_numbers`, for text already read from `path`."""
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path} has more than {MAX_LINES:,} lines, the limit. Give a coarser table.")
    rows: list[NDArray[np.float64]] = []
    first_line = 0
    for line, content in enumerate(text.split("\n"), start=1):
        if len(content) > MAX_LINE_LENGTH:
            raise InputError(f"{path}, line {line}: more than {MAX_LINE_LENGTH:,} characters, the limit for one row.")
        if "#" in content:
            content = COMMENT.sub("", content)
        row = _row(content, f"{path}, line {line}", may_be_title=not rows)
        if row is None:
            continue
        if not rows:
            first_line = line
        elif len(row) != len(rows[0]):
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


def _read_bytes(path: Path, most: int) -> bytes:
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


def _row(content: str, place: str, *, may_be_title: bool) -> NDArray[np.float64] | None:
    """The numbers of one line; None for a blank line or a title."""
    if _PLAIN_ROW.fullmatch(content):
        try:
            plain = np.array(content.split(), dtype=np.float64)
        except ValueError:
            pass
        else:
            if np.isfinite(plain).all():
                return plain if plain.size else None
    cells = _cells(content.replace("\N{MINUS SIGN}", "-"))
    if not cells or (may_be_title and _is_title(cells)):
        return None
    return np.array([_number(cell, f"{place}, column {i}") for i, cell in enumerate(cells, start=1)])


def _cells(content: str) -> list[str]:
    """Split a line. A comma separates only where nothing else does, so that a decimal comma is seen."""
    unquoted = re.sub(r'"[^"]*"', "_", content)
    if ";" in unquoted:
        cells = content.split(";")
    elif "," in unquoted and not re.search(r"[^,\s]\s+[^,\s]", unquoted):
        cells = re.findall(r'((?:"[^"]*"|[^,])*)(?:,|$)', content)
    else:
        cells = content.split()
    cells = [cell.strip().strip('"').strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_title(cells: list[str]) -> bool:
    """Mostly words. A row of numbers with a slip in it is not a title, and must not be dropped as one."""
    words = " ".join(cells).replace(",", " ").split()
    numeric = [bool(_NUMBER.fullmatch(word) or _NOT_FINITE.fullmatch(word)) for word in words]
    return not numeric or 2 * sum(numeric) < len(numeric) + (not numeric[0])


def parse_number(cell: str) -> float | None:
    """Also as Fortran writes it, whose ***** for a number too wide is NaN. None for anything else."""
    if found := _NUMBER.fullmatch(cell):
        return float(f"{found[1]}e{found[2] or found[3] or 0}")
    return math.nan if _NOT_FINITE.fullmatch(cell) else None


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
