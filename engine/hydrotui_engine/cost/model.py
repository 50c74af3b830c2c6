"""What a typical event will cost, from its settings alone: a rough guide to time, memory and batch size."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from hydrotui_engine.machine.backends import Backend, free_memory
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.hydro.grid import Bounds, Boxes, lifetime_estimate, warm_eta_reach
from hydrotui_engine.stages.hydro.memory import MAX_CELLS, memory_need
from hydrotui_engine.stages.hydro.time_steps import MAX_LIFETIME, time_step

ENTROPY_PER_CHARGED_HADRON = 7.0  # dS/d(eta_s) at tau0 over dNch/deta
BYTES_PER_HADRON = 100  # thermal, with its decay products
LIVE_SHARE_OF_PLANES = 0.6  # forward planes freeze out early

# A batch has about this many stored cells: on a CPU enough to hide the cost of launching kernels, and on a GPU
# enough to fill a large card.
BATCH_CELLS = {"cpu": 150_000, "gpu": 32_000_000}
MAX_BATCH = {"cpu": 16, "gpu": 512}


@dataclass(frozen=True)
class Rates:
    """To a second, on one CPU core or one GPU, in whole events."""

    cell_updates: float
    hadrons: float  # thermal, with their decays and moments

    def seconds(self, cell_updates: float, hadrons: float) -> float:
        return cell_updates / self.cell_updates + hadrons / self.hadrons

    def times(self, factor: float) -> "Rates":
        return Rates(factor * self.cell_updates, factor * self.hadrons)


# The machine, and its rates by the hydro's dimensions. They stand in until this machine's are measured, and then
# only say how the time divides between hydro and hadrons. A back end with no row takes the CPU's.
REFERENCES: dict[Backend, tuple[str, dict[int, Rates]]] = {
    "cpu": ("one x86-64 core with AVX2", {2: Rates(6.5e6, 3e6), 3: Rates(3.5e6, 3e6)}),
    "cuda": ("one NVIDIA H200", {2: Rates(4.4e8, 7e8), 3: Rates(5e8, 7e8)}),
}

# `method = "integrate"` takes about this many times as long as the hydro on a CPU, by dimensions.
QUADRATURE_OVER_HYDRO = {2: 5.5, 3: 12.0}


@dataclass(frozen=True)
class Cost:
    cell_updates: float
    bytes: int
    boxes: Boxes  # that hold it


def _entropy(physics: Physics) -> float:
    """dS/d(eta_s) at tau0."""
    from hydrotui_engine.eos.load import load_eos
    from hydrotui_engine.stages.initial.file_source import FileEvents

    collision, initial = physics.collision, physics.initial
    if initial.dnch_deta is not None:
        return ENTROPY_PER_CHARGED_HADRON * initial.dnch_deta
    if initial.model == "file":
        events = FileEvents(initial)
        values, eos = events.read([0])[0], load_eos(physics.hydro.eos)
        tau_s = physics.norm * values if events.quantity == "entropy" else physics.hydro.tau0 * eos.entropy(values)
        return float(np.sum(tau_s)) * events.step**2
    return physics.norm * _central_mult(physics) * (1 - sum(collision.centrality) / 200) ** 3


def _central_mult(physics: Physics) -> float:
    """Return a fit to TRENTo's `mult` in head-on collisions at p = 0, good to a factor 1.5 from p+Pb to Pb+Pb."""
    from hydrotui_engine.stages.initial.trento import trento_model

    light, heavy = sorted(nucleus.mass_number for nucleus in trento_model(physics.collision, physics.initial).nuclei)
    return float(0.85 * light**0.75 * heavy**0.25)


def mult_bounds(physics: Physics) -> tuple[float, float]:
    """Return rough bounds on the mean `mult` of the class, for p near 0. They part where few nucleons collide."""
    inner, outer = (1 - edge / 100 for edge in physics.collision.centrality)
    fit = _central_mult(physics) * (inner**4 - outer**4) / (4 * (inner - outer))
    return 0.8 * fit, 1.2 * fit + 2


@functools.lru_cache(maxsize=256)
def estimate_cost(physics: Physics, backend: Backend = "cpu") -> Cost:
    """The fireball is taken for a cylinder whose radius, like its lifetime, follows from its entropy."""
    from hydrotui_engine.eos.load import load_eos  # SciPy takes a second to import, and `status` never needs it

    hydro, eos = physics.hydro, load_eos(physics.hydro.eos)
    freezeout_entropy = float(eos.entropy(eos.energy_at_temperature(physics.freezeout.temperature)))
    lifetime = max(lifetime_estimate(_entropy(physics), freezeout_entropy), hydro.tau0)
    half = math.ceil((0.7 * lifetime + 1) / hydro.step)
    reach = warm_eta_reach(1000.0, physics.plateau.flat, physics.plateau.width)
    bounds = Bounds.around((-half, -half), (half, half), lifetime, reach, hydro)
    boxes = Boxes.holding([bounds], hydro.dimensions)

    steps, tau = 0, hydro.tau0
    while tau <= min(lifetime, MAX_LIFETIME):
        steps, tau = steps + 1, tau + time_step(hydro, tau)
    planes = LIVE_SHARE_OF_PLANES * boxes.shape[2] if hydro.dimensions == 3 else 1
    live = math.pi * (0.73 * lifetime / hydro.step + 4) ** 2 * planes
    memory = memory_need(boxes, backend) + BYTES_PER_HADRON * physics.freezeout.hadrons
    return Cost(steps * live, memory, boxes)


def event_seconds(physics: Physics, rates: Rates) -> float:
    cost = estimate_cost(physics)
    if physics.freezeout.method == "sample":
        return rates.seconds(cost.cell_updates, physics.freezeout.hadrons)
    return rates.seconds(cost.cell_updates * (1 + QUADRATURE_OVER_HYDRO[physics.hydro.dimensions]), 0)


def batch_size(physics: Physics, backend: Backend) -> int:
    """Events to evolve in one launch. A batch's boxes fit its largest event, so only a part of memory is planned."""
    cost, kind = estimate_cost(physics, backend), "cpu" if backend == "cpu" else "gpu"
    by_cells = min(BATCH_CELLS[kind], MAX_CELLS // 2) // cost.boxes.cells
    by_memory = (2**28 if backend == "cpu" else free_memory(backend) // 4) // cost.bytes
    return max(1, min(by_cells, by_memory, MAX_BATCH[kind]))
