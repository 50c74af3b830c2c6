"""This module reads transverse grids: a block of text, or the events that TRENTo writes as text or HDF5."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.hdf5 import is_hdf5, reading
from hydrotui_engine.formats.text import parse_numbers, read_text

MIN_POINTS, MAX_POINTS = 5, 5000  # along a side
_MAX_VALUE = 1e12
# The sum along an edge, as a share of the largest sum along a parallel line.
_MAX_EDGE = 0.1
_MAX_LAST_ROW = 0.01  # of a text grid that is wider than it is long, and whose first row is far emptier
_MIN_EVENT = 1e-4  # a fainter patch, against the fullest line, is noise and no second event
_UNIFORM = 0.8  # where every line holds this much, the matter is a slab and has no edge to cut
_HEADER_LINE = re.compile(r'^[ \t"]*#\s*(b|npart|mult|e[2-5])\s*=\s*([0-9]+\.?[0-9]*(?:[eE][+-]?[0-9]+)?)', re.M)
_EVENT_NAME = re.compile(r"event_([0-9]+)")


@dataclass(frozen=True)
class Grid:
    """A grid holds densities as the file lays them out. They are never negative, and not all zero."""

    values: NDArray[np.float64]
    header: dict[str, float]  # TRENTo's b, npart, mult and e2 to e5; empty for any other file


class GridFile:
    """This gives the grids of one file, which all have one shape. HDF5 events are read when asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = None if is_hdf5(path) else _read_text_grid(path)
        self._names = [] if self._text else _event_names(path)

    def __len__(self) -> int:
        return len(self._names) or 1

    def read(self, numbers: Sequence[int]) -> Iterator[Grid]:
        """Yield the grids at these places in the file, counted from 0."""
        if self._text:
            yield from [self._text] * len(numbers)
            return
        with reading(self.path) as file:
            for name in (self._names[number] for number in numbers):
                values = np.asarray(file[name][...], dtype=np.float64)
                _check_values(f"{self.path}, {name}", values)
                _check_edges(f"{self.path}, {name}", values)
                stored = file[name].attrs.items()
                yield Grid(values, {k: float(v) for k, v in stored if isinstance(v, np.floating | np.integer)})


def _read_text_grid(path: Path) -> Grid:
    text = read_text(path)
    values = parse_numbers(text, path)
    header = {name: float(value) for name, value in _HEADER_LINE.findall(text)}
    if not header.keys() >= {"b", "npart", "mult", "e2"}:
        header = {}
    elif values.shape[0] != values.shape[1]:
        raise InputError(
            f"{path} has TRENTo's header and {values.shape[0]} rows of {values.shape[1]} numbers, but "
            "TRENTo's grids are square. It is cut short, or holds more than one event: copy it again."
        )
    _check_no_coordinates(path, values)
    check_grid(str(path), values)
    _check_no_numbering(path, values)
    _check_one_event(path, values)
    _check_last_row(path, values)
    _check_edges(str(path), values)
    return Grid(values, header)


def _check_no_coordinates(path: Path, values: NDArray[np.float64]) -> None:
    """Refuse a list of cells, in which one leading column steps evenly while another stands still."""
    for slow, fast in permutations(np.diff(values[:, :4], axis=0).T, 2):
        steps = fast[slow == 0]
        if len(slow) > len(steps) > max(len(slow) / 2, MIN_POINTS):
            step = np.median(steps)
            if step and np.isclose(steps, step, rtol=0.02, atol=0).mean() > 0.8:
                raise InputError(
                    f"{path} has one cell to a line, with its coordinates. A grid is a block of values, one row of "
                    "cells to a line, with no columns of coordinates: reshape the column that holds the density."
                )


def _check_one_event(path: Path, values: NDArray[np.float64]) -> None:
    """Refuse an oblong grid that falls into equal parts, each with a fireball. The first or last may lack rows."""
    if values.shape[0] == values.shape[1]:
        return
    for sums, across in ((values.sum(axis=1), values.shape[1]), (values.sum(axis=0), values.shape[0])):
        for length in range(MIN_POINTS, len(sums)):
            if _are_events(sums, length, across) or _are_events(sums[::-1], length, across):
                raise InputError(
                    f"{path} holds more than one event, on grids of {length} by {across} points or nearly. Give each "
                    "a file, or use TRENTo's HDF5 layout. If it is one event, pad it with zeros to a square."
                )


