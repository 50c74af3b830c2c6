"""`hydrotui --version` prints the version. The root command takes `show_version: VersionOption = False`."""

from typing import Annotated

import typer

from hydrotui.cli.output import json_requested, print_json, print_text


def _show(context: typer.Context, wanted: bool) -> None:
    if not wanted or context.resilient_parsing:  # the shell is completing a line
        return
    from importlib.metadata import version

    if json_requested():
        print_json({"version": version("hydrotui")})
    else:
        print_text(f"hydrotui {version('hydrotui')}")
    raise typer.Exit


VersionOption = Annotated[
    bool, typer.Option("--version", callback=_show, is_eager=True, help="Show the version and exit.")
]
