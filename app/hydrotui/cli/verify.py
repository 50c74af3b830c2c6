"""These commands examine a machine: `doctor` what it lacks, `verify` its physics, and `benchmark` its speed."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.options import Backend, BackendOption
from hydrotui.cli.output import JsonOption, print_aside, print_json, print_text
from hydrotui_engine.errors import BlockedError


def doctor(
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model whose settings to check; by default HYDROTUI_MODEL.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Name what this machine lacks, and the remedy. Exits with 1 if no study can run here."""
    from hydrotui.agent.doctor import can_run, examine

    findings = examine(Path.cwd(), model)
    if as_json:
        print_json({"can_run": can_run(findings), "findings": [asdict(each) for each in findings]})
    else:
        width = max(len(each.subject) for each in findings)
        for each in findings:
            first, *others = [*each.detail.splitlines(), *each.remedy.splitlines()] or [""]
            print_text(f"{each.verdict:9}{each.subject:{width}}  {first}")
            for line in others:
                print_text(" " * (width + 11) + line)
        print_text("\nStudies can run here." if can_run(findings) else "\nNo study can run here: mend what has failed.")
    raise typer.Exit(0 if can_run(findings) else 1)


def verify(
    backend: BackendOption = Backend.AUTO,
    quick: Annotated[bool, typer.Option("--quick", help="Coarser grids and fewer hadrons.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder of the report.")] = Path("verification"),
    as_json: JsonOption = False,
) -> None:
    """Check the physics against exact answers. Needs no outside data, and writes a report with plots."""
    from hydrotui_engine.machine.backends import choose

    found, say = choose(backend.value), print_aside if as_json else print_text
    out.mkdir(parents=True, exist_ok=True)

    from hydrotui_engine.verification.report import row, verdict, write_report
    from hydrotui_engine.verification.suite import run_checks

    say(f"Verifying on {found.backend} ({found.detail}).")
    checks = []
    for check in run_checks(found.backend, quick=quick):
        checks.append(check)
        say(f"{verdict(check.passed)}  {check.name}")
        for name, value, limit, outcome in map(row, check.measures):
            say(f"          {name}: {value} ({limit}){'' if outcome == verdict(True) else '  ' + outcome}")
    document = write_report(checks, found, quick, out)
    say(f"{sum(check.passed for check in checks)} of {len(checks)} checks passed. Report: {document['report']}")
    if as_json:
        print_json(document)
    raise typer.Exit(0 if document["passed"] else 1)


def benchmark(
    backend: BackendOption = Backend.AUTO,
    seconds: Annotated[
        float, typer.Option(min=0, max=600, metavar="S", help="The least time given to each stage.")
    ] = 2.0,
    as_json: JsonOption = False,
) -> None:
    """Measure the speed of each stage, on one GPU or one CPU core."""
    from hydrotui_engine.machine.backends import choose

    found, say = choose(backend.value), print_aside if as_json else print_text

    from hydrotui_engine.cost.benchmark import measure, measure_speed
    from hydrotui_engine.kernels.device import start

    say(f"On {found.backend} ({found.detail}). Only live cells are counted, and only thermal hadrons.")
    rates = []
    for rate in measure(start(found.backend), seconds):
        rates.append(asdict(rate))
        figure = f"{rate.value / 1e6:.3g} M" if rate.value >= 1e5 else f"{rate.value:.4g}"
        say(f"{rate.stage:40} {figure:>9} {rate.unit}")
    try:
        measure_speed(found)
        say("hydrotui check now estimates from this device's rates.")
    except BlockedError as error:
        print_aside(f"warning: {error}")
    if as_json:
        print_json({"backend": found.backend, "device": found.detail, "rates": rates})
