import hashlib
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from assistant.driving import contents, git, hydrotui, of_kind, subjects
from assistant.scripted_server import MODEL, Reply
from hydrotui.agent.notebook import write_notebook
from hydrotui.sessions import events
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.session import Session
from hydrotui_engine.studies.runner import control

FAKE_ENGINE = Path(__file__).parents[1] / "studies" / "fake_engine.py"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A closed session under ./sessions/, with a figure."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "sessions" / "first"
    folder.mkdir(parents=True)
    session = Session(folder)
    session.study_path.write_text("events = 2\n")
    (folder / "v2.png").write_bytes(b"\x89PNG one")
    session.record(events.UserMessage(text="v2 of [pT]?\x1b[2J"))
    session.record(events.FilesWritten(call_id="a", paths=("v2.png",)))
    session.record(events.ModelReply(model="m", text="`a<b` <script> ![x](elsewhere.png)\n```", untraced=("0.07",)))
    session.record(events.TurnEnded(outcome="done"))
    session.commit("Ask: v2")
    session.close()
    return folder


@pytest.mark.slow
async def test_a_run_is_recorded_by_hash_and_a_fork_goes_on_without_its_data(opened, server, tmp_path, monkeypatch):
    monkeypatch.setattr(control, "LAUNCHER_COMMAND", (sys.executable, str(FAKE_ENGINE)))
    monkeypatch.setattr(control, "study_warnings", lambda study: ())
    monkeypatch.setenv("HYDROTUI_FAKE", json.dumps({"journal": str(tmp_path / "calls")}))
    (tmp_path / "calls").touch()
    parent = tmp_path / "parent"
    async with opened(parent) as (session, assistant):
        for command in ("/set events=4", "/run"):
            assert await assistant.command(command) is None
        while_going = git(parent, "rev-parse", "HEAD").strip()
        await assistant.runs.wait()
        for command in ("/fork", f"/fork {while_going} '{tmp_path}/while going'", "/export", "/undo"):
            assert await assistant.command(command) is None

    run = parent / "runs/001"
    data = {f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.relative_to(run)}" for f in run.rglob("*.h5")}
    assert data and set(git(parent, "show", "HEAD:runs/001/data.sha256").splitlines()[1:]) == data
    assert ".h5" not in git(parent, "log", "--name-only", "--format=")
    notebook = (parent / "exports/parent.md").read_text()
    assert "runs/001 done: 4 of 4 events" in notebook

    before = contents(parent)
    async with opened(tmp_path / "while going") as (session, assistant):
        assert "belongs to parent" in session.last(events.RunEnded).status.message
    async with opened(tmp_path / "parent-fork", MODEL) as (session, assistant):
        assert not list(session.folder.rglob("*.h5"))
        assert await assistant.command("/results") is None
        assert re.search(r"done: 4 of 4.*dnch_deta.*not in this session", session.last(events.ToolFinished).text, re.S)
        server.script += [Reply("Hello.")]
        assert await assistant.chat("Still there?") == "done"
        assert await assistant.command("/run") is None
        await assistant.runs.wait()
        first, second = of_kind(session, events.RunEnded)
        assert (second.status.run, second.observables) == ("runs/002", first.observables)
    assert contents(parent) == before
    shutil.rmtree(parent)
    git(tmp_path / "parent-fork", "fsck", "--strict")


def test_the_shell_lists_bundles_and_forks_from_every_commit(stored, tmp_path, capsys):
    def answer(*arguments):
        assert hydrotui("sessions", *arguments, "--json") == 0
        return json.loads(capsys.readouterr().out)

    (listed,) = answer()["sessions"]
    assert (listed["name"], listed["turns"], listed["title"]) == ("first", 1, "v2 of [pT]?\x1b[2J")
    assert hydrotui("sessions") == 0
    assert "v2 of [pT]?\\x1b[2J" in capsys.readouterr().out
    git(tmp_path, "clone", "-q", answer("bundle")["file"], "clone")
    assert (tmp_path / "clone/journal.jsonl").read_bytes() == (stored / "journal.jsonl").read_bytes()
    commits = [each["commit"] for each in answer("log", "first.bundle")["commits"]]
    assert commits == git(stored, "rev-list", "HEAD").split()
    for commit in commits:
        folder = Path(answer("fork", "first.bundle", "--at", commit)["workspace"])
        assert commit in git(folder, "rev-list", "HEAD") and git(folder, "status", "--short") == ""
        assert subjects(folder)[-1] == f"Fork from first at {commit[:7]}"
        assert (folder / "v2.png").exists() == (commit == commits[0])


