"""Run a script with no question: in the sandbox, on a copy of the workspace, with nothing of the user's writable.

What it leaves in the copy is taken over only if /undo can take all of it back. Otherwise none of it is.
"""

import asyncio
import re
import shutil
import stat
import tempfile
from collections.abc import Container, Sequence
from pathlib import Path

from hydrotui.agent.registry import Context
from hydrotui.agent.safety.paths import Access, files_of_studies
from hydrotui.agent.safety.scripts import CACHE, Finished, hidden_in_view, run_command, undoably
from hydrotui.agent.threads import uninterrupted
from hydrotui.sessions.backups import Survey
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import FilesWritten
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import JOURNAL, OUTPUTS
from hydrotui.sessions.written import MAX_FILES, objection
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine import sandbox
from hydrotui_engine.machine.files import atomic_write
from hydrotui_engine.machine.sandbox import real

MAX_SECONDS = 300.0  # a longer script needs approval, as a longer validation does

_PLAIN_NAME = re.compile(r"\w[\w .,+=()\[\]%@-]*")  # no dot file, and nothing that git would refuse

Stamps = dict[str, tuple[int, ...]]  # by path in the copy; the mode comes first


class NotUndoableError(BlockedError):
    """A script cannot run unasked. The message, if any, is a sentence for the question."""


async def may_run_unasked(session: Session, seconds: float) -> bool:
    return seconds <= MAX_SECONDS and not session.git_fault and not await asyncio.to_thread(sandbox.sandbox_fault)


async def run_unasked(context: Context, command: Sequence[str], *, seconds: float) -> Finished:
    """Run `command` and keep what it writes, or raise NotUndoableError and leave the workspace as it was.

    It is for where `may_run_unasked`.
    """
    session = context.session
    await uninterrupted(lambda: session.keep_users_edits(context.call_id))
    access = await asyncio.to_thread(Access.of, session.folder)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = real(Path(scratch)) / "workspace"
        try:
            view, before = await uninterrupted(lambda: (_copy_and_view(access, copy), _stamps(copy)))
        except OSError:
            raise NotUndoableError from None
        confined = [*sandbox.bubblewrap(), *view, "--", *command]
        finished = await run_command(confined, session.folder, seconds, sandboxed=True)

        async def take_over(uncopied: Sequence[Path]) -> Finished:
            await uninterrupted(lambda: _apply(copy, access, _changes(session, access, copy, before, uncopied)))
            return finished

        return await undoably(context, take_over)


def _copy_and_view(access: Access, copy: Path) -> list[str]:
    """Copy what a script may change, and return the mounts that put the copy in the workspace's place."""
    home, hidden = access.workspace, hidden_in_view(access)
    large = Survey(home, {*access.protected, *access.hidden, home / CACHE}).uncopied
    if any(path.is_dir() for path in large):
        raise NotUndoableError
    fixed = [path for path in (*access.protected, *large) if access.holds(path) and path != home]
    fixed += [path for path in access.readable if not access.holds(path)]
    mounts = {path: ["--ro-bind", str(path)] for path in fixed if path.exists() and not access.hides(path)}
    _copy(home, copy, {*mounts, *hidden, home / CACHE})
    return [*sandbox.mount_words(mounts | {home: ["--bind", str(copy)]}, hidden), "--chdir", str(home)]


def _copy(folder: Path, target: Path, left_empty: Container[Path]) -> None:
    target.mkdir()
    for path in folder.iterdir():
        twin = target / path.name
        if path.is_symlink():
            twin.symlink_to(path.readlink())
        elif path in left_empty or path.name == "__pycache__":
            twin.mkdir() if path.is_dir() else twin.touch()
        elif path.is_dir():
            _copy(path, twin, left_empty)
        elif path.is_file():  # and so no socket, which would lead out of the sandbox
            shutil.copy2(path, twin)


def _stamps(copy: Path) -> Stamps:
    """Describe all that is in the copy, but for caches, which are thrown away."""
    stamps: Stamps = {}
    folders = [copy]
    while folders:
        for path in folders.pop().iterdir():
            if path.name != "__pycache__" and path != copy / CACHE:
                facts = path.lstat()
                is_folder = stat.S_ISDIR(facts.st_mode)
                content = () if is_folder else (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
                stamps[str(path.relative_to(copy))] = (facts.st_mode, *content)
                folders += [path] if is_folder else []
    return stamps


def _changes(session: Session, access: Access, copy: Path, before: Stamps, uncopied: Sequence[Path]) -> list[str]:
    """Return the names that the script made, changed or removed. Raise if /undo could not take one of them back."""
    home = access.workspace
    inputs = {real(path) for _, path in files_of_studies(home)} if session.runs_going() else set()
    usual_mode = (home / JOURNAL).stat().st_mode  # git restores no other

    def is_undoable(name: str) -> bool:
        path, parts = home / name, Path(name).parts
        access.refuse_if_protected(path, name)
        if not all(map(_PLAIN_NAME.fullmatch, parts)) or redact(name) != name or parts[0] == OUTPUTS:
            return False
        if real(path) != path or inputs & {path, path.parent} or any(map(path.is_relative_to, uncopied)):
            return False
        if name in after and stat.S_ISDIR(after[name][0]):
            return not path.exists()
        if path.exists() and {path.stat().st_mode, after.get(name, (usual_mode,))[0]} != {usual_mode}:
            return False
        return name not in after or (stat.S_ISREG(after[name][0]) and not objection(copy, name))

    name = "a folder"
    try:
        after = _stamps(copy)
        names = sorted(each for each in {*before, *after} if before.get(each) != after.get(each))
        pending = {path for event in session.uncommitted() if isinstance(event, FilesWritten) for path in event.paths}
        if len({*names, *pending}) > MAX_FILES:
            raise NotUndoableError("It changes more files than /undo could take back.")
        for name in names:
            if not is_undoable(name):
                break
        else:
            return names
    except (OSError, InputError):
        pass
    raise NotUndoableError(f"It changes {name[:80]!r}, which /undo may not take back.")


def _apply(copy: Path, access: Access, names: Sequence[str]) -> None:
    for name in names:  # sorted, so a folder comes before its files
        source, target = copy / name, access.workspace / name
        if source.is_dir():
            target.mkdir()
        elif source.exists():
            with atomic_write(target) as partial:  # a new file, so that a hard link to the old one is left alone
                shutil.copyfile(source, partial)
                partial.chmod(partial.stat().st_mode | source.stat().st_mode & 0o111)
        else:
            target.unlink(missing_ok=True)
