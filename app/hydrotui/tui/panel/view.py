"""What the panel's views have in common."""

import textwrap
from collections.abc import Sequence

from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

from hydrotui.tui.panel.state import PanelState
from hydrotui.tui.text import styled

HEADING = "bold $text-primary"


def phrase(text: str, style: str = "") -> Content:
    """Put outside text on one line."""
    return styled(" ".join(text.split("\n")), style)


def hanging(lead: str, text: str, width: int, style: str = "", *, indent: int = 0) -> list[Content]:
    """Wrap text, with the later rows indented as far as the lead, and by `indent` more."""
    wrapper = textwrap.TextWrapper(max(width, len(lead) + 8), lead, " " * (len(lead) + indent), break_on_hyphens=False)
    return [styled(row, style) for row in wrapper.wrap(styled(text).plain)]


def spaced(*sections: Sequence[Content]) -> list[Content]:
    """Join sections, with an empty row between those that have any."""
    return [row for section in sections if section for row in (Content(), *section)][1:]


def strip_of(widget: Widget, row: Content, width: int) -> Strip:
    row = row.truncate(width, ellipsis=True)
    strips = Visual.to_strips(widget, row, width, 1, widget.visual_style, apply_selection=False) if row else []
    return (strips[0] if strips else Strip([])).adjust_cell_length(width, widget.visual_style.rich_style)


class Rows(ScrollView, can_focus=False):
    """Rows of text, of which only those in sight are drawn."""

    DEFAULT_CSS = "Rows { overflow: hidden auto; scrollbar-size-vertical: 1; background: transparent; }"

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Content] = ()

    def update(self, rows: Sequence[Content]) -> None:
        before, self.rows = self.rows, rows
        self.virtual_size = Size(1, len(rows))
        if len(rows) != len(before):
            self.refresh()
            return
        for y in range(len(rows))[self.scroll_offset.y :][: self.size.height]:
            if not rows[y].is_same(before[y]):
                self.refresh_line(y)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        return strip_of(self, self.rows[y] if y < len(self.rows) else Content(), self.scrollable_content_region.width)


class View(Widget):
    """One view of the panel, which is asked to draw only while it can be seen."""

    DEFAULT_CSS = "View { width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.state = PanelState()
        self._drawn: object = None

    @property
    def text_width(self) -> int:
        """This is the width less a scroll bar and a margin."""
        return self.size.width - 2

    def show(self, state: PanelState) -> None:
        self.state = state
        if self.is_mounted and self.size.area:
            self.draw()

    def on_resize(self) -> None:
        self.show(self.state)

    def on_show(self) -> None:
        self.show(self.state)

    def draw(self) -> None:
        raise NotImplementedError

    def changed(self, *inputs: object) -> bool:
        """Say whether these or the size differ from when this was last asked."""
        before, self._drawn = self._drawn, (self.size, *inputs)
        return before != self._drawn

    def hints(self) -> list[str]:
        return ["↑↓ scroll"]

    def press(self, key: str) -> bool:
        """Act on a key, and say whether the view had a use for it."""
        return False


def scroll(widget: Widget, key: str) -> bool:
    page = max(widget.size.height - 1, 1)
    far = widget.virtual_size.height
    rows = {"up": -1, "down": 1, "pageup": -page, "pagedown": page, "home": -far, "end": far}.get(key, 0)
    if rows:
        widget.scroll_to(y=widget.scroll_y + rows, animate=False, immediate=True)
    return bool(rows)
