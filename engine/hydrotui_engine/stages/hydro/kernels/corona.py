"""The corona is the matter that lies below the freeze-out surface's level when the hydro starts.

It never crosses that surface, so each of its cells becomes an element on the plane of tau0. The viscous corrections
do not hold in such thin matter. The element is therefore the ideal fluid that has the cell's T^{tau mu} and N^tau.
"""

from typing import Any

import taichi as ti

from hydrotui_engine.kernels.lanes import Array, Value, dot, element, minimum, parallel_on_gpu, real, sqrt, traced
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.stages.hydro.kernels import active_cells
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.loading import Given, start_cell
from hydrotui_engine.stages.hydro.kernels.recovery import FASTEST, TINY, at_rest
from hydrotui_engine.stages.hydro.kernels.scheme import VACUUM_ENERGY, Scheme
from hydrotui_engine.states.surface_layout import (
    CELL_LABEL,
    COLUMNS,
    CORONA_FLOOR,
    CORONA_SLAB,
    DENSITIES,
    EVENT,
    FIRST_FLUID_LABEL,
    SLAB_SHIFT,
    TIME_LABEL,
)

# Columns of `sums`, for each row of the start: the energy in the frame of eta_s = 0, the net baryons and their
# number regardless of sign; the corona's energy; the energy and net baryons of cold matter that becomes no element.
ENERGY, BARYONS, UNSIGNED_BARYONS, CORONA_ENERGY, LOST_ENERGY, LOST_BARYONS = range(6)
SUMS = 6

MATCHING_ROUNDS = 6  # each shrinks the error of the velocity by a factor below P / e

Plane: Any = ti.types.struct(
    tau=float,  # fm
    step=float,  # fm
    eta_step=float,
    x_middle=float,  # fm
    y_middle=float,
    level=float,  # of the scheme's level variable on the freeze-out surface
    emits=ti.i32,  # 0 to take only the sums
)


def _thermal(scheme: Scheme, eos, e: Value, n: Value) -> Cell:
    return Cell(scheme, at_rest(scheme, e, eos, n if scheme.baryons else 0.0))


@traced
def _start_cell(scheme: Scheme, has: Given, eos, arrays, point, factor) -> list[Value | Vector]:
    """Return the level variable, T^{tau mu} and N^tau of one cell, as `loading.load` sets it."""
    cell = start_cell(scheme, has, eos, arrays, point, real(factor))
    return [cell[scheme.level], [cell.stress_energy(0, m) for m in range(4)], cell.baryon_current(0)]


@traced
def _ideal_fluid(scheme: Scheme, moving: bool, eos, momentum, baryons) -> list[Vector]:
    """Return the flow and the densities of the ideal fluid with this T^{tau mu} and N^tau.

    With energy E and momentum M, it has e = E - M v, n = N / gamma and v = M / (E + P(e, n)).
    """
    energy, *along = map(real, momentum)
    size = sqrt(dot(along, along)) + TINY
    speed: Value = 0.0
    for _ in range(MATCHING_ROUNDS + 1 if moving else 1):
        inverse_gamma = sqrt((1.0 - speed) * (1.0 + speed))
        e, n, scale = energy - size * speed, real(baryons) * inverse_gamma, speed / (size * inverse_gamma)
        pressure = _thermal(scheme, eos, e, n)["P"]
        speed = minimum(size / (energy + pressure), FASTEST)
    return [[scale * component for component in along], [e, pressure, n, 0.0, 0.0, 0.0]]


@ti.kernel
def find(
    scheme: ti.template(),
    has: ti.template(),
    energy: Array,
    motion: Array,
    baryons: Array,
    diffusion: Array,
    plateau: Array,
    eos: Array,
    counters: Array,
    elements: Array,
    labels: Array,
    densities: Array,
    sums: Array,
    plane: Plane,
):
    """Append the corona's elements, and fill `sums[event, plane, row]`. Elements beyond the room are only counted.

    The start is `energy[event, plane, row, column]` and its like, times `plateau[event, plane]`.
    """
    arrays = ti.static((energy, motion, baryons, diffusion))
    parallel_on_gpu()
    for event, layer, row in ti.ndrange(sums.shape[0], sums.shape[1], sums.shape[2]):
        y, z, factor = row - energy.shape[2] // 2, layer - sums.shape[1] // 2, plateau[event, layer]
        given, eta = ti.math.clamp(z + energy.shape[1] // 2, 0, energy.shape[1] - 1), z * plane.eta_step
        cosh, sinh = (ti.exp(eta) + ti.exp(-eta)) / 2, (ti.exp(eta) - ti.exp(-eta)) / 2
        found = ti.Vector.zero(float, SUMS)
        for column in range(energy.shape[3]):
            if energy[event, given, row, column] * factor > VACUUM_ENERGY:
                point = (event, given, row, column)
                level, momentum, charge = _start_cell(scheme, has, eos, arrays, point, factor)
                boosted_energy = cosh * momentum[0] + sinh * momentum[3]
                found[ENERGY] += boosted_energy
                found[BARYONS] += charge
                found[UNSIGNED_BARYONS] += ti.abs(charge)
                if level < plane.level:
                    flow, state = _ideal_fluid(scheme, has.motion, eos, momentum, charge)
                    if plane.emits and state[0] >= CORONA_FLOOR:
                        found[CORONA_ENERGY] += boosted_energy
                        i, x = ti.atomic_add(counters[active_cells.ELEMENTS], 1), column - energy.shape[3] // 2
                        if i < elements.shape[0]:
                            place = plane.tau, plane.x_middle + x * plane.step, plane.y_middle + y * plane.step, eta
                            normal = plane.tau * plane.step**2 * plane.eta_step, 0.0, 0.0, 0.0
                            _store(elements, i, COLUMNS, place, normal, flow)
                            _store(densities, i, DENSITIES, state)
                            labels[i, EVENT] = event
                            labels[i, CELL_LABEL] = (x << 16) + y
                            labels[i, TIME_LABEL] = (CORONA_SLAB << SLAB_SHIFT) + z
                    else:
                        found[LOST_ENERGY] += boosted_energy
                        found[LOST_BARYONS] += charge
        for k in ti.static(range(SUMS)):
            sums[event, layer, row, k] = found[k]


@traced
def _store(array, row, columns: int, *parts) -> None:
    """Fill a row with the parts one after another, and the rest of it with zeros."""
    values = [value for part in parts for value in part]
    for column, value in enumerate(values + [0.0] * (columns - len(values))):
        ti.lang.ops.assign(element(array, row, column), value)


@ti.kernel
def fill_level(labels: Array, densities: Array, count: ti.i32, energy: float, pressure: float):
    """Give the densities of an isotherm without baryons to each element that is not of the corona."""
    parallel_on_gpu()
    for i in range(count):
        if labels[i, TIME_LABEL] >= FIRST_FLUID_LABEL:
            _store(densities, i, DENSITIES, (energy, pressure))
