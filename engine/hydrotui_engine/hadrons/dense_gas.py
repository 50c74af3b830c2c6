"""This is the hadron gas with net baryons, no net strangeness, and the charge per baryon of a heavy nucleus."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.gas import Array, mass_spectrum
from hydrotui_engine.hadrons.table import hadron_table

CHARGE_PER_BARYON = 0.4  # Z/A of gold and lead
TEMPERATURES = np.geomspace(0.0007, 0.3, 28)  # GeV: each has a Gauss rule, which serves those nearest to it
LEVELS = 32  # in a Gauss rule: degenerate nucleons need so many for second derivatives to be smooth
TOLERANCE = 1e-10  # on the logarithm of each density
MAX_ITERATIONS = 40
BATCH = 128  # states whose levels fit in a processor's cache


class GasState(NamedTuple):
    """These arrays have one shape, and are NaN where there is no such gas."""

    temperature: Array  # GeV
    mu_b: Array  # GeV
    mu_q: Array  # GeV
    mu_s: Array  # GeV
    energy_density: Array  # GeV/fm^3
    baryon_density: Array  # 1/fm^3
    pressure: Array  # GeV/fm^3
    entropy_density: Array  # 1/fm^3


class Levels(NamedTuple):
    """All hadrons of one B, Q and S make a family, whose states a few energy levels stand for."""

    charges: Array  # (family, 3): B, Q - 0.4 B and S, of which the last two vanish in the gas as a whole
    sign: Array  # (family, 1): +1 for fermions, -1 for bosons
    energy: Array  # (temperature, family, level) [GeV]
    states: Array  # (temperature, family, level) [1/fm^3]


@cache
def _levels(widths: bool) -> Levels:
    """Make Gauss rules in energy for each family's Boltzmann distribution (Golub and Welsch's method)."""
    spectrum = mass_spectrum(widths)
    of_hadrons = np.array([(h.baryon_number, h.charge, h.strangeness) for h in hadron_table().hadrons])
    families, family = np.unique(of_hadrons[spectrum.species], axis=0, return_inverse=True)
    nodes, weights = np.polynomial.legendre.leggauss(56)
    root, t = 5 * (nodes + 1), TEMPERATURES[:, None, None]  # the kinetic energy is T root^2
    energies, states = [], []
    for index in range(len(families)):
        mass, degeneracy = spectrum.mass[family == index, None], spectrum.states[family == index, None]
        energy = mass + t * root**2
        density = degeneracy * np.sqrt(energy**2 - mass**2) * energy * 10 * t * root * weights
        x = ((energy - mass.min()) / t).reshape(len(t), -1)
        boltzmann = density.reshape(x.shape) * np.exp(-x) / (2 * np.pi**2 * HBARC**3)
        level, share = _gauss_rules(x, boltzmann)
        energies.append(mass.min() + t[:, 0] * level)
        states.append(share * np.exp(level))
    b, q, s = families.T
    charges, sign = np.column_stack([b, q - CHARGE_PER_BARYON * b, s]), np.where(b == 0, -1.0, 1.0)
    return Levels(charges, sign[:, None], np.stack(energies, axis=1), np.stack(states, axis=1))


def _gauss_rules(x: Array, weights: Array) -> tuple[Array, Array]:
    """Shorten each row of nodes and weights to LEVELS, by Lanczos's recurrence."""
    total = weights.sum(axis=1, keepdims=True)
    jacobi = np.zeros((len(x), LEVELS + 1, LEVELS + 1))
    before, vector = np.zeros_like(x), np.sqrt(weights / total)
    for k in range(LEVELS):
        jacobi[:, k, k] = np.vecdot(vector, x * vector)
        following = (x - jacobi[:, k, k, None]) * vector - jacobi[:, k, k - 1, None] * before
        jacobi[:, k + 1, k] = np.linalg.norm(following, axis=1)
        before, vector = vector, following / jacobi[:, k + 1, k, None]
    nodes, vectors = np.linalg.eigh(jacobi[:, :-1, :-1])
    return nodes, total * vectors[:, 0] ** 2


