"""`hydrotui examples` gives the shipped studies to those who have no clone."""

from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.output import JsonOption, print_json, print_table, print_text
from hydrotui_engine.errors import InputError


def examples(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Print this study.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write it, or all, to this folder. No file is replaced.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the example studies, print one, or copy them to a folder."""
    from hydrotui_engine.studies import study_templates

    texts = study_templates()
    if name is not None:
        wanted = name.lower().removesuffix(".toml")
        if wanted not in texts:
            raise InputError(f"There is no example {name!r}. There are: {', '.join(texts)}.")
        texts = {wanted: texts[wanted]}
    written = [] if out is None else _copy(texts, out)
    if as_json:
        print_json({"examples": texts, "files": [str(path) for path in written]})
    elif written:
        print_text("\n".join(map(str, written)))
    elif name is not None:
        print_text(texts[wanted].rstrip("\n"))
    else:
        print_table([[each, text.splitlines()[0].lstrip("# ")] for each, text in texts.items()])


def _copy(texts: dict[str, str], out: Path) -> list[Path]:
    from hydrotui_engine.machine.files import write_text

    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    files = {out / f"{name}.toml": text for name, text in texts.items()}
    present = [path for path in files if path.is_symlink() or path.exists()]
    for path in present:
        if not path.is_file() or path.read_bytes() != files[path].encode():
            raise InputError(f"{path} exists and differs from the example. Move it, or give --out another folder.")
    out.mkdir(parents=True, exist_ok=True)
    for path in files.keys() - present:
        write_text(path, files[path])
    return list(files)
