"""Plan an experiment, and check and size it before any model is called."""

import itertools
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hydrotui.agent.commands import MODEL_ADVICE
from hydrotui.agent.settings import limits, model_settings
from hydrotui.agent.solving.solver import offered_tools
from hydrotui.display import duration
from hydrotui.evals.isolation import LEAKING_TOOLS
from hydrotui.evals.judge import judge_endpoint
from hydrotui.evals.record import DESIGN, HOME, Design, Experiment, Slot, TaskFacts, read_attempts, read_design
from hydrotui.evals.task import FILES, KEYS, SCRIPT, EvalTask, read_tasks
from hydrotui.sessions.workspace import JOURNAL, RUNS, typed_path
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.sandbox import sandbox_fault

REPEATS = 5
COMPUTE_SECONDS = 3600.0  # of one attempt, since nobody is asked before a launch
ABLATIONS = {  # the groups of tools that each goes without
    "everything": (),
    "no-reference-tools": ("reference",),
    "no-reviewer": ("review",),
    "no-image-analyzer": ("vision",),
    "code-only": ("vision", "review", "reference", "study"),
    "model-alone": ("files", "code", "vision", "review", "reference", "study"),
}

_RESERVED = (".git", JOURNAL, RUNS, "problem", "reports")  # in a session


@dataclass(frozen=True)
class ExperimentPlan:
    experiment: Experiment  # whose folder need not exist yet
    tasks: dict[str, EvalTask]

    def to_solve(self) -> list[Slot]:
        slots, attempt = self.experiment.design.slots(), self.experiment.attempt
        return [slot for slot in slots if not ((found := attempt(slot)) and found.solution)]

    def to_grade(self) -> list[Slot]:
        """Return the slots that have their solution, and lack a grade by the present judge."""
        judge = self.experiment.design.judge
        return [
            each.slot
            for each in self.experiment.attempts()
            if each.solution and (not each.grade or each.grade.failure or each.grade.judge != judge)
        ]

    def steps(self, slot: Slot) -> int:
        return self.experiment.design.max_steps or self.tasks[slot.task].max_steps or limits().steps

    @property
    def seconds(self) -> float:
        return self.experiment.design.max_seconds or limits().compute_seconds or COMPUTE_SECONDS

    def without(self, slot: Slot) -> list[str]:
        task = self.tasks[slot.task]
        absent = [group for group in ABLATIONS[slot.ablation] if group != "study" or task.kind == "engine"]
        return [*LEAKING_TOOLS, *task.without, *absent]

    def unconfined(self, slot: Slot) -> str:
        """Return why the attempt's scripts would run without a sandbox, or an empty text if none would."""
        task = self.tasks[slot.task]
        tools = offered_tools(task.problem, self.without(slot), simulate=task.kind == "engine")
        return sandbox_fault() if any(tool.group in ("code", "study") for tool in tools) else ""

    def __str__(self) -> str:
        experiment, design, solving = self.experiment, self.experiment.design, self.to_solve()
        kinds = Counter(task.kind for task in design.tasks)
        total, grading = len(list(design.slots())), len(self.to_grade())
        changed = sorted({slot.task for slot in solving if slot in experiment.stored and not experiment.attempt(slot)})
        simulating = sum(
            self.tasks[slot.task].kind == "engine" and "study" not in self.without(slot) for slot in solving
        )
        unjudged = [name for name, task in self.tasks.items() if not any(part.points for part in task.parts)]
        caps = [f"${design.max_dollars:g}"] if design.max_dollars else []
        caps += [f"{design.max_tokens:,} tokens"] if design.max_tokens else []
        rows = [
            f"tasks: {len(design.tasks)} ({', '.join(f'{count} {kind}' for kind, count in kinds.items())})",
            f"models: {', '.join(design.models)}",
            f"ablations: {', '.join(design.ablations)}",
            f"repeats: {design.repeats}",
            f"judge: {design.judge or 'none, so rubric points are left out'}",
            f"attempts: {total} in all; {len(solving)} to run" + (f", {grading} to grade again" if grading else ""),
            f"size: up to {sum(map(self.steps, solving)):,} replies of the models, beside reviews, images and judging",
            f"computing: up to {duration(self.seconds)} of runs and scripts in each attempt",
            f"budget: {' and '.join(caps) or 'none; see --max-dollars and --max-tokens'}"
            + (f"; spent so far: {experiment.spent}" if experiment.spent.requests else ""),
            f"folder: {experiment.folder}",
        ]
        if changed:
            rows.append(f"Changed since they were tried, and so tried again: {', '.join(changed)}.")
        if unjudged and not design.judge:
            rows.append(f"These have only rubric points, and stay ungraded without --judge: {', '.join(unjudged)}.")
        if simulating:
            rows.append(f"{simulating} of the attempts may run the engine on this machine.")
        if fault := next(filter(None, map(self.unconfined, solving)), ""):
            rows.append(
                f"NOT SANDBOXED, as {fault}: the models' scripts run unasked, and can read the references, "
                "reach the network and change any of your files."
            )
        elif solving:
            rows.append("The models' scripts run unasked, in a sandbox with no network.")
        return "\n".join(rows)


