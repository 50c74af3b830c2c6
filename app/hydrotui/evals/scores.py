"""Compute an experiment's scores. An ungraded attempt is in no mean, and each mean says how many it has."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from statistics import fmean, variance
from typing import Any

from hydrotui.agent.llm.spending import Spending
from hydrotui.evals.grades import CLASSES, PartGrade, ReadingErrors, reading_errors
from hydrotui.evals.record import REPORT, Arm, Attempt, Experiment, TaskFacts

UNCLASSED = "not classed"  # a part that has only a rubric, with no judge


@dataclass(frozen=True)
class Score:
    score: float | None  # the mean over tasks, of each task's mean over its graded repeats
    spread: float | None  # the standard deviation of one pass through the tasks
    graded: int  # attempts
    planned: int

    @classmethod
    def of(cls, repeats: Iterable[list[float]], planned: int) -> "Score":
        """Combine each task's scores. Attempts are independent, so the tasks' variances add."""
        tasks = [scores for scores in repeats if scores]
        if not tasks:
            return cls(None, None, 0, planned)
        spread = math.sqrt(sum(map(variance, tasks))) / len(tasks) if min(map(len, tasks)) > 1 else None
        return cls(fmean(map(fmean, tasks)), spread, sum(map(len, tasks)), planned)

    def __str__(self) -> str:
        if self.score is None:
            return "ungraded"
        spread = "" if self.spread is None else f" ± {self.spread:.1f}"
        fewer = f" ({self.graded} of {self.planned} attempts)" if self.graded < self.planned else ""
        return f"{self.score:.1f}{spread}{fewer}"


@dataclass(frozen=True)
class ArmScores:
    """These are the scores of one model under one ablation."""

    arm: Arm
    overall: Score
    fields: dict[str, Score]
    tasks: dict[str, Score]
    classes: dict[str, int]  # parts
    readings: dict[str, ReadingErrors]  # of each figure task
    all_readings: ReadingErrors
    attempts: list[Attempt]
    solving: Spending
    judging: Spending


def standings(experiment: Experiment) -> list[ArmScores]:
    return [_standing(experiment, arm) for arm in experiment.design.arms]


def _standing(experiment: Experiment, arm: Arm) -> ArmScores:
    design, attempts = experiment.design, [each for each in experiment.attempts() if each.slot.arm == arm]
    scores: dict[str, list[float]] = defaultdict(list)
    parts: dict[str, list[PartGrade]] = defaultdict(list)
    for attempt in attempts:
        if attempt.grade and attempt.score is not None:
            scores[attempt.slot.task].append(attempt.score)
            parts[attempt.slot.task] += attempt.grade.parts

    def by(label: Callable[[TaskFacts], str]) -> dict[str, Score]:
        groups = defaultdict(list)
        for task in design.tasks:
            groups[label(task)].append(scores[task.name])
        return {name: Score.of(group, design.repeats * len(group)) for name, group in groups.items()}

    counts = Counter(part.error_class or UNCLASSED for each in parts.values() for part in each)
    figures = [task.name for task in design.tasks if task.kind == "figure"]
    return ArmScores(
        arm=arm,
        overall=by(lambda task: "")[""],
        fields=by(lambda task: task.field),
        tasks=by(lambda task: task.name),
        classes={name: counts[name] for name in (*CLASSES, UNCLASSED)},
        readings={name: reading_errors(parts[name]) for name in figures},
        all_readings=reading_errors(part for name in figures for part in parts[name]),
        attempts=attempts,
        solving=sum((attempt.solving for attempt in attempts), Spending()),
        judging=sum((attempt.judging for attempt in attempts), Spending()),
    )


def caveats(experiment: Experiment) -> list[str]:
    """Return what must be said wherever a score is."""
    design, attempts = experiment.design, experiment.attempts()
    planned = len(list(design.slots()))
    grades = [each.grade for each in attempts if each.grade and each.score is not None]
    notes = []
    if len(grades) < planned:
        notes.append(
            f"Only {len(grades)} of {planned} attempts are graded: {len(attempts) - len(grades)} ended ungraded and "
            f"{planned - len(attempts)} have not run. They count in no score, not even as 0."
        )
    if any(part.rubric_points for grade in grades if not grade.judge for part in grade.parts):
        notes.append("With no judge, scores cover only the points graded by code. Rubric points are left out.")
    if other := sum(grade.judge != design.judge for grade in grades):
        notes.append(f"{other} attempts have yet to be graded by {design.judge}, and keep their earlier grades.")
    for fault, count in Counter(each.unconfined for each in attempts if each.unconfined).items():
        notes.append(
            f"No sandbox was available for {count} of the attempts, as {fault}. Their scripts could have read the "
            "references and reached the network."
        )
    conditions = {(each.slot.task, each.conditions) for each in attempts}
    if len(conditions) > len({task for task, _ in conditions}):
        notes.append("Attempts at one task ran under different versions, limits or assisting models.")
    return notes


def document(experiment: Experiment) -> dict[str, Any]:
    """Return the JSON of `hydrotui eval`. With several arms, `score` is the mean of theirs."""
    found, design = standings(experiment), experiment.design
    scores = [each.overall.score for each in found if each.overall.score is not None]
    return {
        "score": fmean(scores) if scores else None,
        "spread": None if found[1:] else found[0].overall.spread,
        "graded": sum(each.overall.graded for each in found),
        "planned": sum(each.overall.planned for each in found),
        "notes": caveats(experiment),
        "repeats": design.repeats,
        "judge": design.judge,
        "cost": _cost(experiment.spent),
        "folder": str(experiment.folder),
        "report": str(experiment.folder / REPORT),
        "results": list(map(_result, found)),
        "attempts": [_attempt(experiment, each) for each in experiment.attempts()],
    }


def _result(standing: ArmScores) -> dict[str, Any]:
    return {
        **standing.arm._asdict(),
        **asdict(standing.overall),
        "fields": {name: asdict(score) for name, score in standing.fields.items()},
        "tasks": {name: asdict(score) for name, score in standing.tasks.items()},
        "classes": standing.classes,
        "reading_errors": {name: asdict(errors) for name, errors in standing.readings.items()},
        "cost": _cost(standing.solving),
        "judge_cost": _cost(standing.judging),
    }


def _attempt(experiment: Experiment, attempt: Attempt) -> dict[str, Any]:
    return {
        **attempt.slot._asdict(),
        "score": attempt.score,
        "ungraded": attempt.ungraded or None,
        "outcome": attempt.solution.outcome if attempt.solution else None,
        "session": str(experiment.folder / attempt.session),
        "parts": [part.model_dump(mode="json") for part in attempt.grade.parts] if attempt.grade else [],
    }


def _cost(spent: Spending) -> dict[str, Any]:
    return asdict(spent) | {"dollars": None if spent.unpriced else spent.dollars}
