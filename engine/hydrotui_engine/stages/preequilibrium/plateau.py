"""In (3+1)D each event gets a plateau along the beam, held to the energy that its participants bring."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.kernels.device import DeviceArray
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import MAX_ETA, Plateau

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

MAX_PARTICIPANTS = 2 * 238  # for a grid that does not say how many it has
MAX_SHARE = 0.9  # of the participants' energy, in a default plateau; the leading baryons keep at least the rest
ROUNDING = 1e-4  # a three-dimensional initial state holds all of that energy
SCALES = np.linspace(1, 0.5, 51).tolist()  # by which a default plateau may be narrowed


def fit_plateaus(physics: "Physics", tau: float, row_sums: DeviceArray, batch: Batch) -> list[Plateau]:
    """Return each event's plateau, from the sums [event, plane, row] of T^{tau tau}. One that holds too much fails."""
    plateaus, scales = [physics.plateau] * len(batch.events), [1.0] * len(batch.events)
    if physics.hydro.dimensions == 3:
        by_plane = tau * physics.hydro.step**2 * row_sums.to_numpy().sum(axis=2, dtype=float)
        fits = (
            _fit(physics, each, event.initial.get("npart")) for each, event in zip(by_plane, batch.events, strict=True)
        )
        plateaus, scales, failures = map(list, zip(*fits, strict=True))
        batch.record("failure", failures)
    batch.diagnose([{"plateau_scale": scale} for scale in scales])
    return plateaus


def _fit(
    physics: "Physics", by_plane: NDArray[np.float64], participants: float | None
) -> tuple[Plateau, float, str | None]:
    """Return an event's plateau and scale from its dE/d(eta_s) [GeV], and its failure if it holds too much."""
    step, sqrt_s, usual = physics.hydro.eta_step, physics.collision.sqrt_s, physics.plateau
    narrows = physics.initial.eta_flat is None and physics.initial.eta_width is None
    brought, planes = (participants or MAX_PARTICIPANTS) * sqrt_s / 2, len(by_plane)
    if planes > 1:
        plateau, scale = Plateau.of_planes(planes, step), 1.0
        energy = step * by_plane @ np.cosh(step * (np.arange(planes) - planes // 2))
    else:
        for scale in SCALES if narrows else [1.0]:
            plateau = Plateau(scale * usual.flat, scale * usual.width)
            energy = by_plane[0] * step * (2 * plateau.factors(step) @ np.cosh(np.arange(0, MAX_ETA, step)) - 1)
            if energy <= MAX_SHARE * brought:
                break
    if not energy > brought * math.exp(abs(physics.collision.rapidity_shift or 0.0)) * (1 + ROUNDING):
        return plateau, scale, None
    who = f"its {participants:g} participants" if participants else "two uranium nuclei"
    remedy = "" if narrows else "Remove initial.eta_flat and initial.eta_width, to have them fitted. "
    failure = (
        f"The fireball holds {energy / 1000:.3g} TeV, more than the {brought / 1000:.3g} TeV that {who} bring at "
        f"collision.sqrt_s = {sqrt_s:g} GeV. {remedy}Check the normalisation."
    )
    return plateau, scale, failure
