"""Restore the study and the user's files into a rerun's folder, from a recording that is not trusted."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from hydrotui.sessions.events import FilesWritten
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.workspace import HOME, JOURNAL, RUNS, STUDY
from hydrotui_engine.config.tables import dotted, flatten, lookup
from hydrotui_engine.formats.neos import NEOS_NAME, neos_files
from hydrotui_engine.studies.definition.inputs import located_paths
from hydrotui_engine.studies.definition.overrides import changed_text
from hydrotui_engine.studies.definition.study import study_table

_FILE_NAME = re.compile(r"[\w][\w./-]*\.\w+")
_MADE_ANEW = (RUNS, "reports", JOURNAL, STUDY)


class InputRestorer:
    def __init__(self, recording: Recording, folder: Path) -> None:
        self._recording, self._folder = recording, folder
        source = recording.source.resolve()
        self._origin = source if source.is_dir() else source.parent
        self._made = {path for event in recording.events if isinstance(event, FilesWritten) for path in event.paths}

    def write(self, name: str, content: bytes) -> bool:
        """Write a file, but only inside the folder, and never a hidden file or a result."""
        try:
            path = (self._folder / name).resolve()
            parts = path.relative_to(self._folder).parts
            if not parts or parts[0].casefold() in _MADE_ANEW or any(part.startswith(".") for part in parts):
                return False
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except (OSError, ValueError, RuntimeError):
            return False
        return True

    def restore(self, name: str) -> None:
        """Copy a file from the recording, unless the rerun has made it already."""
        if not os.path.lexists(self._folder / name) and (content := self._recording.read(name)) is not None:
            self.write(name, content)

    def restore_named_in(self, code: str) -> None:
        """Restore the user's own files that the code names. What the session made must be made again."""
        for name in set(_FILE_NAME.findall(code)) - self._made:
            self.restore(name)

    def study_text(self, text: str, backend: str, *, custom: bool) -> str:
        """Adapt a study to run on this machine, with no job script and with its inputs wherever they are found."""
        table = study_table(text, self._folder / STUDY)
        absolute = (key for key, value in flatten(table).items() if key != ("name",) and str(value).startswith("/"))
        inputs = (key for key in (*located_paths(table, self._folder), *absolute) if key[0] != "launcher")
        changes: dict[str, Any] = {dotted(key): self._found(lookup(table, key)) for key in inputs}
        dropped = [("launcher",), ("output",), *([("analysis", "custom")] if not custom else [])]
        changes |= {dotted(key): None for key in dropped if lookup(table, key) is not None}
        if isinstance(tables := lookup(table, ("analysis", "measured")), list):
            found = [each | {"file": self._found(each.get("file"))} for each in tables if isinstance(each, dict)]
            changes["analysis.measured"] = [each for each in found if self._is_there(each["file"])] or None
        return changed_text(text, changes | {"hydro.backend": backend})

    def restore_observables(self, text: str, but: str = "") -> None:
        """Copy the files of custom observables. Nothing runs them before the user has seen them."""
        names = lookup(study_table(text, self._folder / STUDY), ("analysis", "custom"))
        for name in names if isinstance(names, list) else ():
            if isinstance(name, str) and name != but:
                self.restore(name)

    def _is_there(self, name: object) -> bool:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            if isinstance(name, str):
                path = self._folder / Path(name).expanduser()
                return path.is_file() or bool(neos_files(path))
        return False

    def _found(self, name: Any) -> Any:
        """Look for a file in the new folder, the session, its last commit, and where its bundle lies or was made."""
        if isinstance(name, list):
            return [self._found(each) for each in name]
        if not isinstance(name, str) or self._is_there(name):
            return name
        if self._is_there(theirs := str(self._origin / name)) and self._recording.source.is_dir():
            return theirs
        self.restore(name)
        for each in map(Path, self._recording.files()):
            if each.parent == Path(name) and NEOS_NAME.fullmatch(each.name):
                self.restore(str(each))
        sessions = (self._origin / self._recording.name, HOME.absolute() / self._recording.name, self._origin.parent)
        below = re.sub(r"^(\.\./)+", "", name)
        places = (
            name,
            theirs,
            self._origin / Path(name).name,
            *(each / name for each in sessions),
            self._origin / below,
        )
        return next(filter(self._is_there, map(str, places)), name)
