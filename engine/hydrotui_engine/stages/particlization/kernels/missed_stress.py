"""These kernels sum the four-momentum that hadrons get wrong where they cannot carry an element's stress.

Each adds |error of T^{mu nu} dSigma_nu| [GeV], in the element's rest frame, to `sums[event, slot]`.
"""

import taichi as ti

from hydrotui_engine.kernels.lanes import Array, parallel_on_gpu
from hydrotui_engine.stages.particlization.kernels import rescaling
from hydrotui_engine.stages.particlization.kernels.sampling import rest_frame_normal, rest_frame_shear
from hydrotui_engine.states.surface_layout import BULK, CELL_LABEL, EVENT


@ti.kernel
def of_linear(elements: Array, labels: Array, count: ti.i32, errors: Array, reach: float, sums: Array):
    """Take errors of e and pressure from a table for Pi from -reach to reach, continued in straight lines."""
    parallel_on_gpu()
    for i in range(count):
        _gamma, _u, timelike, normal = rest_frame_normal(elements, i)
        place = 0.5 * (elements[i, BULK] / reach + 1.0) * (errors.shape[0] - 1)
        k = ti.math.clamp(ti.i32(place), 0, errors.shape[0] - 2)
        energy = errors[k, 0] + (place - k) * (errors[k + 1, 0] - errors[k, 0])
        pressure = errors[k, 1] + (place - k) * (errors[k + 1, 1] - errors[k, 1])
        square = (energy * timelike) ** 2 + pressure**2 * (normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2)
        sums[labels[i, EVENT], labels[i, CELL_LABEL] & (sums.shape[1] - 1)] += ti.sqrt(square)


@ti.kernel
def of_rescaling(elements: Array, labels: Array, count: ti.i32, target: rescaling.Target, pressure: float, sums: Array):
    """Take the error of the stress alone, as e is always right."""
    parallel_on_gpu()
    for i in range(count):
        _gamma, _u, _timelike, normal = rest_frame_normal(elements, i)
        t = pressure * rescaling.error(target, elements[i, BULK], rest_frame_shear(elements, i))
        x, y, z = rescaling.applied(t, normal)
        sums[labels[i, EVENT], labels[i, CELL_LABEL] & (sums.shape[1] - 1)] += ti.sqrt(x * x + y * y + z * z)
