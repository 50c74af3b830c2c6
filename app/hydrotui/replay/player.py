"""The player keeps a place in a recorded session and how long to dwell there. It has no clock and draws nothing."""

import bisect
from collections.abc import Sequence

from hydrotui.sessions import events

RECORDED = "This is a recording. Its tiers and results are shown as recorded, and are not verified here."
SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
MAX_WAIT = 2.0  # seconds, at speed 1

_MAX_RUN_WAIT = 0.8  # between the many reports of a run
_MIN_WAIT = 0.3  # a program's steps come faster than anyone can follow
_CHARACTERS_PER_SECOND = 600  # enough to skim a text, and to decide whether to pause
_UNSEEN = (events.Opened, events.FilesWritten, events.TurnEnded, events.Consulted, events.RunLogged)
_PROGRESS = (events.RunUpdated, events.RunEstimated, events.RunFilmed)
_CHAPTERS = (events.UserMessage, events.UserCommand, events.Woken, events.RunLaunched, events.RunEnded)


class Player:
    """This steps through a session. A step is a visible event with the unseen ones after it; `step` have been shown."""

    def __init__(self, recorded: Sequence[events.Event]) -> None:
        self._events = recorded
        self._seen = [number for number, event in enumerate(recorded) if not isinstance(event, _UNSEEN)]
        self._chapters = [step for step, number in enumerate(self._seen, 1) if isinstance(recorded[number], _CHAPTERS)]
        self._shown = 0  # events
        self.step, self.steps = 0, len(self._seen)
        self.speed = 1.0

    @property
    def ended(self) -> bool:
        return self.step == self.steps

    @property
    def elapsed(self) -> float:
        """Return the seconds that had passed in the session itself."""
        return max((self._event(self.step).time - self._events[0].time).total_seconds(), 0.0) if self.step else 0.0

    def seek(self, step: int) -> tuple[bool, Sequence[events.Event]]:
        """Go to a step. Return whether the screen must first be emptied, and the events to show."""
        self.step = min(max(step, 0), self.steps)
        before, self._shown = self._shown, len(self._events) if self.ended else self._seen[self.step]
        back = self._shown < before
        return back, self._events[0 if back else before : self._shown]

    def chapter(self, direction: int) -> int:
        """Return the step of the next or the previous message, command, launch or end of a run."""
        marks = [0, *self._chapters, self.steps]
        if direction > 0:
            return marks[min(bisect.bisect_right(marks, self.step), len(marks) - 1)]
        return marks[max(bisect.bisect_left(marks, self.step) - 1, 0)]

    def change_speed(self, direction: int) -> None:
        beyond = [speed for speed in SPEEDS[::direction] if direction * (speed - self.speed) > 0]
        self.speed = beyond[0] if beyond else self.speed

    def wait(self) -> float:
        """Return the seconds until the next step."""
        if self.step == 0 or self.ended:
            return 0.0
        this, coming = self._event(self.step), self._event(self.step + 1)
        passed = max((coming.time - this.time).total_seconds(), 0.0)
        if isinstance(this, _PROGRESS):
            return min(passed, _MAX_RUN_WAIT) / self.speed
        reading = len(getattr(this, "text", "") or getattr(this, "question", "")) / _CHARACTERS_PER_SECOND
        return min(max(passed, reading, _MIN_WAIT), MAX_WAIT) / self.speed

    def _event(self, step: int) -> events.Event:
        return self._events[self._seen[step - 1]]
