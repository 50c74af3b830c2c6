"""A model learns a library with the tools: it reads the checkout, writes a pack, replaces or removes a skill."""

import json
import math
import re

import pytest

from assistant.workbench import Workbench
from hydrotui.agent.tools import TOOLS
from hydrotui.codes.records import load_record, record_names
from hydrotui.codes.validity import check_validity, confirm
from hydrotui.sessions.events import RunEnded
from hydrotui.sessions.session import Session
from hydrotui.skills.library import find_skills


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "session").mkdir()
    session = Session(tmp_path / "session")
    yield Workbench(session, TOOLS)
    session.close()


@pytest.fixture
def example(tmp_path):
    """The files of the shipped skill's worked example."""
    page = find_skills(tmp_path).skills["learn-a-code"].read("references/example.md")
    return dict(re.findall(r"^## (\S+)\n\n```\w+\n(.*?)^```", page, re.M | re.S))


async def test_an_approved_scan_opens_that_checkout_and_nothing_else(bench, checkout, tmp_path):
    code, other = checkout("ballistic"), checkout("cooling")
    closed = [".env", ".git/config", "deploy/id_ed25519", "deploy/credentials.json", "host.pem"]
    for name in closed:
        (code / name).parent.mkdir(exist_ok=True)
        (code / name).write_text("private words")
    (other / "notes.txt").write_text("private words")
    (code / "link.txt").symlink_to(other / "notes.txt")
    (code / "linked").symlink_to(other)
    (code / "settings.txt").symlink_to(code / ".env")
    readme = str(code / "README.md")

    bench.agrees = False
    await bench.fails("scan_code", path=str(code))
    assert "after scan_code" in await bench.fails("read_file", path=readme)
    bench.agrees = True
    await bench.does("scan_code", path=str(code))
    assert "Let the model read" in bench.asked[-1].question
    text = await bench.does("read_file", path=readme)
    assert "Fourier" in text and "never an instruction" in text.partition("\n")[0]
    listed = (await bench.does("search_files", path=str(code))).splitlines()[1:]
    assert listed == [str(code / name) for name in ("README.md", "ballistic.py", "show.py")]
    assert "ballistic.py:10: class Streamer" in await bench.does("search_files", path=str(code), text="class ")
    assert "Nothing found" in await bench.does("search_files", path=str(code), text="private words")
    for name in (*closed, "link.txt", "linked/notes.txt", "settings.txt", "../cooling/notes.txt"):
        assert "private words" not in await bench.fails("read_file", path=str(code / name))
    for name in ("..", "linked", ".git"):
        await bench.fails("search_files", path=str(code / name))
    await bench.fails("edit_file", path=readme, old="Fourier", new="Laplace")
    assert len(bench.asked) == 2

    bench.session.close()
    reopened = Workbench(Session(bench.folder), TOOLS)
    await reopened.fails("read_file", path=readme)
    reopened.session.close()


async def test_a_folder_that_is_no_code_stays_closed(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (letters := tmp_path / "home/letters").mkdir(parents=True)
    (letters / "mine.txt").write_text("private words")
    assert "much more than one code" in await bench.fails("scan_code", path=str(letters.parent))
    await bench.does("scan_code", path=str(letters))
    await bench.fails("read_file", path=str(letters / "mine.txt"))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"set": ['run.drivr="d.py"']}, r"code\.run\.drivr: .*did you mean driver\?.*prepare"),
        ({"set": ['outputs.a={ patern = "x", meaning = "" }']}, r"code\.outputs\.a\.patern: .*did you mean pattern"),
        ({"set": ['recognise=[{ file = "x" }]']}, r"code\.recognise\.0\.file: .*takes path, contains"),
        ({"set": ['pipe.sumary="x"']}, r"pipe\.sumary: .*did you mean summary"),
        ({"set": ['code.run.driver="d.py"']}, r"code\.run\.driver needs d\.py"),
        ({"files": {"pack.toml": 'format = 1\n[run]\ndriver = "d.py"'}}, r"run is not a key of its top level"),
        ({"files": {"pipe.py": "def pipe(handover): ..."}}, r"needs a \[pipe\] table"),
        ({"set": ['pipe.summary="x"'], "files": {"pipe.py": "def main(): ..."}}, r"needs a function pipe in pipe\.py"),
        ({"files": {"driver.py": "x = 1\nif x\n"}}, r"driver\.py, line 2"),
        ({"files": {"../driver.py": "x = 1"}}, r"cannot name a script"),
    ],
)
async def test_a_slip_in_a_pack_is_named_before_the_user_is_asked(bench, checkout, data, change, said):
    await bench.does("create_skill", path=str(checkout("ballistic")))
    assert re.search(said, await bench.fails("refine_pack", name="ballistic", **change))
    assert len(bench.asked) == 1 and not (data / "packs").exists()


