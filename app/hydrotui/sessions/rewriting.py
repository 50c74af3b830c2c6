"""Rewrite a session's history without the user's own repository around it, and with its text changed."""

import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hydrotui.sessions.git import ADDRESS, Git
from hydrotui.sessions.workspace import JOURNAL, STUDY
from hydrotui_engine.errors import BlockedError

Edit = Callable[[bytes], bytes | None]  # gives None for content that is to be left out
Entry = tuple[bytes, bytes]  # a file's mode, and the id of its content

_REF = "refs/heads/rewritten"
_NO_FILE = (b"000000", b"160000")  # the modes of what is gone, and of a submodule
_USERS_EDITS = b"Keep the user's own edits\n"


@dataclass(frozen=True)
class _Commit:
    ours: bool
    author: bytes
    authored: bytes  # seconds and time zone
    committed: bytes
    message: bytes
    changes: dict[bytes, Entry | None]


def rewrite(git: Git, head: str, *, session_only: bool, edit: Edit = lambda content: content) -> str:
    """Write the first-parent history of `head` into a scratch repository, and return its new id.

    A commit that needs no change keeps its id. No address but the session's is kept.
    """

    @functools.cache
    def edited(content_id: bytes) -> bytes | None:
        content = git("cat-file", "blob", content_id.decode())
        if (new := edit(content)) is None:
            return None
        return content_id if new == content else git("hash-object", "-w", "--stdin", given=new).strip()

    commits = list(_read(git, head))
    if session_only:
        commits = list(_of_the_session(commits, git, head))
    if not commits:
        raise BlockedError("it has no commit of its own yet")
    stream = [f"reset {_REF}\n".encode()]  # in the format of git-fast-import(1)
    for commit in commits:
        author = commit.author if commit.ours else b"user"
        message = edit(commit.message) or b""
        stream.append(f"commit {_REF}\n".encode())
        stream.append(b"author %s <%s> %s\n" % (author, ADDRESS.encode(), commit.authored))
        stream.append(b"committer hydrotui <%s> %s\n" % (ADDRESS.encode(), commit.committed))
        stream.append(b"data %d\n%s\n" % (len(message), message))
        for path, entry in sorted(commit.changes.items(), key=lambda change: change[1] is not None):
            quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in path)
            new = edited(entry[1]) if entry else None
            stream.append(b"M %s %s %s\n" % (entry[0], new, quoted) if entry and new else b"D %s\n" % quoted)
    git("fast-import", "--quiet", "--force", given=b"".join(stream))
    return git.text("rev-parse", _REF)


def _read(git: Git, head: str) -> Iterator[_Commit]:
    options = ("--first-parent", "-m", "--reverse", "--root", "--raw", "--no-abbrev", "--no-renames", "-z")
    heading = "--format=commit%n%an%n%ae%n%ad%n%cd%n%B"
    words = iter(git("log", *options, "--date=raw", heading, head).split(b"\0"))
    commit = None
    for word in filter(None, (word.lstrip(b"\n") for word in words)):
        if commit and word.startswith(b":"):
            _, mode, _, content_id, _ = word.split()
            commit.changes[next(words)] = None if mode in _NO_FILE else (mode, content_id)
            continue
        if commit:
            yield commit
        _, author, address, authored, committed, message = word.split(b"\n", 5)
        commit = _Commit(address == ADDRESS.encode(), author, authored, committed, message, {})
    if commit:
        yield commit


def _of_the_session(commits: list[_Commit], git: Git, head: str) -> Iterator[_Commit]:
    """Keep hydrotui's commits alone. What the user made of their files in between comes as one commit."""
    actual: dict[bytes, Entry | None] = {}
    kept: dict[bytes, Entry | None] = {STUDY.encode(): None, JOURNAL.encode(): None}

    def users_edits(when: _Commit) -> Iterator[_Commit]:
        if changes := {path: actual.get(path) for path in kept if actual.get(path) != kept[path]}:
            kept.update(changes)
            yield _Commit(False, b"user", when.authored, when.committed, _USERS_EDITS, changes)

    for commit in commits:
        if commit.ours:
            kept.update({path: None for path in commit.changes if path not in kept})
            yield from users_edits(commit)
            kept.update(commit.changes)
            yield commit
        actual.update(commit.changes)
    # Those of a branch that was merged are not among the first parents.
    if ours := git.names("log", f"--author={ADDRESS}", "--format=", "--name-only", "--no-renames", "-z", head):
        kept.update({path: None for path in map(os.fsencode, ours) if path not in kept})
        yield from users_edits(commits[-1])