def make_plan(sources: Sequence[str], out: Path | None, models: Sequence[str] = (), **chosen: Any) -> ExperimentPlan:
    """Plan the experiment. `chosen` are further fields of its design; the rest are as stored in `out`, if at all.

    Writes nothing. Raises InputError for all that can be known to be wrong.
    """
    folder = (typed_path(str(out)) if out else unused_path(HOME / f"{datetime.now():%Y-%m-%d-%H%M%S}")).resolve()
    if folder.exists() and not (folder.is_dir() and ((folder / DESIGN).exists() or not any(folder.glob("[!.]*")))):
        raise InputError(f"--out {out} is neither an experiment nor an empty folder. Name a new one.")
    earlier = read_design(folder)
    fields: dict[str, Any] = {"sources": (), "ablations": ("everything",), "repeats": REPEATS}
    fields |= earlier.model_dump() if earlier else {}
    if chosen.get("judge") not in (None, fields.get("judge")):
        fields["judge_address"] = ""  # another model's server must not be sent this one's key
    fields |= {name: value for name, value in chosen.items() if value}
    tasks = read_tasks(sources or fields["sources"])
    if sources:
        fields["sources"] = [str(Path(name).resolve()) if os.path.lexists(name) else name for name in sources]
    fields |= {
        "tasks": [TaskFacts(**{name: getattr(task, name) for name in TaskFacts.model_fields}) for task in tasks],
        "ablations": _ablations(fields["ablations"]),
        "models": _models(models, earlier),
    }
    limits()
    if fields.get("judge") or fields.get("judge_address"):
        fields["judge"] = judge_endpoint(fields.get("judge") or "", fields.get("judge_address", "")).model
    if faults := [fault for task in tasks for fault in _faults(task, folder)]:
        raise InputError("\n".join(faults))
    experiment = Experiment(folder, Design.model_validate(fields), read_attempts(folder))
    return ExperimentPlan(experiment, {task.name: task for task in tasks})


def _faults(task: EvalTask, experiment: Path) -> list[str]:
    faults, keys = [], [task.folder / name for name in (KEYS, SCRIPT) if (task.folder / name).exists()]
    for source, place in task.problem.files:
        if place.parts[0] in _RESERVED:
            faults.append(f"{source}: a session has its own {place.parts[0]}. Rename it.")
        elif any(map(source.samefile, keys)):
            faults.append(f"{source} would give the solver the references. Remove it.")
    if (given := task.folder / FILES).is_dir() and experiment.is_relative_to(given.resolve()):
        faults.append(f"--out lies in {given}, which the solver is given. Name another folder.")
    return faults


def _models(given: Sequence[str], earlier: Design | None) -> tuple[str, ...]:
    usual = model_settings().main
    if named := tuple(dict.fromkeys(filter(None, map(str.strip, given)))):
        return named
    if earlier and os.environ.get("HYDROTUI_MODEL", "").strip() not in ("", *earlier.models):
        raise InputError(
            f"HYDROTUI_MODEL is {usual}, and the experiment is of {', '.join(earlier.models)}. "
            "Say with --model which are meant."
        )
    if not (earlier or usual):
        raise InputError(f"An evaluation needs a model. {MODEL_ADVICE}")
    return earlier.models if earlier else (usual,)


def _ablations(names: Sequence[str]) -> tuple[str, ...]:
    if unknown := [name for name in names if name not in (*ABLATIONS, "all")]:
        raise InputError(f"There is no ablation {unknown[0]!r}. Choose from: {', '.join(ABLATIONS)}, or all.")
    return tuple(ABLATIONS if "all" in names else dict.fromkeys(names))


def unused_path(folder: Path) -> Path:
    """Return the path itself, or else the first of NAME-2, NAME-3, ... that does not exist."""
    numbered = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(2))
    return next(path for path in itertools.chain([folder], numbered) if not os.path.lexists(path))
