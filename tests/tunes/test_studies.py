"""Which tune a study gets, and how its own keys are laid over it."""

import json
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hydrotui.agent.runs.costs import design_text
from hydrotui.agent.safety.paths import study_files
from hydrotui.cli import app
from hydrotui_engine import InputError, Physics, make_physics, studies
from hydrotui_engine.studies.check import study_warnings
from hydrotui_engine.studies.definition.study import parse_study, portable_text
from hydrotui_engine.tunes import library
from hydrotui_engine.tunes.file import Tune, values_of, write_tune

DUKE = 'tune = "duke-2019"\n'


def study(text, folder=Path()):
    return parse_study(text, folder / "study.toml")


def only(text, folder=Path()):
    (variant,) = study(text, folder).variants
    return variant


@pytest.mark.parametrize("text", ["", "format = 1", 'format = 2\ntune = "plain"', 'tune = "Plain"'])
def test_plain_is_the_default_of_every_key(text):
    assert (only(text).physics, only(text).tune.name) == (Physics(), "plain")


def test_format_2_gets_the_default_tune_as_it_was_fitted():
    variant = only('format = 2\ncollision = { projectile = "O", target = "O", sqrt_s = 5360 }')
    assert (variant.tune.name, variant.tune.changed, variant.physics.hydro.dimensions) == (library.DEFAULTS[0], (), 2)
    assert variant.tune.fitted_to
    assert variant.physics == make_physics(tune=library.DEFAULTS[0], collision=variant.physics.collision.model_dump())


@pytest.mark.parametrize("name", library.shipped_tunes())
def test_a_shipped_tune_has_its_files_name_and_passes_the_check(name):
    found = study(f'tune = "{name}"')
    assert (found.variants[0].tune.name, study_warnings(found)) == (name, ())


@pytest.mark.parametrize("name", studies.study_templates())
def test_every_example_is_of_the_newest_format(name):
    assert tomllib.loads(studies.study_templates()[name])["format"] == 2


@pytest.mark.parametrize("collision", ["{ sqrt_s = 200 }", '{ projectile = "p", target = "p" }'])
def test_only_a_named_tune_is_stretched_beyond_what_it_covers(duke_by_default, collision):
    with pytest.raises(InputError, match=r'no calibrated tune covers .* tune = "duke-2019" .* tune = "plain"'):
        study(f"format = 2\ncollision = {collision}")
    assert "extrapolation" in only(f"{DUKE}collision = {collision}").tune.sentences()[-1]


def test_three_dimensions_get_the_tune_and_are_told_what_was_fitted(duke_by_default):
    variant = only("format = 2\nhydro.dimensions = 3")
    assert (variant.physics.initial.norm, variant.tune.changed) == (18.38, ())
    assert "nothing that depends on rapidity was fitted" in variant.tune.sentences()[-1]


def test_the_tunes_norm_follows_the_energy_and_a_studys_own_holds_at_its_own():
    assert only(f"{DUKE}collision.sqrt_s = 2760").physics.norm == pytest.approx(18.38 * (2760 / 5020) ** (0.31 / 0.75))
    assert only(f"{DUKE}collision.sqrt_s = 2760\ninitial.norm = 14").physics.norm == 14


@pytest.mark.parametrize(
    ("keys", "changed"),
    [
        ("hydro.shear.minimum = 0.08\nfreezeout.hadrons = 10\nnuclei.Pb.beta2 = 0.1", ""),
        ("hydro.shear.minimum = 0.2", "hydro.shear.minimum"),
        ("hydro.shear.relaxation = 6", "hydro.shear.relaxation"),
        ("hydro.shear.hadronic = false", "hydro.shear.hadronic"),
        ("initial.dnch_deta = 500", "initial.dnch_deta"),
        ("hydro.bulk = false", "hydro.bulk"),
        ("hydro.bulk.maximum = 0", "hydro.bulk"),
        ("hydro.tau0 = 0.8", "hydro.tau0 preequilibrium.time"),
        ('preequilibrium.model = "none"\ninitial.norm = 90', "initial.norm preequilibrium.model"),
        ("freezeout.decays = false", "afterburner.model freezeout.decays"),
        ('freezeout.method = "integrate"', "afterburner.model freezeout.correction freezeout.method freezeout.widths"),
    ],
)
def test_a_change_of_the_tune_can_run_and_is_named(keys, changed):
    found = study(DUKE + keys)
    assert sorted(found.variants[0].tune.changed) == changed.split()
    assert study_warnings(found) == ()


def test_python_does_not_pass_over_a_none_for_a_tunes_key():
    with pytest.raises(InputError, match="or False"):
        make_physics(tune="duke-2019", hydro={"bulk": None})
    assert make_physics(tune="duke-2019", hydro={"bulk": False}).hydro.bulk is None


def test_the_hydro_starts_at_the_studys_tau0():
    physics = only(f"{DUKE}hydro.tau0 = 0.6").physics
    assert physics.preequilibrium.end(physics) == 0.6


