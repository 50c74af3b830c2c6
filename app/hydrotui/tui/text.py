"""Show outside text safely: it is never parsed as markup, so `[pT]` stays, and it cannot drive the terminal."""

from textual.content import Content

from hydrotui.display import printable

MUTED = "$text-muted"


def styled(text: str, style: str = "") -> Content:
    return Content.styled(printable(text).expandtabs(4), style) if style else Content(printable(text).expandtabs(4))


def lines(parts: list[Content]) -> Content:
    return Content("\n").join(parts)


def wrapped(text: Content, width: int, *, hang: bool = False) -> list[Content]:
    """Wrap a text, one `Content` to a row. With `hang`, the further rows of a line are indented."""
    rows: list[Content] = []
    for line in text.split(allow_blank=True):
        indent = Content("    " if hang else "")
        first, *rest = [line] if line.cell_length <= width else line.wrap(max(width - len(indent), 2)) or [line]
        rows += [first, *(indent + row for row in rest)]
    return rows


def hanging(mark: Content, rows: list[Content], *, repeat: bool = False) -> list[Content]:
    """Return rows that hang from a mark in the margin."""
    margin = mark if repeat else Content(" " * mark.cell_length)
    return [(margin if number else mark) + row for number, row in enumerate(rows or [Content()])]
