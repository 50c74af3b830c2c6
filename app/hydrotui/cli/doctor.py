"""`hydrotui doctor` names what this machine lacks."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.output import JsonOption, print_json, print_text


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
