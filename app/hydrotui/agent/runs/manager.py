"""Launch and watch the session's runs, one at a time. Each is a folder with processes of its own."""

import asyncio
import contextlib
import itertools
import os
import shlex
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from hydrotui.agent.runs.calibrating import Calibrations
from hydrotui.agent.runs.live_view import LiveView
from hydrotui.agent.runs.reading import can_resume, can_resume_outside, read_results, read_status
from hydrotui.agent.runs.recorded import input_digests, make_portable, run_files
from hydrotui.agent.runs.wording import results_text, standing
from hydrotui.agent.threads import uninterrupted
from hydrotui.codes.runs import control
from hydrotui.codes.runs.folder import CodeRunPlan, RunFolder
from hydrotui.sessions.events import Event, Notice, RunEnded, RunLaunched, RunUpdated
from hydrotui.sessions.manifest import write_manifest
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import JOURNAL, RUNS, make_ignored
from hydrotui_engine import studies
from hydrotui_engine.errors import BlockedError, HydrotuiError, InputError
from hydrotui_engine.revision import ANALYSIS_REVISION, PHYSICS_REVISION
from hydrotui_engine.studies.check import Place
from hydrotui_engine.studies.definition.study import pinned_text
from hydrotui_engine.studies.storage.reuse import Reuse

_POLL_SECONDS = 0.4
_STORED_STEPS = 20  # of progress; the finer ones are only shown
_IGNORE_ALL = "# hydrotui commits each run's summary by name. Events and working files stay out.\n*\n"


@dataclass(frozen=True)
class _Allowance:
    """This is the share of the compute budget that a local run may use."""

    began: float
    charged: float  # seconds
    most_seconds: float | None


