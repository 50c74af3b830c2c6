"""Time a whole event with free streaming and cascade beside the Duke chain, on one core, with the `duke-2019` tune.

Both sides get the same initial state, step and time step, and make as many hadrons in the central unit of rapidity. To
show that our grid is no worse, each side's hydro is also run at twice the step. Ours keeps its time step there: three
of them are its least relaxation time, which in osu-hydro is 0.1 fm on any grid.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from peers import duke_chain
from scipy.ndimage import map_coordinates

import hydrotui_engine as ht
from hydrotui_engine.chain import Chain
from hydrotui_engine.events import Event
from hydrotui_engine.kernels.device import start
from hydrotui_engine.physics import STAGES, Physics
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.surface import Surface

STEP = 0.1434  # fm: the Duke chain's own, for this tune
THERMAL = ("pi+.dndy", "pi+.mean_pt", "pi+.v2", "pi+.v3")
REPEATS = 5


def on_their_grid(initial: NDArray[np.float64], step: float) -> NDArray[np.float64]:
    points = duke_chain.points_across(step)
    line = (np.arange(points) - (points - 1) / 2) * step / STEP + (len(initial) - 1) / 2
    return np.asarray(np.maximum(map_coordinates(initial, np.meshgrid(line, line, indexing="ij")), 0))


def thermal_pions(surface: Surface) -> NDArray[np.float64]:
    """Return THERMAL by quadrature, with no viscous correction."""
    freezeout = {"temperature": surface.temperature, "method": "integrate", "delta_f": False, "delta_f_bulk": False}
    physics = ht.make_physics(hydro={"dimensions": 2}, freezeout=freezeout)
    found = ht.measure([ht.freeze_out(surface, physics)]).observables
    return np.array([found[name].value for name in THERMAL], dtype=float)


def show_shifts(label: str, coarse: Surface, fine: Surface) -> None:
    shifts = thermal_pions(coarse) / thermal_pions(fine) - 1
    print(f"{label}: " + ", ".join(f"{name} {shift:+.2%}" for name, shift in zip(THERMAL, shifts, strict=True)))


def our_surface(physics: Physics) -> Surface:
    (event,) = Chain(physics, start()).run(1, [0], keep_surface=True)
    assert event.surface is not None, event.failure
    return event.surface


def seconds_by_stage(physics: Physics) -> dict[str, float]:
    """Return the CPU time of each of our stages, and of the sums that observables are made from."""
    chain, seconds = Chain(physics, start()), dict.fromkeys([*STAGES, "sums"], 0.0)
    chain.run(1, [0])
    for _ in range(REPEATS):
        state, batch = None, Batch(1, [Event(0)])
        for stage in seconds:
            begun = time.process_time()
            if stage == "sums":
                chain.finish(state, batch)
            else:
                state = chain.advance(state, batch, [stage])
            seconds[stage] += (time.process_time() - begun) / REPEATS
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "python", type=Path, help="a Python with frzout and freestream, beside osu-hydro and afterburner"
    )
    parser.add_argument("driver", type=Path, help="hic-eventgen's models/run-events")
    parser.add_argument("initial", type=Path, help=f"a square grid of tau e [GeV/fm^2], with a step of {STEP} fm")
    given = parser.parse_args()

    initial = np.loadtxt(given.initial)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "initial.txt"), initial)
        source = {"model": "file", "path": path, "step": STEP, "quantity": "tau_energy", "norm": 1.0}
        tuned = ht.make_physics(tune="duke-2019", initial=source, hydro={"backend": "cpu"})
        fine = ht.make_physics(tuned, hydro={"step": STEP, "time_step": STEP / 4})
        coarse = ht.make_physics(fine, hydro={"step": 2 * STEP})
        theirs = duke_chain.run(given.python, given.driver, initial, fine, "cascade")
        ours = seconds_by_stage(ht.make_physics(fine, freezeout={"hadrons": theirs.hadrons}))
        print(f"{theirs.hadrons} thermal hadrons in the central unit of rapidity.")
        for name, seconds in (("The Duke chain", theirs.seconds), ("Ours", {"whole": sum(ours.values())} | ours)):
            print(f"{name}, CPU seconds: " + ", ".join(f"{stage} {value:.3f}" for stage, value in seconds.items()))
        print(f"A whole event: {theirs.seconds['whole'] / sum(ours.values()):.0f}x.")
        print(f"The cascade against UrQMD: {theirs.seconds['cascade'] / ours['afterburner']:.0f}x.", flush=True)

        their_coarse = duke_chain.run(given.python, given.driver, on_their_grid(initial, 2 * STEP), coarse, "hydro")
        show_shifts("The Duke chain at twice the step", their_coarse.surface, theirs.surface)
        finest = ht.make_physics(tuned, hydro={"step": STEP, "time_step": STEP / 16})
        show_shifts("Ours at twice the step", our_surface(coarse), our_surface(fine))
        show_shifts("Our default steps, against a quarter of that time step", our_surface(tuned), our_surface(finest))


if __name__ == "__main__":
    main()
