"""Compare a number and its unit with a reference."""

import math
import re

from hydrotui.evals.keys import NumberKey

_ANGLE = re.compile("radian|degree$|arcminute|arcsecond|turn|revolution|°$")
_HERTZ = re.compile(r"\w*(?:Hz|hertz)\b")
_ROUND_OFF = 2e-15  # relative: a value at the very edge of the tolerance is inside it


def converted(value: float, unit: str, key: NumberKey) -> float:
    """Return the value in the reference's unit. Another dimension raises DimensionError, and no unit InputError."""
    if unit.strip() == key.unit:
        return value
    from hydrotui.reference import units

    given, wanted = unit.strip() or "1", key.unit or "1"
    names = [*re.findall(r"°?\w+|°", f"{given} {wanted}"), *units.meanings(given, wanted).values()]
    if any(_ANGLE.search(name) for name in names):  # pint has 1 Hz = 1 rad/s, but beside an angle it counts turns
        given, wanted = (_HERTZ.sub(r"(2*pi*\g<0>)", text) for text in (given, wanted))

    def convert(number: float) -> float:
        return units.convert(f"{number!r}*({given})", wanted, natural=key.natural)

    return value * (convert(1.0) - convert(0.0)) if key.difference else convert(value)


def within(value: float, key: NumberKey, centre: float | None = None) -> bool:
    """Return whether a value, in the reference's unit, is within tolerance of the reference or another centre."""
    centre = key.value if centre is None else centre
    return abs(value - centre) <= key.tolerance * (1 + 1e-9) + _ROUND_OFF * abs(centre)


def describe_mismatch(value: float, key: NumberKey) -> str:
    """Return how a wrong value differs, if in a familiar way."""
    if within(-value, key):
        return "The sign is wrong"
    ratio = value / key.value if key.value else 0.0
    if 0 < ratio < math.inf and key.tolerance < 0.2 * abs(key.value):
        power = min(abs(round(math.log10(ratio))), 300)
        for name, factor in (("2", 2.0), ("2 pi", math.tau), (f"10^{power}", 10.0**power)):
            if within(value / factor if ratio > 1 else value * factor, key):
                return f"Too {'large' if ratio > 1 else 'small'} by a factor of {name}"
    return "Outside the tolerance"
