"""The prompt is where the user types: several lines, with history and a menu of completions."""

from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Static, TextArea

from hydrotui.display import printable
from hydrotui.tui.completion import Choice, Completer
from hydrotui.tui.recall import Recall
from hydrotui.tui.text import MUTED, lines, styled

_NEW_LINE = ("ctrl+j", "shift+enter", "alt+enter")  # only the first gets through every terminal
_MENU_ROWS = 8


class Menu(Static):
    """This menu of completions lies over the panes, so that opening it lays nothing out again."""

    def offer(self, choices: list[Choice], chosen: int) -> None:
        self.display = bool(choices)
        if not choices:
            return
        first = max(0, min(chosen - _MENU_ROWS // 2, len(choices) - _MENU_ROWS))
        shown = choices[first : first + _MENU_ROWS]
        width = max(len(choice.text) for choice in shown) + 1
        rows = [
            styled(
                f"{'>' if number == chosen else ' '} {choice.text:{width}}",
                "bold $text-primary" if number == chosen else "",
            )
            + styled(" " + " ".join(choice.meaning.split()), MUTED)
            for number, choice in enumerate(shown, first)
        ]
        self.border_title = Content(f"{chosen + 1} of {len(choices)}: ↑↓ choose, Tab completes")
        self.styles.offset = (0, -len(rows) - 1)
        self.update(lines(rows))


class Prompt(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "app.page(-1)", "scroll", key_display="pgup/dn"),
        Binding("pagedown", "app.page(1)", show=False),
        Binding("tab", "app.to_panel", show=False),
        Binding("shift+tab", "app.to_chat", show=False),
        Binding("ctrl+c", "cancel", show=False),
    ]

    @dataclass
    class Entered(Message):
        text: str
        begun: float  # when its first key was pressed, on the clock of `Message.time`

    def __init__(self, completer: Completer, menu: Menu) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.completer, self.recall = completer, Recall()
        self._menu = menu
        self._choices: list[Choice] = []
        self._word_start = self._chosen = 0
        self._picked = False  # with the arrows, so that Enter completes and does not send
        self._begun = 0.0

    def put(self, text: str) -> None:
        self.replace(printable(text), (0, 0), self.document.end, maintain_selection_offset=False)
        self._offer([])

    async def _on_key(self, event: events.Key) -> None:
        """Handle every editing key at once. As bindings, they would be overtaken by keys typed ahead."""
        if not self.text:
            self._begun = event.time
        before = self.text
        if self._menu_key(event.key) or self._entry_key(event.key):
            event.stop()
        elif event.is_printable and event.character:
            event.stop()
            self.replace(event.character, *self.selection, maintain_selection_offset=False)
            self._complete()
        elif bindings := self._bindings.key_to_bindings.get(event.key):
            event.stop()
            await self.app.run_action(bindings[0].action, self)
            if self.text == before:
                self._offer([])
            else:
                self._complete()
        event.prevent_default()

    async def _on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        if not self.text:
            self._begun = event.time
        text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        self.replace(text, *self.selection, maintain_selection_offset=False)
        self._offer([])

    def on_blur(self) -> None:
        self._offer([])

    def _menu_key(self, key: str) -> bool:
        if not self._choices:
            return False
        if key in ("up", "down"):
            self._offer(self._choices, (self._chosen + (1 if key == "down" else -1)) % len(self._choices))
            self._picked = True
        elif key == "tab" or (key == "enter" and self._picked):
            row, _ = cursor = self.cursor_location
            start = (row, self._word_start - len(self._before_cursor().rpartition("\n")[0]) - bool(row))
            self.replace(self._choices[self._chosen].text, start, cursor, maintain_selection_offset=False)
            self._complete()
        elif key == "escape":
            self._offer([])
        else:
            return False
        return True

    def _entry_key(self, key: str) -> bool:
        if key == "enter" and self._before_cursor().endswith(" \\"):
            row, column = self.cursor_location
            self.replace("\n", (row, column - 2), (row, column), maintain_selection_offset=False)
        elif key == "enter":
            if text := self.text.strip():
                self.post_message(self.Entered(text, self._begun))
            self.recall.rewind()
            self.put("")
        elif key == "tab" and self.text:
            self._complete()
        elif key in _NEW_LINE:
            self.replace("\n", *self.selection, maintain_selection_offset=False)
            self._offer([])
        elif (key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location)) or (
            key == "down" and self.navigator.is_last_wrapped_line(self.cursor_location)
        ):
            if (recalled := self.recall.step(1 if key == "up" else -1, self.text)) is not None:
                self.put(recalled)
        else:
            return False
        return True

    def _before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def _complete(self) -> None:
        before = self._before_cursor()
        self._word_start, choices = self.completer.choices(before)
        self._offer([] if [choice.text for choice in choices] == [before[self._word_start :]] else choices)

    def _offer(self, choices: list[Choice], chosen: int = 0) -> None:
        self._choices, self._chosen, self._picked = choices, chosen, False
        self._menu.offer(choices, chosen)

    async def action_cancel(self) -> None:
        """Copy a selection, or else empty the prompt, or else interrupt."""
        if selected := self.selected_text or self.screen.get_selected_text():
            self.app.copy_to_clipboard(selected)
            self.screen.clear_selection()
            self.move_cursor(self.cursor_location)
        elif self.text:
            self.recall.rewind()
            self.put("")
        elif not await self.app.run_action("interrupt"):
            self.notify("Ctrl+Q or /quit leaves. A run goes on.")
