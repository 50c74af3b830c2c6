"""The engine's pion yields, against the entropy that crosses the isotherm of radial hydro in numpy."""

import functools
from collections.abc import Callable
from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent


def _parts(final: Callable[..., float]) -> bench.Answers:
    @functools.cache
    def entropy(shear: float, tau0: float) -> float:
        return final(f"hydro.shear.minimum={shear}", f"hydro.tau0={tau0}")

    def gain(shear: float, tau0: float) -> float:
        return entropy(shear, tau0) / entropy(0.0, tau0) - 1

    return {
        "A": gain(0.16, 0.6),
        "B": gain(0.16, 0.3),
        "C": bench.setting_that_gives(0.08, lambda shear: gain(shear, 0.6), (0.05, 0.08, 0.11)),
    }


def answers() -> bench.Answers:
    return _parts(lambda *changes: bench.simulate(TASK, *changes)["pi+.dndy"])


def cross_check() -> bench.Answers:
    """The entropy density is the same all over an isotherm, so the comoving volume stands for the entropy."""
    return _parts(lambda *changes: bench.radial_flow(bench.physics_of(TASK, *changes)).volume)