class Runs:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.calibrations = Calibrations(session)
        self._watcher: asyncio.Task[None] | None = None
        self._launching = asyncio.Lock()
        self._visited: str | None = None  # a run that is not this session's, shown until it launches one
        self._visitor: asyncio.Task[None] | None = None
        self._allowance: _Allowance | None = None
        self._overrun = 0.0
        self.approved_sources: set[str] = set()  # of custom observables, until hydrotui exits

    def launched(self) -> list[str]:
        """List the session's runs, the latest last."""
        runs = [event.run for event in self._session.events if isinstance(event, RunLaunched)]
        return list(dict.fromkeys(reversed(runs)))[::-1]

    def known(self) -> list[str]:
        """List the session's runs, and any that is only watched."""
        return self.launched() + ([self._visited] if self._visited else [])

    def take_overrun(self) -> float:
        """Return the seconds that ended runs took beyond their estimates, since this was last asked."""
        overrun, self._overrun = self._overrun, 0.0
        return overrun

    def find(self, name: str) -> str:
        """Return the run meant by `runs/002`, by `2`, or by no name: the latest."""
        runs = self.known()
        if not runs:
            raise InputError("There is no run yet. Launch one first.")
        for run in reversed(runs):
            if not name or name.rstrip("/") == run or f"{RUNS}/{name:0>3}" == run:
                return run
        raise InputError(f"There is no run {name!r}. The runs are {', '.join(sorted(runs))}.")

    def status(self, run: str) -> RunUpdated:
        return read_status(self._session.folder, run)

    def results(self, run: str) -> RunEnded:
        return read_results(self._session.folder, run)

    def folder_for(self, study: studies.Study) -> tuple[str, bool]:
        """Return where the study is to run, and whether that resumes an earlier run."""
        return self._folder_for(lambda folder: can_resume(folder, study))

    def reuse(self, study: studies.Study, run: str, sources: Collection[str] | None = None) -> Reuse:
        """Find what the study need not make again in `run`, given the session's other runs or only the `sources`."""
        home = self._session.folder
        return Reuse(study, home / run, [home / each for each in self.launched() if sources is None or each in sources])

    def folder_for_outside(self, plan: CodeRunPlan) -> tuple[str, bool]:
        return self._folder_for(lambda folder: can_resume_outside(folder, plan))

    def _folder_for(self, resumes: Callable[[Path], bool]) -> tuple[str, bool]:
        home, runs = self._session.folder, self.launched()
        for run in reversed(runs):
            if resumes(home / run):
                return run, True
        names = (f"{RUNS}/{number:03}" for number in itertools.count(1))
        return next(name for name in names if name not in runs and not (home / name).exists()), False

    async def is_busy(self) -> bool:
        """Tell whether the latest run is still going. The journal may not have its end yet."""
        runs = self.launched()
        return bool(runs) and (await asyncio.to_thread(self.status, runs[-1])).live

    async def refuse_if_busy(self) -> None:
        if await self.is_busy():
            raise BlockedError(f"{self.launched()[-1]} is still going. Wait for it to end, or cancel it.")
        if self._watcher:
            await asyncio.wait([self._watcher])

    async def launch(
        self,
        study: studies.Study,
        run: str,
        call_id: str,
        *,
        on: Place = "local",
        tiers_only: bool = False,
        sources: Collection[str] | None = None,
        charged: float = 0.0,
        most_seconds: float | None = None,
    ) -> None:
        """Start or resume a study. A local run is stopped after `most_seconds`, for as long as it is watched."""
        inputs = await asyncio.to_thread(input_digests, study)
        reuse = await asyncio.to_thread(self.reuse, study, run, sources)

        def begin(folder: Path) -> None:
            reuse.apply()
            studies.launch(study, folder, on=on, tiers_only=tiers_only)

        await self._launch(
            RunLaunched(
                run=run,
                study=pinned_text(study),
                call_id=call_id,
                revision=PHYSICS_REVISION,
                analysis_revision=ANALYSIS_REVISION,
                inputs=inputs,
                tiers_only=tiers_only,
                reused=tuple(os.path.relpath(each, self._session.folder) for each in reuse.sources),
            ),
            begin,
            _Allowance(0.0, charged, most_seconds) if on == "local" else None,
        )

    async def launch_outside(
        self, plan: CodeRunPlan, run: str, call_id: str, *, most_seconds: float | None = None
    ) -> None:
        """Start an outside code's scan or pipe. It has no estimate, so all of its time is overrun."""
        launched = RunLaunched(run=run, study="", call_id=call_id)
        await self._launch(launched, lambda folder: control.launch(plan, folder), _Allowance(0.0, 0.0, most_seconds))

    async def _launch(self, launched: RunLaunched, begin: Callable[[Path], object], held: _Allowance | None) -> None:
        def start() -> None:
            make_ignored(self._session.folder / RUNS, _IGNORE_ALL)
            self._session.record(launched)
            begin(self._session.folder / launched.run)

        async with self._launching:
            await self.refuse_if_busy()
            await self._end_visit()
            self._allowance = replace(held, began=time.monotonic()) if held else None
            try:
                await uninterrupted(start)
            finally:
                self.attach()

    async def cancel(self, run: str) -> None:
        if run == self._visited and run not in self.launched():
            command = shlex.join(["hydrotui", "cancel", str((self._session.folder / run).resolve())])
            raise BlockedError(f"{run} was not launched in this session, which only watches it. To stop it: {command}")
        await uninterrupted(lambda: _stop(self._session.folder / run))
        await self.wait()

    def attach(self) -> None:
        """Watch the latest run, unless the journal has its end."""
        marks = [event for event in self._session.events if isinstance(event, RunLaunched | RunEnded)]
        if marks and isinstance(marks[-1], RunLaunched):
            self._watcher = asyncio.create_task(self._watch(marks[-1].run))

    async def watch_nearby_run(self, place: Path) -> None:
        """With no run of its own to watch, show the newest that is going on in or below `place`."""
        known = self._watcher
        if known and not known.done():
            return
        found = await asyncio.to_thread(studies.find_runs, place, live=True)
        if not found or self._launching.locked() or self._watcher is not known:
            return
        names = [os.path.relpath(folder.path, place.resolve()) for folder in found]
        text = f"{names[-1]} is still going. The panel, /status and /results follow it."
        home = found[-1].path.parent.parent
        if (home / JOURNAL).exists() and home != self._session.folder:
            text += f" To reopen its session: hydrotui --continue --workspace {shlex.quote(os.path.relpath(home))}"
        if names[:-1]:
            text += f"\nAlso going: {', '.join(names[:-1])}."
        self._session.show(Notice(level="info", text=text))
        self._visited = os.path.relpath(found[-1].path, self._session.folder)
        self._visitor = asyncio.create_task(self._visit(self._visited))

    async def detach(self) -> None:
        """Stop watching. If the run has ended, its end is recorded first."""
        await self._end_visit()
        if self._watcher and not self._watcher.done():
            with contextlib.suppress(HydrotuiError, OSError):  # the watcher meets it too, and ends
                if (await asyncio.to_thread(self.status, self.find(""))).live:
                    self._watcher.cancel()
        await self.wait()

    async def wait(self) -> None:
        """Wait until the run has ended, and that is recorded."""
        if watcher := self._visitor or self._watcher:
            await asyncio.wait([watcher])

    async def _watch(self, run: str) -> None:
        ended = await self._watch_to_end(run, self._session.record)
        if allowance := self._allowance:
            self._overrun += max(time.monotonic() - allowance.began - allowance.charged, 0.0)
        self._allowance = None
        await uninterrupted(lambda: self._conclude(ended))

    async def _visit(self, run: str) -> None:
        self._session.show(await self._watch_to_end(run, self._session.show))

    async def _end_visit(self) -> None:
        visitor, self._visitor, self._visited = self._visitor, None, None
        if visitor:
            visitor.cancel()
            await asyncio.wait([visitor])

    async def _watch_to_end(self, run: str, keep: Callable[[Event], None]) -> RunEnded:
        status = None
        try:
            async with contextlib.aclosing(LiveView(self._session.folder, run, keep, self._session.show)) as view:
                status = await self._follow(run, keep, view)
            return await asyncio.to_thread(self.results, run)
        except Exception as error:  # nobody awaits this task's fault, so the user must be told here
            fault = f"Cannot read {run}: {error}"
            return RunEnded(status=status or RunUpdated(run=run, state="failed", message=fault), notes=(fault,))

    async def _follow(self, run: str, keep: Callable[[Event], None], view: LiveView) -> RunUpdated:
        shown, stored = None, None
        while True:
            began = time.monotonic()
            status = await asyncio.to_thread(self.status, run)
            if not status.live:
                await view.look(status)
                return status
            await self._hold_to_budget(run)
            news, milestone = status.model_dump(exclude={"time"}), _milestone(status)
            for warning in status.warnings:
                if shown and warning not in shown["warnings"]:  # as of a worker that hangs
                    keep(Notice(level="warning", text=warning))
            if milestone != stored:
                keep(status)
            elif news != shown:
                self._session.show(status)
            shown, stored = news, milestone
            await view.look(status)
            await asyncio.sleep(max(_POLL_SECONDS, min(5.0, 10 * (time.monotonic() - began))))

    async def _hold_to_budget(self, run: str) -> None:
        allowance = self._allowance
        if allowance and allowance.most_seconds and time.monotonic() - allowance.began > allowance.most_seconds:
            text = f"Stopping {run}: it has used up limits.compute_seconds. Its finished events are kept."
            self._session.record(Notice(level="warning", text=text))
            await uninterrupted(lambda: _stop(self._session.folder / run))

    def _conclude(self, ended: RunEnded) -> None:
        try:
            write_manifest(self._session.folder / ended.status.run)
        except OSError as error:
            self._session.record(Notice(level="warning", text=f"The run's data could not be hashed: {error.strerror}."))
        make_portable(self._session.folder, ended.status.run)
        self._session.record(ended)
        paths = run_files(ended.status)
        self._session.commit(standing(ended.status), results_text(ended).partition("\n")[2].strip(), paths)


def _stop(folder: Path) -> None:
    if RunFolder(folder).exists():
        control.cancel(RunFolder(folder))
    else:
        studies.cancel(folder)


def _milestone(status: RunUpdated) -> object:
    count = status.progress
    step = _STORED_STEPS * (count.done + count.failed) // max(count.total, 1)
    return status.state, [tier.outcome for tier in status.tiers], step
