"""With no pre-equilibrium, a profile becomes a fluid at rest, held to the energy that its participants bring."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.kernels import eos_bins
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.preequilibrium.kernels.densities import energy_densities
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import MAX_ETA, DeviceFluid, Plateau
from hydrotui_engine.states.profiles import Profiles

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

MAX_PARTICIPANTS = 2 * 238  # for a grid that does not say how many it has
MAX_SHARE = 0.9  # of the participants' energy, in a default plateau; the leading baryons keep at least the rest
SCALES = np.linspace(1, 0.5, 51).tolist()  # by which a default plateau may be narrowed


class AtRest:
    """An entropy profile is scaled as tau0 s = norm * value. An energy density is taken as it is."""

    def __init__(self, physics: "Physics", device: Device) -> None:
        self._physics, self._device = physics, device
        self._by_entropy = device.upload(eos_bins.by_entropy(load_eos(physics.hydro.eos)))
        self._narrows = physics.initial.eta_flat is None and physics.initial.eta_width is None

    def run(self, profiles: Profiles, batch: Batch) -> DeviceFluid:
        hydro, (events, *planes, rows, columns) = self._physics.hydro, profiles.values.shape
        shape = (events, math.prod(planes), rows)
        energy, row_sums = self._device.reals(*shape, columns), self._device.reals(*shape)
        entropy_per_value = self._physics.norm / hydro.tau0 if profiles.quantity == "entropy" else 0.0
        energy_densities(profiles.values, energy, row_sums, self._by_entropy, entropy_per_value)
        plateaus, scales = [self._physics.plateau] * events, [1.0] * events
        if hydro.dimensions == 3:
            by_plane = hydro.tau0 * hydro.step**2 * row_sums.to_numpy().sum(axis=2, dtype=float)
            npart = [event.initial.get("npart") for event in batch.events]
            plateaus, scales, failures = map(list, zip(*map(self._fit, by_plane, npart), strict=True))
            batch.record("failure", failures)
        batch.diagnose([{"plateau_scale": scale} for scale in scales])
        middle = profiles.x_first + columns // 2 * profiles.step, profiles.y_first + rows // 2 * profiles.step
        return DeviceFluid(hydro.tau0, energy, plateaus, middle, baryon_density=profiles.baryon_density)

    def _fit(self, by_plane: NDArray[np.float64], participants: float | None) -> tuple[Plateau, float, str | None]:
        """Return an event's plateau and scale from its dE/d(eta_s) [GeV], and its failure if it holds too much."""
        step, sqrt_s, usual = self._physics.hydro.eta_step, self._physics.collision.sqrt_s, self._physics.plateau
        brought, planes = (participants or MAX_PARTICIPANTS) * sqrt_s / 2, len(by_plane)
        if planes > 1:
            plateau, scale = Plateau.of_planes(planes, step), 1.0
            energy = step * by_plane @ np.cosh(step * (np.arange(planes) - planes // 2))
        else:
            for scale in SCALES if self._narrows else [1.0]:
                plateau = Plateau(scale * usual.flat, scale * usual.width)
                energy = by_plane[0] * step * (2 * plateau.factors(step) @ np.cosh(np.arange(0, MAX_ETA, step)) - 1)
                if energy <= MAX_SHARE * brought:
                    break
        if not energy > brought:
            return plateau, scale, None
        who = f"its {participants:g} participants" if participants else "two uranium nuclei"
        remedy = "" if self._narrows else "Remove initial.eta_flat and initial.eta_width, to have them fitted. "
        failure = (
            f"The fireball holds {energy / 1000:.3g} TeV, more than the {brought / 1000:.3g} TeV that {who} bring at "
            f"collision.sqrt_s = {sqrt_s:g} GeV. {remedy}Check the normalisation."
        )
        return plateau, scale, failure
