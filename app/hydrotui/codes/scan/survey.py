"""The scan reads the build, the sources and the documents, then weighs them against each other."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from posixpath import basename, dirname

from hydrotui.codes.scan import config_files, readme
from hydrotui.codes.scan.c_source import read_c
from hydrotui.codes.scan.checkout import HEADERS, Checkout, is_readme, role, suffix
from hydrotui.codes.scan.cmake import Build, read_cmake
from hydrotui.codes.scan.dependencies import find_dependencies
from hydrotui.codes.scan.findings import SourceFacts
from hydrotui.codes.scan.fortran_source import read_fortran
from hydrotui.codes.scan.library import find_library, options_of
from hydrotui.codes.scan.make import read_make
from hydrotui.codes.scan.parameters import settle
from hydrotui.codes.scan.profile import EntryPoint, Gap, OutputFile, Profile
from hydrotui.codes.scan.programs import Programs
from hydrotui.codes.scan.python_source import read_python
from hydrotui.codes.scan.shell_source import read_shell
from hydrotui.codes.scan.version import identify

MAX_SOURCES = 5000
MAX_PARSED = 12_000_000  # characters; Python counts thrice, being that much slower to walk

_READERS = {"python": read_python, "c": read_c, "c++": read_c, "fortran": read_fortran, "shell": read_shell}
_ORDER = ["main", "helper", "retired", "test", "vendored"]
_OTHER_BUILDS = {"configure.ac": "Autotools", "meson.build": "Meson", "SConstruct": "SCons", "fpm.toml": "fpm"}


def survey(path: Path) -> Profile:
    checkout, build = Checkout(path), Build()
    read_cmake(checkout, build)
    read_make(checkout, build)
    sources = _read_sources(checkout, build)
    programs = Programs(checkout, sources, build)
    commands = readme.read_commands(checkout, programs.by_name())
    front_page = "\n".join(checkout.text(path) for path in readme.documents(checkout)[:3] if is_readme(path))
    entries = programs.rank(commands, front_page)
    library = find_library(checkout, sources, entries, front_page)
    core = programs.files_of(library.path if library else entries[0].path) if library or entries else []
    live = [sources[path] for path in _live(programs, entries if library else entries[1:], core)]

    candidates = config_files.candidates(checkout)
    parameters = settle(live, candidates, python_leads=not entries or entries[0].language == "python")
    strings = {string for path in core or sources for string in sources[path].strings}
    outputs: dict[str, OutputFile] = {}
    for source in live:
        for output in source.outputs:
            outputs.setdefault(output.pattern, output)
    leading = programs.targets.get(entries[0].path) if entries else None
    first = (leading.system, leading.root) if leading else None
    build.targets.sort(
        key=lambda made: (made != leading, role(made.name) == "test", made.kind, role(made.path) != "main")
    )
    build.recipes.sort(key=lambda recipe: ((recipe.system, recipe.root) != first, role(recipe.path) != "main"))
    sizes = Counter(checkout.sources[source.path] for source in live if suffix(source.path) not in HEADERS)
    profile = Profile(
        root=str(checkout.root),
        name=checkout.root.name,
        languages=tuple(language for language, _ in sizes.most_common()),
        library=library,
        entry_points=tuple(entries),
        parameters=(*(options_of(library) if library else ()), *parameters),
        config_files=tuple(config_files.judge(candidates, parameters, strings, front_page)),
        outputs=tuple(outputs.values()),
        build_targets=tuple(build.targets),
        build_recipes=tuple(build.recipes),
        dependencies=tuple(find_dependencies(checkout, build.dependencies, live, set(core))),
        readme_commands=tuple(commands),
        fingerprint=identify(checkout),
    )
    gaps = [*_gaps(profile, checkout, sources), *build.gaps, *checkout.gaps[:50]]
    return profile.model_copy(update={"gaps": tuple(dict.fromkeys(gaps))})


def _read_sources(checkout: Checkout, build: Build) -> dict[str, SourceFacts]:
    """Read the source files, the code's own first, so that a limit cuts off the least telling."""
    paths = [path for path in checkout.sources if role(path) != "vendored" or path in build.named]
    paths.sort(key=lambda path: (_ORDER.index(role(path)), path not in build.named))
    if sum(role(path) == "main" for path in paths) > 20:  # the program is then not among the tests
        paths = [path for path in paths if role(path) != "test"]
    sources, budget = {}, MAX_PARSED
    for count, path in enumerate(paths):
        if budget < 0 or count >= MAX_SOURCES:
            checkout.gaps.insert(0, Gap(message=f"The tree is huge: {len(paths) - count} source files were not read."))
            break
        text, language = checkout.text(path), checkout.sources[path]
        if role(path) == "test" and (suffix(path) in HEADERS or not re.search(r"main|program", text, re.I)):
            continue
        budget -= len(text) * (3 if language == "python" else 1)
        if text:
            sources[path] = _READERS[language](path, text)
    return sources


