"""Run one job of a divided launch. The first to come tunes and validates for all, and the last writes the results."""

import os
import time
from collections.abc import Sequence
from typing import cast

from hydrotui_engine.machine.backends import BackendChoice
from hydrotui_engine.machine.files import read_json, write_json, write_text
from hydrotui_engine.studies.runner.driver import Driver
from hydrotui_engine.studies.runner.outputs import write_validation_report
from hydrotui_engine.studies.runner.production import missing_within
from hydrotui_engine.studies.runner.validation import read_validation
from hydrotui_engine.studies.storage.claims import claim, new_owner
from hydrotui_engine.studies.storage.layout import LaunchFiles, NumberedFolders
from hydrotui_engine.studies.storage.plan import PlannedVariant
from hydrotui_engine.studies.storage.progress import Progress, read_progress
from hydrotui_engine.studies.storage.sharding import conclusion, read_sharding
from hydrotui_engine.studies.storage.status import RESUME, State
from hydrotui_engine.studies.storage.store import EventStore

_POLL_SECONDS = 0.5


class Shard(Driver):
    _TICK_SECONDS = 1.0  # a thousand jobs may be reporting to one file server

    def __init__(self, files: LaunchFiles, worker_command: Sequence[str], number: int, workers: int) -> None:
        """Wait until any earlier attempt at this shard, as before a pre-emption, has ended."""
        super().__init__(files, worker_command)
        sharding = read_sharding(files)
        assert sharding is not None
        self._sharding, self._number, self._workers = sharding, number, workers or self._workers
        self._concludes = False
        self._ending = "stopped", f"This job was cancelled or ran out of time. {RESUME}"
        attempts = self._launch.attempts_at(number)
        while True:
            last = attempts.last()
            if last and read_progress(last)[1]:
                time.sleep(_POLL_SECONDS)
            elif claim(attempts.after(last), lambda draft: write_json(draft.owner, new_owner(os.getpid()))):
                self._own = attempts.after(last)
                return

    def _must_stop(self) -> bool:
        return super()._must_stop() or self._launch.attempts_at(self._number).last() != self._own

    def _begin(self) -> None:
        """Do nothing: the job that prepares clears the folder for all."""

    def _end(self, last: Progress) -> None:
        if self._concludes and last.state != "stopped":
            self._write_report(last)
            write_json(self._launch.progress, last)
        write_json(self._own.progress, last)

    def _run(self) -> tuple[State, str]:
        if self._concludes:  # again, after a damaged record
            return self._finish()
        self._report(message="waiting for the tiers, which another job runs")
        while not (prepared := read_json(self._launch.prepared, Progress)):
            if ended := conclusion(self._launch):
                return ended.state, ended.message
            if not self._take(self._launch.duty("prepare")):
                time.sleep(_POLL_SECONDS)
            elif not conclusion(self._launch) and not self._launch.prepared.exists() and not self._prepare():
                return self._finish()
        self._report(environment=prepared.environment, backend=prepared.backend, device=prepared.device)
        if self._number:
            self._produce_missing(self._sharding.spans(self._number))
            write_text(self._own.produced, "")
            if self._is_last() and self._take(self._launch.duty("finish")) and not conclusion(self._launch):
                return self._finish()
        if self._pool:
            self._pool.dismiss()
            self._pool.wait()
        share = f"Shard {self._number} of {self._sharding.count} has run its events."
        return "done", share if self._number else "The tiers have passed."

    def _prepare(self) -> bool:
        """Validate what has not passed on this back end, and tell whether any variant may go on."""
        super()._begin()
        variants = self._plan.variants
        self._forget_tiers([each for each in variants if not read_validation(self._files(each)).passed])
        pool = self._start_workers(self._tasks(list(variants)))
        new = [each for each in variants if not self._passed_here(each)]
        self._forget_tiers(new)
        self._run_tiers(pool, new)
        if not self._passed():
            return False
        write_validation_report(self._folder.status(self._progress), self._layout)
        write_json(self._launch.prepared, self._progress)
        return True

    def _passed_here(self, variant: PlannedVariant) -> bool:
        """Tell whether a variant has passed its validation, with a first event from the back end now in use."""
        files = self._files(variant)
        made_here = (each["backend"] == self._progress.backend for each in EventStore(files).makers(1))
        return read_validation(files).passed and any(made_here)

    def _produce_missing(self, spans: dict[str, range]) -> None:
        tasks = sum(len(gap) for each in self._passed() for gap in self._missing(each, spans))
        if tasks:
            self._produce(self._pool or self._start_workers(tasks), spans)

    def _is_last(self) -> bool:
        """Tell whether all jobs have ended. Each marks its own end before it looks, so at least one finds that."""
        attempts = {number: attempt for number, attempt in self._launch.attempts().items() if number}
        unfinished = [attempt for attempt in attempts.values() if not attempt.produced.exists()]
        if len(attempts) == self._sharding.count and not unfinished:
            return True
        at_work = any(read_progress(attempt)[1] for attempt in unfinished)
        return not at_work and not any(self._missing(each, self._everything()) for each in self._passed())

    def _finish(self) -> tuple[State, str]:
        self._concludes = True
        for variant in self._plan.variants:
            EventStore(self._files(variant)).clear_leftovers()
        if any(self._missing(each, self._everything()) for each in self._passed()):  # those of a damaged record
            self._release_workers()
            self._produce_missing(self._everything())
        if self._pool:
            self._pool.dismiss()
        return self._conclude()

    def _backend(self) -> BackendChoice:
        """Choose the back end. Production runs on the one that passed the tiers, or not at all."""
        if self._progress.backend:
            return cast(BackendChoice, self._progress.backend)
        if self._sharding.job_name and self._plan.backend == "auto":  # a GPU that was not asked for is someone else's
            return "cuda" if self._sharding.gpus else "cpu"
        return self._plan.backend

    def _take(self, duty: NumberedFolders) -> bool:
        """Try to take a duty, and tell whether it is ours. It passes on from a job that has died."""
        last, ours = duty.last(), str(self._own.folder.relative_to(self._launch.folder))
        holder = last.holder.read_text() if last else None
        if holder == ours:
            return True
        if holder and read_progress(LaunchFiles(self._launch.folder / holder))[1]:
            return False
        return claim(duty.after(last), lambda draft: write_text(draft.holder, ours))

    def _missing(self, variant: PlannedVariant, spans: dict[str, range]) -> list[range]:
        return missing_within(self._files(variant), spans[variant.folder])
