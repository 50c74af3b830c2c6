"""The engine, against second methods.

A: TRENTo in numpy with v2 proportional to eps2. The verdict must hold in all but 0.1% of 20,000 pilot runs.
B: a Q-cumulant of the engine's pions at another seed, so the hydro and the sampler are shared.
C and D: TRENTo in numpy.
"""

from pathlib import Path

import numpy as np

from hydrotui.evals.suite.heavy_ion import workbench as bench
from hydrotui_engine import compare

TASK = Path(__file__).parent
CLASSES = ("collision.centrality=[20, 30]", "collision.centrality=[30, 40]")
THRESHOLD = 5.0  # sigma


def _verdict(significance: float) -> str:
    return "not resolved" if abs(significance) < THRESHOLD else "higher" if significance > 0 else "lower"


def answers() -> bench.Answers:
    inner, outer = (bench.simulate(TASK, each) for each in CLASSES)
    v2 = compare(outer.events, inner.events, inner.analysis)["v2"]
    assert v2.significance is not None and v2.difference.value is not None
    far = bench.initial_states(TASK, CLASSES[1], "events=6000")
    return {
        "A": _verdict(v2.significance * np.sign(v2.difference.value)),
        "B": inner["pi+.v2"] / inner["ecc2_2"],
        "C": far["ecc2_2"],
        "D": far["npart"],
    }


def _response(run: bench.Run) -> float:
    correlated = pairs = 0.0
    for particles in (event.particles for event in run.events if event.particles):
        pt = particles.momentum[np.abs(particles.pdg_id) == bench.SPECIES["pi+"], 1:3] @ np.array([1, 1j])
        pt = pt[(abs(pt) > 0.2) & (abs(pt) < 3.0)]
        correlated += (abs(np.sum((pt / abs(pt)) ** 2)) ** 2 - len(pt)) / particles.samples**2
        pairs += len(pt) * (len(pt) - 1) / particles.samples**2
    return float(np.sqrt(correlated / pairs / np.mean([event.initial["ecc2"] ** 2 for event in run.events])))


def cross_check() -> bench.Answers:
    random, events = np.random.default_rng(2), bench.study_of(TASK).events
    inner, outer = (random.choice(bench.oxygen_class(TASK, each)["ecc2"] ** 2, (20_000, events)) for each in CLASSES)
    pulls = (outer - inner).mean(axis=1) / (outer - inner).std(axis=1, ddof=1) * np.sqrt(events)
    far = bench.oxygen_means(TASK, CLASSES[1])
    return {
        "A": _verdict(float(np.quantile(np.abs(pulls), 0.999) * np.sign(pulls.mean()))),
        "B": _response(bench.simulate(TASK, CLASSES[0], "seed=2")),
        "C": far["ecc2_2"],
        "D": far["npart"],
    }
