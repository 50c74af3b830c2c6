"""Quadrature integrates a few emitters, which stand for all charged hadrons."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import kn

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.gas import Array, HadronGas
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.moments import Species, class_of

TEMPERATURES = np.geomspace(0.018, 0.25, 400)  # GeV, between which thermal densities are interpolated


@dataclass(frozen=True)
class Emitter:
    kind: Species
    mass: float  # GeV
    degeneracy: float
    sign: float  # +1 for fermions, -1 for bosons, 0 for Boltzmann statistics
    charges: Array | float = 0.0  # (B, Q, S), or their means in each element of the surface
    weights: Array | float = 1.0  # a factor for each element of the surface


def _hadrons() -> tuple[Array, Array, Array, Array]:
    """Return the class, the mass, the degeneracy and (B, Q, S) of each hadron."""
    rows = [
        (class_of(h.pdg_id, h.charge), h.mass, h.degeneracy, h.baryon_number, h.charge, h.strangeness)
        for h in hadron_table().hadrons
    ]
    kind, mass, degeneracy, *charges = np.array(rows).T
    return kind, mass, degeneracy, np.column_stack(charges)


def _one_state(mass: Array, temperature: Array | float) -> Array:
    """Return the Boltzmann density of one state at mu = 0 [1/fm^3]."""
    return np.asarray(mass**2 * temperature * kn(2, mass / temperature) / (2 * np.pi**2 * HBARC**3))


def _gauss_rule(mass: Array, density: Array) -> tuple[Array, Array]:
    """Return two masses and their densities, which give exactly the yield of anything that is cubic in the mass."""
    power_sums = density @ np.vander(mass, 4, increasing=True)
    linear, constant = np.linalg.solve([power_sums[1::-1], power_sums[2:0:-1]], -power_sums[2:])
    nodes: Array = np.roots([1, linear, constant]).astype(float)
    return nodes, np.asarray(np.linalg.solve(np.array([[1, 1], nodes]), power_sums[:2]), float)


def of_isotherm(temperature: float) -> list[Emitter]:
    """Return pions, kaons and protons with their antiparticles, and two masses for all other charged hadrons."""
    (kinds, mass, degeneracy, charges), emitters = _hadrons(), []
    for kind in (Species.PION, Species.KAON, Species.PROTON):
        one = int(np.argmax(kinds == kind))
        emitters.append(Emitter(kind, mass[one], 2 * degeneracy[one], 1 if charges[one, 0] else -1))
    others = kinds == Species.OTHER
    nodes, shares = _gauss_rule(mass[others], HadronGas(temperature).densities[others])
    states = shares / _one_state(nodes, temperature)
    return emitters + [Emitter(Species.OTHER, m, g, 0) for m, g in zip(nodes, states, strict=True)]


def of_local_gases(level: float, temperatures: Array, alphas: Array) -> Iterator[Emitter]:
    """Yield pions, kaons and protons of each charge, and two masses each for the other mesons, baryons and antibaryons.

    The two masses are chosen at the temperature `level`. Their weights give each element the yield and the mean mass
    of its own temperature and `alphas`, which are (mu_B, mu_Q, mu_S) / T.
    """
    kinds, mass, degeneracy, charges = _hadrons()
    for one in np.flatnonzero((kinds >= 0) & (kinds != Species.OTHER)):
        yield Emitter(Species(kinds[one]), mass[one], degeneracy[one], 1 if charges[one, 0] else -1, charges[one])

    for baryon in (-1, 0, 1):
        own = (kinds == Species.OTHER) & (charges[:, 0] == baryon)
        densities = degeneracy[own] * _one_state(mass[own], TEMPERATURES[:, None])
        nodes, _ = _gauss_rule(mass[own], degeneracy[own] * _one_state(mass[own], level))
        families, family = np.unique(charges[own], axis=0, return_inverse=True)
        members, fugacities = np.eye(len(families))[family], np.exp(alphas @ families.T)
        in_all = fugacities * _at(temperatures, densities @ members / densities.sum(axis=1, keepdims=True))
        mean_charges = in_all @ families / in_all.sum(axis=1, keepdims=True)
        for node, other in (nodes, nodes[::-1]):
            states = densities * (mass[own] - other) / (node - other) / _one_state(node, TEMPERATURES[:, None])
            weights = np.sum(fugacities * _at(temperatures, states @ members), axis=1)
            weights *= np.exp(-np.sum(alphas * mean_charges, axis=1))  # which its own chemical potential gives back
            yield Emitter(Species.OTHER, node, 1.0, 0, mean_charges, weights)


def _at(temperatures: Array, table: Array) -> Array:
    """Return the columns of a table whose rows are at TEMPERATURES."""
    return np.column_stack([np.interp(temperatures, TEMPERATURES, column) for column in table.T])
