"""Divide a launch's events among jobs, and tell where the jobs stand together."""

from hydrotui_engine.machine.files import read_json
from hydrotui_engine.studies.runner.slurm import queued_jobs
from hydrotui_engine.studies.storage.layout import LaunchFiles
from hydrotui_engine.studies.storage.progress import Process, Progress, copied_from, read_progress
from hydrotui_engine.studies.storage.status import LIVE_STATES, RESUME, Frozen, State

_MAX_NAMED = 8


class Sharding(Frozen):
    """This divides a launch. Shards count from 1, and number 0 is a job that only tunes and validates."""

    count: int
    gaps: dict[str, tuple[tuple[int, int], ...]]  # the events to divide, as (start, stop), by variant's folder
    job_name: str | None = None  # in Slurm; None where the user starts the shards
    gpus: bool = False  # the jobs ask for some, so the CPU is no fallback

    def spans(self, shard: int) -> dict[str, range]:
        """Give a shard an equal part of each variant's gaps. Parts rotate, so that many short variants spread too."""
        spans = {}
        for place, (folder, gaps) in enumerate(self.gaps.items()):
            part, events = (shard - 1 + place) % self.count, sum(stop - start for start, stop in gaps)
            spans[folder] = range(*(_nth(gaps, events * edge // self.count) for edge in (part, part + 1)))
        return spans


def _nth(gaps: tuple[tuple[int, int], ...], place: int) -> int:
    for start, stop in gaps:
        if place < stop - start:
            return start + place
        place -= stop - start
    return gaps[-1][1] if gaps else 0


def read_sharding(launch: LaunchFiles) -> Sharding | None:
    return read_json(launch.sharding, Sharding)


def conclusion(launch: LaunchFiles) -> Progress | None:
    """Return how a divided launch ended. Only the job that ends it writes the launch's own progress."""
    return read_json(launch.progress, Progress)


def launch_progress(launch: LaunchFiles) -> tuple[Progress, Process | None]:
    """Return the true state of any launch, and one of its launchers while any runs."""
    sharding = read_sharding(launch)
    if sharding is None:
        return read_progress(launch)
    progress, launcher = _together(launch, sharding)
    if launcher or conclusion(launch) or launch.cancel_request.exists() or not sharding.job_name:
        return progress, launcher
    if original := copied_from(launch):  # the jobs are not its own
        message = f"This is a copy of {original}. {RESUME}"
        return progress.model_copy(update={"state": "stopped", "message": message}), None
    waiting = _waiting(launch, sharding, sharding.job_name)
    progress, launcher = _together(launch, sharding)  # a job may have come, or gone, while Slurm was asked
    if waiting and not launcher and not conclusion(launch):
        return progress.model_copy(update={"state": "queued", "message": waiting}), None
    return progress, launcher


def _waiting(launch: LaunchFiles, sharding: Sharding, name: str) -> str | None:
    """Return what is still to come from Slurm."""
    if not launch.submitted.exists() and read_progress(launch)[1]:
        return "submitting the jobs"
    jobs = queued_jobs(name)
    if jobs is None and len(launch.attempts().keys() - {0}) < sharding.count:
        return f"submitted to Slurm as {name}; squeue does not answer here, so the jobs may be gone"
    return f"in Slurm as {name}: " + ", ".join(f"{jobs[state]} {state}" for state in sorted(jobs)) if jobs else None


def _together(launch: LaunchFiles, sharding: Sharding) -> tuple[Progress, Process | None]:
    if ended := conclusion(launch):
        return ended, None
    attempts = launch.attempts()
    reports = {number: read_progress(attempt) for number, attempt in attempts.items()}
    if ended := conclusion(launch):
        return ended, None
    live = [(progress, launcher) for progress, launcher in reports.values() if launcher]
    prepared = read_json(launch.prepared, Progress)
    preparing = (progress for progress, _ in (*live, *reports.values()) if progress.environment.outcome != "pending")
    shown = prepared or next(preparing, Progress())
    state: State
    if not live:
        finished = {number for number, attempt in attempts.items() if attempt.produced.exists()}
        state, message = _standstill(launch, sharding, {number: reports[number][0] for number in reports}, finished)
    elif prepared:
        state, message = "running", f"{len(live)} of {sharding.count} shards at work"
    else:
        state, message = "validating", shown.message
    rates = [progress.events_per_second for progress, _ in live if progress.events_per_second]
    workers = tuple(worker for progress, _ in live for worker in progress.workers)
    news = {"state": state, "message": message, "workers": workers, "events_per_second": sum(rates) or None}
    hung = tuple(warning for progress, _ in live for warning in progress.warnings)
    return shown.model_copy(update=news | {"warnings": hung}), live[0][1] if live else None


def _standstill(
    launch: LaunchFiles, sharding: Sharding, reports: dict[int, Progress], finished: set[int]
) -> tuple[State, str]:
    """Return why no job is at work, though the study has not ended."""
    if launch.cancel_request.exists():
        return "stopped", f"Cancelled. {RESUME}"
    for number, progress in reports.items():
        if progress.state not in (*LIVE_STATES, "done", "stopped"):
            return progress.state, (f"Shard {number}: " if number else "") + progress.message
    left = [str(number) for number in range(1, sharding.count + 1) if number not in finished]
    if not left:
        return "stopped", f"Every shard has run its events, but the results were not written. {RESUME}"
    named = ", ".join(left[:_MAX_NAMED]) + (f" and {len(left) - _MAX_NAMED} more" if len(left) > _MAX_NAMED else "")
    unfinished = f"Shard {named} has" if len(left) == 1 else f"Shards {named} have"
    if sharding.job_name:
        return "stopped", (
            f"{unfinished} not finished, and Slurm has ended the jobs (the logs in {launch.folder} say why). {RESUME}"
        )
    return "stopped", f"{unfinished} not finished, of {sharding.count}, and none is at work. Run or await them."
