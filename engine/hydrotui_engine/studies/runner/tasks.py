"""What a worker can be asked to do. A task is pickled, and performed in the worker's process."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, Unpack

from hydrotui_engine.events import Event, Extras
from hydrotui_engine.machine.files import write_document
from hydrotui_engine.moments import COUNT
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition.settings import Output
from hydrotui_engine.studies.storage.films import viewer_if_due
from hydrotui_engine.studies.storage.layout import VariantFiles
from hydrotui_engine.studies.storage.store import EventStore, Record

Answer_co = TypeVar("Answer_co", covariant=True)


class Chain(Protocol):
    @property
    def batch_size(self) -> int: ...

    def run(self, seed: int, indices: Sequence[int], **extras: Unpack[Extras]) -> list[Event]: ...


class Source(Protocol):
    def properties(self, seed: int, indices: Sequence[int]) -> list[dict[str, float]]: ...

    def mean_mult(self) -> float: ...

    def describe(self) -> dict[str, Any]: ...


class Engine(Protocol):
    """The physics on a started back end."""

    @property
    def made_by(self) -> dict[str, str]:
        """The version, back end, device and precision."""

    def chain(self, physics: Physics) -> Chain: ...

    def source(self, physics: Physics) -> Source: ...


class Task(Protocol[Answer_co]):
    def perform(self, engine: Engine) -> Answer_co: ...


def has_hadrons(event: Event) -> bool:
    return event.moments is not None and bool(event.moments.sums[..., COUNT].any())


@dataclass(frozen=True)
class GetDeviceInfo:
    def perform(self, engine: Engine) -> dict[str, str]:
        return engine.made_by


@dataclass(frozen=True)
class MeanMult:
    physics: Physics

    def perform(self, engine: Engine) -> float:
        return engine.source(self.physics).mean_mult()


@dataclass(frozen=True)
class InitialStates:
    physics: Physics
    seed: int
    indices: range

    def perform(self, engine: Engine) -> list[dict[str, float]]:
        return engine.source(self.physics).properties(self.seed, self.indices)


@dataclass(frozen=True)
class Trial:
    """One event that is not stored."""

    physics: Physics
    seed: int
    index: int

    def perform(self, engine: Engine) -> Event:
        return engine.chain(self.physics).run(self.seed, [self.index])[0]


@dataclass(frozen=True)
class BatchSize:
    physics: Physics

    def perform(self, engine: Engine) -> int:
        return engine.chain(self.physics).batch_size


@dataclass(frozen=True)
class Produce:
    """Run and store consecutive events."""

    physics: Physics
    seed: int
    indices: range
    files: VariantFiles
    output: Output

    def perform(self, engine: Engine) -> Record:
        events = engine.chain(self.physics).run(
            self.seed,
            self.indices,
            keep_surface=self.output.surfaces,
            keep_particles=self.output.particles,
            viewer=viewer_if_due(self.files.film),
        )
        return EventStore(self.files).write(events, engine.made_by)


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

    def perform(self, engine: Engine) -> tuple[Record, Path | str]:
        """The record; and the figure, or why there is none."""
        chain, viewer = engine.chain(self.physics), viewer_if_due(self.files.film)
        (event,) = chain.run(
            self.seed, [self.index], keep_surface=True, keep_particles=self.output.particles, viewer=viewer
        )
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
