import gzip
import re
from pathlib import Path

import numpy as np
import pytest
import tomli
import tomlkit

from hydrotui_engine import studies
from hydrotui_engine.config.tables import dotted, flatten, lookup, merged, nest, without
from hydrotui_engine.errors import InputError

FULL = """\
format = 1
name = "shear-scan"
events = 200                # hydro runs per variant
seed = 1

[collision]
projectile = "Pb"
target = "Pb"
sqrt_s = 5020
centrality = [30, 40]

[initial]
model = "trento"
p = 0.0
k = 1.0
nucleon_width = 0.5
min_distance = 0.0
dnch_deta = 512             # tuned
eta_flat = 2.0
eta_width = 1.8

[hydro]
dimensions = 3
tau0 = 0.6
step = 0.2
eta_step = 0.3
eos = "hotqcd"
second_order = "minimal"
backend = "auto"
shear = { minimum = 0.08, t_min = 0.15, slope_below = 0.0, slope_above = 0.0 }   # eta/s

[freezeout]
temperature = 0.137
method = "sample"
hadrons = 100000
delta_f = true
delta_f_bulk = true
decays = true

[analysis]
eta_max = 0.8
pt = [0.2, 3.0]
rapidity = 0.0

[variants.constant-low]     # the same events under other settings
[variants.constant-high]
hydro.shear.minimum = 0.16
"""
OFF_UNLESS_GIVEN = ("initial.longitudinal", "hydro.bulk", "hydro.diffusion", "calibration")
KEYS = [key for key in studies.study_keys() if "[]" not in key.name and not key.name.startswith("scans")]


def refusal(path, *overrides):
    with pytest.raises(InputError) as caught:
        studies.check_study(studies.load_study(path, overrides))
    assert str(path) in str(caught.value)
    return str(caught.value)


def resolved(study):
    shared = {name: getattr(study, name).model_dump(mode="json") for name in ("analysis", "launcher", "output")}
    top = {"format": 1, "name": study.name, "events": study.events, "seed": study.seed}
    return top | shared | study.variants[0].physics.model_dump(mode="json")


def test_variants_are_laid_over_the_base_and_share_its_tuning(write):
    low, high = studies.load_study(write(FULL)).variants
    assert (low.name, high.name) == ("constant-low", "constant-high")
    assert (low.physics.hydro.shear.minimum, high.physics.hydro.shear.minimum) == (0.08, 0.16)
    assert high.physics.hydro.shear.t_min == 0.15
    assert high.changes == {"hydro.shear.minimum": 0.16}
    assert low.tuned_on == high.tuned_on == low.physics


def test_a_variant_that_sets_its_own_normalisation_drops_that_of_the_base(write):
    more = "initial.dnch_deta = 400\n[variants.fixed]\ninitial.norm = 70\n"
    _, high, fixed = studies.load_study(write(FULL + more)).variants
    assert high.tuned_on == high.physics
    assert (fixed.tuned_on, fixed.physics.initial.dnch_deta, fixed.physics.initial.norm) == (None, None, 70)


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key.name)
def test_each_key_removed_misspelt_or_mistyped(write, key):
    """A key that is misspelt or of the wrong type must not be passed over."""
    path, table = tuple(key.name.split(".")), without(tomli.loads(FULL), ("variants",))

    found = lookup(resolved(studies.load_study(write(tomlkit.dumps(without(table, path))))), path)
    if key.name == "name":
        assert found == "study"
    elif not key.name.startswith(OFF_UNLESS_GIVEN):
        assert found == (tomli.loads(f"v = {key.default}")["v"] if key.default else None)

    misspelt = (*path[:-1], path[-1] + path[-1][-1])
    message = refusal(write(tomlkit.dumps(merged(without(table, path), nest(misspelt, 1)))))
    assert f"{dotted(misspelt)}: unknown key. Did you mean {path[-1]}?" in message

    for wrong in (7 if key.type == "text" else "seven", [[["x"]]], {"x": 1}, float("nan")):
        assert key.name in refusal(write(tomlkit.dumps(merged(without(table, path), nest(path, wrong)))))


