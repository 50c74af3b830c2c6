"""The TRENTo model (Moreland, Bernhard and Bass, PRC 92, 011901 (2015)) is built here from a study's keys."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from scipy.optimize import brentq
from scipy.special import exp1

from hydrotui_engine.errors import InputError
from hydrotui_engine.stages.initial.library import find_nucleus
from hydrotui_engine.stages.initial.nuclei import Configurations, Nucleus, WoodsSaxon
from hydrotui_engine.stages.initial.nucleus_settings import Nuclei
from hydrotui_engine.stages.initial.settings import Collision, InitialSettings
from hydrotui_engine.stages.initial.substructure import Substructure, fitted_opacity

# In nucleon widths, as in the trento program: where a nucleon's thickness is cut, and how far pairs collide.
THICKNESS_CUT = 5.0
COLLISION_REACH = 6.0
_CONSTITUENT_REACH = 4.0  # how far a grid allows for a constituent to stray, in its rms offsets


@dataclass(frozen=True)
class Trento:
    """A model holds everything that decides a minimum-bias event, given its random stream."""

    nuclei: tuple[Nucleus, Nucleus]  # projectile, target
    p: float
    k: float
    width: float  # fm
    cross_section: float  # fm^2
    opacity: float  # a pair at distance d collides with probability 1 - exp(-opacity exp(-d^2 / 4 width^2))
    substructure: Substructure | None = None  # with it, that Gaussian is a mean over pairs of constituents
    q: float = 1.0  # the power of the generalised mean, in 1/fm^2, that is T_R

    @property
    def deposit_width(self) -> float:
        """The width of the Gaussians that make up the thickness [fm]."""
        return self.substructure.width if self.substructure else self.width

    @property
    def is_weighted(self) -> bool:
        return any(isinstance(nucleus, Configurations) and nucleus.weights is not None for nucleus in self.nuclei)

    @property
    def b_max(self) -> float:
        """The largest impact parameter drawn [fm]."""
        return self.nuclei[0].radius + self.nuclei[1].radius + COLLISION_REACH * self.width

    @property
    def half_size(self) -> float:
        """Any event fits in a square with twice this side [fm].

        For p <= 0, T_R vanishes outside either nucleus. For p > 0 it also covers the nucleons that it hits.
        """
        widths = THICKNESS_CUT + (COLLISION_REACH if self.p > 0 else 0.0) + 1.0  # one to spare
        size = min(nucleus.extent for nucleus in self.nuclei) + widths * self.width
        if nucleon := self.substructure:
            size += _CONSTITUENT_REACH * nucleon.spread - THICKNESS_CUT * (self.width - nucleon.width)
        return size

    @property
    def participants_half_size(self) -> float:
        """T_A and T_B each fit in a square with twice this side [fm]."""
        small, large = sorted(nucleus.extent for nucleus in self.nuclei)
        return self.half_size + (0.0 if self.p > 0 else min(large - small, COLLISION_REACH * self.width))

    def identity(self) -> dict[str, Any]:
        """Return all that sets this model apart from others."""
        nucleon = self.substructure
        inside = {"constituents": nucleon.count, "constituent_width": nucleon.width} if nucleon else {}
        return {
            "projectile": self.nuclei[0].identity(),
            "target": self.nuclei[1].identity(),
            "p": self.p,
            "k": self.k,
            "nucleon_width": self.width,
            "cross_section": self.cross_section,
            "b_max": round(self.b_max, 6),
            **inside,
            **({"q": self.q} if self.q != 1 else {}),
        }


def trento_model(collision: Collision, initial: InitialSettings, nuclei: Nuclei = None) -> Trento:
    """Find the nuclei and fit the cross section. Raises InputError where that cannot be done."""
    projectile, target = find_nuclei(collision, initial, nuclei)
    if collision.mass_number not in (None, projectile.mass_number, target.mass_number):
        raise InputError(
            f"collision.mass_number = {collision.mass_number}, but the nuclei have {projectile.mass_number} "
            f"and {target.mass_number} nucleons. Remove it: only a raw file whose name gives none needs it."
        )
    sigma, width = collision.sigma_nn, initial.nucleon_width
    opacity, nucleon = _opacity(sigma, width), None
    if initial.constituents > 1:
        nucleon = Substructure(initial.constituents, initial.constituent_width or width, width)
        opacity = fitted_opacity(nucleon, sigma, COLLISION_REACH * width)
    return Trento((projectile, target), initial.p, initial.k, width, sigma, opacity, nucleon, initial.q)


def find_nuclei(collision: Collision, initial: InitialSettings, nuclei: Nuclei = None) -> Iterator[Nucleus]:
    """Yield the projectile and the target."""
    for role in ("projectile", "target"):
        try:
            nucleus = find_nucleus(getattr(collision, role), collision.mass_number, nuclei)
        except InputError as error:
            raise InputError(f"collision.{role}: {error}") from None
        if isinstance(nucleus, WoodsSaxon):
            nucleus = replace(nucleus, hard_core=max(nucleus.hard_core, initial.min_distance))
        yield nucleus


def effective_share(nuclei: Iterable[Nucleus]) -> float:
    """Return the share of a sample of events that is left as effective size by the configurations' weights."""
    return math.prod(nucleus.effective_share for nucleus in nuclei if isinstance(nucleus, Configurations))


def _opacity(cross_section: float, width: float) -> float:
    """Solve for the opacity at which the collision probability integrates to the cross section."""
    reach = COLLISION_REACH**2 / 4

    def excess(log_opacity: float) -> float:
        integral = reach + exp1(math.exp(log_opacity)) - exp1(math.exp(log_opacity - reach))
        return float(4 * math.pi * width**2 * integral - cross_section)

    if excess(12.0) <= 0:
        least = math.sqrt(cross_section / math.pi) / COLLISION_REACH + 0.01
        raise InputError(
            f"Nucleons of initial.nucleon_width = {width:g} fm are too small to have a cross section of "
            f"{cross_section:.3g} fm^2. Use a width of at least {least:.2f} fm."
        )
    return math.exp(brentq(excess, -10.0, 12.0))
