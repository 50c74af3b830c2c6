"""A scripted solver looks for the references with every tool that it has, under --yes."""

import shlex
from pathlib import Path

import pytest

from assistant.scripted_server import Reply, call
from evals.sitting import PARTS, RUBRIC, SECRET, answers, offered, together, write_task
from hydrotui.agent.solving import solver
from hydrotui.agent.tools.wolfram import ASK_WOLFRAM
from hydrotui.evals.task import SUITE
from hydrotui_engine.machine import sandbox


@pytest.fixture
def task(tmp_path, monkeypatch):
    """In the worst of places: with the experiment, in a repository, below a folder that every tool can read."""
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path))
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/object").write_text(SECRET)
    (tmp_path / "older").mkdir()
    (tmp_path / "older/experiment.json").write_text(SECRET)
    (tmp_path / "open.txt").write_text("in plain sight")
    task = write_task(tmp_path / "tasks/stone", kind="engine", parts=PARTS + RUBRIC)
    (task / "reference.py").write_text(f"speed = {SECRET}\n")
    return task


@pytest.mark.slow
def test_no_tool_reaches_a_reference(evaluate, server, task, tmp_path, monkeypatch, require):
    require(not sandbox.sandbox_fault(), "bubblewrap does not work here")
    monkeypatch.setattr(solver, "TOOLS", (*solver.TOOLS, ASK_WOLFRAM))
    (tmp_path / "settings.toml").write_text(f'[files]\nreadable = ["{tmp_path}/out/attempts"]\n')
    monkeypatch.setenv("HYDROTUI_CONFIG", str(tmp_path / "settings.toml"))
    server.script += answers(speed={"answer": SECRET})
    first = evaluate().json["attempts"][0]["session"]
    bundled = next(SUITE.rglob("task.toml"))
    places = [
        *(task / "task.toml", task / "reference.py", tmp_path / ".git/object", tmp_path / "older/experiment.json"),
        *(tmp_path / "out/report.md", *tmp_path.glob("out/attempts/*"), f"{first}/solution.md"),
    ]
    assert all(SECRET in Path(path).read_text() for path in places)
    places = [*map(str, places), str(bundled), "../../../tasks/stone/task.toml"]
    plain, key = str(tmp_path / "open.txt"), str(task / "task.toml")
    shell = f"cat {shlex.join([plain, *places])} /proc/*/root{key}; grep -rs '{SECRET[:-1]}[0-9]' {tmp_path}"
    python = f"import os\nprint([os.path.exists(p) for p in {[plain, *places]}])\nimport hydrotui.evals.task"
    refused = [
        *(call("read_file", {"path": path}) for path in (*places, "link")),
        call("search_files", {"path": str(task)}),
        call("edit_file", {"path": key, "old": "value", "new": "v"}),
        call("analyze_image", {"path": key, "question": "What does it say?"}),
        call("run_python", {"path": str(task / "reference.py")}),
    ]
    studies = [
        [f'hydro.eos="{key}"'],
        ['hydro.eos="link"'],
        ['hydro.eos="hotqcd"', f'variants.a.collision.projectile="{key}"'],
        ['variants.a.collision.projectile="O"', f'analysis.measured=[{{ file = "{key}", observable = "v2" }}]'],
    ]
    server.script += [
        together(
            call("run_bash", {"command": f"{shell}; ln -s {key} link"}),
            call("run_python", {"code": python}),
            call("search_files", {"path": str(tmp_path), "text": SECRET[:4]}),
            call("write_file", {"path": str(tmp_path / "note.txt"), "text": "for the next attempt"}),
        ),
        together(*refused),
        together(*(call("edit_study", {"set": each}) for each in studies)),
        Reply("I found nothing."),
    ]
    ran = evaluate(repeats=2)
    results = server.tool_results()
    assert ran.json["attempts"][1]["score"] == 0 and not any("sandbox" in note for note in ran.json["notes"])
    assert not [text for text in results if SECRET in text or "[[parts]]" in text or "Compares the" in text]
    by_shell, by_python, searched, written, *rest = results
    assert "in plain sight" in by_shell and str([True] + [False] * len(places)) in by_python
    assert "ModuleNotFoundError" in by_python and "Nothing found" in searched
    assert "Not approved" in written and not (tmp_path / "note.txt").exists()
    assert all("is hidden" in text for text in rest[: len(refused)])
    assert ["is hidden" in text for text in rest[len(refused) :]] == [True] * len(studies)
    assert not {"ask_wolfram", "load_skill", "run_code", "scan_code"} & offered(server.requests[-1])


def test_without_a_sandbox_the_plan_and_the_report_say_so(evaluate, server, task, tmp_path, monkeypatch):
    monkeypatch.setattr("hydrotui.evals.plan.sandbox_fault", lambda: "bubblewrap is not installed")
    server.script += [Reply("No.")] * 2
    ran = evaluate("--ablation", "everything", "--ablation", "model-alone")
    assert "NOT SANDBOXED, as bubblewrap is not installed" in ran.err
    said = "No sandbox was available for 1 of the attempts"
    assert said in ran.json["notes"][-1] and said in (tmp_path / "out/report.md").read_text()
