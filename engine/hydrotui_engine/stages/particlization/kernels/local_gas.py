"""An element's energy density and net baryon density give its gas, from the table of `particlization.local_gas`."""

import math
from typing import Any

import taichi as ti

from hydrotui_engine.kernels.lanes import Array, parallel_on_gpu, traced
from hydrotui_engine.stages.particlization.kernels import rescaling
from hydrotui_engine.stages.particlization.local_gas import LEAST_ENERGY, MOST_ENERGY, ODD, GasTable
from hydrotui_engine.states.surface_layout import BARYON_DENSITY, ENERGY_DENSITY

# The table's entries, and a factor on all densities. That is 1 within the table's range, and keeps n beyond it.
_NAMES = (*GasTable._fields, "scale")
Gas: Any = ti.types.struct(**dict.fromkeys(_NAMES, float))
_IS_ODD = [name in ODD for name in GasTable._fields]
BARYONS = GasTable._fields.index("baryons")

# The tables of `particlization.local_rescaling` stand for gases with P/e evenly spaced in its logarithm.
LEAST_RATIO, MOST_RATIO, RATIOS = 0.04, 0.21, 96
MOST_PRESSURE = 1.75  # that rescaled momenta are asked to carry, over the gas's own
ROUNDS, FREE_ROUNDS, SETTLED = 9, 6, 1e-3  # of the search for a rescaled gas that has the element's baryons


@ti.func
def _between_rows(table: ti.template(), row, beyond, column, entry):
    return table[row, column, entry] + beyond * (table[row + 1, column, entry] - table[row, column, entry])


@ti.func
def gas_at(table: ti.template(), energy, baryons):
    """Return the gas of this energy density [GeV/fm^3] and net baryon density [1/fm^3]."""
    place = ti.log(energy / LEAST_ENERGY) * ((table.shape[0] - 1) / ti.static(math.log(MOST_ENERGY / LEAST_ENERGY)))
    row = ti.math.clamp(ti.i32(place), 0, table.shape[0] - 2)
    beyond, wanted = ti.math.clamp(place - row, 0.0, 1.0), ti.abs(baryons) / energy
    low, high = 0, table.shape[1] - 1 if wanted > 0.0 else 1
    while high - low > 1:
        middle = (low + high) >> 1
        if _between_rows(table, row, beyond, middle, BARYONS) > wanted:
            high = middle
        else:
            low = middle
    below, above = _between_rows(table, row, beyond, low, BARYONS), _between_rows(table, row, beyond, high, BARYONS)
    share, sign = ti.min((wanted - below) / (above - below), 1.0), -1.0 if baryons < 0.0 else 1.0

    values = ti.Vector.zero(float, ti.static(len(_IS_ODD)))
    for entry in ti.static(range(len(_IS_ODD))):
        left, right = _between_rows(table, row, beyond, low, entry), _between_rows(table, row, beyond, high, entry)
        values[entry] = (left + share * (right - left)) * (sign if ti.static(_IS_ODD[entry]) else 1.0)
    scale = ti.max(wanted / above, 1.0) * energy / ti.math.clamp(energy, LEAST_ENERGY, MOST_ENERGY)
    return Gas(*values, scale)


@traced
def _entries(gas) -> list[Any]:
    return [getattr(gas, name) for name in _NAMES]


@ti.kernel
def write_gases(table: Array, densities: Array, gases: Array):
    """Give each row of `gases` the `Gas` of that element."""
    parallel_on_gpu()
    for i in range(gases.shape[0]):
        values = _entries(gas_at(table, densities[i, ENERGY_DENSITY], densities[i, BARYON_DENSITY]))
        for column in ti.static(range(len(_NAMES))):
            gases[i, column] = values[column]


@ti.func
def rescaled_gas(
    tables: ti.template(), scales: ti.template(), highest: ti.template(), on, energy, baryons, pressure, shear
):
    """Return the gas, the factor z on its densities, the map L of its momenta, and the stress that they miss.

    `on` says whether the `pressure` P + Pi, and the shear stress, are to be carried. As z multiplies the net
    baryons too, the gas is that of n / z.
    """
    gas, target, density, stretch = Gas(), rescaling.Target(), 1.0, ti.Vector.zero(float, 6)
    own, before, turn = 0.0, 0.0, 0
    while turn == 0 or (turn < ROUNDS and baryons != 0.0 and ti.abs(density - before) > SETTLED):
        gas, before = gas_at(tables, energy, baryons / density), density
        own = gas.pressure * energy
        if turn < FREE_ROUNDS:  # a cold, dense gas cannot change its pressure, and the search must end with e and n
            target.ideal, target.shear = ti.min(pressure / own, MOST_PRESSURE) if on[0] != 0.0 else 1.0, on[1] / own
        place = ti.log(gas.pressure / LEAST_RATIO) * ti.static((RATIOS - 1) / math.log(MOST_RATIO / LEAST_RATIO))
        nearest, rows = ti.math.clamp(ti.i32(place + 0.5), 0, RATIOS - 1), scales.shape[0] // RATIOS
        target.highest = highest[nearest]
        density, stretch = rescaling.transformation(scales, nearest * rows, rows, target, 0.0, shear)
        turn += 1
    missed = own * rescaling.error(target, 0.0, shear)
    missed += on[0] * (own * target.ideal - pressure) * ti.Vector(rescaling.IDENTITY)
    return gas, density, stretch, missed