@pytest.mark.parametrize("table", ["collision", "initial", "hydro", "freezeout", "analysis", "variants"])
def test_each_table_removed_or_mistyped(write, table):
    whole = tomli.loads(FULL)
    assert studies.load_study(write(tomlkit.dumps(without(whole, (table,))))).variants
    assert table in refusal(write(tomlkit.dumps({table: 3} | without(whole, (table,)))))


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("hydro.tau0=-1", "hydro.tau0 = -1: out of range. Use 0.05 to 5 fm"),
        ("events=0", "events = 0: out of range"),
        ("events=true", "events = true: wrong type. Expected integer"),
        ("hydro.dimensions=4", "Use one of 2, 3"),
        ("initial.tau0=1", "Did you mean hydro.tau0?"),
        ("hydro.events=1", "Did you mean events, above the first table?"),
        ("hidro.step=1", "Did you mean hydro?"),
        ("hydro.time_step=0.5", "time_step = 0.5 fm is unstable"),
        ("initial.norm=80", "dnch_deta and norm"),
        ("format=3", "Upgrade hydrotui"),
        ("collision.centrality=[40,30]", "collision.centrality = [40, 30]"),
        ("collision.centrality=[[0,5],[0,5]]", "two variants are named 'constant-low/0-5'"),
        ("collision.projectile=Pbb", "collision.projectile: 'Pbb' is not a known nucleus"),
        ("hydro.eos=absent.txt", "hydro.eos: There is no equation of state"),
        ("variants.constant-high.hydro.shear.minimun=1", "variants.constant-high.hydro.shear.minimun: unknown"),
        ("variants.constant-high.hydro.time_step=0.5", "[variants.constant-high.hydro]: time_step"),
        ("variants.constant-high.seed=2", "all variants share seed"),
        ("variants.constant-high.hydro.backend=cpu", "all variants share hydro.backend"),
        ("variants.x=1", "variants.x must be a table"),
        ("scans.s.hydro.step=0.2", "[scans.s] scans nothing"),
        ("scans.s={design='hypercube', hydro.step=[0.1,0.2]}", "needs points"),
        ("scans.s={design='hypercube', points=3, hydro.step=[0.2,0.1]}", "two numbers, [low, high]"),
        ("scans.s={points=1, hydro.step=[0.1,0.2]}", "scans.s.points = 1: out of range"),
        ("scans.s.hydro.step=[0.1,7]", "scans.s.hydro.step = 7: out of range"),
    ],
)
def test_refusals_name_the_key_and_the_remedy(write, override, words):
    assert words in refusal(write(FULL), override)


def test_files_that_are_no_studies(write, tmp_path):
    assert "cannot read" in refusal(tmp_path / "absent.toml")
    assert "cannot read" in refusal(tmp_path)
    assert "line 2" in refusal(write("events = 1\nseed = = 2\n"))
    (tmp_path / "packed").write_bytes(gzip.compress(b"events = 1"))
    assert "UTF-8" in refusal(tmp_path / "packed")


def test_a_wrong_base_value_is_refused_even_if_every_variant_replaces_it(write):
    assert "hydro.step = 9" in refusal(write("[hydro]\nstep = 9\n[variants.a]\nhydro.step = 0.2\n"))


def test_paths_are_relative_to_the_file_and_a_grid_needs_no_collision(write, monkeypatch, tmp_path):
    text = '[initial]\nmodel = "file"\nstep = 0.2\nquantity = "energy"\n'
    text += '[variants.a]\ninitial.path = "grid.txt"\n'
    write(text, "inner/study.toml")
    monkeypatch.chdir(tmp_path)
    assert "initial.path" in refusal(Path("inner/study.toml"))
    np.savetxt(tmp_path / "inner" / "grid.txt", np.outer(np.hanning(31), np.hanning(31)))
    study = studies.load_study("inner/study.toml")
    assert study.variants[0].physics.initial.path == str(tmp_path / "inner" / "grid.txt")
    assert studies.check_study(study).warnings == ()


def test_a_mismatch_with_the_hadron_gas_is_one_warning(write):
    """An equation of state that is not the hadron gas at freeze-out must not lose energy in silence."""
    overrides = ["hydro.eos=conformal", "scans.t.freezeout.temperature=[0.13, 0.14]"]
    (warning,) = studies.check_study(studies.load_study(write(FULL), overrides)).warnings
    assert re.search(r"conformal.*hadron table.*\d%", warning)


def test_the_estimate_grows_with_the_work(write):
    path = write(FULL)
    small, many, flat = (
        studies.check_study(studies.load_study(path, ["initial.dnch_deta=", override])).estimate
        for override in ("events=10", "events=100", "hydro.dimensions=2")
    )
    assert (small.events, many.events) == (20, 200)
    assert many.worker_seconds == pytest.approx(10 * small.worker_seconds, rel=0.01)
    assert flat.worker_seconds < many.worker_seconds
    assert flat.disk_bytes < many.disk_bytes


def test_several_classes_are_tuned_on_the_first(write):
    study = studies.load_study(write(FULL), ["collision.centrality=[[0, 2.5], [30, 40]]"])
    assert [variant.name for variant in study.variants] == [
        *("constant-low/0-2.5", "constant-low/30-40", "constant-high/0-2.5", "constant-high/30-40")
    ]
    assert {variant.tuned_on.collision.centrality for variant in study.variants} == {(0, 2.5)}


def test_a_grid_has_every_combination_and_keeps_its_fixed_keys(write):
    text = "[scans.g]\nhydro.shear.minimum = [0.08, 0.2]\nhydro.second_order = ['minimal', 'dnmr']\n"
    text += "initial.k = 2\n"
    variants = studies.load_study(write(text)).variants
    assert variants[1].name == "g:minimum=0.08,second_order=dnmr"
    assert [(v.physics.hydro.shear.minimum, v.physics.hydro.second_order, v.physics.initial.k) for v in variants] == [
        *((0.08, "minimal", 2), (0.08, "dnmr", 2), (0.2, "minimal", 2), (0.2, "dnmr", 2))
    ]


