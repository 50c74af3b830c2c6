"""These models declare a pack's `[code]` table, and its `[variants.NAME]` table for each fork.

A variant has the keys of `[code]`, and is laid over it table by table; its `recognise` adds to that of `[code]`.
The first variant that fits a checkout is used, or else `[code]` alone. A pack holds no build recipe.
"""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from hydrotui.packs import Pack, StrictModel, load_pack, pack_digest, pack_folders, read_pack
from hydrotui_engine.config.tables import merged
from hydrotui_engine.errors import InputError

STDOUT = "{stdout}"  # as an output's pattern: what the code prints
CHECKOUT_PACK = ".hydrotui/pack"  # where a checkout may carry a pack of its own

Value = bool | int | float | str | list[bool | int | float | str]


def _inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError("must be a relative path without ..")
    return path


def _glob(pattern: str) -> str:
    """Respell a glob for Python before 3.13, which refuses `**.dat` and sees no file in `out/**`."""
    if not PurePosixPath(pattern).parts:
        raise ValueError("must name a file or folder, as in out/*.dat")
    parts = [part if part == "**" else re.sub(r"\*+", "*", part) for part in _inside(pattern).split("/")]
    return "/".join([*parts, "*"] if parts[-1] == "**" else parts)


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    return pattern


Inside = Annotated[str, AfterValidator(_inside)]  # from the top of the checkout, unless said otherwise
Glob = Annotated[str, AfterValidator(_glob)]
Pattern = Annotated[str, AfterValidator(_compiles)]


class MarkerFile(StrictModel):
    """A marker file is one by which a pack recognises a checkout."""

    path: Glob
    contains: Pattern = ""

    def holds(self, checkout: Path) -> bool:
        for path in checkout.glob(self.path):
            try:
                if not self.contains or (path.is_file() and re.search(self.contains, path.read_text("latin-1"))):
                    return True
            except OSError:
                continue
        return False


class PackParameter(StrictModel):
    meaning: str
    unit: str = ""
    flag: str = ""  # if it is set on the command line, as "--name", and not in the config


class PackOutput(StrictModel):
    pattern: Glob  # or "{stdout}". Whatever matches is removed before a run
    meaning: str
    complete: Pattern = ""  # found in the last 64 kB of a finished file


class PackObservable(StrictModel):
    """An observable is read from an output by `extractor`, or else is the mean of a `column` of a text table.

    `extractor = "extract.py:mean_pt"` names a function in a file of the pack. It runs in a process of its own, is
    given the output's files as a sorted list of Paths, and returns a dict with the fields of `extraction.Extracted`:
    "value", perhaps "error", and for the plot "x", "y", "x_label" and "y_label".
    """

    output: str
    meaning: str
    unit: str = ""
    extractor: Inside = Field("", pattern=r"^(|.+\.py:\w+)$")
    column: int | None = None  # from 0; -1 is the last
    expected: tuple[float, float] | None = None  # of the minimal run, which fails outside this range

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.extractor) == (self.column is not None):
            raise ValueError("give either extractor or column")
        return self


class Needs(StrictModel):
    """These are what the minimal run needs, beyond what the scan finds."""

    programs: tuple[str, ...] = ()  # on PATH
    modules: tuple[str, ...] = ()  # of the code's Python
    files: tuple[Glob, ...] = ()  # such as tables that are fetched apart


class MinimalRun(StrictModel):
    """The minimal run starts in a scratch copy of the checkout. Whatever is left out is derived from the scan.

    In arguments, values, set and environment, {config} is the config file, {root} the copy's top and {pack} the
    pack's folder, each as an absolute path.
    """

    entry: Inside = ""  # the source file of the main program
    driver: Inside = ""  # a script of the pack to start in place of `entry`: a library, or a script that won't do
    program: str = ""  # the built program's file name, if the scan cannot tell it
    folder: Inside = ""  # where it starts, made if absent; "." is the top
    arguments: tuple[str, ...] | None = None  # in place of the derived ones; still checked against the source
    values: dict[str, str] = Field(default_factory=dict)  # of required arguments, by their names in the source
    config: Inside = ""  # a file of the checkout, or one of `files`
    syntax: str = ""  # of the config, as `configs` names it, if it cannot be told from the file
    set: dict[str, Value] = Field(default_factory=dict)  # keys of the config that make the run small
    files: dict[Inside, str] = Field(default_factory=dict)  # text files to write first
    folders: tuple[Inside, ...] = ()  # to make first
    prepare: Inside = ""  # a Python script of the pack that writes inputs: run at the top, once the config is set
    environment: dict[str, str] = Field(default_factory=dict)
    inherit: tuple[str, ...] = ()  # the user's variables that the code reads; they win over `environment`
    needs: Needs = Needs()
    finished: Pattern = ""  # what a complete run prints
    seconds: float = Field(300.0, gt=0)


