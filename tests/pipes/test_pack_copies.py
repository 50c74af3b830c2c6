"""A user's copy of a shipped pack outlives the private modules that its pipe imported."""

import json
import shlex
import subprocess

import pytest
from typer.testing import CliRunner

from hydrotui.cli import app
from hydrotui.packs import copy_pack, shipped_folder


@pytest.mark.slow
def test_a_pipe_that_imports_a_module_which_is_gone_is_told_how_to_upgrade(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path / "my data"))
    copy = tmp_path / "my data/packs/smash"
    copy_pack(shipped_folder("smash"), copy)
    (copy / "pipe.py").write_text("from hydrotui_engine.studies.files import whole_file\n")
    (copy / "extract.py").write_text("# refined\n")
    (tmp_path / "study.toml").write_text("events = 1\n")

    words = ["skill", "pipe", "smash", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), "--json"]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    (note,) = json.loads(result.stdout)["notes"]
    assert result.exit_code == 1 and "imports from hydrotui_engine.studies.files" in note

    subprocess.run(shlex.split(note[note.index(": cp ") + 2 :]), check=True)
    assert (copy / "pipe.py").read_bytes() == (shipped_folder("smash") / "pipe.py").read_bytes()
    assert (copy / "extract.py").read_text() == "# refined\n"
