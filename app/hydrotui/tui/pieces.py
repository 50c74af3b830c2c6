"""Cut a long text into pieces that can be laid out alone, so that only those in view ever are."""

import re

_LONGEST = 3000  # characters: a few milliseconds of layout
_FENCE = re.compile(r"^ {0,3}(`{3,40}|~{3,40})([^`\n]{0,80})$", re.MULTILINE)  # like a head, far below _LONGEST
_PARAGRAPH = re.compile(r"\n\n(?=\S)")
_TABLE_HEAD = re.compile(
    r"^[^\n]{0,400}\|\n\|? ?:?-{1,400}:? ?\|[-|: ]{0,400}\n(?=(?:[^\n]+\n)*[^\n]*\Z)", re.MULTILINE
)


def plain_pieces(text: str) -> list[str]:
    pieces, start = [], 0
    while len(text) - start > _LONGEST:
        end = _last_break(text[start : start + _LONGEST])
        pieces.append(text[start : start + end].removesuffix("\n"))
        start += end
    return [*pieces, text[start:]]


def markdown_pieces(text: str) -> list[str]:
    """Cut between paragraphs if possible. A code fence or a table's head that is cut off is said again."""
    pieces, start, carried = [], 0, ""
    while len(carried) + len(text) - start > _LONGEST:
        window = carried + text[start : start + _LONGEST - len(carried)]
        fences = _fenced(window)
        gaps = (found.end() for found in reversed(list(_PARAGRAPH.finditer(window))))
        end = next((gap for gap in gaps if not any(first < gap <= last for first, last, _ in fences)), 0)
        reopening = ""
        if not end:
            end = len(carried) + _last_break(window[len(carried) :])
            reopening = next((line + "\n" for first, last, line in fences if first < end <= last), "")
            if not reopening and window.startswith("|") and (head := _TABLE_HEAD.match(window[:end])):
                reopening = head[0]
        pieces.append(window[:end])
        start, carried = start + end - len(carried), reopening
    return [*pieces, carried + text[start:]]


def _last_break(window: str) -> int:
    return window.rfind("\n") + 1 or window.rfind(" ") + 1 or len(window)


def _fenced(window: str) -> list[tuple[int, int, str]]:
    """Return where each code block begins and ends, and its opening line."""
    blocks: list[tuple[int, int, str]] = []
    opening = None
    for fence in _FENCE.finditer(window):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            blocks.append((opening.start(), fence.end(), opening[0]))
            opening = None
    return [*blocks, (opening.start(), len(window), opening[0])] if opening else blocks
