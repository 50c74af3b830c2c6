"""A colour map: an invented fireball with two hot spots."""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from hydrotui.evals.suite.plots import Array, Picture, Scale

FIGURE = Path(__file__).parent / "figure.png"
X, Y, TEMPERATURE = Scale("x (fm)", -8, 8), Scale("y (fm)", -6, 6), Scale("Temperature (MeV)", 100, 500)
LEVELS = np.arange(100, 501, 20)  # MeV
BUMPS = [(196, -0.4, 0.3, 4.6), (226, 2.7, -1.6, 1.35), (151, -3.1, 2.2, 1.5)]  # height in MeV; x, y and width in fm
PLACES = {"C": (-3.0, 2.0), "D": (0.0, -3.0), "E": (5.0, 3.0)}  # fm


def temperature_at(x: Array | float, y: Array | float) -> Array:
    bumps = [height * np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * width**2)) for height, x0, y0, width in BUMPS]
    return np.asarray(103 + np.sum(bumps, axis=0))


def answers() -> dict[str, float]:
    def coldness(place: Array) -> float:
        return -float(temperature_at(place[0], place[1]))

    x, y = minimize(coldness, np.array(BUMPS[1][1:3])).x
    return {"A": float(x), "B": float(y)} | {part: float(temperature_at(*place)) for part, place in PLACES.items()}


def cross_check() -> dict[str, float]:
    picture, bar = Picture(FIGURE, X, Y), Picture(FIGURE, X, TEMPERATURE, frame=1)
    middles = (LEVELS[1:] + LEVELS[:-1]) / 2
    key = bar.pixels[np.searchsorted(bar.y, middles), len(bar.x) // 2]
    temperature = middles[np.argmin([np.abs(picture.pixels - colour).sum(axis=2) for colour in key], axis=0)]
    rows, columns = np.nonzero(temperature == temperature.max())
    return {"A": float(picture.x[columns].mean()), "B": float(picture.y[rows].mean())} | {
        part: float(temperature[np.searchsorted(picture.y, y), np.searchsorted(picture.x, x)])
        for part, (x, y) in PLACES.items()
    }
