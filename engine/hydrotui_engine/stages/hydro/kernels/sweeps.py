"""A sweep takes every live cell through one stage of Heun's method, in the order that suits the device.

It reads `state` and writes `result`. `start`, `last` and `older` are steps n, n - 1 and n - 2. No cell's result depends
on the order, or on the number of threads.
"""

from collections.abc import Callable
from typing import Any

import taichi as ti

from hydrotui_engine.kernels import lanes
from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Template, element, traced
from hydrotui_engine.kernels.launching import often_launched
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.kernels.tiles import Field, Site, X, Y, Z, site_of, spliced
from hydrotui_engine.machine.workers import MAX_THREADS
from hydrotui_engine.stages.hydro.kernels.active_cells import LISTED, Layout
from hydrotui_engine.stages.hydro.kernels.fluxes import face_fluxes
from hydrotui_engine.stages.hydro.kernels.heun import Times, update
from hydrotui_engine.stages.hydro.kernels.scheme import Scheme

Clock: Any = ti.types.struct(**dict.fromkeys(Times._fields, float))

# A box is cut into `count` strips, each with `rows` rows of all its planes. Their fluxes are kept `slots` tiles apart.
Strips: Any = ti.types.struct(rows=ti.i32, count=ti.i32, slots=ti.i32)


@traced
def _update_alone(scheme: Scheme, thread, listed, layout, arrays, tables, clock) -> None:
    def faces(cells: Field, axis: int) -> list[Vector]:
        return face_fluxes(scheme, cells, axis, range(-1, 2))

    update(scheme, site_of(thread, scheme.lanes, listed, layout.row, layout.plane), faces, arrays, tables, clock)


@often_launched
@ti.kernel
def by_cells(
    scheme: Template,
    state: Array,
    result: Array,
    start: Array,
    last: Array,
    older: Array,
    tally: Array,
    live: Array,
    lane_masks: Array,
    eos: Array,
    coefficients: Array,
    clock: Clock,
    layout: Layout,
    listed: Array,
    counters: Array,
):
    """Give each cell a thread, which computes all its faces: each is then computed twice, but never stored."""
    arrays, tables = ti.static((state, result, tally, start, last, older), (live, lane_masks, eos, coefficients))
    lanes.parallel_on_gpu()
    for worker in range(lanes.thread_count()):
        for turn in range(lanes.turns(worker, counters[LISTED] * TILE)):
            _update_alone(scheme, worker + turn * lanes.thread_count(), listed, layout, arrays, tables, clock)


def _kept(scheme: Scheme, fluxes, slot) -> Field:
    return Field(fluxes, scheme.equations, Site(slot, None, 0, 0))


@traced
def _keep_face(scheme: Scheme, axis: int, tile, layout, state, fluxes, slot) -> None:
    cells = Field(state, len(scheme.variables), Site(tile, None, layout.row, layout.plane))
    _kept(scheme, fluxes, slot).store(*face_fluxes(scheme, cells, axis, range(2)))


@traced
def _update_from_kept(scheme: Scheme, tile, layout, fluxes, slots, arrays, tables, clock) -> None:
    def faces(_: Field, axis: int) -> list[Vector]:
        slot = element(slots, axis - 1)
        lower, upper = ([*map(_kept(scheme, fluxes, each).load, range(scheme.equations))] for each in (slot ^ 1, slot))
        if axis == X:  # only the first lane's lower face belongs to the tile before
            lower = [spliced(before, here, TILE - 1) for before, here in zip(lower, upper, strict=True)]
        return [[*lower], [*upper]]

    update(scheme, Site(tile, None, layout.row, layout.plane), faces, arrays, tables, clock)


