"""Attempts that launch runs: the real launcher and workers, around the fake engine."""

import shutil
from pathlib import Path

import pytest

from assistant.scripted_server import Reply, call
from evals.sitting import answers, write_task
from hydrotui.evals.record import read_attempts
from hydrotui.evals.task import SUITE
from hydrotui_engine import studies
from studies.conftest import Fake

STUDY = """format = 1
name = "given"
events = 2
[collision]
projectile = "O"
target = "O"
sqrt_s = 5360
[initial]
norm = 90
[hydro]
dimensions = 2
backend = "cpu"
"""


@pytest.fixture
def fake(tmp_path, monkeypatch):
    files = write_task(tmp_path / "tasks/flow", kind="engine") / "files"
    files.mkdir()
    (files / "study.toml").write_text(STUDY)
    return Fake(tmp_path, monkeypatch)


@pytest.mark.slow
def test_a_run_of_the_tasks_study_is_waited_for(evaluate, server, fake):
    fake.study(STUDY)
    server.script += [call("launch_run"), Reply("It is running."), *answers()]
    ran = evaluate()
    run = studies.StudyFolder(Path(ran.json["attempts"][0]["session"], "runs/001"))
    assert (ran.json["score"], run.name, run.status().state, run.status().events.done) == (100, "given", "done", 2)
    launch = next(tool["function"] for tool in server.requests[0]["tools"] if tool["function"]["name"] == "launch_run")
    assert not launch["parameters"]["properties"]  # so no cluster


def test_a_solver_can_ask_the_emulator_of_its_task(evaluate, server, fake, tmp_path):
    shutil.copy(SUITE / "heavy_ion/what_if/files/emulator.json", tmp_path / "tasks/flow/files")
    server.script += [call("what_if", {"emulator": "emulator.json", "observables": ["mean_pt"]}), *answers()]
    assert evaluate().json["score"] == 100
    assert any("OO5360 | mean_pt | 5-10%" in each for each in server.tool_results())


def test_a_launch_that_would_take_too_long_is_refused(evaluate, server, fake):
    server.script += [call("edit_study", {"set": ["events=100000"]}), call("launch_run"), Reply("I cannot.")]
    assert evaluate("--max-seconds", 5).json["score"] == 0
    assert "5 s of the compute budget are left, so nothing was launched" in server.tool_results()[-1]


@pytest.mark.slow
def test_no_run_outlives_its_attempt_even_after_a_kill(evaluate, server, fake, tmp_path):
    study, killed = fake.study(STUDY, hang=[0]), tmp_path / "as-it-was"

    def launch(_):
        shutil.copytree(tmp_path / "out/attempts", killed)
        return call("launch_run")

    server.script += [launch]
    ran = evaluate("--max-steps", 1)
    run = Path(ran.json["attempts"][0]["session"], "runs/001")
    assert (ran.json["score"], studies.StudyFolder(run).status().state) == (0, "stopped")

    shutil.copytree(killed, tmp_path / "out/attempts", dirs_exist_ok=True)
    assert not any(each.solution for each in read_attempts(tmp_path / "out").values())
    assert studies.launch(study, run).status().live
    server.script += answers()[:1]
    ran = evaluate()
    assert (ran.json["score"], ran.json["cost"]["requests"]) == (100, 2)
    assert studies.StudyFolder(run).status().state == "stopped"
