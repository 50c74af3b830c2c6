"""The same through the assistant's tools: what needs approval, and what only the user can do."""

import asyncio
import json
import shutil

import pytest

from assistant.workbench import Workbench
from hydrotui.agent.commands import parse_command
from hydrotui.agent.tools import files, other_codes, skills
from hydrotui.codes.validity import check_validity
from hydrotui.sessions.events import RunUpdated, ToolCall
from hydrotui.sessions.session import Session


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "session").mkdir()
    session = Session(tmp_path / "session")
    yield Workbench(session, (*other_codes.TOOLS, *skills.TOOLS, *files.TOOLS))
    session.close()


@pytest.mark.slow
async def test_a_model_needs_leave_to_run_or_build_and_never_confirms(bench, checkout, require, data):
    require(shutil.which("gfortran"), "needs gfortran")
    code = str(checkout("glauber"))
    assert "thickness.f90" in await bench.does("scan_code", path=code)
    await bench.does("create_skill", path=code)
    assert [asked.action for asked in bench.asked] == ["read_outside"]
    bench.agrees = False
    assert "Not approved" in await bench.fails("validate_skill", name="glauber", repair=True)
    assert bench.session.last(RunUpdated) is None

    bench.agrees, bench.asked = True, []
    assert "is not built" in await bench.fails("validate_skill", name="glauber")
    assert "/confirm glauber" in await bench.does("validate_skill", name="glauber", repair=True)
    assert [asked.action for asked in bench.asked] == ["other_code", "other_code", "repair"]
    updates = [event for event in bench.session.events if isinstance(event, RunUpdated)]
    assert list(dict.fromkeys((each.state, each.deepest_tier) for each in updates)) == [
        *[("validating", 0), ("blocked", 0), ("validating", 1), ("validating", 2), ("done", 3)]
    ]

    assert "Only the user" in await bench.fails("confirm_skill", name="glauber")
    assert "only hydrotui" in await bench.fails("write_file", path=str(data / "codes/glauber/record.json"), text="")
    assert not check_validity("glauber").confirmed
    command, rest = parse_command("/confirm glauber")
    call = ToolCall(id="typed", name=command.tool, arguments=json.dumps(command.arguments(rest)))
    assert await bench.registry.call(call, "user") is None
    assert check_validity("glauber").confirmed

    (data.parent / "my codes/glauber/thickness.f90").write_text("end\n")
    assert "the source has changed" in await bench.does("load_skill", name="glauber")


@pytest.mark.slow
async def test_a_failed_run_is_mended_by_refining_a_pack(bench, mock, data):
    await bench.does("create_skill", path=str(mock("print('entropy', 42)")))
    assert "no fresh, non-empty output" in await bench.fails("validate_skill", name="mock")
    refinement = {
        "set": [
            'outputs.printed={ pattern = "{stdout}", meaning = "What it prints." }',
            'observables.S={ output = "printed", meaning = "Entropy.", extractor = "extract.py:entropy" }',
        ],
        "extractor": "def entropy(files):\n    return {'value': float(files[0].read_text().split()[1])}\n",
    }
    bench.agrees = False
    await bench.fails("refine_pack", name="mock", **refinement)
    assert "+def entropy" in bench.asked[-1].question and not (data / "packs").exists()
    bench.agrees = True
    await bench.does("refine_pack", name="mock", **refinement)
    assert "S = 42" in await bench.does("validate_skill", name="mock")


async def test_an_interrupt_stops_the_code(bench, mock):
    await bench.does("create_skill", path=str(mock("import time\ntime.sleep(600)")))
    call = asyncio.create_task(bench.call("validate_skill", name="mock"))
    async with asyncio.timeout(120):
        while not ((update := bench.session.last(RunUpdated)) and "main.py" in update.tiers[1].evidence):
            await asyncio.sleep(0.02)
        call.cancel()
        await asyncio.wait([call])
    assert bench.session.last(RunUpdated).state == "stopped" and not check_validity("mock").verified
