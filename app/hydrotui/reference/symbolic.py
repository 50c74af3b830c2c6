"""Work on parsed formulas with sympy. That is unbounded in time, so `algebra.calculate` runs it as a child."""

import contextlib
import math
import resource
import sys
from collections.abc import Collection
from fractions import Fraction
from typing import Any

import sympy
from sympy.integrals.risch import NonElementaryIntegral

from hydrotui.reference import formulas
from hydrotui.reference.algebra import REFUSED, AlgebraTask
from hydrotui.reference.formulas import Call, Formula, Name, Negative, Number, Operation, parse, symbols
from hydrotui_engine.errors import InputError

_RENAMED = {"abs": sympy.Abs, "Gamma": sympy.gamma, "log10": lambda x: sympy.log(x, 10)}
_CONSTANTS = {"pi": sympy.pi, "oo": sympy.oo}
_DIGITS = 12
_MIN_BITS = 30  # evalf keeps fewer of a quadrature that has not converged
_MAX_RESULT_LENGTH = 4000  # characters
_MEMORY = 2 * 2**30  # bytes


def to_sympy(formula: Formula, positive: Collection[str] = ()) -> Any:
    """Convert a formula, with decimals as exact fractions. sympy gets objects only, as it would evaluate a string."""
    match formula:
        case Number(digits):
            return sympy.Rational(*Fraction(digits).as_integer_ratio())
        case Name(name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case Name(name):
            return sympy.Symbol(name, positive=True) if name in positive else sympy.Symbol(name)
        case Negative(operand):
            return -to_sympy(operand, positive)
        case Operation(sign, left, right):
            return formulas.OPERATORS[sign](to_sympy(left, positive), to_sympy(right, positive))
        case Call(function, arguments):
            apply = _RENAMED.get(function) or getattr(sympy, function)
            return apply(*(to_sympy(argument, positive) for argument in arguments))


class _Printer(sympy.StrPrinter):  # type: ignore[misc]
    """This printer writes what `parse` reads back with the same meaning: there, E and I are symbols."""

    def _print_Exp1(self, _: Any) -> str:
        return "exp(1)"

    def _print_ImaginaryUnit(self, _: Any) -> str:
        return "sqrt(-1)"

    def _print_gamma(self, expression: Any) -> str:
        return f"Gamma({self.doprint(expression.args[0])})"


def work(task: AlgebraTask) -> str:
    values: dict[Any, Any] = {}  # put in all at once: one after the other, x/y at x = y = 0 would be 0
    for name, value in map(formulas.parse_assignment, task.values):
        values[to_sympy(Name(name), task.positive)] = to_sympy(value, task.positive).xreplace(values)
    sides = [formulas.parse_equation(text) for text in task.formulas]
    if not sides or (len(sides) > 1 and task.action != "solve"):
        raise InputError(f"Give {task.action} one formula.")
    expressions = [to_sympy(Operation("-", left, right) if right else left, task.positive) for left, right in sides]
    variables = [_variable(text, task) for text in task.variables]
    if task.action == "solve":
        return _solve([expression.xreplace(values) for expression in expressions], variables)
    preface = "left side - right side = " if sides[0][1] else ""
    return preface + _show(_transform(task, expressions[0], variables, values))


def _variable(text: str, task: AlgebraTask) -> Any:
    formula = parse(text)
    if not isinstance(formula, Name) or not symbols(formula):
        raise InputError(f"A variable is one symbol, and {text!r} is not.")
    return to_sympy(formula, task.positive)


def _transform(task: AlgebraTask, expression: Any, variables: list[Any], values: dict[Any, Any]) -> Any:
    if task.action == "simplify":
        return sympy.simplify(expression.xreplace(values))
    if task.action == "evaluate":
        result = expression.xreplace(values)
        if result.free_symbols:
            raise InputError(f"Give values for {', '.join(sorted(map(str, result.free_symbols)))}.")
        return result.evalf(_DIGITS)
    if len(variables) != 1:
        raise InputError(f"Give {task.action} one variable.")
    variable = variables[0]
    at = {variable: values.pop(variable)} if variable in values else {}  # put in after the calculus
    expression = expression.xreplace(values)
    if task.action == "differentiate":
        return sympy.simplify(sympy.diff(expression, variable, task.order or 1)).subs(at)
    if task.action == "series":
        about = to_sympy(parse(task.about), task.positive).xreplace(values)
        series = sympy.series(expression, variable, about, task.order or 4)
        return series.removeO().subs(at) if at else series
    if len(task.limits) not in (0, 2):
        raise InputError("Give two limits, the lower first, or none.")
    limits = [to_sympy(parse(text), task.positive).xreplace(values) for text in task.limits]
    return sympy.simplify(sympy.integrate(expression, (variable, *limits))).subs(at)


def _solve(expressions: list[Any], unknowns: list[Any]) -> str:
    if not unknowns:
        raise InputError("Give solve the unknowns, as variables.")
    try:
        solutions = sympy.solve(expressions, unknowns, dict=True)
    except NotImplementedError:
        raise InputError("sympy knows no closed form for this. Find the root numerically.") from None
    lines = [", ".join(f"{name} = {_show(value)}" for name, value in solution.items()) for solution in solutions]
    return "\n".join(lines) or "sympy found no solution, which does not prove that there is none."


def _show(result: Any) -> str:
    text = str(_Printer().doprint(result))
    if result.has(sympy.nan, sympy.zoo):
        return f"undefined ({text})"
    if result.is_number and not result.is_Integer:
        with contextlib.suppress(ArithmeticError, ValueError):
            # evalf passes over the subclass that stands for an integral proved not elementary
            number = result.replace(NonElementaryIntegral, sympy.Integral).evalf(_DIGITS)
            settled = all(part._prec >= _MIN_BITS for part in number.atoms(sympy.Float))
            if settled and number != result and not number.has(sympy.Integral):
                text += f" ≈ {_Printer().doprint(number)}"
    return f"{text} (no closed form was found)" if result.has(sympy.Integral) else text


def _serve(seconds: float) -> int:
    """Do the task on stdin. The limit on CPU time ends a child whose parent has been killed."""
    for kind, limit in ((resource.RLIMIT_CPU, math.ceil(seconds) + 5), (resource.RLIMIT_AS, _MEMORY)):
        with contextlib.suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
            resource.setrlimit(kind, (limit, limit))
    try:
        text = work(AlgebraTask.model_validate_json(sys.stdin.read()))
    except InputError as error:
        print(error)
        return REFUSED
    except Exception as error:  # sympy gives up in many ways
        print(f"sympy could not do this ({type(error).__name__}: {' '.join(str(error).split())[:300]}).")
        return REFUSED
    if len(text) > _MAX_RESULT_LENGTH:
        text = f"{text[:_MAX_RESULT_LENGTH]}... (cut short, so not usable as it is)"
    print(text)
    return 0


if __name__ == "__main__":
    sys.exit(_serve(float(sys.argv[1])))
