"""Run a pack's pipe in a sandboxed process, which prints a line for each report, and last its result."""

import contextlib
import importlib
import os
import shlex
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from hydrotui.codes.processes import code_environment, run_command, tail
from hydrotui.codes.runs.folder import CodeRunPlan, PointResult
from hydrotui.codes.runs.outside import ConfirmedCode, NoCode, inherited
from hydrotui.codes.runs.planning import pipe_of
from hydrotui.codes.scratch import output_tail
from hydrotui.packs import shipped_folder
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import BlockedError, HydrotuiError
from hydrotui_engine.machine.cache import cache_folder
from hydrotui_engine.machine.sandbox import View
from hydrotui_engine.studies.definition.inputs import named_files
from hydrotui_engine.studies.handover import Handed, Handover
from hydrotui_engine.studies.storage.layout import LaunchFiles

_REPORT = "report: "


def run_pipe(
    plan: CodeRunPlan, launch: LaunchFiles, code: ConfirmedCode | None, place: Path, report: Callable[[str], None]
) -> PointResult:
    """Run the pipe with a kernel cache of its own, so that no pack can alter kernels that run unconfined."""
    assert plan.case is not None
    inputs = named_files(plan.case.model_dump() | plan.case.physics.model_dump(), place)
    data, cache = data_folder().absolute(), cache_folder("pipes")
    view = (code.view() if code else View(gpu=True)).widened(
        readable=[launch.plan, data, pipe_of(plan.skill)[0].folder.absolute(), *(path for _, path in inputs)],
        writable=[place, *([cache.absolute()] if cache else [])],
    )
    environment = code_environment(inherited(plan.skill) if code else ()) | {"HYDROTUI_DATA": str(data)}
    environment |= {"HYDROTUI_CACHE": str(cache.absolute())} if cache else {}
    told = ""

    def watch(stdout: Path) -> None:
        nonlocal told
        whole = tail(stdout).split("\n")[:-1]
        if (last := next((line for line in reversed(whole) if line.startswith(_REPORT)), "")) != told:
            report((told := last).removeprefix(_REPORT))

    command = [sys.executable, "-P", "-m", "hydrotui.codes.runs.piping", str(launch.folder), str(place)]
    log = launch.folder / "pipe"
    ran = run_command(command, place, log, view, seconds=float("inf"), environment=environment, watch=watch)
    with contextlib.suppress(ValidationError):
        return PointResult.model_validate_json(ran.stdout.read_bytes().rstrip().rpartition(b"\n")[2])
    raise BlockedError(f"The pipe {ran.fault() or 'gave no result'}: {output_tail(ran)}")


def _pipe(launch: LaunchFiles, place: Path, report: Callable[[str], None]) -> PointResult:
    """Call the pipe. The pack's folder is loaded as a package, so a user's copy of a pack runs its own files."""
    plan, name = CodeRunPlan.model_validate_json(launch.plan.read_bytes()), launch.folder.name
    assert plan.case is not None
    try:
        folder = pipe_of(plan.skill)[0].folder
        package = sys.modules["hydrotui_pack"] = types.ModuleType("hydrotui_pack")
        package.__path__ = [str(folder)]
        code = ConfirmedCode(plan.skill, plan.seconds, place) if plan.tiers else NoCode()
        handover = Handover(plan.case, code, place, report, has_code=bool(plan.tiers))
        handed = importlib.import_module("hydrotui_pack.pipe").pipe(handover)
        if not isinstance(handed, Handed):
            raise BlockedError(f"The function pipe returned {type(handed).__name__}, and must return a Handed.")
    except (HydrotuiError, OSError) as error:
        return PointResult(launch=name, failure=str(error))
    except Exception as error:  # a pack's pipe is anyone's code
        if isinstance(error, ImportError) and (error.name or "").startswith("hydrotui_engine"):
            return PointResult(launch=name, failure=_upgrade_step(folder, plan, error))
        traceback.print_exc()
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(str(folder))]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        failure = f"{type(error).__name__}: {error}{where}. See {launch.folder / 'pipe.err'}."
        return PointResult(launch=name, failure=failure)
    figure = handed.figure and os.path.relpath(handed.figure, place.parent)
    return PointResult(launch=name, columns=handed.columns, notes=handed.notes, figure=figure)


def _upgrade_step(folder: Path, plan: CodeRunPlan, error: ImportError) -> str:
    """Return the cause and the remedy for a pipe that imports what the engine does not have."""
    scripts = [path for path in shipped_folder(folder.name).glob("*.py") if b"hydrotui_engine" in path.read_bytes()]
    step = "Port it to hydrotui_engine and hydrotui_engine.studies.handover"
    if scripts:
        copy = shlex.join(["cp", *sorted(map(str, scripts)), str(folder)])
        step = f"Keep any edits of yours, and take the shipped pipe: {copy}"
    again = f" ; then: hydrotui skill validate {plan.skill} --confirm" if plan.tiers else ""
    return f"The pipe in {folder} imports from {error.name} what this hydrotui does not have. {step}{again}"


def main(launch: str, place: str) -> None:
    with os.fdopen(os.dup(1), "w", buffering=1, errors="replace") as told:
        os.dup2(2, 1)
        result = _pipe(LaunchFiles(Path(launch)), Path(place), lambda text: print(_REPORT + text, file=told))
        print(result.model_dump_json(), file=told)


if __name__ == "__main__":
    main(*sys.argv[1:])
