"""This module tells which layout a file of initial states has, and gives its events."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import h5py
import numpy as np

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.cell_tables import headings, read_cell_table
from hydrotui_engine.formats.grid import (
    TRENTO_3D_FIRST,
    TRENTO_3D_SECOND,
    Grid,
    Layout,
    check_shape,
    checked,
    in_our_order,
)
from hydrotui_engine.formats.hdf5 import is_hdf5, reading
from hydrotui_engine.formats.numpy_grids import is_numpy, read_numpy_grids
from hydrotui_engine.formats.stress_energy import (
    MAX_TENSORS,
    database_events,
    find_header,
    read_database_event,
    read_stress_energy,
)
from hydrotui_engine.formats.text import parse_numbers, read_bytes, text_of, titles_of
from hydrotui_engine.formats.text_blocks import read_block

_EVENT_NAME = re.compile(r"event_([0-9]+)")
_TRENTO = "TRENTo's layout is one dataset of two or three dimensions for each event, named event_0, event_1, ..."
_COORDINATES = "gives the coordinates of each cell"
_WIDEST_TABLE = 30  # columns; above a wider block, a title that names x and y is only a title


class GridFile:
    """This gives the grids of one file. HDF5 events are read when asked for."""

    def __init__(self, path: Path, layout: Layout | None = None) -> None:
        self.path, self._layout = path, layout or Layout()
        self._grids = [] if is_hdf5(path) else _whole_file(str(path), read_bytes(path), self._layout)
        self._names = [] if self._grids else _event_names(path)

    def __len__(self) -> int:
        return len(self._names or self._grids)

    def read(self, numbers: Sequence[int]) -> Iterator[Grid]:
        """Yield the grids at these places in the file, counted from 0."""
        if self._grids:
            yield from (self._grids[number] for number in numbers)
            return
        with reading(self.path) as file:
            for name in (self._names[number] for number in numbers):
                place = f"{self.path}, {name}"
                if _EVENT_NAME.fullmatch(name):
                    yield checked(place, _read_trento_event(place, file[name], self._layout))
                else:
                    self._layout.unused(place, "has IP-Glasma's layout", "rows", "axes", "columns")
                    yield checked(place, read_database_event(place, file[name]))


@functools.lru_cache(maxsize=1)  # each check of each variant opens the file, and IP-Glasma's takes seconds to parse
def _whole_file(place: str, content: bytes, layout: Layout) -> list[Grid]:
    if not is_numpy(content):
        return [checked(place, _read_text(place, text_of(content, place), layout))]
    grids = read_numpy_grids(place, content, layout)
    return [checked(f"{place}, event {k}" if len(grids) > 1 else place, grid) for k, grid in enumerate(grids)]


def _read_text(place: str, text: str, layout: Layout) -> Grid:
    titles = titles_of(text)
    if not layout.columns and (header := find_header(titles)):
        layout.unused(place, _COORDINATES, "rows", "axes")
        if header.cells > MAX_TENSORS:
            raise InputError(
                f"{place} has {header.cells:,} cells, more than {MAX_TENSORS:,}, the limit of a T^{{mu nu}}."
            )
        return read_stress_energy(place, parse_numbers(text, place), header)
    table, headed = parse_numbers(text, place), headings(titles)
    if layout.columns or (headed and table.shape[1] <= _WIDEST_TABLE and len(table) > 4 * table.shape[1]):
        layout.unused(place, _COORDINATES, "rows", "axes")
        return read_cell_table(place, table, headed, layout.columns)
    return read_block(place, text, table, layout)


def _read_trento_event(place: str, event: h5py.Dataset, layout: Layout) -> Grid:
    header = {k: float(v) for k, v in event.attrs.items() if isinstance(v, np.floating | np.integer)}
    known: tuple[str, ...] = ()
    if event.ndim == 3 and header.keys() >= {"b", "npart", "mult"}:
        known = TRENTO_3D_FIRST if "e2" in header else TRENTO_3D_SECOND
    axes = layout.axes_of(place, event.shape, known)
    if "event" in axes:
        raise InputError(f"{place} is one event. Remove event from initial.axes.")
    values = np.asarray(in_our_order(event[...], axes), dtype=np.float64)
    return Grid(
        values,
        header,
        quantity="tau_energy" if known == TRENTO_3D_SECOND else None,
        step=header.get("dxy"),
        eta_step=header.get("deta") if values.ndim == 3 else None,
    )


def _event_names(path: Path) -> list[str]:
    with reading(path) as file:
        numbers = {name: int(found[1]) for name in file if (found := _EVENT_NAME.fullmatch(name))}
        if not numbers:
            if names := database_events(str(path), file):
                return names
            raise InputError(f"{path} holds no events. {_TRENTO} IP-Glasma's has groups event-0, event-1, ...")
        names = sorted(numbers, key=numbers.__getitem__)
        shape = None
        for name in names:
            event = file[name]
            if not isinstance(event, h5py.Dataset) or event.ndim not in (2, 3) or event.dtype.kind not in "fiu":
                raise InputError(f"{path}, {name} is not a grid of numbers. {_TRENTO}")
            sides = list(event.shape)
            if len(sides) == 3 and 1 in sides:
                sides.remove(1)
            check_shape(f"{path}, {name}", sides)
            shape = shape or event.shape
            if event.shape != shape:
                raise InputError(
                    f"{path}, {name} has shape {event.shape}, where {names[0]} has {shape}. "
                    "Put events on different grids in different files."
                )
    return names
