"""Skills, packs and the judging of expectations."""

import re
import sys
from types import SimpleNamespace

import pytest
import skills_ref

from hydrotui import packs
from hydrotui.agent.prompting import research_prompt
from hydrotui.agent.runs import verdicts
from hydrotui.agent.tools import TOOLS
from hydrotui.codes.expectations import judge, native_expectations
from hydrotui.skills.library import find_skills
from hydrotui_engine.calibration.definition import load_calibration
from hydrotui_engine.errors import InputError
from hydrotui_engine.observables.registry import select
from hydrotui_engine.studies import study_keys


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path.parent


def skill(place, name, head="description: Does a thing."):
    return write(place / name / "SKILL.md", f"---\nname: {name}\n{head}\n---\nThe body.\n")


def test_the_shipped_skills_are_valid_and_name_only_what_exists(tmp_path):
    skills = find_skills(tmp_path).skills
    assert skills.keys() >= {"study-design", "flow-analysis", "publication-figures"}
    text = research_prompt(tmp_path)
    for each in skills.values():
        assert skills_ref.validate(each.folder) == []
        assert each.description in text and each.instructions not in text
        assert set(re.findall(r"`(references/.*?)`", each.instructions)) == set(each.files())
    text += "".join(each.instructions + "".join(map(each.read, each.files())) for each in skills.values())
    keys = [key.name for key in study_keys()]
    for name in re.findall(
        r"`((?:hydro|initial|preequilibrium|freezeout|afterburner|analysis|calibration)\.[\w.]+)", text
    ):
        assert any(key.startswith(name) for key in keys), name
    named = set(re.findall(r"`(\w+_(?:study|run|results|variants|observable|report|hypothesis|skill))`", text))
    assert len(named) > 8 and named <= {tool.name for tool in TOOLS}


def test_the_study_that_teaches_calibration_is_valid(tmp_path):
    page = find_skills(tmp_path).skills["study-design"].read("references/calibration.md")
    write(tmp_path / "fit.toml", re.search(r"```toml\n(.*?)```", page, re.S)[1])
    assert len(load_calibration(tmp_path / "fit.toml").priors) == 2


def test_skills_are_found_in_each_place_and_a_workspace_replaces_none(tmp_path, data):
    home = tmp_path / "home"
    skill(data / "skills", "flow-analysis", "description: >\n  The user's\n  own.")
    skill(home / "skills", "study-design")
    local = skill(home / ".agents/skills", "local")
    (local / "link.md").symlink_to(write(tmp_path / "other/private.md", "private") / "private.md")
    library = find_skills(home)
    assert library.skills["flow-analysis"].description == "The user's own."
    assert library.skills["study-design"].origin == "shipped" and "has its name" in library.faults[0]
    assert "- local (from the workspace): Does a thing." in research_prompt(home)
    for name in ("link.md", "../../../../other/private.md"):
        with pytest.raises(InputError):
            library.skills["local"].read(name)


@pytest.mark.parametrize(("name", "head"), [("a", ""), ("a", "description: 'b")])
def test_a_skill_with_no_readable_description_is_passed_over(tmp_path, name, head):
    assert skills_ref.validate(skill(tmp_path / "skills", name, head))
    library = find_skills(tmp_path)
    assert name not in library.skills and len(library.faults) == 1


def test_packs_are_found_without_being_imported(tmp_path, data, monkeypatch):
    site = tmp_path / "site"
    write(site / "their_code/__init__.py", "raise SystemExit('imported')")
    skill(write(site / "their_code/vhlle/pack.toml", "format = 1\n[later]\nx = 1") / "skills", "run-vhlle")
    write(site / "theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1")
    write(site / "theirs-1.dist-info/entry_points.txt", "[hydrotui.packs]\nvhlle = their_code.vhlle")
    write(data / "packs/future/pack.toml", "format = 2")
    monkeypatch.syspath_prepend(site)
    assert {folder.name for folder in packs.pack_folders()} >= {"native", "vhlle", "future"}
    assert packs.load_pack("vhlle").table["later"] == {"x": 1} and "their_code" not in sys.modules
    assert find_skills(tmp_path).skills["run-vhlle"].origin == "pack"
    with pytest.raises(InputError, match="newer than this hydrotui"):
        packs.load_pack("future")


