"""The registry with no model before it, and a user who answers as a test says."""

import json
import uuid

from hydrotui.agent.registry import Registry
from hydrotui.agent.runs.manager import Runs
from hydrotui.agent.tools import code, files
from hydrotui.sessions.events import ApprovalAnswered, ToolCall, ToolFinished


class Workbench:
    def __init__(self, session, tools=(*files.TOOLS, *code.TOOLS), budget=None):
        self.session, self.folder = session, session.folder
        self.agrees, self.asked = True, []
        self.registry = Registry(tools, session, Runs(session), self._answer, budget)
        session.study_path.write_text("events = 2\n")
        session.commit("Start")

    async def _answer(self, asked, by):
        self.asked.append(asked)
        return ApprovalAnswered(call_id=asked.call_id, granted=self.agrees, reason="" if self.agrees else "not now")

    async def call(self, name, /, **arguments):
        await self.registry.call(ToolCall(id=uuid.uuid4().hex, name=name, arguments=json.dumps(arguments)), "model")
        return self.session.last(ToolFinished)

    async def does(self, name, /, **arguments):
        result = await self.call(name, **arguments)
        assert result.ok, result.text
        return result.text

    async def fails(self, name, /, **arguments):
        result = await self.call(name, **arguments)
        assert not result.ok, result.text
        assert "unexpectedly" not in result.text
        return result.text

    def make(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def add_a_run(self):
        """As much of one as the rules look at. It ran an observable that the study no longer names."""
        code = self.make("observables/old.py", "approved = True\n")
        self.make("runs/001/launches/1/study.toml", f"[analysis]\ncustom = [{json.dumps(str(code))}]\n")
        self.make("runs/001/results.json", "{}")
        self.make("runs/001/validation.txt", "tier 3 failed")
        self.make("reports/001/report.md", "not resolved")
        self.make("new.py", "approved = True\n")
        self.make("study.toml", 'analysis.custom = ["new.py", "gone.py"]\n')
