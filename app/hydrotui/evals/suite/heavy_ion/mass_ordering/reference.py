"""The engine's quadrature, against a numpy Cooper-Frye integral over its surface. The two share the hydro."""

from collections.abc import Callable
from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent


def _parts(v2: Callable[[str, tuple[float, float]], float]) -> bench.Answers:
    soft, hard, whole = (v2("p", pt) / v2("pi+", pt) for pt in ((0.5, 1.0), (1.5, 2.0), (0.2, 3.0)))
    return {"A": soft, "B": hard, "C": whole, "D": "supported" if max(soft, hard, whole) < 1 else "rejected"}


def answers() -> bench.Answers:
    return _parts(lambda species, pt: bench.simulate(TASK).under(pt=pt)[f"{species}.v2"])


def cross_check() -> bench.Answers:
    return _parts(lambda species, pt: bench.cooper_frye(bench.simulate(TASK).surface, bench.SPECIES[species], pt).v2)
