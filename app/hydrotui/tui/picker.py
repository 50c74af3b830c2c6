"""Choose another session."""

import asyncio
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from hydrotui.display import count
from hydrotui.sessions.catalog import Entry, sessions_near
from hydrotui.tui.text import lines, styled


class SessionPicker(ModalScreen[Path | None]):
    """This screen gives the chosen session's folder, or None to stay."""

    DEFAULT_CSS = """
    SessionPicker { align: center middle; }
    SessionPicker > Vertical {
        width: 90%; max-width: 110; height: 80%; max-height: 36;
        border: round $primary; background: $surface; padding: 0 1;
    }
    SessionPicker Input, SessionPicker Input:focus { border: none; height: 1; padding: 0; margin-bottom: 1; }
    SessionPicker OptionList {
        height: 1fr; max-height: 100%; border: none; padding: 0; background: $surface;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    SessionPicker OptionList > .option-list--option-highlighted {
        color: $primary; background: $surface; text-style: bold;
    }
    """
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)", "stay", priority=True),
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("down", "move(1)", show=False, priority=True),
    ]

    def __init__(self, current: Path) -> None:
        super().__init__()
        self._current = current.resolve()
        self._entries: list[Entry] = []
        self._matches: list[Entry] = []
        self._search, self._list, self._note = Input(placeholder="Type to search"), OptionList(), Static("Reading…")

    def compose(self) -> ComposeResult:
        self._list.can_focus = False
        with Vertical() as box:
            box.border_title, box.border_subtitle = "Sessions", "↑↓ choose · Enter open · Esc stay"
            yield from (self._search, self._note, self._list)

    def on_mount(self) -> None:
        self.run_worker(self._load())

    async def _load(self) -> None:
        self._entries = await asyncio.to_thread(sessions_near, self._current)
        self._narrow()

    def _narrow(self) -> None:
        words = self._search.value.lower().split()
        self._matches = [e for e in self._entries if all(word in f"{e.name} {e.about}".lower() for word in words)]
        self._list.clear_options().add_options(map(self._row, self._matches))
        others = (place for place, entry in enumerate(self._matches) if entry.folder != self._current)
        self._list.highlighted = next(others, 0 if self._matches else None)
        self._note.update("No session matches.")
        self._note.display = not self._matches

    def _row(self, entry: Entry, *, chosen: bool = False) -> Content:
        counts = count(entry.turns, "turn"), count(entry.runs, "run")
        facts = " · ".join([entry.when, *counts, *(["this one"] if entry.folder == self._current else [])])
        name = styled(f"{'▸' if chosen else ' '} {entry.name}", "bold")  # a mark, for terminals without colour
        return lines([name + styled(f"  {facts}"), styled(f"    {entry.about or 'nothing yet'}")])

    def on_option_list_option_highlighted(self, highlighted: OptionList.OptionHighlighted) -> None:
        highlighted.stop()
        for place, entry in enumerate(self._matches):
            self._list.replace_option_prompt_at_index(place, self._row(entry, chosen=place == self._list.highlighted))

    def action_move(self, step: int) -> None:
        if self._matches:
            self._list.highlighted = ((self._list.highlighted or 0) + step) % len(self._matches)

    def on_input_changed(self, changed: Input.Changed) -> None:
        changed.stop()
        self._narrow()

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        submitted.stop()
        self._list.action_select()

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        selected.stop()
        folder = self._matches[selected.option_index].folder
        self.dismiss(None if folder == self._current else folder)
