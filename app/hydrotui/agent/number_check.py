"""Find the measured-looking numbers in an answer that come from no tool and not from the user.

A match says where a number could have come from. It does not say that the number is used rightly.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hydrotui.sessions.events import Event, StudyChanged, ToolFinished, UserCommand, UserMessage

_PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻\N{MINUS SIGN}\N{MULTIPLICATION SIGN}\N{EN DASH}", "0123456789--x~")
_SUPERSCRIPT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
_LATEX = {r"\pm": "±", "+/-": "±", "+-": "±", r"\times": "x", r"\cdot": "x", r"\%": "%", r"\,": " ", r"\ ": " "}
_POWER = r"(?:[eE]|\s*[x*·]\s*10(?:\^|\*\*)[{(]?)(?P<power>[-+]?\d{1,3})[})]?"
_NUMBER = re.compile(
    r"(?:(?<![\w)%])(?P<sign>[-+]))?(?<![^\W_])(?<![.^])"
    rf"(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?![\d,])(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?:{_POWER})?(?!\.?\d)"
)
_SEQUEL = re.compile(  # a power or a unit may be shared, as in (6.1 ± 0.3)%
    rf"(?:\s*(?:±|-|~|to)\s*[\d.]+)?(?:\)(?:{_POWER})?)?[\s$]*(?:\\\w+\{{\s*)?(?P<unit>%|per ?cent|[MGT]eV)?"
)
_LABELS = re.compile(  # numbers that name something
    r"https?://\S+|\b10\.\d{4,}/\S+|\b\d{4}\.\d{4,5}\b(?!\s*±)|\b[a-z-]+/(?:0\d+|\d{7})\b|\b(?:19|20)\d\d(?=\))"
    r"|^\s*(?:#+|\*\*)\s*\d+\.\d+(?=\.?\s+(?-i:[A-Z][a-z]{2}))"
    r"|\b(?:eqs?|equation|fig|figure|table|sec|section|part|step|version|run)\.?\s*\(?\d+(?:\.\d+)*",
    re.IGNORECASE | re.MULTILINE,
)
_RESCALINGS = {"%": (100.0,), "MeV": (1e3,), "GeV": (1e-3, 1e3), "TeV": (1e-3,)}  # from fractions, GeV, MeV or TeV


@dataclass(frozen=True)
class _Number:
    written: str
    sign: str  # empty in "falls by 0.02", which a negative difference bears out
    size: float
    rounding: float  # half a unit of the last digit
    unit: str
    looks_measured: bool


def untraced_numbers(answer: str, events: Sequence[Event]) -> tuple[str, ...]:
    """List the untraced numbers. A whole one below 100 passes as a count, unless it has an error or a %."""
    known = {(number.sign == "-", size) for text in _sources(events) for number, size in _readings(text)}
    claims = (number for number in _numbers(_LABELS.sub(" ", answer)) if number.looks_measured)
    return tuple(dict.fromkeys(number.written for number in claims if not _traced(number, known)))


def untraced_note(numbers: Sequence[str]) -> str:
    return f"Untraced (in no tool result, and not yours): {', '.join(numbers)}" if numbers else ""


def _sources(events: Iterable[Event]) -> set[str]:
    kinds = (ToolFinished, UserMessage, UserCommand, StudyChanged)
    return {event.text for event in events if isinstance(event, kinds)}


def _readings(text: str) -> Iterator[tuple[_Number, float]]:
    """List a number's meanings: a comma may group digits or part a list, and a percentage may be a fraction."""
    for number in (*_numbers(text), *_numbers(text.replace(",", ", "))):
        yield number, number.size
        if number.unit == "%":
            yield number, number.size / 100


def _traced(claim: _Number, known: set[tuple[bool, float]]) -> bool:
    scales = (1.0, *_RESCALINGS.get(claim.unit, ()))
    return math.isfinite(claim.size) and any(
        abs(size * scale - claim.size) <= claim.rounding * (1 + 1e-9)
        for negative, size in known
        if claim.sign in ("", "-" if negative else "+")
        for scale in scales
    )


def _numbers(text: str) -> Iterator[_Number]:
    text = _SUPERSCRIPT.sub(lambda found: f"^{found[0]}", text).translate(_PLAIN)
    for markup, plain in _LATEX.items():
        text = text.replace(markup, plain)
    for found in _NUMBER.finditer(text):
        sequel = _SEQUEL.match(text, found.end())
        assert sequel  # every part of it is optional
        digits, power = found["digits"].replace(",", ""), found["power"] or sequel["power"]
        unit = "%" if (sequel["unit"] or "").startswith("per") else sequel["unit"] or ""
        whole, point, decimals = digits.partition(".")
        zeros = min(len(whole) - len(whole.rstrip("0")), max(len(whole) - 2, 0))  # 1900 may stand for 1934
        last_place = -len(decimals) if point else zeros
        has_error = "±" in text[max(found.start() - 2, 0) : found.end() + 2]
        yield _Number(
            written=found[0] + ("%" if unit == "%" else ""),
            sign=found["sign"] or "",
            size=float(f"{digits}e{power or 0}"),
            rounding=float(f"0.5e{last_place + int(power or 0)}"),
            unit=unit,
            looks_measured=bool(point or power or has_error or unit == "%" or len(whole) > 2),
        )
