"""Studies know what free streaming does to the norm and to the stresses on the surface."""

from dataclasses import replace

import pytest

import hydrotui_engine as ht
from hydrotui_engine.events import Diagnostics
from hydrotui_engine.studies.output.tally import Tally
from hydrotui_engine.studies.runner.validation import blocking, breaches

BOTH = '[variants.still]\n[variants.streamed]\npreequilibrium.model = "free_streaming"\n'


def study(tmp_path, text):
    (tmp_path / "study.toml").write_text(text)
    return ht.load_study(tmp_path / "study.toml")


def test_one_norm_cannot_serve_entropy_and_tau_e(tmp_path):
    with pytest.raises(ht.InputError, match=r"variants\.streamed.*its own initial\.norm"):
        study(tmp_path, "initial.norm = 96\n" + BOTH)
    variants = study(tmp_path, f"initial.norm = 96\n{BOTH}initial.norm = 18").variants
    assert [variant.physics.norm for variant in variants] == [96, 18]


def test_a_shared_multiplicity_is_tuned_for_each_model(tmp_path):
    variants = study(tmp_path, "initial.dnch_deta = 500\n" + BOTH).variants
    assert [variant.tuned_on.quantity for variant in variants] == ["entropy", "tau_energy"]


def test_stresses_stop_a_study_unless_a_short_lived_event_has_them_from_free_streaming():
    still, streamed = ht.make_physics(), ht.make_physics(preequilibrium={"model": "free_streaming"})
    short = Diagnostics(1.0, 3.0, energy_balance=0, regulated_share=0, edge_distance=3, shear_inverse_reynolds=1.2)
    assert breaches(short) and not blocking(short, streamed)
    assert blocking(short, still) == blocking(replace(short, lifetime=8.0), streamed) == breaches(short)
    assert blocking(replace(short, energy_balance=0.05), streamed)
    assert "relaxation time" in " ".join(blocking(replace(short, knudsen=4.0), streamed))  # eta/s = 2 in p+Pb


@pytest.mark.slow
def test_the_results_say_when_a_late_start_leaves_much_of_the_energy_cold(device):
    def remarks(time):
        tables = {"collision": {"projectile": "p"}, "hydro": {"dimensions": 2}, "freezeout": {"hadrons": 1000}}
        tally = Tally()
        for event in ht.simulate(
            ht.make_physics(preequilibrium={"model": "free_streaming", "time": time}, **tables), range(3)
        ):
            tally.count(event)
        return " ".join(tally.remarks())

    assert "gave no hadrons" in remarks(1.5)
    assert "gave no hadrons" not in remarks(0.1)
