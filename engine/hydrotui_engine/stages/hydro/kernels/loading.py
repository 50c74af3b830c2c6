"""These kernels move a batch's fluid into its boxes, and its tallies out of them."""

from typing import Any, NamedTuple

import taichi as ti

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Value, element, parallel_on_gpu, real, traced
from hydrotui_engine.kernels.tiles import Field, Site, in_cell, lane_of
from hydrotui_engine.stages.hydro.kernels import active_cells
from hydrotui_engine.stages.hydro.kernels.active_cells import HIGH, IS_LISTED, LOW, Layout, is_finite
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.recovery import at_rest
from hydrotui_engine.stages.hydro.kernels.scheme import VACUUM_ENERGY, Scheme
from hydrotui_engine.states.fluid import MOTION, DeviceFluid

# Columns of a survey, for each row of a profile.
FIRST_WARM, LAST_WARM, PEAK, ENTROPY, FIRST_WARM_PLANE, LAST_WARM_PLANE = range(6)
SURVEY = 6

# Columns of `initial`, for each row of the grid: sums of T^{tau tau}.
HOT_ENERGY, COLD_ENERGY = 0, 1


class Given(NamedTuple):
    """A fluid may have these arrays beside its energy density. Each choice costs a compilation."""

    motion: bool
    baryons: bool
    diffusion: bool


def arrays_of(start: DeviceFluid) -> tuple[Given, list[Any]]:
    """Return what a fluid has, and its arrays as the kernels take them. The energy stands in for any that it lacks."""
    optional = start.motion, start.baryon_density, start.diffusion
    arrays = [start.energy if array is None else array for array in (start.energy, *optional)]
    return Given(*(array is not None for array in optional)), arrays


@traced
def _entropy(scheme: Scheme, eos, e) -> Value:
    """Return s at n = 0, which is the most that this energy density can have."""
    cell = Cell(scheme, at_rest(scheme, real(e), eos))
    return (cell["e"] + cell["P"]) / cell["T"]


@traced
def _clear_tallies(scheme: Scheme, tile, thread, tally) -> None:
    Field(tally, scheme.tallies, Site(tile, lane_of(thread, scheme.lanes), 0, 0)).store([0.0] * scheme.tallies)


def start_cell(scheme: Scheme, given: Given, eos, arrays, point, factor: Value) -> Cell:
    """Return the fluid of the `arrays` at `point`, with T^{mu nu} and N^mu times `factor`.

    The equation of state is not linear, so Pi makes up what P lacks of that factor.
    """
    energy, motion, baryons, diffusion = arrays
    e, n = real(element(energy, *point)), real(element(baryons, *point)) if given.baryons else 0.0
    values = at_rest(scheme, e * factor, eos, n * factor)
    if given.motion:
        for name in scheme.flow + scheme.stresses:
            value = real(element(motion, *point, MOTION.index(name)))
            values[scheme.index(name)] = value if name in scheme.flow else value * factor
        if scheme.bulk:
            values[scheme.at.Pi] += factor * at_rest(scheme, e, eos, n)[scheme.at.P] - values[scheme.at.P]
    if given.diffusion:
        for axis, name in enumerate(scheme.diffusion):
            values[scheme.index(name)] = real(element(diffusion, *point, axis)) * factor
    return Cell(scheme, values)


@traced
def _set_cell(scheme: Scheme, given: Given, eos, arrays, point, factor, tile, lane, states) -> list[Value]:
    """Store the `start_cell` in each of the states, and return its T^{tau tau} and level."""
    cell = start_cell(scheme, given, eos, arrays, point, real(factor))
    for state in states:
        Field(state, len(scheme.variables), Site(tile, lane, 0, 0)).store(cell.values)
    return [cell.stress_energy(0, 0) if given.motion else cell["e"], cell[scheme.level]]


