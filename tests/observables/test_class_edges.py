"""The edges of a centrality class come from a finite sample, and every error knows it."""

from dataclasses import replace

import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.observables import Analysis, Ensemble, compare
from hydrotui_engine.observables.comparison import events_to_resolve
from hydrotui_engine.stages.initial.centrality import ClassEdges, centrality_class, edge_deviations, group_counts
from observables.test_estimators import smooth_event

SAMPLE = 40_000


def edges_of(rng, percent, *, grouped=True, size=SAMPLE):
    """A class of the exponential distribution, placed by a sample of its own."""
    sample = rng.exponential(size=size)
    found = centrality_class(sample, percent)
    groups = group_counts(sample, np.arange(size) * 100_000 / size, found) if grouped else None
    mult = tuple(edge if np.isfinite(edge) else None for edge in (found.lower, found.upper))
    return ClassEdges(percent, mult, str(sample[0]), size, groups)


def mults_in(rng, edges, events):
    return -np.log(rng.uniform(np.exp(-(edges.mult[1] or np.inf)), np.exp(-edges.mult[0]), events))


def ensemble_in(rng, edges, events, factor=1.0):
    ensemble, mult = Ensemble(Analysis(), edges), mults_in(rng, edges, events)
    npart = factor * 10 * mult**0.8 + rng.normal(0, 0.2, events)
    for index in range(events):
        ensemble.add_initial(index, {"mult": mult[index], "npart": npart[index]})
    return ensemble


@pytest.mark.parametrize("grouped", [True, False])
@pytest.mark.parametrize(
    ("percent", "events", "size"),
    [((30, 40), 20, 2000), ((30, 40), 400, 2000), ((0, 5), 400, 2000), ((30, 31), 100, SAMPLE)],
)
@pytest.mark.slow
def test_identical_physics_is_resolved_one_time_in_twenty(percent, events, size, grouped):
    """A small sample makes the edges dominate at 400 events, as a full one does at 8000."""
    rng = np.random.default_rng(41)
    variants = [ensemble_in(rng, edges_of(rng, percent, grouped=grouped, size=size), events) for _ in range(200)]
    found = [compare(variants[i], variants[i - step]) for i in range(200) for step in (1, 2)]
    for name in ("mult", "npart"):
        assert 0.015 < np.mean([each[name].verdict == "resolved" for each in found]) < 0.085


@pytest.mark.parametrize("grouped", [True, False])
def test_one_sample_s_edges_cancel_in_a_comparison(grouped):
    edges = edges_of(np.random.default_rng(42), (30, 40), grouped=grouped)
    base, more = (ensemble_in(np.random.default_rng(43), edges, 5000, factor) for factor in (1, 1.001))
    found, npart = compare(more, base), base.summary().observables["npart"]
    assert found["mult"].verdict == "identical"
    assert found["npart"].verdict == "resolved"
    assert found["npart"].difference.error == pytest.approx(0.001 * npart.error, rel=0.05)
    assert found["npart"].ratio.error < 1e-6


def test_groups_of_independent_collisions_give_the_binomial_covariance():
    edges = edges_of(np.random.default_rng(44), (30, 40))
    binomial = np.array([[0.4 * 0.6, 0.3 * 0.6], [0.3 * 0.6, 0.3 * 0.7]]) / SAMPLE
    for each, tolerance in ((edges, 0.35), (replace(edges, groups=None), 1e-9)):
        (deviations,) = edge_deviations([each])
        assert deviations @ deviations.T == pytest.approx(binomial, rel=tolerance)


def test_yields_and_curves_have_the_error_of_the_edges():
    rng = np.random.default_rng(45)
    edges = edges_of(rng, (30, 40), grouped=False, size=1000)
    ensemble = Ensemble(Analysis(), edges)
    for index, mult in enumerate(mults_in(rng, edges, 300)):
        ensemble.add(replace(smooth_event(index, 100 * mult), initial={"mult": mult}))
    summary = ensemble.summary()
    means = [mults_in(rng, edges_of(rng, (30, 40), size=1000), 300).mean() for _ in range(500)]
    spectrum, pions = summary.curves["spectrum(pt)"], summary.observables["pi+.dndy"]
    assert pions.error == pytest.approx(50 * np.std(means), rel=0.15)
    assert spectrum.errors[6] / spectrum.values[6] == pytest.approx(pions.error / pions.value, rel=0.02)


def test_python_s_measure_has_the_error_of_the_edges_too():
    origin = dict.fromkeys(("p", "k", "nucleon_width", "cross_section", "b_max"), 1.0) | {
        "projectile": {},
        "target": {},
    }
    origin |= {"centrality": [30, 40], "mult_edges": [1.0, 2.0], "minimum_bias_events": 1000}
    events = [
        replace(smooth_event(i), initial={"mult": m}, origin=origin) for i, m in enumerate(np.linspace(1, 2, 200))
    ]
    edges = 5 * np.sqrt((0.3 * 0.7 + 0.4 * 0.6 + 2 * 0.3 * 0.6) / 1000)  # the mean is halfway between them
    assert ht.measure(events).observables["mult"].error == pytest.approx(np.hypot(edges, 2400**-0.5), rel=0.03)


def test_no_number_of_events_is_promised_below_the_error_of_the_edges():
    assert events_to_resolve(1.0, 1000, floor=0.51) is None
    assert events_to_resolve(1.0, 1000, floor=0.4) == pytest.approx(1000 * 0.84 / 0.09, rel=0.01)
