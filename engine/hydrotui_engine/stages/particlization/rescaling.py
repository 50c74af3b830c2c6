"""Viscous stresses are carried by rescaling thermal momenta, after Pratt and Torrieri, PRC 82, 044901 (2010).

In the rest frame a hadron has p = L q with q thermal, and all densities are multiplied by z. With M = L L^T,

    e = z <sqrt(m^2 + q.M.q)>,    T^ij = z <p^i p^j / E>,    where <> is the integral over the gas.

These are solved in full, and not to first order in the shear stress as is usual, so that the hadrons carry e, P + Pi
and pi^ij at any size. Write the stress, over the gas's pressure, as t = w (1 + S) with S traceless. M has the axes of S
and vanishes with t, so M = t (c0 + c1 S + c2 S^2). For each w, z and the c's are fitted as polynomials in the
invariants of S, over all S that leave t positive.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from hydrotui_engine.hadrons.gas import Array, HadronGas, PhaseSpace
from hydrotui_engine.stages.particlization.kernels.rescaling import Target, terms
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.surface_layout import DeviceSurfaces

# As P + Pi nears e/3, momenta would grow without bound. frzout stops at this factor too.
MAX_SCALE = 3.0
PRESSURES = 97  # values of w
SHAPES = 8  # steps along a side of the triangle of S's eigenvalues
SETTLED = 1e-5  # the relative error of a pressure at which the iteration ends


class Rescaling(NamedTuple):
    scales: Array  # the coefficients of `kernels.rescaling.terms`, at values of w evenly spaced from 0
    highest: float  # the last w
    most_density: float  # a bound on z


class _StretchedGas:
    """This gives the energy density and the principal pressures of a gas whose momenta are rescaled."""

    def __init__(self, phase_space: PhaseSpace) -> None:
        # Along a direction n, momenta grow by sqrt(s), with s = n.M.n. Each hadron's energy is then m sqrt(1 + s r),
        # with r = q^2/m^2, so nodes of nearly one r are summed first.
        mass, p, _, hadrons, _ = phase_space
        r, weights = ((p / mass) ** 2).ravel(), (hadrons * mass).ravel()
        group = (40 * np.log(r / r.min())).astype(int)
        masses = np.bincount(group, weights) + 1e-300
        r = np.bincount(group, weights * r) / masses
        self._log_s = np.linspace(-16, 6, 1500)
        root = np.sqrt(1 + np.outer(np.exp(self._log_s), r))
        self._energy, self._slope = root @ masses, (r / root) @ masses  # the second is twice the first's derivative

        cosine, weight = (each[6:] for each in np.polynomial.legendre.leggauss(12))  # in one octant
        across, share = 1 - cosine[:, None] ** 2, np.cos((np.arange(6) + 0.5) * np.pi / 12) ** 2
        self._squares = np.reshape(np.broadcast_arrays(across * share, across * (1 - share), 1 - across), (3, -1))
        self._weights = np.repeat(weight / 6, 6)

    def __call__(self, eigenvalues: Array) -> tuple[Array, Array]:
        """Return e, and each pressure over its eigenvalue of M [GeV/fm^3]. The last axis has the three of them."""
        log_s = np.log(eigenvalues @ self._squares + 1e-30)
        energy, slope = (np.interp(log_s, self._log_s, each) * self._weights for each in (self._energy, self._slope))
        return energy.sum(axis=-1, keepdims=True), slope @ self._squares.T


@functools.lru_cache(maxsize=16)
def rescaling(gas: HadronGas) -> Rescaling:
    return fit_rescaling(gas.phase_space, gas.energy_density, gas.pressure / gas.energy_density)


def fit_rescaling(phase_space: PhaseSpace, energy_density: float, ratio: float) -> Rescaling:
    """Return the table of a gas whose P/e is `ratio`."""
    stretched = _StretchedGas(phase_space)
    energy, pressures = stretched(np.full(3, MAX_SCALE**2))
    highest = float(MAX_SCALE**2 * pressures[0] / energy[0] / ratio)
    steps = [(i, j, 3 * SHAPES - i - j) for i in range(SHAPES + 1) for j in range(i, (3 * SHAPES - i) // 2 + 1, 2)]
    s = np.array(steps) / SHAPES - 1
    t = np.linspace(0, highest, PRESSURES)[:, None, None] * (1 + s)

    factors, unsettled = np.ones_like(t), np.arange(PRESSURES)  # M / t along each axis
    density = np.empty_like(t[..., :1])
    while len(unsettled):
        energy, pressures = stretched(t[unsettled] * factors[unsettled])
        change = ratio * energy / pressures / factors[unsettled]
        factors[unsettled] *= change
        density[unsettled] = energy_density / energy
        unsettled = unsettled[np.abs(change - 1).max(axis=(1, 2)) > SETTLED]

    of_density, *of_powers = (np.broadcast_arrays(*each) for each in terms(np.sum(s**2, axis=1), np.prod(s, axis=1)))
    basis = np.stack([term[:, None] * s**n for n, each in enumerate(of_powers) for term in each], axis=-1)
    # The errors that count are those of the pressures, and most where the shear stress is of a usual size.
    importance = 1 / (0.1 + np.sum(s**2, axis=1, keepdims=True))
    scales = np.hstack(
        [
            _fit(np.stack(of_density, axis=-1)[:, None], density, importance),
            _fit(basis, factors, importance * (1.1 + s)),
        ]
    )
    return Rescaling(scales, highest, 1.01 * float(density.max()))


def target(settings: FreezeoutSettings, surfaces: DeviceSurfaces) -> Any:
    """Return the kernels' `Target`. The bulk correction also makes up the fluid's P less the gas's."""
    gas = settings.gas(surfaces.temperature, surfaces.energy_density)
    ideal, table = surfaces.pressure / gas.pressure if settings.delta_f_bulk else 1.0, rescaling(gas)
    shear, bulk = settings.delta_f / gas.pressure, settings.delta_f_bulk / gas.pressure
    return Target(ideal, shear, bulk, table.most_density, table.highest)


def _fit(basis: Array, values: Array, weights: Array) -> Array:
    """Return the coefficients of least squares for each row of `values`."""
    matrix = (basis * weights[..., None]).reshape(-1, basis.shape[-1])
    return np.asarray(np.linalg.lstsq(matrix, (values * weights).reshape(len(values), -1).T)[0].T)
