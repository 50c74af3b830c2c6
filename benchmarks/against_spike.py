"""Our shear-only hydro step beside a bare prototype kernel's, on the same full grids, taking turns.

    python benchmarks/against_spike.py FOLDER

FOLDER holds the prototype: `bench.py`, which times its `hydro.py`. Neither side skips any cell.
"""

import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np

from hydrotui_engine.cost.benchmark import rate_of
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.kernels.device import start
from hydrotui_engine.stages.hydro.fluid import Fluid, Safeguards
from hydrotui_engine.stages.hydro.grid import Bounds
from hydrotui_engine.stages.hydro.settings import HydroSettings, Shear
from hydrotui_engine.verification.fireball import TEMPERATURE

GRIDS = {2: (200, 1), 3: (96, 40)}  # cells across and along the beam: the prototype's defaults
SECONDS, TIME_STEP = 1.5, 0.02


def ours(dimensions: int) -> float:
    """Cell-updates to a second, with the DNMR terms, which the prototype always has."""
    across, along = GRIDS[dimensions]
    settings = {"dimensions": dimensions, "step": 24 / across, "second_order": "dnmr", "shear": Shear(minimum=0.16)}
    device = start("cpu")
    fluid = Fluid(
        device, HydroSettings.model_validate(settings), load_eos("hotqcd"), TEMPERATURE, Safeguards(warm_energy=0)
    )
    x = (np.arange(across) - across // 2) * 24 / across
    energy = 80 * np.exp(-(x[:, None] ** 2 + x**2) / 18) * (1.2 + np.sin(3 * x[:, None]) * np.cos(2 * x)) / 2.2
    low, high = ((-across // 2, -across // 2, -(along // 2)), (across // 2 - 1, across // 2 - 1, (along - 1) // 2))
    fluid.load(device.upload(energy[None]), [Bounds(low, high)], [np.inf], np.ones((1, 1)))
    fluid.follow()

    def step() -> float:
        fluid.step(TIME_STEP)
        return across**2 * along

    return rate_of(step, device, SECONDS)


def prototype(folder: Path, dimensions: int) -> float:
    command = [sys.executable, "-B", str(folder / "bench.py"), f"nd={dimensions}", f"secs={SECONDS}"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return 1e6 * float(re.findall(r"mean ([\d.]+)", output)[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    for dimensions in GRIDS:
        turns = [(ours(dimensions), prototype(arguments.folder, dimensions)) for _ in range(arguments.turns)]
        mine, theirs = (statistics.median(rates) / 1e6 for rates in zip(*turns, strict=True))
        print(f"({dimensions}+1)D: {mine:.2f} against {theirs:.2f} M cell-updates/s, a ratio of {mine / theirs:.2f}")


if __name__ == "__main__":
    main()
