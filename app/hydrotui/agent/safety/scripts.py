"""Run a model's programs: under bubblewrap where that works, for a limited time, and leaving no process behind."""

import asyncio
import contextlib
import itertools
import os
import site
import sys
import tempfile
import uuid
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hydrotui.agent.registry import Context
from hydrotui.agent.safety.paths import REPORTS, Access, files_of_studies
from hydrotui.agent.safety.staging import Stage
from hydrotui.agent.threads import uninterrupted
from hydrotui.programs import POLL_SECONDS, Program, program_environment
from hydrotui.sessions.backups import Survey
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import FilesWritten
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import INSTRUCTIONS, JOURNAL, RUNS, SEPARATE_GIT, STUDY
from hydrotui.sessions.written import first_few
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.formats.neos import neos_files
from hydrotui_engine.machine import sandbox
from hydrotui_engine.machine.sandbox import real

CACHE = ".cache"  # in the workspace: fonts and compiled kernels, kept from one script to the next
MAX_OUTPUT_BYTES = 16_000_000

_MAX_WATCHED = 20_000  # files of the workspace, for what a script writes
_MAX_PINNED = 500  # input files: bubblewrap takes 9000 arguments
_MAX_LINKS = 40  # on the way to one file, as in Linux


@dataclass(frozen=True)
class Finished:
    status: int | None  # None where it was stopped
    output: str  # stdout and stderr as they came, with API keys masked
    seconds: float
    sandboxed: bool
    stopped: str = ""  # why, as in "it ran for more than 60 s"
    written: Sequence[str] = ()  # the files that it made or changed


async def confinement(context: Context) -> str:
    """Return what an approval must say of how a program would run."""
    text = await asyncio.to_thread(sandbox.confinement_text, "it writes only in the workspace")
    if sandbox.sandbox_fault() and (uncopied := (await asyncio.to_thread(_survey, context.session)).uncopied):
        names = [os.path.relpath(path, context.session.folder.resolve()) for path in uncopied]
        text += f" /undo could NOT restore {first_few(names)}: too large, or too many files, to keep a copy."
    return text


def _survey(session: Session) -> Survey:
    access = Access.of(session.folder)
    apart = {*access.protected, *access.hidden, access.workspace / CACHE}
    return Survey(access.workspace, apart | session.restorable())


async def run_undoably(context: Context, command: Sequence[str], *, seconds: float) -> Finished:
    """Run an approved program, and record what it writes. What neither git nor a copy keeps is read-only to it."""
    folder = context.session.folder
    return await undoably(context, lambda uncopied: run_program(command, folder, seconds=seconds, fixed=uncopied))


async def undoably(context: Context, work: Callable[[Sequence[Path]], Awaitable[Finished]]) -> Finished:
    """Copy the files that git lacks, and record what `work` writes. It is given the paths of which there is no copy."""
    session = context.session
    await uninterrupted(lambda: session.keep_users_edits(context.call_id))
    access, survey = await asyncio.to_thread(lambda: (Access.of(session.folder), _survey(session)))
    before = await asyncio.to_thread(_stamps, access, survey)
    backup = await uninterrupted(lambda: session.back_up(survey.files))
    written: list[str] = []

    def note_files() -> None:
        written.extend(name for name, stamp in _stamps(access, survey).items() if before.get(name) != stamp)
        copied = backup.keep_changed()
        gone = [name for name in before if not (session.folder / name).exists()]
        if paths := tuple(dict.fromkeys([*written, *gone, *copied])):
            existed = tuple(name for name in paths if name in before or name in copied)
            private = (*session.private(existed), *(name for name in copied if name not in before))  # as dot files
            session.record(
                FilesWritten(call_id=context.call_id, paths=paths, existed=existed, backup=backup.name, private=private)
            )

    try:
        finished = await work(survey.uncopied + backup.failed)
    finally:
        await uninterrupted(note_files)
    return replace(finished, written=written)


def _stamps(access: Access, survey: Survey) -> dict[str, tuple[int, int]]:
    """Return when each file that a script could write was last changed, and its size."""
    stamps = {}
    fixed = {*access.protected, *(() if sandbox.sandbox_fault() else survey.uncopied)}
    for path in itertools.islice(access.files_under(access.workspace, fixed), _MAX_WATCHED):
        with contextlib.suppress(OSError):
            facts = path.stat()
            stamps[str(path.relative_to(access.workspace))] = facts.st_mtime_ns, facts.st_size
    return stamps


async def run_program(
    command: Sequence[str], workspace: Path, *, seconds: float, hidden: Iterable[Path] = (), fixed: Sequence[Path] = ()
) -> Finished:
    """Run `command` in the workspace, with the `fixed` paths read-only. Cancelling the task kills it."""
    if await asyncio.to_thread(sandbox.sandbox_fault):
        return await run_command(command, workspace, seconds, sandboxed=False)
    for name in (RUNS, REPORTS):  # only what exists can be made read-only
        with contextlib.suppress(FileExistsError):
            (workspace / name).mkdir()
    access = await asyncio.to_thread(Access.of, workspace, hidden)
    home = access.workspace
    access.protected.update({path: "no copy of it is kept." for path in fixed if path != home})
    named = {path for _, path in await asyncio.to_thread(files_of_studies, home)}
    inputs = sorted(named.union(*map(neos_files, named)))
    ways = [
        step
        for name in (RUNS, REPORTS, ".git", SEPARATE_GIT, STUDY, JOURNAL, INSTRUCTIONS)
        for step in _way_to(home / name)
    ]
    guarded = {path.name for path in (*ways, *access.protected, *access.hidden) if path.parent == home}
    with _planted_moved_aside(access, inputs), contextlib.closing(Stage(home, guarded)) as stage:
        view = _workspace_view(access, stage, ways, inputs)
        if home in fixed:  # this leaves the folders that are mounted in it writable
            view += ["--remount-ro", str(home)]
        confined = [*sandbox.bubblewrap(), *view, "--", *command]
        return await run_command(confined, workspace, seconds, sandboxed=True, stage=stage)


