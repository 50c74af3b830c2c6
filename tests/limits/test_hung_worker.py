import itertools
import os
import re
import signal
import sys
import time
from unittest.mock import AsyncMock

import pytest

from hydrotui.agent.runs.manager import Runs
from hydrotui.sessions.events import Notice, RunUpdated
from hydrotui_engine.studies.runner import control
from hydrotui_engine.studies.runner.stalls import Stalls
from hydrotui_engine.studies.storage.progress import Process

IMPATIENT = """
import runpy, sys
from hydrotui_engine.studies.runner import stalls
stalls.STALL_SECONDS, stalls.HEARTBEAT_SECONDS = 0.5, 0.2
runpy.run_path(sys.argv.pop(), run_name="__main__")
"""


@pytest.mark.slow
def test_a_hung_worker_is_named_and_its_task_goes_on_once_it_is_killed(fake, monkeypatch):
    monkeypatch.setattr(control, "LAUNCHER_COMMAND", (sys.executable, "-c", IMPATIENT, control.LAUNCHER_COMMAND[1]))
    gate = fake.journal.with_name("gate")
    gate.write_text("1")
    folder = control.launch(fake.study("events = 2"), fake.out, 1)
    while not (fake.calls and (warnings := folder.status().warnings)):
        assert folder.status().live
        time.sleep(0.05)
    (pid,) = re.findall(r"kill -9 ([0-9]+)", warnings[0])
    assert int(pid) == fake.calls[0]["pid"]

    os.kill(int(pid), signal.SIGKILL)
    gate.unlink()
    *_, status = folder.follow()
    assert (status.state, status.events.done, status.warnings) == ("done", 2, ())
    assert "seems hung" in folder.last_launch().log.read_text()


async def test_the_chat_tells_once_of_a_warning_that_comes_during_a_run(session_in, tmp_path, monkeypatch):
    session = session_in(tmp_path / "session", "run it")
    course = [("running", ("old",)), *[("running", ("old", "hung"))] * 2, ("done", ("old",))]
    statuses = (RunUpdated(run="runs/1", state=state, warnings=warnings) for state, warnings in course)
    monkeypatch.setattr("hydrotui.agent.runs.manager._POLL_SECONDS", 0)
    monkeypatch.setattr(Runs, "status", lambda runs, run: next(statuses))
    kept = []
    await Runs(session)._follow("runs/1", kept.append, AsyncMock())
    session.close()
    assert [event.text for event in kept if isinstance(event, Notice)] == ["hung"]


def test_only_standing_still_with_a_task_counts(monkeypatch):
    used, worker = [0.0], Process.of(os.getpid())
    monkeypatch.setattr("psutil.Process.cpu_times", lambda process: (used[0], 0.0))
    ticks = itertools.count(0, 5)
    stalls = Stalls(lambda: next(ticks))

    def after(seconds, busy, share=0.0):
        for _ in range(seconds // 5):
            used[0] += 5 * share
            found = stalls.warnings(busy)
        return len(found)

    assert after(3600, [worker], share=0.002) == 0  # on a machine loaded 500 times over
    assert after(3600, []) == 0
    assert after(290, [worker]) == 0
    assert after(20, [worker]) == 1
    assert after(5, [worker], share=1) == 0
    ticks = itertools.count(10**6, 5)  # all was suspended
    assert after(60, [worker]) == 0
