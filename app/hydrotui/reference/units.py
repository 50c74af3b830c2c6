"""Convert units and check dimensions with pint, in SI or in natural units.

Natural units are hbar = c = k_B = epsilon_0 = 1 (Heaviside-Lorentz), in which every quantity is a power of GeV.
The text goes through our own parser, and all numbers are floats, so no input can take long.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pint

from hydrotui.reference import formulas
from hydrotui.reference.formulas import Call, Formula, Name, Negative, Number, Operation, parse, symbols
from hydrotui_engine.errors import InputError

_SPELLED = {"%": " percent ", "°C": " degC ", "°F": " degF ", "°": " degree "}
_OFFSET_ADVICE = "A temperature in degC or degF can only be converted by itself. In a formula or a unit, write K."


class DimensionError(InputError):
    """The formula is well written, but its dimensions do not fit together."""


@functools.cache
def _registry() -> Any:
    registry: Any = pint.UnitRegistry()
    registry.define("gauss_in_SI = 1e-4 tesla")
    registry.define("natural_GeV = [GeV]")  # the one dimension that natural units keep
    return registry


def convert(quantity: str, unit: str, *, natural: bool = False) -> float:
    """Return the quantity's magnitude in `unit`."""
    with _explained():
        given, target = _quantity(_parse(quantity), natural), _quantity(_parse(unit), natural)
        if given.dimensionality != target.dimensionality:
            hint = "" if natural else " If hbar = c = k_B = 1 is meant, ask for natural units."
            raise DimensionError(f"{quantity!r} is {_dimension(given)}, but {unit!r} is {_dimension(target)}.{hint}")
        magnitude = given.to(target.units).magnitude / target.magnitude
    if isinstance(magnitude, complex) or not math.isfinite(magnitude):
        raise InputError(f"{quantity} has no finite real value. Work out functions with the algebra first.")
    return float(magnitude)


def meanings(*texts: str) -> dict[str, str]:
    """Return how each abbreviation is read: h is an hour, not Planck's constant. An unknown one raises InputError."""
    with _explained():
        names = sorted(set().union(*(symbols(_parse(text)) for text in texts)))
        return {name: f"{_unit(name):D}" for name in names if f"{_unit(name):D}" != name}


def check(formula: str, units: Sequence[str], expected: str = "", *, natural: bool = False) -> str:
    """Return the dimension of a formula or an equation, given SYMBOL=UNIT for each symbol, or raise DimensionError."""
    sides = [side for side in formulas.parse_equation(formula) if side]
    sides = [side for side in sides if side != Number("0")] or sides  # zero has every dimension
    with _explained():
        known = {
            name: _quantity(unit, natural).to_base_units() * math.nan  # no value, so that 1/(a - b) is no pole
            for name, unit in (formulas.parse_assignment(_spelled(text)) for text in units)
        }
        if missing := set().union(*map(symbols, sides)) - set(known):
            raise InputError(f"Give the units of {', '.join(sorted(missing))}, as SYMBOL=UNIT; 1 for a pure number.")
        left, *others = (_walk(side, known.__getitem__) for side in sides)
        wanted = [("the right side", other) for other in others]
        wanted += [(expected, _quantity(_parse(expected), natural))] if expected.strip() else []
    for name, other in wanted:
        if other.dimensionality != left.dimensionality:
            subject = "The left side" if others else "The formula"
            raise DimensionError(f"{subject} is {_dimension(left)}, but {name} is {_dimension(other)}.")
    return _dimension(left)


def _spelled(text: str) -> str:
    for sign, name in _SPELLED.items():
        text = text.replace(sign, name)
    return text


def _parse(text: str) -> Formula:
    return parse(_spelled(text).strip() or "1")


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except pint.UndefinedUnitError as error:
        raise InputError(f"There is no unit {error.unit_names[0]!r}. Spell it out, or use SI units.") from None
    except pint.OffsetUnitCalculusError:
        raise InputError(_OFFSET_ADVICE) from None
    except (pint.PintError, ArithmeticError) as error:
        raise InputError(f"Cannot work this out: {error}.") from None


