"""Kills and waking, with the real launcher around the fake engine."""

import json
import multiprocessing
import os
import signal

import pytest

from assistant.driving import hydrotui, of_kind
from assistant.scripted_server import MODEL, MODELS, Reply, call
from assistant.test_interface import enter, screen, seen, until
from hydrotui.agent.llm.history import messages
from hydrotui.agent.runs.waking import unreported, unreported_run
from hydrotui.sessions import events
from hydrotui.sessions.journal import Journal, read_journal
from hydrotui.tui.app import HydroApp
from hydrotui_engine import studies
from studies.conftest import Fake

pytestmark = pytest.mark.filterwarnings("ignore:Accessing the 'model_")  # litellm's use of pydantic

STUDY = "events = 2\n[initial]\nnorm = 90.0\n[launcher]\nworkers = 1\n"


@pytest.fixture
def fake(tmp_path, monkeypatch):
    """No event runs until `gate` is removed."""
    fake = Fake(tmp_path, monkeypatch)
    fake.study(STUDY)
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path / "data"))  # where "always" is kept
    fake.gate = tmp_path / "gate"
    fake.gate.write_text("0")
    return fake


def from_the_top(messages):
    """A forgetful model: after every kill it edits and launches again."""
    steps = [call("edit_study", {"set": ["events=3"]}), call("launch_run"), call("wait_for_run"), Reply("Done.")]
    return steps[[message["role"] for message in reversed(messages)].index("user") // 2]


def die_at(kind, count, arguments):
    append, kinds = Journal.append, []

    def append_or_die(journal, event):
        append(journal, event)
        kinds.append(event.kind)
        if kinds.count(kind) == count:
            os.kill(os.getpid(), signal.SIGKILL)

    Journal.append = append_or_die
    hydrotui(*arguments)


BEFORE_THE_END = [
    *(("user_message", 1), ("model_reply", 1), ("tool_started", 1), ("study_changed", 1), ("tool_finished", 1)),
    *(("model_reply", 2), ("tool_started", 2), ("approval_asked", 1), ("approval_answered", 1), ("run_launched", 1)),
    *(("tool_finished", 2), ("model_reply", 3), ("tool_started", 3)),
]


@pytest.mark.slow
def test_after_a_kill_at_each_step_the_session_goes_on_and_no_event_runs_twice(fake, server, tmp_path, capsys):
    home = tmp_path / "session"
    home.mkdir()
    (home / "study.toml").write_text(STUDY)
    for model in MODELS:  # so that the forked children need import nothing
        server.script[:] = [call("check_study"), Reply("Hello.")]
        assert hydrotui("--workspace", home, "--model", model, "-p", "hello") == 0
    server.script += [from_the_top] * 200
    arguments = ["--workspace", home, "--continue", "--allow", "launch", "-p", "run it"]

    def kill_at_each(steps):
        for number, step in enumerate(steps):
            given = [*arguments, "--model", MODELS[number % 2]]
            child = multiprocessing.get_context("fork").Process(target=die_at, args=(*step, given))
            child.start()
            child.join(300)
            status = child.exitcode
            child.kill()
            assert status == -signal.SIGKILL, step

    kill_at_each(BEFORE_THE_END)
    (path,) = home.glob("runs/0*")
    folder = studies.StudyFolder(path)
    assert folder.status().live and len(list(folder.path.glob("launches/0*"))) == 1
    fake.gate.unlink()
    assert list(folder.follow())[-1].state == "done"
    ran = fake.calls
    kill_at_each([("run_ended", 1), ("tool_finished", 3)])
    server.script[:] = [Reply("Done.")] * 3
    kill_at_each([("model_reply", 1), ("turn_ended", 1)])
    capsys.readouterr()
    assert hydrotui(*arguments, "--json") == 0
    assert json.loads(capsys.readouterr().out)["answer"] == "Done."
    assert "3 of 3 events" in server.tool_results()[-1]
    assert fake.calls == ran and list(home.glob("runs/0*")) == [path]
    assert read_journal(home / "journal.jsonl")[1] == []


@pytest.mark.slow
def test_headless_the_model_is_woken_once(fake, server, tmp_path, capsys):
    def rest(_):
        fake.gate.unlink()
        return Reply("It is running.")

    server.script += [call("launch_run"), rest, call("run_results"), Reply("It has ended.")]
    home = tmp_path / "session"
    home.mkdir()
    (home / "study.toml").write_text(STUDY)
    assert hydrotui("--workspace", home, "--model", MODEL, "-p", "go", "--yes") == 0
    assert capsys.readouterr().out == "It has ended.\n"
    assert "runs/001 ended: done" in server.requests[2]["messages"][-1]["content"]


@pytest.mark.slow
async def test_on_screen_from_always_to_a_woken_answer(fake, session, server):
    session.study_path.write_text(STUDY)
    resting = "It is running, and I will be back."
    server.script += [call("launch_run"), Reply(resting, cut=True), Reply(resting)]
    server.script += [Reply("So v2 is 0.98765.")] * 2  # it is sent back once
    app = HydroApp(session, MODEL, None)
    async with app.run_test(size=(140, 50)) as pilot:
        await enter(pilot, "go")
        await until(lambda: session.last(events.ApprovalAsked) or session.last(events.TurnEnded))
        await seen(app, "always (launches)")
        await enter(pilot, "a")
        await seen(app, "Approved for this session.")
        await until(lambda: session.last(events.TurnEnded))
        await seen(app, resting)
        assert screen(app).count("It is r") == 1 and len(server.requests) == 3
        fake.gate.unlink()
        await until(lambda: len(of_kind(session, events.TurnEnded)) == 2)
        await seen(app, "not yours): 0.98765")
        await seen(app, "440 tokens, price unknown")


def started(name, by="model"):
    return events.ToolStarted(call=events.ToolCall(id=name, name=name, arguments=""), by=by)


LAUNCH = [started("launch_run"), events.RunLaunched(run="r", study="", call_id="launch_run")]
END, REST = events.RunEnded(status=events.RunUpdated(run="r", state="done")), events.TurnEnded(outcome="done")
READ = events.ToolFinished(call_id="wait_for_run", ok=True, summary="", text="")


@pytest.mark.parametrize(
    ("journal", "run"),
    [
        ([*LAUNCH, END, REST], "r"),  # while it wrote its answer
        ([*LAUNCH, started("wait_for_run"), END, READ, REST], None),
        ([*LAUNCH, started("validate_study"), END, READ.model_copy(update={"call_id": "validate_study"}), REST], None),
        ([*LAUNCH, REST, started("cancel_run", "user"), END], None),
        ([*LAUNCH, events.TurnEnded(outcome="interrupted"), END], None),
        ([REST, started("launch_run", "user"), LAUNCH[1], END], None),
    ],
)
def test_only_a_model_that_waits_is_woken(journal, run):
    assert unreported_run(journal) == run


BEGIN = [started("calibrate"), events.CalibrationSeen(folder="c")]
FITTED = events.CalibrationSeen(folder="c", state="done", emulator="c/emulator.json")


def told(summary):
    return events.ToolFinished(call_id="calibrate", ok=True, summary=summary, text="")


@pytest.mark.parametrize(
    ("journal", "folder"),
    [
        ([*BEGIN, REST, FITTED], "c"),
        ([*BEGIN, REST, events.CalibrationSeen(folder="c", state="failed")], "c"),
        ([*BEGIN, FITTED, told("c running"), REST], "c"),  # it ended while its status was read
        ([*BEGIN, FITTED, told("c done, valid"), REST], None),
        ([*BEGIN, REST, events.CalibrationSeen(folder="c", state="cancelled")], None),
        ([*BEGIN, REST, FITTED, events.Woken(run="c"), REST], None),
        ([REST, started("calibrate", "user"), BEGIN[1], FITTED], None),
    ],
)
def test_the_model_is_woken_for_a_calibration_of_its_own(journal, folder):
    assert unreported(journal) == folder


def test_the_end_of_a_run_is_news_only_until_a_result_tells_of_it():
    def next_message(*between):
        reply = events.ModelReply(model=MODEL, text="", calls=(started("wait_for_run").call,))
        journal = [events.UserMessage(text="go"), reply, END, *between, events.UserMessage(text="and?")]
        return messages(journal, MODEL)[-1]["content"]

    assert "Run r ended: done." in next_message()
    assert next_message(READ.model_copy(update={"summary": "r has ended"})) == "and?"


@pytest.mark.slow
async def test_on_screen_a_message_ends_the_wait_for_a_run_and_the_model_is_woken_later(fake, session, server):
    session.study_path.write_text(STUDY)
    server.script += [call("launch_run"), call("wait_for_run"), Reply("It goes on."), Reply("It has ended.")]
    app = HydroApp(session, MODEL, None)
    async with app.run_test(size=(140, 50)) as pilot:
        await enter(pilot, "go")
        await until(lambda: app.input_queue.question)
        await enter(pilot, "y")
        await seen(app, "wait for run…")
        await enter(pilot, "how is it going?")
        await seen(app, "It goes on.")
        assert "⊘ wait for run  interrupted" in screen(app) and not session.last(events.RunEnded)
        assert server.requests[2]["messages"][-1]["content"] == "how is it going?"
        fake.gate.unlink()
        await seen(app, "It has ended.")