def test_the_native_pack_says_one_thing_of_every_case():
    expectations = native_expectations()
    said = [(r.parameter, o, c) for r in expectations.responses for o in r.observables for c in r.conditions]
    parameters, conditions = ("tau0", "eta/s", "zeta/s", "T_frz"), ("fixed norm", "fixed dNch/deta")
    covered = {name for _, name, _ in said}
    assert set(select("headline")) <= covered <= set(select(groups=["charged", "identified"]))
    assert sorted(said) == sorted((p, name, c) for p in parameters for name in covered for c in conditions)
    moving = {key for p in expectations.parameters.values() for key in (*p.rises_with, *p.falls_with, *p.comes_with)}
    assert moving <= {key.name for key in study_keys()}


@pytest.mark.parametrize(
    ("contrast", "moved"),
    [
        ({"shear.slope_below": (0, -8), "shear.slope_above": (0, 1)}, ("eta/s", 1)),
        ({"shear.minimum": (0.16, 0.08)}, ("eta/s", -1)),
        ({"shear.minimum": (0.16, 0.08), "shear.slope_above": (0, 1)}, None),
        ({"shear.minimum": (0.08, 0.16), "tau0": (0.6, 1)}, None),
        ({"bulk.maximum": (None, 0.08), "bulk.t_peak": (None, 0.18), "bulk.width": (None, 0.03)}, ("zeta/s", 1)),
        ({"bulk.t_peak": (0.16, 0.18)}, None),
        ({}, None),
    ],
)
def test_an_expectation_needs_one_parameter_moved_one_way(contrast, moved):
    assert native_expectations().moved({f"hydro.{key}": values for key, values in contrast.items()}) == moved


@pytest.mark.parametrize(
    ("changes", "target", "norm", "condition"),
    [
        ({"hydro.tau0": 1}, 500, 20, "fixed norm"),
        ({"hydro.tau0": 1, "initial.dnch_deta": 500}, 500, 21, "fixed dNch/deta"),
        ({"hydro.tau0": 1, "initial.dnch_deta": 600}, 600, 25, None),
    ],
)
def test_the_condition_follows_from_the_tuning(changes, target, norm, condition):
    base = {"centrality": [0, 5], "norm": 20, "tuning": {"target": 500}, "changes": {}}
    entries = {"a": base, "b": base | {"norm": norm, "tuning": {"target": target}, "changes": changes}}
    variants = {name: SimpleNamespace(centrality=each["centrality"], details=each) for name, each in entries.items()}
    found = SimpleNamespace(results=SimpleNamespace(variants=variants))
    assert verdicts._condition(found, ("b", "a")) == condition


@pytest.mark.parametrize(
    ("expected", "ratio", "error", "resolved", "verdict"),
    [
        ("lower", 0.9, 0.01, "resolved", "confirmed"),
        ("higher", 0.9, 0.01, "resolved", "contradicted"),
        ("lower", 0.9, 0.1, "not resolved", "not resolved"),
        ("lower", 1, 0, "identical", "contradicted"),
        ("same", 1.01, 0.002, "resolved", "confirmed"),
        ("same", 1.0, 0.1, "not resolved", "not resolved"),  # no evidence of a difference is no evidence of none
        ("same", 0.9, 0.01, "resolved", "contradicted"),
    ],
)
def test_verdicts(expected, ratio, error, resolved, verdict):
    comparison = {"events": 100, "verdict": resolved, "difference": {"value": ratio - 1}}
    assert judge(expected, comparison | {"ratio": {"value": ratio, "error": error}}, 0.02) == verdict
