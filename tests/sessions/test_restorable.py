"""The file tools replace nothing that /undo could not bring back."""

import pytest

from assistant.driving import git
from assistant.workbench import Workbench
from hydrotui.sessions import events, written
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.sharing import write_bundle
from hydrotui.sessions.undo import undo
from hydrotui_engine.errors import InputError

MINE = "mine\r\n"


@pytest.fixture
def bench(session):
    session.commit("Start")
    return Workbench(session)


async def refuses_both(bench, name, path, cause):
    before = path.read_bytes()
    assert cause in await bench.fails("write_file", path=name, text="new")
    assert cause in await bench.fails("edit_file", path=name, old="mine", new="new")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "rest", "cause"),
    [("big.csv", "1,2\n" * 750_000, "over 2 MB"), ("a.cfg", "sk-" + "a1" * 15, "API key"), ("code/a.c", "", "another")],
    ids=["large", "key", "nested repository"],
)
@pytest.mark.slow
async def test_a_file_that_git_does_not_take_is_not_replaced(bench, name, rest, cause):
    (bench.folder / "code").mkdir()
    git(bench.folder / "code", "init", "-q")
    await refuses_both(bench, name, bench.make(name, MINE + rest), cause)


async def test_a_readable_file_outside_is_not_edited(bench, tmp_path, monkeypatch):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.txt").write_text(MINE)
    (tmp_path / "settings.toml").write_text(f"[files]\nreadable = ['{notes}']\n")
    monkeypatch.setenv("HYDROTUI_CONFIG", str(tmp_path / "settings.toml"))
    await refuses_both(bench, str(notes / "a.txt"), notes / "a.txt", "outside the workspace")


async def test_without_git_only_the_models_own_text_is_replaced(bench, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    await refuses_both(bench, "a.txt", bench.make("a.txt", MINE), "git")
    for text in ("one", "two"):
        await bench.does("write_file", path="b.txt", text=text)
    assert (bench.folder / "b.txt").read_text() == "two"


@pytest.mark.parametrize("name", ["ignored.log", ".hidden", "run.py", "z.txt"])
@pytest.mark.slow
async def test_undo_brings_back_the_users_file_byte_for_byte(bench, name, monkeypatch):
    """`run.py` was run earlier in the turn, and `z.txt` comes after more edited files than one commit takes."""
    session = bench.session
    bench.make(".gitignore", "*.log\n")
    bench.make(".gitattributes", "* text\n")
    bench.make("a.txt", "first")
    session.commit("Keep", paths=["a.txt"])
    bench.make("a.txt", "second")
    monkeypatch.setattr(written, "MAX_FILES", 1)
    (path := bench.folder / name).write_bytes(MINE.encode())

    session.record(events.UserMessage(text="Replace it"))
    if name == "run.py":
        session.record(events.FilesWritten(call_id="run", paths=(name,), existed=(name,)))
    await bench.does("write_file", path=name, text="new")
    session.record(events.TurnEnded(outcome="done"))
    session.commit("Replace it")
    undo(session)
    assert path.read_bytes() == MINE.encode()


def test_a_bundle_replaces_an_earlier_export_but_not_the_users_own_bundle(bench, tmp_path):
    git(tmp_path, "init", "-q", "thesis")
    git(tmp_path / "thesis", "commit", "-q", "--allow-empty", "-m", "Mine")
    git(tmp_path / "thesis", "bundle", "create", "../backup.bundle", "HEAD")
    with Recording(bench.folder) as recording:
        for _ in range(2):
            write_bundle(recording, tmp_path / "session.bundle")
        with pytest.raises(InputError, match="no earlier export"):
            write_bundle(recording, tmp_path / "backup.bundle")
