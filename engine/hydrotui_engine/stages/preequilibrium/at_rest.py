"""With no pre-equilibrium, a profile becomes a fluid at rest."""

import math
from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.kernels import eos_bins
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.preequilibrium.kernels.densities import energy_densities, scale
from hydrotui_engine.stages.preequilibrium.plateau import fit_plateaus
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import DeviceFluid
from hydrotui_engine.states.profiles import Profiles

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics


class AtRest:
    """The norm times the profile is tau0 s or tau0 e. An energy density is taken as it is."""

    def __init__(self, physics: "Physics", device: Device) -> None:
        self._physics, self._device = physics, device
        self._by_entropy = device.upload(eos_bins.by_entropy(load_eos(physics.hydro.eos)))

    def run(self, profiles: Profiles, batch: Batch) -> DeviceFluid:
        hydro, (events, *planes, rows, columns) = self._physics.hydro, profiles.values.shape
        shape = (events, math.prod(planes), rows)
        energy, row_sums = self._device.reals(*shape, columns), self._device.reals(*shape)
        factor = 1.0 if profiles.quantity == "energy" else self._physics.norm / hydro.tau0
        energy_densities(profiles.values, energy, row_sums, self._by_entropy, factor, profiles.quantity == "entropy")
        if profiles.quantity == "entropy" and profiles.baryon_density is not None and hydro.baryons:
            values, n = (each.to_numpy().reshape(energy.shape) for each in (profiles.values, profiles.baryon_density))
            dense = load_dense_eos(hydro.eos).energy_at_entropy(factor * values, n)
            at_zero_density = energy.to_numpy()  # beyond the equation of state, with which the hydro fails the event
            dense = np.where(np.isnan(dense), at_zero_density, dense)
            energy, row_sums = self._device.upload(dense), self._device.upload(dense.sum(axis=-1))
        plateaus = fit_plateaus(self._physics, hydro.tau0, row_sums, batch)
        middle = profiles.x_first + columns // 2 * profiles.step, profiles.y_first + rows // 2 * profiles.step
        baryons = None
        if profiles.baryon_density is not None:
            baryons = self._device.reals(*shape, columns)
            scale(profiles.baryon_density, baryons, 1 / hydro.tau0 if profiles.quantity == "tau_energy" else 1.0)
        return DeviceFluid(hydro.tau0, energy, plateaus, middle, baryon_density=baryons)
