"""`hydrotui export` writes a study's data for other programs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.approving import TrustOption, approved_folder
from hydrotui.cli.options import Backend, CutsOption, FolderArgument, ReferenceOption
from hydrotui.cli.output import JsonOption, print_json, print_text


class Format(StrEnum):
    CSV = "csv"
    DESIGN = "design"
    OSCAR = "oscar"
    SURFACE = "surface"


def export(
    folder: FolderArgument,
    formats: Annotated[
        list[Format] | None, typer.Option("--format", help="May be repeated. By default csv and design.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The folder to write to. By default DIR/export.")
    ] = None,
    variants: Annotated[
        list[str] | None,
        typer.Option("--variant", metavar="NAME", help="For oscar and surface. May be repeated. By default all."),
    ] = None,
    events: Annotated[
        str | None, typer.Option(metavar="0-9,12|all", help="For oscar and surface. By default the first finished one.")
    ] = None,
    backend: Annotated[
        Backend | None, typer.Option(help="Where events are made again. By default the study's choice.")
    ] = None,
    overrides: CutsOption = None,
    reference: ReferenceOption = None,
    trusted: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a study's data for other programs. As CSV, a design table, OSCAR2013 lists or MUSIC's surfaces."""
    from hydrotui_engine.studies import StudyFolder
    from hydrotui_engine.studies.output.export import export_study

    stored = StudyFolder(folder)
    with approved_folder(stored, overrides or (), trusted):
        written = export_study(
            stored,
            [each.value for each in formats or (Format.CSV, Format.DESIGN)],
            out,
            overrides=overrides or (),
            reference=reference,
            variants=variants or (),
            events=events,
            backend=backend.value if backend else None,
        )
    if as_json:
        print_json({"files": list(map(str, written.files)), "notes": written.notes})
    else:
        print_text("\n".join([*(f"note: {note}" for note in written.notes), *map(str, written.files)]))
