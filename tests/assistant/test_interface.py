"""The terminal interface, by its keys."""

import asyncio
import re

import psutil
import pytest
from textual.events import Key, Paste
from textual.keys import _character_to_key

from assistant.driving import git, hydrotui, of_kind, screen, subjects
from assistant.scripted_server import KEY, MODEL, Reply, call
from hydrotui.agent.registry import Output, Registry
from hydrotui.sessions import events
from hydrotui.tui.app import HydroApp
from hydrotui_engine.studies import StudyFolder

pytestmark = pytest.mark.filterwarnings("ignore:Accessing the 'model_")  # litellm's use of pydantic

PATIENCE = 900  # s; only so that a fault fails instead of hanging


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.03)


async def seen(app, text):
    try:
        async with asyncio.timeout(60):
            await until(lambda: text in screen(app))
    except TimeoutError:
        pytest.fail(f"{text!r} is not on the screen:\n{screen(app)}")


async def enter(pilot, text):
    """All at once, as keys arrive over a slow line."""
    for letter in text:
        pilot.app.post_message(Key(_character_to_key(letter), letter))
    await pilot.press("enter")


async def test_with_no_model_the_first_screen_says_what_to_do_and_commands_work(session):
    app = HydroApp(session, None, 5)
    async with app.run_test(size=(80, 24)) as pilot:
        for text in ("No model is set", "HYDROTUI_MODEL", "/run", "[Chat] Run"):
            await seen(app, text)
        await pilot.press("f2")
        await seen(app, "4 physics")
        assert "Chat [Run]" in screen(app) and "No model is set" not in screen(app)
        await pilot.press("escape")
        await enter(pilot, "hi")
        await seen(app, "There is no model to talk to")
        await enter(pilot, "/set events=3")
        await seen(app, "+events = 3")
        await enter(pilot, "/set events=x")
        await seen(app, "The file is unchanged")
        await enter(pilot, "/model a/b")
        await seen(app, "a/b · no run yet")
        await enter(pilot, "/quit")
        await until(lambda: app.return_code == 0)
    assert subjects(session.folder) == ["Start the session", "Set events=3", "Close the session"]


AWKWARD = "rho(v2^2,[pT]) T [GeV] [hydro] [/data/x] <pT> a_b*c* [b \x1b[2J\x9b"
SHOWN = AWKWARD.replace("\x1b", "\\x1b").replace("\x9b", "\\x9b")


async def test_brackets_survive_and_control_characters_do_not_in_the_chat_or_the_prompt(session):
    once_each = [
        events.UserMessage(text=AWKWARD),
        events.ModelReply(model="m", text=AWKWARD),
        events.ModelReply(model="m", text=f"| a |\n|---|\n| {AWKWARD} |"),
        events.ModelReply(model="m", text=f"```\n{AWKWARD}\n```"),
        events.ApprovalAsked(call_id="text", question=AWKWARD),
        events.ToolFinished(call_id="diff", ok=True, summary="", text=f"-\n+\n@@\n+{AWKWARD}", layout="diff"),
        events.ToolFinished(call_id="toml", ok=True, summary="", text=AWKWARD, layout="toml"),
        events.Notice(level="error", text=AWKWARD),
        events.ReplyFragment(text=AWKWARD),
    ]
    app = HydroApp(session, AWKWARD, 5)
    async with app.run_test(size=(200, 70)) as pilot:
        await seen(app, "commit ")
        for name, by in (("text", "model"), ("diff", "model"), ("toml", "user")):
            session.show(events.ToolStarted(call=events.ToolCall(id=name, name=name, arguments=""), by=by))
        for event in once_each:
            session.show(event)
        session.show(events.ApprovalAnswered(call_id="text", granted=False))
        session.show(events.ToolFinished(call_id="text", ok=False, summary="", text=AWKWARD))
        session.show(events.Notice(level="info", text="the end"))
        app.post_message(Paste(AWKWARD))
        await seen(app, "the end")
        await until(lambda: app.prompt.text)
        await pilot.pause()
        text = screen(app)
    assert text.count(SHOWN) == len(once_each) + 3, text  # the error, the model's name, the prompt
    assert "\x1b" not in text and "\x9b" not in text


async def test_escape_withdraws_a_question_and_launches_nothing(session, server):
    server.script += [call("launch_run"), Reply("Nothing ran.")]
    app = HydroApp(session, MODEL, 5)
    async with app.run_test(size=(80, 24)) as pilot:
        await enter(pilot, "go")
        await until(lambda: session.last(events.ApprovalAsked) or session.last(events.TurnEnded))
        await seen(app, "Type y or n")
        await pilot.press("escape")
        await seen(app, "Ask a question, or type")
        await enter(pilot, "y")  # too late to be an approval
        await seen(app, "Nothing ran.")
    assert not (session.folder / "runs").exists()


async def test_a_command_approves_no_python_unasked(session, monkeypatch):
    async def run(registry, call, by):
        asked = events.ApprovalAsked(call_id=call.id, question="Run this Python?", action="python")
        session.record(asked)
        answer = await registry._approver(asked, by)
        return Output("", f"granted: {answer.granted}, {answer.reason}")

    monkeypatch.setattr(Registry, "_run", run)
    app = HydroApp(session, None, 5)
    async with app.run_test(size=(80, 24)) as pilot:
        await enter(pilot, "/results")
        await seen(app, "Run this Python?")
        await seen(app, "Type y or n")
        await enter(pilot, "later")
        await seen(app, "granted: False, later")


