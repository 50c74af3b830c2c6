"""Make one attempt at a problem, in a session of its own. The command line and an evaluation both call `solve`."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from hydrotui.agent.assistant import Assistant
from hydrotui.agent.commands import MODEL_ADVICE
from hydrotui.agent.llm.spending import spending
from hydrotui.agent.prompting import read_prompt
from hydrotui.agent.registry import Approver, Arguments, Context, Output, Tool
from hydrotui.agent.settings import limits, model_settings
from hydrotui.agent.solving.answers import Sheet
from hydrotui.agent.solving.problem import Problem
from hydrotui.agent.solving.solution import PAGE, RECORD, Solution
from hydrotui.agent.threads import uninterrupted
from hydrotui.agent.tools import TOOLS, run
from hydrotui.agent.tools.review import reviewer_of
from hydrotui.agent.tools.wolfram import ASK_WOLFRAM
from hydrotui.sessions.events import ApprovalAnswered, Event, ModelReply, Notice, Outcome
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import choose_workspace
from hydrotui.sessions.written import first_few
from hydrotui_engine.errors import HydrotuiError, InputError

GROUPS = ("files", "code", "vision", "review", "reference", "wolfram")

_MAX_NAMED = 40  # files


async def solve(
    problem: Problem,
    workspace: Path | None,
    approver: Approver,
    *,
    model: str | None = None,
    parts: Sequence[str] = (),
    without: Collection[str] = (),
    max_steps: int | None = None,
    listener: Callable[[Event], object] = lambda event: None,
    simulate: bool = False,
    max_seconds: float | None = None,
) -> tuple[Solution, Path]:
    """Return the solution and the session's folder, where it is saved even if the attempt fails or is cancelled.

    With no `parts`, the model lists them. `without` takes groups and single tools. Bad input is refused before
    any model is called. `simulate` adds the group "study": its runs are waited for, and none is left going.
    `max_seconds` limits its runs and scripts.
    """
    sheet, tools = Sheet(parts), offered_tools(problem, without, simulate=simulate)
    model = model_settings(model).main
    if not model:
        raise InputError(f"Solving needs a model. {MODEL_ADVICE}")
    limits()  # a mistake in them is told before a folder is made
    folder = choose_workspace(workspace, resume=False)
    if any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and a problem needs a session of its own. Give a new folder.")
    simulating = any(tool.group == "study" for tool in tools)
    prompt = "\n".join(map(read_prompt, ["solve", "simulate"] if simulating else ["solve"]))
    with contextlib.closing(Session(folder)) as session:
        session.listener = listener
        copies = problem.copy_to(folder)
        await uninterrupted(lambda: session.commit(f"Take in {problem.name}", paths=copies))
        if problem.figures and not {"analyze_image", "locate_in_image"} & {tool.name for tool in tools}:
            session.record(Notice(level="warning", text="The problem has figures, and no tool is left to see them."))
        assistant = Assistant(
            session,
            model,
            approver,
            max_steps=max_steps,
            max_seconds=max_seconds,
            stream=False,
            tools=[*tools, *sheet.tools()],
            prompt=prompt,
        )
        outcome: Outcome = "failed"
        try:
            if simulating:
                await assistant.start()
            outcome = await _wait_for_runs(assistant, await assistant.chat(_request(problem, sheet)))
        except asyncio.CancelledError:
            outcome = "interrupted"
            raise
        finally:
            await _stop_runs(assistant)
            solution = _solution(problem, model, tools, sheet, outcome, session.events)
            solution = solution.model_copy(update={"provider_fault": assistant.provider_fault})
            solution.save(folder)
            await uninterrupted(lambda: session.commit("Write the solution", solution.standing(), [PAGE, RECORD]))
    return solution, folder


def offered_tools(problem: Problem, without: Collection[str], *, simulate: bool = False) -> list[Tool[Any]]:
    """List the tools beside the answer sheet's. Raise InputError for a name that is no group or tool."""
    offered = [reviewer_of(problem.text) if tool.group == "review" else tool for tool in TOOLS if tool.group in GROUPS]
    offered += _study_tools() if simulate else []
    groups, names = (*GROUPS, "study") if simulate else GROUPS, [tool.name for tool in offered]
    if unknown := [name for name in without if name not in (*groups, *names, ASK_WOLFRAM.name)]:
        raise InputError(
            f"There is no {unknown[0]!r} to do without. The groups are {', '.join(groups)}; "
            f"the tools are {', '.join(names)}."
        )
    return [tool for tool in offered if tool.group not in without and tool.name not in without]


def _study_tools() -> list[Tool[Any]]:
    """Return the study tools, changed so that runs stay on this machine, and the emulator's."""

    async def launch(context: Context, _: Arguments) -> Output:
        return await run.launch_run(context, run.Where(on="local"))

    return [
        dataclasses.replace(tool, arguments=Arguments, run=launch) if tool.name == "launch_run" else tool
        for tool in TOOLS
        if tool.group == "study"
    ] + [dataclasses.replace(tool, group="study") for tool in TOOLS if tool.name == "what_if"]


async def _wait_for_runs(assistant: Assistant, outcome: Outcome) -> Outcome:
    """Wait for each run that the model leaves going, and wake the model for its results."""
    while outcome == "done":
        await assistant.runs.wait()
        if not assistant.should_wake():
            break
        outcome = await assistant.wake()
    return outcome


async def _stop_runs(assistant: Assistant) -> None:
    for name in assistant.runs.launched()[-1:]:
        with contextlib.suppress(HydrotuiError):  # it never began
            if (await asyncio.to_thread(assistant.runs.status, name)).live:
                await assistant.runs.cancel(name)
    await assistant.runs.detach()


def _request(problem: Problem, sheet: Sheet) -> str:
    lines = [f"Solve {problem.name}.", "", "<problem>", problem.text.strip(), "</problem>", ""]
    lines += [
        f"The figure {figure.link} is the file {figure.copy} ({figure.size[0]} x {figure.size[1]} pixels)."
        for figure in problem.figures
    ]
    if problem.files:
        given = [str(copy) for _, copy in problem.files]
        lines.append(f"These files are in the workspace: {first_few(given, _MAX_NAMED)}.")
    names = ", ".join(f'"{part.name}"' for part in sheet.parts)
    lines.append(f"The parts to hand in are {names}." if sheet.fixed else "First name its parts with list_parts.")
    return "\n".join(lines)


def _solution(
    problem: Problem, model: str, tools: list[Tool[Any]], sheet: Sheet, outcome: Outcome, events: Sequence[Event]
) -> Solution:
    replies = [event for event in events if isinstance(event, ModelReply)]
    warnings = [event.text for event in events if isinstance(event, Notice) and event.level != "info"]
    if any(isinstance(event, ApprovalAnswered) and not event.granted for event in events):
        warnings.append("The model was refused something that needs approval, such as running a script.")
    if outcome == "interrupted":
        warnings.append("The attempt was interrupted.")
    spent = spending(events)
    return Solution(
        problem=problem.name,
        model=model,
        tools=tuple(tool.name for tool in tools),
        outcome=outcome,
        parts=sheet.parts,
        parts_named_by="caller" if sheet.fixed else "model",
        remarks=replies[-1].text.strip() if replies and not replies[-1].calls else "",
        warnings=tuple(dict.fromkeys(warnings)),
        steps=len(replies),
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
        dollars=None if spent.unpriced else spent.dollars,
    )
