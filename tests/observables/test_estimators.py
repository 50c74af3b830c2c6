"""Planted values come back, whatever the number of oversamples."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy import stats

from hydrotui_engine.events import Event
from hydrotui_engine.moments import (
    COLUMNS,
    COUNT,
    FLOW,
    MASS,
    PT,
    PT2,
    PT_BINS,
    PT_FLOW,
    RAPIDITY_BINS,
    RAPIDITY_STEP,
    Moments,
    Species,
)
from hydrotui_engine.observables import Analysis, Ensemble
from observables.synthetic import HEALTHY, SHARES, ensemble_of, event_of, hadrons, mass_of, measure


def agrees(estimate, truth, relative_error):
    """Within 3.5 errors, which are themselves small enough to make that a test."""
    return abs(estimate.value - truth) < 3.5 * estimate.error < 3.5 * relative_error * abs(truth)


def smooth_event(index, dndy=100.0, v2=0.1, pt=0.625, boost_invariant=True):
    """What quadrature gives for pions of one pT: a Gaussian in rapidity, with only elliptic flow."""
    y = np.zeros(1) if boost_invariant else RAPIDITY_STEP * (np.arange(RAPIDITY_BINS) - 24)
    cell = np.zeros(COLUMNS)
    cell[[COUNT, PT, PT2, MASS, FLOW + 2, PT_FLOW]] = 1, pt, pt**2, 0.14, v2, pt * v2
    sums = np.zeros((4, len(y), PT_BINS, COLUMNS), dtype=np.float32)
    sums[Species.PION, :, 12] = np.outer(dndy * np.exp(-(y**2) / 8) * (1 if boost_invariant else RAPIDITY_STEP), cell)
    return Event(index, {}, HEALTHY, Moments(sums, 0))


def about_fit(x, multiplicity, degree=3):
    return x - np.polynomial.Polynomial.fit(np.cbrt(multiplicity), x, degree)(np.cbrt(multiplicity))


def true_values(v2, pt, dndy):
    """Of fluids with these properties, under the default cuts."""
    grid = np.arange(0.2005, 3, 0.001)[:, None]
    charged = {pdg_id: share for pdg_id, share in SHARES.items() if pdg_id != 111}
    rapidity_span = 2 * np.arcsinh(np.sinh(0.8) * grid / np.hypot(grid, mass_of(list(charged))))
    spectrum = 0.001 * dndy * stats.gamma.pdf(grid, 2, scale=pt / 2)
    accepted = spectrum * (rapidity_span @ list(charged.values()))[:, None]
    count = accepted.sum(axis=0)
    cut_pt = (grid * accepted).sum(axis=0) / count

    def mean(x, power):
        return np.average(x, weights=count**power)

    every_pt = np.arange(0.0005, 6, 0.001)[:, None]
    central = np.arcsinh(np.sinh(0.5) * every_pt / np.hypot(every_pt, mass_of(list(charged)))) @ list(charged.values())
    multiplicity = dndy * (central @ stats.gamma.pdf(every_pt, 2, scale=pt / 2))
    covariance = np.cov(about_fit(v2**2, multiplicity), about_fit(cut_pt, multiplicity), ddof=4)
    return {
        "mean_pt": mean(cut_pt, 1),
        "v2": mean(v2**2, 2) ** 0.5,
        "v3": 0.08,
        "v4": 0.06,
        "v2_4": (np.mean(v2**4) - 2 * covariance[0, 0]) ** 0.25,
        "delta_pt": covariance[1, 1] ** 0.5 / cut_pt.mean(),
        "rho_v2_pt": covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]),
        "pi+.dndy": 0.35 * dndy.mean(),
        "K+.dndy": 0.06 * dndy.mean(),
        "p.dndy": 0.025 * dndy.mean(),
        "p.mean_pt": np.average(pt, weights=dndy),
        "pi+.v2": np.average(v2**2, weights=spectrum.sum(axis=0) ** 2) ** 0.5,
        "pi+.v3": 0.08,
    }


@pytest.fixture(scope="module")
def planted():
    """Truth and estimates for fluids whose v2, mean pT and multiplicity fluctuate together."""
    rng = np.random.default_rng(11)
    shared, own, other = rng.normal(size=(3, 400))
    v2 = np.clip(0.2 + 0.06 * shared, 0.02, 0.35)
    pt = 0.6 * (1 + 0.1 * (0.6 * shared + 0.8 * own))
    dndy = 200 * np.exp(0.2 * (0.7 * own + 0.7 * other))

    def study(oversamples):
        events = (
            event_of(i, hadrons(rng, dndy[i], samples, {2: v2[i], 3: 0.08, 4: 0.06}, pt[i]))
            for i, samples in enumerate(oversamples)
        )
        return true_values(*(x[: len(oversamples)] for x in (v2, pt, dndy))), measure(events)

    # The last has more oversamples just where v2 is large: weights that grew with them would show.
    return {"1": study([1] * 400), "100": study([100] * 100), "uneven": study(np.where(shared > 0, 5, 1))}


@pytest.mark.parametrize("oversamples", ["1", "100", "uneven"])
@pytest.mark.slow
def test_planted_values_come_back(planted, oversamples):
    truth, found = planted[oversamples]
    for name, value in truth.items():
        assert agrees(found[name], value, 0.35), (name, found[name], value)


@pytest.mark.slow
def test_many_oversamples_leave_only_the_fluids_own_values(planted):
    truth, found = planted["100"]
    for name, value in truth.items():
        assert found[name].value == pytest.approx(value, rel=0.04), name


def test_errors_count_hydro_events_and_not_oversamples(planted):
    for oversamples, events in (("1", 400), ("100", 100)):
        pions = planted[oversamples][1]["pi+.dndy"]
        assert pions.error == pytest.approx(pions.value * 0.2 / np.sqrt(events), rel=0.2)


def test_self_correlations_fake_nothing():
    """Sixty hadrons with no flow and one mean pT would give 0.13 and 0.08 if each were paired with itself."""
    rng = np.random.default_rng(12)
    found = measure(event_of(i, hadrons(rng, 55)) for i in range(1000))
    assert max(found[name].value for name in ("v2", "v3", "v4")) < 0.04
    assert found["delta_pt"].value < 0.03
    assert all(0 < found[name].error < 0.04 for name in ("v2", "v3", "v4", "delta_pt"))


@pytest.mark.parametrize("gap", [None, 0.4])
def test_differential_flow_comes_back(gap):
    rng = np.random.default_rng(13)
    events = [event_of(i, hadrons(rng, 300, 4, {2: 0.15}, flow_slope=True)) for i in range(150)]
    curves = ensemble_of(events, eta_gap=gap).summary().curves
    for name in ("v2(pt)", "pi+.v2(pt)", "K+.v2(pt)"):
        curve = curves[name]
        expected = 0.15 * np.minimum(np.convolve(curve.edges, [0.5, 0.5], "valid"), 2)
        pulls = ((np.array(curve.values) - expected) / curve.errors)[1:]
        assert 0.3 < np.mean(pulls**2) < 2.5, name
    assert curves["v2(pt)"].errors[3] < 0.006


def test_one_smooth_event_has_values_and_no_errors():
    summary = ensemble_of([smooth_event(0)]).summary()
    found = summary.observables
    assert [found[name].value for name in ("v2", "v2_4", "pi+.v2")] == pytest.approx([0.1] * 3)
    assert found["v3"].value == found["pi+.v3"].value == 0
    assert found["pi+.dndy"].value == pytest.approx(50)
    assert found["dnch_deta"].value == pytest.approx(200 * np.arcsinh(np.sinh(0.5) / np.hypot(1, 0.14 / 0.625)))
    assert found["K+.dndy"].value == 0
    assert found["K+.v2"].value is found["delta_pt"].value is found["rho_v2_pt"].value is None
    assert all(estimate.error is None for estimate in found.values())
    json.dumps(asdict(summary), allow_nan=False)


def test_quadrature_gives_the_density_at_a_point_unless_a_window_is_asked_for():
    events = [smooth_event(0, boost_invariant=False)]
    assert measure(events, rapidity=2.1)["pi+.dndy"].value == pytest.approx(50 * np.exp(-(2.1**2) / 8), rel=1e-4)
    y = np.linspace(-1.5, 1.5, 3001)
    windowed = measure(events, rapidity_window=3.0)["pi+.dndy"]
    assert windowed.value == pytest.approx(50 * np.exp(-(y**2) / 8).mean(), rel=2e-3)


def test_dividing_a_rapidity_bin_costs_little_accuracy():
    """For a Gaussian of width 2, narrower than any at the LHC."""
    y = np.linspace(-1, 1, 2001) * np.arcsinh(np.sinh(0.5) / np.hypot(1, 0.14 / 0.625))
    found = measure([smooth_event(0, boost_invariant=False)])["dnch_deta"]
    assert found.value == pytest.approx(np.trapezoid(100 * np.exp(-(y**2) / 8), y), rel=2e-3)


def test_a_few_events_give_the_unbiased_variance_about_a_line():
    dndy, pt = np.array([50, 100, 150, 200]), np.array([0.61, 0.64, 0.62, 0.64])
    found = measure(smooth_event(i, dndy[i], pt=pt[i]) for i in range(4))
    assert found["delta_pt"].value == pytest.approx(about_fit(pt, dndy, 1).std(ddof=2) / pt.mean(), rel=0.02)


def test_identical_events_have_no_fluctuations():
    found = measure(smooth_event(i) for i in range(7))
    assert found["v2"].error == pytest.approx(0, abs=1e-12)
    assert found["delta_pt"].value == pytest.approx(0, abs=1e-6)
    assert found["rho_v2_pt"].value is None


@pytest.mark.parametrize("dndy", [0, 1, 3])
@pytest.mark.parametrize("events", [0, 1, 2, 6])
def test_few_events_and_few_hadrons_never_give_nan(events, dndy):
    rng = np.random.default_rng(14)
    summary = ensemble_of(event_of(i, hadrons(rng, dndy), ecc2=0.0) for i in range(events)).summary()
    json.dumps(asdict(summary), allow_nan=False)
    for name in ("v2", "v3", "pi+.v2", "K+.v2", "p.v2"):
        assert summary.observables[name].value is None or 0 <= summary.observables[name].value <= 1 + 1e-6


def test_the_order_of_events_and_failed_ones_change_nothing():
    rng = np.random.default_rng(15)
    events = [event_of(i, hadrons(rng, 100, 2, {2: 0.1}), npart=i + 20.0) for i in range(130)]
    failed = replace(events[0], index=500, moments=None, failure="unstable")
    assert measure([*events[70:], failed, *events[69::-1]]) == measure(events)


def test_initial_state_observables_match_plain_formulas():
    rng = np.random.default_rng(16)
    projectile, target, area = rng.gamma(5, 0.1, (3, 2000))
    beta2 = (projectile + target) / 2
    ecc2 = abs(0.5 * beta2 + 0.1 * rng.normal(size=2000)) / (1 + area)
    npart, mult = rng.uniform(20, 30, (2, 2000))
    columns = {"npart": npart, "mult": mult, "ecc2": ecc2, "area": area, "beta2": beta2}
    columns |= {"beta2_projectile": projectile, "beta2_target": target}
    ensemble = Ensemble(Analysis())
    for i in range(2000):
        ensemble.add_initial(i, {name: column[i] for name, column in columns.items()})
    found = ensemble.summary().observables

    def rho(compactness):
        return np.corrcoef(about_fit(ecc2**2, mult, 4), about_fit(compactness, mult, 4))[0, 1]

    second, fourth = np.mean(ecc2**2), np.mean(ecc2**4)
    squared_second = fourth - about_fit(ecc2**2, mult, 4).var(ddof=5)
    expected = {
        "npart": npart.mean(),
        "ecc2_2": second**0.5,
        "ecc2_4_over_2": (2 - fourth / squared_second) ** 0.25,
        "rho_beta2_ecc2": np.corrcoef(beta2, ecc2)[0, 1],
        "npart_density": np.sqrt(npart / area).mean(),
        "rho_ecc2_npart_density": rho(np.sqrt(npart / area)),
        "rho_ecc2_entropy_density": rho(mult / area),
        "rho_ecc2_inverse_area": rho(1 / area),
    }
    assert {name: found[name].value for name in expected} == pytest.approx(expected)
    assert found["npart"].error == pytest.approx(npart.std(ddof=1) / np.sqrt(2000))
    assert agrees(found["beta2_width"], 5**-0.5, 0.02)
    assert found["b"].value is None
    assert "v2" not in found


def test_a_lone_hadron_makes_no_pair():
    rng = np.random.default_rng(17)
    lone = (each for _ in range(200) if len(each := hadrons(rng, 1 / 3, 3)) == 1)
    found = measure(event_of(i, particles) for i, particles in enumerate(lone))
    assert found["mean_pt"].value > 0
    assert [found[name].value for name in ("v2", "pi+.v2", "c2_4", "delta_pt", "rho_v2_pt")] == [None] * 5
