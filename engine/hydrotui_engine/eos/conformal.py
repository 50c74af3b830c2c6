"""This is the conformal equation of state, for which Bjorken and Gubser flow have exact solutions."""

import numpy as np

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.equation import EquationOfState

DEGREES_OF_FREEDOM = 42.25  # gluons and 2.5 flavours of massless quarks: 16 + (7/8) 12 * 2.5


def conformal() -> EquationOfState:
    """Return e = 3P = 3 * 42.25 (pi^2/90) T^4, as one row and the power laws on either side of it."""
    temperature = np.array([0.2])
    pressure = DEGREES_OF_FREEDOM * np.pi**2 / 90 * temperature**4 / HBARC**3
    return EquationOfState("conformal", 3 * pressure, pressure, temperature, cold_exponent=1 / 4)