def _way_to(path: Path) -> list[Path]:
    """Return the path, and each that it leads to from link to link."""
    way = [path]
    while way[-1].is_symlink() and len(way) < _MAX_LINKS:
        target = way[-1].parent / way[-1].readlink()
        way.append(real(target.parent) / target.name)
    return way


@contextlib.contextmanager
def _planted_moved_aside(access: Access, inputs: Sequence[Path]) -> Iterator[None]:
    """Move aside what a script plants at a protected name. No mount guards an absent name or a link."""
    absent = [path for path in (*access.protected, *access.hidden) if access.holds(path) and not path.exists()]
    led = {path: real(path) for path in inputs}
    try:
        yield
    finally:
        astray = [path for path in inputs if real(path) != led[path] and not access.shows(real(path))]
        for path in (*filter(os.path.lexists, absent), *astray):
            links = (each for each in (*reversed(path.parents), path) if os.path.islink(each))  # noqa: PTH114
            planted = next((each for each in links if access.holds(real(each.parent))), path)
            if access.holds(real(planted.parent)) and os.path.lexists(planted):
                planted.rename(planted.with_name(f"{planted.name}.refused-{uuid.uuid4().hex[:6]}"))


async def run_command(
    command: Sequence[str], workspace: Path, seconds: float, *, sandboxed: bool, stage: Stage | None = None
) -> Finished:
    """Run `command` as it is. `sandboxed` says that it begins with bubblewrap."""
    environment, excess = _environment(workspace, sandboxed=sandboxed), ""
    with tempfile.TemporaryFile() as output:  # not a pipe, which a detached child would hold open
        # On the loop's thread: bubblewrap dies with the thread that started it.
        program = Program(command, workspace, environment, output, output)
        try:
            while program.status is None and not excess:
                await asyncio.sleep(POLL_SECONDS)
                if stage:
                    stage.exchange()
                excess = program.excess(seconds, MAX_OUTPUT_BYTES)
        finally:
            await uninterrupted(program.end)
        output.seek(0)
        text = redact(output.read(MAX_OUTPUT_BYTES).decode(errors="replace"))
    return Finished(None if excess else program.status, text, program.seconds, sandboxed, excess and f"it {excess}")


def _environment(workspace: Path, *, sandboxed: bool) -> dict[str, str]:
    passed = program_environment()
    passed["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), passed.get("PATH", os.defpath)])
    if not sandboxed:
        return passed
    cache = workspace / CACHE
    return {name: value for name, value in passed.items() if not name.startswith(("XDG_", "HYDROTUI_", "DISPLAY"))} | {
        "HOME": "/tmp",
        "TMPDIR": "/tmp",
        "PYTHONUSERBASE": site.getuserbase(),
        "HYDROTUI_DATA": str(data_folder()),
        "XDG_CACHE_HOME": str(cache),
        "MPLCONFIGDIR": str(cache / "matplotlib"),
    }


def hidden_in_view(access: Access) -> list[Path]:
    """Return the hidden paths that a script would see, were they not covered."""
    visible = [access.workspace, *access.readable, *map(real, sandbox.system_folders())]
    return [path for path in access.hidden if path.exists() and any(map(path.is_relative_to, visible))]


def _workspace_view(access: Access, stage: Stage, ways: Sequence[Path], inputs: Sequence[Path]) -> list[str]:
    """Return the rules of `access` as mounts. `ways` lead to the protected names."""
    home, hidden = access.workspace, hidden_in_view(access)
    # Below the top, only its folder can guard a link, or a file that the user may save anew.
    holders = [path.parent for path in ways if path.parent != home and (path.is_symlink() or path.is_file())]
    fixed = [path for path in (*access.protected, *holders) if path.exists() and access.holds(path)]
    fixed = [path for path in fixed if not access.hides(path)]
    fixed += [path for path in access.readable if path.exists() and not access.holds(path)]
    # A run may be reading these, so no link may take their place. They can be written.
    read = [path for path in map(real, inputs) if home in path.parent.parents and os.path.isfile(path)]  # noqa: PTH113
    # A mount cannot be renamed, but the folder above it could be, and another put in its place.
    pinned = {
        place
        for path in (*fixed, *hidden, *read[:_MAX_PINNED])
        for place in (path, *path.parents)
        if access.holds(place) and not access.hides(place)
        if not any(access.holds(each) and place.is_relative_to(each) for each in fixed)
    }
    mounts = {path: ["--bind", str(path)] for path in (*stage.mounted, *pinned) if not access.hides(path)}
    mounts |= {path: ["--ro-bind", str(path)] for path in fixed}
    mounts[home] = ["--bind", str(stage.top)]
    return [*sandbox.mount_words(mounts, hidden), "--chdir", str(home)]
