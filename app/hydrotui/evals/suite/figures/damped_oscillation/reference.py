"""Linear axes: a damped oscillation about an offset."""

from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from hydrotui.evals.suite.plots import BLUE, Array, Picture, Scale, crossings

FIGURE = Path(__file__).parent / "figure.png"
TIME, ANGLE = Scale("Time (s)", 0, 20), Scale("Deflection (mrad)", -6, 10)
REST, AMPLITUDE = 1.37, 8.3  # mrad
DECAY_TIME, PERIOD, DELAY = 9.4, 4.63, 1.12  # s


def deflection(t: Array | float) -> Array:
    return np.asarray(REST + AMPLITUDE * np.exp(-t / DECAY_TIME) * np.cos(2 * np.pi * (t - DELAY) / PERIOD))


def answers() -> dict[str, float]:
    first = DELAY - PERIOD / (2 * np.pi) * np.arctan(PERIOD / (2 * np.pi * DECAY_TIME))  # the first maximum
    return {
        "A": float(deflection(first)),
        "B": float(deflection(first + 1.5 * PERIOD)),
        "C": float(deflection(14.0)),
        "D": brentq(lambda t: float(deflection(t)), first + 2 * PERIOD, first + 2.5 * PERIOD),
        "E": PERIOD,
    }


def cross_check() -> dict[str, float]:
    time, angle = Picture(FIGURE, TIME, ANGLE).curve(BLUE)
    zeros = crossings(time, angle)
    highest = [angle[(time > start) & (time < end)].max() for start, end in [(0, zeros[0]), (zeros[3], zeros[4])]]
    flanks = [
        crossings(time[time < end], angle[time < end], top - 0.4)
        for end, top in zip(zeros[[0, 4]], highest, strict=True)
    ]
    return {
        "A": float(highest[0]),
        "B": float(angle[(time > zeros[2]) & (time < zeros[3])].min()),
        "C": float(np.interp(14.0, time, angle)),
        "D": float(zeros[4]),
        "E": float(flanks[1][-2:].mean() - flanks[0].mean()) / 2,
    }
