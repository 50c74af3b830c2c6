"""The bundled suite as a whole. `hydrotui eval --recompute` does the references that take longer than these."""

import importlib
import re
import sys
from collections import Counter

import pytest

from evals.written import solution_of
from hydrotui.agent.solving.answers import ChoiceAnswer, FormulaAnswer, NumberAnswer
from hydrotui.codes.processes import CommandResult
from hydrotui.evals.equivalence import work
from hydrotui.evals.grading import grade, grade_answers
from hydrotui.evals.recompute import recompute
from hydrotui.evals.recompute_child import serve
from hydrotui.evals.task import SUITE, read_tasks

FIELDS = ("astrophysics", "condensed matter", "high-energy physics", "quantum information", "statistical physics")


@pytest.fixture(scope="module")
def suite():
    return read_tasks()


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """The children's work, without a hundred starts of Python. The tests of grading and of tasks start them."""

    def run_command(command, _, log, **__):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", list(sys.path))
            patch.delitem(sys.modules, "reference", raising=False)  # tests/reference goes by that name too
            serve(*command[-3:])
            sys.modules.pop("reference", None)
        return CommandResult(0, 0.0, log, log)

    monkeypatch.setattr("hydrotui.evals.recompute.run_command", run_command)
    for module in ("grading", "recompute"):
        monkeypatch.setattr(f"hydrotui.evals.{module}.answer_all", lambda questions: list(map(work, questions)))


def references(task, factor=1):
    """With a factor, every answer is wrong, except a zero."""
    answers = {}
    for part in task.parts:
        if part.number:
            answers[part.name] = NumberAnswer(value=factor * part.number.value, unit=part.number.unit)
        elif part.formula:
            answers[part.name] = FormulaAnswer(formula=f"{factor}*({part.formula.expression})")
        elif part.choice:
            others = [option for option in part.choice.options if option != part.choice.answer]
            answers[part.name] = ChoiceAnswer(
                choice=part.choice.answer if factor == 1 else others[factor % len(others)]
            )
    return answers


def test_what_it_holds(suite):
    kinds = Counter(task.kind for task in suite)
    assert kinds == {"engine": 14, "research": 10, "figure": 5, "lookup": 10, "olympiad": 3}
    assert Counter(task.field for task in suite if task.kind == "research") == dict.fromkeys(FIELDS, 2)
    assert {task.field for task in suite if task.kind == "engine"} == {"heavy-ion"}
    assert any("not resolved" in str(part.choice) for task in suite if task.kind == "engine" for part in task.parts)
    for task in suite:
        assert task.author == "model-written"
        assert task.script, task.name
        assert all(step.isidentifier() for step in task.name.split("/")), "mypy needs a module's name"
        assert task.problem.figures or task.kind != "figure", task.name
        assert len(task.parts) > 1 or task.kind not in ("research", "olympiad"), task.name


def test_each_problem_names_its_parts_and_options(suite):
    for task in suite:
        text = " ".join(task.problem.text.split())
        for part in task.parts:
            assert re.search(rf"(?<!\w){re.escape(part.name)}(?!\w)", text), (task.name, part.name)
            for option in part.choice.options if part.choice else ():
                assert option.lower() in text.lower(), (task.name, option)


def test_groups_and_tasks_go_by_their_names(suite):
    lookup = [task.name for task in suite if task.kind == "lookup"]
    assert [task.name for task in read_tasks(["lookup"])] == lookup
    for name in (lookup[0], lookup[0].partition("/")[2], SUITE / lookup[0]):
        assert [task.name for task in read_tasks([name])] == lookup[:1]


async def test_the_references_score_100(suite):
    for task in suite:
        assert (await grade(task, solution_of(references(task)))).score == 100, task.name


@pytest.mark.parametrize("factor", [2, -1])
@pytest.mark.slow
def test_doubled_and_negated_answers_lose(suite, factor):
    for task in suite:
        earning = [part.name for part in grade_answers(task, references(task, factor)) if part.earned]
        assert earning == [part.name for part in task.parts if part.number and not part.number.value], task.name


@pytest.mark.parametrize(
    ("name", "way"), [("free_streaming", "cross_check"), ("net_baryons", "cross_check"), ("what_if", "answers")]
)
@pytest.mark.slow
def test_the_references_that_need_no_kernel_score_100(name, way):
    (task,) = read_tasks([name])
    found = getattr(importlib.import_module(f"hydrotui.evals.suite.heavy_ion.{name}.reference"), way)()
    answers = {
        part.name: NumberAnswer(value=found[part.name], unit=part.number.unit)
        if part.number
        else ChoiceAnswer(choice=found[part.name])
        for part in task.parts
    }
    assert [part.name for part in grade_answers(task, answers) if not part.earned] == []


@pytest.mark.slow
def test_the_cheap_references_recompute(suite):
    cheap = [task for task in suite if task.recompute_seconds <= 1]
    assert cheap
    assert [result for result in map(recompute, cheap) if result.status != "agrees"] == []
