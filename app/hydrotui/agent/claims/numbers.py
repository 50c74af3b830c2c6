"""Find the numbers in a text, as physicists write them: with powers, errors, units, Unicode and LaTeX."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

_PLAIN = str.maketrans(
    "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺₀₁₂₃₄₅₆₇₈₉ₜ⟨⟩\N{MINUS SIGN}\N{MULTIPLICATION SIGN}\N{EN DASH}", "0123456789-+0123456789T<>-x~", "$`"
)
_WORDS = {"\N{GREEK SMALL LETTER SIGMA}": " sigma", "η": "eta", "ζ": "zeta", "τ": "tau", "ε": "eps", "δ": "delta "}
_WORDS |= {"π": "pi", "\N{GREEK SMALL LETTER RHO}": "rho", "Δ": "change ", "Λ": "Lambda", "Ξ": "Xi", "Ω": "Omega"}
_WORDS |= {r"\pm": "±", "+/-": "±", "+-": "±", r"\times": "x", r"\cdot": "x", r"\%": "%", r"\,": " ", r"\ ": " "}
_WORDS |= {r"\langle": "<", r"\rangle": ">", r"\{": "{", r"\}": "}", r"\varepsilon": "eps", r"\sigma": " sigma"}
_WORDS |= {r"\eta": "eta", r"\approx": "≈", r"\to": "→", "->": "→", r"\|": "!"}
_WORDS |= {r"\pi": "pi", r"\Lambda": "Lambda", r"\tau": "tau", r"\simeq": "≈", r"\sim": "≈", "φ": "phi", "μ": "mu"}
_WORDS |= {"\N{COMBINING MACRON}": "bar", "\N{COMBINING OVERLINE}": "bar", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
_ANTIPARTICLE = re.compile(r"\\(?:bar|overline) ?(?:\{(\w+)\}|(\w))")
_CHARGE = re.compile(r"(?<=[iK])\^\{?([-+±])\}?")
_SHORT_ERROR = re.compile(r"(?<![\w.])(\d+(?:\.(\d+))?)\((\d{1,3})\)")  # as in 0.521(5)
_SUPERSCRIPT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
_MARKUP = re.compile(r"\\(?:mathrm|text|rm)\{\s*([^{}]*)\}|(?<=\{)\\rm |(?<!10)\*\*")
_SUBSCRIPT = re.compile(r"(?:(?<=\b[vpkN])|(?<=\bdN)|(?<=\beps))_\{?(\d|T|ch|part)\}?")
_POWER = r"(?:[eE]|\s*[x*·]\s*10(?:\^|\*\*)[{(]?)(?P<power>[-+]?\d{1,3})[})]?"
_NUMBER = re.compile(
    r"(?:(?<![\w)%])(?<!\d-)(?P<sign>[-+]))?(?<![^\W_])(?<!\w_)(?<![.^])"
    rf"(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?![\d,])(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?:{_POWER})?(?!\.?\d)"
)
_SEQUEL = re.compile(  # a power or a unit may be shared, as in (6.1 ± 0.3)%
    rf"(?:\s*(?:±|--?|~|to)\s*[\d.]+)?(?:\)(?:{_POWER})?)?[\s-]*"
    r"(?P<unit>%|per ?cent|[MGT]eV(?:/c)?|sigma|standard deviations?)?"
)
_LIST_UNIT = re.compile(  # as in 42 and 27 MeV
    r"(?: ?± ?[\d.]+)?(?:, [-+]?[\d.]+)*,? (?:and|vs\.?|→) [-+]?[\d.]+(?: ?± ?[\d.]+)?"
    r" ?(?P<unit>%|MeV|sigma|standard dev)"
)
_UNITS = {"per": "%", "sig": "sigma", "sta": "sigma"}
_LABELS = re.compile(  # numbers that name something
    r"https?://\S+|\b10\.\d{4,}/\S+|\b\d{4}\.\d{4,5}(?:v\d+)?\b(?!\s*±)|\b[a-z-]+/\d{7}\b"
    r"|\b(?:Phys|Nucl|Eur|Rev|Rept|Ann|JHEP|PR[LCD]|PLB|NPA|EPJ|Nature)[A-Za-z. ]{0,30}\**\d+\**"
    r"(?:,? ?\(\d{4}\))?(?:,? ?(?:no\. ?\d+, )?\d+(?:[-\N{EN DASH}]\d+)?\b(?!\.\d))?"
    r"|\b(?:19|20)\d\d(?=[)\]])|(?:(?<=al\. )|(?<=al\., )|(?<=\bin ))(?:19|20)\d\d\b(?! events)"
    r"|^\s*(?:#+|\*\*)\s*\d+\.\d+(?=\.?\s+[A-Z][a-z]{2})"
    r"|(?i:\b(?:eqs?|equation|fig|figure|table|sec|section|part|step|version|run|inspire)[.:]?\s*\(?\d+(?:\.\d+)*)",
    re.MULTILINE,
)
_IN_GEV = {"MeV": 1e-3, "GeV": 1.0, "TeV": 1e3}


@dataclass(frozen=True)
class Number:
    written: str
    sign: str  # empty in "falls by 0.02", which a negative difference bears out
    size: float
    rounding: float  # half a unit of the last digit
    unit: str  # %, sigma, MeV, GeV, TeV or none
    looks_measured: bool  # it has a point, a power, an error, a %, MeV or three digits
    start: int
    end: int  # after its unit

    def rounds(self, value: float, slack: float = 1 + 1e-9) -> bool:
        """Say whether this is the value, to the digits that are written, and with its sign if it has one."""
        signed = self.sign in ("", "-" if value < 0 else "+")
        return signed and math.isfinite(self.size) and abs(abs(value) - self.size) <= self.rounding * slack

    @property
    def value(self) -> float:
        return -self.size if self.sign == "-" else self.size

    def scale_from(self, unit: str) -> float:
        """Return the factor that takes an energy in `unit` to this number's unit. It is 1 for anything else."""
        return _IN_GEV[unit] / _IN_GEV[self.unit] if unit in _IN_GEV and self.unit in _IN_GEV else 1.0


