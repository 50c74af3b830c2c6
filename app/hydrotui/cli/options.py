"""Declare arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Backend(StrEnum):
    AUTO = "auto"
    CUDA = "cuda"
    VULKAN = "vulkan"
    METAL = "metal"
    CPU = "cpu"


class Place(StrEnum):
    LOCAL = "local"
    SLURM = "slurm"


BackendOption = Annotated[Backend, typer.Option(help="Where kernels run. auto takes a GPU if there is one.")]
StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")]
FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key; KEY= removes it. May be repeated."),
]
CutsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="analysis.KEY=VALUE", help="Analyse the stored events otherwise. May be repeated."),
]
WorkersOption = Annotated[
    int | None, typer.Option(metavar="N", help="Worker processes. By default one per GPU, or else per core.")
]
ReferenceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The variant to compare with. By default the first.")
]
AllOption = Annotated[bool, typer.Option("--all", help="Print every observable. JSON always has them all.")]
