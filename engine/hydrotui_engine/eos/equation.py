"""An equation of state gives pressure, temperature and entropy as functions of the energy density."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


class EquationOfState:
    """This interpolates rows of e, P [GeV/fm^3] and T [GeV], with P and T^5 linear in e, and s = (e + P)/T.

    Below the first row P is proportional to e, and T to e^`cold_exponent`. Above the last row the speed of
    sound is constant. Every function takes and returns arrays of any shape, and gives 0 at 0.
    """

    def __init__(self, name: str, energy: Array, pressure: Array, temperature: Array, cold_exponent: float):
        self.name = name
        self._energy = energy
        self._pressure = pressure
        self._temperature = temperature
        self._cold_exponent = cold_exponent
        # Taken over a stretch of the table, since the last two rows may differ by little more than rounding.
        stretch = 0.05 * energy[-1]
        slope = (pressure[-1] - np.interp(energy[-1] - stretch, energy, pressure)) / stretch
        self._hot_sound_speed_squared = float(max(slope, pressure[-1] / energy[-1]))

    def pressure(self, energy: ArrayLike) -> Array:
        """Return P [GeV/fm^3] at an energy density [GeV/fm^3]."""
        e = _not_negative(energy)
        inside = np.interp(e, self._energy, self._pressure) * np.minimum(e / self._energy[0], 1)
        return np.asarray(inside + self._hot_sound_speed_squared * np.maximum(e - self._energy[-1], 0))

    def temperature(self, energy: ArrayLike) -> Array:
        """Return T [GeV] at an energy density [GeV/fm^3]."""
        e = _not_negative(energy)
        cs2, top = self._hot_sound_speed_squared, self._energy[-1]
        cold = np.minimum(e / self._energy[0], 1) ** self._cold_exponent
        # d(ln T) = dP/(e + P)
        hot = (1 + (1 + cs2) * np.maximum(e - top, 0) / (top + self._pressure[-1])) ** (cs2 / (1 + cs2))
        return np.asarray(np.interp(e, self._energy, self._temperature**5) ** 0.2 * cold * hot)

    def entropy(self, energy: ArrayLike) -> Array:
        """Return s [1/fm^3] at an energy density [GeV/fm^3]."""
        e = _not_negative(energy)
        return np.asarray((e + self.pressure(e)) / np.where(e == 0, 1, self.temperature(e)))

    def energy_at_temperature(self, temperature: ArrayLike) -> Array:
        """Return e [GeV/fm^3] at a temperature [GeV]."""
        t = _not_negative(temperature)
        cs2 = self._hot_sound_speed_squared
        cold = np.minimum(t / self._temperature[0], 1) ** (1 / self._cold_exponent)
        hot = np.maximum(t / self._temperature[-1], 1) ** (1 + 1 / cs2) - 1
        inside = np.interp(t**5, self._temperature**5, self._energy) * cold
        return np.asarray(inside + hot * (self._energy[-1] + self._pressure[-1]) / (1 + cs2))

    def energy_at_entropy(self, entropy: ArrayLike) -> Array:
        """Return e [GeV/fm^3] at an entropy density [1/fm^3]."""
        s = _not_negative(entropy)
        log_entropy, log_energy = self._entropy_table
        with np.errstate(divide="ignore"):
            return np.asarray(np.exp(np.interp(np.log(s), log_entropy, log_energy, left=-np.inf)))

    @cached_property
    def _entropy_table(self) -> tuple[Array, Array]:
        """Tabulate ln s and ln e finely where there is structure. Beyond that, the ends give the power law exactly."""
        energy = np.union1d(np.geomspace(1e-8, 1e8, 40_000), [1e-200, *self._energy, 1e200])
        return np.log(self.entropy(energy)), np.log(energy)


def _not_negative(values: ArrayLike) -> Array:
    return np.maximum(np.asarray(values, dtype=np.float64), 0.0)
