"""This module writes CSV that a spreadsheet opens without running any of it."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

Cell = str | float | None

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write a table in UTF-8, with numbers in full precision and an empty cell for None."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Cell) -> Cell:
    """Put an apostrophe before text that would be taken for a formula."""
    if isinstance(cell, str) and (cell.lstrip().startswith(_STARTS_A_FORMULA) or cell.startswith(("\t", "\r"))):
        return f"'{cell}"
    return cell
