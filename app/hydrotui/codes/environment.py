"""The first tier checks that all is there that the run needs. A build is the one repair that hydrotui makes."""

import json
import os
import re
import shlex
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from hydrotui.codes.pack_schema import AppliedPack, MinimalRun
from hydrotui.codes.processes import CommandResult, code_environment, run_command
from hydrotui.codes.records import SkillRecord
from hydrotui.codes.sandbox_view import code_view, outward_links
from hydrotui.codes.scan.profile import BuildRecipe, Dependency, Profile
from hydrotui.codes.scratch import find_program, output_tail, python_of, scratch_copy
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.machine.sandbox import View, real, system_folders

BUILD_SECONDS = 1800.0

_PROBE_SECONDS = 120.0
_PROBE = """
import json, sys
found = {"python": "%d.%d.%d" % sys.version_info[:3]}
for name in sys.argv[1:]:
    try:
        from importlib.metadata import version
        found.setdefault(name, version(name).strip())  # None, and so an error, if its files cannot be read
    except Exception:
        try:
            found.setdefault(name, str(getattr(__import__(name), "__version__", "")))
        except Exception:
            pass
print("\\n" + json.dumps(found))
"""  # Python 2 runs this too
_LACKS = (
    (r"No module named '?([\w.]+)", "the Python module {} is missing"),
    (r"error while loading shared libraries: ([^:\s]+)", "the library {} is missing"),
    (r"Could NOT find (\w+.*)", "CMake cannot find {}"),
    (r'configuration file (?:provided by|for package)\s+"(\w+)"', "CMake cannot find a fitting {}"),
    (r"No CMAKE_(\w+)_COMPILER could be found", "there is no {} compiler"),
    (r"fatal error: (\S+): No such file", "the header {} is missing"),
    (r"cannot find -l([\w+-]+)", "the library lib{} is missing"),
    (r"([\w.+-]+): (?:command )?not found", "the program {} is missing"),
    (r"make(?:\[\d+\])?: ([\w.+-]+): No such file", "the program {} is missing"),
)


@dataclass
class EnvironmentReport:
    present: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)  # which no build mends
    unbuilt: list[str] = field(default_factory=list)  # which `builds` may mend
    warnings: list[str] = field(default_factory=list)
    builds: list[BuildRecipe] = field(default_factory=list)


def examine(
    record: SkillRecord, knowledge: AppliedPack, logs: Path, stop: threading.Event | None = None
) -> EnvironmentReport:
    profile, launch, found = record.profile(), record.launch, EnvironmentReport()
    run, view = knowledge.code.run, code_view(record, knowledge).widened(readable=[logs])
    if not launch.entry:
        found.blockers.append(launch.reason.rstrip("."))
        return found
    if launch.missing:
        table = "run.set" if launch.driver else "run.values"
        found.blockers.append(f"no value is known for the required {', '.join(launch.missing)}: set {table}")
    program = find_program(record)
    if launch.interpreter and program is None:
        found.blockers.append(f"the script {launch.program} is not in the checkout")
    elif launch.interpreter == "python":
        _examine_python(record, run, found, logs, view, stop)
    elif not launch.interpreter:
        _examine_built(record, program, found, logs, view)
    needed = [each for each in profile.dependencies if each.kind == "program" and each.path == launch.entry]
    for name in dict.fromkeys([*run.needs.programs, *(each.name for each in needed if each.required)]):
        if not shutil.which(name):
            (found.blockers if name in run.needs.programs else found.warnings).append(f"{name} is not on PATH")
    for pattern in run.needs.files:
        paths = (*record.source.glob(pattern), *record.checkout.glob(pattern))
        if any(path.is_dir() or (path.is_file() and path.stat().st_size) for path in paths):
            continue
        roots = [each.root for each in profile.build_targets if each.name == PurePosixPath(pattern).name]
        recipe = next((each for each in profile.build_recipes if each.root in roots and _holds(each, pattern)), None)
        (found.unbuilt if recipe else found.blockers).append(f"the file {pattern} is missing")
        found.builds += [recipe] if recipe and recipe not in found.builds else []
    return found


