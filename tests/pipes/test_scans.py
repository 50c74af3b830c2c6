"""Scans of a small code that really runs, through its skill, the detached launcher, the commands and the agent."""

import contextlib
import errno
import json
import shutil
import signal
import time

import psutil
import pytest
from typer.testing import CliRunner

from hydrotui.agent.registry import Registry
from hydrotui.agent.runs.manager import Runs
from hydrotui.agent.tools import TOOLS
from hydrotui.cli import app
from hydrotui.codes.compose import compose
from hydrotui.codes.records import load_record
from hydrotui.codes.runs import control, launcher
from hydrotui.codes.runs.folder import RunFolder
from hydrotui.codes.runs.planning import describe_changes, plan_scan
from hydrotui.codes.validate import validate
from hydrotui.codes.validity import confirm
from hydrotui.sessions.events import ApprovalAnswered, RunEnded, ToolCall
from hydrotui.sessions.session import Session
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.studies.storage.progress import read_progress

SOURCE = """import configparser, os, sys, time

def main():
    config = configparser.ConfigParser()
    config.read(sys.argv[1])
    side, gate = config.getfloat("box", "side"), config.get("box", "gate", fallback="")
    if gate and side == 3:
        open("waiting", "w").close()
        while not os.path.exists(gate):
            time.sleep(0.02)
    if side > 0:
        open("area.dat", "w").write(f"0 {side**2}\\n")

if __name__ == "__main__":
    main()
"""
PACK = """format = 1
[code]
recognise = [{ path = "squares.py" }]
outputs.area = { pattern = "area.dat", meaning = "the area" }
observables.area = { output = "area", meaning = "the area", unit = "fm^2", column = 1 }
run = { entry = "squares.py", arguments = ["{config}"], config = "box.ini" }
[pipe]
summary = "the area of a square whose side is the number of events"
"""
PIPE = """from hydrotui_engine.studies.handover import Handed, Number

def pipe(handover):
    with handover.code.run(["in.ini"], {"in.ini": f"[box]\\nside = {handover.case.events}".encode()}) as finished:
        return Handed({"square": {"area": Number(value=(finished.folder / "area.dat").read_text().split()[1])}})
"""
CONFIG = "[box]\n# in fm\nside = 1\n"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("use")
    files = {"squares/squares.py": SOURCE, "squares/box.ini": CONFIG}
    for name, text in (files | {"data/packs/squares/pack.toml": PACK, "data/packs/squares/pipe.py": PIPE}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HYDROTUI_DATA", str(home / "data"))
        compose(home / "squares")
        with pytest.raises(BlockedError, match="skill validate"):
            plan_scan("squares")
        validate("squares")
        confirm("squares")
        yield home


def command(*words):
    result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


def areas(document):
    return {point: numbers["area"]["value"] for point, numbers in document["observables"].items()}


def waiting_code(out):
    while not list(out.glob("points/*/.scratch-*/copy/waiting")):
        assert RunFolder(out).status().live
        time.sleep(0.02)
    family = read_progress(RunFolder(out).last())[1].find().children(recursive=True)
    return next(each for each in family if each.cmdline()[1].endswith("squares.py"))


@pytest.mark.slow
def test_a_scan_gives_each_points_result_and_names_its_failures(home, tmp_path):
    status, found = command("skill", "run", "squares", "--scan", "side=2,-1,5", "--out", tmp_path)
    assert (status, found["state"], areas(found)) == (1, "failed", {"side=2": 4, "side=5": 25})
    assert found["notes"][0].startswith("side=-1: squares exited with status 0 but wrote no fresh")
    assert command("status", tmp_path)[1]["points"] == {"done": 2, "failed": 1, "total": 3}
    assert "side=5,5.0,area,25.0,,fm^2" in (tmp_path / "results.csv").read_text()
    place = tmp_path / json.loads((tmp_path / "results.json").read_text())["points"]["side=5"]["folder"]
    assert (place / "box.ini").read_text() == CONFIG.replace("1", "5") and (place / "outputs/area.dat").exists()
    assert sorted(path.name for path in (home / "squares").iterdir()) == ["box.ini", "squares.py"]
    assert (home / "squares/box.ini").read_text() == CONFIG

    plan = tmp_path / "starts/0001/plan.json"
    plan.write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer"):
        RunFolder(tmp_path).status()


@pytest.mark.slow
def test_cancel_ends_the_code_and_a_resume_runs_only_what_is_missing(home, tmp_path, request):
    gate, out = home / "squares" / f".{tmp_path.name}", tmp_path / "out"  # the sandbox shows the checkout
    request.addfinalizer(gate.touch)
    words = ("skill", "run", "squares", "--set", f"gate={gate}", "--scan", "side=2,3", "--out", out)
    command(*words, "--detach")
    code = waiting_code(out)
    with pytest.raises(BlockedError, match="other settings"):
        control.launch(plan_scan("squares")[0], out)
    assert command("cancel", out)[1]["state"] == "stopped"
    assert not code.is_running() or code.status() == psutil.STATUS_ZOMBIE
    (first,) = out.glob("points/*/result.json")
    kept = first.read_text()
    gate.touch()
    assert areas(command(*words)[1]) == {"side=2": 4, "side=3": 9}
    assert first.read_text() == kept


@pytest.mark.slow
def test_the_code_ends_with_a_launcher_that_is_killed(home, tmp_path, request):
    gate, out = home / "squares" / f".{tmp_path.name}", tmp_path / "out"  # the sandbox shows the checkout
    request.addfinalizer(gate.touch)
    words = ("skill", "run", "squares", "--set", f"gate={gate}", "--scan", "side=3", "--out", out)
    command(*words, "--detach")
    code = waiting_code(out)
    deadline = time.monotonic() + 60
    read_progress(RunFolder(out).last())[1].find().kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        while code.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    gate.touch()
    assert areas(command(*words)[1]) == {"side=3": 9}


def test_a_cancel_is_heard_on_a_full_disk(tmp_path, monkeypatch):
    files, signals = RunFolder(tmp_path).starts.after(None), []
    files.folder.mkdir(parents=True)

    def no_room(*_, **__):
        files.cancel_request.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(launcher, "HEARTBEAT_SECONDS", 0)
    monkeypatch.setattr(launcher, "write_json", no_room)
    monkeypatch.setattr(launcher.os, "kill", lambda pid, number: signals.append(number))
    launcher.CodeLauncher(files)._keep_watch()
    assert signals == [signal.SIGTERM]


@pytest.mark.slow
def test_a_point_is_stopped_at_its_time_limit(home, tmp_path):
    settings = ("--set", f"gate={tmp_path / 'never'}", "--set", "side=3", "--time-limit", 0.2)
    assert (
        "ran for more than 0.2 s"
        in command("skill", "run", "squares", *settings, "--out", tmp_path / "out")[1]["notes"][0]
    )


def test_what_cannot_be_meant_is_refused_before_anything_runs(home, tmp_path):
    with pytest.raises(InputError, match=r"read sides.*Did you mean side\?"):
        plan_scan("squares", ["sides=2"])
    plan, diff = plan_scan("squares", ["sides=2"], ["side=7,8"], allow_unread=True)
    assert "sides" in plan.warnings[0] and "-side = 1\n+sides = 2\n+side = 7" in diff
    with pytest.raises(InputError, match="inside the checkout"):
        control.launch(plan, home / "squares/out")
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match="holds other files"):
        control.launch(plan, tmp_path)


