"""Design points share their events and class edges, so their errors are exported with their covariance."""

import csv

import numpy as np
import pytest

from hydrotui_engine.observables import Analysis, Ensemble
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.reporting.results import Counts, Results, VariantResults
from hydrotui_engine.reporting.tables import write_design_covariance, write_design_factor
from observables.test_class_edges import edges_of, ensemble_in


def exported(ensembles, folder):
    summaries = {name: each.summary() for name, each in ensembles.items()}
    variants = {name: VariantResults(each, summaries[name], Counts(0, 0, 0)) for name, each in ensembles.items()}
    findings = Findings(Results("design", variants), [], Analysis(), {}, {}, {})
    write_design_covariance(findings, folder / "table.csv")
    write_design_factor(findings, folder / "archive.npz")
    with (folder / "table.csv").open() as file:
        return summaries, {(row["observable"], row["variant"]): row for row in csv.DictReader(file)}


@pytest.mark.parametrize("events", [8, 200])  # fewer sources than results, and more
def test_the_covariance_is_that_of_the_shared_events(events, tmp_path):
    rng = np.random.default_rng(51)
    values = rng.normal(10, 1, events) + rng.normal(0, 0.5, (3, 2, events))
    ensembles = {name: Ensemble(Analysis()) for name in "ABC"}
    for ensemble, (b, npart) in zip(ensembles.values(), values, strict=True):
        for index in range(events):
            ensemble.add_initial(index, {"b": b[index], "npart": npart[index], "ecc3": b[index] / 50})
    summaries, table = exported(ensembles, tmp_path)

    expected = np.cov(values.reshape(6, events)) / events
    assert float(table["npart", "A"]["C"]) == pytest.approx(expected[1, 5])
    archive = np.load(tmp_path / "archive.npz")
    assert list(archive["observables"]) == ["b", "npart", "ecc3", "ecc3_2"]
    factor = archive["factor"][:, :2].reshape(6, -1)
    assert factor @ factor.T == pytest.approx(expected)
    for (name, variant), row in table.items():
        assert float(row[variant]) == pytest.approx(summaries[variant].observables[name].error ** 2)


def test_points_with_other_events_still_share_their_edges_and_a_lone_event_has_no_covariance(tmp_path):
    rng = np.random.default_rng(52)
    edges = edges_of(rng, (30, 40), size=1000)
    ensembles = {"A": ensemble_in(rng, edges, 400), "B": ensemble_in(rng, edges, 300), "C": ensemble_in(rng, edges, 1)}
    summaries, table = exported(ensembles, tmp_path)
    errors = [summaries[name].observables["mult"].error for name in "AB"]
    assert 0.95 < float(table["mult", "A"]["B"]) / np.prod(errors) < 1
    assert table["mult", "A"]["C"] == table["mult", "C"]["C"] == ""
