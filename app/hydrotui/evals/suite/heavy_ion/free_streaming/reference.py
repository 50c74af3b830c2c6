"""The engine, against free streaming, Landau matching, radial hydro and Cooper-Frye in numpy."""

from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent
LATE = "hydro.tau0=1.2"


def _parts(thermal: bench.Thermal) -> bench.Answers:
    early, late, at_rest = thermal(TASK), thermal(TASK, LATE), thermal(TASK, LATE, "preequilibrium.model=none")
    return {
        "A": late["pi+.dndy"] / early["pi+.dndy"],
        "B": 1000 * (late["p.mean_pt"] - at_rest["p.mean_pt"]),
        "C": late["p.mean_pt"],
    }


def answers() -> bench.Answers:
    return _parts(bench.simulate)


def cross_check() -> bench.Answers:
    return _parts(bench.thermal_by_numpy)
