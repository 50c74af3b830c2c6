"""Fits each suspect key to the logbook: with the engine, and with radial hydro and Cooper-Frye in numpy.

The logbook is the engine's output at hydro.tau0 = 0.37 fm; the study has 0.9 fm.
"""

from pathlib import Path

import numpy as np

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent
LOGBOOK = {"pi+.dndy": 35.01, "pi+.mean_pt": 0.5801, "p.dndy": 1.789, "p.mean_pt": 1.079}
SUSPECTS = {  # each range holds the setting that gives the logbook's pion yield, or the largest credible one
    "initial.norm": (1.2, 1.35, 1.5),
    "initial.step": (0.4, 0.425, 0.45),
    "hydro.tau0": (0.3, 0.4, 0.5),
    "hydro.shear.minimum": (0.14, 0.3, 0.5),
    "freezeout.temperature": (0.14, 0.144, 0.148),
}


def _parts(thermal: bench.Thermal) -> bench.Answers:
    fits = []
    for key, settings in SUSPECTS.items():
        runs = [thermal(TASK, f"{key}={setting}") for setting in settings]
        misses = [[run[name] / logged - 1 for name, logged in LOGBOOK.items()] for run in runs]
        fine = np.linspace(settings[0], settings[-1], 401)
        worst = np.abs(np.vander(fine, 3) @ np.polyfit(settings, misses, 2)).max(axis=1)
        fits.append((worst.min(), key, float(fine[worst.argmin()])))
    (best, key, setting), (second, _, _), *_ = sorted(fits)
    if not (best < 0.003 and second > 0.01):
        raise ValueError(f"the logbook does not single out one key: {fits}")
    colder = thermal(TASK, f"{key}={setting}", "freezeout.temperature=0.13")
    return {"A": thermal(TASK)["p.mean_pt"], "B": key, "C": setting, "D": colder["p.mean_pt"]}


def answers() -> bench.Answers:
    return _parts(bench.simulate)


def cross_check() -> bench.Answers:
    return _parts(bench.thermal_by_numpy)
