"""A study places its freeze-out surface by one key, and its tiers follow energy and baryons to the hadrons."""

from dataclasses import replace

import pytest

import hydrotui_engine as ht
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.events import Diagnostics
from hydrotui_engine.studies.output.tally import Tally
from hydrotui_engine.studies.runner.validation import breaches
from studies.fake_engine import fake_event

SOUND = Diagnostics(1.0, 8.0, energy_balance=0, regulated_share=0, edge_distance=3, corona_share=0.3)
SOUND = replace(SOUND, hadron_baryon_error=0.002)
TUNED = 'tune = "global-2026"\nhydro.dimensions = 2\n'


def physics_of(tmp_path, text):
    (tmp_path / "study.toml").write_text(text)
    return ht.load_study(tmp_path / "study.toml").variants[0].physics


def test_an_energy_density_displaces_the_temperature_of_a_tune_or_a_base(tmp_path):
    tuned, dense = physics_of(tmp_path, TUNED), physics_of(tmp_path, TUNED + "freezeout.energy_density = 0.4")
    assert dense.switching_energy == 0.4 and dense.fingerprint("hydro") != tuned.fingerprint("hydro")
    assert load_eos("hotqcd").energy_at_temperature(dense.switching_temperature) == pytest.approx(0.4, rel=1e-5)
    assert ht.make_physics(tuned, freezeout={"energy_density": 0.4}) == ht.make_physics(dense) == dense
    assert ht.Physics.model_validate_json(dense.model_dump_json()) == dense
    assert ht.make_physics(dense, freezeout={"temperature": tuned.freezeout.temperature}) == tuned


@pytest.mark.parametrize("temperature", [0.137, 0.15])
def test_a_temperature_beside_an_energy_density_is_refused(tmp_path, temperature):
    with pytest.raises(ht.InputError, match="temperature and energy_density both place the freeze-out surface"):
        physics_of(tmp_path, f"[freezeout]\nenergy_density = 0.3\n{temperature = }")


@pytest.mark.parametrize(
    ("measure", "limit"),
    [
        ("start_energy_balance", "energy of the fluid"),
        ("start_baryon_balance", "net baryons of the fluid"),
        ("total_energy_balance", "total energy balance"),
        ("baryon_balance", "net baryon balance"),
        ("hadron_baryon_balance", "net baryons of the hadrons"),
        ("lost_energy_share", "too thin"),
        ("lost_baryon_share", "too thin"),
    ],
)
def test_a_leak_at_any_step_misses_its_own_limit(measure, limit):
    assert not breaches(replace(SOUND, **{measure: 0.02}))
    (missed,) = breaches(replace(SOUND, **{measure: 0.06}))
    assert limit in missed


def test_the_results_say_whether_cold_matter_made_hadrons():
    def remarks(**measures):
        tally = Tally()
        tally.count(replace(fake_event(0), diagnostics=replace(SOUND, cold_share=0.3, **measures)))
        (remark,) = tally.remarks()
        return remark

    assert "turned into hadrons" in remarks()
    assert "gave no hadrons" in remarks(corona_share=float("nan"), lost_energy_share=0.3)
