"""Reports and exports are written to a folder in which only our own untouched files are replaced."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import atomic_write, read_json, sha256_of, write_json

MANIFEST = ".hydrotui-files.json"
MAX_NAMED = 10  # files in a refusal


class Manifest(BaseModel):
    """The manifest lists what hydrotui has written to a folder, by relative path."""

    format: Literal[1] = 1
    sha256: dict[str, list[str]] = {}  # of every version, since git or an undo can bring an earlier one back
    inherited: list[str] = []  # found in a folder of ours that had no manifest: perhaps edited, perhaps not


class Destination:
    """This writes files to the folder `path`. Call `require` with every name first, then `write` each.

    `ours` says that hydrotui chose the folder, as it does a study's report/. If that has no manifest yet, its files
    cannot be told from edited ones, so each is moved to a backup before it is replaced, and `notes` says where.
    """

    def __init__(self, path: Path, *, ours: bool) -> None:
        self.path = path.absolute()
        self.notes: list[str] = []
        self._backup: Path | None = None
        found = [each.relative_to(path).as_posix() for each in path.rglob("*") if each.is_file()] if ours else []
        with self._writable():
            self._manifest = read_json(self.path / MANIFEST, Manifest) or Manifest(inherited=found)

    def require(self, names: Iterable[str]) -> None:
        """Raise InputError if writing any of these relative paths would replace a file of the user's."""
        with self._writable():
            theirs = [name for name in names if not self._may_replace(name)]
        if theirs:
            more = f" and {len(theirs) - MAX_NAMED} more" if len(theirs) > MAX_NAMED else ""
            raise InputError(
                f"{self.path} already has {', '.join(theirs[:MAX_NAMED])}{more}, which hydrotui did not write or "
                "which changed since, and so will not replace. Move or rename that, or name another folder with --out."
            )

    @contextlib.contextmanager
    def write(self, name: str) -> Iterator[Path]:
        """Give the path to write to, as `atomic_write` does for `path / name`."""
        target = self.path / name
        with self._writable():
            target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as partial:
            yield partial
            self.require([name])
            if name in self._manifest.inherited:
                self._back_up(name)
            versions = self._manifest.sha256.setdefault(name, [])
            if (digest := sha256_of(partial)) not in versions:
                versions.append(digest)
            write_json(self.path / MANIFEST, self._manifest)  # first, so that a crash leaves no file unlisted

    def _may_replace(self, name: str) -> bool:
        target = self.path / name
        if not os.path.lexists(target):
            return True
        if target.is_symlink() or not target.is_file():
            return False
        return name in self._manifest.inherited or sha256_of(target) in self._manifest.sha256.get(name, ())

    def _back_up(self, name: str) -> None:
        self._manifest.inherited.remove(name)
        if (self.path / name).exists():
            if self._backup is None:
                self._backup = Path(tempfile.mkdtemp(prefix="backup-", dir=self.path))
                self.notes.append(f"The earlier files may have been edited, so they are kept in {self._backup}.")
            (self._backup / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).rename(self._backup / name)

    @contextlib.contextmanager
    def _writable(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.path} ({error.strerror}). Name another folder with --out."
            ) from None
