"""Play a recorded session in the two panes. There is no assistant that could act on its events."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click
from textual.timer import Timer
from textual.widget import Widget

from hydrotui.replay.player import RECORDED, Player
from hydrotui.sessions.events import Notice
from hydrotui.sessions.recording import Recording
from hydrotui.tui.frame import TwoPaneApp
from hydrotui.tui.panel import RunPanel
from hydrotui.tui.text import styled

_MIN_TIMER = 0.01  # seconds


class Transport(Widget):
    """This bar shows where the recording stands. A click on its track goes there."""

    DEFAULT_CSS = "Transport { height: 1; padding: 0 1; background: $surface; text-wrap: nowrap; }"

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._track = range(0)  # its columns
        self.playing = True

    def render(self) -> Content:
        player = self._player
        state = "■ end" if player.ended else "► playing" if self.playing else "‖ paused"
        left = styled(f"{state:9} ", "bold $text-primary") + Content(f"{f'{player.speed:g}x':5} ")
        minutes, seconds = divmod(int(player.elapsed), 60)
        place = f" {player.step:{len(str(player.steps))}}/{player.steps} {minutes:2}:{seconds:02}  "
        right = styled(place, "$text-muted") + styled("as recorded, not verified here", "$text-warning")
        length = max(self.size.width - left.cell_length - right.cell_length, 0)
        self._track = range(left.cell_length, left.cell_length + length)
        past = length * player.step // player.steps if player.steps else length
        return left + styled("━" * past, "$text-primary") + styled("┄" * (length - past), "$text-muted") + right

    async def on_click(self, click: Click) -> None:
        if (at := click.get_content_offset(self)) and at.x in self._track:
            await self.app.run_action(f"jump({self._track.index(at.x) / max(len(self._track) - 1, 1)})")


class ReplayApp(TwoPaneApp):
    AUTO_FOCUS = None  # a focused pane takes the arrow keys
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pause", "pause", priority=True),
        Binding("right,full_stop", "step(1)", "step", key_display="←→"),
        Binding("left,comma", "step(-1)", show=False),
        Binding("right_square_bracket", "chapter(1)", "seek", key_display="[ ]"),
        Binding("left_square_bracket", "chapter(-1)", show=False),
        Binding("plus,equals_sign", "speed(1)", "speed", key_display="+-"),
        Binding("minus", "speed(-1)", show=False),
        Binding("home", "jump(0)", show=False),
        Binding("end", "jump(1)", show=False),
        Binding("shift+right,greater_than_sign", "leap(1)", show=False),
        Binding("shift+left,less_than_sign", "leap(-1)", show=False),
        *(  # with no prompt to type in, the panel's numbers work from anywhere
            Binding(each.key, f"panel_{each.action}", show=False)
            for each in RunPanel.BINDINGS
            if isinstance(each, Binding) and each.key.isdigit()
        ),
        Binding("q,ctrl+c", "quit", "quit", key_display="q"),
        Binding("ctrl+q", "quit", show=False, priority=True),
        Binding("ctrl+o", "expand", show=False),
        Binding("pageup", "page(-1)", show=False),
    ]

    def __init__(self, recording: Recording, speed: float = 1.0, *, paused: bool = False) -> None:
        super().__init__(f"replay of {recording.name}", RunPanel(recording.read))
        self.player = Player(recording.events)
        self.player.speed = speed
        self.transport = Transport(self.player)
        self.transport.playing = not paused
        self._preface = [Notice(level="warning", text=text) for text in (RECORDED, recording.damage) if text]
        self._next: Timer | None = None

    def controls(self) -> Iterable[Widget]:
        return (self.transport,)

    def on_mount(self) -> None:
        self.show(self._preface)
        self.seek(0)

    def seek(self, step: int) -> None:
        back, events = self.player.seek(step)
        if back:
            self.clear()
            self.show(self._preface)
        self.show(events)
        self.status_line.model = self.status_line.model or "replay"  # one may have driven it from outside, over MCP
        self._go_on()

    def _go_on(self) -> None:
        if self._next:
            self._next.stop()
        if self.transport.playing and not self.player.ended:
            self._next = self.set_timer(max(self.player.wait(), _MIN_TIMER), self._advance)
        self.transport.refresh()

    def _advance(self) -> None:
        if self.transport.playing:  # a pause may have overtaken the timer
            self.seek(self.player.step + 1)

    def action_pause(self) -> None:
        """Pause or go on. At the end, play again."""
        self.transport.playing = self.player.ended or not self.transport.playing
        self.seek(0 if self.player.ended else self.player.step)

    def action_step(self, direction: int) -> None:
        self.transport.playing = False
        self.seek(self.player.step + direction)

    def action_chapter(self, direction: int) -> None:
        self.transport.playing = self.transport.playing and direction > 0  # or it would run on at once
        self.seek(self.player.chapter(direction))

    def action_jump(self, fraction: float) -> None:
        self.seek(round(fraction * self.player.steps))

    def action_leap(self, direction: int) -> None:
        self.seek(self.player.step + direction * max(self.player.steps // 10, 1))

    async def action_panel_open(self, view: str) -> None:
        if self.has_class("narrow"):
            self.show_pane(True)
        await self.panel.action_open(view)

    def action_speed(self, direction: int) -> None:
        self.player.change_speed(direction)
        self._go_on()
