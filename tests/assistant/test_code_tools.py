"""Real scripts, in real bubblewrap and without it."""

import asyncio
import contextlib
import re
import socket
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from assistant.driving import git
from assistant.workbench import Workbench
from hydrotui.agent.budget import Budget
from hydrotui.agent.safety import scripts
from hydrotui.agent.settings import Limits
from hydrotui_engine.machine import sandbox as bubblewrap


@pytest.fixture
def bench(session):
    return Workbench(session)


@pytest.fixture
def confined(bench, require):
    require(not bubblewrap.sandbox_fault(), bubblewrap.sandbox_fault())
    return bench


@pytest.fixture
def bare(bench, monkeypatch):
    monkeypatch.setattr(bubblewrap, "sandbox_fault", lambda: "bubblewrap is not installed")
    return bench


@pytest.fixture(params=["confined", "bare"])
def either(request):
    return request.getfixturevalue(request.param)


def living(tag):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cmdline()[:1] == [tag]:
                found.append(process)
    return found


def brood(tag):
    """A child, a grandchild, and an orphan in a session of its own, all holding the output open."""
    sleeper = f"exec -a {tag} sleep 300"
    return f"({sleeper}) &\n(({sleeper}) & wait) &\n(setsid bash -c '{sleeper}' &)\n"


async def test_a_failing_script_is_mended_and_committed_with_what_it_wrote(bench):
    error = await bench.fails("run_python", code="open('v2.csv', 'w').write('0.1')\nprint(6 * sevn)")
    assert error.startswith("scripts/001.py failed with exit status 1.")
    assert "NameError" in error
    assert "It wrote v2.csv." in error
    await bench.does("edit_file", path="scripts/001.py", old="sevn", new="7")
    assert "\n42\n" in await bench.does("run_python", path="scripts/001.py")
    assert bench.asked[-1].question.endswith("print(6 * 7)\n")
    big = "head -c 3000000 /dev/zero > big; mkdir -p other/.git; touch other/a"
    await bench.does("run_bash", command=big)
    bench.session.commit("Turn")
    kept = ["journal.jsonl", "scripts/001.py", "scripts/002.sh", "study.toml", "v2.csv"]
    assert git(bench.folder, "ls-files").split() == kept


async def test_nothing_runs_unapproved_and_the_question_says_when_there_is_no_sandbox(bare):
    bare.agrees = False
    assert "not now" in await bare.fails("run_bash", command="touch ran")
    assert "not now" in await bare.fails("run_python", code="open('ran', 'w')")
    assert [asked.action for asked in bare.asked] == ["shell", "python"]
    assert all("NOT SANDBOXED, as bubblewrap is not installed" in asked.question for asked in bare.asked)
    assert sorted(path.name for path in bare.folder.iterdir()) == [".git", "journal.jsonl", "study.toml"]


