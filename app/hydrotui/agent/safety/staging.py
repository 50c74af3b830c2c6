"""Stage the folder that a sandboxed script sees as the top of the workspace.

A mount on study.toml in the workspace itself would vanish when the user saves the file anew, and no mount can guard a
link. So the script gets a folder of its own: the workspace's folders are mounted in it, and its files are hard links.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Set
from pathlib import Path

_PREFIX = ".script-"


class Stage:
    """This keeps what a script does to the `guarded` names from the workspace. The caller mounts them."""

    def __init__(self, workspace: Path, guarded: Set[str]) -> None:
        self._workspace = workspace
        self._holder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=workspace))
        self.top = self._holder / "top"
        self.top.mkdir()
        self.mounted: list[Path] = []  # for the caller to mount: folders, and files that cannot be linked
        self._apart = set(guarded)
        self._agreed: dict[str, int] = {}  # the inode that both sides last had under each name
        for name, inode in self._inodes(workspace).items():
            try:
                self._link(workspace / name, self.top / name)
                self._agreed[name] = inode
            except OSError:
                self.mounted.append(workspace / name)
        self._apart |= {path.name for path in self.mounted}
        for name in guarded:
            if (workspace / name).is_symlink():
                (self.top / name).symlink_to((workspace / name).readlink())

    def exchange(self, *, ended: bool = False) -> None:
        """Carry over the files that either side has made, replaced or removed. Where both have, the user's stands.

        The script's new folders and links wait until it has `ended`.
        """
        users, scripts = self._inodes(self._workspace), self._inodes(self.top)
        for name in {*users, *scripts, *self._agreed}:
            theirs, its = self._workspace / name, self.top / name
            with contextlib.suppress(OSError):  # it is changing just now, or is a folder
                if users.get(name) == scripts.get(name):
                    pass
                elif users.get(name) != self._agreed.get(name):
                    self._link(theirs, its) if name in users else its.unlink(missing_ok=True)
                    scripts[name] = users.get(name, 0)
                elif name not in scripts:
                    theirs.unlink()
                elif ended:
                    if its.is_dir() and not its.is_symlink():
                        theirs.unlink(missing_ok=True)
                    its.replace(theirs)
                elif not self._link(its, theirs, links_too=False):
                    continue
                if inode := scripts.get(name):
                    self._agreed[name] = inode
                else:
                    self._agreed.pop(name, None)

    def close(self) -> None:
        self.top.chmod(0o700)
        self.exchange(ended=True)
        shutil.rmtree(self._holder, ignore_errors=True)

    def _inodes(self, folder: Path) -> dict[str, int]:
        found = {}
        for name in os.listdir(folder):  # noqa: PTH208
            if name not in self._apart and not name.startswith(_PREFIX):
                with contextlib.suppress(FileNotFoundError):
                    found[name] = (folder / name).lstat().st_ino
        return found

    def _link(self, source: Path, name: Path, *, links_too: bool = True) -> bool:
        """Hard-link `name` to `source`, and tell whether that worked."""
        draft = self._holder / "link"
        draft.unlink(missing_ok=True)
        os.link(source, draft, follow_symlinks=False)
        if draft.is_symlink() and not links_too:
            return False
        draft.replace(name)
        return True
