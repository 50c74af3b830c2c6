"""The pool holds long-lived worker processes. They are spawned, never forked, and one that is lost is replaced."""

import contextlib
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import psutil

from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.machine.backends import Probe
from hydrotui_engine.studies.runner.input_checks import PlannedInputs
from hydrotui_engine.studies.runner.tasks import Answer, Task
from hydrotui_engine.studies.storage.layout import log
from hydrotui_engine.studies.storage.progress import Process

WORKER_COMMAND = (sys.executable, "-m", "hydrotui_engine.studies.runner.worker")
_MAX_CRASHES, _MAX_LOSSES = 5, 20  # workers that one task may cost: by their own fault, and in all
_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM)
_EXIT_SECONDS = 60

Item = TypeVar("Item")


class _Worker:
    def __init__(self, command: Sequence[str], environment: dict[str, str], log: Path) -> None:
        self.environment, self.log = environment, log
        with log.open("wb") as stream:
            self.child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stream, env=environment
            )
        self.process = Process.of(self.child.pid)
        self.busy = False

    def send(self, task: Task[Any] | PlannedInputs | None) -> None:
        assert self.child.stdin is not None
        pickle.dump(task, self.child.stdin)
        self.child.stdin.flush()

    def receive(self) -> Any:
        assert self.child.stdout is not None
        return pickle.load(self.child.stdout)

    def kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            for helper in psutil.Process(self.child.pid).children(True) if self.child.poll() is None else ():
                helper.kill()
        self.child.kill()
        self.child.wait()
        for pipe in filter(None, (self.child.stdin, self.child.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()


class Pool:
    """A pool starts all its workers at once. Any thread may hand it tasks."""

    def __init__(
        self,
        probe: Probe,
        environments: Sequence[dict[str, str]],
        logs: Path,
        command: Sequence[str],
        planned: PlannedInputs | None = None,
    ) -> None:
        self._planned = planned
        self.size = len(environments)
        self._command, self._logs = [*command, probe.backend, probe.detail], logs
        self._workers: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._guard = threading.Lock()
        self._killed = False
        for environment in environments:
            self._idle.put(self._spawn(environment))

    @property
    def processes(self) -> tuple[Process, ...]:
        return tuple(worker.process for worker in self._workers if worker.child.poll() is None)

    @property
    def busy(self) -> tuple[Process, ...]:
        return tuple(worker.process for worker in self._workers if worker.busy and worker.child.poll() is None)

    def call(self, task: Task[Answer]) -> Answer:
        """Wait for a worker, and for its answer."""
        worker = self._idle.get()
        losses = crashes = 0
        try:
            while losses < _MAX_LOSSES and crashes < _MAX_CRASHES:
                try:
                    worker.busy = True
                    worker.send(task)
                    answer: Answer = worker.receive()
                    break
                except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                    lost = worker
                    lost.kill()
                    log(f"a worker died with status {lost.child.returncode}; its log is {lost.log}")
                    losses += 1
                    crashes += lost.child.returncode not in _FROM_OUTSIDE
                    worker = self._spawn(lost.environment)
            else:
                raise HydrotuiError(
                    f"{losses} workers in a row died on one task, the last with status "
                    f"{lost.child.returncode} (its log is {lost.log}). If memory is short, use fewer workers."
                )
        finally:
            worker.busy = False
            self._idle.put(worker)
        if isinstance(answer, RuntimeError):
            raise HydrotuiError(f"A worker met an unforeseen error: {answer}. Its log is {worker.log}.")
        if isinstance(answer, Exception):
            raise answer
        return answer

    def map(self, tasks: Iterable[Task[Answer]]) -> list[Answer]:
        return in_threads(self.call, tasks, self.size)

    def dismiss(self) -> None:
        """Ask the idle workers to end."""
        for worker in self._workers:
            with contextlib.suppress(OSError, ValueError):
                worker.send(None)

    def wait(self) -> None:
        """Give dismissed workers the time to save their compiled kernels."""
        for worker in self._workers:
            with contextlib.suppress(subprocess.TimeoutExpired):
                worker.child.wait(_EXIT_SECONDS)

    def kill(self) -> None:
        with self._guard:
            self._killed = True
        for worker in self._workers:
            worker.kill()

    def _spawn(self, environment: dict[str, str]) -> _Worker:
        with self._guard:
            if self._killed:
                raise HydrotuiError("The workers were stopped.")
            worker = _Worker(self._command, environment, self._logs / f"worker-{len(self._workers)}.log")
            self._workers.append(worker)
        if self._planned:
            with contextlib.suppress(OSError, ValueError):  # lost already, as its first task will find
                worker.send(self._planned)
        return worker


def in_threads(job: Callable[[Item], Answer], items: Iterable[Item], count: int) -> list[Answer]:
    """Map in `count` threads. An error is raised without waiting for the jobs that still run."""
    threads = ThreadPoolExecutor(count)
    try:
        return list(threads.map(job, items))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
