"""Guard the files that a study names, which the engine reads outside the sandbox and quotes in its errors.

A tool may have such a file read if `read_file` could read it, or if the user named it under that key. A hidden file
is read only for the user's own commands, and a model is not told what is wrong with a file that it cannot read.
"""

import asyncio
import contextlib
import functools
import os
import weakref
from collections.abc import Awaitable, Callable, Iterator, Set
from pathlib import Path

from hydrotui.agent.registry import Context, Given, Output
from hydrotui.agent.safety.paths import Access, study_files
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import StudyChanged, ToolStarted
from hydrotui.sessions.session import Session
from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.formats.neos import neos_files
from hydrotui_engine.machine.sandbox import real

Files = Set[tuple[str, Path]]  # each with its key

# Where each name of the user's led when it was first seen, so that a link put in its place gains nothing.
_pins: weakref.WeakKeyDictionary[Session, dict[tuple[str, Path], Path]] = weakref.WeakKeyDictionary()


def reads_study_files(
    tool: Callable[[Context, Given], Awaitable[Output]],
) -> Callable[[Context, Given], Awaitable[Output]]:
    """Mark a tool that has the engine read the files of the session's study."""

    @functools.wraps(tool)
    async def guarded(context: Context, given: Given) -> Output:
        files = await asyncio.to_thread(_present_files, context.session)
        await asyncio.to_thread(require_readable, context, files)
        with faults_withheld(context, files):
            return await tool(context, given)

    return guarded


def require_new_files_readable(context: Context, text: str) -> None:
    """Raise InputError if a model's new text for the study adds a file that it may not use."""
    if not by_the_user(context):
        session = context.session
        require_readable(context, study_files(text, session.study_path.absolute()) - _present_files(session))


def require_readable(context: Context, files: Files) -> None:
    """Raise InputError for a file that this call may not use, in words that do not depend on what is there."""
    if not files:
        return
    access, users = Access.of(context.session.folder), pin_users_files(context.session)
    for key, name in sorted(files):
        path = real(name)
        if (key, path) in users and by_the_user(context):
            continue
        if access.hides(path):
            raise InputError(f"{key}: {name} is hidden from the assistant. Take it out of the study.")
        if not access.shows(path) and (key, path) not in users:
            raise InputError(
                f"{key}: {name} leads outside the workspace and the readable folders. The user can name the file "
                "itself with /set, copy it into the workspace, or add its folder to `readable` under [files]."
            )
        for table in map(real, neos_files(path)):
            if access.hides(table) or not (table.parent == path or access.shows(table)):
                raise InputError(f"{key}: {name} has tables that the assistant may not read. Use a folder of copies.")
        if access.holds(path) and os.path.isfile(path) and _refers_elsewhere(path, path.stat().st_ctime_ns):  # noqa: PTH113
            raise InputError(f"{key}: {name} takes data from other files. Write an HDF5 file that holds its own.")


@contextlib.contextmanager
def faults_withheld(context: Context, files: Files) -> Iterator[None]:
    """Keep from a model an error that names one of the files which it cannot read, and so may quote it."""
    try:
        yield
    except HydrotuiError as error:
        access = Access.of(context.session.folder)
        for key, name in sorted(files) if not by_the_user(context) else ():
            if not access.shows(real(name)) and any(each.name in str(error) for each in (name, real(name))):
                cause = f"{key}: the user's file {name} cannot be used. Ask them to type /check, which says why."
                raise InputError(cause) from None
        raise


def pin_users_files(session: Session) -> Files:
    """Return the real paths of the files that the user, and no model, has brought into the study."""
    texts, calls = [], {}
    with session.study_lock:
        for event in session.events:
            if isinstance(event, ToolStarted):
                calls[event.call.id] = event.by == "user"
            elif isinstance(event, StudyChanged):
                texts.append((event.text, event.call_id is None or calls.get(event.call_id, False)))
        with contextlib.suppress(InputError):
            texts.append((redact(session.study_text()), True))  # only the user changes it and leaves no event
    pins = _pins.setdefault(session, {})
    before: Files = set()
    for text, users in texts:
        with contextlib.suppress(InputError):
            files = _files_in(text, session.study_path.absolute())
            for key, name in files - before if users else ():
                pins.setdefault((key, name), real(name))
            before = files
    return {(key, path) for (key, _), path in pins.items()}


def by_the_user(context: Context) -> bool:
    """Tell whether this call serves a slash command."""
    calls = (event for event in reversed(context.session.events) if isinstance(event, ToolStarted))
    return next(event.by for event in calls if event.call.id == context.call_id) == "user"


_files_in = functools.lru_cache(1024)(study_files)


def _present_files(session: Session) -> Files:
    with contextlib.suppress(InputError):  # the tool says what is wrong with the study
        return study_files(session.study_text(), session.study_path.absolute())
    return set()


@functools.lru_cache(1024)
def _refers_elsewhere(path: Path, _changed: int) -> bool:
    """Tell whether this is an HDF5 file with an external link, external storage or a virtual dataset."""
    import h5py

    def refers(name: bytes, link: h5py.h5l.LinkInfo) -> bool | None:
        found = file[name] if link.type == h5py.h5l.TYPE_HARD else None
        elsewhere = isinstance(found, h5py.Dataset) and bool(found.external or found.is_virtual)
        return elsewhere or link.type == h5py.h5l.TYPE_EXTERNAL or None  # None goes on

    try:
        file = h5py.File(path, "r", locking=False)
    except OSError:  # no HDF5, which the engine cannot open as such either
        return False
    with file:
        return bool(file.id.links.visit(refers, info=True))
