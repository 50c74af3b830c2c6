"""The `[initial.longitudinal]` table spreads the participants' energy, momentum and baryons along the beam."""

import math
from typing import Self

from pydantic import model_validator

from hydrotui_engine.config.section import Section, key


class Longitudinal(Section):
    """This table shapes the fireball and two fragments of TRENTo-3D (Soeder, Ke, Paquet and Bass, arXiv:2306.08665)."""

    width: float = key(0.6, "Gaussian width of the fireball in eta_s, over the beam rapidity", ge=0.1, le=2)
    flatness: float = key(1.0, "power of the Gaussian's exponent; above 1 the fireball has a flatter top", ge=0.5, le=4)
    shift: float = key(0.7, "the fireball's centre, over the rapidity of the local centre of mass", ge=0, le=1.5)
    transverse_mass: float = key(
        0.7, "matter reaches to eta_s = acosh(sqrt_s / (2 transverse_mass))", unit="GeV", ge=0.1, le=0.9
    )
    fragment_alpha: float = key(3.0, "power of -ln x in a fragment; more moves it towards midrapidity", ge=1, le=12)
    fragment_beta: float = key(0.19, "power of x in a fragment, less 1; more moves it towards the beam", ge=-0.9, le=4)
    baryon_loss: float = key(2.4, "mean rapidity that a baryon loses, at high energy", ge=0.3, le=5)
    baryon_spread: float = key(1.4, "standard deviation of that loss; less than baryon_loss", ge=0.2, le=3)

    def eta_max(self, sqrt_s: float) -> float:
        """Return the rapidity of a parton that takes all of a nucleon's momentum, at this energy [GeV]."""
        return math.acosh(sqrt_s / (2 * self.transverse_mass))

    @model_validator(mode="after")
    def _baryons_vanish_at_the_beam(self) -> Self:
        if self.baryon_spread >= self.baryon_loss:
            raise ValueError(
                f"baryon_spread = {self.baryon_spread:g} must be less than baryon_loss = {self.baryon_loss:g}, or most "
                "baryons would lose no rapidity: lower the first, or raise the second"
            )
        return self