class DenseGas:
    """This finds the temperature and chemical potentials of the gas, with n_S = 0 and n_Q = 0.4 n_B.

    Statistics are quantum, also where nucleons are degenerate. With `widths`, a resonance's mass is spread over
    its line shape. The unknowns, or multipliers, are 1/T and the three mu/T that go with `Levels.charges`.
    """

    def __init__(self, *, widths: bool = False) -> None:
        self._levels = _levels(widths)

    def matching(self, energy_density: ArrayLike, baryon_density: ArrayLike) -> GasState:
        """Return the gas that has these densities [GeV/fm^3 and 1/fm^3], at about 0.1 ms for each."""
        e, n = np.broadcast_arrays(np.asarray(energy_density, float), np.asarray(baryon_density, float))
        return self._solve(e, n, None)

    def compressed(self, energy_density: ArrayLike, temperature: ArrayLike) -> GasState:
        """Return the gas with so many baryons that it has this energy density [GeV/fm^3] at this temperature [GeV]."""
        e, t = np.broadcast_arrays(np.asarray(energy_density, float), np.asarray(temperature, float))
        return self._solve(e, e / (1 + e / 10), t)  # a guess of n

    def background(self, temperature: Array) -> tuple[Array, Array, Array]:
        """Return P, e [GeV/fm^3] and de/dT [1/fm^3] of neutral matter that a subclass adds to the hadrons."""
        return np.zeros_like(temperature), np.zeros_like(temperature), np.zeros_like(temperature)

    def _solve(self, e: Array, n: Array, temperature: Array | None) -> GasState:
        shape, e, n = e.shape, e.ravel(), n.ravel()
        found = np.empty((len(GasState._fields), e.size))
        with np.errstate(all="ignore"):  # where there is no gas, the search ends in NaN
            guess = self._guess(e, np.abs(n), None if temperature is None else temperature.ravel())
            for start in range(0, e.size, BATCH):
                part = slice(start, start + BATCH)
                found[:, part] = self._newton(guess[part], e[part], np.abs(n[part]), temperature is not None)
        state = GasState(*found.reshape(len(found), *shape))
        sign = np.sign(n).reshape(shape)
        return state._replace(
            mu_b=sign * state.mu_b,
            mu_q=sign * state.mu_q,
            mu_s=sign * state.mu_s,
            baryon_density=sign * state.baryon_density,
        )

    def _guess(self, e: Array, n: Array, temperature: Array | None) -> Array:
        """Return the multipliers of a Boltzmann gas in which only baryon number counts."""
        levels, log_t = self._levels, np.log(TEMPERATURES)
        baryons, mesons = levels.charges[:, 0] == 1, levels.charges[:, 0] == 0
        lightest = levels.energy[0, baryons].min()
        threshold = np.where(mesons, 0, lightest)[:, None]
        number = levels.states * np.exp((threshold - levels.energy) / TEMPERATURES[:, None, None])
        energy = np.sum(number * levels.energy, axis=2)
        of_mesons = np.log(energy[:, mesons].sum(axis=1) + self.background(TEMPERATURES)[1])
        count = number[:, baryons].sum(axis=(1, 2))
        per_baryon = energy[:, baryons].sum(axis=1) / count

        def log_pairs(x: Array) -> Array:
            return np.asarray(np.interp(x, log_t, np.log(2 * count)) - lightest * np.exp(-x))

        low, high = np.full_like(e, log_t[0]), np.full_like(e, log_t[-1])
        for _ in range(16):
            x = (low + high) / 2
            of_baryons = np.interp(x, log_t, per_baryon) * np.hypot(n, np.exp(log_pairs(x)))
            too_hot = np.exp(np.interp(x, log_t, of_mesons)) + of_baryons > e
            low, high = np.where(too_hot, low, x), np.where(too_hot, x, high)
        t = np.exp(low) if temperature is None else temperature
        ratio = np.log(n) - log_pairs(np.log(t))
        alpha = np.logaddexp(ratio, np.logaddexp(2 * ratio, 0) / 2)  # arsinh, from the logarithm
        return np.column_stack([1 / t, alpha, np.zeros_like(t), np.clip(alpha - 0.7 / t, 0, 0.3 / t)])

    def _newton(self, multipliers: Array, e: Array, n: Array, at_fixed_temperature: bool) -> Array:
        """Return the fields of GasState as rows, from a guess of the multipliers."""
        found = np.full((len(GasState._fields), len(e)), np.nan)
        left: NDArray[np.intp] = np.arange(len(e))
        for _ in range(MAX_ITERATIONS):
            error, slopes, state = self._errors(multipliers, e[left], n[left])
            if at_fixed_temperature:
                error[:, 1], slopes[:, 1] = 0, [1, 0, 0, 0]
            done = np.abs(error).max(axis=1) < TOLERANCE
            found[:, left[done]] = np.array(state)[:, done]
            going = ~done & (np.abs(np.linalg.det(slopes)) > 0)
            if not going.any():
                break
            left, multipliers = left[going], multipliers[going]
            step = -np.linalg.solve(slopes[going], error[going, :, None])[..., 0]
            multipliers = multipliers + step / np.maximum(1, np.abs(step[:, :1]) / (0.3 * multipliers[:, :1]))
        return found

    def _errors(self, multipliers: Array, e: Array, n: Array) -> tuple[Array, Array, GasState]:
        """Return how far e and the three charges are off, the derivatives of that, and the gas as it is.

        An error is the logarithm of a ratio, for a charge that of its positive to its negative carriers. That is
        nearly linear in the multipliers, even for the very few strange hadrons of a cold gas.
        """
        charges, sign, t = self._levels.charges, self._levels.sign, 1 / multipliers[:, 0]
        rule = np.searchsorted(np.sqrt(TEMPERATURES[1:] * TEMPERATURES[:-1]), t)
        energy, states = self._levels.energy[rule], self._levels.states[rule]
        exponent = (multipliers[:, 1:] @ charges.T)[..., None] - energy / t[:, None, None]
        boltzmann = np.exp(np.maximum(exponent, -600))  # underflow is slow
        enhancement = 1 / (1 + sign * boltzmann)
        hadrons = states * boltzmann * enhancement
        variance = hadrons * enhancement
        number, with_number, with_energy = hadrons.sum(axis=2), variance.sum(axis=2), np.vecdot(variance, energy)
        number_slopes = np.concatenate([-with_energy[..., None], with_number[..., None] * charges], axis=2)

        pressure, energy_density, heat_capacity = self.background(t)
        pressure = pressure + t * (np.vecdot(states, np.log1p(sign * boltzmann)) @ sign[:, 0])
        energy_density = energy_density + np.vecdot(hadrons, energy).sum(axis=1)
        cooling = heat_capacity * t**2 + np.vecdot(variance, energy**2).sum(axis=1)
        energy_slopes = np.column_stack([-cooling, with_energy @ charges]) / energy_density[:, None]

        positive, negative = np.maximum(charges, 0), np.maximum(-charges, 0)
        plus, minus = number @ positive, number @ negative + np.outer(n, [1, 0, 0])
        charge_slopes = positive.T @ number_slopes / plus[..., None] - negative.T @ number_slopes / minus[..., None]
        error = np.log(np.column_stack([energy_density / e, plus / minus]))

        mu, mu_q, mu_s = multipliers[:, 1:].T * t
        baryons = number @ charges[:, 0]
        entropy = (energy_density + pressure - mu * baryons) / t
        state = GasState(t, mu - CHARGE_PER_BARYON * mu_q, mu_q, mu_s, energy_density, baryons, pressure, entropy)
        return error, np.concatenate([energy_slopes[:, None], charge_slopes], axis=1), state
