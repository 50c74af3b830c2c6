"""Run a model's script or another code so that it gets no API key, and leaves no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import psutil

from hydrotui.sessions.credentials import redact
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.machine.workers import child_environment

MARK = "HYDROTUI_SCRIPT"  # inherited, so it finds the descendants that have left the process group
POLL_SECONDS = 0.03

_DYING_SECONDS = 3.0
_GUARD = 'read group; read never; exec "$@" "$group"'  # the second read returns when the pipe's writer dies


def program_environment(further: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return a worker's environment and the `further` variables, less any that holds an API key."""
    offered = {**child_environment(), **(further or {})}
    passed = {name: value for name, value in offered.items() if redact(value) == value}
    del passed["PYTHONSAFEPATH"]  # a script imports those beside it
    return passed | {"MPLBACKEND": "Agg", "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}


class Program:
    """A program starts at once, without a shell. The caller polls it and must `end` it; it dies with the caller."""

    def __init__(
        self, command: Sequence[str], cwd: Path, environment: Mapping[str, str], stdout: IO[bytes], stderr: IO[bytes]
    ) -> None:
        self._mark, self._began, self._outputs = uuid.uuid4().hex, time.monotonic(), {stdout, stderr}
        with contextlib.ExitStack() as stack:
            watch = stack.enter_context(_guard(self._mark))
            try:
                self._child = subprocess.Popen(
                    command,
                    cwd=cwd,
                    env={**environment, MARK: self._mark},
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                raise BlockedError(f"Cannot start {command[0]}: {error.strerror}.") from None
            watch(self._child.pid)
            self._leader = psutil.Process(self._child.pid)
            self._born = self._leader.create_time()
            self._guarded = stack.pop_all()

    @property
    def status(self) -> int | None:
        """Return the exit status: None while it runs, and negative for a signal."""
        return self._child.poll()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def excess(self, seconds: float, printed_bytes: int) -> str:
        """Return the limit that it has passed, as in "ran for more than 60 s", or an empty text."""
        if sum(os.fstat(file.fileno()).st_size for file in self._outputs) > printed_bytes:
            return f"printed more than {printed_bytes // 10**6} MB"
        return f"ran for more than {round(seconds, 3):g} s" if self.seconds > seconds and self.status is None else ""

    def end(self) -> None:
        """Kill it and all that it started, and wait until they are gone."""
        with self._guarded:
            family: list[psutil.Process] = []
            with contextlib.suppress(psutil.Error):
                family = self._leader.children(recursive=True)
            _kill_group(self._child.pid)
            self._child.wait()
            _end_marked(family, self._born, self._mark)


@contextlib.contextmanager
def _guard(mark: str) -> Iterator[Callable[[int], object]]:
    """Keep a shell asleep that ends the marked processes, and the group it is told of, if this process is killed."""
    command = ["/bin/sh", "-c", _GUARD, "guard", sys.executable, "-P", "-m", "hydrotui.programs", mark]
    read, write = os.pipe()  # the reading end stays open here too, so a write never fails
    with os.fdopen(read, "rb") as heard, os.fdopen(write, "wb", buffering=0) as told:
        guard = subprocess.Popen(
            command,
            env=child_environment(),
            stdin=heard,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield lambda group: told.write(b"%d\n" % group)
        finally:
            guard.kill()
            guard.wait()


def _end_orphans(mark: str, group: str) -> None:
    if group:
        _kill_group(int(group))
    _end_marked([], 0, mark)


def _kill_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _end_marked(family: list[psutil.Process], born: float, mark: str) -> None:
    deadline = time.monotonic() + _DYING_SECONDS
    while (family := _alive(family, born, mark)) and time.monotonic() < deadline:
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(POLL_SECONDS)


def _alive(known: list[psutil.Process], born: float, mark: str) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            ours = process in known or (process.create_time() >= born - 1 and process.environ().get(MARK) == mark)
            if ours and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


if __name__ == "__main__":
    _end_orphans(*sys.argv[1:])
