"""Each stage of the chain alone, in this process. One after another, they give a study's event to the bit."""

import dataclasses
import math
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.api.states import Fireball, InitialState, Quantity, Snapshot
from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.machine import backends
from hydrotui_engine.physics import Physics
from hydrotui_engine.seeds import Purpose, stream_keys
from hydrotui_engine.states.surface import Surface

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.stages.hydro.fluid import Fluid


def simulate(
    physics: Physics, indices: Iterable[int], *, seed: int = 1, surfaces: bool = False, particles: bool = False
) -> list[Event]:
    """These events of a study with this seed, through the whole chain, in batches. Nothing is validated or stored.

    An event that goes unstable comes back with its `failure`. Surfaces and particles are kept on request.
    """
    from hydrotui_engine.chain import Chain

    if not isinstance(indices, Iterable):
        raise InputError(f"simulate takes the indices of the events, such as range({indices}) or [{indices}].")
    numbers = [_whole("an index", index) for index in indices]
    seed = _whole("the seed", seed)
    _require_norm(physics)
    return Chain(physics, _device(physics)).run(seed, numbers, keep_surface=surfaces, keep_particles=particles)


def initial_state(physics: Physics, index: int = 0, *, seed: int = 1) -> InitialState:
    """The initial state of this event of a study with this seed, at the hydro's step."""
    from hydrotui_engine.stages.initial.source import initial_source, require_normalised

    seed, index = _whole("the seed", seed), _whole("the index", index)
    device, initial = _device(physics), physics.initial
    require_normalised(initial)
    profiles = initial_source(physics.collision, initial, physics.hydro.step, device).profiles(seed, [index])
    values, step = profiles.values.to_numpy()[0], profiles.step
    scaled = initial.model == "trento" or initial.norm is not None or initial.dnch_deta is not None
    quantity: Quantity = "thickness" if scaled else profiles.quantity
    rows, columns = values.shape
    centre = profiles.x_first + (columns - 1) / 2 * step, profiles.y_first + (rows - 1) / 2 * step
    return InitialState(
        values, step, quantity, centre=centre, properties=profiles.properties[0], seed=seed, index=index
    )


def evolve(state: InitialState, physics: Physics, *, times: Iterable[float] = ()) -> Fireball:
    """The hydro, from tau0 to the end of freeze-out. An event that goes unstable raises HydrotuiError.

    The fluid is copied at the end of the first step that reaches each of the `times` [fm].
    A state at another step than the hydro's is resampled, as a file's grid is.
    """
    from hydrotui_engine.eos.load import load_eos
    from hydrotui_engine.stages.hydro.evolution import Evolution
    from hydrotui_engine.stages.hydro.fluid import Fluid
    from hydrotui_engine.stages.hydro.start import Starter
    from hydrotui_engine.stages.initial.file_source import resample
    from hydrotui_engine.stages.initial.geometry import profile_properties
    from hydrotui_engine.states.profiles import Profiles
    from hydrotui_engine.states.transfer import surfaces_on_host

    if not isinstance(state, InitialState):
        raise InputError("evolve takes an InitialState first. For an array: InitialState(values, step, quantity).")
    device, hydro = _device(physics), physics.hydro
    if state.quantity == "thickness":
        _require_norm(physics)
    if not state.properties:
        state = dataclasses.replace(state, properties=profile_properties(state.values, state.step))
    values, x_first, y_first = resample(state.values, state.step, hydro.step)
    first = x_first + state.centre[0], y_first + state.centre[1]
    profiles = Profiles(
        device.upload(values[None]),
        hydro.step,
        *first,
        "energy" if state.quantity == "energy" else "entropy",
        [state.properties],
    )
    eos = load_eos(hydro.eos)
    fluid = Fluid(device, hydro, eos, physics.freezeout.temperature)
    starter = Starter(fluid, eos, physics.plateau)
    start = starter.start(profiles, physics.norm if state.quantity == "thickness" else hydro.tau0)
    album = _SnapshotRecorder(times, start.x_middle, start.y_middle)
    (outcome,), found = Evolution(fluid, eos).run(start, album)
    if outcome.failure:
        raise HydrotuiError(outcome.failure)
    # The labels name each element's random stream, and their order is that of the sums.
    elements, labels = (array.to_numpy()[: max(found.count, 1)] for array in (found.elements, found.labels))
    kept = dataclasses.replace(found, elements=elements, labels=labels)
    return Fireball(state, outcome.diagnostics, surfaces_on_host(found)[0], tuple(album.snapshots), kept)


