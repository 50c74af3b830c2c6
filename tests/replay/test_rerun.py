import asyncio
import contextlib
import hashlib
import json
import re
import shutil

import pytest

from assistant.driving import contents
from hydrotui.agent.runs.reading import read_status
from hydrotui.sessions import events
from hydrotui.sessions.git import Git
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.session import Session
from hydrotui.sessions.sharing import write_bundle
from hydrotui_engine.errors import InputError
from hydrotui_engine.revision import PHYSICS_REVISION

BASE = """events = 3
[collision]
projectile = "O"
target = "O"
sqrt_s = 5360
centrality = [0, 5]
[initial]
norm = 90.0
[hydro]
dimensions = 2
backend = "cpu"
[launcher]
workers = 1
slurm.setup = ["touch set-up-ran"]
"""
STUDY = BASE + "[variants.low]\n[variants.high]\nhydro.shear.minimum = 0.16\n"
SCRIPT = """import json
results = json.load(open("runs/001/results.json"))
print("scaled", results["variants"]["high"]["observables"]["dnch_deta"]["value"] * float(open("factor.txt").read()))
open("script-ran", "w").close()
"""
OBSERVABLE = """from hydrotui_engine.observables import observable

@observable("twice the initial multiplicity")
def twice(event):
    return 2 * event.initial["mult"]
"""


@pytest.fixture(scope="module")
def recorded(engine, record, tmp_path_factory):
    """A run that is cancelled and resumed with more events, a script on its results, and a custom observable."""

    async def work(call, session):
        (gate := engine.with_name("gate")).write_text("2")  # each variant's first event
        try:
            await call("launch_run")
            while not any(isinstance(e, events.RunUpdated) and e.state == "running" for e in session.events):
                assert not session.last(events.RunEnded)
                await asyncio.sleep(0.05)
            await call("cancel_run")
        finally:
            gate.unlink()
        assert session.last(events.RunEnded).status.state == "stopped"
        await call("edit_study", set=["events=4"])
        await call("launch_run")
        await call("wait_for_run")
        await call("write_file", path="factor.txt", text="2.5")
        await call("run_python", code=SCRIPT)
        await call("add_observable", name="twice", code=OBSERVABLE)

    return record(tmp_path_factory.mktemp("recorded") / "session", STUDY, work)


def checks_of(result):
    return {re.sub(r"\b[0-9a-f]{7}$|,? at [\d:]+", "", c["subject"]): c for c in json.loads(result.stdout)["checks"]}


def verdicts(checks):
    return {subject: check["verdict"] for subject, check in checks.items()}


def forge(folder, *steps):
    """A session of these events, with no run behind it."""
    folder.mkdir()
    with contextlib.closing(Session(folder)) as session:
        for step in steps:
            session.record(step)
    return folder


def ended(run="runs/001", **status):
    done = {"default": events.Progress(done=3, failed=0, total=3)}
    return events.RunEnded(
        status=events.RunUpdated(run=run, state="done", variants=done, **status),
        observables={"default": {"v2": events.Measurement(value=0.1, error=0.01)}},
    )


@pytest.mark.slow
def test_a_bundle_is_confirmed_from_another_folder(recorded, replay, engine, tmp_path):
    with Recording(recorded) as recording:
        write_bundle(recording, tmp_path / "shared.bundle")
    assert str(recorded) not in Git(recorded / ".git")("log", "--patch").decode(errors="replace")
    assert (recorded / json.loads((recorded / "runs/001/results.json").read_text())["figure"]).is_file()
    engine.write_text("")

    result = replay(tmp_path / "shared.bundle", "--rerun", "--yes", "--json")

    checks = checks_of(result)
    assert verdicts(checks) == dict.fromkeys(
        [
            "runs/001, in the journal",
            "runs/001, launch 2, in the journal",
            "runs/001/results.json in commit ",
            "wait_for_run, on runs/001",
            "run_python",
            "custom observables of runs/001",
            "add_observable, on runs/001",
        ],
        "match",
    )
    assert result.exit_code == 0
    assert all(check["identical"] and check["numbers"] for check in checks.values())
    assert checks["runs/001, launch 2, in the journal"]["tolerance"]["relative"] == 1e-9
    assert len(engine.read_text().splitlines()) == 8  # each event of each variant was really run, once
    out = tmp_path / "elsewhere/rerun-shared"
    assert (out / "script-ran").exists()
    assert "set-up-ran" not in (out / "runs/001/study.toml").read_text()
    assert json.loads((out / "rerun.json").read_text())["verdict"] == "match"


