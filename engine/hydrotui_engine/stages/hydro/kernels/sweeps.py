"""A sweep takes every live cell through one stage of Heun's method. This is a GPU's; a CPU's is in `strips.py`.

It reads `state` and writes `result`. `start`, `last` and `older` are steps n, n - 1 and n - 2.
"""

import taichi as ti

from hydrotui_engine.kernels import lanes
from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Template, traced
from hydrotui_engine.kernels.launching import often_launched
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.kernels.tiles import Loads, site_of
from hydrotui_engine.stages.hydro.kernels.active_cells import LISTED, Layout
from hydrotui_engine.stages.hydro.kernels.fluxes import face_fluxes
from hydrotui_engine.stages.hydro.kernels.heun import Clock, update
from hydrotui_engine.stages.hydro.kernels.scheme import Scheme


@traced
def _update_alone(scheme: Scheme, thread, listed, layout, arrays, tables, clock) -> None:
    def faces(cells: Loads, axis: int) -> list[Vector]:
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
