"""A recording is a session opened only to be read: a folder or a bundle, perhaps someone else's.

Nothing in it is executed or written, no lock is taken, and no link is followed out of it.
"""

import contextlib
import functools
from pathlib import Path

from hydrotui.sessions.commits import Commits
from hydrotui.sessions.events import Event
from hydrotui.sessions.journal import damage_note, parse_journal
from hydrotui.sessions.machine_paths import MachinePaths
from hydrotui.sessions.workspace import JOURNAL, MAX_RECORD_BYTES, read_inside
from hydrotui_engine.errors import BlockedError, InputError


class Recording(contextlib.ExitStack):
    """This reads a session, and must be closed or used in `with`. What is no session raises InputError."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        self.source = source
        self.name = source.resolve().name.removesuffix(".bundle")
        self._commits: Commits | None = None
        try:
            self.events, self.damage = self._events()  # the latter is for the user; empty if the journal is whole
        except BaseException:
            self.close()
            raise

    def _events(self) -> tuple[list[Event], str]:
        journal, path = self._journal(), self.source / JOURNAL
        if b'"kind"' not in journal and JOURNAL in self._committed:
            with contextlib.suppress(BlockedError):
                if committed := self.commits().journal():
                    note = f"{JOURNAL} is damaged: nothing in it can be read. This is the session as last committed."
                    return parse_journal(committed, path)[0], note
        events, damaged = parse_journal(journal, path)
        return events, damage_note(damaged)

    def _journal(self) -> bytes:
        source = self.source
        if not source.is_dir() and not source.is_file():
            raise InputError(f"There is no folder or bundle {source}. `hydrotui sessions` lists the sessions.")
        try:
            journal = self.read(JOURNAL) if source.is_dir() else self.commits().journal()
        except BlockedError as error:
            raise InputError(f"{source} cannot be read as a git bundle: {error}.") from None
        if journal is None:
            raise InputError(f"{source} holds no session: it has no {JOURNAL} that can be read.")
        return journal

    def commits(self) -> Commits:
        """Return the commits. Raise BlockedError, with the reason, if there are none."""
        if self._commits is None:
            self._commits = self.enter_context(Commits(self.source))
        return self._commits

    @functools.cached_property
    def _committed(self) -> dict[str, str]:
        try:
            return self.commits().files()
        except BlockedError:
            return {}

    @functools.cached_property
    def machine_paths(self) -> MachinePaths:
        return MachinePaths(self.source if self.source.is_dir() else None)

    def files(self) -> list[str]:
        """Return the paths in the last commit. A folder without git has none."""
        return list(self._committed)

    def read(self, path: str) -> bytes | None:
        """Return a file as it lies in the folder, or else as last committed. None if it is neither."""
        content = read_inside(self.source, path, MAX_RECORD_BYTES) if self.source.is_dir() else None
        if content is None and path in self._committed:
            with contextlib.suppress(BlockedError):
                return self.commits().content(self._committed[path])
        return content
