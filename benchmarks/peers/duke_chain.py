"""The Duke chain (github.com/Duke-QCD/hic-eventgen): freestream, osu-hydro, frzout and UrQMD, under its own driver.

The driver makes the step 0.15 of the nucleon's width, and the time step a quarter of that. It samples a surface at
least ten times, and until it has 100,000 hadrons in |y| < 2.
"""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.physics import Physics
from hydrotui_engine.states.surface import Surface
from peers.osu_hydro import read_surface
from peers.process import run_program, scratch_folder, written

SCRIPT = Path(__file__).parent / "hosted/run_duke_event.py"
RAPIDITY_SPAN = 4
HALF_SIZE = 15.0  # fm: the driver's grid is the smallest that reaches this far


@dataclass(frozen=True)
class DukeEvent:
    seconds: dict[str, float]  # of the CPU: "whole", and within it "hydro" and "cascade"
    hadrons: int  # thermal, in one unit of rapidity, of all samples
    surface: Surface


def points_across(step: float) -> int:
    return math.ceil(2 * HALF_SIZE / step)


def run(python: Path, driver: Path, initial: NDArray[np.float64], physics: Physics, last_stage: str) -> DukeEvent:
    """Run tau e [GeV/fm^2], at the step of `physics` and indexed [y, x], to the end of "hydro" or of "cascade".

    `python` has frzout and freestream, and its folder holds `osu-hydro` and `afterburner`. `driver` is `run-events`.
    """
    shear, bulk = physics.hydro.shear, physics.hydro.bulk
    assert bulk is not None
    viscosities = (
        f"etas_hrg={shear.hadronic} etas_min={shear.minimum} etas_slope={shear.slope_above} "
        f"etas_curv={shear.curvature} zetas_max={bulk.maximum} zetas_width={bulk.width} zetas_t0={bulk.t_peak}"
    )
    options = [
        f"--nucleon-width={physics.hydro.step / 0.15}",
        f"--tau-fs={physics.preequilibrium.time}",
        f"--Tswitch={physics.freezeout.temperature}",
        f"--hydro-args={viscosities}",
    ]
    programs = python.absolute().parent
    found_in = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "XDG_DATA_HOME": str(programs.parent / "share")}
    with scratch_folder() as folder:
        np.save(folder / "initial.npy", initial)
        run_program(python, [str(SCRIPT), str(driver.absolute()), last_stage, *options], folder, **found_in)
        result = json.loads(written("hic-eventgen", folder, "result.json").read_text())
        surface = read_surface(written("osu-hydro", folder, "surface.dat"), physics.freezeout.temperature, "hotqcd")
    return DukeEvent(result["seconds"], round(result["hadrons"] / RAPIDITY_SPAN), surface)
