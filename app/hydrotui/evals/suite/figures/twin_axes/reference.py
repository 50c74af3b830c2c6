"""Twin axes, one linear and one logarithmic: an invented solid with a phase transition."""

from pathlib import Path

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from hydrotui.evals.suite.plots import BLUE, ORANGE, Array, Picture, Scale, crossings

FIGURE = Path(__file__).parent / "figure.png"
TEMPERATURE = Scale("Temperature (K)", 50, 300)
HEAT = Scale("Heat capacity (J mol$^{-1}$ K$^{-1}$)", 0, 160)
RESISTIVITY = Scale("Resistivity (Ω m)", 1e-3, 1e1, log=True)
TRANSITION = 183.0  # K


def heat_at(t: Array | float) -> Array:
    return np.asarray(91 * t**2 / (t**2 + 115**2) + 72 / (1 + ((t - TRANSITION) / 11) ** 2))


def resistivity_at(t: Array | float) -> Array:
    return np.asarray(10 ** (-1.22 + 55 / t - 0.0011 * t - 0.68 * np.tanh((t - TRANSITION + 9) / 27)))


def answers() -> dict[str, float]:
    peak = minimize_scalar(lambda t: -float(heat_at(t)), bounds=(170, 200)).x
    return {
        "A": float(peak),
        "B": float(heat_at(peak)),
        "C": float(resistivity_at(100.0)),
        "D": float(resistivity_at(250.0)),
        "E": float(heat_at(brentq(lambda t: float(resistivity_at(t)) - 0.4, 50, 300))),
    }


def cross_check() -> dict[str, float]:
    temperature, heat = Picture(FIGURE, TEMPERATURE, HEAT).curve(BLUE)
    resistivity = Picture(FIGURE, TEMPERATURE, RESISTIVITY).curve(ORANGE)
    return {
        "A": float(crossings(temperature, heat, heat.max() - 5).mean()),
        "B": float(heat.max()),
        "C": float(np.interp(100.0, *resistivity)),
        "D": float(np.interp(250.0, *resistivity)),
        "E": float(np.interp(crossings(*resistivity, 0.4).mean(), temperature, heat)),
    }