def _are_events(sums: NDArray[np.float64], length: int, across: int) -> bool:
    """Say whether each `length` of these sums over lines holds a fireball of its own."""
    lacking = -len(sums) % length
    parts = np.append(sums, np.zeros(lacking)).reshape(-1, length)
    peaks = parts.max(axis=1)
    if not (parts[:, [0, -1]].max(axis=1) < _MAX_EDGE * peaks)[: -1 if lacking else None].all():
        return False
    if lacking and _MAX_EDGE * peaks[-1] <= max(parts[-2, -1], _MIN_EVENT * peaks.max()):  # it is only a tail
        return False
    centred = np.abs(parts @ np.linspace(-1, 1, length) / parts.sum(axis=1)) < 0.3
    return bool(centred.all() or (length == across and (not lacking or centred[:-1].all())))


def _check_last_row(path: Path, values: NDArray[np.float64]) -> None:
    sums = values.sum(axis=1)
    if len(sums) < values.shape[1] and sums[-1] > max(_MAX_LAST_ROW * sums.max(), 10 * sums[0]):
        raise InputError(
            f"{path} is cut short: it has {len(sums)} rows of {values.shape[1]} numbers, and ends inside the "
            "fireball. Copy it again."
        )


def _check_edges(place: str, values: NDArray[np.float64]) -> None:
    for line, sums in (("row", values.sum(axis=1)), ("column", values.sum(axis=0))):
        shares = sums / sums.max()
        for end, share in (("last", shares[-1]), ("first", shares[0])):
            if share > _MAX_EDGE and shares.min() < _UNIFORM:
                raise InputError(
                    f"{place} is cut short through the fireball: its {end} {line} holds {share:.0%} as much as its "
                    "fullest. Copy it again, or make it on a wider grid. If the edge is meant, pad it with zeros."
                )


def _check_no_numbering(path: Path, values: NDArray[np.float64]) -> None:
    """Refuse a first row or column that counts, as pandas and R write unless told not to."""
    for side, lines in (("row", values), ("column", values.T)):
        first = lines[0]
        if first[0] in (0, 1) and (np.diff(first) == 1).all() and (np.diff(lines) != 1).any():  # or it is a ramp
            raise InputError(
                f"{path}: the first {side} counts {first[0]:g}, {first[1]:g}, {first[2]:g}, ..., so it is a "
                "heading and no density. Save the grid without its header and index."
            )


def _event_names(path: Path) -> list[str]:
    layout = "TRENTo's layout is one two-dimensional dataset for each event, named event_0, event_1, ..."
    with reading(path) as file:
        numbers = {name: int(found[1]) for name in file if (found := _EVENT_NAME.fullmatch(name))}
        if not numbers:
            raise InputError(f"{path} holds no events. {layout}")
        names = sorted(numbers, key=numbers.__getitem__)
        shape = None
        for name in names:
            event = file[name]
            if not isinstance(event, h5py.Dataset) or event.ndim != 2 or event.dtype.kind not in "fiu":
                raise InputError(f"{path}, {name} is not a grid of numbers. {layout}")
            _check_shape(f"{path}, {name}", event.shape)
            shape = shape or event.shape
            if event.shape != shape:
                raise InputError(
                    f"{path}, {name} has shape {event.shape}, where {names[0]} has {shape}. "
                    "Put events on different grids in different files."
                )
    return names


def check_grid(place: str, values: NDArray[np.float64]) -> None:
    """Raise InputError unless these are densities that the hydro can start from."""
    _check_shape(place, values.shape)
    _check_values(place, values)


def _check_shape(place: str, shape: tuple[int, ...]) -> None:
    if min(shape) < MIN_POINTS or max(shape) > MAX_POINTS:
        raise InputError(
            f"{place} has {shape[0]} rows of {shape[1]} numbers. A grid is a block of values with "
            f"{MIN_POINTS} to {MAX_POINTS} points along each side, and no columns of coordinates."
        )


def _check_values(place: str, values: NDArray[np.float64]) -> None:
    sound = (values >= 0) & (values <= _MAX_VALUE)
    if not sound.all():
        row, column = np.argwhere(~sound)[0]
        value = values[row, column]
        raise InputError(
            f"{place}: row {row + 1}, column {column + 1} of the grid is {value:g}. A density cannot be "
            f"{'negative' if value < 0 else f'undefined or above {_MAX_VALUE:g}'}, "
            "and the grid must hold no coordinates."
        )
    if not values.any():
        raise InputError(f"{place}: the grid is all zeros, so there is nothing to evolve.")
