"""A full T^{mu nu} from a file has had its pre-equilibrium, and becomes the fluid as it is."""

from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.preequilibrium.plateau import fit_plateaus
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import MOTION, DeviceFluid, unpack_motion
from hydrotui_engine.states.profiles import Profiles

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics


class GivenFlow:
    """The norm scales T^{mu nu}. If that is conformal, Pi = e / 3 - P keeps it whole under any equation of state."""

    def __init__(self, physics: "Physics", device: Device) -> None:
        self._physics, self._device = physics, device

    def run(self, profiles: Profiles, batch: Batch) -> DeviceFluid:
        assert profiles.motion is not None
        physics, upload, (events, *_, rows, columns) = self._physics, self._device.upload, profiles.values.shape
        hydro, shape = physics.hydro, (events, -1, rows, columns)
        energy = physics.norm * profiles.values.to_numpy().reshape(shape).astype(float)
        motion = profiles.motion.to_numpy().reshape(*shape, len(MOTION)).astype(float)
        motion[..., MOTION.index("pi_xx") :] *= physics.norm
        pressure, baryons = load_eos(hydro.eos).pressure(energy), None
        if profiles.baryon_density is not None and hydro.baryons:
            baryons = profiles.baryon_density.to_numpy().reshape(shape)
            dense = load_dense_eos(hydro.eos).state(energy, baryons).pressure
            pressure = np.where(np.isnan(dense), pressure, dense)  # the hydro fails such an event by name
        if profiles.conformal:
            motion[..., -1] += energy / 3 - pressure
        fluid = unpack_motion(motion)
        gamma, isotropic = fluid["velocity"][..., 0], pressure + fluid["bulk"]
        t_tau_tau = (energy + isotropic) * gamma**2 - isotropic + fluid["shear"][..., 0, 0]
        plateaus = fit_plateaus(physics, hydro.tau0, upload(t_tau_tau.sum(axis=-1)), batch)
        middle = profiles.x_first + columns // 2 * profiles.step, profiles.y_first + rows // 2 * profiles.step
        on_device = None if baryons is None else upload(baryons)
        return DeviceFluid(hydro.tau0, upload(energy), plateaus, middle, upload(motion), on_device)
