"""The profile of the initial energy density along the beam, held to the energy that the participants bring."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_ETA = 60.0
MAX_PARTICIPANTS = 2 * 238  # for a grid that does not say how many it has
MAX_SHARE = 0.9  # of the participants' energy, in a default profile; the leading baryons keep at least the rest
SCALES = np.linspace(1, 0.5, 51)  # by which a default profile may be narrowed


@dataclass(frozen=True)
class Plateau:
    """The factor exp(-max(|eta_s| - flat, 0)^2 / (2 width^2)) on the energy density."""

    flat: float
    width: float
    sqrt_s: float = math.inf  # GeV
    narrows: bool = False  # whether it is narrowed for an event that would hold too much energy

    def factors(self, eta_step: float, scale: float = 1.0) -> NDArray[np.float64]:
        """Return the factor in the planes at eta_s = 0, eta_step, ..., with both lengths times `scale`."""
        beyond = np.maximum(np.arange(0, MAX_ETA, eta_step) - scale * self.flat, 0)
        return np.exp(-0.5 * (beyond / (scale * self.width)) ** 2)

    def cosh_integral(self, eta_step: float, scale: float) -> float:
        """Return the whole energy in the centre-of-mass frame, over dE/d(eta_s) at midrapidity."""
        return eta_step * float(2 * self.factors(eta_step, scale) @ np.cosh(np.arange(0, MAX_ETA, eta_step)) - 1)

    def fit(self, central_energy: float, properties: Mapping[str, float], eta_step: float) -> tuple[float, str | None]:
        """Return the scale for an event with this dE/d(eta_s) [GeV], and its failure if it holds too much even so."""
        participants = properties.get("npart", MAX_PARTICIPANTS)
        brought = participants * self.sqrt_s / 2
        for scale in map(float, SCALES if self.narrows else [1.0]):
            energy = central_energy * self.cosh_integral(eta_step, scale)
            if energy <= MAX_SHARE * brought:
                break
        if not energy > brought:
            return scale, None
        who = f"its {participants:g} participants" if "npart" in properties else "two uranium nuclei"
        remedy = "" if self.narrows else "Remove initial.eta_flat and initial.eta_width, to have them fitted. "
        return scale, (
            f"The fireball holds {energy / 1000:.3g} TeV, more than the {brought / 1000:.3g} TeV that {who} bring at "
            f"collision.sqrt_s = {self.sqrt_s:g} GeV. {remedy}Check the normalisation."
        )