def test_a_hypercube_has_one_point_in_each_stratum_and_follows_its_seed(write):
    path = write(
        "[scans.h]\ndesign = 'hypercube'\npoints = 12\n"
        "hydro.shear.minimum = [0.0, 0.24]\ninitial.p = [-1, 1]\nfreezeout.hadrons = [1, 12]\n"
    )
    variants = studies.load_study(path).variants
    assert (variants[0].name, variants[-1].name) == ("h-00", "h-11")
    assert sorted(int(v.physics.hydro.shear.minimum / 0.02) for v in variants) == list(range(12))
    assert sorted(int((v.physics.initial.p + 1) * 6) for v in variants) == list(range(12))
    assert sorted(v.physics.freezeout.hadrons for v in variants) == list(range(1, 13))
    assert studies.load_study(path).variants == variants
    assert studies.load_study(path, ["scans.h.seed=2"]).variants != variants


@pytest.mark.parametrize("text", [FULL, studies.starter_study(), "", "hydro.step = 0.3\n[initial]\np = 0 # x"])
@pytest.mark.parametrize(
    "changes",
    [
        {"events": 7, "name": 'T [GeV] \\ "x"'},
        {"hydro.shear.minimum": 0.2, "hydro.shear.slope_above": 1.0},
        {"hydro.bulk.maximum": 0.1, "hydro.bulk.width": 0.02},
        {"hydro.bulk": {"maximum": 0.1}, "launcher.workers": 2},
        {"variants.constant-high.hydro.shear.t_min": 0.2, "variants.constant-high.hydro.tau0": 1.0},
        {"variants.constant-low.hydro.tau0": 1.0, 'variants."eta/s 0.2".hydro.shear.minimum': 0.2},
        {"variants.new": {}, "collision.centrality": [[0, 5], [5, 10]]},
        {"variants.a": {"hydro": {"step": 0.1, "shear": {"minimum": 0.1}}, "initial": {"p": 1}}},
        {"analysis.measured": [{"file": "a.csv", "observable": "v2"}]},
    ],
)
def test_edits_change_what_is_asked_and_keep_every_comment(write, text, changes):
    path = write(text)
    edit = studies.edit_study(path, changes)
    assert path.read_text() == text
    edit.apply()
    wanted = tomli.loads(text)
    for name, value in changes.items():
        wanted = merged(wanted, nest(next(iter(flatten(tomli.loads(f"{name} = 0")))), value))
    assert tomli.loads(path.read_text()) == wanted
    assert re.findall("#.*", path.read_text()) == re.findall("#.*", text)


def test_an_edit_is_a_small_diff_and_can_remove_keys(write):
    path = write(FULL)
    changes = {"events": 50, "initial.dnch_deta": None, "variants.constant-high.hydro.shear.minimum": None}
    edit = studies.edit_study(path, changes)
    assert [line for line in edit.diff.splitlines()[2:] if line[0] in "+-"] == [
        "-events = 200                # hydro runs per variant",
        "+events = 50                # hydro runs per variant",
        "-dnch_deta = 512             # tuned",
        "-hydro.shear.minimum = 0.16",
    ]
    assert [v.name for v in studies.edit_study(path, {"variants.constant-low": None}).study.variants] == [
        "constant-high"
    ]


def test_a_bad_or_overtaken_edit_writes_nothing(write):
    path = write(FULL)
    with pytest.raises(InputError, match="out of range"):
        studies.edit_study(path, {"hydro.step": 9})
    with pytest.raises(InputError, match="not set"):
        studies.edit_study(path, {"hydro.bulk": None})
    edit = studies.replace_study(path, "events = 3\n")
    path.write_text(FULL + "# the user's own\n")
    with pytest.raises(InputError, match="has changed"):
        edit.apply()
    assert path.read_text().endswith("own\n")


def test_override_values_are_toml_or_bare_text():
    words = ["a=1", "b = [1, 2]", "c=O-VMC", "name=2024", "d=", "e=x=y", 'variants."g:p=0".f=true']
    assert studies.parse_overrides(words) == {
        "a": 1,
        "b": [1, 2],
        "c": "O-VMC",
        "name": "2024",
        "d": None,
        "e": "x=y",
        'variants."g:p=0".f': True,
    }
    assert studies.parse_overrides(["name=2026-01-31"]) == {"name": "2026-01-31"}
    with pytest.raises(InputError, match="KEY=VALUE"):
        studies.parse_overrides(["events"])


def test_the_examples_load_and_one_is_the_starter():
    examples = Path(__file__).parents[2] / "examples"
    sizes = {path.stem: len(studies.load_study(path).variants) for path in examples.glob("*.toml")}
    assert sizes.items() >= {"oxygen-central": 1, "lead-shear-scan": 5, "oxygen-structure": 4}.items()
    assert (examples / "oxygen-central.toml").read_text() == studies.starter_study()