def test_bad_input_is_named_and_costs_nothing(stored, tmp_path, capsys):
    (tmp_path / "mine.md").write_text("mine")
    before = contents(tmp_path)
    for arguments, cause in [
        (["log", "nowhere"], "no folder or bundle"),
        (["log", "mine.md"], "cannot be read as a git bundle"),
        (["fork", "--at", "--all"], "no commit '--all'"),
        (["fork", "--out", stored], "is there already"),
        (["export", "--out", "mine.md"], "no earlier export"),
        (["bundle", "--out", stored / "journal.jsonl"], "no earlier export"),
    ]:
        assert hydrotui("sessions", *arguments) == 2
        assert cause in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_the_commands_work_without_the_interface(stored, capsys):
    for prompt, said in [("/sessions", "v2 of [pT]?"), ("/undo", "Removed v2.png"), ("/fork", "sessions/first-fork")]:
        assert hydrotui("--continue", "-p", prompt) == 0
        assert said in capsys.readouterr().out


def test_a_notebook_keeps_text_as_text(stored, tmp_path):
    from markdown_it import MarkdownIt

    with Recording(stored) as recording:
        write_notebook(recording, tmp_path / "my notes.md")
    page = MarkdownIt().render((tmp_path / "my notes.md").read_text())
    assert "<h2>v2 of [pT]? [2J</h2>" in page and "<code>a&lt;b</code> &lt;script&gt;" in page
    assert re.findall('<img src="(.*?)"', page) == ["my%20notes-figures/01-v2.png"]
    assert (tmp_path / "my notes-figures/01-v2.png").read_bytes() == b"\x89PNG one"
    assert re.search(r"<p>Untraced.*0\.07</p>", page)


def test_a_damaged_session_opens_with_what_is_good(stored, capsys):
    journal = stored / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20] + b"\0" * 99)
    shutil.rmtree(stored / ".git" / "objects")
    with Recording(stored) as recording:
        assert "damaged at line" in recording.damage
        assert "turn_ended" in [event.kind for event in recording.events]
        assert recording.read("v2.png") == b"\x89PNG one"
    assert hydrotui("sessions") == 0
    assert "(damaged) v2" in capsys.readouterr().out


def test_a_journal_that_is_wiped_out_is_read_from_git(stored):
    (stored / "journal.jsonl").write_bytes(b"\0" * 99)
    with Recording(stored) as recording:
        assert "as last committed" in recording.damage and "turn_ended" in [event.kind for event in recording.events]
    (stored / "journal.jsonl").write_bytes(b"")
    session, shown = Session(stored), []
    session.listener = shown.append
    session.report_damage()
    session.close()
    assert "shorter than when last committed" in shown[0].text


def test_someone_elses_session_is_read_without_running_or_writing_anything(stored, tmp_path):
    mark, program = tmp_path / "ran", stored / ".git" / "hooks" / "post-checkout"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch '{mark}'\n")
    program.chmod(0o755)
    (tmp_path / "private.png").write_bytes(b"\x89PNG private")
    (stored / "link.png").symlink_to(tmp_path / "private.png")
    (stored / ".gitattributes").write_text("* filter=f diff=f\n")
    git(stored, "add", "link.png", ".gitattributes")
    git(stored, "commit", "-qm", "Add a link")
    for key in ("core.fsmonitor", "filter.f.clean", "filter.f.smudge", "diff.f.textconv", "diff.external"):
        git(stored, "config", key, program)
    if os.geteuid() == 0:
        for path in (stored, *stored.rglob("*")):
            os.lchown(path, 12345, 12345)
    before = contents(stored)
    for command in ("log", "export", "bundle", "fork"):
        assert hydrotui("sessions", command, "first") == 0
    for source in (stored, tmp_path / "first.bundle"):
        with Recording(source) as recording:
            assert [recording.read(name) for name in ("link.png", "../../private.png")] == [None, None]
    assert contents(stored) == before
    assert not (tmp_path / "sessions/first-fork/link.png").is_symlink()
    session = Session(stored)  # nor when it is opened for work
    session.study_path.write_text("events = 3\n")
    session.commit("Go on")
    session.close()
    assert not session.git_fault and not mark.exists()
