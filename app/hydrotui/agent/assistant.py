"""The assistant takes what a user typed in any front end, and runs the model's turns."""

import asyncio
import functools
from collections.abc import Iterable
from typing import Any

from hydrotui.agent.budget import Budget
from hydrotui.agent.command_runner import CommandRunner
from hydrotui.agent.commit_messages import closing_body, turn_body
from hydrotui.agent.inbox import Inbox
from hydrotui.agent.llm.retry import Models
from hydrotui.agent.loop import take_turn
from hydrotui.agent.mcp_servers import McpServers
from hydrotui.agent.mentions import with_readable_paths
from hydrotui.agent.prompting import research_prompt, users_instructions
from hydrotui.agent.registry import Approver, Registry, Tool
from hydrotui.agent.runs.manager import Runs
from hydrotui.agent.runs.recorded import run_files
from hydrotui.agent.runs.waking import unreported
from hydrotui.agent.settings import limits
from hydrotui.agent.shell import run_users_command
from hydrotui.agent.threads import uninterrupted
from hydrotui.agent.tool_groups import loader_of
from hydrotui.agent.tools import TOOLS
from hydrotui.sessions.events import (
    FilesWritten,
    Notice,
    Outcome,
    RunEnded,
    RunLaunched,
    StudyChanged,
    ToolCall,
    TurnEnded,
    UserMessage,
    Woken,
)
from hydrotui.sessions.session import Session
from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.studies import starter_study


class Assistant:
    def __init__(
        self,
        session: Session,
        model: str | None,
        approver: Approver,
        *,
        max_steps: int | None = None,
        max_seconds: float | None = None,
        stream: bool,
        tools: Iterable[Tool[Any]] = TOOLS,
        prompt: str | None = None,
        inbox: Inbox | None = None,
        unasked_scripts: bool = False,
    ) -> None:
        """Set up the assistant. `prompt` replaces the research assistant's system prompt.

        The default `tools` come with the user's MCP servers, and some are loaded when needed. A choice of tools is
        offered as it is. What is posted to `inbox` during a turn reaches the model at its next step. With
        `unasked_scripts`, a sandboxed script that /undo can take back needs no approval.
        """
        self.runs = Runs(session)
        self._session = session
        chosen = {"steps": max_steps, "compute_seconds": max_seconds}
        self._budget = Budget(session, limits().model_copy(update={key: most for key, most in chosen.items() if most}))
        self._models = Models(session, self._budget, model)
        self._registry = Registry(
            tools, session, self.runs, approver, self._budget, self._models, inbox, unasked_scripts=unasked_scripts
        )
        if tools is TOOLS:
            self._registry.add([loader_of(TOOLS)])
        self._mends = prompt is None  # no other prompt teaches how to cite a result
        self._prompt = prompt or research_prompt(session.folder, skills=any(each.group == "skills" for each in tools))
        instructions, self._notices = ("", []) if prompt else users_instructions(session.folder)
        self._prompt += instructions
        self._stream = stream
        self._servers = McpServers(session, len(self._registry.offered)) if tools is TOOLS else None
        self._turn_lock = asyncio.Lock()
        self._commands = CommandRunner(session, self._registry, self._models, self._budget, self._turn_lock)

    @property
    def model(self) -> str | None:
        return self._models.settings.main or None

    @property
    def provider_fault(self) -> str:
        """Return why a model's latest request got no reply. Empty if each got one, even a useless one."""
        faults = self._models.unanswered
        return "\n".join(f"The {role} model: {text}" if role else text for role, text in faults.items())

    async def start(self) -> None:
        """Give a new session its study file, or recover an old one and watch its run again."""
        await uninterrupted(self._recover)
        for notice in self._notices:
            self._session.show(notice)
        self.runs.attach()
        self.runs.calibrations.attach()

    def _recover(self) -> None:
        session = self._session
        new = session.last(StudyChanged) is None
        session.report_damage()
        if not session.study_path.exists() and not session.study_path.is_symlink():
            known = session.last(StudyChanged)
            session.study_path.write_bytes((known.text if known else starter_study()).encode())
            if known:
                session.show(Notice(level="warning", text=f"{known.path} was gone, and has been restored."))
            else:
                session.record_study()
        ended = (event.status for event in session.uncommitted() if isinstance(event, RunEnded))
        paths = [path for status in ended for path in run_files(status)]
        session.commit("Start the session" if new else "Recover what was left uncommitted", paths=paths)

    async def close(self) -> None:
        """Stop watching and commit what is left. A run goes on, and is found again by the next `start`."""
        await self.runs.detach()
        await self.runs.calibrations.detach()
        if self._servers:
            await self._servers.close()
        session = self._session
        await uninterrupted(lambda: session.commit("Close the session", closing_body(session.uncommitted())))

    async def chat(self, text: str) -> Outcome:
        """Take one turn with the model. Cancelling the task interrupts it."""
        async with self._turn_lock:
            self._budget.renew()
            if self.model and "@" in text:
                text = await uninterrupted(functools.partial(with_readable_paths, text, self._session))
            return await self._turn(UserMessage(text=text), f"Ask: {text}")

    async def shell(self, text: str) -> None:
        """Carry out the user's own `!command`, also during a turn."""
        await run_users_command(self._session, text)

    def should_wake(self) -> bool:
        return self.model is not None and unreported(self._session.events) is not None

    async def wake(self) -> Outcome:
        """Take the turn that the end of a run or calibration calls for, on the last message's budget."""
        async with self._turn_lock:
            run = unreported(self._session.events)
            return await self._turn(Woken(run=run), f"Go on after {run}") if run else "done"

    async def _turn(self, opening: UserMessage | Woken, subject: str) -> Outcome:
        session, models = self._session, self._models
        model = models.endpoint().model
        await uninterrupted(session.keep_users_edits)
        models.record_choice(model)
        first = len(session.events)
        session.record(opening)
        outcome: Outcome = "failed"
        try:
            if self._servers:
                self._registry.add(await self._servers.tools())
            outcome = await take_turn(
                session, self._registry, models, self._budget, self._prompt, stream=self._stream, mend=self._mends
            )
        except asyncio.CancelledError:
            outcome = "interrupted"
            raise
        finally:
            session.record(TurnEnded(outcome=outcome))
            body = turn_body(session.events[first:])
            await uninterrupted(lambda: session.commit(subject, body))
        return outcome

    async def call_tool(self, call: ToolCall) -> None:
        """Call a tool for a model that converses elsewhere, as over MCP. The result is in the journal."""
        session = self._session
        first = len(session.events)
        await self._registry.call(call, "model")
        news = session.events[first:]
        if any(isinstance(event, StudyChanged | FilesWritten | RunLaunched) for event in news):
            await uninterrupted(lambda: session.commit(f"Call {call.name} for another agent", turn_body(news)))

    async def command(self, text: str) -> HydrotuiError | None:
        """Carry out a slash command, also during a turn. Return the error that it ended in, if any."""
        return await self._commands.run(text)
