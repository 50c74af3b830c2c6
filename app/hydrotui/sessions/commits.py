"""Read a session's commits through a scratch repository that borrows nothing but their objects.

Git has no switch to ignore a repository's own settings, and those can name programs to run. So git never
sees the session's repository here, which also lets it belong to someone else, or be read-only.
"""

import functools
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from hydrotui.sessions.git import ADDRESS, Git
from hydrotui.sessions.rewriting import Edit, rewrite
from hydrotui.sessions.workspace import JOURNAL, MAX_RECORD_BYTES, git_folder_of, read_inside
from hydrotui_engine.config.limits import check_size
from hydrotui_engine.errors import BlockedError, InputError

BRANCH = "refs/heads/main"

_ID = re.compile("[0-9a-f]{40}")
_PLAIN_FILE = "100"  # how its mode begins, unlike that of a link or a submodule


@dataclass(frozen=True)
class Change:
    path: str
    before: str | None  # the id of the content; None where there was no plain file
    after: str | None


@dataclass(frozen=True)
class Commit:
    id: str
    time: datetime
    author: str  # "hydrotui", "user", or whoever committed by hand
    subject: str
    changes: tuple[Change, ...]

    @property
    def short(self) -> str:
        return self.id[:7]


class Commits:
    """These are a folder's or a bundle's commits, as they were on opening. Having none raises BlockedError."""

    def __init__(self, source: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="hydrotui-")
        home = Path(self._scratch.name)
        try:
            for part in ("objects/pack", "objects/info", "refs/heads"):
                (home / part).mkdir(parents=True)
            (home / "HEAD").write_text(f"ref: {BRANCH}\n")
            (home / "config").write_text("[core]\nrepositoryformatversion = 0\nbare = true\n")
            self._git, self._made_by_hydrotui = Git(home), True
            if source.is_dir():
                self.head, theirs = head_of(source), git_folder_of(source)
                (home / "borrowed").symlink_to(theirs.absolute() / "objects")
                (home / "objects/info/alternates").write_text("../borrowed\n")
                if shallow := read_inside(theirs, "shallow"):
                    (home / "shallow").write_bytes(shallow)
                self._made_by_hydrotui = not (theirs / "description").exists()  # `git init` and `clone` write one
            else:
                check_size(source.stat().st_size, MAX_RECORD_BYTES, source)
                self.head = _head_among(self._git.text("bundle", "unbundle", str(source.absolute())))
            (home / BRANCH).write_text(f"{self.head}\n")
        except BaseException:
            self.close()
            raise

    @functools.cached_property
    def is_users(self) -> bool:
        """Tell whether this is the user's own repository, as is a clone of a session with commits of theirs."""
        roots = self._git.text("log", "--max-parents=0", "--format=%ae", self.head).split("\n")
        if set(roots) != {ADDRESS}:
            return True
        return not self._made_by_hydrotui and set(self._git.text("log", "--format=%ae").split("\n")) != {ADDRESS}

    def log(self) -> list[Commit]:
        """List the commits, the oldest first."""
        options = ("--first-parent", "--reverse", "--root", "--raw", "--no-abbrev", "--no-renames", "-z")
        words = iter(self._git.text("log", *options, "--format=%H %ct %an%n%s", self.head).split("\0"))
        found: list[tuple[str, list[Change]]] = []
        for word in filter(None, (word.lstrip("\n") for word in words)):
            if word.startswith(":"):
                old_mode, new_mode, old, new, _ = word[1:].split()
                before, after = (old_mode.startswith(_PLAIN_FILE), new_mode.startswith(_PLAIN_FILE))
                found[-1][1].append(Change(next(words), old if before else None, new if after else None))
            else:
                found.append((word, []))
        return [_commit(heading, changes) for heading, changes in found]

    def find(self, name: str) -> str:
        """Return the full id of the commit that git knows by this name, such as 3f2a91c or HEAD~2."""
        try:
            return self._git.text("rev-parse", "--verify", "--end-of-options", f"{name or 'HEAD'}^{{commit}}")
        except (BlockedError, ValueError):
            raise InputError(f"The session has no commit {name!r}. /sessions log lists them.") from None

    def files(self, commit: str = "") -> dict[str, str]:
        """Return the id of each plain file's content, by its path."""
        rows = (row.partition("\t") for row in self._git.text("ls-tree", "-rz", commit or self.head).split("\0"))
        return {path: about.split()[2] for about, _, path in rows if about.startswith(_PLAIN_FILE)}

    def content(self, content_id: str) -> bytes:
        size = int(self._git.text("cat-file", "-s", content_id))
        check_size(size, MAX_RECORD_BYTES, f"The session's committed file {content_id[:7]}")
        return self._git("cat-file", "blob", content_id)

    def patch(self, old: str | None, new: str, paths: Sequence[str]) -> str:
        """Return the diff between two commits or, with no `old`, what `new` itself changed."""
        ends = (old, new) if old else ("--root", "--no-commit-id", new)
        return self._git.text("diff-tree", "-r", "-p", *ends, "--", *paths) if paths else ""

    def pack(self, commit: str) -> tuple[str, bytes]:
        """Pack the session alone, up to a commit. Return that commit's new id, and the objects for `git index-pack`."""
        if self.is_users:
            commit = rewrite(self._git, commit, session_only=True)
        return commit, self._git("pack-objects", "--quiet", "--revs", "--stdout", given=f"{commit}\n".encode())

    def bundle(self, edit: Edit) -> bytes:
        """Bundle the session alone, with `edit` applied to every message and every version of every file."""
        self._git("update-ref", BRANCH, rewrite(self._git, self.head, session_only=self.is_users, edit=edit))
        try:
            return self._git("bundle", "create", "--quiet", "-", "HEAD", BRANCH)
        finally:
            self._git("update-ref", BRANCH, self.head)

    def journal(self, commit: str = "") -> bytes | None:
        content_id = self.files(commit).get(JOURNAL)
        return self.content(content_id) if content_id else None

    def close(self) -> None:
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _commit(heading: str, changes: list[Change]) -> Commit:
    about, _, subject = heading.partition("\n")
    name, seconds, author = about.split(" ", 2)
    return Commit(name, datetime.fromtimestamp(int(seconds or 0), UTC), author, subject, tuple(changes))


def head_of(folder: Path) -> str:
    """Return the id of a session's last commit, read without git. Raises BlockedError if it has none."""

    git_folder = git_folder_of(folder)

    def read(name: str) -> str:
        return (read_inside(folder, f"{git_folder.name}/{name}") or b"").decode(errors="replace").strip()

    head = read("HEAD")
    if not head or git_folder.is_symlink() or (git_folder / "objects").is_symlink():
        raise BlockedError("it has no git repository of its own that can be read")
    if head.startswith("ref: "):
        branch = head.removeprefix("ref: ")
        packed = (line[:40] for line in read("packed-refs").splitlines() if line[41:] == branch)
        head = read(branch) or next(packed, "")
    if not _ID.fullmatch(head):
        raise BlockedError("it has no commit yet")
    return head


def _head_among(listing: str) -> str:
    heads = {line[41:]: line[:40] for line in listing.splitlines()}
    if not heads:
        raise BlockedError("it has no commit")
    return heads.get("HEAD") or heads.get(BRANCH) or next(iter(heads.values()))
