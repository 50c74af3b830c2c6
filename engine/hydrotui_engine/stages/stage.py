"""A stage of the chain is a table of the study file that also knows how to run, describe and cost itself."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from hydrotui_engine.config.section import Section
from hydrotui_engine.states.batch import Batch

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics


class Step(Protocol):
    """A step is a stage that is ready to run on a device."""

    def run(self, state: Any, batch: Batch) -> Any:
        """Return the next state, or None to end the chain. Variants share `state`, so it must not be changed."""


@dataclass(frozen=True)
class Work:
    """This is the work of a typical event, in the units whose rates are measured."""

    cell_updates: float = 0.0
    hadrons: float = 0.0  # thermal, with their decays and sums
    bytes: int = 0  # on the device, beside the hydro's grid


class Stage(Section):
    """This is the base of each stage's table. Importing one imports no Taichi: only `build` does."""

    # A key decides the result of its own stage and of all later ones, with these two exceptions.
    reads: ClassVar[tuple[str, ...]] = ()  # dotted keys of later tables that this stage needs
    for_next_stage: ClassVar[tuple[str, ...]] = ()  # its own keys that it does not need itself

    # Set it to PHYSICS_REVISION + 1 with any change that alters this stage's result by more than rounding.
    revision: ClassVar[int] = 1

    def build(self, physics: "Physics", device: "Device") -> Step:
        raise NotImplementedError

    def describe(self, physics: "Physics") -> list[str]:
        """Return the stage's sentences for the methods of a report."""
        raise NotImplementedError

    def summary(self, physics: "Physics") -> str:
        """Return a few words for a line that shows the whole chain; none if there is nothing to say."""
        return ""

    def check(self, physics: "Physics") -> list[str]:
        """Return warnings, or raise InputError for settings that cannot run."""
        return []

    def work(self, physics: "Physics") -> Work:
        return Work()

    def for_tuning(self) -> Self:
        """Return the settings under which the normalisation is tuned."""
        return self
