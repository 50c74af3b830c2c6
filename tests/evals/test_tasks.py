"""Reading a user's tasks, and recomputing their references."""

import re
from pathlib import Path

import pytest

from evals.written import HEAD, ORBIT, write_task
from hydrotui.evals.recompute import recompute
from hydrotui.evals.task import read_tasks
from hydrotui_engine.errors import InputError

PART = '[[parts]]\nname = "A"\npoints = 1\n'
CHOICE = PART + 'choice = { answer = "Ångström" }\n'
SCRIPT = """
def answers():
    print("chatter")
    return {"A": 7.5, "B": "-G*M*m/r/2", "C": "speeds up"}
def cross_check():
    return {"A": 7.45, "B": lambda G, M, m, r: G * M * m * (0.5 / r - 1 / r), "C": "Speeds up"}
"""


def refusal(*paths):
    with pytest.raises(InputError) as caught:
        read_tasks(paths)
    return str(caught.value)


@pytest.mark.parametrize(
    ("parts", "told"),
    [
        ("", "parts is missing"),
        ("parts = [1]", "parts[1] = 1: it must be a table"),
        ("[[parts]\n", "line 6: not valid TOML"),
        ('without = ["refrence"]\n' + CHOICE, "without: There is no 'refrence'"),
        (CHOICE * 2, "2 are named 'A'"),
        (PART, "parts['A']: points need a number"),
        (CHOICE.replace("points = 1", ""), "parts['A']: give the points"),
        (CHOICE.replace("1", "nan"), "parts['A'].points = nan"),
        (CHOICE + "number = { value = 1, digits = 2 }", "only one of number, formula and choice"),
        (CHOICE + 'rubric = [{ points = 1, criterion = " " }]', "parts['A'].rubric[1].criterion = ' ': it is empty"),
        (PART + "number = { value = 1 }", "parts['A'].number: give exactly one of"),
        (PART + 'number = { value = "one", digits = 2 }', "parts['A'].number.value = 'one'"),
        (PART + "number = { value = 1, relativ = 0.1 }", "number.relativ: unknown key. Did you mean relative?"),
        (PART + "number = { value = 1, relative = 5 }", "number.relative = 5"),
        (PART + "number = { value = 0, digits = 3 }", "zero needs an absolute"),
        (PART + 'number = { value = 20, unit = "°C", relative = 0.1 }', "give an absolute"),
        (PART + 'number = { value = 1, unit = "furlongz", digits = 2 }', "number.unit = 'furlongz': There is no unit"),
        (PART + 'formula = { expression = "x.__class__" }', "formula.expression = 'x.__class__': Cannot read"),
        (PART + 'formula = { expression = "x*y", ranges = { x = [1, 2] } }', "give ranges for y"),
        (PART + 'formula = { expression = "x", ranges = { x = [2, 1] } }', "formula.ranges.x = [2, 1]"),
        (PART + 'formula = { expression = "1/(x - x)", ranges = { x = [1, 2] } }', "expression has no finite value"),
        (PART + 'choice = { answer = "c", options = ["a", "b"] }', "not among the options"),
    ],
)
def test_a_malformed_task_is_refused_with_its_file_and_field(tmp_path, parts, told):
    text = refusal(write_task(tmp_path, parts))
    assert text.startswith(str(tmp_path / "task.toml"))
    assert told in text


def test_all_faults_are_told_at_once(tmp_path):
    write_task(tmp_path / "a", CHOICE.replace("1", "-1"), head=HEAD.replace("olympiad", "quiz"))
    (tmp_path / "a/problem.md").write_text("![](lost.png)")
    (write_task(tmp_path / "b", CHOICE) / "task.toml").unlink()
    (write_task(tmp_path / "c", CHOICE) / "problem.md").unlink()
    write_task(tmp_path / "d", CHOICE, head="format = 2\n")
    lines = refusal(tmp_path, tmp_path / "e").splitlines()
    told = ["e does not exist", "lost.png", "kind = 'quiz'", "points = -1", "b/task.toml", "c/problem.md", "newer"]
    assert all(words in line for words, line in zip(told, lines, strict=True)), lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(tmp_path, encoding):
    for name, text in {"task.toml": HEAD + CHOICE, "problem.md": "Name the unit Å.\n"}.items():
        (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    (task,) = read_tasks([tmp_path / "task.toml"])
    assert (task.parts[0].choice.answer, task.problem.text) == ("Ångström", "Name the unit Å.\n")


def test_tasks_are_found_once_and_named_apart(tmp_path):
    first, second = (write_task(tmp_path / year / "T1", CHOICE) for year in ("2024", "2025"))
    (tmp_path / "2024/loop").symlink_to(tmp_path)
    assert [task.name for task in read_tasks([tmp_path, first])] == ["2024/T1", "2025/T1"]
    assert "would both be called T1" in refusal(first, second)
    (tmp_path / "empty").mkdir()
    assert "holds no task" in refusal(tmp_path / "empty")


def test_the_fingerprint_follows_what_matters(tmp_path):
    def fingerprint(parts):
        return read_tasks([write_task(tmp_path, parts)])[0].fingerprint

    first = fingerprint(CHOICE)
    assert fingerprint(CHOICE + "# a comment") == first != fingerprint(CHOICE.replace("1", "2"))
    (tmp_path / "files").mkdir()
    (tmp_path / "files/data.csv").write_text("1,2")
    assert fingerprint(CHOICE) != first


def test_the_manuals_examples_load_and_recompute(tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/writing-tasks.md").read_text(encoding="utf-8")
    keys, olympiad = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    (script,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    write_task(tmp_path / "a", keys, head="", script=script)
    write_task(tmp_path / "b", olympiad)
    results = [recompute(task) for task in read_tasks([tmp_path])]
    assert [(each.status, each.faults) for each in results] == [
        ("agrees", ()),
        ("not recomputed", ("It has no reference.py.",)),
    ]


def test_recomputing_names_each_difference(tmp_path):
    script = SCRIPT.replace('"A": 7.5', '"A": 7.6, "Z": 1').replace("7.45", "7.4").replace("0.5 /", "0.51 /")
    script = script.replace(', "C": "Speeds up"', "").replace('"speeds up"', '"slows down"')
    result = recompute(read_tasks([write_task(tmp_path, ORBIT, script=script)])[0])
    told = ["Z: answers()", "C: answers() gives 'slows", "B: cross_check()", "C: cross_check() gives no", "A: the two"]
    assert result.status == "differs"
    assert all(fault.startswith(words) for words, fault in zip(told, result.faults, strict=True)), result.faults


@pytest.mark.parametrize(
    ("script", "seconds", "status", "told"),
    [
        ("answers = cross_check = lambda: {'A': float('nan')}", None, "differs", "gives nan"),
        ("def answers():\n    return 1 / 0", None, "failed", "answers(), line 2: ZeroDivisionError"),
        ("import os\nos._exit(0)", None, "failed", "no result"),
        ("import time\ntime.sleep(600)", 0.2, "failed", "ran for more than 0.2 s"),
    ],
)
def test_a_broken_script_never_agrees(tmp_path, script, seconds, status, told):
    (task,) = read_tasks([write_task(tmp_path, PART + "number = { value = 1, digits = 2 }", script=script)])
    result = recompute(task, seconds=seconds)
    assert result.status == status
    assert told in result.faults[0]
