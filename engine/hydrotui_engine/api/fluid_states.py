"""A user's `FluidState` is checked and copied to the device here, and one is made from the device's."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from hydrotui_engine.errors import InputError
from hydrotui_engine.events import Event
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.states.fluid import MOTION, DeviceFluid, FluidState, Plateau, pack_motion, unpack_motion

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device

THINNEST = 1e-3  # GeV/fm^3: planes whose densest cell has less are left out


def fluid_on_host(fluid: DeviceFluid, hydro: HydroSettings, event: Event, seed: int) -> FluidState:
    """Return the first event's fluid, with its plateau multiplied out."""
    from hydrotui_engine.eos.load import load_dense_eos, load_eos

    energy = fluid.energy.to_numpy()[0].astype(float)
    motion = np.zeros((1, 1, 1, len(MOTION))) if fluid.motion is None else fluid.motion.to_numpy()[0].astype(float)
    factors = fluid.plateaus[0].factors(hydro.eta_step)
    half = int(np.count_nonzero(factors[1:] * energy.max() > THINNEST)) if hydro.dimensions == 3 else 0
    half = len(energy) // 2 or half  # a fluid with planes of its own keeps them all
    planes = np.arange(-half, half + 1)
    plateau = factors[np.abs(planes), None, None]
    moving = unpack_motion(motion * np.where(np.arange(len(MOTION)) >= 3, plateau[..., None], 1.0))
    baryons = None if fluid.baryon_density is None else fluid.baryon_density.to_numpy()[0].astype(float)

    def pressure(factor: Any) -> Any:
        usual = load_eos(hydro.eos).pressure(factor * energy)
        if baryons is None:
            return usual
        dense = load_dense_eos(hydro.eos).state(factor * energy, factor * baryons).pressure
        return np.where(np.isnan(dense), usual, dense)  # the hydro judges what lies beyond the equation of state

    if fluid.motion is not None and len(energy) == 1:  # it is P + Pi that follows the plateau
        moving["bulk"] = moving["bulk"] + (plateau * pressure(1.0) - pressure(plateau))
    if baryons is not None:
        moving["baryon_density"] = baryons * plateau
    energy = energy * plateau
    x, y = (
        middle + hydro.step * (np.arange(n) - n // 2)
        for middle, n in zip(fluid.middle, energy.shape[:0:-1], strict=True)
    )
    fields = {name: np.broadcast_to(each, energy.shape + each.shape[3:]) for name, each in moving.items()}
    named = {"properties": event.initial, "seed": seed, "index": event.index}
    return FluidState(fluid.tau, x, y, hydro.eta_step * planes, energy, **fields, **named)  # type: ignore[arg-type]


def fluid_on_device(state: FluidState, hydro: HydroSettings, device: "Device") -> DeviceFluid:
    """Return the state as a batch of one event. Raise InputError unless this hydro can take it as it is."""
    shape = (len(state.eta_s), len(state.y), len(state.x))
    given = {
        "energy_density": (),
        "velocity": (4,),
        "shear": (4, 4),
        "bulk": (),
        "baryon_density": (),
        "diffusion": (4,),
    }
    fields = {}
    for name, axes in given.items():
        values = getattr(state, name)
        fields[name] = np.broadcast_to(0.0, shape + axes) if values is None else np.asarray(values, dtype=float)
        if fields[name].shape != shape + axes or not np.isfinite(fields[name]).all():
            raise InputError(f"FluidState: {name} must be finite, with shape {shape + axes} for these eta_s, y and x.")
    motion = pack_motion(fields["velocity"], fields["shear"], fields["bulk"])
    rebuilt, current = unpack_motion(motion), fields["diffusion"]
    along_beam = motion[..., [MOTION.index(name) for name in ("uz", "pi_xz", "pi_yz")]]
    planes = hydro.eta_step * (np.arange(shape[0]) - shape[0] // 2)
    needs = {
        "a tau above 0": state.tau > 0,
        "an energy density that is nowhere negative": fields["energy_density"].min() >= 0,
        f"x and y that rise by hydro.step = {hydro.step:g} fm": np.allclose(np.diff(state.x), hydro.step)
        and np.allclose(np.diff(state.y), hydro.step),
        f"eta_s that rises by hydro.eta_step = {hydro.eta_step:g}, with 0 in the middle": shape[0] % 2 == 1
        and np.allclose(state.eta_s, planes),
        "a velocity u^mu with u.u = 1": state.velocity is None
        or np.allclose(state.velocity, rebuilt["velocity"], 1e-4),
        "a shear stress that is symmetric, traceless and orthogonal to u": np.allclose(
            fields["shear"], rebuilt["shear"], 1e-3, 1e-4 * np.abs(fields["shear"]).max()
        ),
        "a diffusion current q^mu that is orthogonal to u": np.allclose(
            np.sum(current * rebuilt["velocity"] * [1, -1, -1, -1], axis=-1), 0, atol=1e-4 * np.abs(current).max()
        ),
        "a single plane, with no u^z, pi^xz, pi^yz or q^z, since hydro.dimensions = 2": hydro.dimensions == 3
        or (shape[0] == 1 and not (along_beam.any() or current[..., 3].any())),
        "no net baryons, since hydro.baryons is off": hydro.baryons or not fields["baryon_density"].any(),
        "no diffusion current, since hydro.diffusion is off": hydro.terms.diffusion or not current.any(),
        "no bulk pressure, since hydro.bulk is not set": hydro.bulk is not None or not fields["bulk"].any(),
        "a later tau, or else a smaller hydro.time_step": (hydro.time_step or -math.inf)
        <= hydro.longest_time_step(state.tau),
    }
    if unmet := [need for need, met in needs.items() if not met]:
        raise InputError(f"The FluidState needs {'; and '.join(unmet)}.")
    return DeviceFluid(
        tau=state.tau,
        energy=device.upload(fields["energy_density"][np.newaxis]),
        plateaus=[Plateau.of_planes(shape[0], hydro.eta_step)],
        middle=(float(state.x[shape[2] // 2]), float(state.y[shape[1] // 2])),
        motion=device.upload(motion[np.newaxis]) if motion.any() else None,
        baryon_density=device.upload(fields["baryon_density"][np.newaxis]) if fields["baryon_density"].any() else None,
        diffusion=device.upload(current[np.newaxis, ..., 1:]) if current.any() else None,
    )
