"""An experiment is a folder: its design, one record for each attempt, and the attempts' sessions."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from hydrotui.agent.llm.spending import Spending
from hydrotui.agent.solving.solution import Solution
from hydrotui.evals.grades import Grade
from hydrotui.evals.keys import Kind
from hydrotui.sessions.credentials import redact
from hydrotui_engine.machine.files import read_json, write_text
from hydrotui_engine.studies.storage.status import Frozen

HOME = Path("experiments")
DESIGN, ATTEMPTS, SESSIONS, REPORT = "experiment.json", "attempts", "sessions", "report.md"


class Arm(NamedTuple):
    model: str
    ablation: str

    def __str__(self) -> str:
        return f"{self.model}, {self.ablation}"


class Slot(NamedTuple):
    """A slot is the place of one attempt in the design."""

    task: str
    model: str
    ablation: str
    repeat: int  # from 1

    @property
    def arm(self) -> Arm:
        return Arm(self.model, self.ablation)

    @property
    def stem(self) -> str:
        """Return the stem of its files' names. The digest tells apart what the plain letters do not."""
        words = (re.sub(r"[^A-Za-z0-9]+", "-", str(word)).strip("-")[-50:] for word in self)
        return "_".join([*words, hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:6]])

    def __str__(self) -> str:
        return f"{self.task}, {self.arm}, repeat {self.repeat}"


class TaskFacts(Frozen):
    name: str
    title: str
    field: str
    kind: Kind
    author: str
    fingerprint: str


class Design(Frozen):
    format: Literal[1] = 1
    sources: tuple[str, ...]  # where the tasks are read from; none means the bundled suite
    tasks: tuple[TaskFacts, ...]
    models: tuple[str, ...]
    ablations: tuple[str, ...]
    repeats: int
    judge: str | None = None
    judge_address: str = ""
    max_steps: int | None = None  # of one attempt
    max_seconds: float | None = None  # of its runs and scripts
    max_dollars: float | None = None  # of the whole experiment
    max_tokens: int | None = None

    @property
    def arms(self) -> list[Arm]:
        return list(itertools.starmap(Arm, itertools.product(self.models, self.ablations)))

    def slots(self) -> Iterator[Slot]:
        """Yield the slots in the order of running, so that an experiment which stops early treats its arms alike."""
        for repeat, task, arm in itertools.product(range(1, self.repeats + 1), self.tasks, self.arms):
            yield Slot(task.name, *arm, repeat)


class Attempt(Frozen):
    """An attempt is written before the model is called, again with the solution, and again with the grade."""

    format: Literal[1] = 1
    slot: Slot
    fingerprint: str  # of the task as it was
    session: str  # relative to the experiment
    conditions: str  # the version, the limits and the assisting models
    unconfined: str = ""  # why its scripts would have run without a sandbox
    solution: Solution | None = None  # None until it has ended, and if that was no fault of the model's
    failure: str = ""  # why it ended with no solution
    grade: Grade | None = None
    seconds: float = 0.0
    solving: Spending = Spending()
    judging: Spending = Spending()
    discarded: Spending = Spending()  # on earlier tries and gradings of this slot

    @property
    def score(self) -> float | None:
        return self.grade.score if self.grade else None

    @property
    def ungraded(self) -> str:
        """Return why there is no score, or an empty text if there is one."""
        return self.grade.ungraded if self.grade else self.failure or "It was interrupted."


@dataclass(frozen=True)
class Experiment:
    folder: Path
    design: Design
    stored: dict[Slot, Attempt]  # also those that the design no longer has, or whose task has changed

    def attempt(self, slot: Slot) -> Attempt | None:
        """Return the slot's attempt, if it was made at the task as it is now."""
        found = self.stored.get(slot)
        now = next(task.fingerprint for task in self.design.tasks if task.name == slot.task)
        return found if found and found.fingerprint == now else None

    def attempts(self) -> list[Attempt]:
        return [attempt for slot in self.design.slots() if (attempt := self.attempt(slot))]

    @property
    def spent(self) -> Spending:
        return sum((each.solving + each.judging + each.discarded for each in self.stored.values()), Spending())

    def keep(self, attempt: Attempt) -> Attempt:
        (self.folder / ATTEMPTS).mkdir(exist_ok=True)
        write_text(self.folder / ATTEMPTS / f"{attempt.slot.stem}.json", redact(attempt.model_dump_json(indent=1)))
        self.stored[attempt.slot] = attempt
        return attempt


def read_design(folder: Path) -> Design | None:
    return read_json(folder / DESIGN, Design)


def read_attempts(folder: Path) -> dict[Slot, Attempt]:
    found = (read_json(path, Attempt) for path in sorted((folder / ATTEMPTS).glob("[!.]*.json")))
    return {attempt.slot: attempt for attempt in found if attempt}
