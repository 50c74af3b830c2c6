"""Parse formulas as people type them into a tree. The text is never evaluated, and nothing is computed here.

The grammar is numbers, names, + - * / ^ (or **), brackets and the `FUNCTIONS`. A space multiplies. Every name but
`pi` and `oo` is a plain symbol, so that E, I, N, S, e, gamma and lambda mean what the problem says they mean.
"""

import operator
import re
from dataclasses import dataclass

from hydrotui_engine.errors import InputError

_OF_ONE = "sqrt exp log log10 sin cos tan cot sinh cosh tanh coth asin acos atan asinh acosh atanh abs erf factorial"
FUNCTIONS = dict.fromkeys([*_OF_ONE.split(), "Gamma", "zeta"], 1) | dict.fromkeys(
    ["atan2", "besselj", "besseli", "besselk", "polylog"], 2
)  # with the number of their arguments
CONSTANTS = ("pi", "oo")
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow}

_ALSO_SYMBOLS = ("Gamma", "zeta")  # a width and the bulk viscosity, unless a bracket follows at once
_SYNONYMS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "Abs": "abs", "π": "pi"}
_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "\N{MIDDLE DOT}": "*"})
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>[^\W\d_]\w*)|(?P<sign>[-+*/^(),])|\S"
)
_MAX_LENGTH = 2000  # characters
_MAX_TOKENS = 500  # with _MAX_DEPTH, keeps every walk of a tree within Python's stack
_MAX_DEPTH = 40


@dataclass(frozen=True)
class Number:
    digits: str


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Negative:
    operand: "Formula"


@dataclass(frozen=True)
class Operation:
    sign: str  # one of OPERATORS
    left: "Formula"
    right: "Formula"


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Formula", ...]


Formula = Number | Name | Negative | Operation | Call


def parse(text: str) -> Formula:
    """Return the formula's tree. Anything outside the grammar raises InputError, which names the place."""
    if len(text) > _MAX_LENGTH:
        raise InputError(f"A formula may have {_MAX_LENGTH} characters. Work on it in pieces.")
    return _Parser(text).whole()


def parse_equation(text: str) -> tuple[Formula, Formula | None]:
    """Return both sides of an equation. The second is None if there is no = sign."""
    left, *rest = re.split("==?", text, maxsplit=1)
    return parse(left), parse(rest[0]) if rest else None


def parse_assignment(text: str) -> tuple[str, Formula]:
    match parse_equation(text):
        case Name(name), value if value is not None and name not in CONSTANTS:
            return name, value
    raise InputError(f"Write {text!r} as SYMBOL=VALUE.")


def leaves(formula: Formula) -> set[Number | Name]:
    """Return the formula's numbers and names."""
    match formula:
        case Negative(operand):
            return leaves(operand)
        case Operation(_, left, right):
            return leaves(left) | leaves(right)
        case Call(_, arguments):
            return set().union(*map(leaves, arguments))
    return {formula}


def symbols(formula: Formula) -> set[str]:
    return {leaf.name for leaf in leaves(formula) if isinstance(leaf, Name) and leaf.name not in CONSTANTS}


class _Parser:
    def __init__(self, text: str) -> None:
        self._given = text
        text = _SUPERSCRIPT.sub(lambda found: f"^({found[0].translate(_LOWERED)})", text)
        self._text = text.translate(_SIGNS).replace("**", "^")
        self._tokens = list(_TOKEN.finditer(self._text))
        self._place = 0
        self._depth = 0

    def whole(self) -> Formula:
        if stray := next((token[0] for token in self._tokens if token.lastgroup is None), None):
            raise self._fault(f"{stray!r} has no place in it. Write plain text, not LaTeX or code: sqrt(2*g*h)/v_0^2")
        if len(self._tokens) > _MAX_TOKENS:
            raise self._fault(f"it has more than {_MAX_TOKENS} symbols, the limit. Work on it in pieces")
        formula = self._sum()
        if self._next:
            raise self._fault(f"{self._next!r} is out of place")
        return formula

    @property
    def _next(self) -> str:
        return self._tokens[self._place][0] if self._place < len(self._tokens) else ""

    def _take(self, sign: str) -> bool:
        found = self._next == sign
        self._place += found
        return found

    def _sum(self) -> Formula:
        formula = self._product()
        while (sign := self._next) in ("+", "-"):
            self._take(sign)
            formula = Operation(sign, formula, self._product())
        return formula

    def _product(self) -> Formula:
        formula, divided = self._signed(), False
        while (sign := self._next) in ("*", "/", "(") or sign[:1].isalpha():
            if not (self._take("*") or self._take("/")) and divided:
                raise self._fault("a/b c can be read in two ways. Write a/(b c) or (a/b)*c")
            divided = sign == "/"
            formula = Operation("/" if divided else "*", formula, self._signed())
        return formula

    def _signed(self) -> Formula:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self._fault(f"it is nested more than {_MAX_DEPTH} deep, the limit")
        formula: Formula
        if self._take("-"):
            formula = Negative(self._signed())
        elif self._take("+"):
            formula = self._signed()
        else:
            formula = self._atom()
            if self._take("^"):
                formula = Operation("^", formula, self._signed())
        self._depth -= 1
        return formula

    def _atom(self) -> Formula:
        if self._take("("):
            return self._closed(self._sum())
        if not self._next:
            raise self._fault("it ends too soon")
        token = self._tokens[self._place]
        self._place += 1
        if token.lastgroup == "number":
            if len(token[0].lower().partition("e")[2].lstrip("+-")) > 3:
                raise self._fault(f"the exponent of {token[0]} is too large")
            return Number(token[0])
        if token.lastgroup != "name":
            raise self._fault(f"{token[0]!r} is out of place")
        name = _SYNONYMS.get(token[0], token[0])
        if self._text.startswith("(", token.end()) or (name in FUNCTIONS and name not in _ALSO_SYMBOLS):
            return self._call(name)
        return Name(name)

    def _call(self, name: str) -> Formula:
        if name not in FUNCTIONS:
            raise self._fault(f"for a product write {name}*(...). The functions are {', '.join(FUNCTIONS)}")
        if not self._take("("):
            raise self._fault(f"write {name}(...), with any power after the bracket")
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        if len(arguments) != FUNCTIONS[name]:
            raise self._fault(f"{name} takes {FUNCTIONS[name]} in its brackets, not {len(arguments)}")
        return self._closed(Call(name, tuple(arguments)))

    def _closed(self, formula: Formula) -> Formula:
        if not self._take(")"):
            raise self._fault(f"{self._next!r} is out of place" if self._next else "a bracket is left open")
        return formula

    def _fault(self, cause: str) -> InputError:
        return InputError(f"Cannot read the formula {self._given.strip()[:80]!r}: {cause}.")
