"""A script destroys no file of the user's, and their private files stay out of bundles."""

import contextlib
import os

import pytest

from assistant.driving import git
from assistant.workbench import Workbench
from hydrotui.sessions import backups, events
from hydrotui.sessions.session import Session
from hydrotui.sessions.undo import undo
from hydrotui_engine.machine import sandbox

sandboxed = pytest.mark.skipif(bool(sandbox.sandbox_fault()), reason="needs bubblewrap")


@pytest.fixture
def bench(session):
    session.commit("Start")
    return Workbench(session)


@contextlib.contextmanager
def turn(session):
    session.record(events.UserMessage(text="Do it"))
    yield
    session.record(events.TurnEnded(outcome="done"))
    session.commit("Do it")


def history(folder, name=".git"):
    return git(folder, f"--git-dir={name}", "log", "--all", "--patch", "--text")


@pytest.mark.parametrize("deed", ["echo new >", "rm"])
async def test_undo_restores_what_scripts_overwrote_or_removed(bench, deed):
    mine = {"mine.csv": "PRIVATE\n", "big.dat": "x" * 3_000_000, ".gitignore": "PRIVATE*\n", "a/.b/c": "PRIVATE\r\n"}
    for name, text in mine.items():
        (bench.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (bench.folder / name).write_bytes(text.encode())
    (bench.folder / "link").symlink_to("mine.csv")
    with turn(bench.session):
        await bench.does("run_bash", command="; ".join(["rm link", *(f"{deed} {name}" for name in mine)]))
        await bench.does("run_bash", command="echo newer > mine.csv")
    undo(bench.session)
    bench.session.commit("Close")
    assert {name: (bench.folder / name).read_bytes().decode() for name in mine} == mine
    assert os.readlink(bench.folder / "link") == "mine.csv"  # noqa: PTH115
    assert "PRIVATE" not in history(bench.folder)


@sandboxed
@pytest.mark.parametrize(("folder", "count"), [(".", 1), ("data", 1), ("data/deep", 30), (".", 250)])
async def test_what_is_not_copied_is_read_only(bench, monkeypatch, folder, count):
    monkeypatch.setattr(backups, "MAX_BYTES", 1000)
    (bench.folder / folder).mkdir(parents=True, exist_ok=True)
    files = [bench.make(f"{folder}/{number}.dat", "x" * 2000) for number in range(count)]
    attempts = f"echo new > {folder}/0.dat; rm -rf {folder}/*.dat data; mv data other; echo made > scripts/made"
    await bench.does("run_bash", command=attempts)
    assert {file.read_text() for file in files} == {"x" * 2000}
    assert (bench.folder / "scripts/made").exists()


async def test_without_a_sandbox_the_question_names_what_is_not_copied(bench, monkeypatch):
    monkeypatch.setattr(backups, "MAX_BYTES", 1000)
    monkeypatch.setattr(sandbox, "sandbox_fault", lambda: "bubblewrap is not installed")
    bench.make("big.dat", "x" * 2000)
    await bench.does("run_bash", command="true")
    assert "could NOT restore big.dat" in bench.session.last(events.ApprovalAsked).question


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", None], ids=["ignored", "excluded", "no repo"])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_file", {"path": "secret.txt", "text": "new"}),
        ("edit_file", {"path": "secret.txt", "old": "line", "new": "new"}),
        ("run_bash", {"command": "echo new >> secret.txt"}),
    ],
)
@pytest.mark.slow
async def test_an_ignored_file_stays_out_of_the_history_and_comes_back(tmp_path, rules, tool, arguments):
    (folder := tmp_path / "thesis").mkdir()
    if rules:
        git(folder, "init", "-q")
        git(folder, "commit", "-q", "--allow-empty", "-m", "Mine")
        (folder / ".git/info").mkdir(exist_ok=True)
    (folder / (rules or ".gitignore")).write_text("secret.txt\n")
    (secret := folder / "secret.txt").write_text("PRIVATE\nline\n")
    with contextlib.closing(Session(folder)) as session:
        session.commit("Start")
        for _ in range(2):
            with turn(session):
                await Workbench(session).does(tool, **arguments)
            assert "new" in secret.read_text()
            undo(session)
            assert secret.read_text() == "PRIVATE\nline\n"
    assert "PRIVATE" not in history(folder, ".hydrotui.git" if rules else ".git")
