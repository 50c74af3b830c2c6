"""Write to the session's own git repository. One that is the user's own is never written to."""

import contextlib
import functools
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hydrotui.sessions.commits import Commits
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.git import Git
from hydrotui.sessions.workspace import JOURNAL, SEPARATE_GIT, git_folder_of
from hydrotui_engine.errors import BlockedError

_NO_FILTER = ("clean=", "smudge=", "process=", "required=false")
_BYTE_FOR_BYTE = "* -text -ident -filter -working-tree-encoding\n"  # whatever a .gitattributes says
_LOCKS = ("index.lock", "HEAD.lock", "config.lock", "packed-refs.lock", "refs/heads/**/*.lock")
_LOCK_SECONDS = 2.0  # that a git at work is given to finish


class Repository:
    """This commits the paths that it is given, and leaves the rest of the folder and the index alone."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._git_folder = folder, _choose_git_folder(folder)
        self._new = not self._is_there()

    @property
    def name(self) -> str:
        return self._git_folder.name

    @functools.cached_property
    def _git(self) -> Git:
        """Return git with the filters off that the repository's own settings name, as they are programs."""
        git = Git(self._git_folder, self._folder)
        names = git.names("config", "--list", "--name-only", "-z") if self._exists() else []
        filters = {name.rpartition(".")[0] for name in names if name.startswith("filter.")}
        if any("=" in name for name in filters):
            raise BlockedError("its git settings name a filter that cannot be turned off")
        return replace(git, settings=tuple(f"{name}.{each}" for name in filters for each in _NO_FILTER))

    def _exists(self) -> bool:
        return not self._new and self._is_there()

    def _is_there(self) -> bool:
        return all((self._git_folder / part).exists() for part in ("HEAD", "objects", "refs"))

    def _create(self) -> None:
        if self._new and self._is_there():  # the user has made one since the session was opened
            self._git_folder = self._folder / SEPARATE_GIT
        if not self._is_there():
            Git(self._git_folder, self._folder)("init", "--quiet", "--template=")
        self._new = False
        attributes = self._git_folder / "info" / "attributes"
        with contextlib.suppress(OSError):  # git will name the cause
            if not attributes.exists():
                attributes.parent.mkdir(exist_ok=True)
                attributes.write_text(_BYTE_FOR_BYTE)
                if self.name == SEPARATE_GIT:
                    (self._git_folder / ".gitignore").write_text("*\n")  # hides it from the user's git

    def take_over(self) -> None:
        """Start from the session's commits in a repository that has become the user's own, if there are any."""
        if self.name != SEPARATE_GIT or self._exists():
            return
        with contextlib.suppress(BlockedError), Commits(self._folder) as commits:  # raised if there is no such session
            self._take(*commits.pack(commits.head))
            self._git("read-tree", "HEAD")

    def commit(
        self, paths: Sequence[str], message: str, *, author: str = "hydrotui", drafts: Mapping[str, bytes] | None = None
    ) -> str | None:
        """Commit those of these files that have changed or gone, and return the commit's short id.

        `drafts` stand in for the folder's files, which stay as they are now.
        """
        if drafts is None:
            return self._commit(self._folder, paths, message, author)
        with tempfile.TemporaryDirectory() as tree:
            for path, content in drafts.items():
                (Path(tree) / path).parent.mkdir(parents=True, exist_ok=True)
                (Path(tree) / path).write_bytes(content)
            return self._commit(Path(tree), paths, message, author)

    def _commit(self, tree: Path, paths: Sequence[str], message: str, author: str) -> str | None:
        if not paths:
            return None
        self._create()
        self._clear_stale_locks()
        git = replace(self._git, tree=tree)
        git("update-index", "--add", "--remove", "--replace", "--", *paths)
        changed = git.names("diff", "--cached", "--name-only", "--no-renames", "-z", "--", *paths)
        if not changed:
            return None
        text = redact(message).replace("\0", "").encode(errors="replace")
        git("commit", "--quiet", "--only", "--file=-", "--", *changed, author=author, given=text)
        return git.text("rev-parse", "--short", "HEAD")

    def edited(self) -> list[str]:
        """Return the committed files that are now different, or gone."""
        if not self._exists():
            return []
        rows = self._git.names("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=all")
        return [row[3:] for row in rows if "A" not in row[:2]]

    def unchanged(self) -> set[str]:
        """Return the committed files that are still the same."""
        with contextlib.suppress(BlockedError):
            return self._committed() - set(self.edited())
        return set()

    def private(self, paths: Sequence[str]) -> set[str]:
        """Return those of the user's files that must stay out of the history: ignored, or never added to theirs."""
        try:
            new, folder = set(paths) - self._committed(), self._folder.resolve()
            top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
            if new and top and self.name == SEPARATE_GIT:
                added = Git(top / ".git", top).names("-C", str(folder), "ls-files", "-z")
                return new - set(added)
            ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--")
            return set(self._git.names(*ignored, *new)) if new and self._exists() else set()
        except BlockedError:
            return set(paths) if self.name == SEPARATE_GIT else set()

    def _committed(self) -> set[str]:
        return set(self._git.names("ls-tree", "-rz", "--name-only", "HEAD")) if self._exists() else set()

    def committed_size(self, path: str) -> int | None:
        """Return a file's size in bytes in the last commit, or None if that lacks it."""
        with contextlib.suppress(BlockedError):
            return int(self._git("cat-file", "-s", f"HEAD:{path}")) if self._exists() else None
        return None

    def start_from(self, commit: str, pack: bytes) -> None:
        """Fill an empty folder with a commit, from a pack of its history. Links become plain files."""
        self._take(commit, pack)
        replace(self._git, settings=("core.symlinks=false",))("read-tree", "--reset", "-u", commit)

    def _take(self, commit: str, pack: bytes) -> None:
        self._create()
        self._git("index-pack", "--stdin", "--strict", given=pack)
        self._git("update-ref", "HEAD", commit)

    def _clear_stale_locks(self) -> None:
        """Remove the locks of a git that was killed. The user's own git, perhaps in an editor, keeps its."""
        for lock in [path for pattern in _LOCKS for path in self._git_folder.glob(pattern)]:
            with contextlib.suppress(OSError):
                deadline = time.monotonic() + _LOCK_SECONDS
                while time.time() - lock.stat().st_mtime < _LOCK_SECONDS and time.monotonic() < deadline:
                    time.sleep(0.05)
                if not _git_at_work(self._folder.resolve()):
                    lock.unlink()


def _choose_git_folder(folder: Path) -> Path:
    """Return the repository that a session in this folder commits to. It need not exist yet."""
    found = git_folder_of(folder)
    if found.name == SEPARATE_GIT:
        return found
    if not found.is_symlink() and not found.is_file() and not os.path.lexists(found / "HEAD"):
        return folder / SEPARATE_GIT if _in_users_work_tree(folder) else found
    with contextlib.suppress(BlockedError), Commits(folder) as commits:
        if not commits.is_users:
            return found
    return folder / SEPARATE_GIT


def _in_users_work_tree(folder: Path) -> bool:
    """Tell whether the folder holds files and lies in a repository, whose commands a .git would capture."""
    used = any(path.name not in (".git", JOURNAL) for path in folder.glob("*"))
    return used and any(os.path.lexists(above / ".git") for above in folder.resolve().parents)


def _git_at_work(folder: Path) -> bool:
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name() == "git" and Path(process.cwd()).is_relative_to(folder):
                return True
    return False
