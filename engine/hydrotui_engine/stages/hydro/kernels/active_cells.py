"""Only a window of live cells is evolved, and it follows the fireball.

A cell is live while it lies within a margin of warm matter and inside its event's bounds; all others are
vacuum. Matter leaves the window well after it has frozen out and faster than sound, so nothing comes back.
Tiles with a live cell are listed, and only those are stepped.
"""

from typing import Any

import taichi as ti

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Expression, parallel_on_gpu, real, traced
from hydrotui_engine.kernels.launching import often_launched
from hydrotui_engine.kernels.tiles import Field, Site, in_cell, lane_of
from hydrotui_engine.stages.hydro.kernels.recovery import at_rest
from hydrotui_engine.stages.hydro.kernels.scheme import ETA_MARGIN, MARGIN, STRAY_ENERGY, VACUUM_ENERGY, Scheme

# How a batch is stored: `guard` tiles of vacuum, then a box of `planes` x `plane` tiles for each event. The
# first cell of a box has the indices (x0, y0, z0), counted from the middle of the event's profile.
Layout: Any = ti.types.struct(
    guard=ti.i32, events=ti.i32, planes=ti.i32, plane=ti.i32, row=ti.i32, x0=ti.i32, y0=ti.i32, z0=ti.i32
)

# Columns of `marks`, for each tile. The first two have a bit for each lane.
WARM, NEAR_WARM, IS_LISTED, LIVE_SUM = range(4)
MARKS = 4

# Columns of `status`, for each event. Its cells run from LOW to HIGH along x, y and eta_s.
LOW, HIGH = 0, 3
LAST_HOT, FAULT, FAULT_UPDATE, FAULT_CELL, CLEARANCE, ETA_CLEARANCE = range(6, 12)
STATUS = 12
NOT_A_NUMBER, RUNAWAY, TOO_DENSE = 1, 2, 3

# Entries of `counters`.
LISTED, ELEMENTS, CROSSED = range(3)
COUNTERS = 3


@ti.func
def locate(layout, tile):
    """Return the event of a tile, and the indices of its first cell."""
    stacked = ti.raw_div(tile - layout.guard, layout.plane)
    in_plane = tile - layout.guard - stacked * layout.plane
    event = ti.raw_div(stacked, layout.planes)
    y = ti.raw_div(in_plane, layout.row)
    x = (in_plane - y * layout.row) * TILE
    return event, layout.x0 + x, layout.y0 + y, layout.z0 + stacked - event * layout.planes


@ti.func
def is_finite(x):
    """Read from the bits, since fast arithmetic assumes that x == x."""
    return (ti.bit_cast(ti.cast(x, ti.f32), ti.i32) & 0x7F800000) != 0x7F800000


@traced
def set_vacuum(scheme: Scheme, tile: Expression, thread: Expression, eos, *states) -> None:
    """Empty a thread's share of a tile, in each of the states."""
    values, lane = at_rest(scheme, real(ti.cast(VACUUM_ENERGY, float)), eos), lane_of(thread, scheme.lanes)
    for state in states:
        Field(state, len(scheme.variables), Site(tile, lane, 0, 0)).store(values)


@often_launched
@ti.kernel
def follow(
    scheme: ti.template(),
    state: Array,
    second: Array,
    third: Array,
    fourth: Array,
    tally: Array,
    listed: Array,
    counters: Array,
    live: Array,
    marks: Array,
    status: Array,
    ceilings: Array,
    eos: Array,
    layout: Layout,
    update: ti.i32,
    warm_energy: float,
    hot_level: float,
):
    """Move the window, for the `update`-th time. An event with no hot cell left, or with a fault, loses it."""
    count = ti.static(len(scheme.variables))
    end = layout.guard + layout.events * layout.planes * layout.plane

    parallel_on_gpu()
    for entry in range(counters[LISTED]):
        tile = listed[entry]
        event = ti.raw_div(tile - layout.guard, layout.planes * layout.plane)
        warm, hot, fault, where = 0, 0, 0, 0
        for lane in range(TILE):
            e = in_cell(state, count, tile, lane, scheme.at.e)
            warm |= ti.i32(e > warm_energy) << lane
            hot |= ti.i32(in_cell(state, count, tile, lane, ti.static(scheme.index(scheme.level))) >= hot_level)
            if not is_finite(e + in_cell(state, count, tile, lane, scheme.at.ux)):
                fault, where = NOT_A_NUMBER, lane
            elif e > ceilings[event]:
                fault, where = RUNAWAY, lane
        if ti.static(scheme.baryons):
            for lane in range(TILE):
                if in_cell(tally, ti.static(scheme.tallies), tile, lane, STRAY_ENERGY) > 0.0:
                    fault, where = TOO_DENSE, lane
        marks[tile, WARM] = warm
        if hot:
            status[event, LAST_HOT] = update
        if fault:
            status[event, FAULT] = fault
            status[event, FAULT_UPDATE] = update
            status[event, FAULT_CELL] = tile * TILE + where

    parallel_on_gpu()
    for tile in range(layout.guard, end):
        near = 0
        for dy in ti.static(range(-MARGIN, MARGIN + 1)):
            near |= marks[tile + dy * layout.row, WARM]
        marks[tile, NEAR_WARM] = near

    parallel_on_gpu()
    for tile in range(layout.guard, end):
        reach = ti.static(ETA_MARGIN if scheme.dimensions == 3 else 0)
        three_tiles = 0
        for dz, dx in ti.static(ti.ndrange((-reach, reach + 1), 3)):
            three_tiles |= marks[tile + dz * layout.plane + dx - 1, NEAR_WARM] << (TILE * dx)
        lanes = 0
        if three_tiles:
            for dx in ti.static(range(-MARGIN, MARGIN + 1)):
                lanes |= three_tiles >> (TILE + dx)
            lanes &= _lanes_in_bounds(layout, status, tile, update)
        live[tile] = lanes

    threads_per_tile = ti.static(TILE // scheme.lanes)
    parallel_on_gpu()
    for thread in range(counters[LISTED] * threads_per_tile):
        tile = listed[ti.raw_div(thread, threads_per_tile)]
        if not live[tile]:
            marks[tile, WARM] = 0
            set_vacuum(scheme, tile, thread, eos, state, second, third, fourth)

    counters[LISTED] = 0
    parallel_on_gpu()
    for tile in range(layout.guard, end):
        if live[tile]:
            if ti.static(scheme.lanes == TILE):  # a GPU's threads would queue for the counter: see ordering.py
                listed[ti.atomic_add(counters[LISTED], 1)] = tile
            marks[tile, LIVE_SUM] = marks[tile, LIVE_SUM] + ti.math.popcnt(live[tile])
        marks[tile, IS_LISTED] = ti.i32(live[tile] != 0)


@ti.func
def _lanes_in_bounds(layout, status: ti.template(), tile, update):
    """Return a bit for each lane inside the bounds of a tile's event, if that is still running."""
    event, x, y, z = locate(layout, tile)
    lanes = 0
    if (
        status[event, LAST_HOT] == update
        and status[event, FAULT] == 0
        and status[event, LOW + 1] <= y <= status[event, HIGH + 1]
        and status[event, LOW + 2] <= z <= status[event, HIGH + 2]
    ):
        first = ti.min(ti.max(status[event, LOW] - x, 0), TILE)
        beyond = ti.min(ti.max(status[event, HIGH] + 1 - x, 0), TILE)
        lanes = ((1 << beyond) - 1) & ~((1 << first) - 1)
    return lanes
