"""These stay above the prompt while the conversation scrolls: the model's plan, and the head of a long question."""

from datetime import datetime

from textual.content import Content
from textual.widgets import Static

from hydrotui.sessions import events
from hydrotui.tui.blocks import choices
from hydrotui.tui.text import MUTED, lines, styled

_MARKS = {"done": ("✓", MUTED), "doing": ("►", "bold $text-primary"), "todo": ("·", "")}
_ROWS_TO_A_STEP = 7  # of the terminal, so that a plan takes at most a seventh of it


class PlanBar(Static):
    """This shows the steps around the present one.

    A finished plan goes with the next message. One that the model has left unfinished keeps a single row.
    """

    def __init__(self) -> None:
        super().__init__()
        self._plans: list[tuple[datetime, tuple[events.PlanStep, ...]]] = []
        self._in_turn = self._run_going = False

    def take(self, event: events.Event) -> bool:
        """Take in an event, and tell whether it changes what is shown."""
        before = self._steps, self._in_turn or self._run_going
        match event:
            case events.Planned():
                self._plans.append((event.time, event.steps))
            case events.UserMessage() | events.Woken():
                self._in_turn = True
                if isinstance(event, events.UserMessage) and {step.state for step in self._steps} == {"done"}:
                    self._plans.append((event.time, ()))
            case events.TurnEnded():
                self._in_turn = False
            case events.RunLaunched() | events.RunEnded():
                self._run_going = isinstance(event, events.RunLaunched)
            case events.Undone():
                self._plans = [plan for plan in self._plans if not event.first <= plan[0] <= event.last]
            case _:
                return False
        if changed := bool(before[0] or self._steps) and before != (self._steps, self._in_turn or self._run_going):
            self.fit()
        return changed

    def clear(self) -> None:
        self._plans, self._in_turn, self._run_going = [], False, False
        self.fit()

    @property
    def _steps(self) -> tuple[events.PlanStep, ...]:
        return self._plans[-1][1] if self._plans else ()

    def fit(self) -> None:
        steps, room = self._steps, max(self.app.size.height // _ROWS_TO_A_STEP, 1)
        room = room if self._in_turn or self._run_going else 1
        self.display = bool(steps)
        present = next((number for number, step in enumerate(steps) if step.state != "done"), len(steps))
        first = max(min(present - (room > 2), len(steps) - room), 0)
        self.border_title = f"Plan: {sum(step.state == 'done' for step in steps)} of {len(steps)} done"
        self.update(lines([_row(step) for step in steps[first : first + room]]))


def _row(step: events.PlanStep) -> Content:
    mark, style = _MARKS[step.state]
    return styled(f"{mark} {' '.join(step.text.split())}", style)


class QuestionBar(Static):
    """This repeats a question's first line, which says whether code is sandboxed, when the chat cannot show it."""

    def show(self, asked: events.ApprovalAsked | None) -> None:
        self.display = asked is not None
        if asked:
            self.update(lines([styled(asked.question.partition("\n")[0], "bold"), choices(asked.action)]))
