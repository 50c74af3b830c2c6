"""A study's time, memory and disk are estimated here, and compared with what this machine has."""

import contextlib
import math
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rich.filesize import decimal

from hydrotui_engine.cost.model import REFERENCES, batch_size, event_bytes
from hydrotui_engine.cost.rates import Speed, known_speed
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.machine.backends import Backend, device_name, likely_backend, total_memory
from hydrotui_engine.machine.workers import allowed_cores, worker_environments
from hydrotui_engine.physics import STAGES, Physics
from hydrotui_engine.stages.hydro.cost import max_cells, typical_event
from hydrotui_engine.stages.initial.cost import selection_seconds
from hydrotui_engine.studies.definition.settings import Slurm
from hydrotui_engine.studies.definition.study import Study
from hydrotui_engine.studies.runner.tuning import MIN_EVENTS, PAIRED_EVENTS, for_tuning
from hydrotui_engine.studies.storage.layout import Layout

_START_SECONDS = 25.0  # imports, loading the kernels, the figures
_COMPILING_SECONDS = 20.0  # more, where nothing has run before
_TUNING_ROUNDS = 2
_IDLE_WORKER_BYTES = 450_000_000

# On disk, compressed, by the hydro's dimensions.
_MOMENTS_BYTES = {2: 21_000, 3: 580_000}
_SUMS_OVER_MOMENTS = 3  # for each of `output.sums`, at most
_SURFACE_BYTES = {2: 3_000_000, 3: 60_000_000}
_PARTICLE_BYTES = 70
_VARIANT_BYTES = 500_000  # its figures and reports


@dataclass(frozen=True)
class Estimate:
    """An estimate is the cost of the whole study."""

    events: int
    backend: Backend
    worker_seconds: float  # on one core or GPU, tuning included
    workers: int  # that would run at once
    seconds: float  # with those workers, start-up included
    memory_bytes: int  # of each worker
    disk_bytes: int
    measured: bool  # False if the rate is a reference machine's
    basis: str  # whence the rate comes, as a sentence

    @property
    def hardware(self) -> str:
        noun = "CPU core" if self.backend == "cpu" else f"{self.backend} GPU"
        return f"{self.workers} {noun}s" if self.workers > 1 else f"{self.workers} {noun}"


def estimate_study(study: Study, jobs: Slurm | None) -> Estimate:
    """Return the cost here, or in Slurm's jobs, whose nodes are taken to be like the device measured last."""
    every = [variant.physics for variant in study.variants]
    backend = _backend(study, jobs)
    speed = known_speed(backend, None if jobs else device_name(backend))

    def seconds(physics: Physics, stages: Iterable[str] = STAGES) -> float:
        rates, works = speed.rates[physics.hydro.dimensions], (physics.stages[each].work(physics) for each in stages)
        return sum(rates.seconds(work.cell_updates, work.hadrons) for work in works)

    distinct = {  # variants share the results of the stages that they have in common
        (stage, hash(variant.physics.fingerprint(stage)), variant.tuned_on): seconds(variant.physics, [stage])
        for variant in study.variants
        for stage in STAGES
    }
    work = study.events * sum(distinct.values())
    over_one_core = speed.rates[2].cell_updates / REFERENCES["cpu"][1][2].cell_updates
    selection, samples = selection_seconds((variant.physics for variant in study.variants), study.events)
    work += selection / over_one_core
    for physics in {variant.tuned_on for variant in study.variants if variant.tuned_on}:
        work += _TUNING_ROUNDS * MIN_EVENTS * seconds(for_tuning(physics, 2))
        work += PAIRED_EVENTS * seconds(for_tuning(physics, 3)) if physics.hydro.dimensions == 3 else 0
    events = study.events * len(every)
    memory = worker_bytes(max(every, key=event_bytes), backend)
    if jobs:
        workers = min(events, jobs.jobs * max(1, (jobs.cores or 1) if backend == "cpu" else jobs.gpus))
    else:
        workers = _workers(backend, study.launcher.workers, events, memory)
    start = _START_SECONDS + _COMPILING_SECONDS * (speed.measured is None)
    start += max(sum(samples) / workers, *samples, 0) / over_one_core
    return Estimate(
        events=events,
        backend=backend,
        worker_seconds=round(work, 1),
        workers=workers,
        seconds=round(start + work / workers, 1),
        memory_bytes=memory,
        disk_bytes=_disk_bytes(study),
        measured=speed.measured is not None,
        basis=_basis(speed) + (" The nodes may differ, and waiting in the queue is not counted." if jobs else ""),
    )


