"""These functions start and stop the run that belongs to a folder."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.machine.files import write_json, write_text
from hydrotui_engine.machine.workers import check_workers, child_environment
from hydrotui_engine.studies.check import Place, study_warnings
from hydrotui_engine.studies.definition.settings import MAX_SHARDS, Slurm
from hydrotui_engine.studies.definition.study import Study
from hydrotui_engine.studies.folder import StudyFolder
from hydrotui_engine.studies.runner import slurm
from hydrotui_engine.studies.runner.validation import read_validation
from hydrotui_engine.studies.storage.claims import claim, claim_for_launcher, new_owner
from hydrotui_engine.studies.storage.layout import LaunchFiles, Layout
from hydrotui_engine.studies.storage.plan import Plan, PlannedVariant, make_plan, read_plan
from hydrotui_engine.studies.storage.progress import Process, Progress, copied_from, read_progress
from hydrotui_engine.studies.storage.sharding import Sharding, conclusion, launch_progress, read_sharding
from hydrotui_engine.studies.storage.status import LIVE_STATES, Status, tier
from hydrotui_engine.studies.storage.store import EventStore

LAUNCHER_COMMAND = (sys.executable, "-m", "hydrotui_engine.studies.runner.launcher")
_GRACE_SECONDS = 3.0
_REMOTE_GRACE_SECONDS = 70.0  # a network file system may take a minute to show the request


@dataclass(frozen=True)
class _Survey:
    """A survey describes a folder as a launch finds it."""

    layout: Layout
    last: LaunchFiles | None
    plan: Plan  # of the launch to come
    unchanged: bool  # the last launch had this plan, launcher keys apart
    live: bool

    @property
    def next(self) -> LaunchFiles:
        return self.layout.launch_after(self.last)


def launch(
    study: Study, out: Path | str, workers: int | None = None, on: Place = "local", *, tiers_only: bool = False
) -> StudyFolder:
    """Start or resume the study in a process of its own, or in Slurm jobs, which outlive this process.

    If the same study is running there already, this only attaches to it. `tiers_only` stops before the production.
    """
    check_workers(workers)
    if tiers_only and on != "local":
        raise InputError("The tiers alone run only on this machine. In Slurm's jobs they come before the production.")
    settings = slurm.slurm_settings(study.launcher.slurm) if on == "slurm" else None
    if settings:
        slurm.require_slurm()
    warnings = study_warnings(study)
    while True:
        found = _survey(study, out, workers, warnings, tiers_only)
        if found.live or (_submit(found, study, settings) if settings else _start(found, study)):
            return StudyFolder(out)


def run(
    study: Study,
    out: Path | str,
    workers: int | None = None,
    on_status: Callable[[Status], None] = lambda status: None,
    on: Place = "local",
) -> Status:
    """Launch the study and wait for its end. KeyboardInterrupt cancels it, and is raised again."""
    folder = launch(study, out, workers, on)
    try:
        for status in folder.follow():
            on_status(status)
    except KeyboardInterrupt:
        cancel(out)
        raise
    return status


def run_shard(study: Study, out: Path | str, shard: int, of: int, workers: int | None = None) -> bool:
    """Run one of `of` equal parts of the study, reporting on stderr. Whether that part is done.

    The parts may run in any order, or at once on many hosts. KeyboardInterrupt stops this part alone.
    """
    check_workers(workers)
    if not 1 <= shard <= of <= MAX_SHARDS:
        raise InputError(f"There is no shard {shard} of {of}. Count from 1, to at most {MAX_SHARDS}.")
    files = _join(study, out, of)
    if files is None:
        return True
    order = os.fsencode(f"{files.folder}\0{shard}\0{workers or study.launcher.workers or 0}")
    with subprocess.Popen(LAUNCHER_COMMAND, stdin=subprocess.PIPE, stdout=2, env=child_environment()) as child:
        try:
            child.communicate(order)
        except KeyboardInterrupt:
            child.terminate()
            child.wait()
            raise
    return child.returncode == 0


def cancel(out: Path | str) -> Status:
    """Stop every process and job of the folder's run. Finished events are kept.

    A copy of a folder has no processes or jobs: those that it names are the original's.
    """
    folder = StudyFolder(out)
    last = folder.last_launch()
    sharding = read_sharding(last)
    if not conclusion(last) if sharding else read_progress(last)[1]:
        last.cancel_request.touch()
    if sharding and sharding.job_name and not copied_from(last):
        slurm.cancel_jobs(sharding.job_name)
    asked = time.monotonic()
    for part in last.attempts().values() if sharding else [last]:
        progress, launcher = read_progress(part)
        if launcher:
            deadline = asked + (_GRACE_SECONDS if launcher.is_local else _REMOTE_GRACE_SECONDS)
            while read_progress(part)[1] and time.monotonic() < deadline:
                time.sleep(0.05)
            if launcher.is_local and not sharding:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(launcher.pid, signal.SIGKILL)  # it leads a group of its own, probes and all
            _kill((launcher,))
        _kill(progress.workers)
    return folder.status()


def _survey(
    study: Study, out: Path | str, workers: int | None, warnings: Sequence[str], tiers_only: bool = False
) -> _Survey:
    layout = Layout(Path(out).absolute())

    def settled(variant: PlannedVariant) -> bool:
        """Return whether the variant was validated. One that never was may be mended in place."""
        return read_validation(layout.variant(variant.folder)).passed

    last = layout.last_launch()
    if last is None and (names := layout.names_in_use()) and not layout.last_launch():
        raise InputError(f"{out} is not a study's folder, and a run would overwrite its {names[0]}. Name a new folder.")
    last_plan = read_plan(last) if last else None
    progress, launcher = launch_progress(last) if last else (Progress(state="stopped"), None)
    plan = make_plan(study, warnings, last_plan, settled).model_copy(update={"tiers_only": tiers_only})
    unchanged = last_plan is not None and plan.model_copy(update={"launcher": last_plan.launcher}) == last_plan
    live = progress.state in LIVE_STATES
    if live and not unchanged:
        where = f"process {launcher.pid} on {launcher.host}" if launcher else progress.message
        raise HydrotuiError(f"{out} is running with other settings ({where}). Wait for it to end, or cancel it first.")
    if workers:
        plan = plan.model_copy(update={"launcher": plan.launcher.model_copy(update={"workers": workers})})
    if not live:
        _kill(progress.workers)
    return _Survey(layout, last, plan, unchanged, live)


def _kill(processes: tuple[Process, ...]) -> None:
    for process in processes:
        deadline = time.monotonic() + _GRACE_SECONDS
        while (found := process.find()) and time.monotonic() < deadline:
            with contextlib.suppress(psutil.Error):
                found.kill()
            time.sleep(0.02)


def _start(found: _Survey, study: Study) -> bool:
    """Start a launcher, and return whether the next launch is ours."""
    return claim_for_launcher(found.next, LAUNCHER_COMMAND, child_environment(), partial(found.plan.write, study))


def _divide(found: _Survey, study: Study, sharding: Sharding) -> bool:
    """Claim the next launch for shards, each of which brings its own launcher. Return whether it is ours."""

    def fill(draft: LaunchFiles) -> None:
        found.plan.write(study, draft)
        write_json(draft.owner, new_owner(os.getpid()))
        write_json(draft.sharding, sharding)

    return claim(found.next, fill)


def _submit(found: _Survey, study: Study, settings: Slurm) -> bool:
    """Submit jobs that divide what is missing now, and return whether the next launch is ours."""
    plan, files, name = found.plan, found.next, slurm.new_job_name()
    folders = {variant.folder: found.layout.variant(variant.folder) for variant in plan.variants}
    gaps = {folder: EventStore(each).missing(plan.events) for folder, each in folders.items()}
    sharding = Sharding(
        count=max(1, min(settings.jobs, max(sum(map(len, each)) for each in gaps.values()) * len(gaps))),
        gaps={folder: tuple((gap.start, gap.stop) for gap in each) for folder, each in gaps.items()},
        job_name=name,
        gpus=settings.gpus > 0,
    )
    if not _divide(found, study, sharding):
        return False
    prepare_first = sharding.count > 1 and not all(read_validation(each).passed for each in folders.values())
    try:
        slurm.submit(files, name, settings, LAUNCHER_COMMAND, sharding.count, prepare_first)
    except HydrotuiError as error:
        blocked = tier(1, "blocked", str(error))
        write_json(files.progress, Progress(state="blocked", message=str(error), environment=blocked))
        raise
    finally:
        write_text(files.submitted, "")
    return True


def _join(study: Study, out: Path | str, count: int) -> LaunchFiles | None:
    """Return the launch that all shards of one study and count share. None if the study is done."""
    warnings = study_warnings(study)
    while True:
        found = _survey(study, out, None, warnings)
        gaps = {variant.folder: ((0, found.plan.events),) for variant in found.plan.variants}
        sharding, last = Sharding(count=count, gaps=gaps), found.last
        if last and found.unchanged:
            if read_sharding(last) == sharding and not conclusion(last) and not last.cancel_request.exists():
                return last
            stores = (EventStore(found.layout.variant(folder)) for folder in gaps)
            if StudyFolder(out).status().state == "done" and not any(store.damaged() for store in stores):
                return None
        if found.live and last and read_sharding(last) != sharding:
            raise HydrotuiError(f"{out} is running, and not as {count} shards. Wait for it to end, or cancel it first.")
        if found.live:  # cancelled, and about to end
            time.sleep(0.5)
        elif _divide(found, study, sharding):
            return found.next
