"""Custom observables are programs. They run only once their text is approved, and never in this process or a run's."""

import os
import sys
from collections.abc import Mapping

from pydantic import ValidationError

from hydrotui.agent.registry import Context
from hydrotui.agent.runs import custom_child
from hydrotui.agent.runs.custom_child import Answer, Order
from hydrotui.agent.safety.scripts import confinement, run_undoably
from hydrotui.agent.safety.study_files import require_readable
from hydrotui_engine import studies
from hydrotui_engine.config.decoding import decode_loosely
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.observables.registry import NUMBERS

_MAX_BYTES = 40_000  # of all files: a person reads them, and they are passed as one argument
_MAX_SECONDS = 3600.0


def named_files(context: Context) -> list[str]:
    """Name the custom files of the session's study, relative to the workspace. They apply to every run."""
    custom = studies.load_study(context.session.study_path).analysis.custom
    return [os.path.relpath(path, context.session.folder.resolve()) for path in custom]


def read_source(context: Context, name: str) -> str:
    path = context.session.folder.resolve() / name
    require_readable(context, {("analysis.custom", path)})
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{name} is missing, or longer than {_MAX_BYTES // 1000} kB. Take it out of analysis.custom.")
    return decode_loosely(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")


async def evaluate(context: Context, order: Order) -> Answer:
    """Run the approved sources in the sandbox. The answer is trusted for the custom observables alone."""
    if sum(len(source.encode()) for source in order.sources.values()) > _MAX_BYTES:
        raise InputError(f"The custom observables are longer than {_MAX_BYTES // 1000} kB in all. Shorten them.")
    left = context.budget.compute_seconds_left
    await _approve(context, order.sources)
    command = [sys.executable, "-P", "-m", custom_child.__name__, order.model_dump_json()]
    seconds = _MAX_SECONDS if left is None else min(left, _MAX_SECONDS)
    finished = await run_undoably(context, command, seconds=seconds)
    context.budget.spend_compute(finished.seconds)
    if finished.stopped:
        raise BlockedError(f"The custom observables were stopped: {finished.stopped}.")
    try:
        answer = Answer.model_validate_json(finished.output.rstrip("\n").rpartition("\n")[2])
    except ValidationError:
        raise BlockedError(f"The custom observables' process gave no answer. {finished.output[-1500:]}") from None
    if answer.fault:
        raise InputError(answer.fault)
    kept = {name: each for name, each in answer.descriptions.items() if name.isidentifier() and name not in NUMBERS}
    return answer.model_copy(update={"descriptions": kept})


async def _approve(context: Context, sources: Mapping[str, str]) -> None:
    approved = context.runs.approved_sources
    if new := {name: source for name, source in sources.items() if source not in approved}:
        shown = "\n".join(f"# {name}\n{source.rstrip()}" for name, source in new.items())
        await context.approve(f"Run this Python on the stored events? {await confinement(context)}\n{shown}", "python")
        approved.update(new.values())