def worker_bytes(physics: Physics, backend: Backend = "cpu") -> int:
    return _IDLE_WORKER_BYTES + batch_size(physics, backend) * event_bytes(physics, backend)


def require_memory(study: Study, jobs: Slurm | None) -> None:
    """Raise BlockedError if a typical event could not fit, even with nothing else running."""
    backend = _backend(study, jobs)
    if jobs:
        holder, room = "a job", 2**30 * jobs.memory if jobs.memory and backend == "cpu" else math.inf
    else:
        holder, room = "this machine" if backend == "cpu" else "the GPU", total_memory(backend)
    for variant in study.variants:
        boxes, _ = typical_event(variant.physics)
        need = event_bytes(variant.physics, backend) + _IDLE_WORKER_BYTES * (backend == "cpu")
        if need > room:
            limit = f"{holder} has {room / 1e9:.1f} GB"
        elif boxes.cells > (most := max_cells(variant.physics.hydro.terms)):
            limit = f"no back end takes more than {most / 1e6:.0f} million cells"
        else:
            continue
        where = f" in the variant {variant.name}" if len(study.variants) > 1 else ""
        keys = "hydro.step or hydro.eta_step" if variant.physics.hydro.dimensions == 3 else "hydro.step"
        raise BlockedError(
            f"{study.path}: an event{where} needs about {need / 1e9:.1f} GB of memory, for a grid of "
            f"{' x '.join(map(str, boxes.shape))} cells, and {limit}. Raise {keys}."
        )


def disk_warnings(study: Study, out: Path) -> tuple[str, ...]:
    """Return whether the study may outgrow the disk of `out`, which need not exist. What it holds is taken as done."""
    out = out.absolute()
    try:
        free = shutil.disk_usage(next(each for each in (out, *out.parents) if each.exists())).free
    except OSError:  # the launch names what is wrong with the folder
        return ()
    need = _disk_bytes(study)
    for record in Layout(out).variants.rglob("*.h5") if need > free else ():
        with contextlib.suppress(OSError):
            need -= record.stat().st_size
    if need <= free:
        return ()
    kept = "keep no surfaces or particles" if study.output.surfaces or study.output.particles else "run fewer events"
    return (
        f"The events will take about {decimal(need)}, and the disk of {out} has {decimal(free)} free. "
        f"Make room, use another disk, or {kept}.",
    )


def _backend(study: Study, jobs: Slurm | None) -> Backend:
    choice = study.variants[0].physics.hydro.backend
    if jobs and choice == "auto":
        return "cuda" if jobs.gpus else "cpu"
    return likely_backend(choice)


def _workers(backend: Backend, asked: int | None, events: int, memory: int) -> int:
    """Return the workers that run at once. More than there are cores or cards gain nothing."""
    most = allowed_cores() if backend == "cpu" else len(worker_environments(backend, None, events, memory))
    return min(most, len(worker_environments(backend, asked, events, memory)))


def _basis(speed: Speed) -> str:
    if speed.measured:
        return f"The rate was measured on {speed.device} on {speed.measured:%Y-%m-%d}."
    return (
        f"The rate is that of a reference machine ({speed.device}), and yours may differ several times over. "
        "Runs measure it as they go, as does hydrotui check --measure."
    )


def _disk_bytes(study: Study) -> int:
    output, total = study.output, 0
    for variant in study.variants:
        dimensions = variant.physics.hydro.dimensions
        particles = output.particles * _PARTICLE_BYTES * variant.physics.freezeout.hadrons
        sums = _MOMENTS_BYTES[dimensions] * (1 + _SUMS_OVER_MOMENTS * len(output.sums))
        event = sums + output.surfaces * _SURFACE_BYTES[dimensions] + particles
        total += _VARIANT_BYTES + study.events * event
    return total
