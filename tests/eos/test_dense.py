import csv
from math import factorial

import numpy as np
import pytest
from scipy.optimize import fsolve

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.hadrons.dense_gas import DenseGas

ENERGIES = np.geomspace(1e-8, 1e6, 500)[:, None]
SHARES = np.concatenate([np.geomspace(1e-4, 0.01, 5), np.linspace(0.02, 0.98, 49), 1 - np.geomspace(0.01, 1e-4, 12)])


@pytest.fixture(params=["hotqcd", "conformal"])
def eos(request):
    return load_dense_eos(request.param)


def potential(eos, state):
    return state.mu_b + eos.charge_per_baryon * state.mu_q


def slopes(function, e, n, step=1e-6):
    by_e = (function(e * (1 + step), n) - function(e * (1 - step), n)) / (2 * step * e)
    return by_e, (function(e, n * (1 + step)) - function(e, n * (1 - step))) / (2 * step * n)


def susceptibilities(eos, t):
    """Return chi2 and chi4 along n_S = 0 and n_Q = 0.4 n_B, and mu_Q/mu and mu_S/mu, from n(mu) at one T."""
    rough = float(eos.at_zero_density.energy_at_temperature(t))
    n = np.array([0.02, 0.04, 0.06]) * eos.max_density(rough)
    state = eos.state(fsolve(lambda e: eos.state(e, n).temperature / t - 1, np.full(3, rough)), n)
    mu = potential(eos, state)
    _, slope, chi2 = np.polyfit((mu / t) ** 2, n / mu * HBARC**3 / t**2, 2)
    return chi2, 6 * slope, state.mu_q[0] / mu[0], state.mu_s[0] / mu[0]


def test_without_baryons_it_is_the_plain_equation_of_state(eos):
    plain, e = load_eos(eos.name), np.geomspace(1e-14, 1e9, 300)
    state = eos.state(e, 0)
    expected = plain.pressure(e), plain.temperature(e), plain.entropy(e)
    np.testing.assert_allclose((state.pressure, state.temperature, eos.entropy(e, 0)), expected, rtol=1e-13)
    assert not np.any([state.mu_b, state.mu_q, state.mu_s, state.dp_dn])


def test_antimatter_is_the_mirror_image(eos):
    n = 0.3 * eos.max_density(ENERGIES)
    signs = np.reshape([1, 1, -1, -1, -1, 1, 1, -1], (-1, 1, 1))
    np.testing.assert_array_equal(eos.state(ENERGIES, -n), signs * np.array(eos.state(ENERGIES, n)))


def test_beyond_the_range_there_is_no_state(eos):
    e = np.geomspace(1e-14, 1e9, 300)
    assert np.isfinite(eos.state(e, eos.max_density(e))).all()
    assert np.isnan([*eos.state(e, -1.0001 * eos.max_density(e)), eos.entropy(e, 2 * eos.max_density(e))]).all()
    assert np.isnan(eos.state([0, np.nan, 1], [1e-9, 0, np.nan])).all()
    assert not np.any([*eos.state(0, 0), eos.entropy(0, 0), eos.max_density(0)])


def test_temperature_and_potential_are_the_slopes_of_the_entropy(eos):
    e = ENERGIES[ENERGIES > 1e-4][:, None]
    n = SHARES[5:] * eos.max_density(e)
    state, (by_e, by_n) = eos.state(e, n), slopes(eos.entropy, e, n)
    np.testing.assert_allclose(by_e, 1 / state.temperature, rtol=1e-3)
    np.testing.assert_allclose(by_n, -potential(eos, state) / state.temperature, rtol=2e-3)


def test_it_is_stable_and_causal_over_its_whole_range(eos):
    def entropy_slopes(e, n):
        state = eos.state(e, n)
        return np.array([1 / state.temperature, -potential(eos, state) / state.temperature])

    n = SHARES * eos.max_density(ENERGIES)
    (s_ee, s_ne), (s_en, s_nn) = slopes(entropy_slopes, ENERGIES, n)
    assert np.all((s_ee < 0) & (s_nn < 0) & (s_ee * s_nn > s_en * s_ne))
    state, (by_e, by_n) = eos.state(ENERGIES, n), slopes(lambda e, n: eos.state(e, n).pressure, ENERGIES, n)
    assert np.all((state.cs2 > 0.001) & (state.cs2 < 0.5) & (state.dp_de > 0) & (state.dp_de < 1))
    np.testing.assert_allclose(state.dp_de, by_e, atol=5e-4)
    np.testing.assert_allclose(state.dp_dn * n / ENERGIES, by_n * n / ENERGIES, atol=1e-5)


def test_the_conformal_pressure_is_that_of_gubser_flow_with_charge():
    t, mu, scale = 0.3, np.array([0.1, -0.5, 2]), 42.25 * np.pi**2 / 90 / HBARC**3
    state = load_dense_eos("conformal").state(3 * scale * (t**2 + mu**2) ** 2, 4 * scale * mu * (t**2 + mu**2))
    np.testing.assert_allclose([state.temperature, state.mu_b], np.broadcast_arrays(t, mu), rtol=1e-10)


