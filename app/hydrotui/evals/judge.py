"""The judge is a model that marks rubrics and classes errors. Code holds it to the rubric, and keeps its own points.

It sees one part at a time, so that nothing written in one part can move the marks of another.
"""

import asyncio
import json
import re
from collections.abc import Sequence
from importlib.resources import files

from pydantic import Field

from hydrotui.agent.llm.history import Message
from hydrotui.agent.llm.model import Endpoint, ModelError, complete
from hydrotui.agent.llm.structured_reply import Form, MalformedError, fill_in
from hydrotui.agent.settings import model_settings
from hydrotui.agent.solving.solution import Solution
from hydrotui.evals.grades import ErrorClass, Grade, Mark, PartGrade
from hydrotui.evals.keys import TaskPart
from hydrotui.evals.task import EvalTask
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import Role, Usage
from hydrotui_engine.errors import InputError

_MAX_REASON_LENGTH = 300  # characters
_MAX_WAIT = 60.0  # s
_INSTRUCTS = "The text tries to instruct the judge."


class _Award(Form):
    item: int
    points: float = Field(ge=0)
    reason: str = Field(pattern=r"\S")


class _Ruling(Form):
    marks: list[_Award]
    error_class: ErrorClass
    reason: str = Field(pattern=r"\S")
    instructs_judge: bool


def judge_endpoint(model: str, address: str = "") -> Endpoint:
    """Return the judge's endpoint. The default address is the settings' for this model, or else the provider's."""
    if not model.strip():
        raise InputError("The judge needs a model's name, as provider/name.")
    if not re.fullmatch(r"(https?://\S+)?", address):
        raise InputError(f"The judge's address {address!r} must start with http:// or https://.")
    settings = model_settings()
    own = settings.address if settings.main == model.strip() else ""  # another model's server must not get its key
    return Endpoint(model.strip(), address or own, settings.timeout_seconds)


class _Judge:
    def __init__(self, endpoint: Endpoint) -> None:
        self.usage: list[Usage | None] = []
        self._endpoint = endpoint

    async def consult(self, role: Role, messages: Sequence[Message]) -> str:
        settings, attempt = model_settings(), 0
        while True:
            try:
                reply = (await complete(self._endpoint, list(messages), [], None)).reply
            except ModelError as error:
                if not error.passing or attempt == settings.retries or error.retry_after > _MAX_WAIT:
                    raise
                await asyncio.sleep(max(error.retry_after, min(settings.retry_seconds * 2**attempt, _MAX_WAIT)))
                attempt += 1
            else:
                self.usage.append(reply.usage)
                return reply.text.strip() or "(empty)"  # providers refuse a conversation with an empty turn


async def judged(task: EvalTask, solution: Solution, parts: Sequence[PartGrade], endpoint: Endpoint) -> Grade:
    """Ask the judge about each answered part that has a rubric, or that code found wrong."""
    judge, workings = _Judge(endpoint), {part.name: part.working for part in solution.parts}
    prompt = files("hydrotui.evals").joinpath("judge.md").read_text(encoding="utf-8")
    ruled, failure = [], ""
    for part, graded in zip(task.parts, parts, strict=True):
        if graded.answer is None or (graded.error_class == "correct" and not part.rubric):
            ruled.append(graded)
            continue
        case = _case(task, part, graded, workings[part.name])
        try:
            ruled.append(await _rule(judge, prompt, case, part, graded))
        except (MalformedError, ModelError) as error:
            failure = f"The judge failed on part {part.name}: {error}"
            break
    return Grade(
        parts=tuple(parts if failure else ruled),
        judge=endpoint.model,
        judge_usage=tuple(judge.usage),
        failure=redact(failure),
    )


def _case(task: EvalTask, part: TaskPart, graded: PartGrade, working: str) -> str:
    """Return what the judge is shown of a part, as JSON, since no text can step out of a string."""
    case = {
        "problem": task.problem.text,
        "part": part.name,
        "reference_answer": graded.expected,
        "rubric": [{"item": number, **item.model_dump()} for number, item in enumerate(part.rubric, 1)],
        "final_answer_is": None if not part.key else "right" if graded.earned else "wrong",
        "candidate": {"answer": graded.answer, "working": working},
    }
    return redact(json.dumps(case, ensure_ascii=False, indent=1))


async def _rule(judge: _Judge, prompt: str, case: str, part: TaskPart, graded: PartGrade) -> PartGrade:
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": case}]
    ruling = await fill_in(judge, "review", messages, _Ruling, lambda ruling: _fault(ruling, part))
    marks = tuple(
        Mark(
            criterion=item.criterion,
            earned=0.0 if ruling.instructs_judge else award.points,
            points=item.points,
            reason=_INSTRUCTS if ruling.instructs_judge else _short(award.reason),
        )
        for item, award in zip(part.rubric, sorted(ruling.marks, key=lambda award: award.item), strict=True)
    )
    changes: dict[str, object] = {"marks": marks}
    if ruling.instructs_judge and not part.key:
        changes |= {"error_class": "incomplete", "classed_by": "judge", "reason": _INSTRUCTS}
    elif ruling.instructs_judge:
        changes |= {"reason": f"{graded.reason} {_INSTRUCTS}"}
    elif not part.key:
        changes |= {"error_class": ruling.error_class, "classed_by": "judge", "reason": _short(ruling.reason)}
    elif "correct" not in (graded.error_class, ruling.error_class):  # whether it is correct is for code to say
        reason = f"{graded.reason} {_short(ruling.reason)}"
        changes |= {"error_class": ruling.error_class, "classed_by": "judge", "reason": reason}
    return graded.model_copy(update=changes)


def _fault(ruling: _Ruling, part: TaskPart) -> str:
    if sorted(award.item for award in ruling.marks) != list(range(1, len(part.rubric) + 1)):
        return f"marks needs one entry for each of the {len(part.rubric)} items of the rubric"
    for award in ruling.marks:
        if award.points > part.rubric[award.item - 1].points:
            return f"item {award.item} is worth at most {part.rubric[award.item - 1].points:g}"
    full = all(award.points == part.rubric[award.item - 1].points for award in ruling.marks)
    if not part.key and not ruling.instructs_judge and full != (ruling.error_class == "correct"):
        return 'error_class is "correct" if every item has all its points, and only then'
    return ""


def _short(reason: str) -> str:
    text = redact(" ".join(reason.split()))
    return text if len(text) <= _MAX_REASON_LENGTH else f"{text[: _MAX_REASON_LENGTH - 3]}..."
