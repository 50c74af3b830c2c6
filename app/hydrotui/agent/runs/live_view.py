"""Follow what a run shows beside its status: its log, the film of an event, and its converging observables."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from hydrotui.codes.runs.folder import RunFolder
from hydrotui.sessions.events import Event, RunEstimated, RunFilmed, RunLogged, RunUpdated
from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.machine.workers import child_environment
from hydrotui_engine.studies import StudyFolder

_LOG_BYTES = 8000
_FILMS_KEPT = 3  # of a launch, each of another variant: one takes 20 kB of the journal, or 100 kB with baryons
_POLLS_BEFORE_ESTIMATING = 4  # of production; a shorter run ends before the process has started
_MAX_LINE_LENGTH = 2**26  # bytes

Sink = Callable[[Event], None]


class LiveView:
    """This follows one launch, and raises no fault. `keep` gets enough for a replay, and `show` the rest."""

    def __init__(self, home: Path, run: str, keep: Sink, show: Sink) -> None:
        self._home, self._run, self._keep, self._show = home, run, keep, show
        self._log = ""
        self._film: tuple[str, int, int, bool] | None = None
        self._filmed: set[str] = set()
        self._polls = 0
        self._estimating: asyncio.Task[None] | None = None

    async def look(self, status: RunUpdated) -> None:
        await asyncio.to_thread(self._read, status)
        self._polls += status.state == "running" and not status.outside
        if self._polls >= _POLLS_BEFORE_ESTIMATING and not self._estimating:
            self._estimating = asyncio.create_task(self._estimate())

    async def aclose(self) -> None:
        if self._estimating:
            self._estimating.cancel()
            await asyncio.wait([self._estimating])

    def _read(self, status: RunUpdated) -> None:
        with contextlib.suppress(HydrotuiError, OSError):
            if status.outside:
                self._read_log(RunFolder(self._home / self._run).last().log, last=not status.live)
            else:
                folder = StudyFolder(self._home / self._run)
                self._read_film(folder)
                self._read_log(folder.last_launch().log, last=not status.live)

    def _read_log(self, path: Path, *, last: bool) -> None:
        with path.open("rb") as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
            text = file.read(_LOG_BYTES).decode(errors="replace").replace(f"{self._home}/", "")
        text = text.partition("\n")[2] if start else text
        if text and (last or text != self._log):
            (self._keep if last else self._show)(RunLogged(run=self._run, text=text))
        self._log = text

    def _read_film(self, folder: StudyFolder) -> None:
        if (latest := folder.latest_film()) is None:
            return
        variant, film = latest
        seen, self._film = self._film, (variant, film.event, len(film.frames), film.finished)
        if seen == self._film:
            return
        filmed = RunFilmed(run=self._run, variant=variant, **film.model_dump(exclude={"format", "finished"}))
        if film.finished and variant not in self._filmed and len(self._filmed) < _FILMS_KEPT:
            self._filmed.add(variant)
            self._keep(filmed)
        else:
            self._show(filmed)

    async def _estimate(self) -> None:
        with contextlib.suppress(OSError, ValidationError):
            child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "hydrotui.agent.runs.estimating", self._home, self._run),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                env=child_environment(),
                start_new_session=True,
                limit=_MAX_LINE_LENGTH,
            )
            try:
                assert child.stdout is not None
                async for line in child.stdout:
                    self._keep(RunEstimated.model_validate_json(line))
            finally:
                with contextlib.suppress(ProcessLookupError):
                    child.kill()
                await child.communicate()
