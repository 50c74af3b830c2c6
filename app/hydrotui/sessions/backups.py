"""Keep copies of the files that git lacks before a tool changes them. No commit, bundle or fork has the copies."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Container, Iterable
from pathlib import Path

BACKUPS = "hydrotui-backups"  # in the session's repository
MAX_FILES = 2000  # that are copied before one script
MAX_BYTES = 100_000_000  # likewise

_MAX_SINGLED_OUT = 20  # in one folder, before all of it counts as uncopied: each costs the sandbox a mount
_MAX_SINGLED_OUT_AT_TOP = 200


class Survey:
    """This sorts a workspace's files into those to copy, the smallest of each folder first, and the `uncopied`.

    The latter may be whole folders. The workspace itself among them stands for the files at its top alone.
    """

    def __init__(self, workspace: Path, passing_over: Container[Path]) -> None:
        self._workspace, self._passing_over = workspace, passing_over
        self._bytes = 0
        self.files: list[Path] = []
        self.uncopied = self._visit(workspace)

    def _visit(self, folder: Path) -> list[Path]:
        start, at_top = (len(self.files), self._bytes), folder == self._workspace
        folders, uncopied = [], []
        sizes: dict[Path, int] = {}
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if (path := Path(entry)) in self._passing_over or entry.name == "__pycache__":
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(path)
                    elif len(sizes) <= MAX_FILES + _MAX_SINGLED_OUT_AT_TOP and (entry.is_symlink() or entry.is_file()):
                        with contextlib.suppress(FileNotFoundError):
                            sizes[path] = entry.stat(follow_symlinks=False).st_size
        except OSError:
            return [folder]
        for path in sorted(sizes, key=sizes.__getitem__):
            if len(self.files) < MAX_FILES and self._bytes + sizes[path] <= MAX_BYTES:
                self.files.append(path)
                self._bytes += sizes[path]
            else:
                uncopied.append(path)
        if at_top:
            if len(uncopied) > _MAX_SINGLED_OUT_AT_TOP or any(map(Path.is_symlink, uncopied)):
                uncopied = self._give_up(folder, *start)
            return uncopied + [path for each in sorted(folders) for path in self._visit(each)]
        for each in sorted(folders):
            if len(uncopied) <= _MAX_SINGLED_OUT:
                uncopied += self._visit(each)
        whole = len(uncopied) > _MAX_SINGLED_OUT or any(map(Path.is_symlink, uncopied))  # no mount guards a link
        return self._give_up(folder, *start) if whole else uncopied

    def _give_up(self, folder: Path, count: int, size: int) -> list[Path]:
        self.files, self._bytes = self.files[:count], size
        return [folder]


class Backup:
    """This is a folder of copies, under their names in the workspace. Those that `failed` could not be made."""

    def __init__(self, workspace: Path, git_name: str, files: Iterable[Path]) -> None:
        self.name = f"{git_name}/{BACKUPS}/{uuid.uuid4().hex[:8]}"
        self.failed: list[Path] = []
        self._workspace = workspace
        self._stamps = {}
        for path in files:
            name = str(path.relative_to(workspace))
            try:
                (workspace / self.name).mkdir(mode=0o700, parents=True, exist_ok=True)
                stamp = _stamp(path)
                copy_file(path, workspace / self.name / name)
                self._stamps[name] = stamp
            except OSError:
                self.failed.append(path)

    def keep_changed(self) -> list[str]:
        """Drop the copies of the files that are still the same, and return the names of the others."""
        changed = [name for name, stamp in self._stamps.items() if _stamp(self._workspace / name) != stamp]
        for name in self._stamps.keys() - changed:
            (self._workspace / self.name / name).unlink(missing_ok=True)
        for place, _, _ in os.walk(self._workspace / self.name, topdown=False):
            with contextlib.suppress(OSError):  # it holds a copy
                Path(place).rmdir()
        return changed


def copy_file(source: Path, target: Path) -> None:
    """Copy a file with its mode and times, or a link as a link."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)


def _stamp(path: Path) -> tuple[int, ...]:
    with contextlib.suppress(OSError):
        facts = path.lstat()
        return facts.st_ino, facts.st_mtime_ns, facts.st_size, facts.st_mode
    return ()
