import contextlib
import errno
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest

from assistant.driving import git, of_kind, subjects
from hydrotui.sessions import events, repository
from hydrotui.sessions.commits import Commits
from hydrotui.sessions.session import Session
from hydrotui.sessions.undo import undo
from hydrotui_engine.errors import BlockedError

WORKER = """
import itertools, pathlib, sys
from hydrotui.sessions import events
from hydrotui.sessions.session import Session
session = Session(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    session.record(events.UserMessage(text=str(number)))
    (session.folder / "count").write_text(str(number))
    session.record(events.FilesWritten(call_id="a", paths=("count",)))
    session.commit(f"Count {number}")
"""


def say(session, text):
    session.record(events.UserMessage(text=text))
    session.commit(text)


def test_a_kill_of_hydrotui_and_its_git_within_a_commit_loses_nothing(tmp_path, monkeypatch):
    """The third commit's git is killed while it holds the index's lock, waiting for its message."""
    folder, real = tmp_path / "s", shutil.which("git")
    folder.mkdir()
    (tmp_path / "git").write_text(
        f"""#!/bin/sh
case "$*" in *" commit "*) if [ "$(cat count)" = 2 ]; then
    mkfifo ../message; {real} commit --only --file=../message -- count &
    while [ ! -e .git/index.lock ]; do sleep 0.01; done
    kill -9 $! $PPID; wait; exit
fi;; esac
exec {real} "$@"
"""
    )
    (tmp_path / "git").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    killed = subprocess.run([sys.executable, "-c", WORKER, folder], env=environment, timeout=120, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert (folder / ".git/index.lock").exists()

    monkeypatch.setattr(repository, "_LOCK_SECONDS", 0.5)
    with contextlib.closing(Session(folder)) as session:
        session.commit("Recover")
        assert [event.text for event in of_kind(session, events.UserMessage)] == ["0", "1", "2"]
        assert subjects(folder) == ["Count 0", "Count 1", "Recover"]
        undo(session)
    assert (folder / "count").read_text() == "1"
    git(folder, "fsck", "--strict")


def test_a_git_that_defaults_to_sha256_makes_a_history_that_can_be_read(tmp_path, monkeypatch):
    folder, program = tmp_path / "s", tmp_path / "git"
    folder.mkdir()
    program.write_text(f'#!/bin/sh\nGIT_DEFAULT_HASH=${{GIT_DEFAULT_HASH:-sha256}} exec {shutil.which("git")} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with contextlib.closing(Session(folder)) as session:
        say(session, "Hello")
    with Commits(folder) as commits:
        assert "Hello" in [commit.subject for commit in commits.log()]


def test_the_lock_of_the_users_own_git_is_respected(session):
    say(session, "one")
    lock = session.folder / ".git/index.lock"
    lock.touch()
    os.utime(lock, (0, 0))
    command = ["git", "cat-file", "--batch-check"]
    with subprocess.Popen(command, cwd=session.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as users:
        users.stdin.write(b"HEAD\n")
        users.stdin.flush()
        users.stdout.readline()
        say(session, "two")
        assert lock.exists()
    say(session, "three")
    assert subjects(session.folder) == ["one", "three"]


@pytest.mark.parametrize("locks", ["missing", "within each node"])
def test_two_instances_are_kept_apart_where_flock_fails(tmp_path, monkeypatch, locks):
    def flock(*_):
        if locks == "missing":
            raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", flock)
    folder = tmp_path / "s"
    folder.mkdir()
    with contextlib.closing(Session(folder)) as first:
        first.record(events.UserMessage(text="first"))
        if locks != "missing":
            monkeypatch.setattr(socket, "gethostname", lambda: "another-node")
        with pytest.raises(BlockedError, match="open in another hydrotui"):
            Session(folder)
        Session(shutil.copytree(folder, tmp_path / "copy")).close()
        (claim,) = folder.glob(".git/hydrotui-claims-1/*")
        os.utime(claim, (0, 0))  # as if it had been suspended since
        with contextlib.closing(Session(folder)) as second:
            second.record(events.UserMessage(text="second"))
        with pytest.raises(BlockedError, match="taken over"):
            first.record(events.UserMessage(text="late"))
    with contextlib.closing(Session(folder)) as third:
        assert [event.text for event in of_kind(third, events.UserMessage)] == ["first", "second"]


def test_the_users_edits_to_any_committed_file_are_theirs(session):
    def written(**files):
        for name, text in files.items():
            (session.folder / name).write_text(text)
        session.record(events.FilesWritten(call_id="a", paths=tuple(files)))

    written(a="1", b="1", c="1")
    session.commit("First")
    (session.folder / "a").write_text("mine")
    (session.folder / "b").unlink()
    written(c="the model's")
    (session.folder / "c").write_text("the model's, and mine")
    session.commit("Second")
    log = git(session.folder, "log", "-3", "--reverse", "--format=%an", "--name-status").split()
    assert " ".join(log) == "hydrotui M c user M a D b M c hydrotui M journal.jsonl"
    assert git(session.folder, "show", "HEAD~2:c") == "the model's"


def test_in_a_repository_that_was_the_users_their_own_work_is_not_committed(session, monkeypatch):
    thesis = session.folder / "thesis.tex"
    thesis.write_text("draft")
    for arguments in (["init", "-q"], ["add", "thesis.tex"], ["commit", "-qm", "Mine"]):
        git(session.folder, *arguments)
    thesis.write_text("unfinished")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_GLOB_PATHSPECS", "1")
        patch.setenv("GIT_AUTHOR_DATE", "no date")
        say(session, "hello")
    assert git(session.folder, "status", "--short") == " M thesis.tex\n?? journal.jsonl\n"
    assert subjects(session.folder) == ["Mine"]
    with Commits(session.folder) as commits:
        assert list(commits.files()) == ["journal.jsonl"]
