"""One stage of Heun's method computes the fluxes through the faces, and then updates each cell.

With U = `Cell.conserved` and F its fluxes, the equations are d_tau(tau U) = tau (S - d_i F^i).
"""

from typing import NamedTuple

import taichi as ti

from hydrotui_engine.kernels import lanes
from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Value, clamp, element, real, total, traced, where_less
from hydrotui_engine.kernels.launching import often_launched
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.kernels.tiles import Field, Site, Z, along, site_of
from hydrotui_engine.stages.hydro.kernels.cell import Cell, load_cell
from hydrotui_engine.stages.hydro.kernels.fluxes import face_flux
from hydrotui_engine.stages.hydro.kernels.israel_stewart import Gradients, bulk_change, shear_change
from hydrotui_engine.stages.hydro.kernels.recovery import recover
from hydrotui_engine.stages.hydro.kernels.scheme import Coefficients, Scheme

# Each cell's running sums while it is hot, per unit of dx dy d(eta_s).
WORK, HOT_VOLUME, REGULATED_VOLUME = 0, 1, 2
TALLIES = 3

EXTRAPOLATION_LIMIT = 0.25  # a correction of this share of d_tau u is dropped, and one of half that is taken whole


class Times(NamedTuple):
    """These times define a step from tau_n. Its predictor reads the state at tau_n, and its corrector the predicted."""

    tau: Value  # fm, of the state read
    dt: Value
    corrector: Value  # 0 or 1
    last_dt: Value  # of the step that ended at tau_n
    older_dt: Value


def flow_rate(cell: Cell, history: list[Cell], times: Times, given: Coefficients[Value]) -> Vector:
    """Return d_tau u^i, to second order by extrapolation from the middles of the last two steps.

    Extrapolation amplifies noise. It is trusted only where it departs little from the latest difference, which is
    of first order and stable; so not at shocks, and not in the dilute corona.
    """
    start, last, older = history
    flow = cell.scheme.flow
    inverse_gap = where_less(0.0, times.corrector, 1.0 / times.dt, 1.0 / times.last_dt)
    latest = [(cell[u] - where_less(0.0, times.corrector, start[u], last[u])) * inverse_gap for u in flow]
    beyond = (times.last_dt + 2.0 * times.corrector * times.dt) / (times.last_dt + times.older_dt)
    last_weight, older_weight = (1.0 + beyond) / times.last_dt, beyond / times.older_dt
    extrapolated = [last_weight * (start[u] - last[u]) - older_weight * (last[u] - older[u]) for u in flow]
    dense = cell["e"] / (cell["e"] + given.stress_cap_energy)
    corrections = [second - first for first, second in zip(latest, extrapolated, strict=True)]
    limit = EXTRAPOLATION_LIMIT * dense * total(map(abs, latest))
    trust = clamp(limit / (total(map(abs, corrections)) + 1e-12) - 1.0, 0.0, 1.0)
    rates = [first + trust * correction for first, correction in zip(latest, corrections, strict=True)]
    return [*rates, 0.0][:3]


def sources(cell: Cell, derivatives: list[Vector], times: Times, given: Coefficients[Value]) -> Vector:
    """Return S: the geometry's terms for energy and momentum, and D X + theta X for each stress X."""
    inverse_tau, inverse_dt = 1.0 / times.tau, 1.0 / times.dt
    flow = Gradients(cell, derivatives, inverse_tau)
    geometry = [-(cell.stress_energy(3, 3) * inverse_tau), 0.0, 0.0, -(cell.stress_energy(0, 3) * inverse_tau)]
    changes = shear_change(flow, given, inverse_dt)
    if cell.scheme.bulk:
        changes.append(bulk_change(flow, given, inverse_dt))
    stresses = [change + flow.theta * x for change, x in zip(changes, cell.stresses, strict=True)]
    return geometry[: cell.scheme.dimensions + 1] + stresses


def heun(cell: Cell, start: Cell, changes: Vector, times: Times) -> Vector:
    """Return U at the end of the step: an Euler step, which the corrector averages with the state at the start."""
    tau, dt, corrector = times.tau, times.dt, times.corrector
    share = (1.0 - 0.5 * corrector) * tau / (tau + (1.0 - corrector) * dt)
    share_of_start = 0.5 * corrector * (tau - dt) / tau
    return [
        share * (now + dt * change) + share_of_start * then
        for now, change, then in zip(cell.conserved(), changes, start.conserved(), strict=True)
    ]


