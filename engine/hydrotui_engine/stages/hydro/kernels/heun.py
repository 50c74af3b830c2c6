"""One stage of Heun's method updates a cell from its sources and the fluxes through its faces.

With U = `Cell.conserved` and F its fluxes, the equations are d_tau(tau U) = tau (S - d_i F^i).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import taichi as ti

from hydrotui_engine.kernels import lanes
from hydrotui_engine.kernels.dense_bins import Patch
from hydrotui_engine.kernels.lanes import Value, clamp, element, real, total, where_less
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.kernels.tiles import Loads, Pair, Site, Z, along
from hydrotui_engine.stages.hydro.kernels.cell import Cell, load_cell
from hydrotui_engine.stages.hydro.kernels.diffusion import diffusion_change
from hydrotui_engine.stages.hydro.kernels.israel_stewart import Gradients, bulk_change, shear_change
from hydrotui_engine.stages.hydro.kernels.recovery import recover
from hydrotui_engine.stages.hydro.kernels.scheme import (
    HOT_VOLUME,
    OFF_TABLE,
    REGULATED_VOLUME,
    STRAY_DENSITY,
    STRAY_ENERGY,
    WORK,
    Coefficients,
    Scheme,
)

EXTRAPOLATION_LIMIT = 0.25  # a correction of this share of d_tau u is dropped, and one of half that is taken whole


class Times(NamedTuple):
    """These times define a step from tau_n. Its predictor reads the state at tau_n, and its corrector the predicted."""

    tau: Value  # fm, of the state read
    dt: Value
    corrector: Value  # 0 or 1
    last_dt: Value  # of the step that ended at tau_n
    older_dt: Value


Clock: Any = ti.types.struct(**dict.fromkeys(Times._fields, float))


def rates_of(
    of: Callable[[Cell], Vector], cell: Cell, history: list[Cell], times: Times, given: Coefficients[Value]
) -> Vector:
    """Return d_tau of u^i or of mu_B / T, to second order by extrapolation from the middles of the last two steps.

    Extrapolation amplifies noise. It is trusted only where it departs little from the latest difference, which is
    of first order and stable; so not at shocks, and not in the dilute corona.
    """
    now, start, last, older = (of(each) for each in (cell, *history))
    parts = range(len(now))
    inverse_gap = where_less(0.0, times.corrector, 1.0 / times.dt, 1.0 / times.last_dt)
    latest = [(now[k] - where_less(0.0, times.corrector, start[k], last[k])) * inverse_gap for k in parts]
    beyond = (times.last_dt + 2.0 * times.corrector * times.dt) / (times.last_dt + times.older_dt)
    last_weight, older_weight = (1.0 + beyond) / times.last_dt, beyond / times.older_dt
    extrapolated = [last_weight * (start[k] - last[k]) - older_weight * (last[k] - older[k]) for k in parts]
    dense = cell["e"] / (cell["e"] + given.stress_cap_energy)
    corrections = [second - first for first, second in zip(latest, extrapolated, strict=True)]
    limit = EXTRAPOLATION_LIMIT * dense * total(map(abs, latest))
    trust = clamp(limit / (total(map(abs, corrections)) + 1e-12) - 1.0, 0.0, 1.0)
    return [first + trust * correction for first, correction in zip(latest, corrections, strict=True)]


def sources(flow: Gradients, alpha_slopes: Vector, patch: Patch, times: Times, given: Coefficients[Value]) -> Vector:
    """Return S: the geometry's terms for energy and momentum, none for baryons, and D X + theta X for the rest."""
    cell, inverse_tau, inverse_dt = flow.cell, flow.inverse_tau, 1.0 / times.dt
    geometry = [-(cell.stress_energy(3, 3) * inverse_tau), 0.0, 0.0, -(cell.stress_energy(0, 3) * inverse_tau)]
    changes = shear_change(flow, given, inverse_dt)
    if cell.scheme.bulk:
        changes.append(bulk_change(flow, given, inverse_dt))
    stresses = [change + flow.theta * x for change, x in zip(changes, cell.stresses, strict=True)]
    baryons: Vector = [0.0] if cell.scheme.baryons else []
    if cell.scheme.diffusion:
        changes = diffusion_change(flow, alpha_slopes, patch.stiffness, given, inverse_dt)
        baryons += [change + flow.theta * q for change, q in zip(changes, cell.q[1:], strict=False)]
    return geometry[: cell.scheme.dimensions + 1] + stresses + baryons


