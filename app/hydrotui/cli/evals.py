"""`hydrotui eval` runs the benchmark. Scores go to stdout, and the plan and the progress to stderr."""

import math
import shlex
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydrotui.cli.output import JsonOption, fail, print_aside, print_json, print_table, print_text
from hydrotui_engine.errors import InputError

if TYPE_CHECKING:
    from hydrotui.evals.plan import ExperimentPlan

_ABLATIONS = "everything (the default), no-reference-tools, no-reviewer, no-image-analyzer, code-only, model-alone"


def evaluate(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TASKS]", help="Folders, or names and groups of the bundled suite. By default, all."),
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(
            min=1, max=1000, metavar="N", help="Attempts at each task, by each model and ablation; 5 by default."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Approve the plan, with the models' scripts and runs.")] = False,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Any litellm model name; by default HYDROTUI_MODEL. May be repeated."),
    ] = None,
    ablation: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"{_ABLATIONS}, or all. May be repeated.")
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="NAME", help="The model that marks rubric points.")] = None,
    judge_address: Annotated[str, typer.Option(metavar="URL", help="The judge's server, if not its provider's.")] = "",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Its folder; by default a new one under ./experiments/. Name it again to resume."
        ),
    ] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Model replies in one attempt.")] = None,
    max_seconds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Of runs and scripts in one attempt; 3600 by default.")
    ] = None,
    max_dollars: Annotated[float | None, typer.Option(metavar="X", help="The whole experiment's budget.")] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The whole experiment's budget in tokens.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the tasks. Calls no model.")] = False,
    recompute: Annotated[
        bool, typer.Option("--recompute", help="Run each task's reference.py and check task.toml. Calls no model.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Score models on research tasks with verifiable answers."""
    if listing and recompute:
        raise InputError("Give either --list or --recompute.")
    if listing or recompute:
        return (_list if listing else _recompute)(tasks or [], as_json=as_json)
    if max_dollars is not None and not 0 < max_dollars < math.inf:
        raise InputError("--max-dollars must be a number above 0.")
    from hydrotui.evals.plan import make_plan

    plan = make_plan(
        tasks or (),
        out,
        model or (),
        repeats=repeats,
        ablations=ablation,
        judge=judge,
        judge_address=judge_address,
        max_steps=max_steps,
        max_seconds=max_seconds,
        max_dollars=max_dollars,
        max_tokens=max_tokens,
    )
    print_aside(str(plan))
    if not yes and (plan.to_solve() or plan.to_grade()):
        if not (sys.stdin and sys.stdin.isatty()):
            fail("No model was called: there is no terminal to ask on. Give --yes to approve this plan.", 1)
        if not typer.confirm("Start?", err=True):
            fail("Not approved, so no model was called.", 1)
    return _carry_out(plan, as_json=as_json)


def _carry_out(plan: "ExperimentPlan", *, as_json: bool) -> None:
    import asyncio

    from hydrotui.evals.experiment import opened, run_experiment
    from hydrotui.evals.report import write_report
    from hydrotui.evals.scores import caveats, document, standings

    async def run() -> list[str]:
        work = asyncio.ensure_future(run_experiment(plan, print_aside))
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        return await work

    experiment = plan.experiment
    with opened(experiment):
        try:
            stops = asyncio.run(run())
        except (KeyboardInterrupt, asyncio.CancelledError):
            stops = ["Interrupted. No run is left going."]
        report = write_report(experiment)
    whole = document(experiment) | {"stopped": stops}
    if as_json:
        print_json(whole)
    else:
        rows = [(*each.arm, str(each.overall), str(each.solving)) for each in standings(experiment)]
        print_table([("model", "ablation", "score", "cost"), *rows])
        for note in caveats(experiment):
            print_text(note)
    for stop in stops:
        print_aside(stop)
    print_aside(f"report: {report}")
    if plan.to_solve() or plan.to_grade():
        models = (word for name in experiment.design.models for word in ("--model", name))
        print_aside(f"To go on: {shlex.join(['hydrotui', 'eval', '--out', str(experiment.folder), *models])}")
    raise typer.Exit(0 if whole["graded"] == whole["planned"] and not stops else 1)


def _list(sources: list[str], *, as_json: bool) -> None:
    from hydrotui.evals.task import read_tasks

    keys = ("name", "kind", "field", "author", "title")
    rows = [{key: getattr(task, key) for key in keys} | {"parts": len(task.parts)} for task in read_tasks(sources)]
    if as_json:
        print_json({"tasks": rows})
    else:
        columns = ("name", "kind", "field", "parts", "author", "title")
        print_table([columns, *([str(row[key]) for key in columns] for row in rows)])


def _recompute(sources: list[str], *, as_json: bool) -> None:
    from hydrotui.evals.recompute import recompute
    from hydrotui.evals.task import read_tasks

    rows, tell = [], print_aside if as_json else print_text
    for task in read_tasks(sources):
        found = recompute(task)
        rows.append({"name": task.name, "status": found.status, "faults": found.faults, "seconds": found.seconds})
        tell("\n  ".join([f"{task.name}: {found.status} ({found.seconds:.1f} s)", *found.faults]))
    statuses = [row["status"] for row in rows]
    tell(f"{statuses.count('agrees')} of {len(rows)} tasks agree with their references, recomputed in two ways.")
    if as_json:
        print_json({"tasks": rows})
    raise typer.Exit(1 if "differs" in statuses or "failed" in statuses or "agrees" not in statuses else 0)
