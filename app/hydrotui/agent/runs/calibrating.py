"""Propose the session's calibration, and watch it, so that the screen and the model hear of its end."""

import asyncio
import re
from dataclasses import dataclass

from hydrotui.agent.threads import uninterrupted
from hydrotui.display import duration, size
from hydrotui.sessions.events import CalibrationSeen, Notice
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import RUNS
from hydrotui_engine.calibration import background, wording
from hydrotui_engine.calibration.definition import digest, load_calibration
from hydrotui_engine.calibration.layout import CalibrationFiles
from hydrotui_engine.calibration.procedure import Cost, Procedure
from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.studies.check import Place

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Proposal:
    """This is a calibration that has yet to be approved."""

    folder: str
    procedure: Procedure
    cost: Cost

    def text(self) -> str:
        cost = self.cost
        price = f"At most {cost.events} events: about {duration(cost.seconds)} on {cost.hardware}"
        rows = [f"{price}, and {size(cost.disk_bytes)} of disk.", wording.plan_text(self.procedure.calibration)]
        return "\n".join([*rows, *(f"warning: {each}" for each in cost.warnings)])


def progress_text(progress: background.Progress) -> str:
    left = f", about {duration(progress.seconds_left)} left of this run" if progress.seconds_left else ""
    return progress.message + left


class Calibrations:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._watcher: asyncio.Task[None] | None = None
        self._cancelled = False

    def latest(self) -> str | None:
        seen = self._session.last(CalibrationSeen)
        return seen.folder if seen and re.fullmatch(rf"{RUNS}/calibration-\w+", seen.folder) else None

    def files(self, folder: str) -> CalibrationFiles:
        return CalibrationFiles(self._session.folder.absolute() / folder)

    def figures(self, folder: str) -> tuple[str, ...]:
        files = self.files(folder)
        return tuple(f"{folder}/{each.relative_to(files.root)}" for each in sorted(files.figures.glob("*.png")))

    async def is_running(self) -> bool:
        if (folder := self.latest()) is None:
            return False
        progress = await asyncio.to_thread(background.read_progress, self.files(folder))
        return bool(progress and progress.state == "running")

    def propose(self, on: Place) -> Proposal:
        calibration = load_calibration(self._session.study_path.absolute())
        # Designs of one model and one set of parameters add up, and so share a folder.
        folder = f"{RUNS}/calibration-{digest(calibration.models, sorted(calibration.priors))[:6]}"
        procedure = Procedure(calibration, self.files(folder).root)
        return Proposal(folder, procedure, procedure.cost(on))

    async def cancel(self, folder: str) -> None:
        self._cancelled = True
        await uninterrupted(lambda: background.cancel(self.files(folder)))

    def attach(self) -> None:
        """Watch the latest calibration, unless the journal has its end."""
        seen, self._cancelled = self._session.last(CalibrationSeen), False
        if seen and seen.starts and self.latest():
            self._watcher = asyncio.create_task(self._watch(seen.folder))

    async def detach(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        await self.wait()

    async def wait(self) -> None:
        """Wait until the calibration has ended, and that is recorded."""
        if self._watcher:
            await asyncio.wait([self._watcher])

    async def _watch(self, folder: str) -> None:
        try:
            if ended := await self._follow(folder):
                self._session.record(ended)
        except (HydrotuiError, OSError) as error:  # nobody awaits this task's fault, so the user must be told here
            self._session.show(Notice(level="error", text=f"Cannot follow {folder}: {error}"))

    async def _follow(self, folder: str) -> CalibrationSeen | None:
        """Show its progress, and return its end. A copy of a session has neither."""
        files, shown = self.files(folder), ""
        while (progress := await asyncio.to_thread(background.read_progress, files)) and progress.state == "running":
            if shown != (shown := progress_text(progress)):
                self._session.show(CalibrationSeen(folder=folder, state="running", message=shown))
            await asyncio.sleep(_POLL_SECONDS)
        if progress is None:
            return None
        if progress.state == "done":
            emulator = f"{folder}/{files.emulator.name}"
            return CalibrationSeen(folder=folder, state="done", emulator=emulator, figures=self.figures(folder))
        state = "cancelled" if self._cancelled else progress.state
        return CalibrationSeen(folder=folder, state=state, message=progress.message)
