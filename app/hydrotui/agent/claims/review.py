"""Review what a model wrote before the user reads it: print its citations, check the rest, and say what to mend."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hydrotui.agent.claims.citing import fill
from hydrotui.agent.claims.claim import CITED
from hydrotui.agent.claims.evidence import Evidence
from hydrotui.agent.claims.names import family_and_class
from hydrotui.agent.claims.references import with_marks
from hydrotui.agent.number_check import Doubt, doubts, is_about
from hydrotui.agent.runs.named import part_text
from hydrotui.sessions.events import Event, ModelReply, TurnEnded

_RETURNED = (
    "(From hydrotui, not the user.) The user has not seen that answer, because these do not check out:\n{faults}\n"
    "Write the whole answer again, without mentioning this. Cite results as {{{{VARIANT OBSERVABLE PART}}}}, have a "
    "tool give what is missing, or leave it out. What is still flagged is shown to the user as untraced."
)
_MAX_FAULTS = 20
_MAX_OFFERED = 4  # results, for each flagged number
_UNCHECKED = re.compile(r"\{\{[^{}\n]*\}\}|(?<![\w./])(?:\d*\.\d+|\d+(?=%)|\d{3,})")
_UNFINISHED = re.compile(r"(?:\{\{[^{}\n]{0,200}\}?|\{|[\w./]*\d\.?|(?<!\w)\.)\Z")


@dataclass(frozen=True)
class Checked:
    text: str  # for the user
    untraced: tuple[str, ...]
    faults: tuple[str, ...]  # for the model: a line for each


def check_text(text: str, events: Sequence[Event]) -> Checked:
    if not re.search(r"\d|\{\{", text):
        return Checked(with_marks(text, ()), (), ())
    evidence = Evidence(events)
    filled = fill(text, evidence.results)
    found = doubts(filled.text, evidence)
    faults = [f"{citation}: {why}" for citation, why in filled.faults.items()]
    faults += [_fault(each, evidence) for each in found]
    untraced = dict.fromkeys([*filled.faults, *(each.number.written for each in found)])
    shown = with_marks(filled.text.replace(CITED, ""), events) + (f"\n\n{filled.origin}" if filled.cited else "")
    return Checked(shown, tuple(untraced), tuple(dict.fromkeys(faults)))


def review(reply: ModelReply, events: Sequence[Event], may_return: bool) -> ModelReply:
    """Return the reply as it is recorded. A flagged answer goes back to the model, unread, if it `may_return`."""
    checked = check_text(reply.text, events)
    if checked.faults and may_return and not reply.calls and not reply.stopped:
        faults = "\n".join(f"- {each}" for each in checked.faults[:_MAX_FAULTS])
        return reply.model_copy(update={"text": "", "draft": reply.text, "returned": _RETURNED.format(faults=faults)})
    draft = "" if checked.text == reply.text else reply.text
    return reply.model_copy(update={"text": checked.text, "draft": draft, "untraced": checked.untraced})


def released(events: Sequence[Event]) -> ModelReply | None:
    """Return the answer that is still held back, with its flags, for a turn that ends before it is mended."""
    for event in reversed(events):
        if isinstance(event, TurnEnded):
            break
        if isinstance(event, ModelReply) and not event.calls:
            return review(ModelReply(model=event.model, text=event.draft), events, False) if event.returned else None
    return None


def _fault(doubt: Doubt, evidence: Evidence) -> str:
    claim, written = doubt.claim, doubt.number.written
    if not claim.observables:
        return f"{written} is in no tool's result, or only in one that you put it into"
    offered = {
        f"{{{{{result.variant} {_quoted(result.observable)} {part}}}}}": part_text(result, part)
        for result in evidence.results
        if is_about(claim, result) and not (result.bin or result.cuts)
        if not claim.variants or family_and_class(result.variant)[0] in claim.variants
        for part in result.parts
        if part in claim.parts and part != "as_measured"
    }
    about = " or ".join(sorted(claim.observables)) + "".join(
        f" in {each}" for each in sorted(claim.variants) + sorted(claim.classes)
    )
    known = "; ".join(f"{name} is {value}" for name, value in list(offered.items())[:_MAX_OFFERED])
    kind = "a measurement" if claim.of_data else "a result"
    return f"{written} reads as {kind} for {about}, and no tool gave that. {known}".rstrip()


def _quoted(name: str) -> str:
    return f'"{name}"' if " " in name else name


class Masked:
    """This passes a streaming reply on with a gap for each number, since none is checked until the reply is whole."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self._show = show
        self._held, self._last = "", " "  # the last character shown tells a number from the end of a name

    def __call__(self, fragment: str) -> None:
        text = self._held + fragment
        unfinished = _UNFINISHED.search(text, max(len(text) - 210, 0))
        cut = unfinished.start() if unfinished else len(text)
        self._held = text[cut:]
        if cut:
            self._show(_UNCHECKED.sub("…", self._last + text[:cut])[1:])
            self._last = text[cut - 1]
