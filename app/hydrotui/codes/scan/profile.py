"""A profile holds what a scan found in a checkout. Paths are relative to the checkout, with forward slashes."""

from typing import Literal

from hydrotui.packs import StrictModel

Language = Literal["python", "c", "c++", "fortran", "shell"]
Syntax = Literal["key-space-value", "key-equals-value", "ini", "yaml", "json", "toml", "namelist", "xml"]
# A "position" is a line of a file, and an "argument" is one of a library's function or class.
Reader = Literal["key", "option", "namelist", "position", "argv", "environment", "argument"]
NeedKind = Literal["python", "library", "program"]
BuildSystem = Literal["cmake", "make", "python"]


class Fact(StrictModel):
    """A fact is something that was read at one place of the checkout."""

    path: str
    line: int


class Argument(StrictModel):
    """An argument is one thing on a program's command line."""

    name: str
    flags: tuple[str, ...] = ()  # as ("-o", "--output"); none for a positional argument
    required: bool = False
    takes_value: bool = True
    default: str | None = None
    line: int


class EntryPoint(Fact):
    """An entry point is a script, or the source file with `main`."""

    language: Language
    score: float
    reasons: tuple[str, ...] = ()
    target: str | None = None  # the executable that the build makes of it
    arguments: tuple[Argument, ...] = ()  # positional ones come first, in order
    parses: bool = True  # false for a script that Python 3 cannot read

    @property
    def positionals(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if not argument.flags)


class CallArgument(StrictModel):
    """This is one argument of a library's function."""

    name: str
    default: str | None = None  # as Python; none if it is required
    by_position: bool = False  # it cannot be given by name


class LibraryCall(Fact):
    """This is a public function, class or method of a library. A class has the arguments of its constructor."""

    name: str
    kind: Literal["function", "class", "method", "property", "compiled"]  # a compiled one's source is not read
    summary: str = ""  # the first paragraph of its docstring
    arguments: tuple[CallArgument, ...] = ()
    methods: tuple["LibraryCall", ...] = ()

    @property
    def signature(self) -> str:
        words = (each.name if each.default is None else f"{each.name}={each.default}" for each in self.arguments)
        return self.name if self.kind in ("property", "compiled") else f"{self.name}({', '.join(words)})"


class Library(StrictModel):
    """A library is a checkout that is imported from Python, and not started."""

    module: str  # as it is imported
    path: str  # its file, or the package's __init__.py
    folder: str  # that must be on Python's path; "." is the checkout
    reasons: tuple[str, ...]
    entry_points: tuple[LibraryCall, ...]  # likeliest first

    @property
    def is_compiled(self) -> bool:
        """Tell whether it must be built and installed before it can be imported."""
        return any(call.kind == "compiled" for call in self.entry_points)


class Parameter(Fact):
    """A parameter is a setting that the source reads."""

    name: str
    section: str = ""  # an INI section, a namelist group, or a dotted path of YAML keys
    default: str | None = None  # none where the source gives no plain default
    reader: Reader


class ConfigKey(StrictModel):
    name: str
    section: str = ""
    value: str
    line: int
    read: bool  # false when the scan found nothing in the source that reads or even names it


class ConfigFile(Fact):
    """A config file is a shipped file of settings; `line` is that of its first key."""

    syntax: Syntax
    keys: tuple[ConfigKey, ...]


class OutputFile(Fact):
    """An output file is one that the source opens for writing."""

    pattern: str  # `*` stands for a part known only at run time


class BuildTarget(Fact):
    name: str
    kind: Literal["executable", "library", "other"]
    system: BuildSystem
    root: str  # the folder that is configured or made; "." is the checkout
    sources: tuple[str, ...] = ()


class BuildRecipe(Fact):
    """A recipe holds the commands that build one folder, each run in `root`, in order, without a shell."""

    system: BuildSystem
    root: str
    commands: tuple[tuple[str, ...], ...]


class Dependency(Fact):
    """A dependency must be installed; what the checkout carries itself is left out."""

    name: str
    kind: NeedKind
    required: bool = True
    version: str | None = None  # as "==8.316" (an exact pin), ">=2.0" or ">=1.2,<2"


class ReadmeCommand(Fact):
    """This is a shell command that the documentation shows."""

    command: str
    kind: Literal["run", "build", "other"]
    folder: str = "."  # where earlier `cd` lines of the same block leave the shell
    entry_point: str | None = None  # the path of the entry point that it starts


class Fingerprint(StrictModel):
    """A fingerprint identifies a version. Compare `digest`: building or running the code leaves it alone."""

    digest: str
    files: int
    commit: str | None = None
    no_commit: str | None = None  # why there is no commit id


class Gap(StrictModel):
    """A gap is something that the scan could not settle."""

    message: str
    path: str | None = None
    line: int | None = None


class Profile(StrictModel):
    """A profile is the result of a scan. Entry points, config files, recipes and targets come best first."""

    format: Literal[1] = 1
    root: str  # absolute
    name: str
    languages: tuple[Language, ...] = ()
    library: Library | None = None  # if it is one; `entry_points` are then the scripts that come with it
    entry_points: tuple[EntryPoint, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    config_files: tuple[ConfigFile, ...] = ()
    outputs: tuple[OutputFile, ...] = ()
    build_targets: tuple[BuildTarget, ...] = ()
    build_recipes: tuple[BuildRecipe, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    readme_commands: tuple[ReadmeCommand, ...] = ()
    fingerprint: Fingerprint
    gaps: tuple[Gap, ...] = ()