@pytest.mark.slow
def test_each_tampered_number_is_a_mismatch_and_unapproved_code_does_not_run(recorded, replay, tmp_path):
    copy = shutil.copytree(recorded, tmp_path / "copy")
    summary, journal = copy / "runs/001/results.json", copy / "journal.jsonl"
    results = json.loads(summary.read_text())
    true = results["variants"]["high"]["observables"]["dnch_deta"]["value"]
    summary.write_text(summary.read_text().replace(repr(true), repr(true * 1.000001)))
    Git(copy / ".git", copy)("commit", "--message=Tidy", "runs/001/results.json")
    results["comparisons"]["high"]["observables"]["v2"]["significance"] = 5.0
    summary.write_text(json.dumps(results))
    text = journal.read_text().replace(repr(true), repr(true + 1))
    journal.write_text(re.sub(r"(\\nv2 +0\.)0", r"\g<1>9", text))
    with contextlib.closing(Session(copy)) as session:
        session.record(events.ModelReply(model="a model", text="The yield is 7654.3."))
    before = contents(copy)

    result = replay(copy, "--rerun", "--json", "--out", "again")

    checks = checks_of(result)
    names = {subject: [each["name"] for each in check["discrepancies"]] for subject, check in checks.items()}
    assert result.exit_code == 1
    assert checks["runs/001, launch 2, in the journal"]["discrepancies"] == [
        {"name": "high dnch_deta", "recorded": true + 1, "repeated": true}
    ]
    assert names["runs/001/results.json in commit "] == ["high dnch_deta"]
    assert names["runs/001/results.json in the folder"] == ["high v2 significance"]
    told = {subject.split(" of ")[0]: verdict for subject, verdict in verdicts(checks).items()}
    assert told == {
        "journal.jsonl, which only ever grows, against its commits": "mismatch",
        "the model's answer": "mismatch",
        "runs/001, in the journal": "match",
        "runs/001, launch 2, in the journal": "mismatch",
        "runs/001/results.json in commit ": "mismatch",
        "runs/001/results.json in the folder": "mismatch",
        "wait_for_run, on runs/001": "mismatch",
        "run_python": "not repeated",
        "add_observable, on runs/001": "not repeated",
    }
    assert SCRIPT.strip() in result.stderr  # it was shown, and there was nobody to approve it
    assert not (tmp_path / "elsewhere/again/script-ran").exists()
    assert contents(copy) == before


def test_what_cannot_be_repeated_is_never_a_match(engine, replay, tmp_path):
    def launched(number, study=BASE, **facts):
        facts = {"revision": PHYSICS_REVISION} | facts
        return events.RunLaunched(run=f"runs/00{number}", study=study, call_id="c", **facts)

    def from_file(name):
        return f'[initial]\nmodel = "file"\npath = "{name}"\nstep = 0.2\nquantity = "energy"\n'

    inputs = {"initial.path = event.dat": hashlib.sha256(b"1 2\n3 4\n").hexdigest()}
    folder = forge(
        tmp_path / "session",
        *(launched(1, revision=PHYSICS_REVISION + 1), ended("runs/001")),
        *(launched(2, from_file("gone.dat"), inputs=inputs), ended("runs/002")),
        *(launched(3, from_file("event.dat"), inputs=inputs), ended("runs/003")),
        *(launched(4, ""), ended("runs/004", outside=True)),
        launched(5),
        ended("runs/006"),
        *(events.RunLaunched(run="../away", study=BASE, call_id="c"), ended("../away")),
    )
    (folder / "event.dat").write_text("1 2\n3 5\n")
    with (folder / "journal.jsonl").open("a") as journal:
        journal.write('{"kind": "run_ended", "stat')
    engine.write_text("")

    result = replay(folder, "--rerun", "--yes", "--json")

    checks = checks_of(result)
    causes = {
        "runs/001": "physics revision",
        "runs/002": "an input is missing",
        "runs/003": "event.dat has another SHA-256",
        "runs/004": "another code's run",
        "runs/005": "its end is not in the journal",
        "runs/006": "no launch",
        "../away": "a name that no session gives",
        "journal.jsonl": "damaged at line",
    }
    assert verdicts(checks) == dict.fromkeys(causes, "not repeated")
    assert all(cause in checks[subject]["obstacle"] for subject, cause in causes.items()), checks
    assert (result.exit_code, engine.read_text()) == (1, "")


@pytest.mark.slow
def test_numbers_of_older_estimators_are_no_mismatch(engine, replay, tmp_path):
    launched = events.RunLaunched(run="runs/001", study=BASE, call_id="c", revision=PHYSICS_REVISION)
    folder = forge(tmp_path / "session", launched, ended("runs/001"))
    check = checks_of(replay(folder, "--rerun", "--yes", "--json"))["runs/001, in the journal"]
    assert check["discrepancies"] and check["verdict"] == "not repeated"
    assert "other estimators" in check["obstacle"]


def test_a_session_with_nothing_to_repeat_is_not_confirmed(replay, tmp_path):
    result = replay(forge(tmp_path / "talk", events.UserMessage(text="Hello")), "--rerun")
    assert result.exit_code == 1
    assert "Nothing was confirmed" in result.stdout


def test_a_rerun_takes_over_no_folder(replay, tmp_path):
    folder = forge(tmp_path / "talk", events.UserMessage(text="Hello"))
    for out, cause in ((folder / "inner", "is in the session"), (tmp_path, "is not empty")):
        with pytest.raises(InputError, match=cause):
            replay(folder, "--rerun", "--out", out)
    assert not (folder / "inner").exists()


@pytest.mark.slow
def test_variants_that_were_cut_short_unevenly_are_confirmed(engine, record, replay, tmp_path):
    async def work(call, session):
        (gate := engine.with_name("gate")).write_text("5")
        try:
            await call("launch_run")
            while read_status(session.folder, "runs/001").progress.done < 5:
                assert not session.last(events.RunEnded)
                await asyncio.sleep(0.05)
            await call("cancel_run")
        finally:
            gate.unlink()
        assert len({each.done for each in session.last(events.RunEnded).status.variants.values()}) == 2

    engine.write_text("")
    folder = record(tmp_path / "session", STUDY.replace("events = 3", "events = 4"), work)

    result = replay(folder, "--rerun", "--json")

    checks = checks_of(result)
    assert result.exit_code == 0, checks
    assert checks["runs/001, in the journal"]["numbers"] > 10
