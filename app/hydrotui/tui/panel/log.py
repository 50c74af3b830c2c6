"""The end of a run's log."""

from textual.app import ComposeResult
from textual.content import Content

from hydrotui.tui.panel.view import Rows, View, hanging, scroll
from hydrotui.tui.text import MUTED, styled

_MAX_CHARACTERS = 20_000


class RunLog(View):
    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows()

    def compose(self) -> ComposeResult:
        yield self._rows

    def draw(self) -> None:
        run, width = self.state.run, self.text_width
        if not self.changed(run and run.log):
            return
        following = self._rows.scroll_y >= self._rows.max_scroll_y
        lines = styled(run.log[-_MAX_CHARACTERS:]).plain.splitlines() if run else []
        rows = [row for line in lines for row in hanging("", line, width, indent=2) or [Content()]]
        self._rows.update(rows or hanging("", "No log has been recorded.", width, MUTED))
        if following:
            self._rows.scroll_end(animate=False)

    def press(self, key: str) -> bool:
        return scroll(self._rows, key)
