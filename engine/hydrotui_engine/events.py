"""An `Event` holds all that is known of one collision that has gone through the chain."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

from hydrotui_engine.moments import Moments
from hydrotui_engine.states.film import Viewer
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface


@dataclass(frozen=True)
class Diagnostics:
    """Diagnostics are the measures by which an event is judged to be sound. One that was not measured is NaN."""

    tau_start: float = math.nan  # fm, the first time evolved from
    lifetime: float = math.nan  # fm, the latest time on the freeze-out surface; tau_start if nothing was hot
    energy_balance: float = math.nan  # (energy through the surface + longitudinal work) / initial hot energy - 1
    regulated_share: float = math.nan  # share of the hot four-volume in which the viscous stress was scaled down
    edge_distance: float = math.nan  # fm, the least distance of hot matter from the transverse edge of the grid
    regrids: int = 0  # times the event was started again on a larger grid
    cell_updates: int = 0  # full time steps of one cell, summed
    shear_inverse_reynolds: float = math.nan  # sqrt(pi:pi) / P, averaged over the surface's comoving volume
    bulk_inverse_reynolds: float = math.nan  # |Pi| / P, likewise
    negative_pressure_share: float = math.nan  # of the surface's size |dSigma|, where P + Pi < 0
    knudsen: float = math.nan  # the shear relaxation time at freeze-out, over the lifetime
    plateau_scale: float = math.nan  # the factor by which eta_flat and eta_width were narrowed
    hadron_energy_balance: float = math.nan  # energy of the hadrons / energy through the surface - 1
    hadron_energy_error: float = math.nan  # its sampling noise
    hadron_baryon_balance: float = math.nan  # net baryons of the hadrons / those through the surface - 1
    hadron_baryon_error: float = math.nan  # its sampling noise
    backflow: float = math.nan  # share of energy that the sampler thinned away for negative p.dSigma and clipping
    collisions: float = math.nan  # in the cascade, for each thermal hadron
    charge_change: float = math.nan  # 1 if the afterburner changed baryon number, strangeness or charge, else 0
    surface_volume: float = math.nan  # fm^3, the integral of u.dSigma
    surface_energy: float = math.nan  # GeV, the integral of T^{tau mu} dSigma_mu
    missed_momentum: float = math.nan  # the error of the flux where hadrons cannot carry Pi, over e surface_volume
    cold_share: float = math.nan  # of the energy at tau_start, in matter that is too cold for the hydro
    # The rest need baryons, a corona or a start with planes of its own. Energies are in the frame of eta_s = 0.
    start_energy_balance: float = math.nan  # energy of the fluid at tau_start / that of the initial state - 1
    start_baryon_balance: float = math.nan  # likewise, of net baryons
    total_energy_balance: float = math.nan  # (energy through the surface and corona + lost) / that at tau_start - 1
    baryon_balance: float = math.nan  # likewise, of net baryons
    corona_share: float = math.nan  # of the energy at tau_start, in the corona, if that makes hadrons
    lost_energy_share: float = math.nan  # of the energy at tau_start, in cold matter that makes no hadrons
    lost_baryon_share: float = math.nan  # likewise, of net baryons
    surface_baryons: float = math.nan  # the integral of N.dSigma
    off_table_baryons: float = math.nan  # net baryons in cold cells beyond the equation of state, mean over the run

    def __eq__(self, other: object) -> bool:
        """Compare the measures. Two that were both not measured are equal."""
        return isinstance(other, Diagnostics) and self._measured() == other._measured()

    def __hash__(self) -> int:
        return hash(self._measured())

    def _measured(self) -> tuple[tuple[str, float], ...]:
        return tuple((name, value) for name, value in vars(self).items() if not math.isnan(value))


@dataclass(frozen=True)
class Event:
    """An event is collision number `index` of a study. It has either `moments` or a `failure`."""

    index: int
    initial: dict[str, float] = field(default_factory=dict)  # b, npart, mult, ecc2, ...; a file has only some
    diagnostics: Diagnostics = Diagnostics()
    moments: Moments | None = None
    failure: str | None = None  # the time, the place and advice
    surface: Surface | None = None  # only on request
    particles: Particles | None = None  # only on request
    origin: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)  # its source's `describe()`

    @property
    def weight(self) -> float:
        """This is its weight among the events of its run. It is negative for some nuclear configurations."""
        return self.initial.get("weight", 1.0)


class Extras(TypedDict, total=False):
    """Extras are the options of `Chain.run`, each off by default."""

    keep_surface: bool
    keep_particles: bool
    sums: Collection[str]  # names of accumulators
    viewer: Viewer | None  # is given the film of the first event
    share: bool  # take from the last run every stage's result that is the same under the present physics
    after_hydro: Mapping[int, Event] | None  # start from the surfaces of these events, which had the same hydro
