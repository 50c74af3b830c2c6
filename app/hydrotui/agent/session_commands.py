"""/diff, /undo, /sessions, /fork and /export."""

import contextlib
import json
import os
import shlex
from collections.abc import Callable

from hydrotui.agent.loop import new_call_id
from hydrotui.agent.notebook import write_notebook
from hydrotui.sessions.catalog import sessions_near
from hydrotui.sessions.commits import Commits
from hydrotui.sessions.diffs import diff
from hydrotui.sessions.events import Notice, SessionWanted, ToolCall, ToolFinished, ToolStarted
from hydrotui.sessions.fork import fork, fork_folder
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.session import Session
from hydrotui.sessions.sharing import write_bundle
from hydrotui.sessions.undo import undo
from hydrotui.sessions.workspace import holds_session, make_ignored, typed_path
from hydrotui_engine.errors import BlockedError, HydrotuiError, InputError

_EXPORTS = "exports"
_COMMITS_LISTED = 30


def run_command(session: Session, name: str, rest: str, *, talking: bool) -> HydrotuiError | None:
    """Returns the error that the command ended in, if any. `talking`: whether a turn is under way."""
    try:
        words = _words(rest)
        if talking and name in ("/undo", "/fork"):
            raise InputError(f"The model is at work. Give {name} when it has answered, or interrupt it first.")
        SESSION_COMMANDS[name](session, words)
    except HydrotuiError as error:
        session.record(Notice(level="error", text=str(error)))
        return error
    return None


def _words(rest: str) -> list[str]:
    try:
        if "\0" not in rest:
            return shlex.split(rest)
    except ValueError:
        pass
    raise InputError("That cannot be read. Check its quotation marks.")


def _tell(session: Session, text: str) -> None:
    session.record(Notice(level="info", text=text))


def _commits(session: Session) -> Commits:
    session.keep_users_edits()
    try:
        return Commits(session.folder)
    except BlockedError as error:
        raise BlockedError(f"The session has no history: {session.git_fault or error}.") from None


def _diff(session: Session, words: list[str]) -> None:
    with _commits(session) as commits:
        heading, patch = diff(commits, session.events, words)
    call = ToolCall(id=new_call_id(), name="diff", arguments=json.dumps({"commits": words}))
    session.record(ToolStarted(call=call, by="user"))
    session.record(ToolFinished(call_id=call.id, ok=True, summary=heading, text=patch, layout="diff"))


def _sessions(session: Session, words: list[str]) -> None:
    if not words:
        session.show(SessionWanted())
    elif words == ["log"]:
        with _commits(session) as commits:
            log = commits.log()[::-1]
        rows = [f"{commit.short} {commit.subject}" for commit in log[:_COMMITS_LISTED]]
        _tell(session, "\n".join(rows + ["… `hydrotui sessions log` has the rest."] * (len(log) > len(rows))))
    else:
        name = " ".join(words)
        folder = next((each.folder for each in sessions_near(session.folder) if each.name == name), typed_path(name))
        if not holds_session(folder):
            raise InputError(f"There is no session {name!r}. /sessions lists them.")
        if folder.resolve() == session.folder.resolve():
            raise InputError("That is this session.")
        session.show(SessionWanted(folder=str(folder.resolve())))


def _fork(session: Session, words: list[str]) -> None:
    if len(words) > 2:
        raise InputError("/fork takes a commit and a folder, both optional: /fork HEAD~2 other-idea.")
    folder = typed_path(words[1]) if words[1:] else fork_folder(session.folder.parent, session.folder.name)
    session.keep_users_edits()
    with Recording(session.folder) as recording:
        start = fork(recording, words[0] if words else "", folder)
    _tell(session, f"Forked at {start} into {os.path.relpath(folder)}.")
    session.show(SessionWanted(folder=str(folder.resolve())))


def _export(session: Session, words: list[str]) -> None:
    if len(words) > 1:
        raise InputError("/export takes one file name. Put it in quotation marks if it has spaces.")
    word = words[0] if words else "notebook"
    suffix = {"notebook": ".md", "bundle": ".bundle"}.get(word)
    path = session.folder / _EXPORTS / f"{session.folder.name}{suffix}" if suffix else typed_path(word)
    if path.suffix not in (".md", ".bundle"):
        raise InputError("/export takes notebook, bundle, or a file name that ends in .md or .bundle.")
    if suffix and path.parent.is_symlink():
        raise InputError(f"{_EXPORTS} is a link, and would be written through. Remove it, or name a file.")
    if suffix:
        with contextlib.suppress(OSError):  # the export will name the cause
            make_ignored(path.parent)
    if path.suffix == ".bundle":
        session.commit("Share the session as a bundle")
    with Recording(session.folder) as recording:
        (write_bundle if path.suffix == ".bundle" else write_notebook)(recording, path)
    _tell(session, f"Wrote {os.path.relpath(path)}.")


SESSION_COMMANDS: dict[str, Callable[[Session, list[str]], None]] = {
    "/diff": _diff,
    "/undo": lambda session, _: undo(session),
    "/sessions": _sessions,
    "/fork": _fork,
    "/export": _export,
}
