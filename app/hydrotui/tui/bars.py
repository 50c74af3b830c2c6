"""These are the title bar above the panes, and the status and key lines below them."""

from textual.binding import Binding
from textual.content import Content
from textual.events import Click
from textual.reactive import reactive
from textual.widget import Widget

from hydrotui.agent.llm.spending import spending
from hydrotui.sessions import events
from hydrotui.tui.text import MUTED, styled

_NEARLY_FULL = 0.7  # of the context; the assistant compacts by itself at 0.8
_DOT = styled("  ·  ", MUTED)


def _spread(left: Content, right: Content, width: int) -> Content:
    """Lay out a left and a right text on one line. The left gives way."""
    room = max(width - right.cell_length - 2 * bool(right), 1)
    return left.truncate(room, ellipsis=True, pad=True) + Content("  " if right else "") + right


def _flat(text: str, style: str = "") -> Content:
    return styled(" ".join(text.split()), style)


class TitleBar(Widget):
    """This shows the session, the tabs of a narrow terminal, and the latest run in brief."""

    tabs = reactive(False)
    panel_shown = reactive(False)

    def __init__(self, session: str) -> None:
        super().__init__()
        self.session = session
        self._commit = ""
        self._run: events.RunUpdated | None = None
        self._calibration = ""  # the progress of one that is running

    def take(self, event: events.Event) -> bool:
        """Take in an event, and tell whether it changes what is shown."""
        match event:
            case events.Committed():
                self._commit = event.commit
            case events.RunUpdated():
                self._run = event
            case events.RunEnded():
                self._run = event.status
            case events.CalibrationSeen():
                self._calibration = event.message if event.state == "running" else ""
            case _:
                return False
        return True

    def clear(self) -> None:
        self._commit, self._run, self._calibration = "", None, ""
        self.refresh()

    async def on_click(self, _: Click) -> None:
        if self.tabs:
            await self.app.run_action("switch_pane")

    def render(self) -> Content:
        left = styled("hydrotui  ", "bold $text-primary")
        if self.tabs:
            for name, chosen in (("Chat", not self.panel_shown), ("Run", self.panel_shown)):
                left += styled(f"[{name}]", "bold reverse $text-primary") if chosen else styled(f" {name} ", MUTED)
            left += Content("  ")
        left, brief = left + _flat(self.session, MUTED), self._brief()
        forms = (_DOT + styled(f"commit {self._commit}", MUTED), styled(f"  {self._commit}", MUTED))
        room = self.size.width - left.cell_length - brief.cell_length - 2
        commit = next((form for form in forms if self._commit and form.cell_length <= room), Content())  # never cut
        return _spread(left + commit, brief, self.size.width)

    def _brief(self) -> Content:
        if self._calibration:
            brief = _flat(f"calibrating: {self._calibration.rpartition(': ')[2]}", "$text-warning")
            return brief.truncate(self.size.width // 2, ellipsis=True)
        if (run := self._run) is None:
            return Content()
        count = run.progress
        words = f"{run.run.rpartition('runs/')[2]} {run.shown_state}"
        if run.state == "validating":
            words += f", {run.deepest_tier} of {len(run.tiers) or 4} tiers"
        elif count.total and run.shown_state != "validated":
            words += f" {count.done}/{count.total}" + (f", {count.failed} failed" if count.failed else "")
        well = run.shown_state in ("done", "validated")
        style = "$text-success" if well else "$text-warning" if run.live or run.state == "stopped" else "$text-error"
        return _flat(f"run {words}", style)


class StatusLine(Widget):
    """This shows the model, context use, cost, and the back end that a run has really used."""

    activity = reactive("")

    def __init__(self) -> None:
        super().__init__()
        self.model: str | None = None
        self.without_model = ""  # what stands in its place
        self._requests: list[events.Event] = []
        self._spent: str | None = None  # summed at the next paint
        self._latest: events.ModelReply | None = None
        self._backend = ""

    def take(self, event: events.Event) -> bool:
        """Take in an event, and tell whether it changes what is shown."""
        match event:
            case events.ModelChosen():
                self.model, self._latest = event.model, None
            case events.ModelReply() | events.Consulted():
                self._requests.append(event)
                self._spent = None
                if isinstance(event, events.ModelReply):
                    self._latest = event
            case events.Compacted():
                self._latest = None
            case (events.RunUpdated() as run) | events.RunEnded(status=run) if run.backend not in (None, self._backend):
                self._backend = run.backend or ""
            case _:
                return False
        return True

    def clear(self) -> None:
        self.model, self._requests, self._spent, self._latest, self._backend = None, [], None, None, ""
        self.refresh()

    def render(self) -> Content:
        if self._spent is None:
            self._spent = str(spending(self._requests)) if self._requests else ""
        model = _flat(self.model, "$text-secondary") if self.model else styled(self.without_model, "$text-warning")
        backend = _flat(f"on {self._backend}" if self._backend else "no run yet", MUTED)
        width = self.size.width
        dot = _DOT if width > 100 else styled(" · ", MUTED)
        rest = Content().join(dot + fact for fact in (self._context_use(), styled(self._spent, MUTED), backend) if fact)
        model = model.truncate(max(width - rest.cell_length, 12), ellipsis=True)
        if not model:
            rest = rest[len(dot) :]
        activity = _flat(self.activity, "$text-warning")
        return _spread(model + rest, activity, width)

    def _context_use(self) -> Content:
        if self._latest is None or self._latest.usage is None:
            return Content()
        tokens, size = self._latest.usage.input_tokens + self._latest.usage.output_tokens, self._latest.context_size
        if not size:
            return styled(f"context {tokens / 1000:.1f}k", MUTED)
        return styled(
            f"context {max(tokens / size, 0.01):.0%}", "$text-warning" if tokens > _NEARLY_FULL * size else MUTED
        )


class KeyLine(Widget):
    """This shows the keys that work now. Textual's Footer mounts a widget for each, which slows each focus change."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._places: dict[range, str] = {}  # the columns of each key

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def on_click(self, click: Click) -> None:
        if key := next((key for columns, key in self._places.items() if click.x in columns), None):
            self.app.simulate_key(key)

    def render(self) -> Content:
        active = self.screen.active_bindings
        shown: dict[str, Binding] = {}
        for each in active.values():
            if each.binding.show:
                shown.setdefault(each.binding.action, each.binding)
        left, right, width = Content(), Content(), self.size.width
        self._places = {}
        if palette := active.get(self.app.COMMAND_PALETTE_BINDING):
            right = self._label(palette.binding)
            self._places[range(width - right.cell_length, width)] = palette.binding.key
        for binding in shown.values():
            label = self._label(binding)
            if left.cell_length + label.cell_length + right.cell_length > width:
                break
            self._places[range(left.cell_length, left.cell_length + label.cell_length)] = binding.key
            left += label
        return left.pad_right(max(width - left.cell_length - right.cell_length, 0)) + right

    def _label(self, binding: Binding) -> Content:
        return styled(f" {self.app.get_key_display(binding)} ", "bold $accent") + styled(f"{binding.description} ")
