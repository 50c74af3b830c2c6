"""Each element of a surface turns into the hadron gas that has its own energy density and net baryon density.

The gas has no net strangeness, and n_Q = 0.4 n_B. It is tabulated in rows of log e and columns of mu_B / T. Hadrons of
one (B, Q, S) form a family, whose occupation depends on the energy alone. So any integral over the gas is a short sum
over families and energies, with line shapes and with exact Bose and Fermi statistics.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.dense_gas import CHARGE_PER_BARYON
from hydrotui_engine.hadrons.gas import Array, PhaseSpace, mass_spectrum
from hydrotui_engine.hadrons.table import hadron_table

LEAST_ENERGY, MOST_ENERGY = 0.001, 2.0  # GeV/fm^3
MOST_ALPHA = 40.0  # mu_B / T, which the gas reaches at T = 0.02 to 0.035 GeV
SOLVED, TABULATED = (24, 48), (96, 384)  # rows and columns: splines fill the table from the states that are solved for
# GeV above a family's least mass. Within each panel, the occupation times exp(E / SLOPE) is taken as a cubic.
PANELS, SLOPE = np.array([0, 0.03, 0.07, 0.13, 0.22, 0.36, 0.56, 0.9, 1.4, 2.1, 3.0, 4.2, 6.5]), 0.17


class GasTable(NamedTuple):
    """Each of these has a value for every row and column. For n < 0, those named in ODD change their sign."""

    baryons: Array  # n / e [1/GeV]
    beta: Array  # 1 / T [1/GeV]
    alpha_b: Array  # mu_B / T
    alpha_q: Array
    alpha_s: Array
    pressure: Array  # P / e
    hadrons: Array  # their density over e [1/GeV]
    diffusion: Array  # e / kappa [GeV], where kappa normalises the diffusion term of `delta_f`
    diffusion_q: Array  # that term has (B + diffusion_q Q + diffusion_s S) / E - diffusion_momentum
    diffusion_s: Array
    diffusion_momentum: Array  # 1/GeV
    bulk: Array  # e / beta_Pi [1/GeV]
    bulk_energy: Array  # the bulk term is p^2 / 3E less this times E, and less the next three times B, Q and S
    bulk_b: Array  # GeV
    bulk_q: Array  # GeV
    bulk_s: Array  # GeV


ODD = ("baryons", "alpha_b", "alpha_q", "alpha_s", "diffusion_momentum", "bulk_b", "bulk_q", "bulk_s")


@functools.cache
def families() -> tuple[Array, NDArray[np.intp]]:
    """Return (B, Q, S) of each family, and the family of each hadron of the table."""
    charges = [(hadron.baryon_number, hadron.charge, hadron.strangeness) for hadron in hadron_table().hadrons]
    distinct, family = np.unique(charges, axis=0, return_inverse=True)
    return distinct.astype(float), family


class _EnergyRule:
    """This is a quadrature over the states of all families. Its arrays have an entry for each family and energy."""

    def __init__(self, widths: bool) -> None:
        spectrum, (charges, family) = mass_spectrum(widths), families()
        points, weights = np.polynomial.legendre.leggauss(8)
        nodes = np.polynomial.legendre.leggauss(4)[0]
        to_nodes, energies, sums = np.linalg.inv(np.vander(nodes)), [], []
        for own in (family[spectrum.species] == each for each in range(len(charges))):
            mass, states = spectrum.mass[own, None, None], spectrum.states[own, None, None]
            edges = mass.min() + PANELS[:, None]
            middle, half = (edges[1:] + edges[:-1]) / 2, (edges[1:] - edges[:-1]) / 2
            low, high = (np.sqrt(np.maximum(each**2 - mass**2, 0)) for each in (edges[:-1], edges[1:]))
            p = (high + low) / 2 + (high - low) / 2 * points  # by mass, panel and point
            energy, at_nodes = np.hypot(mass, p), middle + half * nodes
            measure = states * p**2 * (high - low) / 2 * weights * np.exp(-energy / SLOPE) / (2 * np.pi**2 * HBARC**3)
            shares = ((energy - middle) / half)[..., None] ** np.arange(3, -1, -1) @ to_nodes
            moments = np.einsum("kmij,mijn->kin", np.array([measure, measure * p**2, measure * p**4]), shares)
            energies.append(at_nodes.ravel())
            sums.append((moments * np.exp(at_nodes / SLOPE)).reshape(3, -1))
        self.energy = np.concatenate(energies)  # GeV
        self.states, self.p2, self.p4 = np.concatenate(sums, axis=1)  # 1/fm^3, and that times p^2 and p^4
        self.charges = np.repeat(charges, len(energies[0]), axis=0)
        self.sign = np.where(self.charges[:, 0], 1.0, -1.0)
        self.conserved = np.column_stack([self.energy, self.charges])
        self.products = (self.conserved[:, :, None] * self.conserved[:, None]).reshape(-1, 16)

    def occupations(self, potentials: Array) -> tuple[Array, Array]:
        """Return f0 and f0 (1 +- f0), for rows of (-1/T, mu_B/T, mu_Q/T, mu_S/T)."""
        f0 = 1 / (np.exp(-potentials @ self.conserved.T) + self.sign)
        return f0, f0 * (1 - self.sign * f0)

    def susceptibilities(self, response: Array) -> Array:
        """Return the derivatives of (e, n_B, n_Q, n_S) by the potentials."""
        return np.asarray((response * self.states) @ self.products).reshape(-1, 4, 4)

    def solve(self, energy: Array, guess: Array) -> Array:
        """Return the potentials of these energy densities at the guess's mu_B / T, by Newton's method."""
        potentials, free = guess.copy(), [0, 2, 3]
        conditions = np.array([[1, 0, 0, 0], [0, -CHARGE_PER_BARYON, 1, 0], [0, 0, 0, 1]])
        for _ in range(30):
            f0, response = self.occupations(potentials)
            excess = (f0 * self.states) @ self.conserved @ conditions.T
            excess[:, 0] *= np.log(excess[:, 0] / energy)
            step = np.linalg.solve((conditions @ self.susceptibilities(response))[..., free], excess[..., None])[..., 0]
            potentials[:, free] -= step
            if np.abs(step).max() < 1e-3:  # the error is then its square
                return potentials
        raise ArithmeticError(f"no hadron gas was found at mu_B / T = {guess[0, 1]:g}")

    def properties(self, potentials: Array) -> GasTable:
        f0, response = self.occupations(potentials)
        energy, baryons = ((f0 * self.states) @ self.conserved[:, :2]).T
        pressure = f0 @ (self.p2 / (3 * self.energy))
        conductivities = ((response * self.p2 / (3 * self.energy**2)) @ self.products).reshape(-1, 4, 4)
        of_momentum, of_b, of_q, of_s = np.linalg.solve(conductivities, [0, 1, CHARGE_PER_BARYON, 0]).T
        diffusion = energy * of_b, of_q / of_b, of_s / of_b, -of_momentum / of_b
        overlap = (response * self.p2 / (3 * self.energy)) @ self.conserved
        projection = np.linalg.solve(self.susceptibilities(response), overlap[..., None])[..., 0]
        beta_pi = response @ (self.p4 / (3 * self.energy) ** 2) - np.sum(overlap * projection, axis=1)
        per_energy = pressure / energy, f0 @ self.states / energy
        thermal = baryons / energy, -potentials[:, 0], *potentials[:, 1:].T, *per_energy
        return GasTable._make([*thermal, *diffusion, energy / beta_pi, *projection.T])


def _alpha(place: Array) -> Array:
    """Return mu_B / T at places from 0 to 1 along a row."""
    return np.asarray(2 * np.sinh(place * np.arcsinh(MOST_ALPHA / 2)))


@functools.cache
def gas_table(widths: bool) -> GasTable:
    rule, (rows, columns) = _EnergyRule(widths), (np.linspace(0, 1, count) for count in SOLVED)
    energy, alphas = LEAST_ENERGY * (MOST_ENERGY / LEAST_ENERGY) ** rows, np.maximum(_alpha(columns), 1e-4)
    guess = np.outer(1 / (0.15 * (energy / 0.25) ** (1 / 7)), [-1, 0, 0, 0])
    found: list[Array] = []
    for k, alpha in enumerate(alphas):
        if k > 1:
            guess = found[-1] + (found[-1] - found[-2]) * (alpha - alphas[k - 1]) / (alphas[k - 1] - alphas[k - 2])
        guess[:, 1] = alpha
        found.append(rule.solve(energy, guess))
    solved = GasTable(*np.stack([rule.properties(each) for each in found], axis=-1))

    fine_rows, fine_columns = (np.linspace(0, 1, count) for count in TABULATED)

    def filled(values: Array) -> Array:
        return np.asarray(CubicSpline(columns, CubicSpline(rows, values)(fine_rows), axis=1)(fine_columns))

    positive = ("beta", "pressure", "hadrons", "diffusion", "bulk")
    table = GasTable(*map(filled, solved))._replace(
        baryons=np.exp(filled(np.log(solved.baryons / np.tanh(alphas)))) * np.tanh(_alpha(fine_columns)),
        **{name: np.exp(filled(np.log(getattr(solved, name)))) for name in positive},
    )
    for name in ODD:
        getattr(table, name)[:, 0] = 0.0
    return table


def phase_space_at_poles(energy_density: float, alpha_b: float, *, widths: bool) -> PhaseSpace:
    """Return a Gauss rule for a gas of pole masses, with the T and mu of the table's entry nearest to these values."""
    table, spectrum, (charges, family) = gas_table(widths), mass_spectrum(False), families()
    row = round(np.log(energy_density / LEAST_ENERGY) / np.log(MOST_ENERGY / LEAST_ENERGY) * (TABULATED[0] - 1))
    state = GasTable(*(each[row, np.searchsorted(table.alpha_b[row], alpha_b)] for each in table))
    alpha = charges[family] @ np.array([[state.alpha_b], [state.alpha_q], [state.alpha_s]])
    mass, sign, (nodes, weights) = spectrum.mass[:, None], spectrum.sign[:, None], np.polynomial.legendre.leggauss(48)
    half = np.sqrt((mass + 30 / state.beta) ** 2 - mass**2) / 2
    p = half * (nodes + 1)
    energy = np.hypot(mass, p)
    f0 = 1 / (np.exp(state.beta * energy - alpha) + sign)
    states = spectrum.states[:, None] * p**2 * half * weights / (2 * np.pi**2 * HBARC**3)
    return PhaseSpace(mass, p, energy, states * f0, 1 - sign * f0)
