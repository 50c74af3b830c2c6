"""The assistant calibrates the toy model in two waves, and the panel moves the emulator's parameters."""

import json
import sys
from pathlib import Path

import pytest

from assistant.driving import of_kind
from assistant.workbench import Workbench
from calibration import toy
from hydrotui.agent.commands import parse_command
from hydrotui.agent.tools import TOOLS
from hydrotui.sessions.events import CalibrationSeen
from hydrotui.tui.panel import folder_reader
from hydrotui_engine.calibration import background
from tui.panel_driving import showing


def test_the_commands_name_their_tools_arguments():
    def arguments(line):
        command, rest = parse_command(line)
        return command.arguments(rest)

    assert arguments("/calibrate") == {"action": "start"} and arguments("/calibrate slurm") == {"on": "slurm"}
    assert arguments("/whatif v2 initial.p = 0.1") == {"observables": ["v2"], "set": ["initial.p=0.1"]}


@pytest.mark.slow
async def test_a_calibration_is_approved_cancelled_resumed_and_asked(session, truth, monkeypatch):
    program = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}); from calibration import toy"
    monkeypatch.setattr(background, "COMMAND", (sys.executable, "-c", f"{program}; toy.in_background()"))
    text = toy.write_study(session.folder, truth).read_text().replace("points = 12", "points = 10\nwaves = 2")
    bench = Workbench(session, TOOLS)
    bench.make("study.toml", text.replace("events = 48", "events = 32\nlauncher.workers = 1").replace("0.33", "0.25"))
    assert "no emulator" in await bench.fails("what_if")
    assert "To calibrate it: At most 790 events" in await bench.does("check_study")
    bench.agrees = False
    assert "Not approved" in await bench.fails("calibrate")
    assert "790 events" in bench.asked[-1].question and not (session.folder / "runs").exists()

    bench.agrees = True
    await bench.does("calibrate")
    assert "is running" in await bench.fails("calibrate")
    assert "stopped" in await bench.does("calibrate", action="cancel")
    await bench.does("calibrate")
    assert "The posterior is valid" in await bench.does("calibrate", action="wait")
    assert [each.state for each in of_kind(session, CalibrationSeen)] == [None, "cancelled", None, "done"]
    (stored,) = session.folder.glob("runs/calibration-*/designs.json")
    first, second = (each["box"]["initial.norm"] for each in json.loads(stored.read_text())["designs"].values())
    assert first[0] < second[0] < toy.TRUE[0] < second[1] < first[1]

    assert "outside the design" in await bench.fails("what_if", set=["initial.norm=20"])
    assert "emulated" in await bench.does("what_if", set=["initial.norm=108"], observables=["dnch_deta"])
    async with showing(*session.events, size=(90, 30), read=folder_reader(session.folder)) as app:
        await app.press("8")
        before = await app.shows("These numbers are emulated", "initial.norm 108", "dnch_deta, emulated")
        await app.press("plus", "plus", "plus")
        after = await app.shows("initial.norm 110")
        assert before.partition("0-5%")[2].split()[0] < after.partition("0-5%")[2].split()[0]
