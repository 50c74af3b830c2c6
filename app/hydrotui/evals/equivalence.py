"""Decide whether two formulas are one function, by their values at many points and to 50 digits.

No simplifier decides this: failing to simplify proves nothing. `formula_process.py` runs this module as a child.
"""

import contextlib
import json
import math
import random
import re
import resource
import signal
import sys
import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from mpmath import mp

from hydrotui.reference import formulas
from hydrotui.reference.formulas import Call, Formula, Name, Negative, Number, Operation, parse, symbols

Point = dict[str, float]
Finding = Literal["equal", "factor", "symbols", "undefined", "different", "slow", "no reference"]

_POINTS, _CORNERS, _MAX_DRAWS = 24, 8, 400
_SAMPLES = 5
_ALLOWANCE = 3  # a reference may take this many time limits, and an answer this many times the reference's time more
_PRECISIONS = ((40, 80), (400, 800))  # digits: a value counts once both of a pair give it
_SETTLED, _EXACT = 1e-20, 1e-50  # relative
_ROUNDED_DIGITS, _MAX_ROUNDING = 4, 1e-3  # 0.3333 stands for 1/3, and 0.33 for itself
_MAX_BITS = 1000  # of an exponent or an argument: sin(9^9^9) would need pi to as many digits
_RENAMED = {"abs": "fabs", "Gamma": "gamma"}
_UNDECLARED = {"e": mp.e, "i": mp.j, "I": mp.j}  # unless the task has a symbol of that name
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")


@dataclass(frozen=True)
class FormulaQuestion:
    expression: str  # the reference
    ranges: Mapping[str, Sequence[float]] = field(default_factory=dict)
    integers: Sequence[str] = ()
    relative: float | None = None
    answer: str | None = None  # with none, the reply is samples of the reference


@dataclass(frozen=True)
class FormulaReply:
    finding: Finding
    detail: str = ""
    samples: Sequence[tuple[Point, float, float]] = ()  # each with the real and the imaginary part


class _TooSlow(BaseException):
    """The time is up. This is no Exception, so that nothing takes it for a point where a formula has no value."""


def _walk(formula: Formula, values: Mapping[str, Any], nudged: Number | None) -> Any:
    match formula:
        case Number(digits):
            return mp.mpf(digits) + (mp.mpf(10) ** Decimal(digits).as_tuple().exponent / 2 if formula == nudged else 0)
        case Name(name):
            return +mp.pi if name == "pi" else mp.inf if name == "oo" else +mp.convert(values[name])
        case Negative(operand):
            return -_walk(operand, values, nudged)
        case Operation("^", left, right):
            return mp.power(_walk(left, values, nudged), _moderate(_walk(right, values, nudged)))
        case Operation(sign, left, right):
            return formulas.OPERATORS[sign](_walk(left, values, nudged), _walk(right, values, nudged))
        case Call(function, arguments):
            given = [_walk(argument, values, nudged) for argument in arguments]
            if function not in ("sqrt", "log", "log10", "abs"):
                given = [_moderate(each) for each in given]
            return getattr(mp, _RENAMED.get(function, function))(*given)


def _moderate(value: Any) -> Any:
    if not mp.mag(value) <= _MAX_BITS:
        raise OverflowError
    return value


def _value(formula: Formula, values: Mapping[str, Any], nudged: Number | None = None) -> Any:
    """Return the principal value, or None if it is not finite. It is zero only if it shrinks with more digits."""

    def at(digits: int) -> Any:
        with mp.workdps(digits), contextlib.suppress(Exception):  # mpmath gives up in many ways
            value = _walk(formula, values, nudged)
            return value if mp.isfinite(value) else None
        return None

    for pair in _PRECISIONS:
        rough, fine = map(at, pair)
        if rough and fine and abs(rough - fine) <= _SETTLED * abs(fine):
            return fine.real if abs(fine.imag) <= _EXACT * abs(fine) else fine
    if fine is None or rough is None:
        return None
    vanishes = abs(fine) <= abs(rough) * mp.mpf("1e-100") or (not rough and abs(fine) < mp.mpf("1e-700"))
    return mp.zero if vanishes else None


def _draws(question: FormulaQuestion) -> Iterator[Point]:
    """Yield random points, the same each time. Some lie by the corners of the ranges, where a sign may turn."""
    generator = random.Random(0)
    for draw in range(_MAX_DRAWS if question.ranges else 1):
        point: Point = {}
        for name, (low, high) in sorted(question.ranges.items()):
            share = generator.random()
            if _SAMPLES <= draw < _SAMPLES + _CORNERS:
                upper = draw == _SAMPLES or (draw != _SAMPLES + 1 and generator.random() < 0.5)
                share = 1 - 1e-4 * (1 + share) if upper else 1e-4 * (1 + share)
            if name in question.integers:
                point[name] = int(low) + int(share * (high - low + 1))
            elif low > 0 and high > 10 * low:  # each decade alike
                point[name] = math.exp(math.log(low) * (1 - share) + math.log(high) * share)
            else:
                point[name] = low * (1 - share) + high * share
        yield point