def range_tallies(cell: Cell, patch: Patch, sums: Loads, times: Times, given: Coefficients[Value]) -> dict[int, Value]:
    """Return the gains of the tallies of a density beyond the equation of state. A predicted state does not count."""
    beyond = where_less(1.0, patch.filling, 1.0 - times.corrector, 0.0)
    warm = where_less(given.warm_energy, cell["e"], beyond, 0.0)
    first = where_less(0.0, sums.load(STRAY_ENERGY), 0.0, warm)
    return {
        OFF_TABLE: (beyond - warm) * (times.tau * times.dt) * abs(cell.baryon_current(0)),
        STRAY_ENERGY: first * cell["e"],
        STRAY_DENSITY: first * cell["n"],
    }


def heun(cell: Cell, start: Cell, changes: Vector, times: Times) -> Vector:
    """Return U at the end of the step: an Euler step, which the corrector averages with the state at the start."""
    tau, dt, corrector = times.tau, times.dt, times.corrector
    share = (1.0 - 0.5 * corrector) * tau / (tau + (1.0 - corrector) * dt)
    share_of_start = 0.5 * corrector * (tau - dt) / tau
    return [
        share * (now + dt * change) + share_of_start * then
        for now, change, then in zip(cell.conserved(), changes, start.conserved(), strict=True)
    ]


def update(
    scheme: Scheme, site: Site | Pair, faces: Callable[[Loads, int], list[Vector]], arrays, tables, clock
) -> None:
    """Write the site's new state. `faces` gives the fluxes through its lower and its upper face along an axis."""
    state, result, tally, *past = arrays
    live, lane_masks, eos, coefficients = tables
    times, given = (
        Times(*(real(clock[name]) for name in Times._fields)),
        lanes.unpack(Coefficients[Value], coefficients),
    )
    count = len(scheme.variables)
    cells = site.field(state, count)
    cell, history = load_cell(scheme, cells), [load_cell(scheme, site.field(one, count)) for one in past]

    slopes: list[Vector] = [[0.0] * 3 for _ in range(3)]
    alpha_slopes: Vector = [0.0] * 4
    inflow: Vector = [0.0] * scheme.equations
    for axis in scheme.axes:
        inverse_side = given.inverse_eta_step / times.tau if axis == Z else given.inverse_step
        for i in range(scheme.dimensions):
            across = cells.load(i, along(axis, 1)) - cells.load(i, along(axis, -1))
            slopes[axis - 1][i] = across * (0.5 * inverse_side)
        if scheme.diffusion:
            behind, before = (load_cell(scheme, cells, along(axis, side)) for side in (-1, 1))
            alpha_slopes[axis] = (before.alpha - behind.alpha) * (0.5 * inverse_side)
        inflow = [
            x + (lower - upper) * inverse_side for x, lower, upper in zip(inflow, *faces(cells, axis), strict=True)
        ]
        if scheme.lanes == 1:  # an axis at a time, or a GPU runs out of registers
            for x in inflow:
                lanes.emit(x)

    rates = [*rates_of(lambda each: [each[u] for u in scheme.flow], cell, history, times, given), 0.0][:3]
    if scheme.diffusion:
        alpha_slopes[:1] = rates_of(lambda each: [each.alpha], cell, history, times, given)
    flow, patch = Gradients(cell, [rates, *slopes], 1.0 / times.tau), Patch(eos, cell["e"], cell["n"])
    changes = [s + x for s, x in zip(sources(flow, alpha_slopes, patch, times, given), inflow, strict=True)]
    ahead = (1.0 - times.corrector) * times.dt
    flow_guess = [cell[u] + ahead * rate for u, rate in zip(scheme.flow, rates, strict=False)]
    guess = Cell(scheme, [*flow_guess, *cell.values[scheme.dimensions :]])
    live_lanes = site.moved(lambda tile: element(live, tile)).field(lane_masks, 1).load(0)
    values, regulated = recover(heun(cell, history[0], changes, times), guess, patch.filling, live_lanes, eos, given)

    hot_time = where_less(cell[scheme.level], given.freezeout_level, 0.0, 0.5 * times.dt)
    gains = {
        WORK: hot_time * cell.stress_energy(3, 3),
        HOT_VOLUME: hot_time * times.tau,
        REGULATED_VOLUME: hot_time * times.tau * regulated,
    }
    sums = site.field(tally, scheme.tallies)
    if scheme.baryons:
        gains |= range_tallies(cell, patch, sums, times, given)
    site.field(result, count).store(values)
    sums.store([sums.load(k) + gains[k] for k in range(scheme.tallies)])
