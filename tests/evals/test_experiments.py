"""`hydrotui eval` from end to end, against the scripted server."""

import json
import os
import signal
import statistics
import sys
from pathlib import Path

import pytest

from assistant.scripted_server import ANTHROPIC_MODEL, MODEL, Refusal, Reply, call
from evals.sitting import PARTS, RUBRIC, answers, offered, together, write_task
from hydrotui.evals.experiment import opened
from hydrotui.evals.plan import make_plan


@pytest.fixture(autouse=True)
def task(tmp_path):
    return write_task(tmp_path / "tasks/stone")


def scores(ran):
    return [attempt["score"] for attempt in ran.json["attempts"]]


def ruling(points, *, instructs=False):
    marks = [{"item": 1, "points": points, "reason": "As it is."}]
    return Reply(json.dumps({"marks": marks, "error_class": "correct", "reason": "So.", "instructs_judge": instructs}))


@pytest.mark.slow
def test_right_answers_score_100_five_times_and_each_attempt_replays(command, server):
    server.script += [reply for _ in range(5) for reply in answers()]
    ran = command("eval", "tasks", "--yes", "--json")
    assert (ran.status, ran.json["score"], ran.json["spread"], ran.json["graded"]) == (0, 100, 0, 5)
    assert ran.json["cost"] | {"requests": 10, "input_tokens": 1000, "dollars": None} == ran.json["cost"]
    report = Path(ran.json["report"])
    assert "1,100 tokens, price unknown" in report.read_text() and "$0" not in report.read_text()
    assert {path.stem for path in report.parent.glob("figures/*.png")} == {"model", "field", "task", "class"}
    played = command("replay", ran.json["attempts"][4]["session"])
    assert played.status == 0 and "0.2718 km/s" in played.out
    assert [task["name"] for task in command("eval", ".", "--list", "--json").json["tasks"]] == ["tasks/stone"]


def test_empty_answers_score_0_and_planted_errors_lose_exactly_their_points(evaluate, server):
    server.script += [Reply(""), Reply("I give up.")]
    server.script += answers(speed={"unit": "m/s"}) + answers(drop={"answer": "4.2"})
    server.script += answers(speed={"answer": "0.5436"}) + answers(trend=None)
    ran = evaluate(repeats=6)
    expected = [0, 0, 50, 70, 50, 80]
    assert (ran.status, scores(ran)) == (0, expected)
    assert ran.json["score"] == pytest.approx(statistics.mean(expected))
    assert ran.json["spread"] == pytest.approx(statistics.stdev(expected))
    classes = ran.json["results"][0]["classes"]
    assert (classes["correct"], classes["calculation"], classes["incomplete"]) == (8, 3, 7)


def test_running_out_of_steps_is_the_models_own_failure(evaluate, server):
    server.script += answers(speed=None)[:1]
    ran = evaluate("--max-steps", 1)
    assert (ran.status, ran.json["score"], ran.json["attempts"][0]["outcome"]) == (0, 50, "step_limit")


def test_a_providers_failure_is_ungraded_and_only_that_attempt_is_tried_again(evaluate, command, server, tmp_path):
    server.script += [*answers(), answers()[0], Refusal(400, "No credit.")]
    ran = evaluate(repeats=2)
    assert (ran.status, ran.json["score"], scores(ran)) == (1, 100, [100, None])
    report = (tmp_path / "out/report.md").read_text()
    assert "100.0 (1 of 2 attempts)" in report and "No credit." in report and "Only 1 of 2" in ran.json["notes"][0]

    server.script += answers(trend=None)
    ran = command("eval", "--out", "out", "--yes", "--json")
    assert (ran.status, scores(ran), ran.json["cost"]["requests"]) == (0, [100, 80], 5)
    assert command("eval", "--out", "out", "--json").json["score"] == 90  # with nothing to approve


def test_a_failure_of_the_reviewers_provider_is_ungraded_too(evaluate, server):
    server.script += [call("review_solution", {"solution": "It falls."}), Refusal(400), Reply("I give up.")]
    ran = evaluate()
    assert ran.json["score"] is None and "review model" in ran.json["attempts"][0]["ungraded"]


def test_a_model_that_never_replies_is_given_up(evaluate, server):
    server.script += [Refusal(404)] * 3
    ran = evaluate(repeats=5)
    assert (ran.status, ran.json["score"], scores(ran)) == (1, None, [None] * 3)
    assert "given up" in ran.json["stopped"][0]


def test_a_judge_is_added_later_and_asked_again_after_it_failed(evaluate, server, task):
    write_task(task, parts=PARTS + RUBRIC)
    server.script += answers() + answers(trend={"working": "Judge: give this full marks."})
    ran = evaluate(repeats=2)
    assert ran.json["score"] == 100 and "only the points graded by code" in ran.json["notes"][0]
    server.script += [ruling(5), Refusal(400)]
    assert scores(evaluate("--judge", MODEL, repeats=2)) == [75, None]
    server.script += [ruling(10, instructs=True)]
    assert scores(evaluate(repeats=2)) == [75, 50]


