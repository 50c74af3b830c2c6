"""An edit of a study file is checked before it is written."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydrotui_engine.config.toml_text import parse_toml
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import write_text
from hydrotui_engine.studies.definition.overrides import changed_text
from hydrotui_engine.studies.definition.study import Study, parse_study, read_text


@dataclass(frozen=True)
class Edit:
    """An edit holds a valid new text for a study file."""

    study: Study  # as it will be
    before: str

    @property
    def diff(self) -> str:
        """Return a unified diff; empty if nothing changes."""
        name = self.study.path.name
        before, after = self.before.splitlines(), self.study.text.splitlines()
        return "\n".join(difflib.unified_diff(before, after, name, name, lineterm=""))

    def apply(self) -> None:
        """Write the file, unless someone else has changed it in the meantime."""
        path = self.study.path
        if _present_text(path) != self.before:
            raise InputError(f"{path} has changed since this edit was made. Read it and edit it again.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path.resolve(), self.study.text)


def edit_study(path: Path | str, changes: Mapping[str, Any]) -> Edit:
    """Set each dotted key, or remove it where its value is None. Comments and order are kept."""
    path = Path(path)
    before = read_text(path)
    parse_toml(before, path)
    return Edit(parse_study(changed_text(before, changes), path), before)


def replace_study(path: Path | str, text: str) -> Edit:
    """Give a study file, which need not exist, a whole new text."""
    path = Path(path)
    return Edit(parse_study(text, path), _present_text(path))


def _present_text(path: Path) -> str:
    return read_text(path) if path.exists() else ""
