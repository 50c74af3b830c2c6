"""What stays on the screen, the wide chat, a new session, and a figure's way out."""

import os

import pytest
from PIL import Image

from assistant.scripted_server import MODEL, Reply, call
from assistant.test_interface import enter, screen, seen, until
from hydrotui.sessions import events
from hydrotui.tui.app import HydroApp
from hydrotui.tui.markdown import markdown_rows

pytestmark = pytest.mark.filterwarnings("ignore:Accessing the 'model_")


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    monkeypatch.setattr("hydrotui.tui.recall.cache_root", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
async def test_the_plan_and_a_long_questions_head_stay_on_screen(session, server):
    steps = [{"text": "Design it", "state": "done"}, {"text": "Fit the slope", "state": "doing"}]
    planning = call("update_plan", {"steps": steps})
    planning.reasoning = "A fit is needed."
    server.script += [planning, call("run_python", {"code": "x = 1\n" * 200, "seconds": 900}), Reply("No fit, then.")]
    app = HydroApp(session, MODEL, 5)
    async with app.run_test(size=(80, 24)) as pilot:
        await enter(pilot, "go")
        await until(lambda: app.input_queue.question)
        for text in ("Run this in Python?", "✓ Design it", "► Fit the slope", "Plan: 1 of 2 done"):
            await seen(app, text)
        assert "sandboxed" in screen(app).lower()
        await enter(pilot, "n")
        await seen(app, "No fit, then.")
        assert "∴ reasoning, unchecked  A fit is needed." in screen(app) and "always" not in screen(app)
        await until(lambda: not app.input_queue.talking)
        await until(lambda: "Design it" not in screen(app))
        assert "► Fit the slope" in screen(app)
        await enter(pilot, "/undo")
        await until(lambda: "Plan:" not in screen(app))


@pytest.mark.slow
async def test_a_tools_figure_is_shown_opened_and_saved_and_new_leaves_it_behind(session, tmp_path, monkeypatch):
    Image.new("RGB", (40, 40), "red").save(session.folder / "v2.png")
    (session.folder / "v2.pdf").write_text("%PDF")
    (tmp_path / "v2.png").write_text("the user's own")
    (tmp_path / "bin").mkdir()
    for name in ("xdg-open", "open"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\nmv "$1" {tmp_path}/opened\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    app = HydroApp(session, None, 5)
    async with app.run_test(size=(140, 30)) as pilot:
        await app.input_queue.ready()
        session.show(events.ToolFinished(call_id="a", ok=True, summary="", text="", figures=("v2.png",)))
        await pilot.press("tab", "5")
        await seen(app, "1/1 v2.png")
        await pilot.press("s", "o")
        await until(lambda: (tmp_path / "opened").exists() and (tmp_path / "v2-2.pdf").exists())
        await pilot.press("f3")
        await until(lambda: app.chat.size.width == 138)
        await enter(pilot, "/new")
        await until(lambda: app.session is not session)
        await app.input_queue.ready()
        assert app.session.folder.parent == tmp_path / "sessions"
        await enter(pilot, f"/resume {session.folder}")
        await until(lambda: app.session.folder == session.folder)
    drawn = (session.folder / "v2.png").read_bytes()
    assert (tmp_path / "opened").read_bytes() == (tmp_path / "v2-2.png").read_bytes() == drawn
    assert (tmp_path / "v2.png").read_text() == "the user's own"


TABLE = """\
| variant | v2 of charged hadrons | v3 of charged hadrons | mean pT (GeV) | verdict |
|---|---|---|---|---|
| baseline | 0.0712 ± 0.0011 | 0.0251 ± 0.0009 | 0.612 ± 0.003 | the reference |
| viscous | 0.0634 ± 0.0010 | 0.0207 ± 0.0008 | 0.631 ± 0.003 | not resolved |
"""


@pytest.mark.parametrize(("width", "parts"), [(138, 1), (68, 1), (44, 2)])
def test_a_table_stays_a_table_with_each_value_beside_its_error(width, parts):
    rows = [row.plain for row in markdown_rows(TABLE, width)]
    assert max(map(len, rows)) <= width
    assert sum(row.startswith("─") for row in rows) == parts
    viscous = " ".join(row for row in rows if row.startswith("viscous"))
    assert all(value in viscous for value in ("0.0634 ± 0.0010", "0.0207 ± 0.0008", "0.631 ± 0.003"))