class Code(StrictModel):
    title: str = ""
    notes: tuple[str, ...] = ()  # traps, for the skill
    recognise: tuple[MarkerFile, ...] = ()  # all must hold
    parameters: dict[str, PackParameter] = Field(default_factory=dict)  # by the code's own key
    outputs: dict[str, PackOutput] = Field(default_factory=dict)
    observables: dict[str, PackObservable] = Field(default_factory=dict)  # validation extracts the first
    run: MinimalRun = MinimalRun()

    @model_validator(mode="after")
    def _outputs_are_declared(self) -> Self:
        if unknown := [each.output for each in self.observables.values() if each.output not in self.outputs]:
            raise ValueError(f"an observable reads {unknown[0]!r}, which is not among the outputs")
        return self


class PipeTable(StrictModel):
    """This is a pack's `[pipe]` table. The function `pipe` of its pipe.py does the work: see `studies.handover`."""

    summary: str
    # False if it only writes the code's input, and so needs no skill; "optional" if it does that when there is none.
    runs_code: bool | Literal["optional"] = True


class PackKeys(StrictModel):
    """This model says where a pack.toml has these tables."""

    code: Code
    variants: dict[str, Code]
    pipe: PipeTable


@dataclass(frozen=True)
class AppliedPack:
    """An applied pack is the variant of a pack that fits one checkout. With no pack, `code` is empty."""

    code: Code
    pack: Pack | None = None
    variant: str = ""

    def digest(self) -> str:
        return pack_digest(self.pack.folder) if self.pack else ""


def variants(pack: Pack) -> dict[str, Code]:
    """Return each fork's table laid over `[code]`, and last `[code]` itself, under the empty name."""
    base, forks = pack.plain("code", Code), pack.plain("variants", dict[str, Code])
    plain = pack.section("code", Code)
    if not isinstance(forks, dict) or not all(isinstance(fork, dict) for fork in forks.values()):
        raise InputError(f"{pack.folder}: each variant is a table, as [variants.NAME].")
    codes = {}
    for name, fork in forks.items():
        code = Pack(pack.folder, {f"variants.{name}": merged(base, fork)}).section(f"variants.{name}", Code)
        own = code.recognise if "recognise" in fork else ()
        codes[name] = code.model_copy(update={"recognise": (*plain.recognise, *own)})
    return codes | {"": plain}


def apply_pack(pack: Pack, checkout: Path) -> AppliedPack | None:
    """Return the first variant of the pack that recognises the checkout, or None."""
    for name, code in variants(pack).items():
        if code.recognise and all(sign.holds(checkout) for sign in code.recognise):
            return AppliedPack(code, pack, name)
    return None


def named_pack(name: str, checkout: Path) -> AppliedPack:
    """Return the pack that a user asks for, whether or not it recognises the checkout."""
    pack = load_pack(name)
    if "code" not in pack.table and "variants" not in pack.table:
        raise InputError(f"The pack {name} describes no outside code: it has no [code] table.")
    return apply_pack(pack, checkout) or AppliedPack(variants(pack)[""], pack)


def recognise(checkout: Path) -> tuple[AppliedPack, list[str]]:
    """Return the first installed pack that fits, and why any could not be read. The checkout's own is ignored."""
    faults: list[str] = []
    for folder in pack_folders():
        try:
            if found := apply_pack(read_pack(folder), checkout):
                return found, faults
        except InputError as error:
            faults.append(f"The pack {folder.name} is passed over: {error}")
    return AppliedPack(Code()), faults
