"""Numbers as people write them: "137 MeV", "30-40%", "1.5D-3". The arithmetic is decimal, so 137 MeV is 0.137."""

import re
from decimal import Decimal
from fractions import Fraction

from hydrotui_engine.errors import InputError

_MILLI, _KIBI = Fraction(1, 1000), Fraction(1024)

# For each unit in which a key is declared, the units that it also takes, and their sizes in it.
_UNITS: dict[str, dict[str, Fraction | int]] = {
    "GeV": {"MeV": _MILLI, "TeV": 1000},
    "1/GeV": {"1/MeV": 1000},
    "fm^2": {"mb": Fraction(1, 10)},
    "s": {"ms": _MILLI, "min": 60, "h": 3600},
    "min": {"s": Fraction(1, 60), "h": 60, "d": 1440},
    "GiB": {"MiB": 1 / _KIBI, "TiB": _KIBI},
}
_ALSO_WRITTEN = {
    "GeV": "GeV/c",
    "MeV": "MeV/c",
    "fm": "fm/c",
    "1/GeV": "/GeV GeV^-1 GeV-1 GeV⁻¹",
    "1/MeV": "/MeV MeV^-1 MeV-1 MeV⁻¹",
    "fm^2": "fm2 fm² fm**2",
    "mb": "mbarn",
    "%": "percent",
    "s": "sec second seconds",
    "min": "minute minutes",
    "h": "hr hour hours",
    "d": "day days",
    "MiB": "M MB",  # Slurm's sizes are powers of 1024
    "GiB": "G GB",
    "TiB": "T TB",
}

_DIGITS = r"[+-]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eEdD][+-]?[0-9]{1,3})?"
_QUANTITY = re.compile(rf"({_DIGITS})( ?(?:[^\W\d_]|[%/])\S*(?: \S+)?| 1/\w+)?")
_RANGE = re.compile(rf"({_DIGITS})( ?(?:%|[A-Za-z/]+?))? ?(?:--?|to) ?({_DIGITS})( ?(?:%|[A-Za-z/]+))?", re.IGNORECASE)
_COMMA = re.compile(r"[0-9],[0-9]")
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{NON-BREAKING HYPHEN}", "-"))

MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.000")
THOUSANDS = "the point may be a thousands mark. Write a whole number with digits alone, as 10 or 10000"
COMMA = "a comma may be a decimal comma, a thousands mark or a separator. Write numbers as 1234.5"


class MaybeThousands(float):
    """A number written as 10.000, which is ten, or in half of Europe ten thousand."""


def units_for(unit: str) -> dict[str, Fraction | int]:
    """The units that a key declared in `unit` takes, with the size of each in it."""
    return {unit: 1, **_UNITS.get(unit, {})} if unit else {}


def read_quantity(text: str, unit: str) -> int | float | None:
    """The value in `unit`; None if the text is no number at all. Errors never quote the text."""
    found = _QUANTITY.fullmatch(_tidied(text))
    return _converted(found[1], found[2], unit) if found else None


def read_range(text: str, unit: str) -> list[int | float] | None:
    """The two ends of "30-40%", "0.2 to 3 GeV" or "200 MeV - 3 GeV"; None if the text is no range."""
    found = _RANGE.fullmatch(_tidied(text))
    if not found:
        return None
    if found[2] and not found[4]:
        raise InputError("only the first end has a unit. Put it after the second")
    return [_converted(found[1], found[2] or found[4], unit), _converted(found[3], found[4], unit)]


def _tidied(text: str) -> str:
    if _COMMA.search(text):
        raise InputError(COMMA)
    return " ".join(text.translate(_DASHES).split())


def _converted(digits: str, written: str | None, unit: str) -> int | float:
    """An integer where one would have typed an integer: "2 fm" and "5.02 TeV", but not "2.0 fm"."""
    size = _size(written.strip(), unit) if written else 1
    exact = Fraction(Decimal(digits.lower().replace("d", "e"))) * size
    if abs(exact) > 10**300:
        raise InputError("the number is too large")
    return int(exact) if exact.denominator == 1 and (size != 1 or "." not in digits) else float(exact)


def _size(written: str, unit: str) -> Fraction | int:
    units = units_for(unit)
    for name, size in units.items():
        if written.casefold() in f"{name} {_ALSO_WRITTEN.get(name, '')}".casefold().split():
            return size
    if not units:
        raise InputError("this key takes a plain number, with no unit")
    raise InputError(f"not a unit of this key. Use {' or '.join(units)}; a plain number is in {unit}")
