"""The main screens as text, against the files in snapshots/.

After a change that is meant, `make snapshots` writes them anew. Read their diff before you commit it.
"""

import asyncio
import contextlib
import os
from pathlib import Path

import pytest

from assistant.test_interface import enter, screen, until
from hydrotui.sessions import events
from hydrotui.sessions.recording import Recording
from hydrotui.tui.app import HydroApp
from hydrotui.tui.replay import ReplayApp
from tui.made_up_session import ASKING, FINISHED, RUNNING, STORY, STUDY

SNAPSHOTS = Path(__file__).with_name("snapshots")
RENEW = bool(os.environ.get("RENEW_SNAPSHOTS"))
PATIENCE = 60  # s; only so that a fault fails instead of hanging
STILL = 2  # s without a change, after which a screen that is being renewed counts as drawn


@pytest.fixture(params=[(80, 24), (200, 60)], ids=["80x24", "200x60"])
def size(request, monkeypatch, tmp_path):
    """Text holds no colour, so the screens are those of NO_COLOR, which must say everything without."""
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr("hydrotui.tui.recall.cache_root", lambda: tmp_path)
    return request.param


async def matches(app, name):
    def shown():
        return "".join(line.rstrip() + "\n" for line in screen(app).split("\n"))

    path = SNAPSHOTS / f"{name}-{app.size.width}x{app.size.height}.txt"
    if RENEW:
        before = None
        while before != (before := shown()):
            await asyncio.sleep(STILL)
        path.write_text(before, encoding="utf-8")
    expected = path.read_text(encoding="utf-8")
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(until(lambda: shown() == expected), PATIENCE)
    assert shown() == expected, f"{path.name} differs. If that is meant, run make snapshots."


async def test_from_the_first_screen_to_the_results(session, size):
    def tell(happenings):
        for event in happenings:
            session.show(event)

    session.study_path.write_text(STUDY)
    app = HydroApp(session, None, 5)
    async with app.run_test(size=size) as pilot:
        await app.input_queue.ready()
        tell([events.Committed(commit="0a1b2c3")])  # a real one depends on the clock
        await matches(app, "first")
        tell(ASKING)
        await matches(app, "approval")
        tell(RUNNING)
        if size == (80, 24):
            await pilot.press("f2")
        await matches(app, "running")
        tell(FINISHED)
        await pilot.press("escape")
        await matches(app, "answer")
        await pilot.press("f2")
        await until(lambda: app.panel.has_focus)
        for key, view in (("3", "convergence"), ("4", "results")):
            await pilot.press(key)
            await matches(app, view)
        await pilot.press("escape")
        await enter(pilot, "/help")
        await matches(app, "help")


async def test_a_replay_at_its_end(tmp_path, size):
    folder = tmp_path / "recorded"
    folder.mkdir()
    (folder / "journal.jsonl").write_text("".join(event.model_dump_json() + "\n" for event in STORY), encoding="utf-8")
    with Recording(folder) as recording:
        app = ReplayApp(recording, paused=True)
        async with app.run_test(size=size) as pilot:
            await pilot.press("end")
            await matches(app, "replay")