@ti.kernel
def survey(scheme: ti.template(), energy: Array, rows: Array, eos: Array, warm_energy: float):
    """Measure each row of `energy[event, plane, y, x]`: its entropy in the middle plane, and the rest in all."""
    parallel_on_gpu()
    for event, row in ti.ndrange(rows.shape[0], rows.shape[1]):
        first, last, peak, entropy = energy.shape[3], -1, 0.0, 0.0
        first_plane, last_plane = energy.shape[1], -1
        for plane in range(energy.shape[1]):
            for column in range(energy.shape[3]):
                e = energy[event, plane, row, column]
                if e > VACUUM_ENERGY and is_finite(e):
                    if plane == energy.shape[1] // 2:
                        entropy += _entropy(scheme, eos, e)
                    peak = ti.max(peak, e)
                    if e > warm_energy:
                        first, last = ti.min(first, column), ti.max(last, column)
                        first_plane, last_plane = ti.min(first_plane, plane), plane
        rows[event, row, FIRST_WARM] = float(first)
        rows[event, row, LAST_WARM] = float(last)
        rows[event, row, PEAK] = peak
        rows[event, row, ENTROPY] = entropy
        rows[event, row, FIRST_WARM_PLANE] = float(first_plane)
        rows[event, row, LAST_WARM_PLANE] = float(last_plane)


@ti.kernel
def load(
    scheme: ti.template(),
    given: ti.template(),
    energy: Array,
    motion: Array,
    baryons: Array,
    diffusion: Array,
    plateau: Array,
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
    initial: Array,
    eos: Array,
    layout: Layout,
    hot_level: float,
):
    """Fill each box with its event's fluid, times the `plateau` of each plane, and clear the rest."""
    arrays = ti.static((energy, motion, baryons, diffusion))
    states = ti.static((state, second, fourth))  # the two earlier ones too, from which time derivatives are taken
    tiles = 2 * layout.guard + layout.events * layout.planes * layout.plane
    threads_per_tile = ti.static(TILE // scheme.lanes)
    parallel_on_gpu()
    for thread in range(tiles * threads_per_tile):
        tile = ti.raw_div(thread, threads_per_tile)
        live[tile] = 0
        for column in ti.static(range(active_cells.MARKS)):
            marks[tile, column] = 0
        active_cells.set_vacuum(scheme, tile, thread, eos, state, second, third, fourth)
        _clear_tallies(scheme, tile, thread, tally)

    parallel_on_gpu()
    for line in range(initial.shape[0]):
        start = layout.guard + line * layout.row
        event, _, y, z = active_cells.locate(layout, start)
        row = y + energy.shape[2] // 2
        plane = ti.math.clamp(z + energy.shape[1] // 2, 0, energy.shape[1] - 1)
        hot, cold = 0.0, 0.0
        if (
            ti.max(status[event, LOW + 1], y - row) <= y <= status[event, HIGH + 1]
            and row < energy.shape[2]
            and status[event, LOW + 2] <= z <= status[event, HIGH + 2]
        ):
            middle, factor = energy.shape[3] // 2, plateau[event, z - layout.z0]
            last = ti.min(status[event, HIGH], energy.shape[3] - 1 - middle)
            for x in range(ti.max(status[event, LOW], -middle), last + 1):
                e = energy[event, plane, row, middle + x] * factor
                if e > VACUUM_ENERGY or not is_finite(e):
                    tile, lane = start + ((x - layout.x0) >> 3), (x - layout.x0) & (TILE - 1)
                    point = (event, plane, row, middle + x)
                    density, level = _set_cell(scheme, given, eos, arrays, point, factor, tile, lane, states)
                    if level >= hot_level:
                        hot += density
                    else:
                        cold += density
                    marks[tile, IS_LISTED] = 1
        initial[line, HOT_ENERGY] = hot
        initial[line, COLD_ENERGY] = cold

    counters[active_cells.LISTED] = 0
    parallel_on_gpu()
    for tile in range(tiles):
        if marks[tile, IS_LISTED]:
            listed[ti.atomic_add(counters[active_cells.LISTED], 1)] = tile


@ti.kernel
def sum_rows(tallies: ti.template(), tally: Array, marks: Array, sums: Array, layout: Layout):
    """Sum the tallies of each row of the grid, and last its live cells over all window updates."""
    parallel_on_gpu()
    for line, k in ti.ndrange(sums.shape[0], tallies + 1):
        start = layout.guard + line * layout.row
        result = 0.0
        for tile in range(start, start + layout.row):
            if k == tallies:
                result += float(marks[tile, active_cells.LIVE_SUM])
            elif marks[tile, active_cells.LIVE_SUM] > 0:
                for lane in range(TILE):
                    result += in_cell(tally, tallies, tile, lane, k)
        sums[line, k] = result


@ti.kernel
def copy_rows(source: Array, larger: Array):
    parallel_on_gpu()
    for row, column in ti.ndrange(source.shape[0], source.shape[1]):
        larger[row, column] = source[row, column]