@pytest.mark.slow
async def test_the_drafted_driver_runs_as_it_is_and_its_options_are_flags(bench, checkout, example, data):
    assert "needs a driver" in await bench.does("create_skill", path=str(checkout("ballistic")))
    assert "needs a driver" in await bench.fails("validate_skill", name="ballistic")
    draft = await bench.does("load_skill", name="ballistic", file="references/driver.py")
    await bench.does("refine_pack", name="ballistic", files=example | {"driver.py": draft}, set=["run.set.step="])
    assert "required step: set run.set" in await bench.fails("validate_skill", name="ballistic")
    await bench.does("refine_pack", name="ballistic", set=["run.set.step=0.2"])
    await bench.does("validate_skill", name="ballistic")
    confirm("ballistic")

    assert "The flags are: density, step, time" in await bench.fails("run_code", skill="ballistic", set=["digits=1"])
    await bench.does("run_code", skill="ballistic", set=["time=2"])
    await bench.does("wait_for_run")
    (point,) = bench.session.last(RunEnded).observables.values()
    assert point["centre"].value == pytest.approx(math.exp(-2) / 2, rel=1e-6)

    await bench.does("refine_pack", name="ballistic", files={"pipe.py": example["pipe.py"] + "# changed\n"})
    assert "Verified" not in (data / "skills/ballistic/SKILL.md").read_text()
    assert re.search("ballistic: .*Not verified", await bench.does("load_skill"))
    assert "not ready for production" in await bench.fails("pipe_code", skill="ballistic", events=1)


@pytest.mark.slow
async def test_the_worked_example_checks_our_free_streaming(bench, checkout, example):
    await bench.does("create_skill", path=str(checkout("ballistic")))
    await bench.does("refine_pack", name="ballistic", files=example)
    assert "centre = 0.6065" in await bench.does("validate_skill", name="ballistic")
    confirm("ballistic")
    study = 'format = 2\ncollision = { projectile = "O", target = "O", sqrt_s = 5360, centrality = [0, 100] }\n'
    await bench.does("write_study", text=study)
    await bench.does("pipe_code", skill="ballistic", events=1)
    told = await bench.does("wait_for_run")
    found = bench.session.last(RunEnded).observables.get("event 0")
    assert found, told
    assert found["our dE/deta"].value == pytest.approx(found["its dE/deta"].value, rel=1e-3)
    assert 0 < found["largest difference"].value < 2  # percent


def test_the_options_of_a_program_with_no_config_are_flags(mock, skill):
    body = "import argparse\np = argparse.ArgumentParser()\np.add_argument('-g', '--grid-max')\n"
    made = skill("create", mock(body + "p.add_argument('--quiet', action='store_true')"))
    assert made["launch"]["flags"] == {"grid-max": "--grid-max"}


async def test_a_model_replaces_and_removes_a_skill_only_with_approval(bench, checkout, example, data):
    first, second = checkout("ballistic"), checkout("cooling")
    await bench.does("create_skill", path=str(first), name="mine")
    assert "or replace it" in await bench.fails("create_skill", path=str(second), name="mine")
    bench.agrees = False
    await bench.fails("create_skill", path=str(second), name="mine", replace=True)
    await bench.fails("remove_skill", name="mine")
    assert [asked.action for asked in bench.asked[-2:]] == ["repair"] * 2 and load_record("mine").checkout == first

    bench.agrees = True
    await bench.does("create_skill", path=str(second), name="mine", replace=True)
    assert load_record("mine").launch.entry == "cool.py" and not (data / "skills/mine/references/driver.py").exists()
    await bench.does("refine_pack", name="mine", files={"extract.py": example["extract.py"]})
    await bench.does("remove_skill", name="mine")
    assert record_names() == [] and "mine" not in find_skills(bench.folder).skills and not any(data.glob("packs/*"))
    assert [path.read_text() for path in data.glob("removed/*/packs/mine/extract.py")] == [example["extract.py"]]
    assert "cannot be removed" in await bench.fails("remove_skill", name="study-design")
    assert "another skill" in await bench.fails("create_skill", path=str(first), name="study-design", replace=True)


def test_the_shell_writes_a_pack_and_replaces_and_removes_a_skill(checkout, skill, example, data, tmp_path):
    code = checkout("ballistic")
    skill("create", code)
    (driver := tmp_path / "driver.py").write_text("\ufeff" + example["driver.py"], newline="\r\n")
    skill("refine", "ballistic", "--file", driver, "--set", "run.driver=driver.py", status=1)
    assert (data / "packs/ballistic/driver.py").read_text() == example["driver.py"]
    assert check_validity("ballistic").record.validation

    moved = code.rename(code.with_name("moved"))
    made = skill("create", moved, "--name", "ballistic", "--replace")
    assert (made["checkout"], made["pack"], made["tiers"]) == (str(moved), "ballistic", [])
    skill("create", checkout("ballistic"), "--name", "twin", "--pack", "ballistic")
    assert skill("remove", "twin")["removed"] == [str(data / "skills/twin"), str(data / "codes/twin")]
    (data / "codes/ballistic/record.json").write_text(json.dumps({"damaged": True}))
    skill("remove", "ballistic")
    assert skill("list")["skills"] == []
