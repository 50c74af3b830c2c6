"""A report or an export replaces only what hydrotui wrote and nobody has changed."""

import pytest

from hydrotui_engine.errors import InputError
from hydrotui_engine.studies.output.destination import Destination


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(folder, name, text, *, ours=False):
    destination = Destination(folder, ours=ours)
    destination.require([name])
    with destination.write(name) as partial:
        partial.write_text(text)
    return destination


@pytest.mark.slow
def test_a_report_leaves_the_users_text_and_figures_alone(folder, hydrotui, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/summary.pdf").write_text("my figure")
    (tmp_path / "report.md").write_text("my paper")
    before = contents(tmp_path)
    status, answer = hydrotui("report", folder, "--out", tmp_path)
    assert status == 2
    assert all(word in str(answer) for word in ("figures/summary.pdf", "report.md", "--out"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ours", [False, True])
def test_our_file_is_replaced_until_the_user_edits_it(tmp_path, ours):
    write(tmp_path, "a/t.csv", "one", ours=ours)
    write(tmp_path, "a/t.csv", "two", ours=ours)
    assert (tmp_path / "a/t.csv").read_text() == "two"
    (tmp_path / "a/t.csv").write_text("one")  # as git would restore it
    write(tmp_path, "a/t.csv", "three", ours=ours)
    (tmp_path / "a/t.csv").write_text("three, edited")
    with pytest.raises(InputError, match=r"a/t\.csv"):
        write(tmp_path, "a/t.csv", "four", ours=ours)
    assert (tmp_path / "a/t.csv").read_text() == "three, edited"


def test_files_from_before_the_manifest_are_backed_up_once(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(f"old {name}")
    for name in ("a.csv", "b.csv"):
        assert "backup-" in write(tmp_path, name, "new", ours=True).notes[0]
        assert not write(tmp_path, name, "newer", ours=True).notes
        assert [path.read_text() for path in tmp_path.glob(f"backup-*/{name}")] == [f"old {name}"]


def test_a_link_is_the_users(tmp_path):
    (tmp_path / "t.csv").symlink_to("elsewhere")
    with pytest.raises(InputError, match=r"t\.csv"):
        write(tmp_path, "t.csv", "new", ours=True)
