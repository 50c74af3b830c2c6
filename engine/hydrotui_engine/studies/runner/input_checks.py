"""The revision of the numerics and the content of the input files must not change while a run lasts.

A worker may start, or load a file, days after the launch. It then checks that it has what was planned.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.events import Event, Extras
from hydrotui_engine.physics import Physics
from hydrotui_engine.revision import PHYSICS_REVISION
from hydrotui_engine.studies.definition.inputs import Digests
from hydrotui_engine.studies.runner.tasks import Engine
from hydrotui_engine.studies.storage.plan import Plan

if TYPE_CHECKING:
    from hydrotui_engine.stages.initial.source import InitialSource

_KEPT = "Nothing made with it was stored, and the earlier events are kept."


@dataclass(frozen=True)
class PlannedInputs:
    revision: int
    digests: dict[tuple[str, str], str]  # by key, and the path or name that it holds

    @classmethod
    def of(cls, plan: Plan) -> Self:
        recipes = [recipe for each in plan.variants for recipe in (each.recipe, each.tuned_on) if recipe]
        digests = {_named(each.physics, key): digest for each in recipes for key, digest in each.inputs.items()}
        return cls(recipes[0].revision, digests)

    def check(self, physics: Physics) -> None:
        if self.revision != PHYSICS_REVISION:
            raise HydrotuiError(
                f"hydrotui has changed since the launch: its physics revision was {self.revision} and is now "
                f"{PHYSICS_REVISION}. {_KEPT} Install the earlier version to resume, or run into a new folder."
            )
        for key, digest in Digests().of(physics).items():
            if digest != self.digests[named := _named(physics, key)]:
                raise HydrotuiError(
                    f"{named[1]} ({key}) has changed since the launch. {_KEPT} "
                    "Restore it to resume, or run into a new folder."
                )


class CheckedEngine:
    """This wrapper checks the planned inputs after the engine has used them, and before any result is handed on."""

    def __init__(self, engine: Engine, planned: PlannedInputs) -> None:
        self._engine, self._planned = engine, planned
        self._checked: dict[str, object] = {}
        self.made_by, self.batch_size = engine.made_by, engine.batch_size

    def run(self, physics: Physics, seed: int, indices: Sequence[int], **extras: Unpack[Extras]) -> list[Event]:
        if not self._checked:  # a new worker need not run a batch to find out
            self._planned.check(physics)
        loaded = physics.fingerprint("hydro"), not extras.get("after_hydro")  # no later stage reads a file
        try:
            return self._engine.run(physics, seed, indices, **extras)
        finally:
            self._check("run", physics, loaded)  # also after an error, of which a changed file would be the cause

    def source(self, physics: Physics) -> "InitialSource":
        source = self._engine.source(physics)
        self._check("source", physics, physics)
        return source

    def _check(self, part: str, physics: Physics, loaded: object) -> None:
        """Check when what was `loaded` has changed, or a file of initial states, which is read event by event."""
        state = loaded, _stamp(physics.initial.path)
        if self._checked.pop(part, None) != state:
            self._planned.check(physics)
        self._checked[part] = state


def _stamp(path: str | None) -> tuple[int, ...]:
    if path is None:
        return ()
    status = Path(path).stat()
    return status.st_ino, status.st_ctime_ns, status.st_size


def _named(physics: Physics, key: str) -> tuple[str, str]:
    return key, operator.attrgetter(key)(physics)
