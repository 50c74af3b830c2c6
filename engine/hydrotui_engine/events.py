"""The record of one collision that has gone through the whole chain."""

import math
from dataclasses import dataclass, field
from typing import Any, TypedDict

from hydrotui_engine.moments import Moments
from hydrotui_engine.states.film import Viewer
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface


@dataclass(frozen=True)
class Diagnostics:
    """The measures by which an event is judged to be sound."""

    tau_start: float  # fm, the first time evolved from
    lifetime: float  # fm, the latest time on the freeze-out surface; tau_start if nothing was hot
    energy_balance: float  # (energy through the surface + longitudinal work) / initial hot energy - 1
    regulated_share: float  # share of the hot four-volume in which the viscous stress was scaled down
    edge_distance: float  # fm, the least distance of hot matter from the transverse edge of the grid
    regrids: int  # times the event was started again on a larger grid
    cell_updates: int  # full time steps of one cell, summed
    # The rest are NaN where they were not measured.
    shear_inverse_reynolds: float = math.nan  # sqrt(pi:pi) / P, averaged over the surface's comoving volume
    bulk_inverse_reynolds: float = math.nan  # |Pi| / P, likewise
    negative_pressure_share: float = math.nan  # of the surface's size |dSigma|, where P + Pi < 0
    knudsen: float = math.nan  # the shear relaxation time at freeze-out, over the lifetime
    plateau_scale: float = math.nan  # the factor by which eta_flat and eta_width were narrowed
    hadron_energy_balance: float = math.nan  # energy of the hadrons / energy through the surface - 1
    hadron_energy_error: float = math.nan  # its sampling noise


@dataclass(frozen=True)
class Event:
    """Event `index` of a study. It has either `moments` or a `failure`."""

    index: int
    initial: dict[str, float]  # b, npart, mult, ecc2, ...; a grid from a file has only some
    diagnostics: Diagnostics
    moments: Moments | None
    failure: str | None = None  # the time, the place and advice
    surface: Surface | None = None  # only on request
    particles: Particles | None = None  # only on request
    origin: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)  # its source's `describe()`


class Extras(TypedDict, total=False):
    """What `Chain.run` gives only on request. Whatever wraps a chain hands these on as they are."""

    keep_surface: bool
    keep_particles: bool
    viewer: Viewer | None
