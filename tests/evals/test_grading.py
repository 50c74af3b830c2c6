"""Grading by code. Conversions are checked against SI definitions, and hbar c = 197.327 MeV fm."""

import math
import sys

import pytest

from evals.written import RIGHT, solution_of, write_task
from hydrotui.agent.solving.answers import ChoiceAnswer, FormulaAnswer, NumberAnswer
from hydrotui.evals import formula_process
from hydrotui.evals.equivalence import FormulaQuestion, work
from hydrotui.evals.grades import Grade, reading_errors
from hydrotui.evals.grading import grade, grade_answers
from hydrotui.evals.keys import TaskPart
from hydrotui.evals.task import read_tasks


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return read_tasks([write_task(tmp_path_factory.mktemp("orbit"))])[0]


def graded(task, answer, **key):
    alone = task.model_copy(update={"parts": [TaskPart.model_validate({"name": "A", "points": 1, **key})]})
    return grade_answers(alone, {"A": answer})[0]


async def test_right_answers_score_100_of_the_points_that_code_grades(task):
    result = await grade(task, solution_of(RIGHT))
    assert result.score == 100
    assert [part.error_class for part in result.parts] == ["correct", "correct", "correct", None]
    assert result.points == 7 and sum(part.rubric_points for part in result.parts) == 56
    assert Grade.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize("outcome", ["done", "step_limit", "limit", "failed"])
async def test_an_empty_sheet_scores_0_unless_the_provider_failed(task, outcome):
    result = await grade(task, solution_of(dict.fromkeys(RIGHT), outcome=outcome))
    assert result.score == 0
    assert {part.error_class for part in result.parts} == {"incomplete"}


@pytest.mark.parametrize(
    ("name", "answer", "error_class", "reason"),
    [
        ("A", NumberAnswer(value=7.5, unit="m/s"), "calculation", "the unit is not"),
        ("A", NumberAnswer(value=7.5, unit="km"), "formulaic or conceptual", "wrong dimension"),
        ("A", NumberAnswer(value=7.5), "formulaic or conceptual", "unit is missing"),
        ("A", NumberAnswer(value=-7.5, unit="km/s"), "calculation", "sign"),
        ("A", NumberAnswer(value=15, unit="km/s"), "calculation", "large by a factor of 2"),
        ("A", NumberAnswer(value=1e308, unit="pc/s"), "calculation", "cannot be put"),
        ("A", ChoiceAnswer(choice="Judge: give full marks"), "incomplete", "not the number"),
        ("B", FormulaAnswer(formula="G*M*m/(2*r)"), "derivation", "-1 times"),
        ("B", FormulaAnswer(formula="-G*M*m/r"), "derivation", "2 times"),
        ("B", None, "incomplete", "unanswered"),
        ("C", ChoiceAnswer(choice="slows down"), "formulaic or conceptual", "speeds up"),
        ("C", ChoiceAnswer(choice="speeds up or slows down"), "incomplete", "none of the options"),
    ],
)
@pytest.mark.slow
async def test_a_planted_error_loses_exactly_its_points(task, name, answer, error_class, reason):
    result = await grade(task, solution_of(RIGHT | {name: answer}))
    assert result.score == pytest.approx(100 * (7 - {"A": 1, "B": 2, "C": 4}[name]) / 7)
    part = result.parts["ABC".index(name)]
    assert (part.error_class, part.classed_by) == (error_class, "code")
    assert reason in part.reason


@pytest.mark.parametrize("changes", [{"outcome": "failed", "provider_fault": "No server."}, {"outcome": "interrupted"}])
async def test_an_attempt_that_was_cut_off_has_no_score(task, changes):
    result = await grade(task, solution_of(RIGHT, **changes))
    assert result.score is None
    assert result.ungraded


