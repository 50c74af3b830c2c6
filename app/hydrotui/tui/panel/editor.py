"""The study file in an editor, checked as it is typed."""

import asyncio
import contextlib
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Key
from textual.message import Message
from textual.timer import Timer
from textual.widgets import TextArea

from hydrotui.display import printable
from hydrotui.tui.panel.files import Checked, Draft, StudyFile
from hydrotui.tui.panel.study_text import line_of, merged, parts
from hydrotui.tui.panel.view import Rows, View, hanging, scroll
from hydrotui.tui.text import MUTED
from hydrotui_engine.errors import HydrotuiError

_PAUSE_SECONDS = 0.4  # in the typing, after which the text is checked
_STYLES = {"table": "bold #ff9a4d", "key": "#6cb6ff", "comment": "#8f96a5"}


class _Text(TextArea):
    def __init__(self) -> None:
        super().__init__(show_line_numbers=True, compact=True, highlight_cursor_line=False)
        self.can_focus = self.cursor_blink = self.show_cursor = False
        self._faulty: set[int | None] = set()

    def get_line(self, line_index: int) -> Text:
        plain = "".join(each if printable(each) == each else "�" for each in self.document.get_line(line_index))
        line = Text(plain, end="", no_wrap=True)
        for kind, start, end in parts(plain):
            line.stylize(_STYLES[kind], start, end)
        if line_index in self._faulty:
            line.stylize("bold underline #f2676b")
        return line

    def mark(self, lines: set[int | None]) -> None:
        self._faulty = lines
        self.notify_style_update()  # which drops the lines that were drawn
        self.refresh()

    def rewrite(self, text: str) -> None:
        """Replace the text in a way that can be undone."""
        cursor = self.cursor_location
        self.history.checkpoint()
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor(cursor)

    async def on_key(self, key: Key) -> None:
        """Act on bound keys at once: by way of the app, letters typed ahead would overtake them."""
        for binding in self._bindings.key_to_bindings.get(key.key, ()):
            if await self.app.run_action(binding.action, self):
                key.stop().prevent_default()
                return

    def on_blur(self) -> None:
        if self.app.app_focus:
            self.can_focus = self.show_cursor = False


