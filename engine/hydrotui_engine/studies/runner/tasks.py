"""A task is a picklable callable, which a worker calls with its engine. A function gets the rest by `partial`."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar, Unpack

from hydrotui_engine.events import Event, Extras
from hydrotui_engine.machine.files import write_document
from hydrotui_engine.moments import COUNT
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.physics import Physics
from hydrotui_engine.states.film import viewer_if_due
from hydrotui_engine.studies.definition.settings import Output
from hydrotui_engine.studies.storage.layout import VariantFiles
from hydrotui_engine.studies.storage.store import EventStore, RecordFile

if TYPE_CHECKING:
    from hydrotui_engine.stages.initial.source import InitialSource


class Engine(Protocol):
    """An engine runs the physics on a started back end."""

    @property
    def made_by(self) -> dict[str, str]:
        """The version, back end, device and precision."""

    def batch_size(self, physics: Physics) -> int: ...

    def run(self, physics: Physics, seed: int, indices: Sequence[int], **extras: Unpack[Extras]) -> list[Event]: ...

    def source(self, physics: Physics) -> "InitialSource": ...


Answer = TypeVar("Answer")
Task = Callable[[Engine], Answer]


def has_hadrons(event: Event) -> bool:
    return event.moments is not None and bool(event.moments.sums[..., COUNT].any())


def device_info(engine: Engine) -> dict[str, str]:
    return engine.made_by


def batch_size(physics: Physics, engine: Engine) -> int:
    return engine.batch_size(physics)


def mean_mult(physics: Physics, engine: Engine) -> float:
    return engine.source(physics).mean_mult()


def run_event(physics: Physics, seed: int, index: int, engine: Engine, **extras: Unpack[Extras]) -> Event:
    """Run one event, and do not store it."""
    return engine.run(physics, seed, [index], **extras)[0]


@dataclass(frozen=True)
class InitialStates:
    physics: Physics
    seed: int
    indices: range

    def __call__(self, engine: Engine) -> list[dict[str, float]]:
        return engine.source(self.physics).properties(self.seed, self.indices)


@dataclass(frozen=True, eq=False)
class VariantJob:
    """A job is the production of one variant that has passed its validation."""

    physics: Physics
    files: VariantFiles
    span: range  # the events that are this process's to run and to merge
    same_hydro: Sequence[VariantFiles]  # of other variants, whose stored surfaces it can start from


@dataclass(frozen=True)
class Produce:
    """Run and store the same consecutive events of several variants, which share what stages they can."""

    jobs: tuple[VariantJob, ...]
    seed: int
    indices: range
    output: Output

    def __call__(self, engine: Engine) -> list[RecordFile]:
        records: list[RecordFile] = []
        for _, alike in itertools.groupby(self.jobs, lambda job: job.physics.fingerprint("hydro")):
            jobs = list(alike)
            stored = stored_surfaces(jobs[0].same_hydro, self.indices, engine.made_by)
            for job in jobs:
                extras = _extras(self.output, job.files) | {"share": bool(records), "after_hydro": stored}
                events = engine.run(job.physics, self.seed, self.indices, **extras)
                records.append(EventStore(job.files).write(events, engine.made_by))
        return records


def stored_surfaces(
    variants: Sequence[VariantFiles], indices: range, made_by: Mapping[str, str]
) -> dict[int, Event] | None:
    """Return these events with their surfaces, if one of the variants kept them all, made on the same back end."""
    for store in map(EventStore, variants):
        found = {}
        for event, maker in store.with_surfaces(indices):
            alike = all(maker[name] == made_by[name] for name in ("backend", "precision"))
            if not alike or event.surface is None or event.surface.labels is None:
                break
            found[event.index] = event
        if len(found) == len(indices):
            return found
    return None


@dataclass(frozen=True)
class ProduceAndDraw:
    """Run and store one event as `Produce` does, and draw it with its surface."""

    physics: Physics
    seed: int
    index: int
    files: VariantFiles
    output: Output
    analysis: Analysis
    title: str

    def __call__(self, engine: Engine) -> tuple[RecordFile, Path | str]:
        """Return the record, and the figure or the reason why there is none."""
        extras = _extras(self.output, self.files) | {"keep_surface": True}
        (event,) = engine.run(self.physics, self.seed, [self.index], **extras)
        stored = event if self.output.surfaces else dataclasses.replace(event, surface=None)
        record = EventStore(self.files).write([stored], engine.made_by)
        write_document(self.files.initial_state, engine.source(self.physics).describe())
        if not has_hadrons(event):
            return record, "no hadrons"
        from hydrotui_engine.reporting.figures import save_event_figure

        stem = self.files.diagnostic_figure(self.index)
        try:
            save_event_figure(event, self.analysis, stem, title=self.title)
        except Exception as error:  # it fails its tier, with the cause
            return record, str(error) or repr(error)
        return record, stem.with_suffix(".png")


def _extras(output: Output, files: VariantFiles) -> Extras:
    viewer = viewer_if_due(files.film)
    return Extras(keep_surface=output.surfaces, keep_particles=output.particles, sums=output.sums, viewer=viewer)
