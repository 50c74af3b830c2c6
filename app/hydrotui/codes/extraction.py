"""This module reduces an outside code's output files to one number, with the curve that it comes from."""

import math
import re
import statistics
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from hydrotui.codes.pack_schema import AppliedPack
from hydrotui.codes.processes import run_command
from hydrotui_engine.config.decoding import NotTextError
from hydrotui_engine.errors import BlockedError, InputError, faults_of
from hydrotui_engine.formats.text import parse_number, read_text, table_rows
from hydrotui_engine.machine.sandbox import View

_MAX_BYTES = 2**30
_EXTRACTOR_SECONDS = 300.0


class NoTableError(BlockedError):
    """An output is not text in columns."""


class Extracted(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    value: float
    error: float | None = None
    x: tuple[float, ...] = ()
    y: tuple[float, ...] = ()
    x_label: str = ""
    y_label: str = ""

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.x) != len(self.y):
            raise ValueError("x and y differ in length")
        return self


def extract(
    knowledge: AppliedPack, name: str, files: Sequence[Path], logs: Path, stop: threading.Event | None = None
) -> Extracted:
    """Return the pack's observable `name`, from the files of its output. BlockedError says why there is none."""
    observable = knowledge.code.observables[name]
    if observable.column is not None or knowledge.pack is None:
        return column_mean(files, -1 if observable.column is None else observable.column)
    script, _, function = observable.extractor.rpartition(":")
    words = [Path(__file__).with_name("extract_child.py"), knowledge.pack.folder.absolute() / script, function]
    command = [sys.executable, *map(str, words), *(str(path.absolute()) for path in sorted(files))]
    view = View(readable=(knowledge.pack.folder.absolute(), logs.absolute(), *(path.absolute() for path in files)))
    ran = run_command(command, logs, logs / "extract", view, seconds=_EXTRACTOR_SECONDS, stop=stop)
    if ran.fault() or not (answer := ran.stdout.read_bytes()):
        cause = ran.printed().rpartition("\n")[2]
        raise BlockedError(f"The extractor {observable.extractor} {ran.fault() or 'gave no answer'}: {cause}")
    try:
        return Extracted.model_validate_json(answer)
    except ValidationError as error:
        cause = faults_of(error)[0]
        raise BlockedError(f"The extractor {observable.extractor} gave no usable answer: {cause}.") from None


def column_mean(files: Sequence[Path], column: int) -> Extracted:
    """Return a column's mean over the rows of the commonest width. It has no error: rows need not be independent."""
    rows = [row for path in sorted(files) for row in _numeric_rows(path)]
    names = ", ".join(path.name for path in files[:3])
    if not rows:
        raise NoTableError(f"There is no table of numbers in {names}.")
    width = statistics.mode(map(len, rows))
    if not -width <= column < width:
        raise BlockedError(f"The table in {names} has {width} columns, so none is number {column}, counting from 0.")
    rows, column = [row for row in rows if len(row) == width], column % width
    if not all(math.isfinite(number) for row in rows for number in row):
        raise BlockedError(f"The table in {names} holds NaN or infinity.")
    y = [row[column] for row in rows]
    return Extracted(
        value=math.fsum(number / len(y) for number in y),
        x=tuple(row[0] for row in rows) if column else tuple(range(len(rows))),
        y=tuple(y),
        x_label="column 0" if column else "row",
        y_label=f"column {column}",
    )


def _numeric_rows(path: Path) -> Iterator[list[float]]:
    """Yield the rows that hold only numbers, since a code may print its table in the midst of its log."""
    try:
        for number, cells in table_rows(read_text(path, _MAX_BYTES), path.name):
            words = " ".join(cells).replace(",", " ").split()
            row = [value for value in map(parse_number, words) if value is not None]
            is_banner = 2 * sum(word.startswith("*") for word in words) > len(words)
            if row and len(row) == len(words) and not is_banner:
                if "." not in "".join(cells) and any(re.search(r"\d,\d", cell) for cell in cells):
                    raise BlockedError(f"{path.name}, line {number} seems to have decimal commas. Run with LC_ALL=C.")
                yield row
    except NotTextError:
        return
    except InputError as error:
        raise BlockedError(f"{error} Or give its pack an extractor.") from None
