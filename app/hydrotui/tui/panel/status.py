"""How a run stands: its state, its progress and its tiers. Every state has a word and a mark."""

import re

from textual.content import Content

from hydrotui.display import duration
from hydrotui.sessions.events import RunUpdated, Tier
from hydrotui.tui.panel.state import PanelState
from hydrotui.tui.panel.view import HEADING, hanging, phrase
from hydrotui.tui.text import MUTED

_LOOKS = {
    "pending": ("○", MUTED),
    "queued": ("○", "$text-warning"),
    "validating": ("◌", "$text-warning"),
    "running": ("◌", "$text-warning"),
    "passed": ("✓", "$text-success"),
    "done": ("✓", "$text-success"),
    "validated": ("✓", "$text-success"),
    "stopped": ("■", "$text-warning"),
    "failed": ("✗", "$text-error"),
    "blocked": ("⊘", "$text-error"),
}
_WHOSE = re.compile(r"^(all \d+ variants; [^:]+: )?(event \d+:? )")  # before what was measured
_MIN_EVIDENCE = 16  # columns: fewer would say nothing
LADDER = (
    Tier(number=1, name="environment", outcome="pending", evidence="the back end starts"),
    Tier(number=2, name="first output", outcome="pending", evidence="one real event runs"),
    Tier(number=3, name="observable", outcome="pending", evidence="a number and a plot"),
    Tier(number=4, name="physics", outcome="pending", evidence="energy, edges, regulation"),
)


def marked_state(status: RunUpdated) -> Content:
    mark, style = _LOOKS.get(status.shown_state, _LOOKS["running"])
    return phrase(f"{mark} {status.shown_state}", style)


def heading(status: RunUpdated, width: int) -> list[Content]:
    rows = [marked_state(status).stylize("bold")]
    if status.backend:
        rows[0] += phrase(" on ") + phrase(status.backend, "bold")
    facts = []
    if status.live and status.seconds_left:
        facts.append(f"{duration(status.seconds_left)} left")
    if status.events_per_minute:
        facts.append(f"{status.events_per_minute:g} events/min")
    for fact in facts:
        if rows[-1].cell_length + len(fact) + 3 > width:
            rows.append(phrase(f"  {fact}"))
        else:
            rows[-1] += phrase(" · ", MUTED) + phrase(fact)
    if status.device and rows[-1].cell_length + len(status.device) + 3 <= width:
        rows[-1] += phrase(f" · {status.device}", MUTED)
    if status.state == "done" or any(tier.evidence and tier.evidence in status.message for tier in status.tiers):
        return rows
    return rows + hanging("  ", status.message, width, MUTED)


def ladder(tiers: tuple[Tier, ...], width: int, *, evidence_rows: int) -> list[Content]:
    """Draw the tiers, each with up to `evidence_rows` of evidence. A blocker is always given whole."""
    rows = []
    for tier in tiers:
        mark, style = _LOOKS.get(tier.outcome, _LOOKS["pending"])
        name = phrase(f" {tier.number} {tier.name:12} ", "" if tier.outcome == "pending" else "bold")
        row = phrase(mark, style) + name + phrase(f"{tier.outcome:9}", style)
        if tier.outcome in ("failed", "blocked"):
            rows += [row, *hanging("    ", tier.evidence, width, style)]
        elif row.cell_length + len(tier.evidence) <= width:
            rows.append(row + phrase(tier.evidence, MUTED))
        elif not evidence_rows:
            evidence_text = _WHOSE.sub("…", tier.evidence) if width - row.cell_length >= _MIN_EVIDENCE else ""
            rows.append(row + phrase(evidence_text, MUTED))
        else:
            evidence = hanging("    ", tier.evidence, width, MUTED)
            if evidence[evidence_rows:]:
                evidence = hanging("    ", _WHOSE.sub("…", tier.evidence), width, MUTED)
            if evidence[evidence_rows:]:  # the last row that is kept runs over, and so ends in an ellipsis
                evidence[evidence_rows - 1] += phrase(f" {evidence[evidence_rows].plain.strip()}", MUTED)
            rows += [row, *evidence[:evidence_rows]]
    return rows


def progress(status: RunUpdated, width: int) -> list[Content]:
    unit = "points" if status.outside else "events"
    names = {name: phrase(unit if list(status.variants) == ["default"] else name) for name in status.variants}
    counts = {name: f"{each.done}/{each.total}" for name, each in status.variants.items()}
    count_width = max(map(len, counts.values()), default=0)
    tail_width = count_width + 10 + max((len(str(each.failed)) for each in status.variants.values()), default=0)
    name_width = min(max((name.cell_length for name in names.values()), default=0), max(width - tail_width - 6, 4))
    length = max(width - name_width - tail_width - 1, 0)
    rows = []
    for name, each in status.variants.items():
        full = length * min(each.done + each.failed, each.total) // max(each.total, 1)
        rows.append(
            names[name].truncate(name_width, ellipsis=True, pad=True)
            + phrase(" " + "━" * full, "$text-primary")
            + phrase("┄" * (length - full), MUTED)
            + phrase(f" {counts[name]:>{count_width}},")
            + phrase(f" {each.failed} failed", "bold $text-error" if each.failed else MUTED)
        )
    return rows


def run_list(state: PanelState, most: int) -> list[Content]:
    """List the runs around the chosen one, if there are several."""
    names = list(state.runs)
    if len(names) < 2:
        return []
    first = max(0, min(names.index(state.chosen) - most // 2, len(names) - most))
    rows = []
    for name in names[first : first + most]:
        status, chosen = state.runs[name].status, name == state.chosen
        rows.append(
            phrase(f"{'▸' if chosen else ' '} {name} ", HEADING if chosen else "")
            + marked_state(status)
            + phrase(f" {status.progress.done}/{status.progress.total} {status.name}", MUTED)
        )
    return rows
