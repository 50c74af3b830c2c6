"""The panel itself: takes note of events, and has the one view in sight draw them."""

import contextlib
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click
from textual.timer import Timer
from textual.widget import AwaitMount, Widget
from textual.widgets import Static

from hydrotui.sessions.events import Event
from hydrotui.tui.panel.convergence import ConvergenceView
from hydrotui.tui.panel.figures import Figures
from hydrotui.tui.panel.files import Reader, StudyFile
from hydrotui.tui.panel.fireball import Fireball
from hydrotui.tui.panel.log import RunLog
from hydrotui.tui.panel.overview import Overview
from hydrotui.tui.panel.results import ResultsView
from hydrotui.tui.panel.state import PanelState
from hydrotui.tui.panel.view import View, phrase
from hydrotui.tui.panel.what_if import WhatIf
from hydrotui.tui.text import MUTED
from hydrotui_engine.errors import HydrotuiError

if TYPE_CHECKING:
    from hydrotui.tui.panel.editor import Editor

_VIEWS = {  # with a shorter name
    "overview": "run",
    "fireball": "film",
    "convergence": "plots",
    "results": "table",
    "figures": "figs",
    "log": "log",
    "study": "study",
    "what if": "if",  # only once there is an emulator
}
_VIEW_KEYS = "left right up down pageup pagedown home end enter a b f o p s v plus equals_sign minus ctrl+s ctrl+r"
_GATHER_SECONDS = 0.1  # events that come within this are drawn together


