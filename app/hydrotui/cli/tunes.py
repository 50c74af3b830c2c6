"""`hydrotui tunes` lists the tunes that come with hydrotui, or shows one."""

from typing import TYPE_CHECKING, Annotated

import typer

from hydrotui.cli.output import JsonOption, print_json, print_table, print_text

if TYPE_CHECKING:
    from hydrotui_engine.tunes.file import Tune


def tunes(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Show the values of this tune or file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the shipped tunes, and what each was fitted to. Name one for its values."""
    from hydrotui_engine.config.tables import dotted, flatten
    from hydrotui_engine.studies.definition.keys import toml
    from hydrotui_engine.tunes import library

    found = list(library.shipped_tunes().values()) if name is None else [library.find_tune(name)]
    if as_json:
        listed = [each.model_dump(mode="json") for each in found]
        print_json({"default": library.DEFAULTS[0], "defaults": library.DEFAULTS, "tunes": listed})
        return
    formats = {library.PLAIN: " (the default of format 1)"} | dict.fromkeys(
        library.DEFAULTS, " (a default of format 2)"
    )
    for tune in found:
        role = formats.get(tune.name, "") if tune in library.shipped_tunes().values() else ""
        print_text(f"{tune.name}{role}: {tune.summary}".rstrip(": "))
        print_text("\n".join(f"  {line}" for line in _lines(tune)))
        if name is not None and tune.values:
            print_text()
            print_table([[dotted(path), toml(value)] for path, value in flatten(tune.values).items()])
        if name is not None and tune.by_energy:
            rows = {("collision", "sqrt_s"): tune.by_energy.sqrt_s} | flatten(tune.by_energy.values)
            print_text()
            print_table([[dotted(path), *(f"{each:g}" for each in listed)] for path, listed in rows.items()])


def _lines(tune: "Tune") -> list[str]:
    fits = [f"Fitted to {fit}" + (", boost invariant" if fit.dimensions == 2 else "") for fit in tune.fits]
    source = [f"Source: {tune.source}"] if tune.source else []
    return [f"Covers {tune.covers}", *(fits or ["Fitted to no data"]), *source]