def build_lines(builds: list[BuildRecipe]) -> tuple[str, ...]:
    return tuple(
        shlex.join(command) + (f" (in {recipe.root}/)" if recipe.root != "." else "")
        for recipe in builds
        for command in recipe.commands
    )


def build(
    record: SkillRecord,
    builds: list[BuildRecipe],
    knowledge: AppliedPack,
    logs: Path,
    tell: Callable[[str], None],
    stop: threading.Event | None = None,
) -> None:
    """Build a new copy of the checkout, where `record.source` of a repaired record will find it."""
    copy, environment = record.folder / "built", code_environment(knowledge.code.run.inherit)
    view = code_view(record, knowledge).widened(writable=[copy])
    shutil.rmtree(copy, ignore_errors=True)
    scratch_copy(record.checkout, copy)
    for cache in list(copy.rglob("CMakeCache.txt")):  # it names the checkout, so a build would write there
        cache.unlink()
        shutil.rmtree(cache.with_name("CMakeFiles"), ignore_errors=True)
    steps = [(recipe, command) for recipe in builds for command in recipe.commands]
    for number, (recipe, command) in enumerate(steps, 1):
        tell(f"building: {shlex.join(command)}")
        log = logs / f"build-{number}"
        ran = run_command(
            command, copy / recipe.root, log, view, seconds=BUILD_SECONDS, environment=environment, stop=stop
        )
        if ran.fault():
            errors = re.findall(r".*\b[Ee]rror\b.*(?:\n +\S.*)?", ran.printed())
            cause = missing_dependency(ran) or (" ".join(errors[0].split())[:400] if errors else output_tail(ran))
            pinned = filter(_exact, _libraries(record.profile(), recipe))
            pins = "".join(f" It needs {_cited(each)}." for each in pinned)
            raise BlockedError(f"The build failed: `{shlex.join(command)}` {ran.fault()}: {cause}.{pins}")
    for link, target in outward_links(copy).items():  # a scratch copy follows them, outside the sandbox
        if not any(target.is_relative_to(real(place)) for place in (*view.readable, *system_folders())):
            link.unlink()


def missing_dependency(ran: CommandResult) -> str:
    """Return what a failed command says that the machine lacks."""
    printed = ran.printed()
    return next((text.format(found[1]) for pattern, text in _LACKS if (found := re.search(pattern, printed))), "")


def _examine_python(
    record: SkillRecord, run: MinimalRun, found: EnvironmentReport, logs: Path, view: View, stop: threading.Event | None
) -> None:
    """Check the code's Python and its modules. Those that only other scripts import are left out."""
    python, entry, profile = python_of(record), record.launch.entry, record.profile()
    wanted = [
        each
        for each in profile.dependencies
        if each.kind == "python" and each.required
        if each.path == entry or (each.version and PurePosixPath(each.path).parent in PurePosixPath(entry).parents)
    ]
    names = dict.fromkeys([*run.needs.modules, *(each.name for each in wanted)])
    ran = run_command([python, "-c", _PROBE, *names], logs, logs / "modules", view, seconds=_PROBE_SECONDS, stop=stop)
    try:
        versions = json.loads(ran.stdout.read_text(errors="replace").splitlines()[-1])
    except (ValueError, IndexError):
        found.blockers.append(f"{python} does not work as a Python: {ran.fault() or output_tail(ran)}")
        return
    found.present += [f"{name} {version}".strip() for name, version in versions.items()]
    if any(each.path == entry and not each.parses for each in profile.entry_points) and versions["python"] >= "3":
        found.blockers.append(f"{entry} is not valid Python 3: name a Python 2 with --python")
    for name in names:
        asked = [each for each in wanted if each.name == name]
        if name not in versions:
            where = _cited(max(asked, key=lambda each: bool(each.version))) if asked else name
            found.blockers.append(f"the Python module {where} is missing from {python}")
        else:
            found.blockers += filter(None, (_unmet(each, versions[name]) for each in asked))


