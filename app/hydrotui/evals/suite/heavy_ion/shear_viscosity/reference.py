"""The engine's quadrature, against a numpy Cooper-Frye integral over its surface. The two share the hydro."""

from collections.abc import Callable
from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent
MEASURED_PROTON_V2 = 0.0786


def _parts(v2: Callable[[float, str, bool], float]) -> bench.Answers:
    ideal, viscous = v2(0.0, "pi+", True), v2(0.2, "pi+", True)
    return {
        "A": 1 - viscous / ideal,
        "B": bench.setting_that_gives(MEASURED_PROTON_V2, lambda shear: v2(shear, "p", True), (0.1, 0.15, 0.2)),
        "C": (v2(0.2, "pi+", False) - viscous) / (ideal - viscous),
    }


def answers() -> bench.Answers:
    def v2(shear: float, species: str, delta_f: bool) -> float:
        changes = [f"hydro.shear.minimum={shear}", *([] if delta_f else ["freezeout.delta_f=false"])]
        return bench.simulate(TASK, *changes)[f"{species}.v2"]

    return _parts(v2)


def cross_check() -> bench.Answers:
    def v2(shear: float, species: str, delta_f: bool) -> float:
        surface = bench.simulate(TASK, f"hydro.shear.minimum={shear}").surface
        return bench.cooper_frye(surface, bench.SPECIES[species], (0.2, 3.0), delta_f=delta_f).v2

    return _parts(v2)