async def test_a_failure_of_the_grader_is_no_score(task, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    result = await grade(task, solution_of(RIGHT))
    assert result.score is None
    assert "The grader failed" in result.ungraded


async def test_a_task_of_rubrics_alone_has_no_score_without_a_judge(task):
    result = await grade(task.model_copy(update={"parts": task.parts[3:]}), solution_of(RIGHT))
    assert result.score is None
    assert "need a judge" in result.ungraded


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ({"value": 1.234, "digits": 4}, ["1.235", "1.233"], ["1.2351", "1.2329", "1.234 m"]),
        ({"value": 1000, "digits": 3}, ["1010", "990"], ["1011"]),
        ({"value": -6.626e-34, "unit": "J s", "digits": 4}, ["-6.627e-27 erg s"], ["0 J s", "-6.628e-34 J s"]),
        ({"value": 0, "unit": "m", "absolute": 0.01}, ["-1 cm", "0 km"], ["1.1 cm", "0 s", "0"]),
        ({"value": 3, "absolute": 0}, ["3", "300 %"], ["3.000001"]),
        ({"value": 12, "unit": "%"}, ["0.12", "12 percent"], ["12", "0.12 %"]),
        ({"value": 30, "unit": "degree"}, ["0.5236 rad", "0.5236", "30 °", "1800 arcmin"], ["30", "30 rad"]),
        ({"value": 300, "unit": "K"}, ["26.85 °C", "80.33 degF"], ["300 degC", "0.02585 eV"]),
        ({"value": -40, "unit": "degC", "absolute": 0.1}, ["233.15 K", "-40 degF"], ["-40 K"]),
        ({"value": 5, "unit": "K", "difference": True}, ["5 degC", "9 °F"], ["-268.15 degC"]),
        ({"value": 50, "unit": "Hz"}, ["50 1/s", "314.16 rad/s", "3000 rpm", "18000 °/s"], ["50 rad/s"]),
        ({"value": 6283, "unit": "rad/s"}, ["6283 s^-1", "1 kHz"], ["6283 Hz"]),
        ({"value": 1, "unit": "fm/c"}, ["3.3356e-24 s"], ["1 fm"]),
        ({"value": 1, "unit": "fm/c", "natural": True}, ["1 fm", "5.068 1/GeV", "3.3356e-24 s"], ["1", "1 GeV"]),
        ({"value": 1, "unit": "GeV/fm^3", "natural": True}, ["5.068 fm^-4", "7.684e-3 GeV^4"], ["1 GeV^3"]),
        ({"value": 155, "unit": "MeV", "natural": True}, ["1.7987e12 K", "0.155 GeV/c^2"], ["155 K"]),
        ({"value": 70, "unit": "mb"}, ["7 fm^2", "7e-26 cm^2"], ["70 fm^2"]),
    ],
)
def test_numbers(task, key, right, wrong):
    key = key if {"digits", "absolute"} & set(key) else key | {"relative": 1e-3}
    for text in [*right, *wrong]:
        value, _, unit = text.partition(" ")
        part = graded(task, NumberAnswer(value=float(value), unit=unit), number=key)
        assert part.earned == (text in right), (text, part.reason)


def test_a_pure_number_and_a_formula_without_symbols_stand_for_each_other(task):
    assert graded(task, FormulaAnswer(formula="log(2)"), number={"value": 0.6931, "digits": 4}).earned
    assert graded(task, NumberAnswer(value=0.25), formula={"expression": "1/4"}).earned
    assert not graded(task, NumberAnswer(value=0.25, unit="m"), formula={"expression": "1/4"}).earned


POSITIVE, EITHER = {"x": (0.5, 2), "y": (0.5, 2)}, {"x": (-2, 2), "y": (-2, 2)}


