"""The temperature and chemical potentials with which the sampler takes each element are looked up on the host here."""

import numpy as np

from hydrotui_engine.hadrons.gas import Array
from hydrotui_engine.stages.particlization.local_gas import LEAST_ENERGY, MOST_ENERGY, gas_table
from hydrotui_engine.states.surface import Chemistry, Surface, energy_and_pressure


def chemistry_of(surface: Surface, *, widths: bool) -> Chemistry:
    """Return the hadron gas that has each element's e and n, by the steps of `kernels.local_gas.gas_at`."""
    zeros = np.zeros(len(surface))
    if surface.local_energy_density is None and surface.baryon_density is None:
        return Chemistry(zeros + surface.temperature, zeros, zeros, zeros)
    energy = zeros + energy_and_pressure(surface)[0]
    baryons, table = zeros if surface.baryon_density is None else surface.baryon_density, gas_table(widths)
    rows, columns = table.beta.shape
    place = np.log(energy / LEAST_ENERGY) / np.log(MOST_ENERGY / LEAST_ENERGY) * (rows - 1)
    row = np.clip(place.astype(int), 0, rows - 2)
    beyond, wanted = np.clip(place - row, 0, 1), np.abs(baryons) / energy

    def between_rows(values: Array, column: np.ndarray) -> Array:
        return np.asarray((1 - beyond) * values[row, column] + beyond * values[row + 1, column])

    low, high = np.zeros_like(row), np.full_like(row, columns - 1)
    while (high - low > 1).any():
        middle = (low + high) // 2
        is_above = between_rows(table.baryons, middle) > wanted
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    below, above = between_rows(table.baryons, low), between_rows(table.baryons, high)
    share = np.minimum((wanted - below) / (above - below), 1)
    beta, *alphas = (
        (1 - share) * between_rows(values, low) + share * between_rows(values, high)
        for values in (table.beta, table.alpha_b, table.alpha_q, table.alpha_s)
    )
    return Chemistry(1 / beta, *(np.sign(baryons) * alpha / beta for alpha in alphas))
