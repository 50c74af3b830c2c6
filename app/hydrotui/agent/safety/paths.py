"""Decide which files a model may read and write. The file tools and the sandbox follow these same rules."""

import contextlib
import os
import re
import sys
import weakref
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from hydrotui.sessions.workspace import INSTRUCTIONS, JOURNAL, RUNS, SEPARATE_GIT, STUDY
from hydrotui_engine.config.user_settings import data_folder, read_section
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.approvals import approvals_folder
from hydrotui_engine.machine.cache import cache_root
from hydrotui_engine.machine.sandbox import FileSettings, hidden_paths, package_folders, python_folders, real

if TYPE_CHECKING:
    from hydrotui.agent.registry import Context
    from hydrotui.sessions.session import Session

REPORTS = "reports"

# In another code's checkout these stay closed: dot files, such as .env and .git/config, and names of credentials.
_PRIVATE = re.compile(
    r"\..*|id_(rsa|dsa|ecdsa|ed25519).*|x509up_.*|.*\.(pem|key|p12|pfx|keytab|env)"
    r"|(.*[_.-])?(credentials?|secrets?|passwords?|token)(\.(json|ya?ml|toml|ini|cfg|txt))?",
    re.IGNORECASE,
)

_seals: list[tuple[Path, ...]] = []
# The codes that the user has let a model read. They are never taken from the journal, which a script could forge.
_checkouts: "weakref.WeakKeyDictionary[Session, set[Path]]" = weakref.WeakKeyDictionary()


def open_checkout(session: "Session", checkout: Path) -> None:
    """Let the model read this folder, which is free of symlinks, for as long as the session is open."""
    _checkouts.setdefault(session, set()).add(checkout)


@contextlib.contextmanager
def sealed(hidden: Iterable[Path]) -> Iterator[None]:
    """Hide these paths and shut the user's `readable` folders, on every thread, within the block."""
    _seals.append(seal := tuple(hidden))
    try:
        yield
    finally:
        _seals.remove(seal)


@dataclass(frozen=True)
class Access:
    """These are the rules for one workspace at one moment. Every path in them is free of symlinks."""

    workspace: Path
    readable: tuple[Path, ...]  # besides the workspace
    hidden: tuple[Path, ...]
    protected: dict[Path, str]  # never written, with the reason
    checkouts: tuple[Path, ...] = ()  # of other codes, which tools may read and scripts may not

    @classmethod
    def of(cls, workspace: Path, hidden: Iterable[Path] = ()) -> "Access":
        workspace = real(workspace)
        chosen = read_section("files", FileSettings)
        readable = [*package_folders(), data_folder(), workspace / RUNS, *(() if _seals else chosen.readable)]
        secrets = [*hidden_paths(), workspace / ".env", *(path for seal in _seals for path in seal)]
        return cls(
            workspace,
            tuple(map(real, readable)),
            tuple(map(real, [*secrets, *hidden])),
            {real(path): reason for path, reason in _protected(workspace).items()},
        )

    @classmethod
    def of_tools(cls, session: "Session") -> "Access":
        """Return the rules for a session's tools, which also read the checkouts that the user has approved."""
        return replace(cls.of(session.folder), checkouts=tuple(_checkouts.get(session, ())))

    def checkout_of(self, path: Path) -> Path | None:
        """Return the approved checkout through which alone a path is reached."""
        if any(map(path.is_relative_to, (self.workspace, *self.readable))):
            return None
        return min(filter(path.is_relative_to, self.checkouts), default=None)

    def locate(self, name: str) -> Path:
        """Return where a name really leads, with `..` and symlinks followed."""
        try:
            return real(self.workspace / Path(name).expanduser())
        except (ValueError, RuntimeError):
            raise InputError(f"{name!r} is not a usable path. Give one relative to the workspace.") from None

    def hides(self, path: Path) -> bool:
        """Tell whether a path is hidden. The closest rule counts, so a workspace may lie inside a hidden folder."""
        if (checkout := self.checkout_of(path)) and any(map(_PRIVATE.fullmatch, path.relative_to(checkout).parts)):
            return True
        shut = [len(each.parts) for each in self.hidden if _within(path, each)]
        if not shut:
            return False
        opened = [len(each.parts) for each in (self.workspace, *self.readable) if path.is_relative_to(each)]
        return max(shut) >= max(opened, default=0)

    def shows(self, path: Path) -> bool:
        places = (self.workspace, *self.readable, *self.checkouts)
        return any(map(path.is_relative_to, places)) and not self.hides(path)

    def refuse_if_protected(self, path: Path, name: str) -> None:
        """Raise for what no approval makes writable."""
        if self.hides(path):
            raise InputError(f"{name} is hidden from the assistant. Do without it.")
        if ".git" in map(str.casefold, path.parts):
            raise InputError(f"{name} cannot be written: it belongs to git. Files are committed for you.")
        for place, reason in self.protected.items():
            if _within(path, place) and not (self.workspace.is_relative_to(place) and self.holds(path)):
                raise InputError(f"{name} cannot be written: {reason}")

    def files_under(self, folder: Path, passing_over: Container[Path] = ()) -> Iterator[Path]:
        """Yield the readable files, a folder's own first, without links or names that begin with a dot."""
        for place, folders, files in os.walk(folder):
            for names in (folders, files):
                names[:] = sorted(name for name in names if not name.startswith(".") and name != "__pycache__")
            folders[:] = [name for name in folders if self._listed(Path(place, name), passing_over)]
            yield from (path for name in files if self._listed(path := Path(place, name), passing_over))

    def _listed(self, path: Path, passing_over: Container[Path]) -> bool:
        return path not in passing_over and not os.path.islink(path) and not self.hides(path)  # noqa: PTH114

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.workspace)


