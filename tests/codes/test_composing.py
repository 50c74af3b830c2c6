"""From a checkout to a skill, and the packs that shape it."""

import json
import shutil

import pytest
import skills_ref

from hydrotui.codes.validity import production_record
from hydrotui.skills.library import find_skills
from hydrotui_engine.errors import BlockedError

COOLING = """
    [code]
    title = "Cooling: a toy --- of ours"
    recognise = [{ path = "cool.py" }]
    outputs.history = { pattern = "**/history.dat", meaning = "tau and T", complete = "^# end" }
    run.set = { steps = 400 }

    [code.observables.T_end]
    output = "history"
    meaning = "The last temperature."
    unit = "GeV"
    extractor = "extract.py:last"
    expected = [0.1, 0.3]

    [variants.fork]
    recognise = [{ path = "cool.py", contains = "T_initial" }]
    run.set = { T_initial = 0.5 }
"""
EXTRACT = """
    def last(files):
        rows = [[float(word) for word in line.split()] for line in files[0].read_text().splitlines()[:-1]]
        assert len(rows) == 400
        return {"value": rows[-1][1], "x": [row[0] for row in rows], "y": [row[1] for row in rows]}
"""


def test_the_command_comes_from_a_readme_that_is_right(skill, checkout, tmp_path):
    made = skill("create", checkout("cooling"))
    assert (made["launch"]["origin"], made["launch"]["arguments"]) == ("README", ["{config}"])
    assert (made["launch"]["config"], made["unread_keys"], made["deepest_tier"]) == ("cool.ini", {}, 0)
    found = find_skills(tmp_path).skills["cooling"]
    assert "Not verified" in found.instructions
    assert "tau_end" in found.read("references/parameters.md")
    assert "scripts/validate.sh" in found.files()
    assert skills_ref.validate(found.folder) == []


def test_a_stale_readme_is_rebuilt_from_the_source_and_dead_keys_are_flagged(skill, checkout):
    made = skill("create", checkout("cooling-fork"))
    assert (made["launch"]["origin"], made["launch"]["arguments"]) == ("source", ["{config}", "output"])
    assert "(README.md:4) gives 1 of the 2 arguments required" in made["launch"]["reason"]
    assert made["unread_keys"] == {"cool.ini": ["shear_viscosity"]}


@pytest.mark.slow
def test_a_new_pack_serves_two_forks_with_no_change_to_the_machinery(skill, checkout, add_pack, data):
    add_pack("cooling", COOLING, extract=EXTRACT)
    for name, variant, exact in (("cooling", "", 0.4 * 8 ** (-1 / 3)), ("cooling-fork", "fork", 0.5 * 16**-0.25)):
        assert skill("create", checkout(name))["variant"] == variant
        done = skill("validate", name)
        assert done["observable"]["value"] == pytest.approx(exact, rel=1e-4)
        assert skills_ref.validate(data / "skills" / name) == []
        assert skills_ref.read_properties(data / "skills" / name).metadata["tier"] == "3"


