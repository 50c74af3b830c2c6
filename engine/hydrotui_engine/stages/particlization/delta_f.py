"""Delta-f is the viscous correction to the hadrons' distribution, in the rest frame of the fluid.

    f = f0 + df,    df = f0 (1 +- f0) [shear p_i p_j pi^ij + bulk Pi (p^2 / (3 E) - cs2 E)],    |df| <= f0

The shear term is the 14-moment one. The bulk term is the relaxation-time form of Paquet et al., PRC 93,
044906 (2016), normalised on our own hadron gas, so that it carries the pressure Pi and no energy.

Where elements have gases of their own, `local_gas` has the coefficients. The bulk term then also carries no B, Q or S,
and the term ((B + a Q + b S) / E - c) p.q / kappa carries the diffusion current. It is that of Denicol et al., PRC 98,
034916 (2018), who have a = b = 0. Here they give strangeness no current, and charge 0.4 q, as in the fluid.
"""

import functools
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hydrotui_engine.hadrons.gas import Array, HadronGas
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
    gas = settings.gas(surfaces.temperature, surfaces.energy_density)
    cs2, bulk = _bulk_coefficients(gas)
    shear = 1 / (2 * gas.temperature**2 * (surfaces.energy_density + surfaces.pressure))
    return DeltaF(1 / gas.temperature, shear * settings.delta_f, bulk * settings.delta_f_bulk, cs2)


def carried_by_bulk_term(gas: HadronGas, bulk_pressures: Array) -> tuple[Array, Array]:
    """Return the energy density and the pressure that the bulk term adds, once it is clipped [GeV/fm^3]."""
    (_, p, energy, hadrons, enhancement), (cs2, coefficient) = gas.phase_space, _bulk_coefficients(gas)
    slopes = coefficient * enhancement * (p**2 / (3 * energy) - cs2 * energy)
    # The clipped term depends on a node only through its slope, so nodes of nearly one slope are summed first.
    group = np.digitize(slopes, np.sinh(np.linspace(-6, 6, 400)) / (10 * gas.pressure)).ravel()
    carried = []
    for weights in (hadrons * energy, hadrons * p**2 / (3 * energy)):
        total, first_moment = (np.bincount(group, each.ravel()) for each in (weights, weights * slopes))
        carried.append(np.clip(np.outer(bulk_pressures, first_moment), -total, total).sum(axis=1))
    return carried[0], carried[1]


@functools.lru_cache(maxsize=16)
def _bulk_coefficients(gas: HadronGas) -> tuple[float, float]:
    _, p, energy, hadrons, enhancement = gas.phase_space
    measure = hadrons * enhancement
    cs2 = float(np.sum(measure * p**2 / 3) / np.sum(measure * energy**2))
    return cs2, float(1 / np.sum(measure * (p**2 / (3 * energy) - cs2 * energy) ** 2))
