"""The hadron resonance gas is ideal, with quantum statistics, pole masses and zero chemical potentials."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import k0, k1

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.table import PHOTON, hadron_table

# The series in exp(-k m/T) is cut where a term falls below exp(-SERIES_DEPTH) of the first.
SERIES_DEPTH = 30


class HadronGas:
    """This is the gas at one temperature [GeV]. Arrays follow the order of the table's hadrons."""

    def __init__(self, temperature: float) -> None:
        hadrons = hadron_table().hadrons
        mass = np.array([hadron.mass for hadron in hadrons])
        degeneracy = np.array([hadron.degeneracy for hadron in hadrons])

        # Each term k of the Bose or Fermi series is a Boltzmann gas at temperature T/k.
        terms = 1 + np.ceil(SERIES_DEPTH * temperature / mass).astype(int)
        species = np.repeat(np.arange(len(hadrons)), terms)
        k = 1 + np.arange(len(species)) - (np.cumsum(terms) - terms)[species]
        sign = np.where(np.array([hadron.fermion for hadron in hadrons])[species] & (k % 2 == 0), -1, 1)
        m, t = mass[species], temperature / k
        weight = sign * degeneracy[species] * m**2 * t / (2 * np.pi**2 * HBARC**3)
        bessel_1 = k1(m / t)
        number = weight * (k0(m / t) + 2 * t / m * bessel_1)

        self.temperature = temperature
        self.densities: NDArray[np.float64] = np.bincount(species, number).astype(np.float64)  # 1/fm^3
        self.pressure = float(np.sum(number * t))  # GeV/fm^3
        self.energy_density = 3 * self.pressure + float(np.sum(weight * m * bessel_1))  # GeV/fm^3
        self.entropy_density = (self.energy_density + self.pressure) / temperature  # 1/fm^3

    @cached_property
    def final_densities(self) -> NDArray[np.float64]:
        """Return the densities after all decays [1/fm^3], which are zero for every unstable hadron."""
        table = hadron_table()
        final = self.densities.copy()
        for index, hadron in reversed(list(enumerate(table.hadrons))):
            for channel in hadron.channels:
                for daughter in channel.daughters:
                    if daughter != PHOTON:
                        final[table.index_of(daughter)] += channel.fraction * final[index]
            if hadron.channels:
                final[index] = 0.0
        return final
