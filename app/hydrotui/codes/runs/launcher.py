"""This detached process runs each missing point of a scan or a pipe in turn."""

import contextlib
import os
import shutil
import signal
import sys
import threading
import time
from pathlib import Path

from hydrotui.codes.runs.folder import RESULTS, RESUME, CodeRunPlan, PointResult, RunFolder, ScanPoint
from hydrotui.codes.runs.outside import ConfirmedCode
from hydrotui.codes.runs.piping import run_pipe
from hydrotui_engine.errors import BlockedError, HydrotuiError
from hydrotui_engine.formats.spreadsheet import Cell, write_csv
from hydrotui_engine.machine.files import atomic_write, write_document, write_json
from hydrotui_engine.studies.storage.layout import LaunchFiles, log
from hydrotui_engine.studies.storage.progress import HEARTBEAT_SECONDS, Progress
from hydrotui_engine.studies.storage.status import State

_POLL_SECONDS = 0.1


class CodeLauncher:
    def __init__(self, files: LaunchFiles) -> None:
        self._files, self._folder = files, RunFolder(files.folder.parent.parent)
        self._progress, self._writing = Progress(state="running"), threading.Lock()

    def run(self) -> None:
        plan = self._folder.plan()
        threading.Thread(target=self._keep_watch, daemon=True).start()
        state: State
        try:
            state, message = self._produce(plan)
        except KeyboardInterrupt:
            state, message = "stopped", f"Cancelled. {RESUME}"
        except (HydrotuiError, OSError) as error:
            state, message = "blocked", str(error)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        self._summarise(plan, state)
        self._report(message, state)

    def _produce(self, plan: CodeRunPlan) -> tuple[State, str]:
        done = self._folder.finished(plan)
        for number, point in enumerate(plan.points, 1):
            if point.name not in done:
                self._report(f"point {number} of {len(plan.points)}: {point.name}")
                result = self._attempt(plan, point)
                write_json(self._folder.path / plan.place(point) / "result.json", result)
        failures = [each.failure for each in self._folder.finished(plan).values() if each.failure]
        if failures and plan.case:
            return "failed", failures[0]
        if failures:
            return "failed", f"{len(failures)} of {len(plan.points)} points failed. Run it again to try them again."
        return "done", "finished"

    def _attempt(self, plan: CodeRunPlan, point: ScanPoint) -> PointResult:
        place, launch = self._folder.path / plan.place(point), self._files.folder.name
        if not plan.case:
            shutil.rmtree(place, ignore_errors=True)
        place.mkdir(parents=True, exist_ok=True)
        code = ConfirmedCode(plan.skill, plan.seconds, place) if plan.tiers else None
        if code and not code.identity().items() <= plan.identity.items():
            raise BlockedError(f"The code or the pack of {plan.skill} has changed since this run was planned.")
        try:
            if plan.case:
                return run_pipe(plan, self._files, code, place, self._report)
            assert code is not None
            handed = code.run_point(point, plan.config)
        except (HydrotuiError, OSError) as error:
            return PointResult(launch=launch, failure=str(error))
        return PointResult(launch=launch, columns=handed.columns, notes=handed.notes)

    def _summarise(self, plan: CodeRunPlan, state: State) -> None:
        ended, points = self._folder.results("."), {point.name: point for point in plan.points}
        document = {"format": plan.format, "skill": plan.skill, "state": state, "identity": plan.identity}
        places = {name: {"folder": str(plan.place(p)), "settings": p.settings} for name, p in points.items()}
        found = ended.model_dump(mode="json", include={"observables", "notes", "figure"})
        write_document(self._folder.path / RESULTS[0], document | {"points": places} | found)
        keys = list(plan.points[0].settings)
        rows: list[list[Cell]] = [
            [column, *(_cell(points[column].settings[key]) for key in keys), name, each.value, each.error, each.unit]
            for column, numbers in ended.observables.items()
            for name, each in numbers.items()
        ]
        with atomic_write(self._folder.path / RESULTS[1]) as partial:
            write_csv(partial, ["point", *keys, "observable", "value", "error", "unit"], rows)

    def _report(self, message: str, state: State = "running") -> None:
        log(message)
        with self._writing:
            self._progress = Progress(state=state, message=message)
            write_json(self._files.progress, self._progress, durable=state != "running")

    def _keep_watch(self) -> None:
        """Write a heartbeat for other hosts, and end this process when a file asks to cancel."""
        beat = time.monotonic()
        while not self._files.cancel_request.exists():
            time.sleep(_POLL_SECONDS)
            if time.monotonic() - beat > HEARTBEAT_SECONDS:
                beat = time.monotonic()
                with self._writing, contextlib.suppress(OSError):  # on a full disk, a cancel must still be heard
                    write_json(self._files.progress, self._progress, durable=False)
        os.kill(os.getpid(), signal.SIGTERM)


def _cell(text: str) -> Cell:
    try:
        return float(text)
    except ValueError:
        return text


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if told := sys.stdin.buffer.read():
        CodeLauncher(LaunchFiles(Path(os.fsdecode(told)))).run()
