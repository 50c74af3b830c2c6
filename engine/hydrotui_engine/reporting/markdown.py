"""Markdown in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word means nothing in CommonMark, so `mean_pt` stays readable in the source too.
_MARKUP = re.compile(r"[\\`*\[\]<|$&~#]|(?<![^\W_])_|_(?![^\W_])")
# A quotation, an item of a list or a rule; but not a negative number.
_OPENS_A_BLOCK = re.compile(r"^([0-9]*)((?<![0-9])(?:>|[-+](?= |$)|-(?=[- ]*$))|(?<=[0-9])[.)](?= |$))")


def escape(text: str) -> str:
    """Put the text on one line, with nothing in it that a renderer acts on."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(printable.split())))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Make a table of plain text, or nothing at all if it has no rows."""
    lines = ["| " + " | ".join(map(escape, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]]) if lines[1:] else ""


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape(item)}" for item in items)


def section(heading: str, *blocks: str) -> str:
    """Put a heading, given with its # marks, above the blocks that are not empty; give nothing if all are."""
    return "\n\n".join([heading, *filter(None, blocks)]) if any(blocks) else ""
