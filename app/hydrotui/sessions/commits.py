"""Read a session's commits through a scratch repository that borrows nothing but their objects.

Git has no switch to ignore a repository's own settings, and those can name programs to run. So git never
sees the session's repository here, which also lets it belong to someone else, or be read-only.
"""

import contextlib
import functools
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from hydrotui.sessions.git import ADDRESS, PLAIN_FILE, Commit, Git, read_log
from hydrotui.sessions.rewriting import Edit, rewrite
from hydrotui.sessions.workspace import JOURNAL, MAX_RECORD_BYTES, git_folder_of, read_inside
from hydrotui_engine.config.limits import check_size
from hydrotui_engine.errors import BlockedError, InputError

BRANCH = "refs/heads/main"

_ID = re.compile("[0-9a-f]{40}")


class Commits(contextlib.ExitStack):
    """These are a folder's or a bundle's commits, as they were on opening. Having none raises BlockedError."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="hydrotui-")))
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
        return read_log(self._git, self.head)

    def find(self, name: str) -> str:
        """Return the full id of the commit that git knows by this name, such as 3f2a91c or HEAD~2."""
        try:
            return self._git.text("rev-parse", "--verify", "--end-of-options", f"{name or 'HEAD'}^{{commit}}")
        except (BlockedError, ValueError):
            raise InputError(f"The session has no commit {name!r}. /sessions log lists them.") from None

    def files(self, commit: str = "") -> dict[str, str]:
        """Return the id of each plain file's content, by its path."""
        rows = (row.partition("\t") for row in self._git.text("ls-tree", "-rz", commit or self.head).split("\0"))
        return {path: about.split()[2] for about, _, path in rows if about.startswith(PLAIN_FILE)}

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