class RunPanel(Widget, can_focus=True):
    DEFAULT_CSS = """
    RunPanel {
        height: 1fr;
        padding: 0 0 0 1;
        border: round $panel-lighten-2;
        border-title-color: $text-primary;
        border-title-style: bold;
        border-subtitle-color: $text-muted;

        &:focus-within { border: heavy $primary; border-subtitle-color: $foreground; }
        & > Static { height: 1; text-wrap: nowrap; }
        &.tall > Static { margin-bottom: 1; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"open('{name}')", name, show=False) for number, name in enumerate(_VIEWS, 1)),
        *(Binding(key, f"press('{key}')", show=False) for key in _VIEW_KEYS.split()),
        Binding("r", "next_run", "next run", show=False),
    ]

    def __init__(self, read: Reader | None = None, study: StudyFile | None = None) -> None:
        """Without `read` no figure can be seen, and without `study` the study's text is read-only."""
        super().__init__()
        self._read, self._study = read, study
        self._state = PanelState()
        self._tabs = Static()
        self._tab_ends: list[int] = []
        self._views: dict[str, View] = {"overview": Overview(read)}
        self._open = "overview"
        self._editor: Editor | None = None
        self._left_unsaved = False
        self._timer: Timer | None = None
        self._framed: object = None

    @property
    def unsaved(self) -> bool:
        """Say whether the editor holds text that the study file does not."""
        return self._editor.unsaved if self._editor else self._left_unsaved

    @property
    def _offered(self) -> dict[str, str]:
        has_emulator = self._state.emulator or self._open == "what if"
        return {name: short for name, short in _VIEWS.items() if name != "what if" or has_emulator}

    def show(self, event: Event) -> None:
        if self._state.take(event):
            self._draw_soon()

    def clear(self) -> None:
        """Forget every event. Unsaved text stays."""
        self._state = PanelState()
        self._draw_soon()

    def open_view(self, name: str) -> None:
        if name not in self._views:
            self._views[name] = self._make(name)
            self.mount(self._views[name])
        if self.has_focus_within:
            self.screen.set_focus(self)
        self._open = name
        for each, view in self._views.items():
            view.display = each == name
        self._draw()
        self.call_after_refresh(self._draw)

    def page(self, direction: int) -> None:
        self.action_press("pageup" if direction < 0 else "pagedown")

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._views["overview"]

    def on_mount(self) -> None:
        with contextlib.suppress(HydrotuiError):  # the editor says what is wrong with it
            self._left_unsaved = bool(self._study and self._study.draft())

    def _make(self, name: str) -> View:
        if name == "study":
            from hydrotui.tui.panel.editor import Editor

            self._editor = Editor(self._study)
            return self._editor
        if name == "what if":
            return WhatIf(self._read)
        plain = {"fireball": Fireball, "convergence": ConvergenceView, "results": ResultsView, "log": RunLog}
        return Figures(self._read) if name == "figures" else plain[name]()

    def _draw_soon(self) -> None:
        if self.is_mounted and not self._timer:
            self._timer = self.set_timer(_GATHER_SECONDS, self._draw_gathered)

    def _draw_gathered(self) -> None:
        self._timer = None
        self._draw()

    def _draw(self) -> None:
        for view in self._views.values():
            view.state = self._state
        if not self.size.area:
            return
        self._views[self._open].show(self._state)
        frame = (self._title(), self._hints(), self._open, self.unsaved, self.size, len(self._offered))
        if frame != self._framed:
            self._framed = frame
            self.set_class(self.size.height > 24, "tall")
            self.border_title, self.border_subtitle = phrase(frame[0]), phrase(frame[1])
            self._tabs.update(self._tab_row(), layout=False)

    def _title(self) -> str:
        run, names = self._state.run, list(self._state.runs)
        if run is None:
            return "No run yet"
        place = f"({names.index(self._state.chosen) + 1} of {len(names)})" if names[1:] else ""
        state = "" if self._open == "overview" else run.status.shown_state
        return "  ".join(filter(None, (run.status.run, place, state, run.status.name)))

    def _hints(self) -> str:
        if not self.has_focus_within:
            figure = self._state.run and self._state.run.ended and self._state.run.ended.figure
            return f"figure: {figure}" if figure else ""
        hints = self._views[self._open].hints()
        if self.has_focus:
            hints += [*(["r next run"] if len(self._state.runs) > 1 else []), f"1-{len(self._offered)} view"]
        while hints[1:] and len(" · ".join(hints)) > self.size.width - 4:
            hints.pop()
        return " · ".join(hints)

    def _tab_row(self) -> Content:
        """Draw the tabs with the longest names that fit. The open one is marked without colour too."""
        opened = list(self._offered).index(self._open)
        for names in (
            list(self._offered),
            list(self._offered.values()),
            [name * (name == self._open) for name in self._offered],
        ):
            row, self._tab_ends = Content(), []
            for number, (view, name) in enumerate(zip(self._offered, names, strict=True), 1):
                name += "*" * (view == "study" and self.unsaved)
                if view == self._open:
                    row += phrase(f" {number} {name} ", "bold reverse $text-primary")
                else:
                    row += phrase(f" {number}", "$text-primary") + phrase(f" {name}".rstrip(), MUTED)
                row += Content(" " * (view != self._open and (self.size.width > 84 or number == opened)))
                self._tab_ends.append(row.cell_length)
            if row.cell_length <= self.size.width:
                break
        return row

    def on_click(self, click: Click) -> None:
        if click.widget is self._tabs:
            x = click.screen_x - self._tabs.region.x
            self.open_view(
                next((name for name, end in zip(self._offered, self._tab_ends, strict=False) if x < end), self._open)
            )

    def on_resize(self) -> None:
        self._draw()

    on_show = on_focus = on_blur = on_descendant_focus = on_descendant_blur = on_editor_changed = on_resize

    def on_editor_left(self) -> None:
        self.focus()

    async def action_open(self, name: str) -> None:
        if name not in self._offered:
            return
        self.open_view(name)
        await AwaitMount(self, [self._views[name]])  # so that it is there for a key that was typed ahead

    def action_next_run(self) -> None:
        self._state.choose_next()
        self._draw()

    def action_press(self, key: str) -> None:
        if self._views[self._open].press(key):
            self._draw()
        elif key in ("left", "right"):
            names = list(self._offered)
            self.open_view(names[(names.index(self._open) + (1 if key == "right" else -1)) % len(names)])
