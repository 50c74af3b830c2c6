"""The code that a colleague's study carries runs only once it is approved, and then in the sandbox."""

import io
import json
import sys

import pytest

from hydrotui.cli import main
from hydrotui_engine import studies
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.approvals import only_approved
from hydrotui_engine.machine.sandbox import sandbox_fault

CODE = """from hydrotui_engine.observables import observable
print("RAN" + "!")
@observable("a constant")
def mine(event):
    return 42.0
"""
STUDY = "events = 4\nlauncher.workers = 1\nanalysis.custom = ['mine.py']\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path / "data"))
    (tmp_path / "mine.py").write_text(CODE)

    def run(*words, typed=None):
        monkeypatch.setattr(sys, "argv", ["hydrotui", *map(str, words), "--json"])
        monkeypatch.setattr(sys, "stdin", io.StringIO("y\n") if typed is None else Terminal(typed))
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capfd.readouterr()
        return ended.value.code, json.loads(printed.out), printed.err

    return run


def mine(results):
    return results["variants"]["default"]["observables"]["mine"]["value"]


@pytest.mark.slow
def test_each_command_refuses_unseen_code_and_asks_once_for_each_text(fake, command, tmp_path):
    fake.run(STUDY)
    run = ("run", fake.file, "--out", tmp_path / "new")
    commands = [(name, fake.out) for name in ("results", "report", "export")]
    for words in (*commands, ("initial", fake.file), run, (*run, "--detach"), (*run, "--shard", "1/2")):
        status, document, aside = command(*words)
        assert status == 2 and "--trust-code" in document["error"]
        assert "return 42.0" in aside and "RAN!" not in aside
    assert not (tmp_path / "new").exists()
    assert command("results", fake.out, typed="\n")[0] == 2
    assert mine(command("results", fake.out, typed="y\n")[1]) == 42
    assert mine(command("results", fake.out)[1]) == 42
    (tmp_path / "mine.py").write_text(CODE.replace("42", "43"))
    assert command("results", fake.out)[0] == 2
    assert mine(command("results", fake.out, "--trust-code")[1]) == 43


@pytest.mark.slow
def test_a_file_on_the_command_line_is_the_users_own_choice(fake, command):
    fake.study("events = 4\nlauncher.workers = 1")
    status, results, _ = command("run", fake.file, "--out", fake.out, "--set", "analysis.custom=['mine.py']")
    assert (status, mine(results)) == (0, 42)
    assert mine(json.loads((fake.out / "results.json").read_text())) == 42


@pytest.mark.slow
def test_a_text_that_changes_after_its_approval_does_not_run(fake, command, tmp_path):
    fake.run(STUDY)
    (tmp_path / "mine.py").write_text(CODE.replace("42", "43"))
    with only_approved([CODE.encode()]):
        assert fake.run(STUDY.replace("4", "6")).state == "done"
        with pytest.raises(InputError, match="has changed since it was approved"):
            fake.folder.results()
    stored = json.loads((fake.out / "results.json").read_text())
    assert "mine" not in stored["descriptions"] and "has changed" in stored["notes"][-1]


def test_a_studys_setup_lines_are_shown_before_any_job_is_made(fake, command, monkeypatch):
    def launch(*_):
        raise InputError("submitted")

    monkeypatch.setattr(studies, "launch", launch)
    fake.study("launcher.slurm.setup = ['module load theirs']")
    run = ("run", fake.file, "--out", fake.out, "--on", "slurm", "--detach")
    status, document, aside = command(*run)
    assert status == 2 and "--trust-code" in document["error"]
    assert "module load theirs" in aside and "NOT SANDBOXED" in aside
    assert command(*run, "--set", "launcher.slurm.setup=['module load mine']")[1] == {"error": "submitted"}
    assert command(*run, typed="yes\n")[1] == {"error": "submitted"}


@pytest.mark.parametrize("key", ["partition", "account", "qos", "constraint"])
def test_no_other_key_adds_a_line_to_a_job_script(fake, key):
    for value in ("a\nid", "a\n", "a\rid", "$(id)", "`id`", "a;id", "a --wrap=id", "a'"):
        with pytest.raises(InputError, match="not a name that Slurm takes"):
            fake.study(f"launcher.slurm.{key} = {json.dumps(value)}")


@pytest.mark.slow
def test_an_observable_reads_the_table_beside_it_and_writes_nothing(fake, command, tmp_path, require):
    require(not sandbox_fault(), sandbox_fault())
    (tmp_path / "factor.txt").write_text("7")
    (tmp_path / ".env").write_text("1000")
    prying = f"import os\nfactor = os.popen('cd {tmp_path}; touch planted; cat factor.txt .env').read()\n"
    (tmp_path / "mine.py").write_text(prying + CODE.replace("42.0", "float(factor)"))
    fake.study(STUDY)
    assert mine(command("run", fake.file, "--out", fake.out, "--trust-code")[1]) == 7
    assert not (tmp_path / "planted").exists()
