"""Each stage of the chain runs alone here, in this process. One after another, they give a study's event to the bit."""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from hydrotui_engine.accumulators import known_sums
from hydrotui_engine.api.fluid_states import fluid_on_device, fluid_on_host
from hydrotui_engine.api.states import Fireball, InitialState
from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.machine import backends
from hydrotui_engine.physics import Physics, stages_between
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import FluidState
from hydrotui_engine.states.profiles import ProfileQuantity, Profiles
from hydrotui_engine.states.surface import Chemistry, Surface

if TYPE_CHECKING:
    from hydrotui_engine.chain import Chain


def simulate(
    physics: Physics,
    indices: Iterable[int],
    *,
    seed: int = 1,
    surfaces: bool = False,
    particles: bool = False,
    sums: Iterable[str] = (),
) -> list[Event]:
    """Return these events of a study with this seed, run through the whole chain. Nothing is validated or stored.

    An event that goes unstable comes back with its `failure`. The last three arguments are the keys of `[output]`.
    """
    if not isinstance(indices, Iterable):
        raise InputError(f"simulate takes the indices of the events, such as range({indices}) or [{indices}].")
    numbers, seed = [_whole("an index", index) for index in indices], _whole("the seed", seed)
    _require_norm(physics)
    chain = _chain(physics)
    _require_whole_file(physics)
    return chain.run(seed, numbers, keep_surface=surfaces, keep_particles=particles, sums=known_sums(sums))


def initial_state(physics: Physics, index: int = 0, *, seed: int = 1) -> InitialState | FluidState:
    """Return the initial state of this event of a study with this seed, at the hydro's steps.

    A file's full T^{mu nu} is already the fluid, and comes as a `FluidState`.
    """
    batch, chain = Batch(_whole("the seed", seed), [Event(_whole("the index", index))]), _chain(physics)
    _require_whole_file(physics)
    profiles = chain.advance(None, batch, ["initial"])
    if profiles.quantity == "stress_energy":
        _require_norm(physics)
        fluid = chain.advance(profiles, batch, stages_between("initial", "hydro"))
        return fluid_on_host(fluid, physics.hydro, _sound(batch), batch.seed)
    values, step, initial, event = profiles.values.to_numpy()[0], profiles.step, physics.initial, _sound(batch)
    scaled = initial.model == "trento" or initial.norm is not None or initial.dnch_deta is not None
    rows, columns = values.shape[-2:]
    return InitialState(
        values,
        step,
        "thickness" if scaled else profiles.quantity,
        centre=(profiles.x_first + (columns - 1) / 2 * step, profiles.y_first + (rows - 1) / 2 * step),
        eta_step=physics.hydro.eta_step if values.ndim == 3 else None,
        baryon_density=None if profiles.baryon_density is None else profiles.baryon_density.to_numpy()[0],
        properties=event.initial,
        seed=seed,
        index=event.index,
    )


def pre_equilibrium(state: InitialState | FluidState, physics: Physics) -> FluidState:
    """Return the fluid with which the hydro starts. A `FluidState` is that already."""
    if isinstance(state, FluidState):
        return state
    _, fluid, batch = _before_hydro(state, physics)
    return fluid_on_host(fluid, physics.hydro, _sound(batch), batch.seed)


def evolve(state: InitialState | FluidState, physics: Physics, *, times: Iterable[float] = ()) -> Fireball:
    """Run pre-equilibrium and the hydro, to the end of freeze-out. An event that goes unstable raises HydrotuiError.

    The fluid is copied at the end of the first step that reaches each of the `times` [fm]. An `InitialState` at
    another step than the hydro's is resampled, as a file's grid is. A `FluidState` goes straight to the hydro.
    """
    from hydrotui_engine.stages.hydro.snapshots import SnapshotRecorder

    if isinstance(state, FluidState):
        chain, batch = _chain(physics), Batch(state.seed, [Event(state.index, state.properties)])
        fluid = fluid_on_device(state, physics.hydro.as_run(physics), chain.device)
    else:
        chain, fluid, batch = _before_hydro(state, physics)
        state = replace(state, properties=_sound(batch).initial)
    batch.keep_surface, batch.watch = True, (recorder := SnapshotRecorder(times, fluid.middle))
    chain.advance(fluid, batch, ["hydro"])
    return Fireball(state, _sound(batch), tuple(recorder.snapshots))


