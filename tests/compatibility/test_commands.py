"""The JSON of each command keeps its keys. The commands run on the samples, as when their keys were pinned."""

from pathlib import Path

import numpy as np
import pytest

from assistant.conftest import no_model_of_the_users, server
from assistant.scripted_server import MODEL, Reply, call
from compatibility import surface
from compatibility.write_samples import SPEED
from hydrotui.replay.checks import Check, RerunReport
from hydrotui.replay.tolerance import SAME_CPU
from hydrotui_engine.machine.backends import Probe
from hydrotui_engine.verification import check, report
from studies.conftest import fake

__all__ = ["fake", "no_model_of_the_users", "server"]

pytestmark = pytest.mark.usefixtures("samples")

WORDS = {
    "check": "study.toml",
    "status": "folder",
    "results": "folder",
    "cancel": "folder",
    "export": "folder",
    "nuclei list": "",
    "nuclei import": "He4_sample.bin --name other",
    "skill scan": "cooling",
    "skill create": "cooling",
    "skill validate": "cooling",
    "skill confirm": "cooling",
    "skill list": "",
    "skill run": "cooling --scan T0=0.3,0.5,0.4 --out scan",
    "skill pipe": "cooling study.toml --variant flat --out again",
    "replay": "solved.bundle",
    "sessions log": "solved.bundle",
    "sessions fork": "solved.bundle",
    "sessions export": "solved.bundle",
    "sessions bundle": "solved.bundle --out again.bundle",
}


def assert_kept(name, document):
    owner = f"json {name}"
    assert list(surface.losses({owner: surface.pinned()[owner]}, {owner: set(surface.json_facts(document))})) == []


@pytest.mark.parametrize("name", WORDS)
@pytest.mark.slow
def test_a_command(command, name):
    (np.arange(60) % 7 / 4).astype("<f4").tofile("He4_sample.bin")
    assert_kept(name, command(*name.split(), *WORDS[name].split()))


@pytest.mark.slow
def test_run_initial_an_error_and_another_codes_folder(command, fake, monkeypatch):
    fake.study("")
    monkeypatch.setattr("hydrotui_engine.machine.backends.choose", lambda choice: Probe("cpu", True, "untried"))
    assert_kept("run", command("run", "study.toml", "--out", "folder"))
    assert fake.calls == []  # the release's events were taken up, and none was made again
    assert_kept("initial", command("initial", "study.toml"))
    assert_kept("error", command("status", "nowhere", status=2))
    assert_kept("status of a scan", command("status", "scan"))
    assert_kept("results of a scan", command("results", "scan"))


def test_the_commands_that_ask_a_model(command, server):
    options = ("--model", MODEL, "--yes")
    server.script += [call("list_parts", {"parts": ["speed"]}), call("submit_answer", SPEED), Reply("Done.")]
    assert_kept("solve", command("solve", "tasks/stone/problem.md", "--workspace", "new", *options))
    server.script += [Reply("Hello.")]
    assert_kept("-p", command("-p", "Hello?", "--workspace", "new", *options))
    assert_kept("eval", command("eval", "tasks", "--out", "experiment", "--repeats", "1", *options))  # already sat


def test_the_reports_of_long_commands():
    """Their keys were pinned from the samples verification.json and rerun.json. Here the findings are made up."""
    measures = [check.Measure("error", 0.1, 1.0), check.Measure("order", 2.0, 1.8, at_least=True)]
    verified = report.write_report(
        [check.CheckResult("a", "b", measures)], Probe("cpu", True, ""), True, Path("verified")
    )
    assert_kept("verify", verified)
    assert_kept("rerun", RerunReport((Check("a", 1, tolerance=SAME_CPU),)).document())
