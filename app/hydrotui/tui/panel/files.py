"""The panel's two ways to the disk: reading a saved figure, and checking and saving the study file."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hydrotui.display import size
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import read_inside
from hydrotui_engine.errors import HydrotuiError, InputError, check_format
from hydrotui_engine.machine.files import write_text

Reader = Callable[[str], bytes | None]  # by path in the session, on a thread; may raise HydrotuiError or OSError

DRAFT = "study.unsaved.json"
_DRAFT_FORMAT = 1
_MAX_FIGURE_BYTES = 30_000_000  # bytes


def folder_reader(folder: Path) -> Reader:
    def read(name: str) -> bytes | None:
        path = folder / name
        if path.is_file() and path.stat().st_size > _MAX_FIGURE_BYTES:
            raise InputError(f"{name} is too large to show: {size(path.stat().st_size)}.")
        return read_inside(folder, name)

    return read


@dataclass(frozen=True)
class Draft:
    text: str
    base: str  # the file's text when the editing began


@dataclass(frozen=True)
class Checked:
    faults: tuple[str, ...] = ()
    cost: str = ""  # with any warnings


class StudyFile:
    """The session's study file and its unsaved draft. `check` and `save` are slow, and are for a thread."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._draft = session.folder / DRAFT
        self._checking = threading.Lock()

    def check(self, text: str) -> Checked:
        with self._checking:
            from hydrotui.agent.runs.costs import cost_text
            from hydrotui_engine.studies.definition.overrides import changed_text
            from hydrotui_engine.studies.definition.study import parse_study

            path = self._session.study_path
            try:
                study = parse_study(text, path)
                if study.analysis.custom:  # their code must not run here, outside the sandbox
                    study = parse_study(changed_text(text, {"analysis.custom": None}), path)
                return Checked(cost=cost_text(study))
            except (HydrotuiError, OSError) as error:
                return Checked(tuple(line.removeprefix(str(path)).lstrip(":, ") for line in str(error).splitlines()))

    def save(self, draft: Draft) -> str | None:
        """Write and commit it as the user's own edit. If the file has moved on from the draft's base, nothing is
        written, and its present text is returned."""
        from hydrotui_engine.studies import replace_study

        session = self._session
        with session.study_lock:
            session.keep_users_edits()
            if session.study_path.exists() and (present := session.study_text()) not in (draft.base, draft.text):
                return present
            replace_study(session.study_path, draft.text).apply()
            session.keep_users_edits()
        return None

    def draft(self) -> Draft | None:
        """Read the text that was left unsaved."""
        try:
            stored = json.loads(self._draft.read_bytes())
            check_format(stored["format"], _DRAFT_FORMAT, DRAFT)
            return Draft(str(stored["text"]), str(stored["base"]))
        except FileNotFoundError:
            return None
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{DRAFT}, which holds unsaved text, cannot be read. Move it away.") from None

    def keep(self, draft: Draft | None) -> None:
        """Keep unsaved text for the next time. A draft that cannot be read is never written over."""
        self.draft()
        if draft is None:
            self._draft.unlink(missing_ok=True)
            return
        kept = {"format": _DRAFT_FORMAT, "text": redact(draft.text), "base": redact(draft.base)}
        write_text(self._draft, json.dumps(kept), durable=False)
