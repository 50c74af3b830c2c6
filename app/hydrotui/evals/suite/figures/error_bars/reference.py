"""Points with unequal error bars on a logarithmic energy axis: two invented experiments."""

from pathlib import Path

import numpy as np

from hydrotui.evals.suite.plots import BLUE, ORANGE, Array, Picture, Scale

FIGURE = Path(__file__).parent / "figure.png"
ENERGY, RATIO = Scale("Collision energy (GeV)", 1, 1000, log=True), Scale("Yield ratio", 0, 0.4)

# Energy in GeV, ratio, error downwards, error upwards.
NORTH = np.array([
    (2.3, 0.067, 0.021, 0.034),
    (5.4, 0.188, 0.043, 0.026),
    (13.5, 0.293, 0.031, 0.058),
    (44.0, 0.226, 0.052, 0.029),
    (160.0, 0.171, 0.024, 0.037),
    (620.0, 0.154, 0.033, 0.022),
])  # fmt: skip
SOUTH = np.array([
    (3.4, 0.139, 0.036, 0.048),
    (8.6, 0.317, 0.061, 0.039),
    (26.0, 0.243, 0.027, 0.044),
    (83.0, 0.137, 0.064, 0.049),
    (340.0, 0.212, 0.041, 0.028),
])  # fmt: skip


def answers() -> dict[str, float]:
    return {
        "A": float(NORTH[2, 1]),
        "B": float(SOUTH[2, 0]),
        "C": float(SOUTH[1, 1] - SOUTH[1, 2]),
        "D": float(NORTH[4, 3]),
        "E": float(SOUTH[3, 2] + SOUTH[3, 3]),
    }


def _nearest(points: Array, energy: float) -> Array:
    return np.asarray(points[np.abs(np.log(points[:, 0] / energy)).argmin()])


def cross_check() -> dict[str, float]:
    picture = Picture(FIGURE, ENERGY, RATIO)
    north, south = picture.points(BLUE), picture.points(ORANGE)
    _, centre, _, top = _nearest(north, 100)
    return {
        "A": float(north[:, 1].max()),
        "B": float(south[2, 0]),
        "C": float(south[south[:, 1].argmax(), 2]),
        "D": float(top - centre),
        "E": float((south[:, 3] - south[:, 2]).max()),
    }
