"""The emulator, against direct runs of the tune on the same 32 collisions at each setting."""

from collections.abc import Callable
from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench
from hydrotui_engine.calibration.trained import read_emulator
from hydrotui_engine.calibration.what_if import changes_in, what_if

TASK = Path(__file__).parent
EMULATOR = TASK / "files" / "emulator.json"
LESS_BULK = "hydro.bulk.maximum=0.025"
NORMS = (19.3149, 22.0)  # the tune's, and the largest of the design
MEASURED_MEAN_PT, MEASURED_ERROR = 0.62012, 0.010827  # GeV: ATLAS in 5-10%, arXiv:2606.20257


def _parts(model: Callable[..., "bench.Run | dict[str, float]"], largest_shear: float) -> bench.Answers:
    best, thin = model(), {norm: model(LESS_BULK, f"initial.norm={norm}") for norm in NORMS}
    mean_pt = thin[NORMS[0]]["mean_pt"]
    return {
        "A": mean_pt / best["mean_pt"] - 1,
        "B": (mean_pt - MEASURED_MEAN_PT) / MEASURED_ERROR,
        "C": bench.setting_that_gives(best["dnch_deta"], lambda norm: thin[norm]["dnch_deta"], NORMS),
        "D": "a direct run" if largest_shear < 0.24 else "the emulator",
    }


def _emulated(*changes: str) -> dict[str, float]:
    points = what_if(read_emulator(EMULATOR), changes_in(changes)).points
    return {each.data.observable: each.emulated.value for each in points if each.data.centrality == (5, 10)}


def answers() -> bench.Answers:
    return _parts(_emulated, read_emulator(EMULATOR).box["hydro.shear.minimum"][1])


def cross_check() -> bench.Answers:
    emulator = read_emulator(EMULATOR)
    (low, high), column = emulator.box["hydro.shear.minimum"], list(emulator.box).index("hydro.shear.minimum")
    furthest = max(place[column] for place in emulator.systems["OO5360"].places)  # of the points run, from -1 to 1
    return _parts(lambda *changes: bench.simulate(TASK, *changes), low + (high - low) * (furthest + 1) / 2)