@pytest.mark.slow
def test_a_pack_is_found_through_an_entry_point_and_not_imported(skill, checkout, add_pack, tmp_path, monkeypatch):
    add_pack("group_pack", COOLING, tmp_path / "site", __init__="raise SystemExit('imported')")
    (info := tmp_path / "site/group-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: group\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hydrotui.packs]\ngroup = group_pack\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    code = checkout("cooling")
    assert skill("create", code)["pack"] == "group_pack"

    failed = skill("validate", "cooling", status=1)  # its extractor is absent
    assert [tier["outcome"] for tier in failed["tiers"]] == ["passed", "passed", "failed"]
    original = (tmp_path / "site/group_pack/pack.toml").read_text()
    by_column = 'observables.T_end={ output = "history", meaning = "Mean T.", column = 1 }'
    refined = skill("refine", "cooling", "--set", by_column, "--set", "run.set.fluid.T0=0.8")
    assert refined["observable"]["value"] == pytest.approx(0.8 * 1.5 * (4 - 1) / 7, rel=2e-3)
    assert (tmp_path / "site/group_pack/pack.toml").read_text() == original
    assert skill("list")["packs"]["group_pack"] == str(tmp_path / "data/packs/group_pack")
    assert "run.build" in skill("refine", "cooling", "--set", "run.build=make", status=2)["error"]
    assert skill("list")["skills"][0]["verified"]


@pytest.mark.slow
def test_a_checkouts_own_pack_runs_only_with_consent(skill, checkout, add_pack, data):
    code, log = checkout("cooling"), data / "codes/cooling/validation/extract.err"
    add_pack("pack", COOLING, code / ".hydrotui", extract="    print('it ran')" + EXTRACT)
    assert "--trust-pack" in skill("create", code)["warnings"][0]
    assert skill("validate", "cooling")["observable"]["generic"]
    assert not log.exists()
    skill("create", code, "--trust-pack")
    (code / ".hydrotui/pack/extract.py").write_text("raise SystemExit('changed after the consent')")
    assert skill("validate", "cooling")["observable"]["name"] == "T_end"
    assert "it ran" in log.read_text()


@pytest.mark.parametrize("changed", ["source", "config", "pack"])
@pytest.mark.slow
def test_a_skill_is_reused_until_a_change_voids_it(skill, checkout, add_pack, data, changed):
    code, pack = checkout("cooling"), add_pack("cooling", COOLING, extract=EXTRACT)
    skill("create", code)
    assert "nothing to confirm" in skill("confirm", "cooling", status=1)["error"]
    skill("validate", "cooling")
    with pytest.raises(BlockedError, match="Not confirmed"):
        production_record("cooling")
    skill("confirm", "cooling")
    again = skill("create", code)
    assert again["reused"] and again["confirmed"] and production_record("cooling").name == "cooling"

    with {"source": code / "cool.py", "config": code / "cool.ini", "pack": pack / "extract.py"}[changed].open(
        "a"
    ) as file:
        file.write("edited = True\n")
    with pytest.raises(BlockedError, match=f"the {changed} has changed"):
        production_record("cooling")
    page = (data / "skills/cooling/SKILL.md").read_text()
    assert "void" in page and "Verified" not in page and "passed" not in page
    anew = skill("create", code)
    assert not (anew["reused"] or anew["verified"] or anew["confirmed"])


def test_bad_input_is_named_and_nothing_is_overwritten(skill, checkout, add_pack, data, tmp_path):
    code = checkout("cooling")
    add_pack("broken", "[code]\nrun.folder = '../up'")
    assert "broken is passed over" in skill("create", code)["warnings"][0]
    namesake = shutil.copytree(code, tmp_path / "cooling")
    assert skill("create", namesake)["name"].startswith("cooling-")
    for words, cause in (
        (["create", tmp_path / "nowhere"], "not a folder"),
        (["create", namesake, "--name", "cooling"], "another skill"),
        (["create", code, "--name", "study-design"], "another skill"),
        (["create", code, "--name", "../up"], "cannot name a skill"),
        (["create", code, "--pack", "native"], "no outside code"),
        (["validate", "nothing"], "no skill 'nothing'"),
    ):
        assert cause in skill(*words, status=2)["error"]
    (data / "codes/cooling/record.json").write_text(json.dumps({"format": 2}))
    assert "newer" in skill("validate", "cooling", status=2)["error"]


@pytest.mark.parametrize(
    ("shown", "origin", "folder", "reason"),
    [
        ("python cool.py cool.ini", "README", "driver", "agrees"),
        ("python driver/cool.py driver/cool.ini", "README", ".", "agrees"),
        ("python cool.py example", "source", "driver", "names example, which is not in the checkout"),
        ("python cool.py --fast cool.ini", "source", "driver", "passes --fast"),
    ],
)
def test_a_readme_is_judged_in_the_folder_that_it_means(skill, checkout, tmp_path, shown, origin, folder, reason):
    (top := tmp_path / "nested").mkdir()
    (checkout("cooling").rename(top / "driver") / "README.md").unlink()
    (top / "README.md").write_text(f"```sh\n{shown}\n```\n")
    launch = skill("create", top)["launch"]
    assert (launch["origin"], launch["folder"], launch["arguments"]) == (origin, folder, ["{config}"])
    assert launch["config"] == "driver/cool.ini" and reason in launch["reason"]


def test_a_module_that_packs_share_is_part_of_each(skill, checkout, add_pack, tmp_path, monkeypatch):
    (shared := tmp_path / "site/our_packs").mkdir(parents=True)
    for name, text in {"__init__": "", "answers": "from . import units", "units": "", "unused": ""}.items():
        (shared / f"{name}.py").write_text(text)
    add_pack("cooling", COOLING, shared, extract="from our_packs import answers")
    (info := tmp_path / "site/ours-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: ours\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hydrotui.packs]\nours = our_packs\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    code = checkout("cooling")
    skill("create", code)
    for name, kept in (("unused", True), ("units", False), ("answers", False)):
        (shared / f"{name}.py").write_text("HBARC = 0.1973")
        assert skill("create", code)["reused"] == kept
