"""The engine's TRENTo, against one in numpy with its own random numbers, grid and centrality classes."""

from collections.abc import Callable
from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent


def _parts(measure: Callable[..., dict[str, float]]) -> bench.Answers:
    narrow, wide = (measure(TASK, f"initial.nucleon_width={width}") for width in (0.5, 1.1))
    return {"A": wide["ecc2_2"] / narrow["ecc2_2"], "B": wide["area"], "C": wide["mult"] / narrow["mult"]}


def answers() -> bench.Answers:
    return _parts(bench.initial_states)


def cross_check() -> bench.Answers:
    return _parts(bench.oxygen_means)
