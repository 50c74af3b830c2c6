"""The three-dimensional initial state has shapes along the beam that are the same in every event, and its checks."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.stages.initial.longitudinal_settings import Longitudinal
from hydrotui_engine.stages.initial.trento import find_nuclei

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

NUCLEAR_RADIUS = 1.09  # fm, times A^(1/3): 6.34 fm for gold
_LEAST_PLANES = 5  # between midrapidity and the beam
_GOOD_PLANES = 10


class Shapes(NamedTuple):
    """Each array has a value for each plane of the hydro."""

    eta: NDArray[np.float64]  # in the frame of the nucleon pair
    projectile_fragment: NDArray[np.float64]  # tau e for a unit of E + Pz
    target_fragment: NDArray[np.float64]  # and for a unit of E - Pz
    projectile_baryons: NDArray[np.float64]  # tau n for one baryon
    target_baryons: NDArray[np.float64]


def shapes(model: Longitudinal, physics: "Physics") -> Shapes:
    """Return the shapes, each normalised on the grid."""
    collision, step, planes = physics.collision, physics.hydro.eta_step, physics.initial_planes
    eta = step * (np.arange(planes) - planes // 2) - physics.frame_rapidity
    end, beam = model.eta_max(collision.sqrt_s), collision.beam_rapidity

    def fragment(along: NDArray[np.float64]) -> NDArray[np.float64]:
        depth = np.maximum(end - along, 0.0)  # -ln x
        shape = depth**model.fragment_alpha * np.exp(-(model.fragment_beta + 1) * depth - 2 * np.exp(-along))
        return np.asarray(shape / (step * shape @ np.exp(along)))

    def baryons(along: NDArray[np.float64]) -> NDArray[np.float64]:
        loss, order = np.clip(beam - along, 0.0, 2 * beam), (model.baryon_loss / model.baryon_spread) ** 2
        relative = loss / model.baryon_loss  # a gamma distribution, which ends at the other beam
        shape = (relative * np.exp(1 - relative)) ** (order - 1) * np.exp(-relative) * (1 - (loss / (2 * beam)) ** 4)
        return np.asarray(shape / (step * shape.sum()))

    return Shapes(eta, fragment(eta), fragment(-eta), baryons(eta), baryons(-eta))


def passing_time(physics: "Physics") -> float:
    """Return the time [fm] in which the two contracted nuclei pass through each other."""
    nuclei = find_nuclei(physics.collision, physics.initial, physics.nuclei)
    radii = sum(NUCLEAR_RADIUS * math.cbrt(nucleus.mass_number) for nucleus in nuclei)
    return radii / math.sinh(physics.collision.beam_rapidity)


def require_consistent(physics: "Physics") -> None:
    """Refuse settings under which the three-dimensional initial state cannot be made."""
    if physics.longitudinal is None:
        return
    if physics.hydro.baryons and physics.initial.dnch_deta is not None:
        raise InputError(
            "initial.dnch_deta is tuned on boost-invariant events, which have no net baryons, so it cannot serve "
            "hydro.baryons = true. Give initial.norm in its place, or leave both to a tune."
        )
    step, beam = physics.hydro.eta_step, physics.collision.beam_rapidity
    if step > beam / _LEAST_PLANES:
        raise InputError(
            f"hydro.eta_step = {step:g} is too coarse for a beam rapidity of {beam:.2f}. Use at most "
            f"{_rounded_down(beam / _LEAST_PLANES):g}, and better {_rounded_down(beam / _GOOD_PLANES):g}."
        )


def longitudinal_warnings(physics: "Physics") -> list[str]:
    """Return the keys that have no effect, and what strains the model."""
    initial, hydro, beam = physics.initial, physics.hydro, physics.collision.beam_rapidity
    found = []
    if physics.longitudinal is None:
        if initial.longitudinal:
            found.append("initial.longitudinal only makes norm T_R into tau e without hydro.dimensions = 3.")
        if physics.collision.rapidity_shift:
            found.append("collision.rapidity_shift has no effect without initial.longitudinal in (3+1)D.")
        if hydro.baryons and initial.model == "trento":
            found.append("hydro.baryons has no effect without hydro.dimensions = 3: nothing deposits net baryons.")
        return found
    for name in ("eta_flat", "eta_width"):
        if getattr(initial, name) is not None:
            found.append(f"initial.{name} has no effect: initial.longitudinal takes the place of the plateau.")
    if hydro.eta_step > beam / _GOOD_PLANES:
        found.append(
            f"hydro.eta_step = {hydro.eta_step:g} is coarse for a beam rapidity of {beam:.2f}. "
            f"Use {_rounded_down(beam / _GOOD_PLANES):g} or less."
        )
    if (tau := physics.preequilibrium.end(physics)) < (passing := passing_time(physics)):
        name = "hydro.tau0" if tau == hydro.tau0 else "preequilibrium.time"
        found.append(
            f"The hydro starts at {tau:g} fm, but the nuclei take {passing:.2f} fm to pass through each other, so the "
            f"fluid starts denser than it can be. Raise {name} to that time."
        )
    return found


def _rounded_down(step: float) -> float:
    return math.floor(100 * step) / 100
