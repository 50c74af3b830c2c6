"""The live interface passes what is typed to the assistant, and the session's events to the two panes."""

import asyncio
import contextlib
import contextvars
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.events import Key, Resize
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from hydrotui.agent.commands import COMMANDS, command_named_in, is_command
from hydrotui.sessions import events
from hydrotui.sessions.commits import head_of
from hydrotui.sessions.session import Session
from hydrotui.tui.blocks import Welcome
from hydrotui.tui.completion import Completer
from hydrotui.tui.frame import TwoPaneApp
from hydrotui.tui.input_queue import InputQueue, Question
from hydrotui.tui.panel import RunPanel, StudyFile, folder_reader
from hydrotui.tui.pinned import QuestionBar
from hydrotui.tui.prompt import Menu, Prompt
from hydrotui.tui.text import styled, wrapped
from hydrotui_engine.errors import BlockedError, HydrotuiError

_SETTLE_SECONDS = 0.25  # for a whole screen to be painted, which a thread that imports would slow threefold
_QUESTION_MARGIN = 4  # columns beside a question in the chat, and rows for its call and its choices
_KEYS = """\
Enter sends; Ctrl+J starts a new line; ↑ and ↓ recall
Tab completes /commands, keys and @files
!COMMAND runs in your shell, in the session's folder
Esc interrupts the model or a command, never a run
Ctrl+O expands the last call; Shift+Tab reaches the others
Tab goes to the run panel; F2 gives it the whole screen
F3 gives the conversation the whole width
PgUp and PgDn scroll; Ctrl+P is the palette; Ctrl+Q quits"""