async def test_a_commands_question_is_not_put_below_an_open_one(session):
    app = HydroApp(session, None, 5)
    async with app.run_test(size=(80, 24)) as pilot:
        models, users = (events.ApprovalAsked(call_id=name, question="Run it?", action="python") for name in "ab")
        waiting = asyncio.create_task(app.input_queue.approve(models, "model"))
        await seen(app, "Type y or n")
        async with asyncio.timeout(60):
            answer = await app.input_queue.approve(users, "user")
        assert not answer.granted and "still open" in answer.reason
        await enter(pilot, "y")
        assert (await waiting).granted


async def test_quitting_at_a_question_ends_the_turn_and_commits_it(session, server):
    server.script += [call("launch_run")]
    app = HydroApp(session, MODEL, 5)
    async with app.run_test(size=(80, 24)) as pilot:
        await enter(pilot, "go")
        await until(lambda: session.last(events.ApprovalAsked) or session.last(events.TurnEnded))
        await pilot.press("ctrl+q")
    assert session.last(events.TurnEnded).outcome == "interrupted"
    assert subjects(session.folder) == ["Start the session", "Ask: go"]

    reopened = HydroApp(session, MODEL, 5)
    async with reopened.run_test(size=(80, 24)):
        await seen(reopened, "> go")
        await seen(reopened, "Interrupted.")
        assert "say why not" not in screen(reopened)


@pytest.mark.slow
async def test_from_a_question_to_results_a_figure_and_a_commit(session, server, capsys):
    def quote(messages):
        return Reply(next(line for line in messages[-1]["content"].splitlines() if line.startswith("v2 ")))

    server.script += [
        call("read_study"),
        call("edit_study", {"set": ["events=4", "launcher.workers=1"]}, text="A small run first."),
        call("launch_run"),
        call("wait_for_run"),
        quote,
    ]
    app = HydroApp(session, MODEL, 9)
    async with app.run_test(size=(200, 60)) as pilot:
        await enter(pilot, "v2 in O+O?")
        await until(lambda: session.last(events.ApprovalAsked) or session.last(events.TurnEnded))
        await seen(app, "+events = 4")
        await seen(app, "4 events: about")
        assert not (session.folder / "runs").exists()
        await enter(pilot, "y")
        await seen(app, "validating")
        launcher = psutil.Process(StudyFolder(session.folder / "runs/001").status().launcher.pid)
        assert KEY not in str(launcher.environ())
        await until(lambda: session.last(events.TurnEnded))
        await seen(app, "✓ 4 physics")
        await seen(app, "Ask a question, or type")
        await pilot.press("f2", "4")
        await until(lambda: "Results" in screen(app) and "✓ 4 physics" not in screen(app))
        text = screen(app)

    ended = session.last(events.RunEnded)
    assert (ended.status.state, ended.status.deepest_tier) == ("done", 4)
    climbed = [event.deepest_tier for event in of_kind(session, events.RunUpdated)]
    assert climbed == sorted(climbed) and climbed[0] < climbed[-1]
    stored = StudyFolder(session.folder / "runs/001").results()["variants"]["default"]["observables"]
    for name, low, high in (("dnch_deta", 50, 250), ("mean_pt", 0.5, 1.0), ("v2", 0.005, 0.15)):
        value, error = re.search(rf"\s{name}(?: \[\w+\])? +(\S+) ± (\S+)", text).groups()
        assert low < float(value) < high
        assert float(value) == pytest.approx(stored[name]["value"], abs=0.06 * stored[name]["error"])
        assert float(error) == pytest.approx(stored[name]["error"], rel=0.06)
    assert " ± " in session.last(events.ModelReply).text
    assert f"on {ended.status.backend}" in text
    assert (session.folder / ended.figure).read_bytes().startswith(b"\x89PNG")

    tracked = git(session.folder, "ls-files").split()
    assert {"study.toml", "journal.jsonl", ended.figure} < set(tracked)
    assert not [path for path in tracked if path.endswith(".h5")]
    assert git(session.folder, "status", "--short") == ""
    start, run, turn = subjects(session.folder)
    assert (start, turn) == ("Start the session", "Ask: v2 in O+O?")
    assert run.startswith("runs/001 done: 4 of 4 events, 0 failed")
    history = git(session.folder, "log", "-p")
    assert KEY not in history
    assert str(session.folder) not in (session.folder / "journal.jsonl").read_text()

    session.close()
    capsys.readouterr()
    assert await asyncio.to_thread(hydrotui, "--workspace", session.folder, "-p", "/results 1 K+.v3") == 0
    (line,) = [line for line in capsys.readouterr().out.splitlines() if " ± " in line]
    assert float(line.split()[1]) == pytest.approx(stored["K+.v3"]["value"], abs=stored["K+.v3"]["error"] / 10)
    assert await asyncio.to_thread(hydrotui, "--workspace", session.folder, "-p", "/results v9") == 2