def test_a_scan_that_starts_at_the_default_is_not_called_unchanged(home):
    assert describe_changes(*plan_scan("squares", [], ["side=1,2"])).startswith(
        "The first point, side=1, changes nothing"
    )


def test_only_a_confirmed_skill_runs(home, tmp_path, monkeypatch):
    shutil.copytree(home / "data", tmp_path / "data")
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path / "data"))
    load_record("squares").model_copy(update={"confirmed": False}).save()
    with pytest.raises(BlockedError, match="skill confirm"):
        plan_scan("squares")


@pytest.mark.slow
def test_a_users_pack_brings_its_own_pipe(home, tmp_path):
    (tmp_path / "study.toml").write_text("events = 6\n")
    status, found = command("skill", "pipe", "squares", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert (status, areas(found)) == (0, {"square": 36})


@pytest.mark.slow
async def test_the_agent_scans_after_approval_of_the_diff(home, tmp_path):
    questions = []

    async def approve(asked, by):
        assert asked.action == "other_code"
        questions.append(asked.question)
        return ApprovalAnswered(call_id=asked.call_id, granted=len(questions) > 1)

    session = Session(tmp_path)
    registry = Registry(TOOLS, session, Runs(session), approve)
    scan = ToolCall(id="1", name="run_code", arguments=json.dumps({"skill": "squares", "scan": ["side=4"]}))
    assert "Not approved" in str(await registry.call(scan, "model"))
    assert "-side = 1\n+side = 4" in questions[0] and not (session.folder / "runs").exists()
    assert await registry.call(scan, "model") is None
    assert await registry.call(ToolCall(id="2", name="wait_for_run", arguments="{}"), "model") is None
    assert "runs/001 done: 1 of 1 points" in session.events[-1].text and "side=4 | 16" in session.events[-1].text
    (ended,) = (event for event in session.events if isinstance(event, RunEnded))
    assert [tier.outcome for tier in ended.status.tiers] == ["passed"] * 3
    session.close()
