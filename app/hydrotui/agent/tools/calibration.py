"""These tools calibrate the session's study in the background, and ask its emulator."""

import asyncio
from pathlib import Path
from typing import Literal

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, Toolbox
from hydrotui.agent.runs.calibrating import Calibrations, progress_text
from hydrotui.agent.runs.costs import design_text
from hydrotui.agent.safety.paths import allowed_path
from hydrotui.agent.safety.study_files import reads_study_files
from hydrotui.agent.threads import uninterrupted
from hydrotui.agent.tools.run import Where, afford, approve_slurm_setup
from hydrotui.sessions.events import CalibrationSeen, EmulatorAsked
from hydrotui.sessions.workspace import RUNS, make_ignored
from hydrotui_engine.calibration import background, wording
from hydrotui_engine.calibration.layout import CalibrationFiles
from hydrotui_engine.calibration.outcome import Outcome
from hydrotui_engine.calibration.trained import read_emulator
from hydrotui_engine.calibration.what_if import changes_in
from hydrotui_engine.calibration.what_if import what_if as emulate
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.files import read_json
from hydrotui_engine.studies.runner.slurm import require_slurm

TOOLS = Toolbox("calibration")
_MAX_ROWS = 60


class Calibrating(Where):
    action: Literal["start", "status", "wait", "cancel"] = Field(
        "start", description="start also resumes, and returns at once; wait returns when it has ended"
    )


class WhatIf(Arguments):
    set: list[str] = Field([], description="KEY=VALUE for parameters; the rest stay at the best point")
    observables: list[str] = Field([], description="Empty means all")
    emulator: str = Field("", description="A calibration's folder or its emulator.json; by default the session's")


@reads_study_files
async def _start(context: Context, given: Calibrating) -> Output:
    session, calibrations = context.session, context.runs.calibrations
    if given.on == "slurm":
        require_slurm()
    await context.runs.refuse_if_busy()
    if await calibrations.is_running():
        raise BlockedError(f"{calibrations.latest()} is running. Wait for it to end, or cancel it first.")
    await calibrations.wait()
    await uninterrupted(session.keep_users_edits)
    new = await asyncio.to_thread(calibrations.propose, given.on)
    folder, study = new.folder, new.procedure.calibration.study
    afford(context, new.cost.seconds)
    where = folder + (" as Slurm jobs" if given.on == "slurm" else "")
    await context.approve(f"Calibrate {study.name} in {where}?\n{new.text()}\n{design_text(study)}", "launch")
    await approve_slurm_setup(context, study, given.on)
    left = context.budget.compute_seconds_left
    session.record(CalibrationSeen(folder=folder))  # first, so that a kill cannot leave one that the session lacks
    make_ignored(session.folder / RUNS)
    try:
        await uninterrupted(lambda: background.start(new.procedure, given.on, left))
    finally:
        calibrations.attach()
    context.budget.spend_compute(new.cost.seconds)
    return Output(f"started {folder}", f"Started {folder}, which goes on in the background.\n{new.text()}")


def _status(calibrations: Calibrations, folder: str, progress: background.Progress) -> Output:
    files = calibrations.files(folder)
    if progress.state != "done" or not (outcome := read_json(files.outcome, Outcome)):
        return Output(f"{folder} {progress.state}", f"{folder} {progress.state}: {progress_text(progress)}")
    tables = (*wording.parameter_rows(outcome), *wording.score_rows(outcome, by_observable=True))
    rows = [wording.verdict(outcome), *map(str, outcome.checks), *map(" | ".join, tables)]
    rows += [f"note: {each}" for each in outcome.notes]
    rows.append(f'The report is {folder}/{files.report.name}. A study takes the fit with tune = "{folder}/tune.toml".')
    summary = f"{folder} done, {'valid' if outcome.valid else 'not valid'}"
    return Output(summary, "\n".join(rows), figures=calibrations.figures(folder))


@TOOLS.tool(
    "Fit the study's [calibration] parameters to measured data: design, emulator, posterior, a direct run at the "
    "best point, a report and a tune. Each variant is a system; see describe_keys. The user approves the cost.",
    rerun=None,
)
async def calibrate(context: Context, given: Calibrating) -> Output:
    if given.action == "start":
        return await _start(context, given)
    calibrations = context.runs.calibrations
    if (folder := calibrations.latest()) is None:
        raise InputError("This session has no calibration. Give the study a [calibration] table, and start one.")
    if given.action == "cancel":
        await calibrations.cancel(folder)
    if given.action == "wait":
        await context.inbox.wait_for(calibrations.wait(), "The calibration goes on.")
    progress = await asyncio.to_thread(background.read_progress, calibrations.files(folder))
    if progress is None:
        raise InputError(f"{folder} is not here, as in a copy of a session. Calibrate again.")
    if progress.state != "running":
        await calibrations.wait()  # so that the journal has its end before this result
    return await asyncio.to_thread(_status, calibrations, folder, progress)


@TOOLS.tool(
    "Ask a calibration's emulator for the observables at other parameters, at once and with its errors. The numbers "
    "are emulated: say so wherever you quote them.",
    rerun=None,
)
async def what_if(context: Context, given: WhatIf) -> Output:
    asked = context.session.last(EmulatorAsked)
    name = given.emulator or context.runs.calibrations.latest() or (asked and asked.emulator)
    if not name:
        raise InputError("This session has no emulator. Calibrate first, or name a calibration's folder.")
    if allowed_path(context, name, write=False).is_dir():
        name = str(CalibrationFiles(Path(name)).emulator)
    path = allowed_path(context, name, write=False)
    answer = await asyncio.to_thread(lambda: emulate(read_emulator(path), changes_in(given.set), given.observables))
    context.session.record(EmulatorAsked(emulator=name, parameters=answer.parameters))
    header, *rows = answer.rows
    more = [f"... and {len(rows) - _MAX_ROWS} more emulated points. Name observables to see them."]
    lines = [*answer.heading, *map(" | ".join, (header, *rows[:_MAX_ROWS])), *(more if rows[_MAX_ROWS:] else [])]
    return Output(f"{len(rows)} emulated points", "\n".join(lines))
