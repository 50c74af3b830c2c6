"""Run an outside code for a limited time, and keep what it prints in logs."""

import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydrotui.programs import POLL_SECONDS, Program, program_environment
from hydrotui.sessions.credentials import redact
from hydrotui_engine.machine import sandbox

_MAX_LOG_BYTES = 1_000_000_000
_TAIL_BYTES = 64_000
_TOOLCHAIN = re.compile(
    r"CC|CXX|FC|(C|CXX|F|CPP|LD)FLAGS|(C|C_INCLUDE_|CPLUS_INCLUDE_|LIBRARY_|PKG_CONFIG_)PATH"
    r"|(CMAKE|OCL|POCL|PYOPENCL|OMP)_\w+|\w+_(ROOT|DIR)"
)


@dataclass(frozen=True)
class CommandResult:
    status: int | None  # None where it was stopped; negative for a signal
    seconds: float
    stdout: Path
    stderr: Path
    stopped: str = ""  # why, as in "ran for more than 60 s"

    def printed(self) -> str:
        """Return the ends of both streams."""
        return redact(f"{tail(self.stdout)}\n{tail(self.stderr)}").strip()

    def fault(self) -> str:
        """Return how it failed, as in "exited with status 3". The text is empty after status 0."""
        if self.status is None:
            return self.stopped
        if self.status < 0:
            return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}" if self.status else ""


def tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        return file.read(_TAIL_BYTES).decode(errors="replace")


def code_environment(inherit: Iterable[str] = ()) -> dict[str, str]:
    """Return a worker's environment, with what compilers, OpenCL and OpenMP read. It holds no API key."""
    wanted = {name: value for name, value in os.environ.items() if name in inherit or _TOOLCHAIN.fullmatch(name)}
    return program_environment(wanted)


def run_command(
    command: Sequence[str],
    cwd: Path,
    log: Path,
    view: sandbox.View | None = None,
    *,
    seconds: float,
    environment: Mapping[str, str] | None = None,
    stop: threading.Event | None = None,
    watch: Callable[[Path], None] = lambda stdout: None,
) -> CommandResult:
    """Run without a shell, into `log`.out and `log`.err. Setting `stop` kills it.

    With a `view` it runs in the sandbox, where there is one.
    """
    stdout, stderr = (log.with_name(f"{log.name}.{end}") for end in ("out", "err"))
    log.parent.mkdir(parents=True, exist_ok=True)
    variables, stopped = {**(environment or code_environment()), "PWD": str(cwd)}, ""
    inside = sandbox.INSIDE_VARIABLE in os.environ  # as a pipe is, whose code shares its sandbox
    view = None if view is None or inside or sandbox.sandbox_fault() else view
    command = view.command(command, variables) if view else command
    with stdout.open("wb") as out, stderr.open("wb") as err:
        program = Program(command, cwd, variables, out, err)
        try:
            while program.status is None and not stopped:
                time.sleep(POLL_SECONDS)
                watch(stdout)
                stopped = "was interrupted" if stop and stop.is_set() else program.excess(seconds, _MAX_LOG_BYTES)
        finally:
            program.end()
    status = None if stopped else program.status
    if view and status and status - 128 in signal.valid_signals():  # bubblewrap reports a signal as a shell does
        status = 128 - status
    return CommandResult(status, program.seconds, stdout, stderr, stopped)
