"""What a worker can be asked to do. A task is pickled, and performed in the worker's process."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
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


class Source(Protocol):
    def properties(self, seed: int, indices: Sequence[int]) -> list[dict[str, float]]: ...

    def mean_mult(self) -> float: ...

    def describe(self) -> dict[str, Any]: ...


class Engine(Protocol):
    """The physics on a started back end."""

    @property
    def made_by(self) -> dict[str, str]:
        """The version, back end, device and precision."""

    def batch_size(self, physics: Physics) -> int: ...

    def run(self, physics: Physics, seed: int, indices: Sequence[int], **extras: Unpack[Extras]) -> list[Event]: ...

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
        return engine.run(self.physics, self.seed, [self.index])[0]


@dataclass(frozen=True)
class BatchSize:
    physics: Physics

    def perform(self, engine: Engine) -> int:
        return engine.batch_size(self.physics)


@dataclass(frozen=True)
class Order:
    """A variant that has passed its validation, and is to be produced."""

    physics: Physics
    files: VariantFiles
    span: range  # the events that are this process's to run and to merge
    same_hydro: tuple[VariantFiles, ...] = ()  # of other variants, whose stored surfaces it can start from


@dataclass(frozen=True)
class Produce:
    """Run and store the same consecutive events of several variants, which share what stages they can."""

    orders: tuple[Order, ...]
    seed: int
    indices: range
    output: Output

    def perform(self, engine: Engine) -> list[Record]:
        records: list[Record] = []
        for _, alike in itertools.groupby(self.orders, lambda order: order.physics.fingerprint("hydro")):
            orders = list(alike)
            stored = stored_surfaces(orders[0].same_hydro, self.indices, engine.made_by)
            for order in orders:
                extras = _extras(self.output, order.files) | {"share": bool(records), "after_hydro": stored}
                events = engine.run(order.physics, self.seed, self.indices, **extras)
                records.append(EventStore(order.files).write(events, engine.made_by))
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

    def perform(self, engine: Engine) -> tuple[Record, Path | str]:
        """The record; and the figure, or why there is none."""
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
