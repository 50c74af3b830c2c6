"""The equation of state turns entropy profiles into energy densities."""

import taichi as ti

from hydrotui_engine.kernels.eos_bins import look_up
from hydrotui_engine.kernels.lanes import Array, Value, parallel_on_gpu, real, traced


@traced
def _energy_at_entropy(table, s) -> Value:
    a, b, _, _ = look_up(table, real(s))
    return a + b * real(s)


@ti.func
def value_at(values: ti.template(), event, plane, row, column):
    """Return a point of a profile, which has planes or not."""
    value = 0.0
    if ti.static(len(values.shape) == 3):
        value = values[event, row, column]
    else:
        value = values[event, plane, row, column]
    return value


@ti.kernel
def scale(values: Array, scaled: Array, factor: float):
    """Fill `scaled[event, plane, y, x]` with `factor` times the values."""
    parallel_on_gpu()
    for event, plane, row in ti.ndrange(scaled.shape[0], scaled.shape[1], scaled.shape[2]):
        for column in range(scaled.shape[3]):
            scaled[event, plane, row, column] = factor * value_at(values, event, plane, row, column)


@ti.kernel
def energy_densities(
    values: Array, energy: Array, row_sums: Array, by_entropy: Array, factor: float, is_entropy: ti.i32
):
    """Fill `energy[event, plane, y, x]` from `factor` times the values, which is s or e, and sum each row."""
    parallel_on_gpu()
    for event, plane, row in ti.ndrange(energy.shape[0], energy.shape[1], energy.shape[2]):
        summed = 0.0
        for column in range(energy.shape[3]):
            e = factor * value_at(values, event, plane, row, column)
            if is_entropy and e > 0.0:
                e = _energy_at_entropy(by_entropy, e)
            energy[event, plane, row, column] = e
            summed += e
        row_sums[event, plane, row] = summed