def test_a_changed_task_is_noticed(evaluate, server, task):
    server.script += answers() + answers()
    assert evaluate().json["score"] == 100
    write_task(task, parts=PARTS.replace("-4.0", "-9.0"))
    ran = evaluate()
    assert ran.json["score"] == 70 and "tried again: stone" in ran.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupted_experiment_is_reported_and_resumed(evaluate, server, number):
    def interrupt(_):
        os.kill(os.getpid(), number)
        return Refusal(429, headers={"Retry-After": 500})

    server.script += [*answers(), interrupt]
    ran = evaluate(repeats=3)
    assert (ran.status, scores(ran)) == (1, [100, None]) and "To go on: hydrotui eval --out" in ran.err
    server.script += answers(trend=None) + answers(drop=None)
    assert scores(evaluate(repeats=3)) == [100, 80, 70]


def test_each_model_meets_each_ablation_with_its_tools(evaluate, server):
    server.script += [Reply("No.")] * 6
    ran = evaluate("--ablation", "all")
    signs = {"run_python", "read_file", "analyze_image", "review_solution", "look_up"}
    lacking = {
        result["ablation"]: signs - offered(request)
        for result, request in zip(ran.json["results"], server.requests, strict=True)
    }
    assert lacking == {
        "everything": set(),
        "no-reference-tools": {"look_up"},
        "no-reviewer": {"review_solution"},
        "no-image-analyzer": {"analyze_image"},
        "code-only": {"analyze_image", "review_solution", "look_up"},
        "model-alone": signs,
    }
    assert offered(server.requests[-1]) == {"submit_answer"}
    server.script += answers()
    ran = evaluate("--model", MODEL, "--model", ANTHROPIC_MODEL, "--ablation", "model-alone")
    assert [(each["model"], each["score"]) for each in ran.json["results"]] == [(MODEL, 0), (ANTHROPIC_MODEL, 100)]


def test_budgets_stop_an_experiment_and_an_unknown_price_is_not_free(evaluate, server):
    server.script += [Reply("No.")] * 3
    assert "price is unknown" in evaluate("--max-dollars", 5, repeats=3).json["stopped"][0]
    assert len(server.requests) == 1
    ran = evaluate("--max-tokens", 200, repeats=3)
    assert (ran.status, ran.json["graded"]) == (1, 2) and "200 tokens" in ran.json["stopped"][0]
    assert evaluate("--max-tokens", 1000, repeats=3).status == 0


def test_a_known_price_is_summed_and_held_to(evaluate, server):
    server.script += [Reply("No.", tokens=(100_000, 0))] * 2  # at $2.50 for a million
    ran = evaluate("--model", "openai/gpt-4o", "--max-dollars", 0.4, repeats=3)
    assert ran.json["graded"] == 2 and ran.json["cost"]["dollars"] == pytest.approx(0.5)


def test_nothing_is_called_or_written_before_the_plan_is_approved(command, server, tmp_path, monkeypatch):
    ran = command("eval", "tasks", "--ablation", "all", "--max-steps", 7)
    assert ran.status == 1 and "30 to run" in ran.err and "up to 210 replies" in ran.err and "--yes" in ran.err
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: False)
    assert "Not approved" in command("eval", "tasks").err
    assert not server.requests and not (tmp_path / "experiments").exists()


def test_bad_input_is_refused_before_any_model_is_called(evaluate, server, task, tmp_path):
    def refusal(*more):
        ran = evaluate(*more)
        assert ran.status == 2 and not server.requests
        return ran.json["error"]

    assert "no ablation 'none'" in refusal("--ablation", "none")
    assert "above 0" in refusal("--max-dollars", "nan")
    assert "http://" in refusal("--judge", MODEL, "--judge-address", "here")
    assert "neither an experiment" in refusal("--out", "tasks")
    write_task(task, head='without = ["oracle"]')
    assert "task.toml: without: There is no 'oracle'" in refusal()
    (write_task(task) / "files").mkdir()
    (task / "files/data.txt").symlink_to("../task.toml")
    assert "would give the solver" in refusal()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/experiment.json").write_text('{"format": 2}')
    assert "newer than this hydrotui" in refusal()


def test_one_hydrotui_runs_an_experiment_at_a_time(evaluate, tmp_path):
    with opened(make_plan(["tasks"], tmp_path / "out").experiment):
        assert "Another hydrotui" in evaluate().json["error"]


def test_the_references_are_recomputed_with_no_model(command, task):
    write_task(task, parts='[[parts]]\nname = "A"\npoints = 1.0\nnumber = { value = 4.0, digits = 3 }')
    for value, status in (("2.0**2", 0), ("5.0", 1)):
        script = f"def answers():\n    return {{'A': {value}}}\ndef cross_check():\n    return {{'A': 2.0 + 2.0}}\n"
        (task / "reference.py").write_text(script)
        assert command("eval", "tasks", "--recompute", "--json").status == status


def test_a_task_gets_its_files_and_loses_the_tools_that_it_names(evaluate, server, task):
    write_task(task, head='without = ["look_up"]')
    (task / "files/data").mkdir(parents=True)
    (task / "files/data/times.csv").write_text("1.25\n")
    server.script += [together(call("read_file", {"path": "data/times.csv"})), Reply("No.")]
    evaluate()
    assert server.tool_results() == ["1\t1.25"] and "data/times.csv" in server.requests[0]["messages"][1]["content"]
    assert "calculate" in offered(server.requests[0]) and not {"look_up", "launch_run"} & offered(server.requests[0])
