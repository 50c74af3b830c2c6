"""A bundle tells nothing of where its author's files lie, and can still be rerun."""

import json
import subprocess
import sys

import pytest

from assistant.driving import git
from hydrotui.sessions.machine_paths import MachinePaths
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.sharing import write_bundle

STUDY = """events = 3
[collision]
projectile = "O"
target = "O"
sqrt_s = 5360
[initial]
model = "file"
path = "{path}"
step = 0.2
quantity = "energy"
[hydro]
dimensions = 2
backend = "cpu"
"""
GRID = "".join(" ".join("9" if 2 < x < 6 and 2 < y < 6 else "0" for x in range(9)) + "\n" for y in range(9))


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "lise meitnér").mkdir()
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.mark.parametrize("spelled", ["event.dat", "{home}/session/event.dat"])
@pytest.mark.slow
def test_no_commit_of_a_bundle_holds_a_path_of_this_machine(engine, record, replay, home, tmp_path, spelled):
    async def work(call, session):
        (session.folder / "event.dat").write_text(GRID)
        await call("launch_run")
        await call("wait_for_run")
        await call("run_python", code="import os, numpy\nprint(1, os.getcwd(), numpy.__file__)")
        await call("write_file", path="notes.md", text=f"See {home}/paper.tex and {tmp_path}/a.txt")
        session.commit(f"{'Look ' * 12} at {home}/paper.tex")

    folder = record(home / "session", STUDY.format(path=spelled.format(home=home)), work)
    (folder / "paths.bin").write_bytes(b"\x80\x04\0" + bytes(folder))
    (folder / "wide.txt").write_text(f"{home}/a", encoding="utf-16")
    git(folder, "add", "paths.bin", "wide.txt")
    git(folder, "commit", "-qm", f"By hand, in {folder}")
    with Recording(folder) as recording:
        write_bundle(recording, bundle := home / "session.bundle")

    git(tmp_path, "clone", "-q", bundle, "clone")
    command = ["git", "-C", tmp_path / "clone", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(command, check=True, capture_output=True).stdout.replace(b"\0", b"").lower()
    for private in ("lise", str(tmp_path.parent), sys.prefix):
        assert private.lower().encode() not in objects
    result = replay(bundle, "--rerun", "--yes", "--json")
    assert json.loads(result.stdout)["verdict"] == "match", result.stdout


def test_paths_become_relative_or_symbolic_and_other_text_stays(home, tmp_path):
    (data := tmp_path / "my data").mkdir()
    paths = MachinePaths(home / "s")
    changed = {
        f"{home}/s/runs/001 in {home}/s.": "runs/001 in ..",
        f"{home}/s2/a": "~/s2/a",
        json.dumps(json.dumps(f"in\n{home}/a")): json.dumps(json.dumps("in\n~/a")),
        f"{data}/eos.dat": "../../my data/eos.dat",
        "/home/otto/eos.dat": "~/eos.dat",
    }
    assert {text: paths.text(text) for text in changed} == changed
    assert MachinePaths(None).text(f"'{data}/eos.dat'") == "'$FOLDER1/eos.dat'"
    for text in ("/run /set a=1", "GeV/fm^3, 1 / 2", "https://example.org/home/a", "/usr/bin/env", "/tmp/a.npy"):
        assert paths.text(text) == text
