"""Run what a plan lacks, one attempt at a time. Each step is stored, so that a second call goes on from there."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

from hydrotui.agent.llm.spending import Spending, spending, spending_of
from hydrotui.agent.safety.paths import sealed
from hydrotui.agent.settings import limits, model_settings
from hydrotui.agent.solving.solution import Solution
from hydrotui.agent.solving.solver import solve
from hydrotui.evals.grading import grade
from hydrotui.evals.isolation import approve_confined, hidden_paths
from hydrotui.evals.judge import judge_endpoint
from hydrotui.evals.plan import ExperimentPlan, unused_path
from hydrotui.evals.record import DESIGN, SESSIONS, Attempt, Experiment, Slot, read_attempts
from hydrotui.sessions.journal import read_journal
from hydrotui.sessions.lock import SessionLock
from hydrotui.sessions.workspace import JOURNAL
from hydrotui_engine import studies
from hydrotui_engine.errors import BlockedError, HydrotuiError, InputError
from hydrotui_engine.machine.files import write_json

_MAX_SILENCES = 3  # attempts in a row to which a model gives no reply at all, before it is given up


@contextlib.contextmanager
def opened(experiment: Experiment) -> Iterator[None]:
    """Make the folder, lock it against a second hydrotui, and clear up after one that was killed."""
    folder = experiment.folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("ab")
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Give --out another folder.") from None
    with lock:
        try:
            hold = SessionLock(folder, lock)
        except BlockedError:
            raise BlockedError(f"Another hydrotui is running the experiment in {folder}. Let it end.") from None
        try:
            experiment.stored.update(read_attempts(folder))
            write_json(folder / DESIGN, experiment.design)
            for attempt in [each for each in experiment.stored.values() if not (each.solution or each.failure)]:
                for run in studies.find_runs(folder / attempt.session, live=True):
                    studies.cancel(run.path)
                experiment.keep(attempt.model_copy(update={"solving": _spent_in(folder / attempt.session)}))
            yield
        finally:
            hold.release()


async def run_experiment(plan: ExperimentPlan, say: Callable[[str], None]) -> list[str]:
    """Run the attempts of an `opened` experiment, and return the reasons for which any were left untried."""
    experiment, solving = plan.experiment, plan.to_solve()
    silences: Counter[str] = Counter()
    stops: list[str] = []
    slots = [*plan.to_grade(), *solving]
    with sealed(hidden_paths(plan.tasks.values(), experiment.folder)):
        for number, slot in enumerate(slots, 1):
            if spent := _out_of_budget(experiment):
                return [*stops, spent]
            if silences[slot.model] >= _MAX_SILENCES:
                continue
            attempt = await _solve(plan, slot) if slot in solving else experiment.stored[slot]
            if attempt.solution:
                attempt = await _grade(plan, attempt, attempt.solution)
            verdict = f"ungraded. {attempt.ungraded}" if attempt.score is None else f"{attempt.score:.4g}"
            say(f"[{number}/{len(slots)}] {slot}: {verdict}")
            silences[slot.model] = 0 if attempt.solving.requests else silences[slot.model] + 1
            if silences[slot.model] == _MAX_SILENCES:
                stops.append(f"{slot.model} gave no reply in {_MAX_SILENCES} attempts in a row, and was given up.")
    return stops


def _out_of_budget(experiment: Experiment) -> str:
    design, spent = experiment.design, experiment.spent
    if design.max_tokens and spent.tokens >= design.max_tokens:
        return f"Stopped at the budget of {design.max_tokens:,} tokens. Raise --max-tokens to go on."
    if design.max_dollars and spent.dollars >= design.max_dollars:
        return f"Stopped at the budget of ${design.max_dollars:g}. Raise --max-dollars to go on."
    if design.max_dollars and spent.unpriced and not design.max_tokens:
        return "Stopped: a model's price is unknown, so --max-dollars cannot hold. Add --max-tokens to go on."
    return ""


async def _solve(plan: ExperimentPlan, slot: Slot) -> Attempt:
    experiment, task = plan.experiment, plan.tasks[slot.task]
    session = unused_path(experiment.folder / SESSIONS / slot.stem)
    earlier = experiment.stored.get(slot)
    attempt = Attempt(
        slot=slot,
        fingerprint=task.fingerprint,
        session=session.relative_to(experiment.folder).as_posix(),
        conditions=_conditions(plan, slot),
        unconfined=await asyncio.to_thread(plan.unconfined, slot),
        discarded=earlier.solving + earlier.judging + earlier.discarded if earlier else Spending(),
    )
    experiment.keep(attempt)
    began, solution, failure = time.monotonic(), None, ""
    try:
        solution, _ = await solve(
            task.problem,
            session,
            approve_confined,
            model=slot.model,
            parts=[part.name for part in task.parts],
            without=plan.without(slot),
            max_steps=plan.steps(slot),
            max_seconds=plan.seconds,
            simulate=task.kind == "engine",
        )
        failure = solution.provider_fault or _unpriced(solution)
    except HydrotuiError as error:
        failure = str(error)
    finally:
        ended = {"solution": None if failure else solution, "failure": failure, "solving": _spent_in(session)}
        attempt = experiment.keep(attempt.model_copy(update=ended | {"seconds": time.monotonic() - began}))
    return attempt


def _unpriced(solution: Solution) -> str:
    """Return the fault if a limit in dollars met a model with no price, which it stops after one reply."""
    if solution.outcome == "limit" and solution.dollars is None and limits().dollars and not limits().tokens:
        return "The model's price is unknown, so limits.dollars cannot hold. Set limits.tokens."
    return ""


async def _grade(plan: ExperimentPlan, attempt: Attempt, solution: Solution) -> Attempt:
    design = plan.experiment.design
    judge = judge_endpoint(design.judge, design.judge_address) if design.judge else None
    graded = await grade(plan.tasks[attempt.slot.task], solution, judge)
    costs = {"judging": spending_of(graded.judge_usage), "discarded": attempt.discarded + attempt.judging}
    return plan.experiment.keep(attempt.model_copy(update={"grade": graded, **costs}))


def _conditions(plan: ExperimentPlan, slot: Slot) -> str:
    settings = model_settings(slot.model)
    chosen = limits().model_dump(exclude_none=True) | {"steps": plan.steps(slot), "compute_seconds": plan.seconds}
    chosen |= {f"{role} model": name for role in ("vision", "review") if (name := getattr(settings, role))}
    chosen["repeated calls"] = chosen.pop("repeats")
    return ", ".join([f"hydrotui {version('hydrotui')}", *(f"{name}: {value}" for name, value in chosen.items())])


def _spent_in(session: Path) -> Spending:
    return spending(read_journal(session / JOURNAL)[0]) if (session / JOURNAL).is_file() else Spending()
