"""The study file as lines: their parts, the line that a fault is about, and two edits merged."""

import difflib
import re
from collections.abc import Iterator

_NAME = r"""(?:[\w+-]+|"[^"]*"|'[^']*')"""
_KEY = rf"{_NAME}(?:\s*\.\s*{_NAME})*"
_TABLE = re.compile(rf"\s*(\[\[?\s*({_KEY})\s*\]\]?)\s*(?:#|$)")
_ASSIGNMENT = re.compile(rf"\s*({_KEY})\s*=")
_COMMENT = re.compile(r"""(?:[^#"']|"[^"]*"|'[^']*')*(#.*)""")
_OURS, _BETWEEN, _THEIRS = "<<<<<<< yours", "=======", ">>>>>>> the file's"


def parts(line: str) -> Iterator[tuple[str, int, int]]:
    """Find where a line's table, key and comment begin and end."""
    for kind, pattern in (("table", _TABLE), ("key", _ASSIGNMENT), ("comment", _COMMENT)):
        if found := pattern.match(line):
            yield kind, *found.span(1)


def _names(key: str) -> list[str]:
    return [name.strip("\"'").lower() for name in re.findall(_NAME, key)]


def line_of(fault: str, text: str) -> int | None:
    """Find the line, from 0, of the key with which a fault begins, or else of the nearest table around it."""
    if found := re.match(r"line (\d+):", fault):
        return int(found[1]) - 1
    found = re.match(rf"\[?({_KEY})", fault)
    wanted = _names(found[1]) if found else []
    table: list[str] = []
    best, best_score = None, (0, 0)
    for number, line in enumerate(text.splitlines()):
        if header := _TABLE.match(line):
            path = table = _names(header[2])
        elif assignment := _ASSIGNMENT.match(line):
            path = table + _names(assignment[1])
        else:
            continue
        shared = min(len(path), len(wanted))
        if path[:shared] == wanted[:shared] and (score := (shared, -len(path))) > best_score:
            best, best_score = number, score
    return best


def merged(base: str, ours: str, theirs: str) -> tuple[str, bool]:
    """Merge two edits of `base`, and say whether they clash. Where they do, both stand between marks, as in git."""
    old, mine, other = (text.splitlines() for text in (base, ours, theirs))
    in_mine, in_other = _kept(old, mine), _kept(old, other)
    anchors = [(line, in_mine[line], in_other[line]) for line in in_mine if line in in_other]
    rows: list[str] = []
    clash, (i, j, k) = False, (0, 0, 0)
    for a, b, c in [*anchors, (len(old), len(mine), len(other))]:
        pieces = [(old[i:a], mine[j:b], other[k:c])]
        if a - i == b - j == c - k:  # lines changed in place, as neighbouring keys are
            pieces = [([was], [one], [two]) for was, one, two in zip(*pieces[0], strict=True)]
        for before, first, second in pieces:
            if first in (before, second):
                rows += second
            elif second == before:
                rows += first
            else:
                rows += [_OURS, *first, _BETWEEN, *second, _THEIRS]
                clash = True
        rows += old[a : a + 1]
        i, j, k = a + 1, b + 1, c + 1
    return "".join(f"{row}\n" for row in rows), clash


def _kept(old: list[str], new: list[str]) -> dict[int, int]:
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return {a + offset: b + offset for a, b, length in blocks for offset in range(length)}
