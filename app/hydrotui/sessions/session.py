"""An open session sends its events to the journal and the front end, and its milestones to git."""

import contextlib
import os
import textwrap
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from hydrotui.sessions.backups import Backup
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import (
    Committed,
    Event,
    FilesWritten,
    Notice,
    RunEnded,
    RunLaunched,
    StudyChanged,
    ToolFinished,
    ToolStarted,
)
from hydrotui.sessions.journal import Journal, damage_note, sanitized
from hydrotui.sessions.machine_paths import MachinePaths
from hydrotui.sessions.repository import Repository
from hydrotui.sessions.workspace import JOURNAL, STUDY, holds_session, read_inside
from hydrotui.sessions.written import first_few, objection, sort_out
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.files import sha256_of

_SUBJECT_WIDTH = 72
_MAX_DRAFTS = 20  # files of one call, whose content is held until it is committed

Kind = TypeVar("Kind")


class Session:
    """This is an open session, usable from any thread. `listener` is called on that thread, in the journal's order."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.study_path = folder / STUDY
        self.listener: Callable[[Event], object] = lambda event: None
        self.study_lock = threading.RLock()  # held while the study file is changed or committed
        self.git_fault = ""  # why the last commit failed, if it did
        self._journal_lock = threading.RLock()
        self._repository = Repository(folder)
        self._committed: int | None = None  # how many of the events git has; asked when first needed
        self._calls: set[str] = set()  # under way
        self._drafts: dict[str, bytes] = {}  # files as tools left them, in case the user edits them meanwhile
        self._texts: dict[str, str] = {}  # the SHA-256 of files whose text the journal has, in a tool's arguments
        try:
            self._journal = Journal(folder / JOURNAL, self._repository.name)
            self._repository.take_over()
        except OSError as error:
            forking = ", or work on a copy: hydrotui sessions fork" if holds_session(folder) else ""
            raise InputError(
                f"Cannot write {error.filename}: {error.strerror}. Give --workspace a writable folder{forking}."
            ) from None

    @property
    def events(self) -> Sequence[Event]:
        return tuple(self._journal.events)

    def last(self, kind: type[Kind]) -> Kind | None:
        return next((event for event in reversed(self.events) if isinstance(event, kind)), None)

    def uncommitted(self) -> Sequence[Event]:
        """Return the events whose files git may lack, as after a kill."""
        if self._committed is None:
            size = self._repository.committed_size(JOURNAL)
            with self._journal_lock:
                self._committed = self._journal.events_within(size) if size else 0
        return self.events[self._committed :]

    def runs_going(self) -> list[str]:
        """List the runs whose end is not in the journal."""
        marks = (event for event in self.events if isinstance(event, RunLaunched | RunEnded))
        going = {e.run if isinstance(e, RunLaunched) else e.status.run: isinstance(e, RunLaunched) for e in marks}
        return [run for run in going if going[run]]

    def record(self, event: Event) -> None:
        event = sanitized(event)
        with self._journal_lock:
            self._journal.append(event)
            self._follow(event)
            self.listener(event)

    def _follow(self, event: Event) -> None:
        if isinstance(event, ToolStarted):
            self._calls.add(event.call.id)
        elif isinstance(event, ToolFinished):
            self._calls.discard(event.call_id)
        elif isinstance(event, FilesWritten):
            for path in event.paths:
                self._drafts.pop(path, None)
            for path in sort_out(self.folder, event.shared[:_MAX_DRAFTS])[0]:
                if (content := read_inside(self.folder, path)) is not None:
                    self._drafts[path] = content

    def show(self, event: Event) -> None:
        """Pass an event to the front end without storing it."""
        with self._journal_lock:
            self.listener(sanitized(event))

    def report_damage(self) -> None:
        if text := damage_note(self._journal.damaged):
            self.show(Notice(level="warning", text=text))
        if (self._repository.committed_size(JOURNAL) or 0) > (self.folder / JOURNAL).stat().st_size:
            text = f"{JOURNAL} is shorter than when last committed. Git has the rest: see /sessions log, and /fork."
            self.show(Notice(level="warning", text=text))

    def study_text(self) -> str:
        try:
            return decode(read_bounded(self.study_path), STUDY)
        except OSError as error:
            raise InputError(f"Cannot read {STUDY}: {error.strerror}.") from None

    def record_study(self, call_id: str | None = None) -> None:
        self.record(StudyChanged(path=STUDY, text=self.study_text(), call_id=call_id))

    def keep_users_edits(self, call_id: str = "") -> None:
        """Give what the user has changed by hand a commit of its own. A tool that is about to write gives its id."""
        with self.study_lock:
            self._keep_study()
            self._keep_files(call_id)

    def restorable(self) -> set[Path]:
        """Return the files that git has as they are now."""
        return {self.folder.resolve() / name for name in self._repository.unchanged()}

    def back_up(self, files: Iterable[Path]) -> Backup:
        return Backup(self.folder.resolve(), self._repository.name, files)

    def private(self, names: Sequence[str]) -> set[str]:
        """Return those of these existing files that are the user's, and whose text no commit or diff may hold."""
        writes = [event for event in self.uncommitted() if isinstance(event, FilesWritten)]
        made = {path for event in writes for path in event.shared if path not in event.existed}
        return self._repository.private([name for name in names if name not in made])

    def untrack(self, name: str) -> None:
        """Take a file out of the next commits, and leave it in the folder."""
        self._commit([name], f"Give {name} back to the user", drafts={})

    @contextlib.contextmanager
    def remaking(self, call_id: str, files: Iterable[Path]) -> Iterator[None]:
        """Keep a copy of those of these files that git lacks, while a tool makes them anew."""
        self.keep_users_edits(call_id)
        backup = self.back_up({path for path in files if path.is_file()} - self.restorable())
        try:
            if backup.failed:
                raise InputError(f"{backup.failed[0]} is unchanged: no copy of it could be kept. Use a new name.")
            yield
        finally:
            if paths := tuple(backup.keep_changed()):
                self.record(
                    FilesWritten(call_id=call_id, paths=paths, existed=paths, backup=backup.name, private=paths)
                )

    @contextlib.contextmanager
    def replacing(self, call_id: str, path: Path) -> Iterator[bool]:
        """Guard and record a tool's write to a file of the folder, and yield whether that is private.

        Raises InputError if what is there could not be restored.
        """
        name = str(path.relative_to(self.folder.resolve()))
        with self.study_lock:
            self.keep_users_edits(call_id)
            private = (name,) if path.exists() and self.private([name]) else ()
            backup = self.back_up([path] if private else [])
            if backup.failed:
                raise InputError(f"{name} is unchanged: no copy of it could be kept. Write under a new name.")
            known = private or not path.exists() or self._texts.get(name) == sha256_of(path)
            if not known and name not in self._repository.unchanged():
                self._keep_before_replacing(name)
            yield bool(private)
            kept = backup.name if private else ""
            self.record(FilesWritten(call_id=call_id, paths=(name,), existed=private, backup=kept, private=private))
            self._texts[name] = sha256_of(path)

    def _keep_before_replacing(self, name: str) -> None:
        if not (cause := objection(self.folder.resolve(), name)):
            writes = [event for event in self.uncommitted() if isinstance(event, FilesWritten) and name in event.paths]
            if writes and (name not in writes[0].existed or self._repository.committed_size(name) is not None):
                self._commit([name], f"Edit {name}")
            else:
                self._commit([name], f"Keep the user's own edits to {name}", author="user")
            if name in self._repository.unchanged():
                return
            cause = self.git_fault or "it is being changed"
        raise InputError(
            f"{name} is unchanged: the session's history cannot keep it ({cause}), "
            "so it could not be restored. Write under a new name."
        )

    def _keep_study(self) -> None:
        known = self.last(StudyChanged)
        try:
            if known and known.text == redact(self.study_text()):
                return
            pending = any(event is known for event in self.uncommitted())
            self.record_study()
        except InputError:
            return  # the tools will say what is wrong with the file
        if known and known.call_id and pending:
            self._commit([STUDY], f"Edit {STUDY}", drafts={STUDY: known.text.encode()})
        message = f"Keep the user's own edits to {STUDY}" if known else f"Take in the user's {STUDY}"
        self._commit([STUDY], message, author="user")

    def _keep_files(self, call_id: str = "", *, ours: Sequence[str] = ()) -> None:
        if self._calls - {call_id}:
            return  # a tool may be writing, and has yet to say what
        pending = self.uncommitted()
        written = {path for event in pending if isinstance(event, FilesWritten) for path in event.paths}
        runs = [*self.runs_going(), *(event.status.run for event in pending if isinstance(event, RunEnded))]
        busy = tuple(f"{run}/" for run in runs)
        edited = []
        with contextlib.suppress(BlockedError):  # the next commit tells of it
            edited = [path for path in self._repository.edited() if path not in (JOURNAL, STUDY)]
        edited = [path for path in edited if path not in written and path not in ours and not path.startswith(busy)]
        for path, draft in list(self._drafts.items()):
            if path not in ours and read_inside(self.folder, path) != draft:
                self._commit([path], f"Edit {path}", drafts={path: self._drafts.pop(path)})
                edited.append(path)
        if paths := sorted({*sort_out(self.folder, edited)[0], *self._gone(edited)}):
            subject = f"Keep the user's own edits to {paths[0] if len(paths) == 1 else f'{len(paths)} files'}"
            self._commit(paths, subject, author="user")

    def _gone(self, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if not os.path.lexists(self.folder / path)]

    def commit(self, subject: str, body: str = "", paths: Sequence[str] = ()) -> None:
        """Commit the study file, the journal, what tools wrote, and `paths`. Trouble with git stops nothing."""
        line = " ".join(MachinePaths(self.folder).text(redact(subject)).split())  # before a path can be cut in two
        if len(line) > _SUBJECT_WIDTH:
            body = f"{textwrap.fill(line, _SUBJECT_WIDTH)[:2000]}\n\n{body}"
            line = line[: _SUBJECT_WIDTH - 3] + "..."
        with self.study_lock:
            self._keep_study()
            self._keep_files(ours=paths)
            count = len(self.events)
            written = [path for event in self.uncommitted() if isinstance(event, FilesWritten) for path in event.shared]
            kept, left = sort_out(self.folder, written)
            present = [path for path in (STUDY, JOURNAL, *paths) if (self.folder / path).is_file()]
            self._journal.sync()
            self._drafts.clear()
            self._commit([*present, *kept, *self._gone(written)], f"{line}\n\n{body}")
            if not self.git_fault:
                self._committed = count
            if left:
                self.show(Notice(level="warning", text=f"Saved but not committed: {first_few(left, 3)}."))

    def _commit(self, paths: Sequence[str], message: str, **how: Any) -> None:
        try:
            made = self._repository.commit(paths, message, **how)
        except BlockedError as error:
            if str(error) != self.git_fault:
                text = f"Nothing was committed: {error}. The journal and the runs are still saved."
                self.show(Notice(level="warning", text=text))
            self.git_fault = str(error)
        else:
            self.git_fault = ""
            if made:
                self.show(Committed(commit=made))

    def close(self) -> None:
        self._journal.close()
