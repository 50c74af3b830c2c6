"""Rewrite a session's history without the user's own repository around it, and with its text changed."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from hydrotui.sessions.git import ADDRESS, Change, Commit, Git, read_log
from hydrotui.sessions.workspace import JOURNAL, STUDY
from hydrotui_engine.errors import BlockedError

Edit = Callable[[bytes], bytes | None]  # gives None for content that is to be left out

_REF = "refs/heads/rewritten"
_USERS_EDITS = b"Keep the user's own edits\n"


def rewrite(git: Git, head: str, *, session_only: bool, edit: Edit = lambda content: content) -> str:
    """Write the first-parent history of `head` into a scratch repository, and return its new id.

    A commit that needs no change keeps its id. No address but the session's is kept.
    """

    @functools.cache
    def edited(content_id: str) -> str | None:
        content = git("cat-file", "blob", content_id)
        if (new := edit(content)) is None:
            return None
        return content_id if new == content else git("hash-object", "-w", "--stdin", given=new).decode().strip()

    commits = read_log(git, head)
    if session_only:
        commits = list(_of_the_session(commits, git, head))
    if not commits:
        raise BlockedError("it has no commit of its own yet")
    stream = [f"reset {_REF}\n".encode()]  # in the format of git-fast-import(1)
    for commit in commits:
        author = commit.author if commit.address == ADDRESS else "user"
        message = edit(commit.message) or b""
        stream.append(f"commit {_REF}\nauthor {author} <{ADDRESS}> {commit.authored}\n".encode())
        stream.append(f"committer hydrotui <{ADDRESS}> {commit.committed}\n".encode())
        stream.append(b"data %d\n%s\n" % (len(message), message))
        for change in sorted(commit.changes, key=lambda change: change.entry is not None):
            quoted, entry = "".join(f"\\{byte:03o}" for byte in os.fsencode(change.path)), change.entry
            new = edited(entry[1]) if entry else None
            stream.append((f'M {entry[0]} {new} "{quoted}"\n' if entry and new else f'D "{quoted}"\n').encode())
    git("fast-import", "--quiet", "--force", given=b"".join(stream))
    return git.text("rev-parse", _REF)


def _of_the_session(commits: list[Commit], git: Git, head: str) -> Iterator[Commit]:
    """Keep hydrotui's commits alone. What the user made of their files in between comes as one commit."""
    actual: dict[str, tuple[str, str] | None] = {}
    kept: dict[str, tuple[str, str] | None] = {STUDY: None, JOURNAL: None}

    def users_edits(when: Commit, ours: Iterable[str]) -> Iterator[Commit]:
        kept.update({path: None for path in ours if path not in kept})
        if changes := [Change(path, None, None, actual.get(path)) for path in kept if actual.get(path) != kept[path]]:
            kept.update({change.path: change.entry for change in changes})
            yield replace(when, author="user", message=_USERS_EDITS, changes=changes)

    for commit in commits:
        entries = {change.path: change.entry for change in commit.changes}
        if commit.address == ADDRESS:
            yield from users_edits(commit, entries)
            kept.update(entries)
            yield commit
        actual.update(entries)
    # Those of a branch that was merged are not among the first parents.
    if ours := git.names("log", f"--author={ADDRESS}", "--format=", "--name-only", "--no-renames", "-z", head):
        yield from users_edits(commits[-1], ours)
