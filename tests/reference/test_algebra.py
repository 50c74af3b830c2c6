import math

import psutil
import pytest

from hydrotui.reference import symbolic
from hydrotui.reference.algebra import AlgebraTask, calculate
from hydrotui.reference.formulas import parse, symbols
from hydrotui_engine.errors import BlockedError, InputError


def work(action, *formulas, **more):
    return symbolic.work(AlgebraTask(action=action, formulas=list(formulas), **more))


def value(text, **values):
    return float(work("evaluate", text, values=[f"{name}={number}" for name, number in values.items()]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -9),
        ("2^x^2", 512),
        ("2**-x * 4", 0.5),
        ("12/x/2", 2),
        ("10 - x - 2", 5),
        ("2x (x + 1)", 24),
        ("1.5e-1 x² \N{MINUS SIGN} x⁻¹", 1.35 - 1 / 3),
        ("ln(x) + log10(100) + atan2(1, -1)", math.log(3) + 2 + 0.75 * math.pi),
        ("Gamma(x + 2) zeta(2)", 4 * math.pi**2),
    ],
)
def test_a_formula_means_what_it_does_on_paper(text, expected):
    assert value(text, x=3) == pytest.approx(expected, rel=1e-11)


def test_a_physicists_letters_are_symbols():
    names = {"E", "I", "N", "S", "Q", "O", "e", "gamma", "lambda", "Gamma", "zeta", "ω_0"}
    assert symbols(parse(" * ".join(names) + " * pi")) == names
    assert value("E*I + lambda", E=2, I=3, **{"lambda": 1}) == 7


@pytest.mark.parametrize(
    "text",
    [
        *("open('note', 'w')", "print(1)", "x.real", "__name__", "[1][0]", "lambda: 1", "x; y", r"\frac{a}{b}"),
        *("", "(x", "x)", "x +", "1 2", "sin x", "atan2(1)", "1/2 m v^2", "1e99999", "(" * 99 + "x", "x+" * 400 + "1"),
    ],
)
def test_code_and_doubtful_text_are_refused(text):
    with pytest.raises(InputError, match="Cannot read the formula"):
        parse(text)


def test_textbook_results():
    assert work("simplify", "cosh(y)^2 - sinh(y)^2 = 1") == "left side - right side = 0"
    assert (
        work("solve", "m*v^2/2 = m*g*h", variables=["v"], positive=["v", "g", "h"], values=["g=2"]) == "v = 2*sqrt(h)"
    )
    assert work("solve", "x + y = 3", "x - y = 1", variables=["x", "y"]) == "x = 2, y = 1"
    assert work("integrate", "x^2 exp(-x/T)", variables=["x"], limits=["0", "oo"], positive=["T"]) == "2*T**3"
    assert work("differentiate", "x^4", variables=["x"], order=2, values=["x=2"]) == "48"
    assert work("series", "1/sqrt(1 - v^2)", variables=["v"], order=6) == "1 + v**2/2 + 3*v**4/8 + O(v**6)"
    assert work("simplify", "1/8") == "1/8 ≈ 0.125000000000"


@pytest.mark.slow
def test_an_integral_without_closed_form_gets_a_number_only_if_it_converges():
    planck = work("integrate", "x^3/(exp(x) - 1)", variables=["x"], limits=["0", "oo"])
    assert f"≈ {math.pi**4 / 15:.11f}" in planck
    assert "≈" not in work("integrate", "x^x/x", variables=["x"], limits=["0", "1"])


def test_results_do_not_confuse_symbols_with_constants():
    assert work("simplify", "E*exp(1) + I*sqrt(-1)") == "exp(1)*E + sqrt(-1)*I"


def test_what_has_no_value_gets_none():
    assert work("evaluate", "1/0").startswith("undefined")
    assert work("evaluate", "x/y", values=["x=0", "y=x"]).startswith("undefined")
    with pytest.raises(InputError, match="values for g"):
        work("evaluate", "g*h", values=["h=1"])


@pytest.mark.slow
async def test_the_child_answers_and_explains():
    assert await calculate(AlgebraTask(action="evaluate", formulas=["sqrt(2)"]), 300) == "1.41421356237"
    with pytest.raises(InputError, match="one variable"):
        await calculate(AlgebraTask(action="integrate", formulas=["x"]), 300)


@pytest.mark.slow
async def test_an_endless_task_is_stopped():
    before = set(psutil.Process().children())
    with pytest.raises(BlockedError, match="No result within 2 s"):
        await calculate(AlgebraTask(action="evaluate", formulas=["9^9^9^9"]), 2)
    assert set(psutil.Process().children()) <= before