class Editor(View):
    DEFAULT_CSS = """
    Editor _Text { height: 1fr; background: transparent; scrollbar-size-vertical: 1; }
    Editor Rows { border-top: solid $panel-lighten-2; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "leave the editor")]

    class Changed(Message):
        """There may now be unsaved text, or none any more."""

    class Left(Message):
        pass

    def __init__(self, file: StudyFile | None) -> None:
        super().__init__()
        self._file = file
        self._text, self._report = _Text(), Rows()
        self._base = self._clean = ""  # the file's text when the editing began, and that as the editor holds it
        self._heard: str | None = None  # the file's text in the last event
        self._checked: tuple[str, Checked] | None = None
        self._news = ("", "", "")  # with its style, and the text of which it was said
        self._timer: Timer | None = None
        self._saving = False

    @property
    def unsaved(self) -> bool:
        return self._text.text != self._clean

    def compose(self) -> ComposeResult:
        yield self._text
        yield self._report

    def on_mount(self) -> None:
        self._load(self.state.study)
        try:
            if self._file and (draft := self._file.draft()):
                self._load(draft.base)
                self._text.rewrite(draft.text)
                self._tell("This text was left unsaved last time.", "$text-warning")
        except HydrotuiError as error:
            self._tell(str(error), "$text-error")

    def on_unmount(self) -> None:
        with contextlib.suppress(HydrotuiError, OSError):
            self._keep()

    def _load(self, text: str) -> None:
        cursor = self._text.cursor_location
        self._text.load_text(text)
        self._text.move_cursor(cursor)
        self._base, self._clean = text, self._text.text

    def draw(self) -> None:
        if self._heard != self.state.study and not self.unsaved and not self._saving:
            self._heard = self.state.study
            if self._heard != self._base:
                self._load(self._heard)
        rows = self._report_rows(self.text_width)
        self._report.styles.height = min(len(rows), max(self.size.height // 3, 3)) + 1
        self._report.update(rows)

    def _report_rows(self, width: int) -> list[Content]:
        if not self._file:
            return hanging("", "The study as it stood. It is read-only here.", width, MUTED)
        news, style, about = self._news
        rows = hanging("", news, width, style) if about == self._text.text else []
        if self.unsaved and self.state.study != self._base and not self._saving:
            rows += hanging("! ", "The file has changed meanwhile. Ctrl+S merges the two.", width, "$text-warning")
        if self._checked is None:
            return rows + hanging("◌ ", "Checking…", width, MUTED)
        text, checked = self._checked
        for fault in checked.faults:
            line = None if fault.startswith("line ") else line_of(fault, text)
            rows += hanging("✗ ", fault if line is None else f"line {line + 1}: {fault}", width, "$text-error")
        for number, remark in enumerate(checked.cost.splitlines()):
            rows += hanging("! ", remark, width, "$text-warning") if number else hanging("✓ ", remark, width)
        return rows

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        if self._timer:
            self._timer.stop()
        if self._file:
            self._timer = self.set_timer(_PAUSE_SECONDS, lambda: self.run_worker(self._check()))
        self.post_message(self.Changed())

    def _tell(self, news: str, style: str) -> None:
        self._news = news, style, self._text.text

    def _keep(self) -> None:
        if self._file:
            self._file.keep(Draft(self._text.text, self._base) if self.unsaved else None)

    async def _check(self) -> None:
        assert self._file
        text = self._text.text
        try:
            self._keep()
        except (HydrotuiError, OSError) as error:
            self._tell(f"Unsaved text will not outlast hydrotui: {error}", "$text-error")
        checked = await asyncio.to_thread(self._file.check, text)
        if text == self._text.text:
            self._checked = text, checked
            self._text.mark({line_of(fault, text) for fault in checked.faults})
            self.show(self.state)

    async def _save(self, file: StudyFile) -> None:
        draft, self._heard = Draft(self._text.text, self._base), self.state.study
        try:
            present = await asyncio.to_thread(file.save, draft)
            if present is None:
                self._base = self._clean = draft.text
                self._tell("Saved as your own edit.", "$text-success")
            else:
                text, clash = merged(self._base, self._text.text, present)
                self._load(present)
                self._text.rewrite(text)
                advice = "Choose between the marked lines" if clash else "Both edits are here: look them over"
                self._tell(f"Not saved yet: the file had changed. {advice}, then Ctrl+S.", "$text-warning")
            self._keep()
        except OSError as error:
            self._tell(f"Not saved: {error}", "$text-error")
        except HydrotuiError as error:
            listed = (await asyncio.to_thread(file.check, draft.text)).faults
            self._tell(f"Not saved: {'mend this first.' if listed else error}", "bold $text-error")
        self._saving = False
        self.post_message(self.Changed())

    def action_leave(self) -> None:
        self.post_message(self.Left())

    def hints(self) -> list[str]:
        if not self._file:
            return super().hints()
        saving = ["^S save", "^R revert"] if self.unsaved else []
        return [*saving, "Esc leave"] if self._text.has_focus else ["Enter edit", *saving, *super().hints()]

    def press(self, key: str) -> bool:
        if not self._file or key not in ("enter", "ctrl+s", "ctrl+r"):
            return scroll(self._text, key)
        if key == "enter":
            self._text.can_focus = self._text.show_cursor = True
            self.screen.set_focus(self._text)
        elif self.unsaved and not self._saving and key == "ctrl+s":
            self._saving = True
            self.run_worker(self._save(self._file))
        elif self.unsaved and not self._saving:
            self._text.rewrite(merged(self._base, self._text.text, self.state.study)[0])  # for Ctrl+Z to bring back
            self._text.rewrite(self.state.study)
            self._base = self._heard = self.state.study
            self._clean = self._text.text
            self._tell("Back to the file's text. Ctrl+Z in the editor brings yours back.", MUTED)
        return True
