"""Measure how many planted numbers the check passes, and how many true ones it flags.

Run it as `python benchmarks/number_check/rates.py held_out.md`, with `-v` to list the failures.

In a file of answers, a rule parts two answers, and each «true|false» is a number that is right and one that is planted
in its place. An answer is about the invented run of run.toml, unless its first line, such as `@lead`, names a journal
in sessions/. Those are of real runs and tools, with too few events for any physics. A line `calculate: FORMULA` is a
call that the model made before it answered.
"""

import functools
import gzip
import re
import sys
import tomllib
from pathlib import Path
from typing import Any

from hydrotui.agent.claims.evidence import Evidence
from hydrotui.agent.claims.numbers import Number, numbers_in, plain
from hydrotui.agent.number_check import doubts
from hydrotui.agent.runs.named import named_results, percent_rows
from hydrotui.agent.runs.wording import results_text
from hydrotui.reference import symbolic
from hydrotui.reference.algebra import AlgebraTask
from hydrotui.sessions import events
from hydrotui.sessions.journal import parse_journal

HERE = Path(__file__).parent
_SLOT = re.compile("«([^|»]*)\\|([^»]*)»")
_ANSWER = re.compile(r"(?:@(\w+)\n)?((?:calculate: [^\n]*\n)*)(.*)", re.DOTALL)


def journal() -> list[events.Event]:
    """Return a session in which the model has read the results of run.toml."""
    run = tomllib.loads((HERE / "run.toml").read_text())
    variants: dict[str, dict[str, list[float]]] = run["variants"]
    reference, *others = variants

    def measurement(name: str, row: list[float]) -> dict[str, Any]:
        return {"value": row[0], "error": row[1], "unit": "GeV" if name.endswith("mean_pt") else ""}

    def difference(name: str, row: list[float]) -> dict[str, Any]:
        base = variants[reference][name][0]
        sigma = abs(row[0] - base) / row[2]
        judged = {"significance": sigma, "verdict": "resolved" if sigma >= 2 else "not resolved"}
        return (
            measurement(name, [row[0] - base, row[2]]) | judged | {"ratio": {"value": row[0] / base, "error": row[3]}}
        )

    counts = {name: {"done": run["events"], "failed": 0, "total": run["events"]} for name in variants}
    data = {name: measurement(name, row) | {"source": "ALICE"} for name, row in run["measured"].items()}
    ended = events.RunEnded.model_validate(
        {
            "status": {"run": "runs/002", "state": "done", "deepest_tier": 4, "variants": counts},
            "observables": {v: {name: measurement(name, row) for name, row in variants[v].items()} for v in variants},
            "comparisons": {
                v: {"reference": reference, "differences": {n: difference(n, row) for n, row in variants[v].items()}}
                for v in others
            },
            "published": dict.fromkeys(variants, data),
        }
    )
    named = tuple(named_results(ended))
    text = "\n".join([results_text(ended, list(variants[reference])), *percent_rows(named)])
    return [
        events.StudyChanged(path="study.toml", text=run["study"]),
        ended,
        events.ToolFinished(call_id="a", ok=True, summary="", text=text, results=named),
    ]


@functools.cache
def recorded(name: str) -> list[events.Event]:
    path = HERE / "sessions" / f"{name}.jsonl.gz"
    return parse_journal(gzip.decompress(path.read_bytes()), path)[0]


def _calculated(formula: str) -> list[events.Event]:
    task = AlgebraTask(action="evaluate", formulas=[formula])
    call = events.ToolCall(id=formula, name="calculate", arguments=task.model_dump_json(exclude_defaults=True))
    finished = events.ToolFinished(call_id=formula, ok=True, summary="", text=symbolic.work(task))
    return [events.ToolStarted(call=call, by="model"), finished]


@functools.cache
def _evidence(session: str, calculations: str) -> Evidence:
    calls = [event for formula in re.findall("calculate: (.*)", calculations) for event in _calculated(formula)]
    return Evidence([*(recorded(session) if session else journal()), *calls])


def _doubted(answer: str, planted: int | None, evidence: Evidence) -> list[Number]:
    """Check an answer with the slot at this place planted. A value and its error count as one number."""
    text = _SLOT.sub(lambda slot: slot[2] if slot.start() == planted else slot[1], answer)
    return [each.number for each in {id(each.claim): each for each in reversed(doubts(text, evidence))}.values()]


def failures(path: Path) -> tuple[int, list[str], list[str]]:
    """Return the number of slots, the planted numbers that pass, and the true ones that are flagged."""
    slots, passed, flagged = 0, [], []
    for written in path.read_text().partition("-->\n")[2].split("\n---\n"):
        ((session, calculations, answer), *_) = _ANSWER.findall(written)
        evidence = _evidence(session, calculations)
        wrongly = _doubted(answer, None, evidence)
        flagged += [f"{each.written} in: {answer}" for each in wrongly]
        for slot in _SLOT.finditer(answer):
            slots += 1
            planted = {each.size for each in numbers_in(plain(slot[2]))}
            if not planted & {each.size for each in _doubted(answer, slot.start(), evidence)}:
                passed.append(f"{slot[0]} in: {answer}")
    return slots, passed, flagged


if __name__ == "__main__":
    count, *both = failures(HERE / sys.argv[1])
    for title, found in zip(("planted numbers passed", "true numbers flagged"), both, strict=True):
        print(f"{title}: {len(found)} of {count} ({len(found) / count:.1%})")
        if "-v" in sys.argv:
            print(*found, sep="\n")
