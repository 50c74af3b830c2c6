"""This equation of state with net baryons joins the lattice's Taylor expansion to the gas of our hadron table."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BPoly, NdBSpline, make_interp_spline

from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.equation import Array, EquationOfState
from hydrotui_engine.eos.quark_matter import COLDEST, Compression, quark_matter
from hydrotui_engine.hadrons.dense_gas import CHARGE_PER_BARYON, DenseGas, GasState
from hydrotui_engine.hadrons.gas import HadronGas

GAS_UP_TO = 0.35  # GeV/fm^3
LATTICE_FROM = 2.0  # GeV/fm^3: T = 0.2 GeV without baryons
PADDED_BELOW = 0.085  # GeV: a little above where the equation of state without baryons leaves the gas

# The table's rows are e [GeV/fm^3], closest where the matter changes. Beyond them it keeps its shape.
_ROWS = np.linspace(np.arcsinh(np.log(1e-9) / 2), np.arcsinh(np.log(1e7) / 2), 160)
ENERGIES = np.exp(2 * np.sinh(_ROWS))
COLUMNS = 48
OVERLAP = 4  # rows of each side within the join, from which its derivatives are taken


def _stretch(x: Array) -> tuple[Array, Array]:
    """Return the table's coordinate for x = n / max_density, and its slope.

    It is fine near 0, where a cool gas runs out of antibaryons, and near 1, where a dilute one runs out of heat.
    """
    return np.arcsinh(x / 0.02) - np.log(1 - x / 1.001), 1 / np.hypot(x, 0.02) + 1 / (1.001 - x)


def _columns() -> Array:
    """Return x at about even steps of the coordinate. The first is just above 0, where mu/n has its limit."""
    fine = np.linspace(0, 1, 20_000)
    u = _stretch(fine)[0]
    return np.maximum(np.interp(np.linspace(0, u[-1], COLUMNS), u, fine), 1e-6)


def _spline(log_e: Array, u: Array, values: Array) -> NdBSpline:
    """Interpolate values on a grid, which are its first two axes."""
    along_u = make_interp_spline(u, values, k=5, axis=1)
    along_e = make_interp_spline(log_e, along_u.c, k=5, axis=1)
    return NdBSpline((along_e.t, along_u.t), along_e.c, 5)


class _PaddedGas(DenseGas):
    """This gas has the added pressure that keeps dilute matter without baryons at a constant P/e."""

    def __init__(self, at_zero: EquationOfState) -> None:
        super().__init__()
        t = np.concatenate([np.geomspace(5e-4, 0.03, 30, endpoint=False), np.linspace(0.03, PADDED_BELOW, 56)])
        e = at_zero.energy_at_temperature(t)
        of_gas = np.array([(gas.pressure, gas.energy_density) for gas in map(HadronGas, t)])
        added = np.column_stack([at_zero.pressure(e), e]) - of_gas
        self._added = make_interp_spline(np.log(t), added / t[:, None] ** 5, k=5)

    def background(self, temperature: Array) -> tuple[Array, Array, Array]:
        x, scale = np.log(temperature), np.where(temperature < PADDED_BELOW, temperature**5, 0)
        (pressure, energy), slope = self._added(x).T, self._added(x, 1)[:, 1]
        return scale * pressure, scale * energy, scale * (5 * energy + slope) / temperature


def _hadron_matter(at_zero: EquationOfState, e: Array, x: Array) -> tuple[GasState, Compression]:
    """Return the gas for a column of e and a row of x."""
    gas = _PaddedGas(at_zero)
    # The range ends near the isentrope s/n = 2, on which T ~ e^(2/3), so that matter does not expand out of it.
    coldest = 0.0008 + ((COLDEST * at_zero.temperature(e)) ** -2 + (0.09 * e ** (2 / 3)) ** -2) ** -0.5
    max_density = gas.compressed(e, coldest).baryon_density
    state = gas.matching(e, x * max_density)
    mu, s = state.mu_b + CHARGE_PER_BARYON * state.mu_q, state.entropy_density
    loss = 1 - s / s[:, :1]
    loss[:, 0] = (mu * state.baryon_density / (2 * state.temperature * s))[:, 0]
    return state, Compression(max_density, loss / x**2, state.mu_q / mu, state.mu_s / mu)


def _join(at_zero: EquationOfState, x: Array) -> tuple[Array, Array]:
    """Return max_density at ENERGIES, and P, T, mu, mu_Q/mu and mu_S/mu on the grid of these and x.

    Between the gas and the lattice it is the entropy s(e, n) that is interpolated. All else follows from its slopes.
    """
    e, log_e, (u, du_dx) = ENERGIES[:, None], np.log(ENERGIES), _stretch(x)
    pure, joined = np.searchsorted(ENERGIES, [GAS_UP_TO, LATTICE_FROM])
    gas, hadrons = _hadron_matter(at_zero, e[: pure + OVERLAP], x)
    quarks = quark_matter(at_zero, e[joined - OVERLAP :], x)

    def bridge(low: Array, high: Array) -> Array:
        """Join the two by the polynomial in ln e that matches three derivatives of the gas and two of the quarks."""
        high = np.broadcast_to(high, (len(high), low.shape[1]))
        left = make_interp_spline(log_e[: len(low)], low, k=5)
        right = make_interp_spline(log_e[-len(high) :], high, k=5)
        start, end = np.log([GAS_UP_TO, LATTICE_FROM])
        ends = [[left(start, n) for n in range(4)], [right(end, n) for n in range(3)]]
        return np.vstack([low[:pure], BPoly.from_derivatives([start, end], ends)(log_e[pure:joined]), high[OVERLAP:]])

    max_density = np.exp(bridge(np.log(hadrons.max_density), np.log(quarks.max_density)))
    loss, mu_q_share, mu_s_share = map(bridge, hadrons[1:], quarks[1:])
    first = pure - 12  # slopes are taken from here on, since a cooler gas has too sharp a structure at small n
    growth = make_interp_spline(log_e, np.log(max_density / e), k=5)(log_e[pure:], 1) + 1  # d(ln n)/d(ln e)
    loss_e = make_interp_spline(log_e[first:], loss[first:], k=5)(log_e[pure:], 1)
    loss_x = make_interp_spline(u, loss[pure:], k=5, axis=1)(u, 1) * du_dx
    e, loss, n = e[pure:], loss[pure:], x * max_density[pure:]
    s0, kept = at_zero.entropy(e), 1 - x**2 * loss
    alpha = s0 * x**2 * (2 * loss + x * loss_x) / n  # mu/T = -ds/dn
    t = 1 / (kept / at_zero.temperature(e) + (alpha * n * growth - s0 * x**2 * loss_e) / e)  # 1/T = ds/de
    dense = [t * (s0 * kept + alpha * n) - e, t, alpha * t]
    dilute = [gas.pressure, gas.temperature, gas.mu_b + CHARGE_PER_BARYON * gas.mu_q]
    both = [np.vstack([low[:pure], high]) for low, high in zip(dilute, dense, strict=True)]
    return max_density[:, 0], np.array([*both, mu_q_share, mu_s_share])


class DenseHotQcd(DenseEquationOfState):
    """This tabulates P and T over their values without baryons, so that at n = 0 it is `at_zero_density` exactly."""

    def __init__(self, at_zero_density: EquationOfState) -> None:
        super().__init__(at_zero_density, CHARGE_PER_BARYON)
        x = _columns()
        max_density, (p, t, mu, mu_q_share, mu_s_share) = _join(at_zero_density, x)
        log_e, u = np.log(ENERGIES), np.append(0, _stretch(x[1:])[0])
        # In a cool gas mu rises from 0 within a tiny n, but T ln(sinh(mu/T)/x) is smooth.
        log_sinh = mu + t * np.log(-np.expm1(-2 * mu / t) / (2 * x))
        self._log_max_density = make_interp_spline(log_e, np.log(max_density), k=5)
        self._pressure = _spline(log_e, u, np.log(p / p[:, :1]))
        self._others = _spline(log_e, u, np.dstack([np.log(t / t[:, :1]), log_sinh, mu_q_share, mu_s_share]))

    def max_density(self, energy: ArrayLike) -> Array:
        e = np.maximum(np.asarray(energy, float), 0)
        row = np.clip(e, ENERGIES[0], ENERGIES[-1])
        return np.asarray(np.exp(self._log_max_density(np.log(row))) * (e / row) ** np.where(e < row, 1, 3 / 4))

    def _inside(self, e: Array, n: Array) -> tuple[Array, ...]:
        at_zero, row, max_density = self.at_zero_density, np.clip(e, ENERGIES[0], ENERGIES[-1]), self.max_density(e)
        x = n / max_density
        u, du_dx = _stretch(x)
        point = np.column_stack([np.log(row), u])

        p = at_zero.pressure(e) * np.exp(self._pressure(point))
        dp_dn = p * self._pressure(point, nu=(0, 1)) * du_dx / max_density
        stiffness = np.log(at_zero.pressure(e * np.exp(0.01)) / at_zero.pressure(e * np.exp(-0.01))) / 0.02
        stiffness += np.where(e == row, self._pressure(point, nu=(1, 0)), 0)  # d(ln P)/d(ln e) at constant x
        growth = np.select([e < row, e > row], [1, 3 / 4], self._log_max_density(point[:, 0], 1))
        dp_de = (p * stiffness - n * dp_dn * growth) / e

        cooling, log_sinh, mu_q_share, mu_s_share = self._others(point).T
        t = at_zero.temperature(e) * np.exp(cooling)
        with np.errstate(divide="ignore"):
            log_sinh = log_sinh / (at_zero.temperature(row) * np.exp(cooling)) + np.log(x)
        alpha = np.logaddexp(log_sinh, np.logaddexp(2 * log_sinh, 0) / 2)  # arsinh, from the logarithm
        mu = alpha * at_zero.temperature(np.maximum(e, row)) * np.exp(cooling)
        return p, t, mu * (1 - CHARGE_PER_BARYON * mu_q_share), mu * mu_q_share, mu * mu_s_share, dp_de, dp_dn