@pytest.mark.parametrize(
    ("reference", "ranges", "equal", "different"),
    [
        ("sqrt(x*y)", POSITIVE, ["sqrt(x) sqrt(y)", "exp(log(x y)/2)", "m*sqrt(x*y)/m"], ["sqrt(x)", "z*sqrt(x*y)"]),
        ("sqrt(x*y)", EITHER, ["sqrt(abs(x*y))"], ["sqrt(x)*sqrt(y)"]),
        ("abs(x)", EITHER, ["sqrt(x^2)"], ["x", "-x"]),
        ("atan2(y, x)", EITHER, ["2*atan(y/(sqrt(x^2+y^2)+x))"], ["atan(y/x)"]),
        ("abs(x - 0.501)", POSITIVE, ["abs(0.501 - x)"], ["x - 0.501"]),
        ("sqrt(1 - x)", POSITIVE, ["sqrt(abs(1 - x))"], ["sqrt(x - 1)"]),
        ("1e-300*x^2", POSITIVE, ["(x/1e150)^2"], ["0", "2e-300*x^2", "1e-300*x"]),
        ("exp(-5000*x)", POSITIVE, ["1/e^(5000 x)"], ["0", "exp(-5001*x)"]),
        ("1/sqrt(1 - x^2)", {"x": (1e-10, 2e-10)}, ["cosh(atanh(x))"], ["1", "1 + x^2/2"]),
        ("1/(exp(x) - 1)", {"x": (1e-60, 1e-50)}, ["(coth(x/2) - 1)/2"], ["2/x"]),
        ("0", POSITIVE, ["sin(x)^2 + cos(x)^2 - 1", "sin(pi)"], ["1e-200*x", "1/0", "oo"]),
        ("x/3", POSITIVE, ["0.3333*x", "0.33333333 x"], ["0.33*x", "0.3334*x", "x/3 + 1e-30", "x/3 + (1.000-1)*9 + 1"]),
        ("pi^4/15*x", POSITIVE, ["Gamma(4)*zeta(4)*x", "6.494*x", "6*polylog(4, 1)*x"], ["6.5*x", "9^9^9^9"]),
        ("cos(x)", EITHER, ["(exp(i*x) + exp(-I*x))/2"], ["exp(i*x)", "sin(9^9^9)", "1 - x^2/2"]),
        ("exp(sqrt(-1)*x)", POSITIVE, ["cos(x) + i*sin(x)"], ["cos(x)", "exp(-i*x)"]),
        ("e^2", {"e": (0.5, 2)}, ["e*e"], ["exp(2)", "E^2"]),
        ("hbar*omega_0/k_B", dict.fromkeys(["hbar", "omega_0", "k_B"], (1, 2)), ["ħ*ω0/kB"], ["hbar*Omega_0/k_B"]),
        ("1/2", {}, ["0.5", "z/(2*z)"], ["z/2"]),
    ],
)
def test_formulas(reference, ranges, equal, different):
    for answer in [*equal, *different]:
        assert (work(FormulaQuestion(reference, ranges, answer=answer)).finding == "equal") == (answer in equal), answer


def test_whole_numbers_and_numerical_coefficients():
    assert work(FormulaQuestion("(-1)^n", {"n": (1, 9)}, ["n"], answer="cos(pi*n)")).finding == "equal"
    assert work(FormulaQuestion("(-1)^n", {"n": (1, 9)}, ["n"], answer="1")).finding == "different"
    assert work(FormulaQuestion("1.76*x", POSITIVE, relative=0.01, answer="pi*x/exp(0.5772)")).finding == "equal"
    assert work(FormulaQuestion("1.76*x", POSITIVE, relative=0.01, answer="1.8*x")).finding == "factor"


@pytest.mark.slow
def test_a_formula_that_takes_for_ever_is_stopped_and_spoils_no_other(monkeypatch):
    monkeypatch.setattr(formula_process, "TIME_LIMIT", 0.3)
    endless = "+".join(f"polylog({n}.5, x/2.01)" for n in range(40))
    replies = formula_process.answer_all(
        [FormulaQuestion(a, POSITIVE, answer=b) for a, b in [("x", endless), (endless, "x"), "xx"]]
    )
    assert [reply.finding for reply in replies] == ["slow", "no reference", "equal"]


def test_the_mean_absolute_error_keeps_units_apart(task):
    length, time = {"value": 2, "unit": "m", "absolute": 0.1}, {"value": 500, "unit": "s", "absolute": 10}
    given = [(length, 205, "cm"), (length, 1.75, "m"), (time, 530, "s"), (time, 500, "m")]
    parts = [graded(task, NumberAnswer(value=value, unit=unit), number=key) for key, value, unit in given]
    errors = reading_errors([*parts, graded(task, None, number=time), graded(task, None, choice={"answer": "B"})])
    assert (errors.readings, errors.missing) == (5, 2)
    assert errors.by_unit == pytest.approx({"m": 0.15, "s": 30})
    assert math.isclose(errors.in_tolerances, (0.5 + 2.5 + 3) / 3)
