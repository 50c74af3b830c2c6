"""This module reads initial states that are a block of text with no coordinates, as TRENTo and TRENTo-3D write."""

import math
import re
from itertools import permutations

import numpy as np

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.grid import (
    MAX_EDGE,
    MIN_POINTS,
    TRENTO_3D_FIRST,
    TRENTO_3D_SECOND,
    Array,
    Grid,
    Layout,
    axis_names,
    check_grid,
    in_our_order,
)

_MAX_LAST_ROW = 0.01  # of a text grid that is wider than it is long, and whose first row is far emptier
_MIN_EVENT = 1e-4  # a fainter patch, against the fullest line, is noise and no second event
_HEADER_LINE = re.compile(r'^[ \t"]*#\s*(b|npart|mult|e[2-5])\s*=\s*([0-9]+\.?[0-9]*(?:[eE][+-]?[0-9]+)?)', re.M)


def read_block(place: str, text: str, values: Array, layout: Layout) -> Grid:
    """Return the grid of a file whose `text` holds the rows `values`."""
    lines = _HEADER_LINE.findall(text)
    header = {name: float(value) for name, value in lines}
    header = header if header.keys() >= {"b", "npart", "mult"} else {}
    rows, columns = values.shape
    known: tuple[str, ...] = ()
    if header and rows != columns:
        known = TRENTO_3D_FIRST if "e2" in header else TRENTO_3D_SECOND
        if len(lines) > len(header) or rows < columns or not _solid_shape(values.shape, known):
            raise InputError(
                f"{place} has TRENTo's header and {rows} rows of {columns} numbers, but "
                "TRENTo's grids are square. It is cut short, or holds more than one event: copy it again."
            )
    named = known or (axis_names(layout.axes) if layout.axes else ())
    if "event" in named:
        raise InputError(f"{place} is text, which holds one event. Remove event from initial.axes.")
    _check_no_coordinates(place, values)
    if "eta" not in named:
        check_grid(place, values)
        _check_no_numbering(place, values)
        _check_one_event(place, values)
        _check_last_row(place, values)
    elif shape := _solid_shape(values.shape, tuple(named)):
        values = values.reshape(shape)
    else:
        raise InputError(
            f"{place} has {rows} rows of {columns} numbers, which is no grid with as many points in x as in y, and "
            f"with {named[-1]} along each line. It is cut short, or initial.axes is wrong."
        )
    ordered = np.asarray(in_our_order(values, layout.axes_of(place, values.shape, known)), dtype=np.float64)
    return Grid(ordered, header, quantity="tau_energy" if known == TRENTO_3D_SECOND else None)


def _solid_shape(shape: tuple[int, ...], axes: tuple[str, ...]) -> tuple[int, ...] | None:
    """Return the three sides of a block that has its last axis along each line, and is square in x and y."""
    rows, columns = shape
    side, planes = (math.isqrt(rows), columns) if axes[-1] == "eta" else (columns, rows // columns)
    sides = tuple(planes if name == "eta" else side for name in axes)
    return sides if math.prod(sides) == rows * columns else None


def _check_no_coordinates(place: str, values: Array) -> None:
    """Refuse a list of cells, in which one leading column steps evenly while another stands still."""
    for slow, fast in permutations(np.diff(values[:, :4], axis=0).T, 2):
        steps = fast[slow == 0]
        if len(slow) > len(steps) > max(len(slow) / 2, MIN_POINTS):
            step = np.median(steps)
            if step and np.isclose(steps, step, rtol=0.02, atol=0).mean() > 0.8:
                raise InputError(
                    f"{place} has one cell to a line, with its coordinates, and does not say what each column holds. "
                    'Name them in initial.columns, such as "x y eta e n", with skip for any other. A full T^{mu nu} '
                    "needs the header that IP-Glasma writes."
                )


def _check_one_event(place: str, values: Array) -> None:
    """Refuse an oblong grid that falls into equal parts, each with a fireball. The first or last may lack rows."""
    if values.shape[0] == values.shape[1]:
        return
    for sums, across in ((values.sum(axis=1), values.shape[1]), (values.sum(axis=0), values.shape[0])):
        for length in range(MIN_POINTS, len(sums)):
            if _are_events(sums, length, across) or _are_events(sums[::-1], length, across):
                raise InputError(
                    f"{place} holds more than one event, on grids of {length} by {across} points or nearly. Give each "
                    "a file, or use TRENTo's HDF5 layout. If it is one event, pad it with zeros to a square. "
                    'If these are planes in eta_s, set initial.axes = "eta y x".'
                )


def _are_events(sums: Array, length: int, across: int) -> bool:
    """Say whether each `length` of these sums over lines holds a fireball of its own."""
    lacking = -len(sums) % length
    parts = np.append(sums, np.zeros(lacking)).reshape(-1, length)
    peaks = parts.max(axis=1)
    if not (parts[:, [0, -1]].max(axis=1) < MAX_EDGE * peaks)[: -1 if lacking else None].all():
        return False
    if lacking and MAX_EDGE * peaks[-1] <= max(parts[-2, -1], _MIN_EVENT * peaks.max()):  # it is only a tail
        return False
    centred = np.abs(parts @ np.linspace(-1, 1, length) / parts.sum(axis=1)) < 0.3
    return bool(centred.all() or (length == across and (not lacking or centred[:-1].all())))


def _check_last_row(place: str, values: Array) -> None:
    sums = values.sum(axis=1)
    if len(sums) < values.shape[1] and sums[-1] > max(_MAX_LAST_ROW * sums.max(), 10 * sums[0]):
        raise InputError(
            f"{place} is cut short: it has {len(sums)} rows of {values.shape[1]} numbers, and ends inside the "
            "fireball. Copy it again."
        )


def _check_no_numbering(place: str, values: Array) -> None:
    """Refuse a first row or column that counts, as pandas and R write unless told not to."""
    for side, lines in (("row", values), ("column", values.T)):
        first = lines[0]
        if first[0] in (0, 1) and (np.diff(first) == 1).all() and (np.diff(lines) != 1).any():  # or it is a ramp
            raise InputError(
                f"{place}: the first {side} counts {first[0]:g}, {first[1]:g}, {first[2]:g}, ..., so it is a "
                "heading and no density. Save the grid without its header and index."
            )
