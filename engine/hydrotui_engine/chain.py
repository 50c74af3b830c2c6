"""The whole chain for a batch of events: initial state, hydro, freeze-out, hadrons and their moments."""

from collections.abc import Sequence
from dataclasses import replace

from hydrotui_engine.cost.model import batch_size
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.events import Event
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.physics import Physics
from hydrotui_engine.seeds import Purpose, stream_keys
from hydrotui_engine.stages.hydro.camera import Camera
from hydrotui_engine.stages.hydro.evolution import Evolution
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.memory import NoRoomError
from hydrotui_engine.stages.hydro.start import Starter
from hydrotui_engine.stages.initial.source import initial_source, require_normalised
from hydrotui_engine.stages.particlization.quadrature import Quadrature
from hydrotui_engine.stages.particlization.sampler import Sampler
from hydrotui_engine.states.film import Viewer
from hydrotui_engine.states.transfer import particles_on_host, surfaces_on_host


class Chain:
    """Runs events of one set of physics on one device. From initial state to moments, they stay on it."""

    def __init__(self, physics: Physics, device: Device) -> None:
        self.physics = physics
        initial, hydro, freezeout = physics.initial, physics.hydro, physics.freezeout
        physics.collision.require_baryon_free()
        require_normalised(initial)
        eos = load_eos(hydro.eos)
        fluid = Fluid(device, hydro, eos, freezeout.temperature)
        self._source = initial_source(physics.collision, initial, hydro.step, device)
        self._starter = Starter(fluid, eos, physics.plateau)
        self._evolution = Evolution(fluid, eos)
        self._hadrons = (Sampler if freezeout.method == "sample" else Quadrature)(device, freezeout)
        self.batch_size = batch_size(physics, device.backend) if freezeout.method == "sample" else 1

    @property
    def stored_cells(self) -> int:
        """Of the last batch's grid."""
        return self._evolution.fluid.boxes.cells

    def run(
        self,
        seed: int,
        indices: Sequence[int],
        *,
        keep_surface: bool = False,
        keep_particles: bool = False,
        viewer: Viewer | None = None,
    ) -> list[Event]:
        """The events of these indices. Each follows from the seed and its index alone, whatever its batch.

        An event that goes unstable comes back with its `failure`. The quadrature has no particles to keep.
        A `viewer` is given the film of the first event.
        """
        events: list[Event] = []
        while batch := indices[len(events) : len(events) + self.batch_size]:
            try:
                events += self._run(seed, batch, keep_surface, keep_particles, None if events else viewer)
            except NoRoomError:  # the size was planned for typical events, and every box fits the largest
                if len(batch) == 1:
                    raise
                self.batch_size = len(batch) // 2
        return events

    def _run(
        self,
        seed: int,
        indices: Sequence[int],
        keep_surface: bool,
        keep_particles: bool,
        viewer: Viewer | None = None,
        *,
        again: bool = False,
    ) -> list[Event]:
        """The few events that outgrow their grids run `again` together, without the rest of the batch."""
        profiles, regrid = self._source.profiles(seed, indices), again or len(indices) == 1
        start = self._starter.start(profiles, self.physics.norm)
        camera = Camera(indices[0], start.bounds[0], viewer) if viewer else None
        outcomes, surfaces = self._evolution.run(start, camera, regrid=regrid)
        if camera:
            camera.finish()
        particles = None
        if isinstance(self._hadrons, Sampler):
            hadrons = self._hadrons.sample(surfaces, stream_keys(seed, indices, Purpose.HADRONS))
            moments = self._hadrons.moments(hadrons, surfaces.boost_invariant)
            particles = particles_on_host(hadrons, surfaces) if keep_particles else None
            balances = self._hadrons.energy_balances(hadrons, surfaces)
        else:
            moments, balances = [self._hadrons.moments(surfaces)], [self._hadrons.energy_balance(surfaces)]
        kept_surfaces = surfaces_on_host(surfaces) if keep_surface else None
        events, origin = [], self._source.describe()
        for k, (index, outcome) in enumerate(zip(indices, outcomes, strict=True)):
            failure, (balance, error) = outcome.failure, balances[k]
            events.append(
                Event(
                    index=index,
                    initial=profiles.properties[k],
                    diagnostics=replace(outcome.diagnostics, hadron_energy_balance=balance, hadron_energy_error=error),
                    moments=None if failure else moments[k],
                    failure=failure,
                    surface=kept_surfaces[k] if kept_surfaces and not failure else None,
                    particles=particles[k] if particles and not failure else None,
                    origin=origin,
                )
            )
        cramped = [index for index, outcome in zip(indices, outcomes, strict=True) if outcome.needs_room]
        if regrid or not cramped:
            return events
        rerun = {event.index: event for event in self._run(seed, cramped, keep_surface, keep_particles, again=True)}
        return [rerun.get(event.index, event) for event in events]
