"""Grade a solution: by code first, then by a judge for what code cannot see."""

import asyncio
import math
import re
import sys
from dataclasses import dataclass

from hydrotui.agent.llm.model import Endpoint
from hydrotui.agent.solving.answers import Answer, ChoiceAnswer, FormulaAnswer, NumberAnswer
from hydrotui.agent.solving.solution import Solution
from hydrotui.evals.equivalence import Finding, FormulaQuestion, FormulaReply
from hydrotui.evals.formula_process import answer_all, question
from hydrotui.evals.grades import ErrorClass, Grade, NumberReading, PartGrade
from hydrotui.evals.judge import judged
from hydrotui.evals.keys import ChoiceKey, FormulaKey, NumberKey, TaskPart, plain_choice
from hydrotui.evals.task import EvalTask
from hydrotui.reference import formulas
from hydrotui_engine.errors import BlockedError, InputError

_ANGLE = re.compile("radian|degree$|arcminute|arcsecond|turn|revolution|°$")
_HERTZ = re.compile(r"\w*(?:Hz|hertz)\b")
_FINDINGS: dict[Finding, tuple[ErrorClass, str]] = {
    "equal": ("correct", "Equivalent to the reference."),
    "factor": ("derivation", "It is {} times the reference."),
    "symbols": ("formulaic or conceptual", "It differs, and has symbols not asked for: {}."),
    "undefined": ("formulaic or conceptual", "It has no finite value where the reference has one."),
    "different": ("formulaic or conceptual", "It is another function than the reference."),
    "slow": ("incomplete", "It cannot be evaluated in {}."),
}


@dataclass(frozen=True)
class _Verdict:
    error_class: ErrorClass | None
    reason: str
    error: float | None = None  # of a number


async def grade(task: EvalTask, solution: Solution, judge: Endpoint | None = None) -> Grade:
    """Return the grade. It has no score if the solver's provider, the judge or the grader failed."""
    if solution.provider_fault:
        return Grade(failure=f"The provider failed. {solution.provider_fault}")
    if solution.outcome == "interrupted":
        return Grade(failure="The attempt was interrupted.")
    try:
        parts = await asyncio.to_thread(grade_answers, task, {part.name: part.answer for part in solution.parts})
    except BlockedError as error:
        return Grade(failure=f"The grader failed. {error}")
    return await judged(task, solution, parts, judge) if judge else Grade(parts=parts)


def grade_answers(task: EvalTask, answers: dict[str, Answer | None]) -> tuple[PartGrade, ...]:
    """Grade the answers by code alone. Raise BlockedError if formulas cannot be evaluated on this machine."""
    questions = {part.name: asked for part in task.parts if (asked := _question(part, answers.get(part.name)))}
    replies = dict(zip(questions, answer_all(list(questions.values())), strict=True))
    return tuple(_grade(part, answers.get(part.name), replies.get(part.name)) for part in task.parts)


def _question(part: TaskPart, answer: Answer | None) -> FormulaQuestion | None:
    """Return the formulas to compare, if any. A number will do for a formula, and a constant formula for a number."""
    pure = isinstance(answer, FormulaAnswer) or (isinstance(answer, NumberAnswer) and not answer.unit)
    text = repr(answer.value) if isinstance(answer, NumberAnswer) else str(answer)
    try:
        parsed = formulas.parse(text) if pure else None
    except InputError:
        return None
    if parsed and part.formula:
        return question(part.formula, text)
    if parsed and part.number and isinstance(answer, FormulaAnswer) and not formulas.symbols(parsed):
        return FormulaQuestion(text)
    return None


def _grade(part: TaskPart, answer: Answer | None, reply: FormulaReply | None) -> PartGrade:
    verdict = _verdict(part, answer, reply)
    number = part.number
    return PartGrade(
        name=part.name,
        answer=None if answer is None else str(answer),
        expected=str(part.key) if part.key else None,
        earned=part.points * (verdict.error_class == "correct"),
        points=part.points,
        rubric_points=math.fsum(item.points for item in part.rubric),
        error_class=verdict.error_class,
        reason=verdict.reason,
        reading=NumberReading(unit=number.unit, tolerance=number.tolerance, error=verdict.error) if number else None,
    )


