"""`hydrotui replay` plays or repeats a recorded session."""

import contextlib
import itertools
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydrotui.cli.options import Backend
from hydrotui.cli.output import JsonOption, fail_on_interrupt, print_aside, print_json, print_text
from hydrotui.tui.process import reduce_garbage_collection
from hydrotui_engine.errors import InputError

if TYPE_CHECKING:
    from hydrotui.sessions.recording import Recording


def replay(
    session: Annotated[str, typer.Argument(metavar="SESSION", help="A folder, a bundle or a name under ./sessions/.")],
    plain: Annotated[bool, typer.Option("--plain", help="Print it as text, as is done off a terminal.")] = False,
    speed: Annotated[float, typer.Option(metavar="X", help="How fast to play at first, from 0.25 to 16.")] = 1.0,
    rerun: Annotated[bool, typer.Option("--rerun", help="Repeat its runs, and compare the numbers.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The rerun's new folder; by default ./rerun-NAME.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Let the rerun run recorded scripts without asking.")] = False,
    backend: Annotated[
        Backend | None, typer.Option(help="The rerun's back end. By default cpu if it was recorded so, or else auto.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play a recorded session, or repeat it to check its numbers. Playing executes nothing."""
    from hydrotui.replay.player import SPEEDS
    from hydrotui.sessions.recording import Recording
    from hydrotui.sessions.workspace import find_session

    if not rerun and (option := "--out" if out else "--yes" if yes else "--backend" if backend else ""):
        raise InputError(f"{option} goes with --rerun.")
    if not SPEEDS[0] <= speed <= SPEEDS[-1]:
        raise InputError(f"--speed {speed:g}: give a factor from {SPEEDS[0]:g} to {SPEEDS[-1]:g}.")
    with Recording(find_session(session)) as recording:
        if rerun:
            status = _rerun(recording, out, yes=yes, backend=backend, as_json=as_json)
        elif as_json or plain or not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
            status = _print(recording, as_json=as_json)
        else:
            reduce_garbage_collection()
            from hydrotui.tui.replay import ReplayApp

            status = ReplayApp(recording, speed).run_on_terminal()
    raise typer.Exit(status)


def _print(recording: "Recording", *, as_json: bool) -> int:
    from hydrotui.cli.transcript import print_transcript
    from hydrotui.replay.player import RECORDED

    if recording.damage:
        print_aside(f"warning: {recording.damage}")
    if as_json:
        recorded = [event.model_dump(mode="json") for event in recording.events]
        print_json({"name": recording.name, "verified": False, "damage": recording.damage or None, "events": recorded})
    else:
        print_text(f"{recording.name}. {RECORDED} --rerun checks them.")
        print_transcript(recording.events)
    return 0


def _rerun(recording: "Recording", out: Path | None, *, yes: bool, backend: Backend | None, as_json: bool) -> int:
    import asyncio

    from hydrotui.cli.headless import Narrator
    from hydrotui.replay.rerun import Rerun
    from hydrotui.sessions.events import Event, RunEnded, RunLaunched, RunUpdated
    from hydrotui.sessions.session import Session

    narrate = Narrator()

    def follow(event: Event) -> None:
        if isinstance(event, RunLaunched | RunUpdated | RunEnded):
            narrate(event)

    say = print_aside if as_json else print_text
    with contextlib.closing(Session(_new_folder(recording, out))) as session:
        session.listener = follow
        print_aside(f"Repeating {recording.name} in {session.folder}")
        approve, chosen = partial(_approve, yes=yes), backend.value if backend else None
        rerun = Rerun(recording, session, approve, tell=print_aside, found=lambda c: say(str(c)), backend=chosen)
        with fail_on_interrupt("Interrupted, so the session is not confirmed. No run is left going."):
            findings = asyncio.run(rerun.run())
    say(findings.conclusion())
    if as_json:
        print_json(findings.document() | {"session": recording.name, "out": str(session.folder)})
    return int(findings.verdict != "match")


def _new_folder(recording: "Recording", out: Path | None) -> Path:
    from hydrotui.sessions.workspace import typed_path

    source = recording.source.resolve()
    if out is None:
        here = source.parent if Path.cwd().resolve().is_relative_to(source) else Path()
        names = (f"rerun-{recording.name}{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
        out = next(here / name for name in names if not (here / name).exists())
    folder = typed_path(str(out)).resolve()
    if folder.is_relative_to(source):
        raise InputError(f"--out {out} is in the session, which a rerun leaves as it is. Name a folder outside it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"--out {out} is not empty, and a rerun takes over nothing. Name a new folder.")
    except OSError as error:
        raise InputError(f"Cannot make {out}: {error.strerror}. Give --out a new folder that you can write.") from None
    return folder


def _approve(question: str, *, yes: bool) -> bool:
    print_aside(f"\nThe session ran code. {question}")
    if yes or not (sys.stdin and sys.stdin.isatty()):
        print_aside(
            "Running it, as --yes allows." if yes else "Left out: there is no terminal to ask on, and no --yes."
        )
        return yes
    print("Run it? [y/N] ", end="", file=sys.stderr, flush=True)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's own would wait for the line
    try:
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    finally:
        signal.signal(signal.SIGINT, usual)