def _examine_built(record: SkillRecord, program: Path | None, found: EnvironmentReport, logs: Path, view: View) -> None:
    launch, profile = record.launch, record.profile()
    if record.program:
        if program is None or not os.access(program, os.X_OK):
            found.blockers.append(f"{record.program} is not a program")
        found.present.append(record.program)
        found.warnings.append(f"Nothing shows that {record.program} was built from this checkout.")
        return
    targets = [each for each in profile.build_targets if each.name == launch.program or launch.entry in each.sources]
    recipes = [each for target in targets for each in profile.build_recipes if each.root == target.root]
    recipe = next(iter(recipes or [each for each in profile.build_recipes if _holds(each, launch.entry)]), None)
    unsure = []
    for each in _libraries(profile, recipe) if recipe else ():
        if version := _library_version(each.name, logs, view):
            unmet = _unmet(each, version)
            (found.blockers if _exact(each) or not program else found.warnings).extend(filter(None, [unmet]))
        elif _exact(each):
            unsure.append(f"it needs {_cited(each)}, which pkg-config does not find")
    if program is None:
        if recipe is None:
            found.blockers.append(f"{launch.program} is not built, and the scan found no build: give --program")
        else:
            found.unbuilt += [f"{launch.program} is not built", *unsure]
            found.builds.append(recipe)
        return
    found.present.append(f"{program.relative_to(record.source)}{', built by a repair' if record.repaired else ''}")
    sources = [record.source / name for name in (launch.entry, *(name for each in targets for name in each.sources))]
    if newer := [path for path in sources if path.is_file() and path.stat().st_mtime > program.stat().st_mtime + 60]:
        stale = f"{launch.program} is older than {newer[0].relative_to(record.source)}"
        if recipe:
            found.unbuilt.append(stale)
            found.builds.append(recipe)
        else:
            found.blockers.append(f"{stale}: build it again")


def _holds(recipe: BuildRecipe, path: str) -> bool:
    return PurePosixPath(path).is_relative_to(recipe.root)


def _libraries(profile: Profile, recipe: BuildRecipe) -> list[Dependency]:
    """Return the libraries that need a version, less those that only a nested project asks for."""
    nested = [each for each in profile.build_recipes if each.root != recipe.root and _holds(recipe, each.root)]
    return [
        each
        for each in profile.dependencies
        if each.kind == "library" and each.required and each.version and _holds(recipe, each.path)
        if not any(_holds(other, each.path) for other in nested)
    ]


def _library_version(name: str, logs: Path, view: View) -> str:
    questions = [["pkg-config", "--modversion", "--", each] for each in dict.fromkeys([name, name.lower()])]
    for command in (*questions, [f"{name.lower()}-config", "--version"]):
        if "/" not in command[0] and shutil.which(command[0]):
            ran = run_command(command, logs, logs / "version", view, seconds=_PROBE_SECONDS)
            if not ran.fault() and (version := re.search(r"\d+(\.\d+)*", ran.printed())):
                return version[0]
    return ""


def _unmet(dependency: Dependency, version: str) -> str:
    try:
        met = SpecifierSet(dependency.version or "").contains(Version(version), prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        met = not _exact(dependency) or dependency.version == f"=={version}"
    return "" if met else f"it needs {_cited(dependency)}, but {version or 'an unknown version'} is installed"


def _exact(dependency: Dependency) -> bool:
    return (dependency.version or "").startswith("==")


def _cited(dependency: Dependency) -> str:
    return f"{dependency.name}{dependency.version or ''} ({dependency.path}:{dependency.line})"
