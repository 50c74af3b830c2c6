"""Real launches, cancelled or blocked before they cost anything."""

import asyncio
import json
import os
import pty
import select
import subprocess
import sys

import pytest

from assistant.driving import agree, hydrotui, of_kind, subjects
from assistant.scripted_server import MODEL, Reply, call
from hydrotui.agent.assistant import Assistant
from hydrotui.agent.runs.wording import measured, results_text
from hydrotui.sessions import events
from hydrotui.sessions.session import Session
from hydrotui_engine.studies import StudyFolder


def read_until(terminal, text):
    shown = b""
    while text.encode() not in shown:
        assert select.select([terminal], [], [], 60)[0], shown
        shown += os.read(terminal, 65536)


@pytest.mark.slow
async def test_a_run_outlives_the_terminal_and_is_found_again(tmp_path):
    terminal, inside = pty.openpty()  # not the child's controlling terminal, so no signal tells it of the end
    command = [sys.executable, "-c", "from hydrotui.cli import main; main()", "--workspace", tmp_path]
    child = subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside, start_new_session=True)
    try:
        os.close(inside)
        read_until(terminal, "No model is set")
        os.write(terminal, b"/set events=5000\r/run\r")
        read_until(terminal, "Launched runs/001")
        os.close(terminal)
        child.wait(60)
    finally:
        child.kill()
    assert StudyFolder(tmp_path / "runs/001").status().live

    session = Session(tmp_path)
    assistant = Assistant(session, None, agree, max_steps=1, stream=False)
    await assistant.start()
    assert "still going" in str(await assistant.command("/run"))
    assert await assistant.command("/cancel") is None
    assert not StudyFolder(tmp_path / "runs/001").status().live
    assert subjects(tmp_path)[-1].startswith("runs/001 stopped")

    for change in ("events=6000", "hydro.tau0=0.55", "analysis.eta_max=0.5"):
        for command in (f"/set {change}", "/run", "/cancel"):
            assert await assistant.command(command) is None
    await assistant.close()
    session.close()
    folders = [event.run for event in of_kind(session, events.RunLaunched)]
    assert folders == ["runs/001", "runs/001", "runs/002", "runs/002"]
    assert "0.55" not in StudyFolder(tmp_path / "runs/001").study_file.read_text()


@pytest.mark.slow
def test_a_blocked_run_is_no_success_whatever_the_model_says(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    server.script += [
        call("edit_study", {"set": ["hydro.backend=cuda"]}),
        call("launch_run"),
        call("wait_for_run"),
        Reply("All went well!"),
    ]
    assert hydrotui("--workspace", tmp_path, "--model", MODEL, "-p", "use the GPU", "--yes", "--json") == 1
    document = json.loads(capsys.readouterr().out)
    assert document["outcome"] == "failed" and "cuda" in document["error"]
    assert document["runs"]["runs/001"]["status"]["state"] == "blocked"
    assert "no tier passed" in server.tool_results()[-1]


async def test_an_approval_is_for_the_study_that_was_shown(session):
    async def agree_after_an_edit(asked, by):
        await asyncio.create_task(assistant.command("/set events=100000"))
        return await agree(asked, by)

    assistant = Assistant(session, None, agree_after_an_edit, max_steps=1, stream=False)
    await assistant.start()
    assert "changed while approval was awaited" in str(await assistant.command("/run"))
    assert not (session.folder / "runs").exists()


async def test_a_kill_just_before_the_launch_starts_nothing_later(session):
    session.record(events.RunLaunched(run="runs/001", study="", call_id="a"))
    assistant = Assistant(session, None, agree, max_steps=1, stream=False)
    await assistant.start()
    await assistant.close()
    assert "never started" in session.last(events.RunEnded).status.message
    assert not (session.folder / "runs/001").exists()


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (131.26, 4.44, "131.3 ± 4.4"),
        (0.061234, 0.00251, "0.0612 ± 0.0025"),
        (1934.2, 121.0, "1934 ± 121"),
        (0.7, None, "0.7 ± undefined"),
        (0.0, 0.0, "0 ± 0"),
        (None, None, "undefined"),
    ],
)
def test_values_are_rounded_to_their_errors(value, error, text):
    assert measured(events.Measurement(value=value, error=error)) == text


def test_results_come_with_failures_tier_and_paired_differences():
    counts = {name: events.Progress(done=8, failed=2, total=10) for name in ("low", "high")}
    values = {"v2": events.Measurement(value=0.08, error=0.01), "b": events.Measurement(value=2, error=1)}
    difference = events.Difference(value=-0.003, error=0.002, verdict="not resolved")
    text = results_text(
        events.RunEnded(
            status=events.RunUpdated(run="runs/001", state="done", deepest_tier=4, variants=counts),
            observables={"low": values, "high": values},
            comparisons={"high": events.Comparison(reference="low", differences={"v2": difference})},
        )
    )
    assert text.startswith("runs/001 done: 16 of 20 events, 4 failed, tier 4 of 4 passed")
    assert "high (8 events, 2 failed; statistical errors)\nv2  0.080 ± 0.010" in text
    assert "high minus low, on the same events\nv2  -0.0030 ± 0.0020  not resolved" in text
    assert text.endswith("also measured: b")
