"""The driver takes one launch through tuning, validation, production and results."""

import contextlib
import functools
import threading
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hydrotui_engine.errors import BlockedError, HydrotuiError
from hydrotui_engine.machine import backends
from hydrotui_engine.machine.files import read_json, write_json, write_text
from hydrotui_engine.machine.workers import worker_environments
from hydrotui_engine.studies.estimate import worker_bytes
from hydrotui_engine.studies.folder import StudyFolder
from hydrotui_engine.studies.runner.input_checks import PlannedInputs
from hydrotui_engine.studies.runner.outputs import remove_results, write_results, write_validation_report
from hydrotui_engine.studies.runner.pool import Pool, in_threads
from hydrotui_engine.studies.runner.production import Production
from hydrotui_engine.studies.runner.stalls import Stalls
from hydrotui_engine.studies.runner.tasks import ProduceAndDraw, VariantJob, device_info
from hydrotui_engine.studies.runner.tuning import MIN_EVENTS, Tuning, TuningError, tune
from hydrotui_engine.studies.runner.validation import VALIDATION_EVENTS, TierLog, read_validation, validate
from hydrotui_engine.studies.storage.layout import LaunchFiles, Layout, VariantFiles, log
from hydrotui_engine.studies.storage.plan import PlannedVariant, read_plan
from hydrotui_engine.studies.storage.progress import HEARTBEAT_SECONDS, Progress, free_room, occasionally, reserve_room
from hydrotui_engine.studies.storage.records import DamagedRecordError
from hydrotui_engine.studies.storage.status import RESUME, State, tier
from hydrotui_engine.studies.storage.store import EventStore


