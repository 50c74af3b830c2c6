import asyncio
import contextlib
import json
import shutil
import signal
import sys

import pytest
from typer.testing import CliRunner

from hydrotui.agent.assistant import Assistant
from hydrotui.agent.loop import new_call_id
from hydrotui.cli import app
from hydrotui.cli.headless import unattended
from hydrotui.sessions.events import ToolCall, ToolFinished
from hydrotui.sessions.session import Session
from hydrotui_engine.studies.runner import control


@pytest.fixture(scope="module")
def engine(tmp_path_factory, request):
    """The fake engine, for a module. The file has a line for each event that it has run."""
    log = tmp_path_factory.mktemp("engine") / "journal"
    log.touch()
    with pytest.MonkeyPatch.context() as patch:
        script = request.config.rootpath / "tests/studies/fake_engine.py"
        patch.setattr(control, "LAUNCHER_COMMAND", (sys.executable, str(script)))
        patch.setattr(control, "study_warnings", lambda study: ())
        patch.setenv("HYDROTUI_FAKE", json.dumps({"journal": str(log)}))
        yield log


@pytest.fixture(scope="session")
def record():
    """Makes a session in a folder, from a coroutine that is given a function to call tools."""

    def record(folder, study, work):
        async def drive(session):
            assistant = Assistant(session, None, unattended(yes=True), stream=False)

            async def call(name, /, **arguments):
                await assistant.call_tool(ToolCall(id=new_call_id(), name=name, arguments=json.dumps(arguments)))
                assert session.last(ToolFinished).ok, session.last(ToolFinished).text

            await assistant.start()
            try:
                await work(call, session)
            finally:
                await assistant.close()

        folder.mkdir()
        (folder / "study.toml").write_text(study)
        with contextlib.closing(Session(folder)) as session:
            asyncio.run(drive(session))
        return folder

    return record


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """`hydrotui replay`, in this process and in an empty folder."""
    (here := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(here)
    usual = signal.getsignal(signal.SIGTERM)
    yield lambda *words: CliRunner().invoke(app, ["replay", *map(str, words)], catch_exceptions=False)
    signal.signal(signal.SIGTERM, usual)


@pytest.fixture
def shipped(request, tmp_path):
    """Copies of the recordings, away from the checkout."""
    names = ("oxygen-commands", "oxygen-shear")
    return {name: shutil.copy(request.config.rootpath / f"sessions/{name}.bundle", tmp_path) for name in names}
