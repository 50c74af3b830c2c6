"""The viscous stresses are summed over each surface, to judge whether hydro holds there."""

import taichi as ti

from hydrotui_engine.kernels.lanes import Array, Value, dot, maximum, parallel_on_gpu, sqrt, traced
from hydrotui_engine.kernels.tensors import double_contract, read, shear_tensor
from hydrotui_engine.states.surface_layout import BULK, CELL_LABEL, EVENT, FLOW, NORMAL, SHEAR

# An event's sums are spread over SLOTS rows, so that threads seldom collide and no sum outgrows single precision.
SLOTS = 64

# Columns of a surface's sums. The integrals over u.dSigma > 0 of 1, sqrt(pi:pi) and |Pi|; then the size |dSigma| of
# all elements, and of those with P + Pi < 0. Those lie on the sides, which emit though they have little volume.
VOLUME, SHEAR_SIZE, BULK_SIZE, AREA, NEGATIVE_PRESSURE = range(5)
SURFACE_SUMS = 5


@traced
def _sizes(elements, i) -> tuple[Value, Value, Value]:
    """Return the element's u.dSigma if that is positive, its |dSigma| and its sqrt(pi:pi)."""
    u, normal = read(elements, i, FLOW, 3), read(elements, i, NORMAL, 4)
    gamma = sqrt(1.0 + dot(u, u))
    pi = shear_tensor(read(elements, i, SHEAR, 5), [component / gamma for component in u])
    volume = maximum(dot([gamma, *u], normal), 0.0)
    return volume, sqrt(dot(normal, normal)), sqrt(maximum(double_contract(pi, pi), 0.0))


@ti.kernel
def sum_stresses(elements: Array, labels: Array, count: ti.i32, pressure: float, sums: Array):
    """Add each element to `sums[event, slot, column]`."""
    parallel_on_gpu()
    for i in range(count):
        volume, area, shear = _sizes(elements, i)
        event, slot = labels[i, EVENT], labels[i, CELL_LABEL] & (SLOTS - 1)
        sums[event, slot, VOLUME] += volume
        sums[event, slot, SHEAR_SIZE] += volume * shear
        sums[event, slot, BULK_SIZE] += volume * ti.abs(elements[i, BULK])
        sums[event, slot, AREA] += area
        if pressure + elements[i, BULK] < 0.0:
            sums[event, slot, NEGATIVE_PRESSURE] += area
