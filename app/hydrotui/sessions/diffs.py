"""Show what changed between commits, without the journal's own growth."""

import difflib
from collections.abc import Sequence

from hydrotui.sessions.commits import Commits
from hydrotui.sessions.events import Event
from hydrotui.sessions.git import Commit
from hydrotui.sessions.steps import commits_of, last_step
from hydrotui.sessions.workspace import JOURNAL, OUTPUTS, RUNS, STUDY
from hydrotui_engine.config.decoding import decode_loosely, encoding_of
from hydrotui_engine.errors import InputError

_LONGEST = 20_000  # characters


def diff(commits: Commits, events: Sequence[Event], names: Sequence[str]) -> tuple[str, str]:
    """Return a heading and a patch: of the last change, of one commit, or between two."""
    if len(names) > 2:
        raise InputError("/diff takes at most two commits.")
    ids = [commits.find(name) for name in names]
    if len(ids) == 2:
        old, new, heading = ids[0], ids[1], f"from {ids[0][:7]} to {ids[1][:7]}"
    else:
        log = commits.log()
        span = [commit for commit in log if commit.id in ids] if ids else _last_change(commits, events, log)
        if not span:
            raise InputError("The session has no such change. /sessions log lists its commits.")
        place = log.index(span[0])
        old, new, heading = log[place - 1].id if place else "", span[-1].id, f"{span[-1].short} {span[-1].subject}"
    before, after = commits.files(old) if old else {}, commits.files(new)
    paths = sorted(path for path in {*before, *after} - {JOURNAL} if before.get(path) != after.get(path))
    wide = _utf16_patch(commits, before.get(STUDY), after.get(STUDY)) if STUDY in paths else None
    by_git = [path for path in paths if _written(path) and (path != STUDY or wide is None)]
    patch = "\n".join(filter(None, [wide, commits.patch(old or None, new, by_git)]))
    if len(patch) > _LONGEST:
        patch = patch[:_LONGEST].rpartition("\n")[0] + "\n… cut here. git diff shows all of it."
    named = [f"also changed: {path}" for path in paths if not _written(path)]
    return heading, "\n".join(filter(None, [patch, *named])) or "Only the journal changed."


def _utf16_patch(commits: Commits, old: str | None, new: str | None) -> str | None:
    """Diff a study in UTF-16, which git takes for binary. Return None if neither content is in UTF-16."""
    contents = [commits.content(each) if each else b"" for each in (old, new)]
    if not any(encoding_of(each).startswith("utf-16") for each in contents):
        return None
    was, now = (decode_loosely(each).splitlines() for each in contents)
    lines = difflib.unified_diff(was, now, f"a/{STUDY}", f"b/{STUDY}", lineterm="")
    return "\n".join(lines) or f"{STUDY} was saved in another encoding."


def _written(path: str) -> bool:
    """Tell whether a file is one that the user or the model writes."""
    return path != JOURNAL and not path.startswith((f"{RUNS}/", f"{OUTPUTS}/"))


def _last_change(commits: Commits, events: Sequence[Event], log: list[Commit]) -> list[Commit]:
    latest = [commit for commit in log if any(_written(change.path) for change in commit.changes)][-1:]
    step = last_step(events)
    span = commits_of(step, commits, log) if step and latest else []
    return span if span and latest[0] in span else latest
