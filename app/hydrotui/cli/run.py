"""`hydrotui run` validates a study and runs its events."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydrotui.cli.approving import TrustOption, approved_study
from hydrotui.cli.options import AllOption, Place, SetOption, StudyArgument, WorkersOption
from hydrotui.cli.output import JsonOption, fail_on_interrupt, print_aside, print_json, print_result
from hydrotui.cli.results import print_results
from hydrotui_engine.errors import InputError

if TYPE_CHECKING:
    from hydrotui_engine.studies import Status, Study

_CANCELLED = "Cancelled. Finished events are kept: run the same command again to resume."


def run(
    file: StudyArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study's folder; created if absent.")],
    overrides: SetOption = None,
    workers: WorkersOption = None,
    detach: Annotated[bool, typer.Option("--detach", help="Return at once, and leave it running.")] = False,
    on: Annotated[Place, typer.Option(help="Run on this machine, or submit a job array.")] = Place.LOCAL,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run part I of N, from 1, as one job of any scheduler.")
    ] = None,
    trusted: TrustOption = False,
    everything: AllOption = False,
    as_json: JsonOption = False,
) -> None:
    """Validate in tiers, then run the events. Run again to resume."""
    from hydrotui_engine import studies

    study = studies.load_study(file, overrides or ())
    for warning in studies.check_room(study, out, on.value):
        print_aside(f"warning: {warning}")
    if shard is not None and (detach or on != Place.LOCAL):
        raise InputError("--shard runs here, in the foreground. Leave out --detach and --on.")
    with approved_study(study, overrides or (), trusted, slurm=on == Place.SLURM):
        if shard is not None:
            _run_shard(study, out, shard, workers, as_json)
        elif detach:
            _tell_launch(studies.launch(study, out, workers, on.value).status(), out, as_json)
        else:
            _run_whole(study, out, workers, on, everything=everything, as_json=as_json)


def _tell_launch(status: "Status", out: Path, as_json: bool) -> None:
    for warning in status.warnings:
        print_aside(f"warning: {warning}")
    named = f"./{out}" if str(out).startswith("-") else str(out)
    text = f"{status.name} is launched. Follow it with: hydrotui status {shlex.quote(named)}"
    print_result(as_json, status.model_dump(mode="json"), text)


def _run_whole(study: "Study", out: Path, workers: int | None, on: Place, *, everything: bool, as_json: bool) -> None:
    from hydrotui.cli.watch import Watch
    from hydrotui_engine import studies

    with fail_on_interrupt(_CANCELLED), Watch() as watch:
        status = studies.run(study, out, workers, watch.show, on.value)
    if status.state != "done":
        print_aside(f"{status.state}: {status.message}")
    folder = studies.StudyFolder(out)
    if as_json:
        print_json(folder.results())
    elif any(variant.deepest_tier == len(variant.tiers) for variant in status.variants.values()):
        print_results(folder.collect(), everything)
    raise typer.Exit(status.state != "done")


def _run_shard(study: "Study", out: Path, shard: str, workers: int | None, as_json: bool) -> None:
    from hydrotui_engine import studies

    numbers = re.fullmatch("([0-9]{1,9})/([0-9]{1,9})", shard)
    if not numbers:
        raise InputError(f"--shard {shard}: write the part and the number of parts, such as 3/8.")
    with fail_on_interrupt(_CANCELLED):
        done = studies.run_shard(study, out, int(numbers[1]), int(numbers[2]), workers)
    status = studies.StudyFolder(out).status()
    text = f"{status.name}: {status.events.missing} of {status.events.total} events are still to run."
    print_result(as_json, status.model_dump(mode="json"), text)
    raise typer.Exit(not done)
