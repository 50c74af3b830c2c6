"""A session in the user's own repository keeps its history apart from theirs."""

import contextlib
import subprocess

import pytest

from assistant.driving import contents, git, hydrotui, subjects
from hydrotui.sessions import events
from hydrotui.sessions.git import ADDRESS
from hydrotui.sessions.session import Session
from hydrotui.sessions.undo import undo

STUDY = "events = 4\n"


def repository(folder):
    (folder / "notes").mkdir(parents=True)
    (folder / "notes/thesis.tex").write_text("PRIVATE thesis")
    (folder / ".gitignore").write_text("study.toml\n")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "PRIVATE message"]):
        git(folder, *words)
    return folder


def all_objects(folder):
    command = ["git", "-C", folder, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, check=True, capture_output=True).stdout


def shared(folder, tmp_path):
    """A clone of the session's bundle, and a fork."""
    assert hydrotui("sessions", "bundle", folder, "--out", tmp_path / "s.bundle") == 0
    assert hydrotui("sessions", "fork", folder, "--out", tmp_path / "fork") == 0
    git(tmp_path, "clone", "-q", "s.bundle", "clone")
    return tmp_path / "clone", tmp_path / "fork"


@pytest.mark.parametrize("place", ["top", "folder", "work tree", "submodule", "no commit yet"])
@pytest.mark.slow
async def test_the_users_repository_is_untouched_and_stays_out_of_bundles_and_forks(opened, tmp_path, place):
    folder = top = repository(tmp_path / "thesis")
    if place == "folder":
        folder = top / "notes"
    elif place == "work tree":
        git(top, "worktree", "add", "-q", folder := tmp_path / "tree")
    elif place == "submodule":
        git(top, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository(tmp_path / "part"), "part")
        folder = top / "part"
    elif place == "no commit yet":
        git(tmp_path, "init", "-q", folder := (top := tmp_path / "empty"))
    (folder / "study.toml").write_text(STUDY)
    (folder / "exports").mkdir()
    (folder / "exports/mine.csv").touch()
    before = contents(top / ".git")

    for commands in (["/set seed=7", "/set events=5"], ["/undo", "/export bundle"]):
        async with opened(folder) as (session, assistant):
            for command in commands:
                assert await assistant.command(command) is None
            assert not session.git_fault

    assert contents(top / ".git") == before
    untracked = git(folder, "status", "--short", "-uall")
    assert "exports/mine.csv" in untracked and ".hydrotui" not in untracked
    for copy in shared(folder, tmp_path):
        assert git(copy, "ls-files").split() == ["journal.jsonl", "study.toml"]
        assert (copy / "study.toml").read_text().split() == ["events", "=", "4", "seed", "=", "7"]
        assert b"PRIVATE" not in all_objects(copy)


def test_a_session_that_was_committed_to_the_users_branch_opens_whole_and_is_shared_alone(tmp_path):
    folder, scratch = repository(tmp_path / "thesis"), tmp_path / "scratch"
    (folder / "plan.md").write_text("my plan")
    git(folder, "add", "plan.md")
    git(folder, "commit", "-qm", "PRIVATE plan")
    scratch.mkdir()
    with contextlib.closing(Session(scratch)) as session:  # its journal is committed as earlier versions did
        for text, name in (("one", "new.md"), ("two", "plan.md")):
            session.record(events.UserMessage(text=text))
            session.record(events.FilesWritten(call_id=text, paths=(name,)))
            session.record(events.TurnEnded(outcome="done"))
            (folder / name).write_text(text)
            (folder / "journal.jsonl").write_bytes((scratch / "journal.jsonl").read_bytes())
            git(folder, "add", name, "journal.jsonl")
            git(folder, "commit", "-qm", text, f"--author=hydrotui <{ADDRESS}>")
            (folder / "notes/thesis.tex").write_text(f"PRIVATE {text}")
            git(folder, "commit", "-qam", "PRIVATE progress")
    before = contents(folder / ".git")

    for copy in shared(folder, tmp_path):
        assert subjects(copy)[:3] == ["one", "Keep the user's own edits", "two"]
        assert b"PRIVATE" not in all_objects(copy) and b"lise" not in all_objects(copy).lower()
    with contextlib.closing(Session(folder)) as session:
        undo(session)
        assert (folder / "plan.md").read_text() == "my plan"
        undo(session)
        assert not (folder / "new.md").exists()
    assert contents(folder / ".git") == before
