"""A logarithmic axis and three curves: invented spectra, exponential in the transverse mass or a power law."""

from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from hydrotui.evals.suite.plots import BLUE, GREEN, ORANGE, Array, Picture, Scale, crossings

FIGURE = Path(__file__).parent / "figure.png"
MOMENTUM, YIELD = Scale("$p_T$ (GeV)", 0, 4), Scale("$dN/dp_T^2$ (GeV$^{-2}$)", 1e-2, 1e3, log=True)
COLOURS = {"X": BLUE, "Y": ORANGE, "Z": GREEN}


def spectrum(species: str, p: Array | float) -> Array:
    if species == "X":
        return np.asarray(730 * (1 + p / 3.3) ** -13.2)
    height, mass, slope = {"Y": (27.0, 1.1, 0.47), "Z": (3.4, 0.6, 0.56)}[species]  # GeV^-2, GeV, GeV
    return np.asarray(height * np.exp((mass - np.hypot(mass, p)) / slope))


def answers() -> dict[str, float]:
    return {
        "A": float(spectrum("X", 0.5)),
        "B": float(spectrum("Y", 2.5)),
        "C": brentq(lambda p: float(spectrum("Z", p)) - 0.1, 0, 4),
        "D": brentq(lambda p: float(spectrum("X", p)) - 0.3, 0, 4),
        "E": float(spectrum("Y", 2.0) / spectrum("Z", 2.0)),
    }


def cross_check() -> dict[str, float]:
    picture = Picture(FIGURE, MOMENTUM, YIELD)
    x, y, z = (picture.curve(colour) for colour in COLOURS.values())
    return {
        "A": float(np.interp(0.5, *x)),
        "B": float(np.interp(2.5, *y)),
        "C": float(crossings(*z, 0.1).mean()),
        "D": float(crossings(*x, 0.3).mean()),
        "E": float(np.interp(2.0, *y) / np.interp(2.0, *z)),
    }
