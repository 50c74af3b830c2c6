"""A scan or a pipe keeps all that it has in one folder. Front ends only read it.

starts/NNNN/             each launch: plan.json, owner.json, progress.json, launcher.log
points/ID/               a point's config, logs and outputs; result.json appears last
pipe/                    what a pipe keeps, and likewise result.json
results.json, .csv       of the last launch
"""

import hashlib
import json
from pathlib import Path

from pydantic import Field

from hydrotui.sessions.events import Measurement, Progress, RunEnded, RunUpdated, Tier
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import read_json
from hydrotui_engine.studies.handover import Case, Number
from hydrotui_engine.studies.storage.layout import LaunchFiles, NumberedFolders
from hydrotui_engine.studies.storage.progress import read_progress
from hydrotui_engine.studies.storage.status import Frozen

RESULTS = ("results.json", "results.csv")
RESUME = "Finished points are kept: run it again to resume."


class ScanPoint(Frozen):
    name: str
    settings: dict[str, str] = Field(default_factory=dict)  # what differs from the base config
    config: str = ""  # the whole text
    flags: tuple[str, ...] = ()  # added to the command line


class CodeRunPlan(Frozen):
    format: int = 1
    skill: str
    identity: dict[str, str]  # digests of what ran: source, program, pack, a pipe's input files
    tiers: tuple[Tier, ...] = ()  # of the skill's validation
    seconds: float  # for each run of the code
    points: tuple[ScanPoint, ...]
    config: str | None = None  # the user's own, in place of the validated one
    case: Case | None = None  # of a pipe
    warnings: tuple[str, ...] = ()

    def place(self, point: ScanPoint) -> Path:
        """Return a point's folder. All that decides the result names it, so a stale point is never taken up."""
        if self.case:
            return Path("pipe")
        deciding = json.dumps([point.config, point.flags, self.config is None])
        return Path("points", hashlib.sha256(deciding.encode()).hexdigest()[:12])

    def continues(self, earlier: "CodeRunPlan") -> bool:
        return (self.skill, self.identity, self.case) == (earlier.skill, earlier.identity, earlier.case)


class PointResult(Frozen):
    launch: str  # a failure counts only for its own launch: the next tries again
    failure: str | None = None
    columns: dict[str, dict[str, Number]] = Field(default_factory=dict)  # a scan's point has one, with no name
    notes: tuple[str, ...] = ()
    figure: str | None = None  # from the top of the folder


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.starts = NumberedFolders(path / "starts")

    def exists(self) -> bool:
        return self.starts.last() is not None

    def last(self) -> LaunchFiles:
        if (last := self.starts.last()) is None:
            raise InputError(f"{self.path} is not the folder of an outside code's scan or pipe.")
        return last

    def plan(self) -> CodeRunPlan:
        path = self.last().plan
        if (plan := read_json(path, CodeRunPlan)) is None:
            raise InputError(f"{path} is missing. Restore it, or name a new folder.")
        return plan

    def finished(self, plan: CodeRunPlan) -> dict[str, PointResult]:
        launch = self.last().folder.name
        found = {
            point.name: read_json(self.path / plan.place(point) / "result.json", PointResult) for point in plan.points
        }
        return {name: each for name, each in found.items() if each and (not each.failure or each.launch == launch)}

    def status(self, name: str = "") -> RunUpdated:
        """Return the run's status, in which the folder is called `name`."""
        plan, (progress, _) = self.plan(), read_progress(self.last(), RESUME)
        results = self.finished(plan).values()
        failed = sum(each.failure is not None for each in results)
        return RunUpdated(
            run=name or str(self.path),
            state="running" if progress.state == "validating" else progress.state,  # until its first report
            message=progress.message,
            name=f"{plan.skill} {'pipe' if plan.case else 'scan'}",
            tiers=plan.tiers
            or (Tier(number=1, name="environment", outcome="pending", evidence="the code is not run"),),
            deepest_tier=len(plan.tiers),
            variants={"default": Progress(done=len(results) - failed, failed=failed, total=len(plan.points))},
            warnings=plan.warnings,
            outside=True,
        )

    def results(self, name: str = "") -> RunEnded:
        """Return the results of the points that have finished."""
        status, plan = self.status(name), self.plan()
        finished = self.finished(plan)
        observables = {
            column or point: {name: Measurement(**number.model_dump()) for name, number in numbers.items()}
            for point, result in finished.items()
            for column, numbers in result.columns.items()
        }
        notes = [
            note if plan.case else f"{point}: {note}"
            for point, result in finished.items()
            for note in (*filter(None, [result.failure]), *result.notes)
        ]
        figure = next((f"{status.run}/{each.figure}" for each in finished.values() if each.figure), None)
        return RunEnded(status=status, observables=observables, notes=(*plan.warnings, *notes), figure=figure)