def plain(text: str) -> str:
    """Spell a text in one way, without its markup."""
    text = _SUPERSCRIPT.sub(lambda found: f"^{found[0]}", text).translate(_PLAIN)
    for markup, word in _WORDS.items():
        text = text.replace(markup, word)
    text = _SUBSCRIPT.sub(r"\1", _MARKUP.sub(r"\1", text))
    return _SHORT_ERROR.sub(_long_error, _CHARGE.sub(r"\1", _ANTIPARTICLE.sub(r"\1\2bar", text)))


def _long_error(found: re.Match[str]) -> str:
    decimals = len(found[2] or "")
    return f"{found[1]} ± {Decimal(found[3]).scaleb(-decimals):f}"


def without_labels(text: str) -> str:
    """Take out the numbers that name a paper, a figure or a section."""
    return _LABELS.sub(" ", text)


def numbers_in(text: str) -> Iterator[Number]:
    """Find the numbers of a `plain` text."""
    for found in _NUMBER.finditer(text):
        if text.endswith("runs/", 0, found.start()):
            continue
        sequel = _SEQUEL.match(text, found.end())
        assert sequel  # every part of it is optional
        digits, power = found["digits"].replace(",", ""), found["power"] or sequel["power"]
        unit = _UNITS.get(short := (sequel["unit"] or "")[:3], short)
        end = sequel.end() if unit or sequel["power"] else found.end()
        if not unit and (listed := _LIST_UNIT.match(text, found.end())):
            unit = _UNITS.get(listed["unit"][:3], listed["unit"])
        whole, point, decimals = digits.partition(".")
        zeros = min(len(whole) - len(whole.rstrip("0")), max(len(whole) - 2, 0))  # 1900 may stand for 1934
        last_place = -len(decimals) if point else zeros
        has_error = "±" in text[max(found.start() - 2, 0) : found.end() + 2]
        yield Number(
            written=found[0] + ("%" if unit == "%" else ""),
            sign=found["sign"] or "",
            size=float(f"{digits}e{power or 0}"),
            rounding=float(f"0.5e{last_place + int(power or 0)}"),
            unit=unit,
            looks_measured=bool(point or power or has_error or unit in ("%", "MeV") or len(whole) > 2),
            start=found.start(),
            end=end,
        )
