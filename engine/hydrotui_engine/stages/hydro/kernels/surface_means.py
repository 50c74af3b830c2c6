"""Stresses and fluxes are summed over each surface, to judge whether hydro holds there and what it conserved."""

import taichi as ti

from hydrotui_engine.kernels.lanes import Array, Value, dot, maximum, parallel_on_gpu, real, sqrt, traced
from hydrotui_engine.kernels.tensors import METRIC, Tensor, Vector, double_contract, read, shear_tensor
from hydrotui_engine.states.surface_layout import (
    BARYON_DENSITY,
    BULK,
    CELL_LABEL,
    DENSITIES,
    EVENT,
    FIRST_FLUID_LABEL,
    FLOW,
    NORMAL,
    POSITION,
    PRESSURE,
    SHEAR,
    TIME_LABEL,
)

# An event's sums are spread over SLOTS rows, so that threads seldom collide and no sum outgrows single precision.
SLOTS = 64

# Columns of a surface's sums. The integrals over u.dSigma > 0 of 1, sqrt(pi:pi), |Pi| and |n|; then the size |dSigma|
# of all elements, and of those with P + Pi < 0. Those lie on the sides, which emit though they have little volume.
VOLUME, SHEAR_SIZE, BULK_SIZE, BARYON_SIZE, AREA, NEGATIVE_PRESSURE = range(6)
SURFACE_SUMS = 6

# Columns of a surface's fluxes. The integrals of u.dSigma, of T^{tau mu} dSigma_mu, of the energy in the frame of
# eta_s = 0, and of N.dSigma.
COMOVING_VOLUME, LOCAL_ENERGY, ENERGY, BARYONS = range(4)
FLUXES = 4


def _motion(elements, i) -> tuple[Vector, Tensor]:
    """Return the element's u^mu and pi^{mu nu}."""
    flow = read(elements, i, FLOW, 3)
    gamma = sqrt(1.0 + dot(flow, flow))
    return [gamma, *flow], shear_tensor(read(elements, i, SHEAR, 5), [component / gamma for component in flow])


@traced
def _sizes(elements, i) -> tuple[Value, Value, Value]:
    """Return the element's u.dSigma if that is positive, its |dSigma| and its sqrt(pi:pi)."""
    (u, pi), normal = _motion(elements, i), read(elements, i, NORMAL, 4)
    return maximum(dot(u, normal), 0.0), sqrt(dot(normal, normal)), sqrt(maximum(double_contract(pi, pi), 0.0))


@ti.kernel
def sum_stresses(
    baryons: ti.template(),
    elements: Array,
    labels: Array,
    densities: Array,
    count: ti.i32,
    pressure: float,
    sums: Array,
):
    """Add each element but the corona's to `sums[event, slot, column]`.

    With baryons, an element's stresses are scaled by `pressure` over its own.
    """
    parallel_on_gpu()
    for i in range(count):
        if labels[i, TIME_LABEL] >= FIRST_FLUID_LABEL:
            volume, area, shear = _sizes(elements, i)
            event, slot, scale = labels[i, EVENT], labels[i, CELL_LABEL] & (SLOTS - 1), 1.0
            if ti.static(baryons):
                scale = pressure / ti.max(densities[i, PRESSURE], 1e-6)
                sums[event, slot, BARYON_SIZE] += volume * ti.abs(densities[i, BARYON_DENSITY])
            sums[event, slot, VOLUME] += volume
            sums[event, slot, SHEAR_SIZE] += volume * shear * scale
            sums[event, slot, BULK_SIZE] += volume * ti.abs(elements[i, BULK]) * scale
            sums[event, slot, AREA] += area
            if pressure + elements[i, BULK] * scale < 0.0:
                sums[event, slot, NEGATIVE_PRESSURE] += area


@traced
def _fluxes(has_densities: bool, elements, densities, i, energy, pressure) -> Vector:
    """Return the element's u.dSigma, T^{tau mu} dSigma_mu, T^{z mu} dSigma_mu and N.dSigma."""
    (u, pi), normal = _motion(elements, i), read(elements, i, NORMAL, 4)
    level: Vector = [real(energy), real(pressure), 0.0, 0.0, 0.0, 0.0]
    e, p, n, *q = read(densities, i, 0, DENSITIES) if has_densities else level
    volume, p = dot(u, normal), p + read(elements, i, BULK, 1)[0]
    momentum = [(e + p) * u[m] * volume - METRIC[m] * p * normal[m] + dot(pi[m], normal) for m in (0, 3)]
    return [volume, *momentum, n * volume + dot([dot(u[1:], q) / u[0], *q], normal)]


@ti.kernel
def sum_fluxes(
    has_densities: ti.template(),
    elements: Array,
    labels: Array,
    densities: Array,
    count: ti.i32,
    energy: float,
    pressure: float,
    sums: Array,
):
    """Add what flows through each element to `sums[event, slot, column]`."""
    parallel_on_gpu()
    for i in range(count):
        volume, local_energy, momentum, baryons = _fluxes(has_densities, elements, densities, i, energy, pressure)
        forward = ti.exp(elements[i, POSITION + 3])
        event, slot = labels[i, EVENT], labels[i, CELL_LABEL] & (SLOTS - 1)
        sums[event, slot, COMOVING_VOLUME] += volume
        sums[event, slot, LOCAL_ENERGY] += local_energy
        sums[event, slot, ENERGY] += ((local_energy + momentum) * forward + (local_energy - momentum) / forward) / 2
        sums[event, slot, BARYONS] += baryons
