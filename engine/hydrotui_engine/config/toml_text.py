"""A user's TOML as a table, or else the line that is wrong and the likely cause."""

import re
from typing import Any

import tomli

from hydrotui_engine.config.limits import load_toml
from hydrotui_engine.config.quantities import MAYBE_THOUSANDS, MaybeThousands
from hydrotui_engine.errors import InputError

_MAX_LINE_LENGTH = 300  # characters looked at for a cause

# What people type that TOML forbids, the likeliest first.
_CAUSES = {
    r"[“”„‘’]": "Use straight quotes, not those of a word processor",  # noqa: RUF001
    r"\N{NO-BREAK SPACE}|\N{ZERO WIDTH SPACE}|\ufeff": "It holds an invisible character: type the line again",
    r'=\s*"[^"]*\\': "Put text with backslashes, such as a Windows path, in 'single quotes'",
    r"=\s*[+-]?\d[\d.]*,\d|\d,0\d": "A decimal comma or a thousands mark is not taken: write numbers as 1234.5",
    r"=\s*\[[^\]\"']*;": "Separate the items of a list with commas",
    r"=\s*(True|False|TRUE|FALSE|\.true\.|\.false\.)": "Write true and false in small letters",
    r"=[^\"']*\d\.?[dD][+-]?\d": "Write a Fortran exponent with e, as 1.5e-3, or put the number in quotes",
    r"=[^\"']*(?<![\w.])(\.\d|\d+\.(?![\d\w]))": "A number needs a digit on each side of its point, as 0.5 or 5.0",
    r"=[\s\[]*[+-]?\d[\d.]*(\s*[%\-–]|\s+[A-Za-z]|[A-DF-Za-df-z])": 'Put a unit or a range in quotes, as "137 MeV"',  # noqa: RUF001
    r"=\s*(?!true|false|inf|nan)[^\W\d]": "Put text in quotes",
    r"^\s*[\w.]+\s*:|^\s*[\w.]+\s+[\d\"]": "Write key = value",
    r"^[^=\[\]\"']+$": "Start a title or a note with #",
}


def parse_toml(text: str, source: object, *, quote: bool = True) -> dict[str, Any]:
    """The table as it is written. Without `quote`, errors show nothing of the text, which may hold a credential."""
    try:
        return load_toml(text, str(source), _number)
    except tomli.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip(" \t\r")[:_MAX_LINE_LENGTH]
        code = line.partition("#")[0]
        cause = next((f" {cause}." for pattern, cause in _CAUSES.items() if re.search(pattern, code)), "")
        cause = "" if error.msg.startswith(("Cannot", "Duplicate")) else cause  # a repeated key, well spelt
        shown = f" Correct this line: {line[:100]}" if quote else ""
        raise InputError(f"{source}, line {error.lineno}: not valid TOML ({error.msg}).{cause}{shown}") from None


def _number(text: str) -> float:
    return MaybeThousands(text) if MAYBE_THOUSANDS.fullmatch(text) else float(text)