@pytest.mark.parametrize(
    ("quantity", "model", "norm"),
    [("energy", "none", None), ("entropy", "none", 0.6), ("tau_energy", "free_streaming", 1)],
)
def test_a_grid_is_taken_unscaled_and_streams_only_if_it_is_tau_e(quantity, model, norm):
    physics = only(f'{DUKE}initial = {{ model = "file", path = "a.dat", step = 0.1, quantity = "{quantity}" }}').physics
    assert (physics.initial.norm, physics.preequilibrium.model) == (None, model)
    assert norm is None or physics.norm == norm
    assert physics.hydro.bulk.maximum == 0.052


def test_a_norm_of_tau_e_is_never_used_for_entropy():
    with pytest.raises(InputError, match=r"\[variants.still\]: the norm .* scales tau e.* Give initial.dnch_deta"):
        study(f'{DUKE}[variants.still]\npreequilibrium.model = "none"')


def test_variants_compare_tunes_and_each_tunes_its_own_norm():
    variants = '[variants.duke]\n[variants.plain]\ntune = "plain"\n'
    duke, plain = study(DUKE + variants).variants
    assert (duke.physics, plain.physics) == (make_physics(tune="duke-2019"), Physics())
    for variant in study(f"{DUKE}initial.dnch_deta = 500\n{variants}").variants:
        assert variant.tuned_on == variant.physics
    scanned = study('[scans.t]\ntune = ["plain", "duke-2019"]').variants
    assert [each.physics for each in scanned] == [plain.physics, duke.physics]


def test_a_tune_file_is_found_beside_the_study_and_by_its_stored_copy(tmp_path):
    physics = make_physics(initial={"norm": 80}, hydro={"dimensions": 2, "shear": {"minimum": 0.2}})
    write_tune(tmp_path / "fit.toml", Tune(name="mine", values=values_of(physics)))
    text = 'format = 2\ntune = "fit.toml"'
    assert only(text, tmp_path).physics == physics == only(portable_text(study(text, tmp_path))).physics
    assert make_physics(tune=tmp_path / "fit.toml") == physics
    assert study_files(text, tmp_path / "study.toml") == {("tune", tmp_path / "fit.toml")}


def test_a_file_that_a_tune_was_made_with_must_be_named_by_the_study(tmp_path):
    (tmp_path / "fit.toml").write_text('values.hydro.eos = "/data/mine.dat"')
    with pytest.raises(InputError, match=r"Set hydro\.eos in the study"):
        study('tune = "fit.toml"', tmp_path)
    assert only('tune = "fit.toml"\nhydro.eos = "mine.dat"', tmp_path).tune.changed == ()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('tune = "duke"', "tune: There is no tune 'duke'. Use one of .*duke-2019"),
        ('tune = "none.toml"', "cannot read the tune"),
        ("[variants.a]\ntune = 3", "variants.a.tune: this must be a name"),
        ("format = 3", "Upgrade hydrotui"),
    ],
)
def test_a_wrong_tune_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        study(text)


def test_a_stored_study_keeps_its_tune_under_a_later_default(monkeypatch):
    first = study("format = 2\n[collision]\nsqrt_s = 5020\n")
    stored = portable_text(first)
    monkeypatch.setattr(library, "DEFAULTS", ("plain",))
    assert only(stored).physics == first.variants[0].physics != only(first.text).physics


def test_an_edit_keeps_the_format(tmp_path):
    (tmp_path / "study.toml").write_text("format = 1\n")
    edited = studies.edit_study(tmp_path / "study.toml", {"events": 5}).study
    assert (edited.text, edited.variants[0].physics) == ("format = 1\nevents = 5\n", Physics())


def test_check_and_the_approval_name_the_tune_and_the_changes(tmp_path):
    (path := tmp_path / "study.toml").write_text(f"{DUKE}[variants.a]\n[variants.b]\nhydro.shear.minimum = 0.2")
    printed = CliRunner().invoke(app, ["check", str(path)]).stdout
    for text in (printed, design_text(studies.load_study(path))):
        assert "\nThe tune is duke-2019, fitted to Pb+Pb at 2760 GeV" in text
        assert "In some variants: The study departs from duke-2019 in hydro.shear.minimum." in text
    variants = json.loads(CliRunner().invoke(app, ["check", str(path), "--json"]).stdout)["variants"]
    assert [each["tune"]["changed"] for each in variants.values()] == [[], ["hydro.shear.minimum"]]


def test_the_command_lists_the_tunes_and_shows_one():
    listed = CliRunner().invoke(app, ["tunes"]).stdout
    assert f"{library.DEFAULTS[0]} (a default of format 2)" in listed
    assert "Covers 2760 to 5440 GeV" in listed
    assert "1.162" in CliRunner().invoke(app, ["tunes", "duke-2019"]).stdout
    document = json.loads(CliRunner().invoke(app, ["tunes", "--json"]).stdout)
    assert {"plain", "duke-2019", document["default"]} <= {each["name"] for each in document["tunes"]}
