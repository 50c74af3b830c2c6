"""Decide whether the model must be woken because a run or calibration of its own has ended."""

from collections.abc import Sequence

from hydrotui.agent.tools import TOOLS
from hydrotui.sessions.events import (
    CalibrationSeen,
    Event,
    ForkedFrom,
    RunEnded,
    RunLaunched,
    Steered,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    Undone,
    UserMessage,
    Woken,
)
from hydrotui.sessions.steps import remembered


def unreported(events: Sequence[Event]) -> str | None:
    return unreported_run(events) or unreported_calibration(events)


def unreported_calibration(events: Sequence[Event]) -> str | None:
    """Return the folder of the ended calibration that the model began, and has yet to hear of."""
    call: ToolStarted | None = None  # the latest of calibrate
    report = ""  # how the summary of a result begins that tells of the end
    going = ended = None
    story, place_of_end = remembered(events), 0
    for place, event in enumerate(story):
        match event:
            case ToolStarted() if event.call.name == "calibrate":
                call = event
            case CalibrationSeen() if event.starts:
                going, ended = event.folder if call and call.by == "model" else None, None
            case CalibrationSeen():
                going, ended = None, None if event.state == "cancelled" else going
                report, place_of_end = f"{event.folder} {event.state}", place
            case ToolFinished(ok=True) if call and call.by == "model" and event.call_id == call.call.id:
                if event.summary.startswith(report):
                    ended = None
    return ended if _is_unheard(story, place_of_end) else None


def unreported_run(events: Sequence[Event]) -> str | None:
    """Return the ended run that the model has yet to hear of. There is none after a cancel or an interrupt."""
    started: dict[str, ToolStarted] = {}
    reporting = {tool.name for tool in TOOLS if tool.reports_run_end}
    awaited: dict[str, str | None] = {}  # the run of each call that waits for its own
    going = ended = None
    story, place_of_end = remembered(events), 0
    for place, event in enumerate(story):
        match event:
            case ToolStarted(call=call):
                started[call.id] = event
                if call.name == "cancel_run":
                    going = None
            case RunLaunched(call_id=call_id):
                going = event.run if call_id in started and started[call_id].by == "model" else None
                if going and started[call_id].call.name in reporting:
                    going, awaited[call_id] = None, going
            case RunEnded(status=status) if status.run == going:
                going, ended, place_of_end = None, going, place
            case ToolFinished(call_id=call_id) if event.halt:
                going = awaited.get(call_id, going)
            case ToolFinished(call_id=call_id) if call_id in started:
                if started[call_id].by == "model" and started[call_id].call.name in reporting:
                    ended = None
    return ended if _is_unheard(story, place_of_end) else None


def _is_unheard(story: Sequence[Event], place: int) -> bool:
    """Say whether the model rests after a finished turn, with no new turn, undo or fork since this place."""
    begins = (UserMessage, Steered, Woken)
    if any(isinstance(event, (*begins, Undone, ForkedFrom)) for event in story[place:]):
        return False
    last = next((event for event in reversed(story) if isinstance(event, (*begins, TurnEnded))), None)
    return isinstance(last, TurnEnded) and last.outcome == "done"
