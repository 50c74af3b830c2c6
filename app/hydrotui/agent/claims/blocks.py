"""Part an answer into headings, paragraphs, list items and tables, which may be Markdown or LaTeX."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

TITLE, PARAGRAPH, ITEM = 7, 8, 9  # depths below Markdown's six of headings. An indented item lies deeper still.

_LONGEST_ROW = 1000  # characters; a longer line is read as text
_FENCED = re.compile(r"^```\w*\n([^`|]*)^```", re.MULTILINE)
_START = re.compile(r"\n(?=[ \t]*(?:[-*+•] |\d+[.)] |#|\n))")
_ITEM = re.compile(r"(?P<indent> *)(?:[-*+•]|\d+[.)]) ")
_RULE = re.compile(r"[\s|:-]*-[\s|:-]*")
_LATEX_RULE = re.compile(r"\\(?:hline|toprule|midrule|bottomrule|(?:begin|end)\{tabular\}(?:\{[^{}]*\})?)[ \t]*\n?")


class Block(NamedTuple):
    """A block lies under each earlier one of a smaller depth. A table has `rows` of cells, with its head first."""

    depth: int
    text: str = ""
    rows: tuple[list[str], ...] = ()


def unfenced(text: str) -> str:
    """Write each block of code as a table if it has columns under a head, and otherwise as a list of its lines."""

    def rewritten(found: re.Match[str]) -> str:
        lines = [line for line in found[1].splitlines() if line.strip()]
        rows = [re.split(r" {2,}", line.rstrip()) for line in lines]
        is_table = len({len(row) for row in rows}) == 1 and rows[0][1:] and not re.search(r"\d\.\d", lines[0])
        return "\n".join(f"| {' | '.join(row)} |" if is_table else f"- {' '.join(row).strip()}" for row in rows) + "\n"

    return _FENCED.sub(rewritten, text)


def blocks(text: str) -> Iterator[Block]:
    for is_table, group in groupby(_LATEX_RULE.sub("", text).splitlines(), _is_row):
        lines = list(group)
        rows = tuple(_cells(line) for line in lines if not _RULE.fullmatch(line)) if is_table else ()
        if rows[1:]:
            yield Block(ITEM, rows=rows)
        else:
            parted = "\n".join(f"{line}\n" if line.startswith("#") else line for line in lines)
            yield from (_block(each.strip("\n")) for each in _START.split(parted) if each.strip())


def _is_row(line: str) -> bool:
    is_latex = " & " in line and line.rstrip().endswith("\\\\")
    return len(line) <= _LONGEST_ROW and (line.lstrip().startswith("|") or " | " in line or is_latex)


def _cells(line: str) -> list[str]:
    cells = line.strip().strip("|").split("|") if "|" in line else line.rstrip("\\ ").split("&")
    return [" ".join(each.split()) for each in cells]


def _block(written: str) -> Block:
    text = " ".join(written.split())
    if item := _ITEM.match(written):
        return Block(ITEM + len(item["indent"]), " ".join(written[item.end() :].split()))
    if text.startswith("#"):
        return Block(min(len(text) - len(text.lstrip("#")), TITLE), text)
    is_title = len(text.split()) <= 8 and not re.search(r"[.:!?]$|\d\.\d", text)  # as a line in bold is
    return Block(TITLE if is_title else PARAGRAPH, text)