@traced
def _write_fluxes(scheme: Scheme, thread, listed, strides, state, flux) -> None:
    row, plane, ring = strides
    site = site_of(thread, scheme.lanes, listed, row, plane)
    cells = Field(state, len(scheme.variables), site)
    faces = [h for axis in scheme.axes for h in face_flux(scheme, cells, axis)]
    Field(flux, len(faces), site, ring).store(faces)


@traced
def _update(scheme: Scheme, thread, listed, strides, arrays, tables, clock) -> None:
    row, plane, ring = strides
    state, result, flux, tally, *past = arrays
    live, lane_masks, eos, coefficients = tables
    times, given = Times(*map(real, clock)), lanes.unpack(Coefficients[Value], coefficients)
    site = site_of(thread, scheme.lanes, listed, row, plane)
    count, equations = len(scheme.variables), scheme.equations
    cells, faces = Field(state, count, site), Field(flux, scheme.dimensions * equations, site, ring)
    cell, history = load_cell(scheme, cells), [load_cell(scheme, Field(one, count, site)) for one in past]

    slopes: list[Vector] = [[0.0] * 3 for _ in range(3)]
    inflows = []
    for axis in scheme.axes:
        inverse_side = given.inverse_eta_step / times.tau if axis == Z else given.inverse_step
        for i in range(scheme.dimensions):
            across = cells.load(i, along(axis, 1)) - cells.load(i, along(axis, -1))
            slopes[axis - 1][i] = across * (0.5 * inverse_side)
        entries = range((axis - 1) * equations, axis * equations)
        inflows.append([(faces.load(c, along(axis, -1)) - faces.load(c)) * inverse_side for c in entries])

    rates = flow_rate(cell, history, times, given)
    changes = [total(terms) for terms in zip(sources(cell, [rates, *slopes], times, given), *inflows, strict=True)]
    ahead = (1.0 - times.corrector) * times.dt
    flow_guess = [cell[u] + ahead * rate for u, rate in zip(scheme.flow, rates, strict=False)]
    guess = Cell(scheme, [*flow_guess, *cell.values[scheme.dimensions :]])
    live_lanes = Field(lane_masks, 1, Site(element(live, site.tile), site.lane, 0, 0)).load(0)
    values, regulated = recover(heun(cell, history[0], changes, times), guess, live_lanes, eos, given)

    hot_time = where_less(cell["T"], given.freezeout_temperature, 0.0, 0.5 * times.dt)
    gains = {
        WORK: hot_time * cell.stress_energy(3, 3),
        HOT_VOLUME: hot_time * times.tau,
        REGULATED_VOLUME: hot_time * times.tau * regulated,
    }
    Field(result, count, site).store(values)
    sums = Field(tally, TALLIES, site)
    sums.store([sums.load(k) + gains[k] for k in range(TALLIES)])


@often_launched
@ti.kernel
def advance(
    scheme: ti.template(),
    state: Array,
    result: Array,
    start: Array,
    last: Array,
    older: Array,
    flux: Array,
    tally: Array,
    listed: Array,
    counters: Array,
    live: Array,
    lane_masks: Array,
    eos: Array,
    coefficients: Array,
    row: ti.i32,
    plane: ti.i32,
    ring: ti.i32,
    tau: float,
    dt: float,
    corrector: float,
    last_dt: float,
    older_dt: float,
):
    """Advance the listed tiles from `state` to `result`. `start`, `last` and `older` are steps n, n - 1 and n - 2.

    A cell needs its own faces and those of the cells before it. A CPU, which goes through the tiles in order,
    therefore makes one pass, and keeps just the last plane of fluxes in a `ring` that stays in its cache.
    """
    threads_per_tile = ti.static(TILE // scheme.lanes)
    if ti.static(scheme.lanes == 1):
        lanes.parallel_on_gpu()
        for worker in range(lanes.thread_count()):
            for turn in range(lanes.turns(worker, counters[0] * threads_per_tile)):
                _write_fluxes(scheme, worker + turn * lanes.thread_count(), listed, (row, plane, ring), state, flux)
    lanes.parallel_on_gpu()
    for worker in range(lanes.thread_count()):
        for turn in range(lanes.turns(worker, counters[0] * threads_per_tile)):
            thread = worker + turn * lanes.thread_count()
            if ti.static(scheme.lanes == TILE):
                _write_fluxes(scheme, thread, listed, (row, plane, ring), state, flux)
            _update(
                scheme,
                thread,
                listed,
                (row, plane, ring),
                (state, result, flux, tally, start, last, older),
                (live, lane_masks, eos, coefficients),
                (tau, dt, corrector, last_dt, older_dt),
            )
