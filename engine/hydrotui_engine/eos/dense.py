"""A dense equation of state gives the state of matter as a function of its energy and net baryon densities."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hydrotui_engine.eos.equation import Array, EquationOfState


class DenseState(NamedTuple):
    """These arrays have one shape. The chemical potentials and dP/dn are odd in n, and the others even."""

    pressure: Array  # GeV/fm^3
    temperature: Array  # GeV
    mu_b: Array  # GeV
    mu_q: Array  # GeV
    mu_s: Array  # GeV
    cs2: Array  # the squared speed of sound, dP/de + n/(e + P) dP/dn
    dp_de: Array  # at constant n
    dp_dn: Array  # at constant e [GeV]


class DenseEquationOfState(ABC):
    """This is matter with n_S = 0 and n_Q = `charge_per_baryon` n, for which e + P = T s + mu_B n + mu_Q n_Q.

    Functions take e [GeV/fm^3] and n [1/fm^3] of any shapes that broadcast, and give NaN where |n| > max_density(e).
    """

    def __init__(self, at_zero_density: EquationOfState, charge_per_baryon: float) -> None:
        self.name = at_zero_density.name
        self.at_zero_density = at_zero_density
        self.charge_per_baryon = charge_per_baryon

    @abstractmethod
    def max_density(self, energy: ArrayLike) -> Array:
        """Return the largest |n| [1/fm^3] at an energy density [GeV/fm^3]."""

    @abstractmethod
    def _inside(self, e: Array, n: Array) -> tuple[Array, ...]:
        """Return P, T, mu_B, mu_Q, mu_S, dP/de and dP/dn for rows of e > 0 and 0 <= n <= max_density(e)."""

    def state(self, energy: ArrayLike, density: ArrayLike) -> DenseState:
        """Return the state. That of the vacuum, e = n = 0, is all zeros."""
        e, n = np.broadcast_arrays(np.asarray(energy, float), np.asarray(density, float))
        inside = (e > 0) & (np.abs(n) <= self.max_density(e) * (1 + 1e-12))  # n may be rounded from the limit
        values = np.full((len(DenseState._fields), *e.shape), np.where((e <= 0) & (n == 0), 0.0, np.nan))
        e, n, sign = e[inside], np.abs(n[inside]), np.sign(n[inside])
        p, t, mu_b, mu_q, mu_s, dp_de, dp_dn = self._inside(e, n)
        cs2 = dp_de + n / (e + p) * dp_dn
        values[:, inside] = p, t, sign * mu_b, sign * mu_q, sign * mu_s, cs2, dp_de, sign * dp_dn
        return DenseState(*map(np.asarray, values))

    def energy_at_entropy(self, entropy: ArrayLike, density: ArrayLike) -> Array:
        """Return e at s and n [1/fm^3]. Newton's method, with ds/de = 1/T, rises from the least e that holds n."""
        s, n = np.broadcast_arrays(np.asarray(entropy, float), np.asarray(density, float))
        energy, filled = np.zeros(s.shape), s > 0
        s, n, ladder = s[filled], n[filled], np.geomspace(1e-20, 1e6, 4000)
        least = 1.001 * np.interp(np.abs(n), self.max_density(ladder), ladder)
        e = np.maximum(least, self.at_zero_density.energy_at_entropy(s))
        for _ in range(6):
            state = self.state(e, n)
            e = state.temperature * s - state.pressure + (state.mu_b + self.charge_per_baryon * state.mu_q) * n
        energy[filled] = e
        return energy

    def entropy(self, energy: ArrayLike, density: ArrayLike) -> Array:
        """Return s [1/fm^3]."""
        state = self.state(energy, density)
        chemical = (state.mu_b + self.charge_per_baryon * state.mu_q) * np.asarray(density)
        heat = np.maximum(energy, 0) + state.pressure - chemical
        return np.asarray(heat / np.where(state.temperature == 0, 1, state.temperature))
