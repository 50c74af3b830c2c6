"""The time, memory and batch size of a typical event are estimated from its settings alone."""

import functools
from dataclasses import dataclass

from hydrotui_engine.machine.backends import Backend, free_memory
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.hydro.cost import MAX_CELLS, memory_need, typical_event

# A batch has about this many stored cells: on a CPU enough to hide the cost of launching kernels, and on a GPU
# enough to fill a large card.
BATCH_CELLS = {"cpu": 150_000, "gpu": 32_000_000}
MAX_BATCH = {"cpu": 16, "gpu": 512}


@dataclass(frozen=True)
class Rates:
    """Rates are the work done per second by one CPU core or one GPU, in whole events."""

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
    "cuda": ("one NVIDIA H100", {2: Rates(1.2e9, 5.2e8), 3: Rates(1.5e9, 5.2e8)}),
}


def event_bytes(physics: Physics, backend: Backend = "cpu") -> int:
    """Return the memory that a typical event needs on the device."""
    beside_grid = sum(each.work(physics).bytes for each in physics.stages.values())
    return memory_need(typical_event(physics)[0], backend, physics.hydro.terms) + beside_grid


def batch_size(physics: Physics, backend: Backend) -> int:
    """Return the events to run at once. A batch's boxes fit its largest event, so only a part of memory is planned."""
    kind = "cpu" if backend == "cpu" else "gpu"
    by_cells = min(BATCH_CELLS[kind], MAX_CELLS // 2) // typical_event(physics)[0].cells
    by_memory = _batch_bytes(backend) // event_bytes(physics, backend)
    return max(1, min(by_cells, by_memory, MAX_BATCH[kind] if physics.freezeout.method == "sample" else 1))


@functools.cache
def _batch_bytes(backend: Backend) -> int:
    """Return a batch's memory, as first found: batches that shrank as the card filled would share no stage."""
    return 2**28 if backend == "cpu" else free_memory(backend) // 4
