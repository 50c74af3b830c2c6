"""An analysis of exported hadrons, with ordinary cuts and every list of equal weight, gives our numbers."""

import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.observables import Analysis
from hydrotui_engine.studies.output.particle_lists import ParticleLists


def physics_with(hadrons):
    collision = {"projectile": "O", "target": "O", "centrality": [0, 40]}
    return ht.make_physics(collision=collision, hydro={"dimensions": 2, "step": 0.3}, freezeout={"hadrons": hadrons})


def test_boost_invariant_lists_give_the_multiplicity_and_mean_pt_of_the_results(device):
    physics = physics_with(100_000)
    events = ht.simulate(physics, range(4), particles=True)
    assert len({event.moments.samples for event in events}) == 4
    lists = [*map(ParticleLists(physics, Analysis(), 1, events).of, events)]
    charged = [hadron.pdg_id for hadron in hadron_table().hadrons if hadron.charge]
    _, px, py, pz = np.concatenate([each.momentum[np.isin(each.pdg_id, charged)] for each in lists]).T
    pt, collisions = np.hypot(px, py), sum(each.samples for each in lists)
    eta, ours = np.arcsinh(pz / pt), ht.measure(events).observables
    assert np.sum(abs(eta) < 0.5) / collisions == pytest.approx(ours["dnch_deta"].value, rel=0.015)
    assert pt[(abs(eta) < 0.8) & (pt > 0.2) & (pt < 3)].mean() == pytest.approx(ours["mean_pt"].value, rel=0.007)

    energy, px, py, pz = lists[0].momentum[lists[0].pdg_id == 211].T
    counts, _ = np.histogram(np.arctanh(pz / energy), 10, (-2.5, 2.5))
    assert counts == pytest.approx(len(pz) / 10, abs=4 * np.sqrt(len(pz) / 10))
    assert len(np.unique(np.column_stack([px, py]), axis=0)) == len(px)  # a hadron used twice would fake flow


def test_an_event_with_too_few_oversamples_is_sampled_again(device):
    physics = physics_with(1)
    (event,) = ht.simulate(physics, [0])
    lists = ParticleLists(physics, Analysis(), 1, [event])
    assert not lists.suffices(event) and lists.suffices(*ht.simulate(lists.oversampled, [0]))
