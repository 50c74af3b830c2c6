"""This is the conformal equation of state, for which Bjorken and Gubser flow have exact solutions."""

import numpy as np
from numpy.typing import ArrayLike

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.equation import Array, EquationOfState

DEGREES_OF_FREEDOM = 42.25  # gluons and 2.5 flavours of massless quarks: 16 + (7/8) 12 * 2.5


def conformal() -> EquationOfState:
    """Return e = 3P = 3 * 42.25 (pi^2/90) T^4, as one row and the power laws on either side of it."""
    temperature = np.array([0.2])
    pressure = DEGREES_OF_FREEDOM * np.pi**2 / 90 * temperature**4 / HBARC**3
    return EquationOfState("conformal", 3 * pressure, pressure, temperature, cold_exponent=1 / 4)


class DenseConformal(DenseEquationOfState):
    """This has P = 42.25 (pi^2/90) (T^2 + mu_B^2)^2, for Gubser flow with charge (Ingles et al., arXiv:2503.20021)."""

    def __init__(self) -> None:
        super().__init__(conformal(), charge_per_baryon=0.0)

    def max_density(self, energy: ArrayLike) -> Array:
        """Return the density at which mu_B/T is 22."""
        return 0.999 * self.at_zero_density.entropy(energy)

    def _inside(self, e: Array, n: Array) -> tuple[Array, ...]:
        # At constant e, (T, mu_B) and (s, n) are parallel vectors of constant lengths.
        length, sine = self.at_zero_density.temperature(e), n / self.at_zero_density.entropy(e)
        zero = np.zeros_like(e)
        return e / 3, length * np.sqrt(1 - sine**2), length * sine, zero, zero, zero + 1 / 3, zero
