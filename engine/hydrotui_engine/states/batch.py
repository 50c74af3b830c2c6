"""A batch is the events that go through the chain together, with all that the stages have found out about them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.events import Event
from hydrotui_engine.seeds import Purpose, stream_keys
from hydrotui_engine.states.film import Viewer


@dataclass
class Batch:
    seed: int
    events: list[Event]
    keep_surface: bool = False
    viewer: Viewer | None = None  # is given the film of the first event
    watch: Callable[[Any], None] | None = None  # is given the hydro's `Fluid` after each step
    # Restarting a whole batch for one event would be dear. So a stage names such events in `to_retry`, and the chain
    # runs them again as a batch of their own, which `may_restart`.
    may_restart: bool = True
    to_retry: list[int] = field(default_factory=list)

    @property
    def indices(self) -> list[int]:
        return [event.index for event in self.events]

    def keys(self, purpose: Purpose) -> NDArray[np.uint32]:
        """Return each event's key of a random stream."""
        return stream_keys(self.seed, self.indices, purpose)

    def copy(self) -> Self:
        return replace(self, events=list(self.events), to_retry=list(self.to_retry))

    def record(self, name: str, values: Iterable[Any]) -> None:
        """Set a field of each event that has not failed."""
        pairs = zip(self.events, values, strict=True)
        self.events = [event if event.failure else replace(event, **{name: value}) for event, value in pairs]

    def diagnose(self, found: Iterable[dict[str, Any]]) -> None:
        """Set fields of each event's `diagnostics`."""
        pairs = zip(self.events, found, strict=True)
        self.events = [replace(event, diagnostics=replace(event.diagnostics, **each)) for event, each in pairs]