def allowed_path(context: "Context", name: str, *, write: bool, report: bool = False) -> Path:
    """Return the real path, existing or not, that a model means by `name`. Raise InputError if it is barred.

    `report` is for the tool that makes reports, which alone may write among them.
    """
    access = Access.of_tools(context.session)
    if report:
        access.protected.pop(access.workspace / REPORTS, None)
    path = access.locate(name)
    if write:
        access.refuse_if_protected(path, name)
        if not access.holds(path):
            raise InputError(f"{name} leads outside the workspace. Give a path inside it, such as figures/v2.png.")
    elif access.hides(path):
        raise InputError(f"{name} is hidden from the assistant. Do without it.")
    elif not access.shows(path):
        raise InputError(
            f"{name} leads outside the workspace and the readable folders. Ask the user to copy it into the "
            "workspace, or to add its folder to `readable` under [files] in their settings. "
            "Another code's checkout can be read after scan_code."
        )
    return path


def study_files(text: str, study: Path) -> set[tuple[str, Path]]:
    """List the files, with their keys, that a study at that path would name. Raise InputError if it is no TOML."""
    from hydrotui_engine.studies.definition.inputs import named_files
    from hydrotui_engine.studies.definition.study import study_table

    return named_files(study_table(text, study), study.parent)


def files_of_studies(workspace: Path) -> set[tuple[str, Path]]:
    """Return the files that the workspace's study names, or any launch of an earlier one."""
    from hydrotui_engine.studies.definition.study import read_text

    found = set()
    for study in (workspace / STUDY, *workspace.glob(f"{RUNS}/*/launches/*/{STUDY}")):
        with contextlib.suppress(OSError, InputError):  # such a study cannot run
            found |= study_files(read_text(study), workspace / STUDY)
    return found


def _protected(workspace: Path) -> dict[Path, str]:
    code = "a study names it in analysis.custom. Give its new code to add_observable, which asks the user."
    imported = [path for entry in sys.path if entry and (path := real(Path(entry))).is_relative_to(workspace)]
    custom = [path for key, path in files_of_studies(workspace) if key == "analysis.custom" and not os.path.isdir(path)]  # noqa: PTH112
    program = [*python_folders(), *imported, cache_root(), data_folder() / "packs"]
    return {
        **dict.fromkeys(program, "it is part of the installed program."),
        **dict.fromkeys(custom, code),
        approvals_folder(): "it records the code that the user has approved.",
        data_folder() / "codes": "it records which skills are verified, and only hydrotui writes it.",
        workspace / ".git": "it belongs to git. Files are committed for you.",
        workspace / SEPARATE_GIT: "it belongs to git. Files are committed for you.",
        workspace / JOURNAL: "it is the session's record, which only hydrotui writes.",
        workspace / INSTRUCTIONS: "it holds the user's instructions to you. Write a draft under another name.",
        workspace / RUNS: f"only runs write in {RUNS}/. Put your own files elsewhere, such as in figures/.",
        workspace / REPORTS: "code makes the reports. Call write_report again, or put your own text elsewhere.",
        workspace / STUDY: "change the study with edit_study or write_study, which check it.",
    }


def _within(path: Path, place: Path) -> bool:
    """Tell whether a path lies in a place, ignoring case as some file systems do."""
    return f"{path}/".casefold().startswith(f"{str(place).rstrip('/')}/".casefold())
