"""The engine's cascade and binned analysis, against the hadrons of another seed and time step, counted one by one.

The cross sections and the collision search are shared: no second cascade exists here.
"""

from collections.abc import Callable
from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent
CASCADE = "afterburner.model=cascade"


def _parts(before: bench.Run, after: bench.Run, mean_pt: Callable[[bench.Run, str], float]) -> bench.Answers:
    proton, pion = (1000 * (mean_pt(after, species) - mean_pt(before, species)) for species in ("p", "pi+"))
    return {"A": proton, "B": pion, "C": mean_pt(after, "p") / mean_pt(after, "pi+")}


def answers() -> bench.Answers:
    return _parts(bench.simulate(TASK), bench.simulate(TASK, CASCADE), lambda run, name: run[f"{name}.mean_pt"])


def cross_check() -> bench.Answers:
    before, after = bench.simulate(TASK, "seed=2"), bench.simulate(TASK, "seed=2", CASCADE, "afterburner.time_step=0.2")
    return _parts(before, after, lambda run, name: bench.counted(run, name).mean_pt)