def _verdict(part: TaskPart, answer: Answer | None, reply: FormulaReply | None) -> _Verdict:
    match part.key, answer:
        case _, None:
            return _Verdict("incomplete", "Left unanswered.")
        case None, _:
            return _Verdict(None, "Not graded: it has only rubric points, which need a judge.")
        case NumberKey() as key, NumberAnswer(value=value, unit=unit):
            return _number(key, value, unit)
        case NumberKey() as key, _ if reply and reply.samples and not reply.samples[0][2]:
            return _number(key, reply.samples[0][1], "")
        case FormulaKey(), _ if reply:
            if reply.finding == "no reference":
                raise BlockedError(f"A reference formula {reply.detail}.")
            error_class, reason = _FINDINGS[reply.finding]
            return _Verdict(error_class, reason.format(reply.detail))
        case ChoiceKey() as key, ChoiceAnswer() | FormulaAnswer() | NumberAnswer():
            return _choice(key, str(answer))
    return _Verdict("incomplete", f"The answer is not the {'number' if part.number else 'formula'} that was asked for.")


def _number(key: NumberKey, given: float, unit: str) -> _Verdict:
    from hydrotui.reference.units import DimensionError

    try:
        value = _converted(given, unit, key)
    except DimensionError:
        fault = f"{unit} has the wrong dimension" if unit else "The unit is missing"
        return _Verdict("formulaic or conceptual", f"{fault}: the reference is {key}.")
    except InputError as error:
        return _Verdict("calculation", f"It cannot be put in the reference's unit. {error}")
    error_size = min(abs(value - key.value), sys.float_info.max / 1e9)  # so that a mean of them is finite
    if key.accepts(value):
        return _Verdict("correct", "Within the tolerance.", error_size)
    fault = "The digits are right, but the unit is not" if key.accepts(given) else _describe_mismatch(value, key)
    return _Verdict("calculation", f"{fault}: {value:.10g} against {key}.", error_size)


def _converted(value: float, unit: str, key: NumberKey) -> float:
    """Return the value in the reference's unit. Another dimension raises DimensionError, and no unit InputError."""
    if unit.strip() == key.unit:
        return value
    from hydrotui.reference import units

    given, wanted = unit.strip() or "1", key.unit or "1"
    names = [*re.findall(r"°?\w+|°", f"{given} {wanted}"), *units.meanings(given, wanted).values()]
    if any(_ANGLE.search(name) for name in names):  # pint has 1 Hz = 1 rad/s, but beside an angle it counts turns
        given, wanted = (_HERTZ.sub(r"(2*pi*\g<0>)", text) for text in (given, wanted))

    def convert(number: float) -> float:
        return units.convert(f"{number!r}*({given})", wanted, natural=key.natural)

    return value * (convert(1.0) - convert(0.0)) if key.difference else convert(value)


def _describe_mismatch(value: float, key: NumberKey) -> str:
    """Return how a wrong value differs, if in a familiar way."""
    if key.accepts(-value):
        return "The sign is wrong"
    ratio = value / key.value if key.value else 0.0
    if 0 < ratio < math.inf and key.tolerance < 0.2 * abs(key.value):
        power = min(abs(round(math.log10(ratio))), 300)
        for name, factor in (("2", 2.0), ("2 pi", math.tau), (f"10^{power}", 10.0**power)):
            if key.accepts(value / factor if ratio > 1 else value * factor):
                return f"Too {'large' if ratio > 1 else 'small'} by a factor of {name}"
    return "Outside the tolerance"


def _choice(key: ChoiceKey, given: str) -> _Verdict:
    if plain_choice(given) == plain_choice(key.answer):
        return _Verdict("correct", "The right choice.")
    if key.options and plain_choice(given) not in map(plain_choice, key.options):
        return _Verdict("incomplete", f"It is none of the options: {', '.join(key.options)}.")
    return _Verdict("formulaic or conceptual", f"The right choice is {key.answer}.")
