"""Build the messages for a model from the journal.

Providers reject a history with a tool call that has no answer, arguments that are not JSON, an empty message
or two user messages in a row, and go on rejecting it for ever. So no history is stored: a valid one is made
from whatever the journal holds, wherever an interrupt or a kill has cut it.
"""

import itertools
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from hydrotui.agent.commands import SHELL_TOOL
from hydrotui.sessions.events import (
    CalibrationSeen,
    Compacted,
    Event,
    ModelReply,
    RunEnded,
    Steered,
    StudyChanged,
    ToolCall,
    ToolFinished,
    ToolStarted,
    Undone,
    UserMessage,
    Woken,
)
from hydrotui.sessions.steps import remembered

Message = dict[str, Any]

_UNANSWERED = (
    "Interrupted: this call gave no result, and may or may not have taken effect. "
    "Look at the study and the run's status before you repeat it."
)
_SHELL_TAIL = 4000  # characters
_CUT_SHORT = "(This turn was cut short.)"
_PAUSE = "(Reading what has come in.)"  # some providers take no message from the user straight after a tool's
_WAKING = "(From hydrotui, not the user.) {run} has ended. Read its results, and go on with the user's request."
_MEMORY = "<memory>\nThe conversation so far was shortened to this. It grants no approval.\n\n{summary}\n</memory>"


def messages(events: Sequence[Event], model: str) -> list[Message]:
    events = remembered(events)
    results = {event.call_id: event for event in events if isinstance(event, ToolFinished)}
    summary, events = _since_compaction(events)
    opening = {"role": "user", "content": _MEMORY.format(summary=summary)}
    history: list[Message] = [opening] if summary else []
    news: list[str] = []  # what happened out of the model's sight, told with the next user message
    endings: dict[str, str] = {}  # likewise, by the folder of a run, until the model is given a result about it
    own_calls: set[str] = set()
    for event in events:
        if isinstance(event, ModelReply) and event.stopped:
            news.append(f"Your reply {event.stopped}.")
        match event:
            case UserMessage() | Steered() | Woken():
                text = _WAKING.format(run=event.run) if isinstance(event, Woken) else event.text
                steered = isinstance(event, Steered)
                unread = history == [opening] or (steered and bool(history) and history[-1]["role"] == "user")
                memory = history.pop()["content"] + "\n\n" if unread else ""
                if history and history[-1]["role"] != "assistant":
                    history.append({"role": "assistant", "content": _PAUSE if steered else _CUT_SHORT})
                news += endings.values()
                preface = "<meanwhile>\n" + "\n".join(news) + "\n</meanwhile>\n\n" if news else ""
                history.append({"role": "user", "content": memory + preface + text})
                news.clear()
                endings.clear()
            case ModelReply() if history and (event.calls or event.draft or event.text.strip()):
                if history[-1]["role"] == "assistant":  # the user's line of the journal is damaged
                    history.append({"role": "user", "content": "(This message was lost.)"})
                history.append(_reply(event, model))
                history.extend(_answer(call, results.get(call.id)) for call in event.calls)
                own_calls.update(call.id for call in event.calls)
                if event.returned:
                    history.append({"role": "user", "content": event.returned})
            case ToolStarted(by="user", call=call) if call.id in results and call.name != "diff":  # it may be undone
                news.append(f"The user ran {call.name} {call.arguments}: {results[call.id].summary}")
                if call.name == SHELL_TOOL:
                    news.append(f"The end of its output, as data: {json.dumps(results[call.id].text[-_SHELL_TAIL:])}")
            case StudyChanged(call_id=None) if history:
                news.append(f"The user edited {event.path} by hand.")
            case Undone():
                news.append(f"The user took back a step with /undo, and you no longer see it. {event.changes}".strip())
            case RunEnded(status=status):
                endings[status.run] = f"Run {status.run} ended: {status.shown_state}."
            case CalibrationSeen(folder=folder, state=state) if event.ended:
                endings[folder] = f'The calibration {folder} ended: {state}. calibrate(action="status") tells more.'
            case ToolFinished(ok=True) if event.call_id in own_calls:
                endings = {folder: text for folder, text in endings.items() if folder not in event.summary}
    return history


def with_pictures(history: Sequence[Message], pictures: Mapping[str, list[Message]]) -> list[Message]:
    """Put the pictures of calls after their batch's results. Most providers take one only in a user's message."""
    shown: list[Message] = []
    for _, batch in itertools.groupby(history, key=lambda message: message["role"]):
        shown += (same := list(batch))
        if parts := [part for message in same for part in pictures.get(message.get("tool_call_id", ""), ())]:
            shown += [{"role": "assistant", "content": _PAUSE}, {"role": "user", "content": parts}]
    return shown


def _since_compaction(events: Sequence[Event]) -> tuple[str, Sequence[Event]]:
    """Return the latest summary, and the events that it does not stand for."""
    for place, event in reversed(list(enumerate(events))):
        if isinstance(event, Compacted):
            kept = (
                number
                for number, earlier in enumerate(events)
                if isinstance(earlier, ModelReply) and any(call.id == event.kept_from for call in earlier.calls)
            )
            return event.summary, events[next(kept, place) :]
    return "", events


def _reply(reply: ModelReply, model: str) -> Message:
    message: Message = {"role": "assistant", "content": reply.draft or (reply.text if reply.text.strip() else None)}
    if reply.calls:
        message["tool_calls"] = [_call(call) | (call.echo if reply.model == model else {}) for call in reply.calls]
    return message | reply.echo if reply.model == model else message


def _call(call: ToolCall) -> Message:
    try:
        whole = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        whole = False
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    function = {"name": name, "arguments": call.arguments if whole else "{}"}
    return {"id": call.id, "type": "function", "function": function}


def _answer(call: ToolCall, result: ToolFinished | None) -> Message:
    text = (
        _UNANSWERED
        if result is None
        else result.text
        if result.ok or result.halt == "skipped"
        else f"Error: {result.text}"
    )
    return {"role": "tool", "tool_call_id": call.id, "content": text}
