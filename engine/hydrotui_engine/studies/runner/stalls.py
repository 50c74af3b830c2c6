"""A worker is taken to hang when it holds a task and uses no processor time."""

import contextlib
import time
from collections.abc import Callable, Iterable

import psutil

from hydrotui_engine.studies.storage.layout import log
from hydrotui_engine.studies.storage.progress import HEARTBEAT_SECONDS, Process

STALL_SECONDS = 300.0
_MIN_WORK = 0.2  # s of processor time, which a library's waiting threads do not reach


class Stalls:
    """This finds workers that seem hung. It only warns, as one that waits for a file server may yet go on."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._looked = clock, clock()
        self._marks: dict[Process, tuple[float, float]] = {}  # its processor time, and how long that has stood still
        self._warnings: tuple[str, ...] = ()

    def warnings(self, busy: Iterable[Process]) -> tuple[str, ...]:
        """Return a warning for each of these workers that has stood still for STALL_SECONDS."""
        passed = self._clock() - self._looked
        if passed < HEARTBEAT_SECONDS:
            return self._warnings
        self._looked += passed
        passed = min(passed, 2 * HEARTBEAT_SECONDS)  # more, and the launcher was suspended too
        before, self._marks = self._marks, {}
        for worker in busy:
            with contextlib.suppress(psutil.Error):
                used = sum(psutil.Process(worker.pid).cpu_times()[:2])
                mark, still = before.get(worker, (-_MIN_WORK - 1, 0.0))
                self._marks[worker] = (mark, still + passed) if used - mark < _MIN_WORK else (used, 0.0)
        found = tuple(_warning(worker) for worker, (_, still) in self._marks.items() if still >= STALL_SECONDS)
        for warning in set(found) - set(self._warnings):
            log(warning)
        self._warnings = found
        return found


def _warning(worker: Process) -> str:
    return (
        f"Worker {worker.pid} on {worker.host} seems hung: it has a task, and has not computed for over "
        f"{STALL_SECONDS / 60:g} minutes. After `kill -9 {worker.pid}` there, a new worker takes over its task."
    )
