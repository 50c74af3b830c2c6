"""Follow a run in the foreground, on stderr: the tiers, and a progress bar or, when piped, plain lines."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from hydrotui.cli.output import print_aside
from hydrotui.cli.status import progress
from hydrotui.display import printable
from hydrotui_engine.studies import Status

_LINE_SECONDS = 10.0


class Watch:
    def __init__(self) -> None:
        columns = BarColumn(20), TextColumn("{task.description}", markup=False)
        self._bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._task = self._bar.add_task("starting", total=None)
        self._on_terminal = sys.stderr.isatty()
        self._said: set[str] = set()
        self._last_line = -_LINE_SECONDS

    def __enter__(self) -> Self:
        if self._on_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._on_terminal:
            self._bar.stop()

    def show(self, status: Status) -> None:
        for warning in status.warnings:
            self._say_once(f"warning: {warning}", warning)
        for each in status.tiers:
            if each.outcome in ("pending", "running"):
                break
            self._say_once(str(each), f"{each.number} {each.outcome}")
        producing = status.state == "running" and status.events.missing > 0
        line = progress(status) if producing else status.message
        if self._on_terminal:
            done = status.events.total - status.events.missing
            self._bar.update(self._task, description=printable(line), completed=done, total=status.events.total)
        elif status.live and not producing:
            self._say_once(line, line)
        elif producing and time.monotonic() - self._last_line >= _LINE_SECONDS:
            self._last_line = time.monotonic()
            print_aside(line)

    def _say_once(self, line: str, topic: str) -> None:
        if topic in self._said:
            return
        self._said.add(topic)
        if self._on_terminal:
            self._bar.console.print(printable(line), markup=False, highlight=False, emoji=False, soft_wrap=True)
        else:
            print_aside(line)
