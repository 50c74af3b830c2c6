"""Make a new session that starts from a commit of another, and shares nothing with it."""

import contextlib
import itertools
import shutil
from pathlib import Path

from hydrotui.sessions.commits import Commits
from hydrotui.sessions.events import ForkedFrom, Notice, RunEnded, RunUpdated, TurnEnded, UserMessage, Woken
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.repository import Repository
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import RUNS, SEPARATE_GIT
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.files import partial_name


def fork_folder(home: Path, name: str) -> Path:
    """Choose a name for a fork's folder that does not exist yet."""
    names = (f"{name}-fork{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
    return next(home / each for each in names if not (home / each).exists())


def fork(parent: Recording, commit: str, folder: Path) -> str:
    """Fork at `commit`, by default the last, and return its short id. The folder appears whole or not at all."""
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or folder == Path.cwd() or any(folder.iterdir())):
        raise InputError(f"{folder} is there already. Name a new folder for the fork.")
    own = (parent.source.resolve() / name for name in (RUNS, ".git", SEPARATE_GIT))
    if parent.source.is_dir() and any(map(folder.is_relative_to, own)):
        raise InputError(f"{folder} is among the session's own files. Name a folder beside it.")
    partial = partial_name(folder)
    try:
        commits = parent.commits()
        start = commits.find(commit)
        partial.mkdir(parents=True)
        _fill(partial, commits, start, parent.name)
        partial.replace(folder)
    except BlockedError as error:
        raise BlockedError(f"Cannot fork {parent.name}: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Name a folder you can write to.") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return start[:7]


def _fill(folder: Path, commits: Commits, start: str, parent: str) -> None:
    Repository(folder).start_from(*commits.pack(start))
    with contextlib.closing(Session(folder)) as session:
        turns = [event for event in session.events if isinstance(event, UserMessage | Woken | TurnEnded)]
        if turns and not isinstance(turns[-1], TurnEnded):
            session.record(TurnEnded(outcome="interrupted"))
        for run in session.runs_going():
            message = f"It was still going at the fork, and belongs to {parent}."
            session.record(RunEnded(status=RunUpdated(run=run, state="stopped", message=message)))
        session.record(ForkedFrom(session=parent, commit=start))
        text = f"This is a fork of {parent} at {start[:7]}."
        if session.last(RunEnded):
            text += " Earlier runs have their results here, but their events stay there."
        session.record(Notice(level="info", text=text))
        session.commit(f"Fork from {parent} at {start[:7]}", text)
        if session.git_fault:
            raise BlockedError(session.git_fault)
