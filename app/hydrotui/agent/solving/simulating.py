"""Provide the study tools, for a problem that needs the engine and an attempt that nobody watches."""

import asyncio
import contextlib
import dataclasses
from typing import Any

from hydrotui.agent.assistant import Assistant
from hydrotui.agent.registry import Arguments, Context, Output, Tool
from hydrotui.agent.tools import hypotheses, report, results, run, study
from hydrotui.sessions.events import Outcome
from hydrotui_engine.errors import HydrotuiError


def study_tools() -> list[Tool[Any]]:
    """Return the study tools, changed so that runs stay on this machine."""

    async def launch(context: Context, _: Arguments) -> Output:
        return await run.launch_run(context, run.Where(on="local"))

    return [
        dataclasses.replace(tool, arguments=Arguments, run=launch) if tool.name == "launch_run" else tool
        for tool in (*study.TOOLS, *run.TOOLS, *results.TOOLS, *hypotheses.TOOLS, *report.TOOLS)
    ]


async def wait_for_runs(assistant: Assistant, outcome: Outcome) -> Outcome:
    """Wait for each run that the model leaves going, and wake the model for its results."""
    while outcome == "done":
        await assistant.runs.wait()
        if not assistant.should_wake():
            break
        outcome = await assistant.wake()
    return outcome


async def stop_runs(assistant: Assistant) -> None:
    for name in assistant.runs.launched()[-1:]:
        with contextlib.suppress(HydrotuiError):  # it never began
            if (await asyncio.to_thread(assistant.runs.status, name)).live:
                await assistant.runs.cancel(name)
    await assistant.runs.detach()
