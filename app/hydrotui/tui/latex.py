"""Show common LaTeX as Unicode. What has no faithful form stays as it was written, and nothing is dropped.

pylatexenc supplies the symbols and accents. Its own conversion is not used on whole formulas, as it drops macros
that it does not know and turns `\\frac{a+b}{c}` into `a+b/c`.
"""

import functools
import logging
import re
from collections import deque
from typing import Any

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
_SCRIPTS = {
    "^": dict(zip("0123456789+-−=()ni*′∘†", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱ*′°†", strict=True)),  # noqa: RUF001
    "_": dict(zip("0123456789+-=()nij", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₙᵢⱼ", strict=True)),
}
_FONTS = {"text", "textrm", "textit", "textbf", "mbox", "operatorname", "boxed", "bm", "boldsymbol"}
_FONTS |= {"mathrm", "mathit", "mathbf", "mathsf", "mathtt"}
_DECORATIONS = {"bar", "overline", "hat", "tilde", "dot", "ddot", "vec", "mathcal", "mathbb"}
_SILENT = {"left", "right", "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "displaystyle", "limits", "nonumber", "!"}
_SILENT |= {"rm", "bf", "it"}
_SYMBOLS = {"\\": "\n", "|": "‖", "lvert": "|", "rvert": "|", "quad": "  ", "qquad": "    "} | dict.fromkeys(
    ",;: ", " "
)
_ONE_FACTOR = re.compile(r"[\d.]+|[d∂]?[^\W\d][⁰¹²³⁴-⁹₀-₉ₙ]*(_\w+)?|⟨[^⟨⟩]*⟩|\([^()]*\)")


def as_unicode(formula: str) -> str:
    try:
        return "\n".join(row.strip() for row in _group(deque(_TOKEN.findall(formula)), None).strip().split("\n"))
    except RecursionError:
        return formula


def _group(tokens: deque[str], closer: str | None = "}") -> str:
    text = ""
    while tokens and (token := tokens.popleft()) != closer:
        part = _convert(token, tokens)
        if token.endswith("frac") and tokens and re.match(r"[\w(^]|\\(?!right|end)[A-Za-z]", _next_mark(tokens)):
            part = part if _is_relation(_next_mark(tokens)) else f"({part})"  # or what follows reads as its divisor
        elif part[:1].isalnum() and re.search(r"[_^]\w+$", text[-40:]):
            part = " " + part  # p_T R is not p_TR
        elif token[1:].isalpha() and part.isascii() and part.isalpha() and text[-1:].isalpha():
            part = " " + part  # a \cos
        text = text.rstrip(" ") + part if part == "⟩" else text + part
    return text


def _next_mark(tokens: deque[str]) -> str:
    return next((token for token in tokens if not token.isspace() and token not in ("\\,", "\\;", "\\!")), "")


def _is_relation(token: str) -> bool:
    return token[1:] in ("approx", "sim", "simeq", "le", "leq", "ge", "geq", "pm", "to", "equiv", "quad", "qquad")


def _argument(tokens: deque[str]) -> str:
    while tokens and tokens[0].isspace():
        tokens.popleft()
    return _convert(tokens.popleft(), tokens).strip() if tokens else ""


def _convert(token: str, tokens: deque[str]) -> str:
    if token == "{":
        return _group(tokens)
    if token in _SCRIPTS:
        script = _argument(tokens)
        if script and all(each in _SCRIPTS[token] for each in script):
            return "".join(_SCRIPTS[token][each] for each in script)
        return token + (script if script.isalnum() or len(script) < 2 else f"({script})")
    if token.isspace() or token in "~&":
        return " "
    return _macro(token[1:], tokens) if token[0] == "\\" and token[1:] else token


def _macro(name: str, tokens: deque[str]) -> str:
    if name in _SILENT or re.fullmatch(r"(begin|end)\{(align|aligned|equation|split|gather)\*?\}", name):
        return ""
    if name in _FONTS:
        return _group(tokens) if tokens and tokens[0] == "{" and tokens.popleft() else _argument(tokens)
    if name in ("frac", "dfrac", "tfrac"):
        return f"{_factor(_argument(tokens))}/{_factor(_argument(tokens))}"
    if name == "sqrt":
        degree = _group(tokens, "]") if tokens and tokens[0] == "[" and tokens.popleft() else ""
        radicand = _factor(_argument(tokens))
        return f"{radicand}^(1/{degree})" if degree else f"√{radicand}"
    if name in _DECORATIONS:
        body = _argument(tokens)
        return (len(body) == 1 and body.isalpha() and _look_up(f"\\{name}{{{body}}}", unless=body)) or f"{name}({body})"
    if not name.isalpha() or name in _SYMBOLS:
        return _SYMBOLS.get(name, name if len(name) == 1 else f"\\{name}")
    symbol = _look_up(f"\\{name}")
    if symbol == "⟨" and tokens and tokens[0].isspace():
        tokens.popleft()
    if symbol:
        return symbol
    return f"\\{name}" + "".join(f"{{{each}}}" for each in _braced(tokens))


def _braced(tokens: deque[str]) -> list[str]:
    groups = []
    while tokens and tokens[0] == "{":
        groups.append(_argument(tokens))
    return groups


def _factor(text: str) -> str:
    return text if _ONE_FACTOR.fullmatch(text) else f"({text})"


@functools.lru_cache(maxsize=1024)
def _look_up(macro: str, unless: str = "") -> str:
    try:
        text = str(_converter().latex_to_text(macro))
    except (ValueError, LookupError, TypeError, AttributeError):  # a macro that wants arguments
        return ""
    return "" if text == unless or "%" in text else text.strip()


@functools.cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.ERROR)
    return LatexNodes2Text()