class HydroApp(TwoPaneApp):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "interrupt", "interrupt"),
        Binding("escape", "to_prompt", "prompt"),
    ]

    def __init__(self, session: Session, model: str | None, max_steps: int | None, around: Path | None = None) -> None:
        """Set up the interface. `around` is where to look for runs that were launched outside this session."""
        super().__init__(session.folder.name, _panel(session))
        self.session = session
        self._first_session = session  # which its opener closes
        self._model, self._max_steps, self._around = model, max_steps, around
        self.status_line.without_model = "no model"
        self._menu = Menu()
        self.prompt = Prompt(Completer(session.folder), self._menu)
        self._painted = asyncio.Event()
        self._moving = asyncio.Lock()
        self._question: Question | None = None
        self._asked_at = 0.0
        self._question_bar = QuestionBar()
        self._busy = False
        self._busy_since = 0.0
        self._clock: Timer
        self.input_queue: InputQueue

    def controls(self) -> Iterable[Widget]:
        yield self._question_bar
        yield VerticalGroup(self._menu, self.prompt, id="entry")

    def on_mount(self) -> None:
        self.screen.set_focus(self.prompt)
        self.call_after_refresh(self.set_timer, _SETTLE_SECONDS, self._painted.set)
        self._clock = self.set_interval(1, self._show_activity, pause=True)
        self._open()
        if self._around and not self.session.last(events.ForkedFrom):  # a fork leaves its parent's runs alone
            self.input_queue.watch_nearby_run(self._around)

    async def on_unmount(self) -> None:
        async with self._moving:
            await self._close()

    def _open(self) -> None:
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()
        session = self.session
        session.listener = lambda event: loop.call_soon_threadsafe(self._receive, session, event, context=context)
        self.chat.add(Welcome(self._model))
        self.show(session.events)
        self.chat.abandon_calls()
        with contextlib.suppress(BlockedError):
            self.show([events.Committed(commit=head_of(session.folder)[:7])])
        self.status_line.model = self._model
        self.input_queue = InputQueue(
            session, self._model, self._max_steps, painted=self._painted, changed=self._show_state, leave=self.exit
        )
        self.input_queue.wake_if_due()
        self._refresh_words()
        self._show_state()

    async def _close(self) -> None:
        self.session.listener = lambda event: None
        await self.input_queue.close()
        if self.session is not self._first_session:
            self.session.close()

    def _refresh_words(self) -> None:
        self.run_worker(self._learn_words(), group="words", exclusive=True, exit_on_error=False)

    async def _learn_words(self) -> None:
        await self.input_queue.ready()
        await asyncio.sleep(_SETTLE_SECONDS)
        completer = self.prompt.completer
        completer.keys, completer.skills = await asyncio.to_thread(_words, self.session.folder)
        await asyncio.to_thread(_load_markdown)

    def _receive(self, session: Session, event: events.Event) -> None:
        if session is not self.session or not self.is_running:
            return
        self.show([event])
        match event:
            case events.ModelChosen():
                self._model = event.model
                self._show_state()
            case events.RunEnded() | events.CalibrationSeen(ended=True):
                self.input_queue.wake_if_due()
            case events.SessionWanted(folder=None):
                self._pick_session()
            case events.SessionWanted(folder=str(folder)):
                self._move_to(Path(folder))
            case events.UserCommand(text=text) if command := command_named_in(text):
                if command.on_screen == "show_keys":
                    self.chat.aside(_KEYS)
                    self.chat.refresh()
                elif command.on_screen == "reload_skills":
                    self._refresh_words()

    def _pick_session(self) -> None:
        from hydrotui.tui.picker import SessionPicker

        self.push_screen(SessionPicker(self.session.folder), self._move_to)

    def _move_to(self, folder: Path | None) -> None:
        if folder is not None and folder.resolve() != self.session.folder.resolve():
            self.call_later(self._move, folder)

    async def _move(self, folder: Path) -> None:
        async with self._moving:
            try:
                session = await asyncio.to_thread(Session, folder)
            except (HydrotuiError, OSError) as error:
                self.session.show(events.Notice(level="error", text=str(error)))
                return
            await self._close()
            self.session.close()
            self.session, self.title_bar.session = session, folder.name
            self.prompt.completer.folder = folder
            self.clear()
            await self.panel.remove()
            self.panel = _panel(session)
            await self.screen_stack[0].query_one("#panes").mount(self.panel)
            chosen = session.last(events.ModelChosen)
            self._model = self._model or (chosen.model if chosen else None)
            self._open()

    def on_prompt_entered(self, entered: Prompt.Entered) -> None:
        text, question = entered.text, self.input_queue.question
        if question and not question.answer.done() and not is_command(text) and not text.startswith("!"):
            if entered.begun < self._asked_at:
                self.notify("You began that before the question, so it is no answer. ↑ brings it back.")
                self.prompt.recall.add(text)
            else:
                question.answer.set_result(text)
        else:
            self.prompt.recall.add(text)
            self.input_queue.submit(text)
        self.show_pane(False)
        self.chat.action_follow()

    def _show_state(self) -> None:
        input_queue = self.input_queue
        if input_queue.question is not self._question:
            self._question, self._asked_at = input_queue.question, time.monotonic()
            self._question_bar.show(None)
            if self._question:
                self.call_after_refresh(self._pin_question)
                self.call_later(self.chat.bring_forward, self._question.asked.call_id)
                if self.prompt.has_focus:  # elsewhere the user may be typing, and keeps the focus
                    self.show_pane(False)
        if self._question:
            self.prompt.placeholder = "Allow it? Type y or n, or a for always, then Enter"
        elif input_queue.talking:
            self.prompt.placeholder = "The model is at work. Type to steer it; Esc interrupts"
        else:
            self.prompt.placeholder = "Ask a question, or type /help" if self._model else "Type /run, or /help"
        self.prompt.border_title = "A question waits for you" if self._question else None
        waiting = " | ".join(" ".join(text[:80].split()) for text in input_queue.queued)
        self.prompt.border_subtitle = styled(f"next: {waiting}") if waiting else None
        self.prompt.set_class(self._question is not None, "asking")
        if self._busy != bool(input_queue.activity):
            self._busy, self._busy_since = not self._busy, time.monotonic()
            self._clock.resume() if self._busy else self._clock.pause()
            self.refresh_bindings()
        self._show_activity()

    def _show_activity(self) -> None:
        activity = "" if self._question else self.input_queue.activity
        minutes, seconds = divmod(int(time.monotonic() - self._busy_since), 60)
        self.status_line.activity = activity and f"◌ {activity} {minutes}:{seconds:02}"

    def _pin_question(self) -> None:
        """Repeat the open question's head above the prompt, if the chat has no room for all of the question."""
        if self._question:
            asked, (width, height) = self._question.asked, self.chat.size
            rows = wrapped(styled(asked.question[: width * height + 1]), width - _QUESTION_MARGIN)
            if len(rows) + _QUESTION_MARGIN > height:
                self._question_bar.show(asked)

    def on_resize(self, resize: Resize) -> None:
        self.call_after_refresh(self._pin_question)

    def show_pane(self, panel: bool) -> None:
        super().show_pane(panel)
        self.call_after_refresh(self._pin_question)

    def on_key(self, key: Key) -> None:
        if self.chat.has_focus and key.is_printable and key.character:
            self.focus_controls()
            self.prompt.post_message(Key(key.key, key.character))

    def focus_controls(self) -> None:
        self.screen.set_focus(self.prompt)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "interrupt":  # Esc in a pane only leads back to the prompt
            return self.prompt.has_focus and bool(self.input_queue.activity)
        if action == "to_prompt":
            return not self.prompt.has_focus
        return super().check_action(action, parameters)

    def action_interrupt(self) -> None:
        if unsent := self.input_queue.interrupt():
            self.prompt.put("\n".join(filter(None, [*unsent, self.prompt.text])))

    def action_to_prompt(self) -> None:
        self.show_pane(False)
        self.focus_controls()

    def action_to_panel(self) -> None:
        self.show_pane(self.title_bar.tabs or self.has_class("panel-only") or self.has_class("chat-only"))
        self.screen.set_focus(self.panel)

    def action_to_chat(self) -> None:
        self.show_pane(False)
        self.screen.set_focus(self.chat)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for command in COMMANDS.values():
            yield SystemCommand(f"{command.name}: {command.meaning}", "", partial(self._from_palette, command.name))
        for view in ("overview", "fireball", "convergence", "results", "figures", "log", "study"):
            yield SystemCommand(f"Run panel: {view}", "", partial(self._open_view, view))
        yield SystemCommand("Switch between the chat and the run panel", "", self.action_switch_pane)
        yield SystemCommand("Give the chat the whole width, or share it", "", self.action_widen_chat)
        yield SystemCommand("Expand or fold the last call", "", self.action_expand)

    def _open_view(self, name: str) -> None:
        self.action_to_panel()
        self.panel.open_view(name)

    def _from_palette(self, name: str) -> None:
        self.action_to_prompt()
        if COMMANDS[name].usage[:1] in ("", "["):
            self.prompt.post_message(Prompt.Entered(name, 0.0))
        else:
            if self.prompt.text:
                self.prompt.recall.add(self.prompt.text)
            self.prompt.put(f"{name} ")


def _panel(session: Session) -> RunPanel:
    return RunPanel(folder_reader(session.folder), StudyFile(session))


def _load_markdown() -> None:
    """Load the parser, the symbols and the usual lexers, so that the first reply holds up no key."""
    from hydrotui.tui.markdown import markdown_rows

    markdown_rows("$\\eta$\n```toml\n```\n```python\n```", 80)


def _words(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return the study's keys and the skills, with their meanings."""
    from hydrotui.skills.library import find_skills
    from hydrotui_engine.studies import study_keys

    keys = {key.name: (f"[{key.unit}] " if key.unit else "") + key.meaning for key in study_keys()}
    return keys, {name: skill.description for name, skill in find_skills(folder).skills.items()}