def test_a_bubblewrap_that_does_not_work_is_no_sandbox(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no user namespaces >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert bubblewrap.sandbox_fault.__wrapped__() == "bubblewrap does not work here (no user namespaces)"


async def test_long_output_loses_its_middle_and_is_kept_whole(bench):
    text = await bench.does("run_bash", command="seq 50000")
    assert len(text) < 8300
    assert text.startswith("scripts/001.sh ran:\n1\n2\n")
    assert text.endswith("\n50000")
    last, resumes, name = re.search(r"(\d+)\n\[.* from line (\d+)\. All of it is in (\S+):", text).groups()
    assert int(resumes) == int(last) + 1
    assert (bench.folder / name).read_text().split() == [str(number) for number in range(1, 50001)]
    assert await bench.does("run_bash", command="seq 50000") == text  # so that a loop is seen as one


async def test_a_flood_of_output_is_stopped(bench, monkeypatch):
    monkeypatch.setattr(scripts, "MAX_OUTPUT_BYTES", 10**5)
    assert "printed more than" in await bench.fails("run_bash", command="while true; do echo again; done")


@pytest.mark.parametrize("ending", ["exit", "timeout", "interrupt"])
@pytest.mark.slow
async def test_no_process_is_left(either, ending):
    tag = uuid.uuid4().hex
    script = brood(tag) + "until [ -e go ]; do sleep 0.02; done"
    call = asyncio.create_task(either.call("run_bash", command=script, seconds=1 if ending == "timeout" else 200))
    while len(living(tag)) < 3 and not call.done():
        await asyncio.sleep(0.02)
    if ending == "interrupt":
        call.cancel()
    elif ending == "exit":
        either.make("go")
    await asyncio.wait([call], timeout=60)
    assert call.done()
    assert living(tag) == []
    if ending != "interrupt":
        assert ("more than 1 s" if ending == "timeout" else "ran:") in call.result().text


@pytest.mark.slow
def test_a_script_with_no_sandbox_ends_when_hydrotui_is_killed(tmp_path):
    tag = uuid.uuid4().hex
    host = """import asyncio, pathlib, sys
from hydrotui.agent.safety import scripts
from hydrotui_engine.machine import sandbox as bubblewrap
bubblewrap.sandbox_fault = lambda: "bubblewrap is not installed"
asyncio.run(scripts.run_program(["bash", "-c", sys.argv[1]], pathlib.Path.cwd(), seconds=200))"""
    with subprocess.Popen([sys.executable, "-c", host, brood(tag) + "wait"], cwd=tmp_path) as hydrotui:
        while len(living(tag)) < 3:
            assert hydrotui.poll() is None
            time.sleep(0.05)
        hydrotui.kill()
    deadline = time.monotonic() + 120
    while living(tag):
        assert time.monotonic() < deadline
        time.sleep(0.05)


async def test_the_compute_budget_cuts_a_script_short(session):
    bench = Workbench(session, budget=Budget(session, Limits(compute_seconds=0.2)))
    assert "limits.compute_seconds" in await bench.fails("run_bash", command="sleep 300")
    assert "nothing was run" in await bench.fails("run_bash", command="true")


async def test_no_key_reaches_a_script_the_journal_or_a_commit(either, monkeypatch):
    key = "dummy" + uuid.uuid4().hex
    monkeypatch.setenv("OPENAI_API_KEY", key)
    monkeypatch.setenv("HYDROTUI_COPY", key)
    monkeypatch.setenv("WOLFRAM_APP_ID", "dummy-app-id")
    either.make("left-here.txt", key)
    text = await either.does("run_bash", command="env > env.txt; cp left-here.txt copy.txt; cat copy.txt; seq 9000")
    assert "<redacted>" in text
    assert "dummy" not in (either.folder / "env.txt").read_text()
    either.session.commit("Turn")
    assert "env.txt" in git(either.folder, "ls-files")
    assert key not in git(either.folder, "log", "--patch") + (either.folder / "journal.jsonl").read_text()


async def test_the_sandbox_has_no_network_and_no_home(confined, tmp_path, monkeypatch):
    private = [tmp_path / "beside.txt", confined.make(".ssh/id", "unseen"), confined.make("a/answers/b", "unseen")]
    private[0].write_text("unseen")
    monkeypatch.setenv("HOME", str(confined.folder))  # the worst case: a workspace that is the home folder
    monkeypatch.setenv("HYDROTUI_HIDE", str(confined.folder / "a/answers"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reach = f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        script = f"cat {' '.join(map(str, private))}; mv a b; {reach}; echo x > {private[0]}; echo x > mine"
        text = await confined.does("run_bash", command=script)
    assert "Sandboxed" in confined.asked[0].question
    assert text.count("No such file") == 3
    assert "Connection refused" in text
    assert [path.read_text() for path in (*private, confined.folder / "mine")] == ["unseen"] * 3 + ["x\n"]


async def test_a_caller_can_hide_a_file(confined):
    hidden = [confined.make("answer.txt", "unseen")]
    confined.make("question.txt", "seen")
    finished = await scripts.run_program(
        ["cat", "answer.txt", "question.txt"], confined.folder, seconds=60, hidden=hidden
    )
    assert "unseen" not in finished.output
    assert finished.output.endswith("seen")


async def test_a_script_cannot_alter_the_record_the_results_or_approved_code(confined):
    confined.add_a_run()
    names = ["study.toml", ".git/config", "runs/001/results.json", "runs/001/validation.txt", "observables/old.py"]
    names += ["new.py", "reports/001/report.md"]
    before = [(confined.folder / name).read_text() for name in names]
    script = f"""
        for f in journal.jsonl {" ".join(names)}; do
            ln $f twin; echo $((6 * 7))forged | tee -a $f twin; rm -f $f twin
        done
        for d in runs .git observables; do mv $d $d.old; done
        mkdir runs/002; touch gone.py; cat runs/001/validation.txt
    """
    assert (await confined.does("run_bash", command=f"exec 2>&1; ({script}) | tail -1")).count("tier 3 failed") == 1
    assert [(confined.folder / name).read_text() for name in names] == before
    assert "42forged" not in (confined.folder / "journal.jsonl").read_text()
    assert not (confined.folder / "runs/002").exists()
    assert not (confined.folder / "gone.py").exists()


async def test_runs_that_live_on_another_disk_stay_where_they_are(confined, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch/results.json").write_text("stored")
    (confined.folder / "runs").symlink_to(tmp_path / "scratch")
    text = await confined.does("run_bash", command="cat runs/*; echo x > runs/results.json; rm runs; mkdir runs")
    assert "stored" in text
    assert (confined.folder / "runs/results.json").read_text() == "stored"
