import asyncio
import contextlib

import pytest

from hydrotui.sessions import events
from hydrotui.sessions.session import Session
from hydrotui.tui.app import HydroApp
from hydrotui.tui.picker import SessionPicker


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.mark.slow
async def test_a_session_is_found_by_its_words_and_opened(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (("lead", "rho(v2^2,[pT]) in [hydro]"), ("oxygen", "clusters")):
        (tmp_path / name).mkdir()
        with contextlib.closing(Session(tmp_path / name)) as other:
            other.record(events.UserMessage(text=text))
    app = HydroApp(session, None, None)
    async with app.run_test(size=(80, 24)) as pilot:
        app.prompt.insert("/sessions")
        await pilot.press("enter")
        await until(lambda: isinstance(app.screen, SessionPicker) and app.screen.query("OptionList"))
        listed = app.screen.query_one("OptionList")
        await until(lambda: listed.option_count == 3)
        await pilot.press("p", "t")
        await until(lambda: listed.option_count == 1)
        await until(lambda: "rho(v2^2,[pT]) in [hydro]" in listed.render_line(1).text)
        await pilot.press("enter")
        await until(lambda: app.session.folder.name == "lead")
        await app.input_queue.ready()
    app.session.close()
    Session(session.folder).close()  # the first has been let go
