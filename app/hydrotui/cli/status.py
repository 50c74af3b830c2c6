"""`hydrotui status` shows where a study stands, and `hydrotui cancel` stops it."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydrotui.cli.options import FolderArgument
from hydrotui.cli.output import JsonOption, print_aside, print_json, print_table, print_text
from hydrotui.cli.skill_use import outside_run, show_status
from hydrotui.display import count, duration
from hydrotui_engine.errors import InputError

if TYPE_CHECKING:
    from hydrotui_engine.studies import Status


def status(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="The study's folder. By default the newest run here, live if any."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow it to its end. Ctrl-C leaves it running.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show where a study stands."""
    from hydrotui_engine import studies

    if outside := outside_run(folder):
        show_status(outside, as_json, watch=watch)
        return
    found = studies.StudyFolder(folder or _run_here())
    if watch:
        from hydrotui.cli.watch import Watch

        with contextlib.suppress(KeyboardInterrupt), Watch() as bar:
            for each in found.follow():
                bar.show(each)
    _show(found.status(), as_json)


def cancel(folder: FolderArgument, as_json: JsonOption = False) -> None:
    """Stop a study's processes. Finished events are kept."""
    from hydrotui_engine import studies

    if outside := outside_run(folder):
        show_status(outside, as_json, cancel=True)
    else:
        _show(studies.cancel(folder), as_json)


def _run_here() -> Path:
    from hydrotui_engine import studies

    if studies.is_study_folder(Path()):
        return Path()
    found = studies.find_runs(Path(), live=True) or studies.find_runs(Path(), live=False)[-1:]
    if not found:
        raise InputError("No run was found in or below this folder. Name one: hydrotui status DIR")
    *others, newest = (os.path.relpath(each.path) for each in found)
    print_aside(f"Found {newest}." + (f" Also going: {', '.join(others)}." if others else ""))
    return Path(newest)


def _show(status: "Status", as_json: bool) -> None:
    if as_json:
        print_json(status.model_dump(mode="json"))
        return
    print_text(f"{status.name}: {status.state}" + (f". {status.message}" if status.state != "done" else ""))
    print_text(progress(status))
    if status.workers:
        print_text("workers: " + ", ".join(f"{worker.pid} on {worker.host}" for worker in status.workers))
    for each in status.tiers:
        print_text(str(each))
    for warning in status.warnings:
        print_text(f"warning: {warning}")
    if len(status.variants) > 1:
        rows = [
            (name, *map(str, (each.events.done, each.events.failed, each.events.total, each.deepest_tier)))
            for name, each in status.variants.items()
        ]
        print_text()
        print_table([("variant", "done", "failed", "total", "deepest tier"), *rows])


def progress(status: "Status") -> str:
    events = status.events
    text = f"{events.done} of {count(events.total, 'event')} done, {events.failed} failed"
    if status.events_per_second and status.seconds_left is not None:
        text += f"; {60 * status.events_per_second:.1f} a minute, {duration(status.seconds_left)} left"
    return text
