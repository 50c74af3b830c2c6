"""A grade says what an attempt earned, part by part. It quotes the references, so no solver may see it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, get_args

from pydantic import computed_field

from hydrotui.sessions.events import Usage
from hydrotui_engine.studies.storage.status import Frozen

ErrorClass = Literal["correct", "formulaic or conceptual", "derivation", "calculation", "incomplete"]
CLASSES: tuple[ErrorClass, ...] = get_args(ErrorClass)


class Mark(Frozen):
    """A mark is the judge's verdict on one item of a rubric."""

    criterion: str
    earned: float
    points: float
    reason: str


class NumberReading(Frozen):
    """This holds the error of the answer to a part that asks for a number."""

    unit: str  # the reference's
    tolerance: float
    error: float | None  # absolute; None if no number of that dimension was given


class PartGrade(Frozen):
    name: str
    answer: str | None  # None if it was left unanswered
    expected: str | None  # None if it has only a rubric
    earned: float  # of `points`: all or nothing, by code
    points: float
    rubric_points: float = 0.0  # that a judge could give
    marks: tuple[Mark, ...] = ()  # none without a judge
    error_class: ErrorClass | None  # None only for an answered part that has just a rubric, and no judge
    classed_by: Literal["code", "judge"] = "code"  # code sees only the form of the final answer's error
    reason: str
    reading: NumberReading | None = None


class Grade(Frozen):
    parts: tuple[PartGrade, ...] = ()  # none if the attempt itself failed
    judge: str | None = None  # the model
    judge_usage: tuple[Usage | None, ...] = ()  # of each reply, also of those that were refused
    failure: str = ""  # of the provider, the judge or the grader

    @property
    def points(self) -> float:
        """Return the points that the score covers."""
        return sum(part.points + (part.rubric_points if self.judge else 0) for part in self.parts)

    @property
    def earned(self) -> float:
        return sum(part.earned + sum(mark.earned for mark in part.marks) for part in self.parts)

    @property
    def ungraded(self) -> str:
        """Return why there is no score, or an empty text if there is one."""
        return self.failure or ("" if self.points else "The task has only rubric points, which need a judge.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def score(self) -> float | None:
        """Return the score, from 0 to 100."""
        return None if self.ungraded else round(100 * self.earned / self.points, 10)


@dataclass(frozen=True)
class ReadingErrors:
    readings: int
    missing: int  # not answered, or in a wrong dimension: these have no error, and are in no mean
    in_tolerances: float | None  # the mean of each absolute error over its tolerance, which has no unit
    by_unit: dict[str, float]  # the mean absolute error


def reading_errors(parts: Iterable[PartGrade]) -> ReadingErrors:
    """Return the errors of the numerical parts. Across tasks, a unit may hold unlike things: use `in_tolerances`."""
    readings = [part.reading for part in parts if part.reading]
    errors, scaled = defaultdict(list), []
    for reading in readings:
        if reading.error is not None:
            errors[reading.unit].append(reading.error)
            if reading.tolerance:
                scaled.append(min(reading.error / reading.tolerance, 1e300))
    return ReadingErrors(
        readings=len(readings),
        missing=sum(reading.error is None for reading in readings),
        in_tolerances=fmean(scaled) if scaled else None,
        by_unit={unit: fmean(values) for unit, values in errors.items()},
    )