def freeze_out(
    source: Fireball | Surface, physics: Physics, *, seed: int | None = None, index: int | None = None
) -> Event:
    """Run particlization and the afterburner. Quadrature gives no particles.

    A fireball gives the hadrons of a study, unless another `seed` or `index` is named. A bare surface gives
    another sample of them, by default that of seed 1 and index 0.
    """
    from hydrotui_engine.states.transfer import stored_surfaces_on_device, surface_on_device

    chain = _chain(physics)
    if isinstance(source, Fireball):
        own_seed, event = source.state.seed, source._event
        surfaces = stored_surfaces_on_device([event], chain.device)
    elif isinstance(source, Surface) and len(source):
        taus = source.position[:, 0]
        own_seed, event = 1, Event(0, diagnostics=Diagnostics(float(taus.min()), float(taus.max())), surface=source)
        surfaces = surface_on_device(source, chain.device)
    else:
        raise InputError("freeze_out takes the Fireball that evolve gives, or a Surface that has elements.")
    if not math.isclose(surfaces.temperature, physics.switching_temperature, rel_tol=1e-6):
        raise InputError(
            f"The surface is at {surfaces.temperature:g} GeV, and freezeout.temperature is "
            f"{physics.switching_temperature:g}. Evolve again for another temperature."
        )
    event = replace(event, index=_whole("the index", event.index if index is None else index))
    batch = Batch(_whole("the seed", own_seed if seed is None else seed), [event])
    chain.finish(chain.advance(surfaces, batch, stages_between("hydro")), batch, keep_particles=True)
    return batch.events[0]


def chemistry(surface: Surface, physics: Physics) -> Chemistry:
    """Return `temperature`, `mu_B`, `mu_Q` and `mu_S` [GeV] of the hadron gas into which each element turns."""
    from hydrotui_engine.stages.particlization.chemistry import chemistry_of

    if not isinstance(surface, Surface):
        raise InputError("chemistry takes a Surface, such as fireball.surface.")
    return chemistry_of(surface, widths=physics.freezeout.widths)


def _before_hydro(state: InitialState, physics: Physics) -> tuple["Chain", Any, Batch]:
    """Return a chain, the fluid that its stages before the hydro make of the state, and its batch."""
    from hydrotui_engine.formats.grid import Grid
    from hydrotui_engine.stages.initial.geometry import profile_properties
    from hydrotui_engine.stages.initial.resampling import resample

    if not isinstance(state, InitialState):
        raise InputError("An InitialState comes first. For an array: InitialState(values, step, quantity).")
    chain, hydro = _chain(physics), physics.hydro
    if state.eta_step and hydro.dimensions == 2:
        raise InputError("The InitialState has planes in eta_s. Set hydro.dimensions = 3, or give one plane alone.")
    if state.baryon_density is not None and state.baryon_density.any() and not hydro.baryons:
        raise InputError("The InitialState has net baryons, which the hydro would drop. Set hydro.baryons = true.")
    if physics.quantity == "stress_energy":
        raise InputError("These settings start from a full T^{mu nu}. For an InitialState, unset initial.quantity.")
    if state.quantity == "thickness":
        _require_norm(physics)
        quantity: ProfileQuantity = "entropy" if physics.quantity == "energy" else physics.quantity
    else:
        quantity = state.quantity
        chain.physics = physics.with_norm(1.0 if quantity == "tau_energy" else physics.hydro.tau0)
    steps = {"step": state.step, "eta_step": state.eta_step}
    grid = Grid(state.values, centre=(*state.centre, 0.0), baryon_density=state.baryon_density, **steps)  # type: ignore[arg-type]
    values, x_first, y_first, baryons, _ = resample(grid, hydro.step, hydro.eta_step)
    profiles = Profiles(chain.device.upload(values[np.newaxis]), hydro.step, x_first, y_first, quantity)
    if baryons is not None and hydro.baryons:
        profiles = replace(profiles, baryon_density=chain.device.upload(baryons[np.newaxis]))
    properties = state.properties or profile_properties(resample(grid, state.step).values, state.step)
    batch = Batch(state.seed, [Event(state.index, properties)])
    return chain, chain.advance(profiles, batch, stages_between("initial", "hydro")), batch


def _sound(batch: Batch) -> Event:
    if batch.events[0].failure:
        raise HydrotuiError(batch.events[0].failure)
    return batch.events[0]


def _chain(physics: Physics) -> "Chain":
    from hydrotui_engine.chain import Chain
    from hydrotui_engine.kernels.device import start

    if not isinstance(physics, Physics):
        raise InputError(f"The settings must be a Physics, not {type(physics).__name__}. See make_physics.")
    physics.require_baryons_at_low_energy()
    return Chain(physics, start(backends.choose(physics.hydro.backend).backend))


def _require_whole_file(physics: Physics) -> None:
    if physics.initial.model == "file":
        from hydrotui_engine.stages.initial.file_checks import check_planes

        check_planes(physics)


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