def test_at_switching_densities_it_is_the_hadron_gas():
    eos, e = load_dense_eos("hotqcd"), np.geomspace(0.02, 0.35, 15)[:, None]
    n = SHARES[::3] * eos.max_density(e)
    state, gas = eos.state(e, n), DenseGas().matching(e, n)
    warm = gas.temperature > 0.08
    assert gas.mu_b[warm].max() > 0.8
    for name in ("pressure", "temperature", "mu_b", "mu_q", "mu_s"):
        np.testing.assert_allclose(getattr(state, name)[warm], getattr(gas, name)[warm], rtol=1e-4, err_msg=name)


def test_the_range_reaches_cold_nucleons_and_holds_expanding_matter():
    eos, e = load_dense_eos("hotqcd"), np.geomspace(2e-3, 1e4, 200)
    n = eos.max_density(e)
    assert np.all(np.diff(n) > 0)
    assert np.all((e / n)[e < 0.25] < 1)
    assert np.all(eos.entropy(e, n) / n < 3)


def test_hot_matter_tends_to_free_quarks():
    eos, t = load_dense_eos("hotqcd"), 5.0
    mu_u = np.array([0.5, 3, 10, 30])
    up = mu_u * t**2 + mu_u**3 / np.pi**2
    mu_d = fsolve(lambda mu: (mu * t**2 + mu**3 / np.pi**2) / up - 1.6 / 1.4, mu_u)
    pressure = 95 * np.pi**2 / 180 * t**4 + sum(mu**2 * t**2 / 2 + mu**4 / (4 * np.pi**2) for mu in (mu_u, mu_d))
    state = eos.state(3 * pressure / HBARC**3, up / 1.4 / HBARC**3)
    np.testing.assert_allclose((state.pressure * HBARC**3, state.mu_b), (pressure, mu_u + 2 * mu_d), rtol=0.006)
    np.testing.assert_allclose(state.temperature[:3], t, rtol=0.006)
    assert state.mu_s[0] == pytest.approx(mu_d[0], rel=0.006)  # mu_S/mu_B is that of leading order


def lattice_susceptibilities(path, t):
    """Return what `susceptibilities` does, from the published fits to all 21 coefficients."""
    rows = csv.reader(line for line in path.read_text().splitlines() if line.startswith("chi_"))
    fits = {row[0].removeprefix("chi_"): np.array(row[1:], float) for row in rows}
    powers, u, a = (0.154 / t) ** np.arange(10), t / 0.2, fits["200"]
    chi = {name: c[20] + c[:10] @ powers / (c[10:20] @ powers) for name, c in fits.items()}
    chi["200"] = a[2] * np.exp(-a[0] / u - a[1] / u**2) * (1 + np.tanh(a[3] * u + a[4]))
    chi["101"] = (2 * chi["110"] - chi["200"] + 2 * chi["011"] - chi["002"]) / 2  # by isospin symmetry
    matrix = [[chi[name] for name in row.split()] for row in ("200 110 101", "110 020 011", "101 011 002")]
    mu = np.linalg.solve(matrix, [1, 0.4, 0])
    chi2 = 1 / (mu[0] + 0.4 * mu[1])
    terms = [(value, list(map(int, name))) for name, value in chi.items() if sum(map(int, name)) == 4]
    chi4 = sum(24 * value * np.prod((chi2 * mu) ** k / list(map(factorial, k))) for value, k in terms)
    return chi2, chi4, chi2 * mu[1], chi2 * mu[2]


@pytest.mark.parametrize("t", [0.21, 0.25, 0.3, 0.4, 0.6, 0.8])
def test_above_the_join_the_susceptibilities_are_the_lattices(shared, t):
    lattice = lattice_susceptibilities(shared / "data/calibration/anchors/lattice_chi_bqs_coefficients.csv", t)
    errors = np.divide(susceptibilities(load_dense_eos("hotqcd"), t), lattice) - 1
    assert np.all(np.abs(errors) < [0.03, 0.1, 0.07, 0.01])  # the polynomials smooth the published fits


@pytest.mark.parametrize("t", [0.145, 0.155, 0.165, 0.175, 0.185, 0.195])
def test_across_the_crossover_chi2_stays_near_the_lattices(shared, t):
    lattice = lattice_susceptibilities(shared / "data/calibration/anchors/lattice_chi_bqs_coefficients.csv", t)
    chi2, chi4, *_ = susceptibilities(load_dense_eos("hotqcd"), t)
    assert chi2 == pytest.approx(lattice[0], rel=0.13)
    assert 0 < chi4 < chi2


def test_at_155_mev_the_susceptibilities_are_those_of_hadrons():
    """The lattice has chi2 = 0.094. A Boltzmann gas has chi4 = chi2, and a little less with no net strangeness."""
    chi2, chi4, *_ = susceptibilities(load_dense_eos("hotqcd"), 0.155)
    assert chi2 == pytest.approx(0.094, rel=0.06)
    assert 0.7 < chi4 / chi2 < 1