def _live(programs: Programs, others: list[EntryPoint], core: list[str]) -> list[str]:
    """Return the files whose reads count: the main program's, then those of other programs and libraries."""
    live = [path for path in core if role(path) != "vendored"]
    for entry in others:
        if role(entry.path) == "main" and not programs.is_dead(entry.path):
            live += programs.files_of(entry.path)
    for path, source in programs.sources.items():
        packaged = f"{dirname(path)}/__init__.py" in programs.checkout.present and source.main is None
        if role(path) == "main" and (not core or packaged or (source.code and not programs.is_dead(path))):
            live.append(path)
    return list(dict.fromkeys(live))


def _gaps(profile: Profile, checkout: Checkout, sources: dict[str, SourceFacts]) -> Iterator[Gap]:
    compiled = [target for target in profile.build_targets if target.kind == "library"]
    if compiled and not profile.library and all(role(entry.path) != "main" for entry in profile.entry_points):
        message = f"It builds the library {compiled[0].name}, and no main program. Its functions are not listed."
        yield Gap(message=message, path=compiled[0].path, line=compiled[0].line)
    if profile.library and profile.library.is_compiled:
        yield Gap(message="The library is compiled: install it in a Python, and name that one when making the skill.")
    if not (profile.entry_points or profile.library):
        yield Gap(message="No program was found in Python, C, C++, Fortran or shell.")
    by_position = next((parameter for parameter in profile.parameters if parameter.reader == "position"), None)
    if not profile.parameters:
        yield Gap(message="No parameter was found: the source has none, or reads them in a way that is not recognised.")
    elif not (profile.config_files or by_position) and {"key", "namelist"} & {
        each.reader for each in profile.parameters
    }:
        yield Gap(message="The source reads keys, but no shipped file holds them.")
    if by_position:
        message = "Settings are read by their position in a file; their names are those of the variables."
        yield Gap(message=message, path=by_position.path, line=by_position.line)
    if not (profile.outputs or profile.library):
        yield Gap(message="No name of an output file was found: the code prints its results or is told where to write.")
    for rank, entry in enumerate(profile.entry_points[:10]):
        if rank == 0 and entry.language not in ("python", "shell") and entry.target is None:
            message = "No CMake or Make target was found that builds this program."
            yield Gap(message=message, path=entry.path, line=entry.line)
        if (error := sources[entry.path].syntax_error) and (rank == 0 or role(entry.path) == "main"):
            yield Gap(message=f"Python 3 cannot parse this script: {error[1]}", path=entry.path, line=error[0])
    runs = [command for command in profile.readme_commands if command.kind == "run"]
    if not (runs or profile.library):
        yield Gap(message="No document shows how to run the code.")
    names = {basename(path) for path in checkout.files} | {target.name for target in profile.build_targets}
    for command in runs:
        program = readme.program_of(command.command)
        if not command.entry_point and basename(program) not in names and " -m " not in command.command:
            message = f"The document runs {program}, which is neither in the checkout nor built from it."
            yield Gap(message=message, path=command.path, line=command.line)
    for name, system in _OTHER_BUILDS.items():
        if name in checkout.present:
            yield Gap(message=f"The build uses {system}, which the scan does not read.", path=name)
    if profile.fingerprint.no_commit:
        yield Gap(message=f"There is no commit id: {profile.fingerprint.no_commit}.")
