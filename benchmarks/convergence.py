"""The error of the default steps: thermal spectra of the same events on finer grids, as shifts in percent."""

import argparse
import functools

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.chain import Chain
from hydrotui_engine.cost.benchmark import LEAD, OXYGEN
from hydrotui_engine.kernels.device import Device, start
from hydrotui_engine.machine.backends import choose
from hydrotui_engine.observables import Analysis, Ensemble
from hydrotui_engine.physics import Physics

NAMES = ("pi+.dndy", "pi+.mean_pt", "p.mean_pt", "pi+.v2", "pi+.v3")


def spectra(
    device: Device, collision: object, events: int, rapidity: float = 0.0, **hydro: float
) -> NDArray[np.float64]:
    settings = {"collision": collision, "hydro": {"dimensions": 2, **hydro}, "freezeout": {"method": "integrate"}}
    ensemble = Ensemble(Analysis(rapidity=rapidity))
    for event in Chain(Physics.model_validate(settings), device).run(1, range(events)):
        ensemble.add(event)
    found = ensemble.summary().observables
    return np.array([found[name].value for name in NAMES], dtype=float)


def show(label: str, values: NDArray[np.float64], finest: NDArray[np.float64]) -> None:
    print(f"| {label} | " + " | ".join(f"{shift:+.2f}" for shift in 100 * (values / finest - 1)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=4)
    parser.add_argument("--backend", default="auto")
    given = parser.parse_args()
    events, observe = given.events, functools.partial(spectra, start(choose(given.backend).backend))
    print("| | " + " | ".join(NAMES) + " |")
    for name, collision in (("Pb+Pb 30-40%", LEAD), ("O+O 0-5%", OXYGEN)):
        finest = observe(collision, events, step=0.05)
        for step in (0.3, 0.2, 0.1):
            show(f"{name}, step {step} against 0.05 fm", observe(collision, events, step=step), finest)
        short = observe(collision, events, time_step=0.005)
        show(f"{name}, default time step against 0.005 fm", observe(collision, events), short)
    coarse, fine = (observe(OXYGEN, events, 3.0, dimensions=3, eta_step=eta) for eta in (0.3, 0.15))
    show("O+O 0-5% at y = 3, eta_step 0.3 against 0.15", coarse, fine)


if __name__ == "__main__":
    main()