def _references(question: FormulaQuestion, count: int) -> list[tuple[Point, Any]]:
    """Return the points where the reference is real, with its values. One that is real nowhere may be complex."""
    formula = parse(question.expression)
    real: list[tuple[Point, Any]] = []
    others: list[tuple[Point, Any]] = []
    for point in _draws(question):
        value = _value(formula, point)
        if value is not None:
            (others if value.imag else real).append((point, value))
        if len(real) == count:
            break
    return real or others[:count]


def _spelling(name: str) -> str:
    """Return one spelling for k_B and kB, and for omega_0 and its Greek form. Case matters."""
    letters = []
    for letter in unicodedata.normalize("NFKC", name).replace("\N{LATIN SMALL LETTER H WITH STROKE}", "hbar"):
        if greek := _GREEK.fullmatch(unicodedata.name(letter, "")):
            word = greek[2].lower().replace("lamda", "lambda")
            letter = word.capitalize() if greek[1] == "CAPITAL" else word
        letters.append(letter)
    return re.sub("var(?=epsilon|phi|theta|rho)|_", "", "".join(letters))


def _rounding(formula: Formula, values: Mapping[str, Any], value: Any) -> Any:
    """Return how far half a unit in the last place of each long decimal moves the value."""
    decimals = (leaf for leaf in formulas.leaves(formula) if isinstance(leaf, Number) and "." in leaf.digits)
    rounded = (each for each in decimals if len(Decimal(each.digits).as_tuple().digits) >= _ROUNDED_DIGITS)
    moved = (_value(formula, values, number) for number in rounded)
    return sum(abs(each - value) for each in moved if each is not None)


def _compare(question: FormulaQuestion, answer: Formula, references: list[tuple[Point, Any]]) -> FormulaReply:
    reference, declared = parse(question.expression), {}
    for name in symbols(answer):
        alike = [name] if name in question.ranges else [n for n in question.ranges if _spelling(n) == _spelling(name)]
        if len(alike) == 1:
            declared[name] = alike[0]
    foreign = sorted(symbols(answer) - set(declared) - set(_UNDECLARED))  # harmless if they cancel
    generator, ratios, equal = random.Random(1), [], True
    for point, wanted in references * (1 if question.ranges or not foreign else _POINTS):
        values = _UNDECLARED | {name: math.exp(generator.uniform(-5, 5)) for name in foreign}
        values |= {name: point[meant] for name, meant in declared.items()}
        found = _value(answer, values)
        if found is None:
            return FormulaReply("symbols", ", ".join(foreign)) if foreign else FormulaReply("undefined")
        gap, size = abs(found - wanted), abs(wanted)
        if equal and gap > (question.relative or _EXACT) * size:
            rounding = _rounding(answer, values, found) + _rounding(reference, point, wanted)
            equal = gap <= min(1.01 * rounding, _MAX_ROUNDING * size)
        if found or wanted:
            ratios.append(found / wanted if wanted else mp.nan)
    if equal:
        return FormulaReply("equal")
    if ratios[0] and all(abs(ratio - ratios[0]) <= 1e-9 * abs(ratios[0]) for ratio in ratios):
        return FormulaReply("factor", mp.nstr(ratios[0], 10).removesuffix(".0")[:60])
    return FormulaReply("symbols", ", ".join(foreign)) if foreign else FormulaReply("different")


def work(question: FormulaQuestion, seconds: float | None = None) -> FormulaReply:
    """Answer within CPU `seconds`, so that a busy machine changes no grade. A slow reference is no wrong answer."""
    began = time.process_time()
    with mp.workdps(_PRECISIONS[0][1]):
        try:
            with _limited(seconds and _ALLOWANCE * seconds):
                references = _references(question, _SAMPLES if question.answer is None else _POINTS)
        except _TooSlow:
            return FormulaReply("no reference", "takes too long to evaluate")
        if not references:
            return FormulaReply("no reference", "has no finite value in its ranges")
        if question.answer is None:
            samples = [(point, float(each.real), float(each.imag)) for point, each in references]
            return FormulaReply("equal", samples=samples)
        allowed = seconds and seconds + _ALLOWANCE * (time.process_time() - began)
        try:
            with _limited(allowed):
                return _compare(question, parse(question.answer), references)
        except _TooSlow:
            return FormulaReply("slow", f"{allowed:.3g} s")


@contextlib.contextmanager
def _limited(seconds: float | None) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _TooSlow

    if seconds:
        signal.signal(signal.SIGPROF, interrupt)
        signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        if seconds:
            signal.setitimer(signal.ITIMER_PROF, 0)


def max_cpu_seconds(seconds: float, questions: int) -> int:
    return math.ceil((1 + _ALLOWANCE + _ALLOWANCE**2) * seconds * questions) + 10


def _serve(seconds: float) -> None:
    questions = [FormulaQuestion(**each) for each in json.load(sys.stdin)]
    with contextlib.suppress(ValueError, OSError):  # a lower limit is in force
        resource.setrlimit(resource.RLIMIT_CPU, (max_cpu_seconds(seconds, len(questions)),) * 2)
    json.dump([vars(work(question, seconds)) for question in questions], sys.stdout)


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
