"""Delta-f is the viscous correction to the hadrons' distribution, in the rest frame of the fluid.

    f = f0 + df,    df = f0 (1 +- f0) [shear p_i p_j pi^ij + bulk Pi (p^2 / (3 E) - cs2 E)],    |df| <= f0

The shear term is the 14-moment one. The bulk term is the relaxation-time form of Paquet et al., PRC 93,
044906 (2016), normalised on our own hadron gas, so that it carries the pressure Pi and no energy.
"""

import functools
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hydrotui_engine.constants import HBARC
from hydrotui_engine.errors import InputError
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.surface_layout import DeviceSurfaces

Number = TypeVar("Number")


class DeltaF(NamedTuple, Generic[Number]):
    """These are the coefficients of the formula above; zero where a correction is off."""

    inverse_temperature: Number  # 1/GeV
    shear: Number  # fm^3/GeV^3
    bulk: Number  # fm^3/GeV^2
    cs2: Number  # of the hadron gas


def delta_f(settings: FreezeoutSettings, surfaces: DeviceSurfaces) -> DeltaF[float]:
    """Return the coefficients for these surfaces."""
    if surfaces.baryon_density is not None:
        raise InputError("The surface has a net baryon density, and hadrons are made only at zero chemical potential.")
    temperature, enthalpy = settings.temperature, surfaces.energy_density + surfaces.pressure
    cs2, bulk = _bulk_coefficients(temperature)
    shear = 1 / (2 * temperature**2 * enthalpy)
    return DeltaF(1 / temperature, shear * settings.delta_f, bulk * settings.delta_f_bulk, cs2)


@functools.cache
def _bulk_coefficients(temperature: float) -> tuple[float, float]:
    hadrons = hadron_table().hadrons
    mass, degeneracy, sign = np.array([(h.mass, h.degeneracy, 1 if h.fermion else -1) for h in hadrons]).T[..., None]
    nodes, weights = np.polynomial.legendre.leggauss(96)
    p, dp = 20 * temperature * (nodes + 1), 20 * temperature * weights
    energy = np.hypot(mass, p)
    f0 = 1 / (np.exp(energy / temperature) + sign)
    measure = degeneracy * p**2 * dp / (2 * np.pi**2 * HBARC**3) * f0 * (1 - sign * f0)
    cs2 = float(np.sum(measure * p**2 / 3) / np.sum(measure * energy**2))
    return cs2, float(1 / np.sum(measure * (p**2 / (3 * energy) - cs2 * energy) ** 2))
