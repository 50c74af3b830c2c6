"""`hydrotui -p` answers one message. The answer goes to stdout, and the steps on the way to stderr."""

import asyncio
import shlex
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hydrotui.agent.assistant import Assistant
from hydrotui.agent.commands import is_command
from hydrotui.agent.llm.spending import spending
from hydrotui.agent.number_check import untraced_note
from hydrotui.agent.registry import Approver
from hydrotui.agent.runs.wording import ending, results_text
from hydrotui.cli.output import print_aside, print_json, print_text, table_text
from hydrotui.sessions import events
from hydrotui.sessions.catalog import rows, sessions_near
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import holds_session
from hydrotui_engine.errors import InputError

_NOT_ASKED = "nobody can be asked here. The user must give --yes to allow it."


def unattended(*, yes: bool, allow: Sequence[str] = ()) -> Approver:
    """Return an approver that answers for a user who is not there."""

    async def approve(asked: events.ApprovalAsked, _: events.Actor) -> events.ApprovalAnswered:
        granted = yes or asked.action in allow
        reason = "--yes" if yes else "--allow" if granted else _NOT_ASKED
        return events.ApprovalAnswered(call_id=asked.call_id, granted=granted, reason=reason)

    return approve


def answer(
    session: Session,
    model: str | None,
    prompt: str,
    *,
    yes: bool,
    allow: Sequence[str] = (),
    max_steps: int | None,
    as_json: bool,
) -> int:
    """Answer one message, and return the exit status."""

    async def converse() -> str:
        approver = unattended(yes=yes, allow=allow)
        assistant = Assistant(session, model, approver, max_steps=max_steps, stream=False, unasked_scripts=not yes)
        await assistant.start()
        try:
            if is_command(prompt):
                fault = await assistant.command(prompt)
                outcome = "done" if not fault else "bad_input" if isinstance(fault, InputError) else "failed"
            else:
                outcome = await assistant.chat(prompt)
            awaited = (events.RunLaunched,) if is_command(prompt) else (events.RunLaunched, events.CalibrationSeen)
            while any(isinstance(event, awaited) for event in session.events[first:]):
                await assistant.runs.wait()
                if not is_command(prompt) and not assistant.should_wake():
                    await assistant.runs.calibrations.wait()
                if not assistant.should_wake():
                    break
                outcome = await assistant.wake()
            return outcome
        finally:
            await assistant.close()

    first = len(session.events)
    session.listener = narrator = Narrator()
    try:
        outcome = asyncio.run(converse())
    except KeyboardInterrupt:
        outcome = "interrupted"
        print_aside("Interrupted. A run that had started goes on; --continue finds it again.")
    document = _document(session, session.events[first:], outcome)
    if narrator.wanted and not document["answer"]:  # there is no picker here, and nowhere to move to
        document["answer"] = _sessions(session, narrator.wanted)
    if as_json:
        print_json(document)
    else:
        if document["answer"]:
            print_text(document["answer"])
        if document["untraced"]:
            print_text(f"\n{untraced_note(document['untraced'])}")
        if (spent := spending(session.events[first:])).requests:
            print_aside(str(spent))
        print_aside(f"session: {session.folder}")
    return {"done": 0, "bad_input": 2}.get(document["outcome"], 1)


def _sessions(session: Session, wanted: events.SessionWanted) -> str:
    if wanted.folder:
        resuming = " --continue" if holds_session(Path(wanted.folder)) else ""
        return f"To open it: hydrotui{resuming} --workspace {shlex.quote(wanted.folder)}"
    return table_text(rows(sessions_near(session.folder)))


def _document(session: Session, turn: Sequence[events.Event], outcome: str) -> dict[str, Any]:
    text, error, action = "", None, ""
    refused: list[str] = []
    untraced: tuple[str, ...] = ()
    launched: list[str] = []
    ended: dict[str, events.RunEnded] = {}
    typed = any(isinstance(event, events.UserCommand) for event in turn)
    for event in turn:
        match event:
            case events.ModelReply(calls=()):
                text, untraced = event.text, event.untraced
            case events.Notice(level="info"):
                text = event.text
            case events.Compacted() if typed:
                text = event.summary
            case events.Notice() if outcome != "done":
                error = event.text
            case events.ToolFinished() if typed:
                text, error = (event.text, None) if event.ok else ("", event.text)
            case events.ApprovalAsked():
                action = event.action
            case events.ApprovalAnswered(granted=False) if action not in refused:
                refused.append(action)
            case events.RunLaunched(run=run):
                launched.append(run)
            case events.RunEnded(status=status) if status.run in launched:
                ended[status.run] = event
    last = ended.get(launched[-1]) if launched else None
    if last and typed:
        text = results_text(last)
    if refused:
        options = " ".join(f"--allow {kind}" for kind in refused)
        outcome, error = "refused", f"Refused: {', '.join(refused)}. Give {options}, or --yes to allow everything."
    elif outcome == "done" and last and last.status.state in ("failed", "blocked"):
        outcome, error = "failed", ending(last.status)
    spent = spending(turn)
    return {
        "workspace": str(session.folder),
        "outcome": outcome,
        "answer": text,
        "untraced": list(untraced),
        "error": error,
        "usage": asdict(spent) | {"dollars": None if spent.unpriced else spent.dollars},
        "steps": sum(isinstance(event, events.ModelReply) for event in turn),
        "runs": {run: event.model_dump(mode="json", exclude={"kind"}) for run, event in ended.items()},
    }


class Narrator:
    def __init__(self, say: Callable[[str], None] = print_aside) -> None:
        self._say = say
        self.wanted: events.SessionWanted | None = None
        self._names: dict[str, str] = {}
        self._tiers_told: set[tuple[str, int, str]] = set()

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.ModelReply(text=text) if event.calls and text.strip():
                self._say(text)
            case events.ToolStarted(call=call, by="model"):
                self._names[call.id] = call.name
            case events.ApprovalAsked(question=question):
                self._say(question)
            case events.ApprovalAnswered(waived=str(waived)):
                self._say(events.WAIVERS[waived])
            case events.ToolFinished(ok=False):
                self._say(f"{self._names.get(event.call_id, 'error')}: {event.text}")
            case events.ToolFinished() if event.call_id in self._names:
                diff = f"\n{event.text}" if event.layout == "diff" else ""
                self._say(f"{self._names[event.call_id]}: {event.summary}{diff}")
            case events.SessionWanted():
                self.wanted = event
            case events.Woken(run=run):
                self._say(f"Waking the model for {run}.")
            case events.Compacted():
                self._say("The model's memory was shortened to a summary.")
            case events.RunUpdated():
                self._tell_tiers(event)
            case events.RunEnded(status=status):
                self._tell_tiers(status)
                self._say(ending(status))
            case events.Notice(level="warning" | "error"):
                self._say(f"{event.level}: {event.text}")

    def _tell_tiers(self, status: events.RunUpdated) -> None:
        for tier in status.tiers:
            news = (status.run, tier.number, tier.outcome)
            if tier.outcome not in ("pending", "running") and news not in self._tiers_told:
                self._tiers_told.add(news)
                self._say(f"tier {tier.number} {tier.name}: {tier.outcome}. {tier.evidence}")
