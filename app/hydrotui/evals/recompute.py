"""Check a task's references against its reference.py, which is a program, and runs with the user's rights."""

import json
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from hydrotui.codes.processes import run_command
from hydrotui.evals.equivalence import FormulaReply
from hydrotui.evals.formula_process import answer_all, question
from hydrotui.evals.keys import ChoiceKey, FormulaKey, NumberKey, TaskPart, plain_choice
from hydrotui.evals.recompute_child import FUNCTIONS
from hydrotui.evals.task import KEYS, SCRIPT, EvalTask
from hydrotui.reference import formulas
from hydrotui.sessions.credentials import redact
from hydrotui_engine.errors import BlockedError, InputError

Status = Literal["agrees", "differs", "failed", "not recomputed"]

_MIN_SECONDS = 600.0
_NUMERICAL = 1e-4  # relative, of a function that stands for a formula


@dataclass(frozen=True)
class Recomputed:
    task: str
    status: Status
    faults: tuple[str, ...] = ()  # or why it was not recomputed
    seconds: float = 0.0


def recompute(task: EvalTask, *, seconds: float | None = None, stop: threading.Event | None = None) -> Recomputed:
    """Check that both functions of reference.py agree with task.toml and each other. Setting `stop` ends it."""
    parts = [part for part in task.parts if part.key]
    if task.script is None or not parts:
        cause = f"It has no {SCRIPT}." if parts else "It has only rubrics."
        return Recomputed(task.name, "not recomputed", (cause,))
    began = time.monotonic()
    status: Status
    try:
        keys = {part.name: part.formula for part in parts if part.formula}
        samples = dict(zip(keys, answer_all([question(key) for key in keys.values()]), strict=True))
        limit = seconds or max(_MIN_SECONDS, 10 * task.recompute_seconds)
        faults = list(_differences(parts, _run(task.script, parts, samples, limit, stop), samples))
        status = "differs" if faults else "agrees"
    except BlockedError as error:
        status, faults = "failed", [f"{task.script}: {error}"]
    return Recomputed(task.name, status, tuple(map(redact, faults)), time.monotonic() - began)


def _run(
    script: Path, parts: list[TaskPart], samples: dict[str, FormulaReply], seconds: float, stop: threading.Event | None
) -> dict[str, dict[str, Any]]:
    wanted: dict[str, Any] = {part.name: {"form": "number" if part.number else "choice"} for part in parts}
    wanted |= {name: {"form": "formula", "points": [each[0] for each in samples[name].samples]} for name in samples}
    with tempfile.TemporaryDirectory(prefix="hydrotui-recompute-") as place:
        folder = Path(place)
        request, result = folder / ".request.json", folder / ".result.json"
        request.write_text(json.dumps(wanted))
        command = [sys.executable, "-P", "-m", "hydrotui.evals.recompute_child", *map(str, (script, request, result))]
        ran = run_command(command, folder, folder / ".log", seconds=seconds, stop=stop)
        if ran.fault() or not result.exists():
            last = ran.printed().rpartition("\n")[2][:300]
            raise BlockedError(f"it {ran.fault() or 'ended with no result'}. {last}".strip())
        results: dict[str, Any] = json.loads(result.read_text())
    if "error" in results:
        raise BlockedError(results["error"])
    return results


def _differences(
    parts: list[TaskPart], results: dict[str, dict[str, Any]], samples: dict[str, FormulaReply]
) -> Iterator[str]:
    texts = {}
    for function in FUNCTIONS:
        given = results[function]
        for name in sorted(set(given) - {part.name for part in parts}):
            yield f"{name}: {function}() gives it, but {KEYS} has no reference of that name."
        for part in parts:
            said = f"{part.name}: {function}() gives"
            match part.key, given.get(part.name):
                case _, None:
                    yield f"{said} nothing."
                case NumberKey() as key, value if not key.accepts(value):
                    yield f"{said} {value:.15g}, but {KEYS} has {key}."
                case ChoiceKey() as key, value if plain_choice(value) != plain_choice(key.answer):
                    yield f"{said} {value!r}, but {KEYS} has {key.answer!r}."
                case FormulaKey() as key, str(text):
                    try:
                        formulas.parse(text)
                        texts[f"{said} {text}, which is not shown equal to the {key} of {KEYS}."] = question(key, text)
                    except InputError as error:
                        yield f"{said} no formula. {error}"
                case FormulaKey() as key, values:
                    if fault := _numerical_fault(key, values, samples[part.name]):
                        yield f"{said} {fault}"
    replies = answer_all(list(texts.values()))
    yield from (fault for fault, reply in zip(texts, replies, strict=True) if reply.finding != "equal")
    for part in parts:
        first, second = (results[function].get(part.name) for function in FUNCTIONS)
        if part.number and first is not None and second is not None and not part.number.accepts(second, first):
            yield f"{part.name}: the two ways give {first:.15g} and {second:.15g}, further apart than the tolerance."


def _numerical_fault(key: FormulaKey, values: list[list[float]], reply: FormulaReply) -> str:
    if not reply.samples:
        return f"a function, but {key} could not be evaluated."
    for (point, *parts), pair in zip(reply.samples, values, strict=True):
        wanted, found = complex(*parts), complex(*pair)
        allowed = (key.relative or _NUMERICAL) * abs(wanted) if wanted else 1e-12
        if not abs(found - wanted) <= allowed:
            place = ", ".join(f"{name} = {value:.6g}" for name, value in point.items())
            shown = [f"{each if each.imag else each.real:.8g}" for each in (found, wanted)]
            return f"{shown[0]} at {place or 'no symbols'}, but {key} is {shown[1]}."
    return ""