def freeze_out(
    source: Fireball | Surface, physics: Physics, *, seed: int | None = None, index: int | None = None
) -> Event:
    """Cooper-Frye hadrons, their decays and their moments, by `physics.freezeout`. Quadrature gives no particles.

    A fireball gives the hadrons of a study, unless another `seed` or `index` is named. A bare surface gives
    another sample of them, by default that of seed 1 and index 0.
    """
    from hydrotui_engine.stages.particlization.quadrature import Quadrature
    from hydrotui_engine.stages.particlization.sampler import Sampler
    from hydrotui_engine.states.transfer import particles_on_host, surface_on_device

    device, settings = _device(physics), physics.freezeout
    if isinstance(source, Fireball):
        surface, diagnostics, initial = source.surface, source.diagnostics, dict(source.state.properties)
        own_seed, own_index, kept = source.state.seed, source.state.index, source._elements
        loaded = dataclasses.replace(kept, elements=device.upload(kept.elements), labels=device.upload(kept.labels))
    elif isinstance(source, Surface) and len(source):
        taus = source.position[:, 0]
        diagnostics = Diagnostics(float(taus.min()), float(taus.max()), math.nan, math.nan, math.nan, 0, 0)
        surface, initial, own_seed, own_index, loaded = source, {}, 1, 0, surface_on_device(source, device)
    else:
        raise InputError("freeze_out takes the Fireball that evolve gives, or a Surface that has elements.")
    if not math.isclose(surface.temperature, settings.temperature, rel_tol=1e-6):
        raise InputError(
            f"The surface is at {surface.temperature:g} GeV, and freezeout.temperature is {settings.temperature:g}. "
            "Evolve again for another temperature."
        )
    seed = _whole("the seed", own_seed if seed is None else seed)
    index = _whole("the index", own_index if index is None else index)
    if settings.method == "integrate":
        quadrature = Quadrature(device, settings)
        moments, particles, (balance, error) = quadrature.moments(loaded), None, quadrature.energy_balance(loaded)
    else:
        sampler = Sampler(device, settings)
        hadrons = sampler.sample(loaded, stream_keys(seed, [index], Purpose.HADRONS))
        (moments,), (particles,) = sampler.moments(hadrons, surface.boost_invariant), particles_on_host(hadrons, loaded)
        ((balance, error),) = sampler.energy_balances(hadrons, loaded)
    diagnostics = dataclasses.replace(diagnostics, hadron_energy_balance=balance, hadron_energy_error=error)
    return Event(index, initial, diagnostics, moments, surface=surface, particles=particles)


class _SnapshotRecorder:
    """To be called with the fluid after each step."""

    def __init__(self, times: Iterable[float], x_middle: float, y_middle: float) -> None:
        self._times, self._middle, self._tau = sorted(times), (x_middle, y_middle), math.inf
        self.snapshots: list[Snapshot] = []

    def __call__(self, fluid: "Fluid") -> None:
        from hydrotui_engine.stages.hydro.cells import coordinates, read_cells

        if fluid.tau <= self._tau:  # the evolution has started, perhaps again on a larger grid
            self.snapshots.clear()
        self._tau = fluid.tau
        if due := sum(time <= fluid.tau + 1e-9 for time in self._times) - len(self.snapshots):
            cells, (x, y, eta_s) = {name: each[0] for name, each in read_cells(fluid).items()}, coordinates(fluid)
            flow = [cells.get(name, np.zeros_like(x)) for name in ("ux", "uy", "uz")]
            velocity = np.stack([np.sqrt(1 + np.square(flow).sum(axis=0)), *flow], axis=-1)
            axes = x[0, 0] + self._middle[0], y[0, :, 0] + self._middle[1], eta_s[:, 0, 0]
            self.snapshots += [Snapshot(fluid.tau, *axes, cells["e"], cells["T"], velocity)] * due


def _device(physics: Physics) -> "Device":
    from hydrotui_engine.kernels.device import start

    if not isinstance(physics, Physics):
        raise InputError(f"The settings must be a Physics, not {type(physics).__name__}. See make_physics.")
    physics.collision.require_baryon_free()
    return start(backends.choose(physics.hydro.backend).backend)


def _require_norm(physics: Physics) -> None:
    if isinstance(physics, Physics) and physics.initial.dnch_deta is not None:
        raise InputError(
            "Only a study tunes the normalisation to initial.dnch_deta. Take StudyFolder.physics(variant) from a "
            'run of it, or set a norm: make_physics(physics, initial={"dnch_deta": None, "norm": ...}).'
        )


def _whole(what: str, number: object) -> int:
    if not isinstance(number, Integral) or int(number) < 0:
        raise InputError(f"{what.capitalize()} must be a whole number, 0 or more, and not {number!r}.")
    return int(number)
