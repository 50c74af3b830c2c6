"""This machine's speed is measured while events run, and remembered in the cache.

Nodes of a cluster share one home, so there is a file for each back end, device and number of dimensions.
"""

import contextlib
import hashlib
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from hydrotui_engine.cost.model import REFERENCES, Rates
from hydrotui_engine.events import Event, Extras
from hydrotui_engine.machine.backends import Backend
from hydrotui_engine.machine.cache import cache_folder, cache_root
from hydrotui_engine.machine.files import write_json
from hydrotui_engine.stages.hydro.cost import relative_cost

if TYPE_CHECKING:
    from hydrotui_engine.chain import Chain

# In each file's name too, so that versions which share a cache never read or replace each other's.
_FORMAT = 1
_MIN_UPDATES = {2: 1e5, 3: 2e6}  # to an event, by dimensions: smaller ones time overheads, not the hydro
MIN_SECONDS = 3.0
DIMENSIONS: tuple[Literal[2, 3], ...] = (2, 3)

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class MeasuredRates(BaseModel):
    format: Literal[1] = 1
    backend: Backend
    device: str
    dimensions: Literal[2, 3]
    cell_updates: Positive  # to a second
    hadrons: Positive  # to a second
    when: AwareDatetime


@dataclass(frozen=True)
class Speed:
    """A speed holds the rates for (2+1)D and (3+1)D, and where they were measured."""

    rates: dict[int, Rates]
    device: str
    measured: datetime | None  # None for a reference machine's


def known_speed(backend: Backend, device: str | None) -> Speed:
    """Return the speed of the device, or with None of the one measured last; failing that, the reference's.

    A number of dimensions that was not measured stands to the other as it does on the reference machine.
    """
    machine, reference = REFERENCES.get(backend, REFERENCES["cpu"])
    found = [each for each in _remembered() if each.backend == backend and device in (None, each.device)]
    if not found:
        return Speed(reference, machine, None)
    last = max(found, key=lambda each: each.when)
    factor = last.cell_updates / reference[last.dimensions].cell_updates
    rates = {dimensions: each.times(factor) for dimensions, each in reference.items()}
    rates |= {each.dimensions: Rates(each.cell_updates, each.hadrons) for each in found if each.device == last.device}
    return Speed(rates, last.device, last.when)


def _remembered() -> list[MeasuredRates]:
    found = []
    for path in (cache_root() / "rates").glob(f"v{_FORMAT}-*.json"):
        with contextlib.suppress(OSError, ValidationError):  # the next run measures it again
            found.append(MeasuredRates.model_validate_json(path.read_bytes()))
    return found


def remember(measured: MeasuredRates) -> None:
    """Store the rates in the cache, where the last writer wins. A cache that cannot be written never stops a run."""
    if folder := cache_folder("rates"):
        device = hashlib.sha256(measured.device.encode()).hexdigest()[:16]
        path = folder / f"v{_FORMAT}-{measured.backend}-{measured.dimensions}d-{device}.json"
        with contextlib.suppress(OSError):
            write_json(path, measured, durable=False)


class RateMeter:
    """The meter times whole batches, and stores their rates whenever the time that it has counted has doubled.

    On a CPU the clock is the process's own, so that other programs do not count against the machine.
    """

    def __init__(self, backend: Backend, device: str, dimensions: Literal[2, 3]) -> None:
        self._backend, self._device, self._dimensions = backend, device, dimensions
        self._clock = time.process_time if backend == "cpu" else time.perf_counter
        self._reference = REFERENCES.get(backend, REFERENCES["cpu"])[1][dimensions]
        self._compiled: set[object] = set()
        self._reference_seconds, self._next_report = 0.0, MIN_SECONDS
        self.seconds = 0.0  # that have counted

    def run(self, chain: "Chain", seed: int, indices: Sequence[int], **extras: Unpack[Extras]) -> list[Event]:
        """Return what `chain.run` does."""
        begun, physics = self._clock(), chain.physics
        hydro, freezeout = physics.hydro, physics.freezeout
        events = chain.run(seed, indices, **extras)
        updates = sum(event.diagnostics.cell_updates for event in events)
        idle_card = self._backend != "cpu" and 4 * len(events) < chain.batch_size
        plain = freezeout.method == "sample" and not any(extras[name] for name in extras if name != "viewer")  # type: ignore[literal-required]
        scheme = (
            hydro.terms,
            physics.preequilibrium.model,
            freezeout.widths,
            freezeout.rescales,
            physics.afterburner.model,
        )
        large = updates > len(events) * _MIN_UPDATES[hydro.dimensions]
        if scheme in self._compiled and plain and large and not idle_card:
            seconds = self._clock() - begun
            hadrons = len(events) * sum(stage.work(physics).hadrons for stage in physics.stages.values())
            self._count(seconds, self._reference.seconds(relative_cost(hydro.terms) * updates, hadrons))
        self._compiled.add(scheme)
        return events

    def _count(self, seconds: float, reference_seconds: float) -> None:
        self.seconds += seconds
        self._reference_seconds += reference_seconds
        if self.seconds >= self._next_report:
            self._next_report = 2 * self.seconds
            rates = asdict(self._reference.times(self._reference_seconds / self.seconds))
            where = {"backend": self._backend, "device": self._device, "dimensions": self._dimensions}
            remember(MeasuredRates.model_validate(where | rates | {"when": datetime.now(UTC)}))