def _unit(name: str) -> Any:
    registry = _registry()
    unit = registry.Unit(registry.get_name(name))
    return registry.gauss_in_SI if unit == registry.gauss else unit  # pint's has Gaussian dimensions


def _quantity(formula: Formula, natural: bool) -> Any:
    make = _registry().Quantity
    match formula:  # a number with one unit is not a product: 20 degC is not 20 times 274.15 K
        case Operation("*", Number() | Negative(Number()) as number, Name(name) as unit) if symbols(unit):
            quantity = make(_walk(number, make).magnitude, _unit(name))
            return _in_gev(quantity) if natural else quantity
    if natural:
        if any(make(0.0, _unit(name)).to_base_units().magnitude for name in symbols(formula)):
            raise InputError(_OFFSET_ADVICE)
        return _walk(formula, lambda name: _in_gev(make(1.0, _unit(name))))
    return _walk(formula, lambda name: make(1.0, _unit(name)))


def _in_gev(quantity: Any) -> Any:
    """Divide by the powers of epsilon_0, k_B, hbar and c that leave a power of energy."""
    one = functools.partial(_registry().Quantity, 1.0)
    quantity = quantity.to_base_units()
    quantity = quantity / one("epsilon_0") ** (quantity.dimensionality["[current]"] / 2)
    quantity = quantity * one("boltzmann_constant") ** quantity.dimensionality["[temperature]"]
    mass, length, time = (quantity.dimensionality[name] for name in ("[mass]", "[length]", "[time]"))
    quantity = quantity / one("hbar") ** (length + time) / one("speed_of_light") ** (length - 2 * mass)
    power = mass - length - time
    return (quantity / one("GeV") ** power).to_base_units() * one("natural_GeV") ** power


def _walk(formula: Formula, look_up: Callable[[str], Any]) -> Any:
    make = _registry().Quantity
    match formula:
        case Number(digits):
            return make(float(digits))
        case Name(name):
            return look_up(name) if symbols(formula) else make(math.pi if name == "pi" else math.inf)
        case Negative(operand):
            return -_walk(operand, look_up)
        case Operation("^", left, right):
            base, power = _walk(left, look_up), _pure(_walk(right, look_up), "An exponent")
            if base.dimensionless:
                return make(_pure(base, "A base") ** power)
            if isinstance(power, complex) or not math.isfinite(power):
                raise InputError("The power of a quantity with a dimension must be a number. Put in its value.")
            return base**power
        case Operation(sign, left, right):
            a, b = _walk(left, look_up), _walk(right, look_up)
            if sign in "+-" and a.dimensionality != b.dimensionality:
                raise DimensionError(f"In a sum, {_term(left)} is {_dimension(a)}, {_term(right)} {_dimension(b)}.")
            return formulas.OPERATORS[sign](a, b)
        case Call("sqrt", (argument,)):
            return _walk(argument, look_up) ** 0.5
        case Call("abs", (argument,)):
            return abs(_walk(argument, look_up))
        case Call(function, arguments):
            for argument in [Operation("/", *arguments)] if function == "atan2" else arguments:
                _pure(_walk(argument, look_up), f"The argument of {function}")
            return make(math.nan)


def _pure(quantity: Any, role: str) -> Any:
    if not quantity.dimensionless:
        raise DimensionError(f"{role} must be a pure number, but is {_dimension(quantity)}.")
    return quantity.to("").magnitude


def _term(formula: Formula) -> str:
    names = ", ".join(sorted(symbols(formula)))
    return f"the term with {names}" if names else "a number"


def _dimension(quantity: Any) -> str:
    return "dimensionless" if quantity.dimensionless else str(quantity.dimensionality)