class Driver:
    _TICK_SECONDS = 0.2

    def __init__(self, files: LaunchFiles, worker_command: Sequence[str]) -> None:
        self._launch, self._worker_command = files, worker_command
        self._own = files  # where this process reports
        self._layout = Layout(files.folder.parent.parent)
        self._folder = StudyFolder(self._layout.root)
        self._plan = read_plan(files)
        self._workers = self._plan.launcher.workers
        self._progress = Progress()
        self._pool: Pool | None = None
        self._production: Production | None = None
        self._stalls = Stalls()
        self._ending: tuple[State, str] = ("stopped", f"Cancelled. {RESUME}")
        self.interrupted = False

    def run(self) -> State:
        """Do the work in a thread, while this one reports on it and watches for a request to cancel."""
        reserve_room(self._own)
        cut_short = self._ending
        work = threading.Thread(target=self._work, daemon=True)
        if not self._must_stop():
            work.start()
        told, when = None, 0.0
        while work.is_alive() and not self._must_stop():
            progress = self._snapshot()
            if progress != told or time.monotonic() - when > HEARTBEAT_SECONDS:
                with contextlib.suppress(OSError):  # the work meets a full disk too, and names it
                    write_json(self._own.progress, progress, durable=False)
                told, when = progress, time.monotonic()
            work.join(self._TICK_SECONDS)
        state, message = self._ending  # before the workers are killed, which the work takes for an error
        if self.interrupted and state != "done":  # a scheduler signals the workers and probes too
            state, message = cut_short
        if self._pool:
            self._pool.kill()
        free_room(self._own)
        log(f"{state}: {message}")
        self._end(self._snapshot().model_copy(update={"state": state, "message": message}))
        return state

    def _begin(self) -> None:
        remove_results(self._layout)
        write_text(self._layout.study_file, self._launch.study_file.read_text(encoding="utf-8"))
        for variant in self._plan.variants:
            EventStore(self._files(variant)).clear_leftovers()

    def _end(self, last: Progress) -> None:
        self._write_report(last)
        write_json(self._launch.progress, last)

    def _write_report(self, last: Progress) -> None:
        with contextlib.suppress(OSError, HydrotuiError):
            write_validation_report(self._folder.status(last), self._layout)

    def _must_stop(self) -> bool:
        """Return whether the run was cancelled, its folder is gone, or another launch has taken this one for dead."""
        asked = self.interrupted or self._launch.cancel_request.exists()
        return asked or self._layout.last_launch() != self._launch

    def _snapshot(self) -> Progress:
        rate = self._production.events_per_second if self._production else None
        workers = self._pool.processes if self._pool else ()
        hung = self._stalls.warnings(self._pool.busy if self._pool else ())
        return self._progress.model_copy(update={"workers": workers, "events_per_second": rate, "warnings": hung})

    def _report(self, **news: Any) -> None:
        if news.get("message", self._progress.message) != self._progress.message:
            log(news["message"])
        self._progress = self._progress.model_copy(update=news)

    def _work(self) -> None:
        try:
            self._begin()
            self._ending = self._run_until_sound()
            return
        except BlockedError as error:
            ending: tuple[State, str] = "blocked", str(error)
        except HydrotuiError as error:
            ending = "failed", str(error)
        except OSError as error:
            ending = "failed", f"{error.filename or self._layout.root}: {error.strerror or error}. {RESUME}"
        except Exception as error:
            traceback.print_exc()
            ending = "failed", f"Unforeseen error: {error!r}. The log is {self._own.log}."
        if self._progress.environment.outcome == "running":
            self._report(environment=tier(1, "blocked" if ending[0] == "blocked" else "failed", ending[1]))
        self._ending = ending

    def _run_until_sound(self) -> tuple[State, str]:
        """Run the study. A record that turns out to be damaged is set aside, and its events are made again."""
        set_aside: set[Path] = set()
        while True:
            try:
                return self._run()
            except DamagedRecordError as error:
                if error.path in set_aside:
                    raise
                log(str(error))
                set_aside.add(error.path)
                error.path.replace(error.path.with_suffix(".damaged"))
                self._release_workers()

    def _release_workers(self) -> None:
        if self._pool:
            self._pool.kill()
        self._pool = None

    def _run(self) -> tuple[State, str]:
        new = [variant for variant in self._plan.variants if not read_validation(self._files(variant)).passed]
        if tasks := self._tasks(new):
            self._forget_tiers(new)
            pool = self._start_workers(tasks)
            self._run_tiers(pool, new)
            if self._passed() and not self._plan.tiers_only:
                self._report(state="running", message="running events")
                write_validation_report(self._folder.status(self._progress), self._layout)
            self._produce(pool, self._everything())
        else:
            self._report_earlier_environment()
        return self._conclude()

    def _tasks(self, new: list[PlannedVariant]) -> int:
        """Return how many workers could be busy at once."""
        wanted = min(VALIDATION_EVENTS, self._plan.events) if self._plan.tiers_only else self._plan.events
        gaps = (EventStore(self._files(variant)).missing(wanted) for variant in self._plan.variants)
        return max(sum(len(gap) for each in gaps for gap in each), len(new), MIN_EVENTS * len(self._untuned(new)))

    def _forget_tiers(self, variants: list[PlannedVariant]) -> None:
        for variant in variants:
            self._files(variant).validation.unlink(missing_ok=True)

    def _run_tiers(self, pool: Pool, new: list[PlannedVariant]) -> None:
        self._report(state="validating", message="tuning the normalisation")
        in_threads(functools.partial(self._tune, pool), self._untuned(new), pool.size)
        self._report(message="validating")
        ready = [each for each in new if not each.tuned_on or self._files(each).tuning.exists()]
        at_once = min(VALIDATION_EVENTS, max(1, pool.size // max(1, len(ready))))
        in_threads(functools.partial(self._validate, pool, at_once), ready, pool.size)

    def _conclude(self) -> tuple[State, str]:
        self._report(message="computing the results")
        for variant in self._plan.variants:
            EventStore(self._files(variant)).merge()
        ending = self._verdict()
        last = self._progress.model_copy(update={"state": ending[0], "message": ending[1]})
        if ending[0] != "stopped":
            telling = occasionally(lambda news: self._report(message=f"computing the results: {news}"))
            write_results(StudyFolder(self._layout.root, telling), self._folder.status(last), self._layout)
        if self._pool:
            self._pool.wait()
        return ending

    def _start_workers(self, tasks: int) -> Pool:
        self._report(message="starting the back end", environment=tier(1, "running", "starting the back end"))
        with ThreadPoolExecutor() as threads:
            probing = threads.submit(backends.choose, self._backend())
            memory = max(worker_bytes(variant.recipe.physics) for variant in self._plan.variants)
        probe = probing.result()
        environments = worker_environments(probe.backend, self._workers, tasks, memory)
        self._pool = Pool(probe, environments, self._own.folder, self._worker_command, PlannedInputs.of(self._plan))
        made_by = self._pool.call(device_info)
        evidence = "{backend} back end on {device}, {precision} precision, Taichi {taichi}".format(**made_by)
        evidence += f", {self._pool.size} workers" if self._pool.size > 1 else ", 1 worker"
        log(str(tier(1, "passed", evidence)))
        self._report(environment=tier(1, "passed", evidence), backend=made_by["backend"], device=made_by["device"])
        return self._pool

    def _backend(self) -> backends.BackendChoice:
        return self._plan.backend

    def _report_earlier_environment(self) -> None:
        """Report tier 1 of the stored events, since no back end is started when no event is left to run."""
        files = self._files(self._plan.variants[0])
        made_by = next(EventStore(files).makers(self._plan.events))
        environment = read_validation(files).tiers[0]
        self._report(environment=environment, backend=made_by["backend"], device=made_by["device"])

    def _untuned(self, new: list[PlannedVariant]) -> list[list[PlannedVariant]]:
        """Return the groups of variants that need one tuning each. The others are given the one that they share."""
        known = {}
        for variant in (*self._plan.earlier, *self._plan.variants):
            if variant.tuned_on and (tuning := read_json(self._files(variant).tuning, Tuning)):
                known[variant.tuned_on.fingerprint()] = tuning
        groups: dict[str, list[PlannedVariant]] = {}
        for variant in new:
            if variant.tuned_on:
                groups.setdefault(variant.tuned_on.fingerprint(), []).append(variant)
        for fingerprint in known.keys() & groups:
            self._store_tuning(groups.pop(fingerprint), known[fingerprint])
        return list(groups.values())

    def _tune(self, pool: Pool, group: list[PlannedVariant]) -> None:
        assert group[0].tuned_on is not None
        logs = [TierLog(variant.name, self._files(variant), self._progress.environment) for variant in group]
        for tiers in logs:
            tiers.note(2, "running", "tuning the normalisation (the very first event also compiles the kernels)")
        try:
            tuning = tune(group[0].tuned_on.physics, self._plan.seed, pool, lambda news: self._report(message=news))
        except TuningError as error:
            for tiers in logs:
                tiers.note(2, "failed", str(error))
        else:
            self._store_tuning(group, tuning)

    def _store_tuning(self, group: list[PlannedVariant], tuning: Tuning) -> None:
        for files in map(self._files, group):
            files.folder.mkdir(parents=True, exist_ok=True)
            write_json(files.tuning, tuning)

    def _validate(self, pool: Pool, at_once: int, variant: PlannedVariant) -> None:
        plan, physics, files = self._plan, self._folder.physics(variant.name), self._files(variant)

        def task(index: int) -> ProduceAndDraw:
            return ProduceAndDraw(physics, plan.seed, index, files, plan.output, plan.analysis, variant.name)

        tiers = TierLog(variant.name, self._files(variant), self._progress.environment)
        tiers.note(2, "running", "running the first event (the very first also compiles the kernels)")
        validate(task, plan.events, at_once, pool, tiers)

    def _passed(self) -> list[PlannedVariant]:
        return [variant for variant in self._plan.variants if read_validation(self._files(variant)).passed]

    def _everything(self) -> dict[str, range]:
        return {variant.folder: range(self._plan.events) for variant in self._plan.variants}

    def _produce(self, pool: Pool, spans: dict[str, range]) -> None:
        if not self._plan.tiers_only and (passed := self._passed()):
            self._report(state="running", message="running events")
            alike = self._plan.same_hydro(self._layout)
            jobs = [
                VariantJob(self._folder.physics(each.name), self._files(each), spans[each.folder], alike[each.folder])
                for each in passed
            ]
            self._production = Production(self._plan, jobs, pool)
            self._production.run()
        pool.dismiss()

    def _verdict(self) -> tuple[State, str]:
        status = self._folder.status(self._progress)
        refused = {name: each for name, each in status.variants.items() if each.deepest_tier < len(each.tiers)}
        if not refused and self._plan.tiers_only and status.events.missing:
            return "stopped", "Validated, and stopped before production. Run the study to go on from here."
        if not refused:
            return "done", f"{status.events.done} events done, {status.events.failed} failed.{self._first_failure()}"
        name, variant = next(iter(refused.items()))
        failed = variant.tiers[variant.deepest_tier]
        others = f" and {len(refused) - 1} more" if len(refused) > 1 else ""
        return "failed", f"No production for {name}{others}: {failed}"

    def _first_failure(self) -> str:
        """Return the first event that failed, with its cause. The log has them all."""
        for variant in self._plan.variants:
            for index, cause in EventStore(self._files(variant)).failures(self._plan.events).items():
                return f" Event {index} of {variant.name}: {cause}"
        return ""

    def _files(self, variant: PlannedVariant) -> VariantFiles:
        return self._layout.variant(variant.folder)
