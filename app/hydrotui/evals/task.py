"""A task is a folder: a problem for the solver, and references and a rubric for the grader."""

import difflib
import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hydrotui.agent.solving.problem import Problem, read_problem
from hydrotui.agent.solving.solver import offered_tools
from hydrotui.evals import keys
from hydrotui.evals.formula_process import answer_all, question
from hydrotui.evals.keys import FORMAT, TaskFile, TaskPart
from hydrotui.sessions.workspace import JOURNAL
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.config.spelling import plain_table
from hydrotui_engine.config.toml_text import parse_toml
from hydrotui_engine.errors import InputError, check_format

SUITE = Path(__file__).resolve().parent / "suite"
PROBLEM, KEYS, SCRIPT, FILES = "problem.md", "task.toml", "reference.py", "files"

_TABLES: dict[str, Any] = {
    "parts": TaskPart,
    "number": keys.NumberKey,
    "formula": keys.FormulaKey,
    "choice": keys.ChoiceKey,
    "rubric": keys.RubricItem,
}


class EvalTask(TaskFile):
    """A task is its task.toml, with what lies beside that."""

    name: str  # its path within the suite, or within the folder that was given
    folder: Path
    problem: Problem  # with the files that the solver gets
    fingerprint: str  # of all that the solver and the grader read

    @property
    def script(self) -> Path | None:
        return self.folder / SCRIPT if (self.folder / SCRIPT).is_file() else None


def read_tasks(paths: Iterable[str | Path] = ()) -> list[EvalTask]:
    """Return the tasks in or below each path, or else the bundled suite. A path may name a part of that suite.

    Raises one InputError for all faults of all tasks, each with its file and field.
    """
    faults: list[str] = []
    names: dict[Path, str] = {}
    for path in list(paths) or [SUITE]:
        try:
            for folder, name in _find(Path(path)):
                names.setdefault(folder, name)
        except InputError as error:
            faults.append(str(error))
    for name, count in Counter(names.values()).items():
        if count > 1:
            alike = " and ".join(str(folder) for folder in names if names[folder] == name)
            faults.append(f"{alike} would both be called {name}. Rename one, or give a folder that holds both.")
    tasks = [task for folder, name in names.items() if (task := _read(folder, name, faults))]
    faults += _formula_faults(tasks)
    if faults:
        raise InputError("\n".join(faults))
    return tasks


def _find(path: Path) -> list[tuple[Path, str]]:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        bundled = [each for each in _folders(SUITE) if each.name == str(path)]
        if not bundled and (path.is_absolute() or not os.path.isdir(SUITE / path)):  # noqa: PTH112
            groups = ", ".join(sorted({each.parent.name for each in _folders(SUITE)}))
            raise InputError(f"{path} does not exist. Give a folder of tasks, or one of the bundled: {groups}.")
        path = bundled[0] if bundled else SUITE / path
    root = (path.parent if path.name in (KEYS, PROBLEM) else path).resolve()
    folders = list(_folders(root))
    if not folders:
        raise InputError(f"{path} holds no task. A task is a folder with {PROBLEM} and {KEYS}.")
    base = SUITE if root.is_relative_to(SUITE) else root.parent if folders == [root] else root
    return [(folder.resolve(), folder.relative_to(base).as_posix()) for folder in folders]


def _folders(root: Path) -> Iterator[Path]:
    """Yield the tasks' folders. Either of the two files makes a task, so that the lack of the other is reported."""
    seen = set()
    for place, below, files in os.walk(root, followlinks=True):
        folder = Path(place)
        if folder.resolve() in seen or JOURNAL in files:  # a session holds a copy of its problem
            below.clear()
        elif KEYS in files or PROBLEM in files:
            below.clear()
            yield folder
        seen.add(folder.resolve())
        below[:] = sorted(name for name in below if not name.startswith("."))


def _read(folder: Path, name: str, faults: list[str]) -> EvalTask | None:
    problem = written = None
    try:
        problem = read_problem(folder / PROBLEM)
    except InputError as error:
        faults.append(str(error))
    try:
        written = _read_keys(folder / KEYS)
    except InputError as error:
        faults.append(str(error))
    if not (problem and written):
        return None
    given = sorted(path for path in (folder / FILES).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    digest = hashlib.sha256((written.model_dump_json(exclude={"recompute_seconds"}) + problem.text).encode())
    for path in [*(figure.source for figure in problem.figures), *given]:
        try:
            with path.open("rb") as file:
                digest.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            faults.append(f"{path} cannot be read: {error.strerror}.")
    problem = replace(problem, files=tuple((path, path.relative_to(folder / FILES)) for path in given))
    fingerprint = digest.hexdigest()[:16]
    return EvalTask.model_construct(**dict(written), name=name, folder=folder, problem=problem, fingerprint=fingerprint)


def _formula_faults(tasks: list[EvalTask]) -> Iterator[str]:
    asked = [(task, part.name, part.formula) for task in tasks for part in task.parts if part.formula]
    for (task, name, _), reply in zip(asked, answer_all([question(key) for *_, key in asked]), strict=True):
        if not reply.samples:
            yield f"{task.folder / KEYS}: parts[{name!r}].formula.expression {reply.detail}."


def _read_keys(path: Path) -> TaskFile:
    try:
        text = decode(read_bounded(path), path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    table = plain_table(parse_toml(text, path), TaskFile, path)
    if type(table.get("format")) is int:
        check_format(table["format"], FORMAT, path)
    faults = []
    try:
        written = TaskFile.model_validate(table)
    except ValidationError as error:
        faults = [_complaint(fault, table) for fault in error.errors()]
    for tool in _listed(table, "without"):
        try:
            offered_tools(Problem("", ""), [str(tool)], simulate=table.get("kind") == "engine")
        except InputError as error:
            faults.append(f"without: {error}")
    names = Counter(_name(part) for part in _listed(table, "parts"))
    faults += [
        f"parts: {count} are named {name!r}. Rename them." for name, count in names.items() if name and count > 1
    ]
    if faults:
        raise InputError("\n".join(f"{path}: {fault}" for fault in faults))
    return written


def _listed(table: dict[str, Any], name: str) -> list[Any]:
    return table[name] if isinstance(table.get(name), list) else []


def _name(part: Any) -> str:
    name = part.get("name") if isinstance(part, dict) else None
    return " ".join(name.split()) if isinstance(name, str) else ""


def _complaint(fault: ErrorDetails, table: dict[str, Any]) -> str:
    """Describe a fault of task.toml. Parts go by their names, and all else in a list counts from 1."""
    steps = [f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in fault["loc"]]
    match fault["loc"]:
        case ("parts", int(index), *_) if name := _name(table["parts"][index]):
            steps[1] = f"[{name!r}]"
    where = "".join(steps).removeprefix(".")
    if fault["type"] == "missing":
        return f"{where} is missing. Add it."
    if fault["type"] == "extra_forbidden":
        *above, last = (step for step in fault["loc"] if isinstance(step, str))
        known = list((_TABLES[above[-1]] if above else TaskFile).model_fields)
        close = difflib.get_close_matches(last, known, 1)
        return f"{where}: unknown key. " + (f"Did you mean {close[0]}?" if close else f"Use {', '.join(known)}.")
    cause = "it must be a table" if fault["type"] == "model_type" else fault["msg"].removeprefix("Value error, ")
    shown = "" if isinstance(fault["input"], dict) else f" = {fault['input']!r:.60}"
    return f"{where}{shown}: {cause.rstrip('.')}."
