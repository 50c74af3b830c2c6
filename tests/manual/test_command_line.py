"""What docs/reference/commands.md promises of every command."""

import json
import shutil
import subprocess
import sys

import pytest
from reference_pages.commands import commands

from hydrotui.cli import main
from manual.pages import ROOT

COMMANDS = dict(commands())


@pytest.fixture
def hydrotui(monkeypatch, capsys, tmp_path):
    def run(line):
        monkeypatch.setattr(sys, "argv", line.split())
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.main.get_command", lambda app: COMMANDS["hydrotui"])  # built once
    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_help_is_whole_and_a_mistake_is_one_json_document(hydrotui, name):
    status, out, _ = hydrotui(f"{name} -h")
    assert status == 0 and not any(line.endswith("...") for line in out.partition("Commands:")[2].splitlines())
    assert all(each.help for each in COMMANDS[name].params)
    assert ("--json" in out) != (name in ("hydrotui mcp", "hydrotui nuclei", "hydrotui skill"))
    status, out, err = hydrotui(f"{name} --no-such-option --json")
    assert status == 2 and "--no-such-option" in err and "--no-such-option" in json.loads(out)["error"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run study.toml", "--out"),
        ("results", "DIR"),
        ("verify --backend opencl", "opencl"),
        ("results nowhere", "does not exist"),
        ("--max-steps 3 nuclei list", "Options go after the command"),
    ],
)
def test_bad_input_names_its_cause_once(hydrotui, line, cause):
    status, out, _ = hydrotui(f"hydrotui {line} --json")
    assert status == 2 and cause in json.loads(out)["error"]
    assert hydrotui(f"hydrotui {line}")[:2] == (2, "")


def test_a_folder_in_place_of_its_study_gets_a_hint(hydrotui, tmp_path):
    (tmp_path / "oxygen").mkdir()
    assert "Check the path." in hydrotui("hydrotui check oxygen")[2]
    (tmp_path / "oxygen/study.toml").touch()
    assert "Did you mean oxygen/study.toml?" in hydrotui("hydrotui run oxygen --out oxygen")[2]


def test_a_session_is_replayed_by_the_name_under_which_it_is_listed(hydrotui, require):
    require(shutil.which("git"), "git is not installed")
    subprocess.run(["git", "clone", "-q", ROOT / "sessions/oxygen-commands.bundle", "sessions/mine"], check=True)
    assert "mine" in hydrotui("hydrotui sessions")[1]
    status, out, _ = hydrotui("hydrotui replay mine --json")
    assert status == 0 and json.loads(out)["events"]
