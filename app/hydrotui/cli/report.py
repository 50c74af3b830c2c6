"""`hydrotui report`."""

from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.approving import TrustOption, approved_folder
from hydrotui.cli.options import CutsOption, FolderArgument, ReferenceOption
from hydrotui.cli.output import JsonOption, print_json, print_text


def report(
    folder: FolderArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The folder to write to. By default DIR/report.")
    ] = None,
    overrides: CutsOption = None,
    reference: ReferenceOption = None,
    trusted: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a report in Markdown. It has tables, figures, methods and provenance."""
    from hydrotui_engine.studies import StudyFolder
    from hydrotui_engine.studies.output.report import write_report

    stored = StudyFolder(folder)
    with approved_folder(stored, overrides or (), trusted):
        written = write_report(stored, out, overrides or (), reference)
    if as_json:
        print_json({"report": str(written.path), "figures": list(map(str, written.figures)), "notes": written.notes})
    else:
        print_text("\n".join([*(f"note: {note}" for note in written.notes), f"report: {written.path}"]))
