"""The chain is a loop over the stages of `Physics`. From its nucleons to its sums, a batch stays on the device."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

from hydrotui_engine.binning import Binning
from hydrotui_engine.cost.model import batch_size
from hydrotui_engine.errors import NoRoomError
from hydrotui_engine.events import Event, Extras
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.physics import STAGES, Physics, stages_between
from hydrotui_engine.stages.stage import Step
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.hadron_layout import DeviceHadrons
from hydrotui_engine.states.surface_layout import DeviceSurfaces
from hydrotui_engine.states.transfer import particles_on_host, stored_surfaces_on_device


class _Result(NamedTuple):
    name: object  # all that it depends on
    state: Any
    batch: Batch


class Chain:
    """A chain runs events on one device. Each follows from the seed and its index alone, whatever its batch.

    Its `physics` can be changed between runs. Only the stages that the change concerns are built anew.
    """

    def __init__(self, physics: Physics, device: Device) -> None:
        self.physics, self.device = physics, device
        self._steps: dict[str, tuple[str, Step]] = {}
        self._results: list[_Result] = []  # of the last batch, stage by stage
        self._retries: Chain | None = None  # has steps of its own, which leave those results as they are
        self._sizes: dict[Physics, int] = {}
        self._binning = Binning(device)

    @property
    def batch_size(self) -> int:
        if self.physics not in self._sizes:
            self._sizes[self.physics] = batch_size(self.physics, self.device.backend)
        return self._sizes[self.physics]

    @batch_size.setter
    def batch_size(self, events: int) -> None:
        self._sizes[self.physics] = events

    def run(self, seed: int, indices: Sequence[int], **extras: Unpack[Extras]) -> list[Event]:
        """Return the events of these indices. One that goes unstable comes back with its `failure`."""
        if not extras.get("share"):
            self._results, self._retries = [], None
        events: list[Event] = []
        while part := indices[len(events) : len(events) + self.batch_size]:
            try:
                batch = self._run(seed, part, extras, may_restart=len(part) == 1)
                extras["viewer"] = None
                events += self._retried(batch, extras)
            except NoRoomError:  # the size was planned for typical events, and every box fits the largest
                if len(part) == 1:
                    raise
                self.batch_size = len(part) // 2
        return events

    def step(self, stage: str) -> Any:
        """Return the step of a stage, which is built when it is first needed."""
        fingerprint = self.physics.fingerprint(stage)
        if self._steps.get(stage, ("",))[0] != fingerprint:
            self._steps.pop(stage, None)  # frees the device's memory first
            self._steps[stage] = fingerprint, self.physics.stages[stage].build(self.physics, self.device)
        return self._steps[stage][1]

    def advance(self, state: Any, batch: Batch, stages: Sequence[str]) -> Any:
        """Return the state after these stages; None if one of them has ended the chain."""
        for stage in stages:
            if state is not None or stage == next(iter(STAGES)):
                state = self.step(stage).run(state, batch)
        return state

    def finish(self, hadrons: DeviceHadrons | None, batch: Batch, **extras: Unpack[Extras]) -> None:
        """Give the batch's events the sums of their hadrons. Quadrature has given its own, and leaves no hadrons."""
        if hadrons is not None:
            thermal = self.physics.freezeout.hadrons
            batch.record("moments", self._binning.moments(hadrons, thermal, extras.get("sums", ())))
            if extras.get("keep_particles"):
                batch.record("particles", particles_on_host(hadrons))

    def _run(self, seed: int, indices: Sequence[int], extras: Extras, *, may_restart: bool) -> Batch:
        state: Any = None
        stages, keep_surface = list(STAGES), extras.get("keep_surface", False)
        batch = Batch(seed, [*map(Event, indices)], keep_surface, may_restart=may_restart)
        if stored := extras.get("after_hydro"):
            stages, state = stages_between("hydro"), self._restore(stored, batch)
        for place, stage in enumerate(stages):
            name = stage, self.physics.fingerprint(stage), seed, tuple(indices), keep_surface
            if [result.name for result in self._results[place : place + 1]] != [name]:
                del self._results[place:]
                batch.viewer = extras.get("viewer")  # a shared result has the viewer of the run that made it
                self._results.append(_Result(name, self.advance(state, batch, [stage]), batch))
            state, batch = self._results[place].state, self._results[place].batch.copy()
        self.finish(state, batch, **extras)
        return batch

    def _retried(self, batch: Batch, extras: Extras) -> list[Event]:
        """Return the batch's events, after those that need it have run again without the rest."""
        if not batch.to_retry:
            return batch.events
        self._retries = self._retries or Chain(self.physics, self.device)
        self._retries.physics = self.physics
        again = self._retries._run(batch.seed, batch.to_retry, extras, may_restart=True)
        by_index = dict(zip(again.indices, again.events, strict=True))
        return [by_index.get(each.index, each) for each in batch.events]

    def _restore(self, stored: Mapping[int, Event], batch: Batch) -> DeviceSurfaces:
        """Return the surfaces of stored events as the hydro left them, and bring the batch to that point."""
        events = [stored[index] for index in batch.indices]
        batch.events = [replace(each, surface=each.surface if batch.keep_surface else None) for each in events]
        return stored_surfaces_on_device(events, self.device)