@traced
def _fetch(scheme: Scheme, tile, layout, arrays):
    """Read each cache line that this tile is the first to need, and return a sum that has no meaning."""
    state, result, tally, start, last, older = arrays
    count = len(scheme.variables)
    whole = [(state, tile + 2 * layout.plane), (start, tile), (result, tile)]
    places = [(array, each * count + c) for array, each in whole for c in range(0, count, 2)]
    places += [(array, tile * count + c) for array in (last, older) for c in (0, 2)]
    places += [(tally, tile * scheme.tallies + c) for c in range(0, scheme.tallies, 2)]
    if scheme.diffusion:
        places += [(array, tile * count + c) for array in (last, older) for c in (scheme.at.T, scheme.at.mu)]
    return sum(element(element(array, place), 0) for array, place in places)


@ti.func
def _sweep_row(scheme: Template, first, y, z, own, layout, clock, fluxes: Template, arrays: Template, tables: Template):
    """Take the row of tiles from `first` on. Row -1 lies before the strip, and only gives it faces along y."""
    state, live = ti.static(arrays[0], tables[0])
    if ti.static(scheme.dimensions == 3):
        # In a loop this short the waits for memory overlap. In the long one below they would follow each other.
        fetched = 0.0
        for tile in range(first, first + (layout.row if y >= 0 else 0)):
            if live[tile]:
                fetched += _fetch(scheme, tile, layout, arrays)
        fluxes[own * scheme.equations][0] = fetched  # in a slot that is free between rows

    for x in range(layout.row):
        tile = first + x
        slots = own + ti.Vector([x & 1, 2 + 2 * x + (y & 1), 2 + 2 * ((y + 1) * layout.row + x) + (z & 1)])
        if live[tile] | live[tile + layout.row]:
            _keep_face(scheme, Y, tile, layout, state, fluxes, slots[1])
        if y >= 0:
            if live[tile] | (live[tile + 1] & 1):
                _keep_face(scheme, X, tile, layout, state, fluxes, slots[0])
            if ti.static(scheme.dimensions == 3):  # noqa: SIM102 (the first is decided at compilation)
                if live[tile] | live[tile + layout.plane]:
                    _keep_face(scheme, Z, tile, layout, state, fluxes, slots[2])
            if live[tile]:
                _update_from_kept(scheme, tile, layout, fluxes, slots, arrays, tables, clock)


def _by_strips(threaded: bool) -> Callable[..., None]:
    @ti.kernel
    def by_strips(
        scheme: Template,
        state: Array,
        result: Array,
        start: Array,
        last: Array,
        older: Array,
        tally: Array,
        live: Array,
        lane_masks: Array,
        eos: Array,
        coefficients: Array,
        clock: Clock,
        layout: Layout,
        strips: Strips,
        fluxes: Array,
    ):
        """Go through strips of the grid, which are narrow enough for a CPU's cache to hold the planes of a stencil.

        A tile's upper faces are kept for the tiles after it: along each axis, a line of tiles takes turns in two slots.
        """
        arrays, tables = ti.static((state, result, tally, start, last, older), (live, lane_masks, eos, coefficients))
        ti.loop_config(serialize=not threaded, parallelize=MAX_THREADS if threaded else None, block_dim=1)
        for strip in range(layout.events * strips.count):
            event = ti.raw_div(strip, strips.count)
            turn = strip - event * strips.count
            # From the middle outwards, so that threads begin with the fullest strips and end together.
            first_row = (strips.count // 2 + (-(turn + 1) // 2 if turn & 1 else turn // 2)) * strips.rows
            rows = ti.min(strips.rows, ti.raw_div(layout.plane, layout.row) - first_row)
            for z in range(layout.planes):
                for y in range(-1, rows):
                    first = layout.guard + (event * layout.planes + z) * layout.plane + (first_row + y) * layout.row
                    _sweep_row(scheme, first, y, z, strip * strips.slots, layout, clock, fluxes, arrays, tables)

    return often_launched(by_strips, threaded=threaded)


by_strips, by_strips_in_threads = _by_strips(threaded=False), _by_strips(threaded=True)
