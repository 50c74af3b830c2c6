import subprocess

import pytest
from textual.events import Key

from hydrotui.sessions.events import StudyChanged
from hydrotui.sessions.session import Session
from hydrotui.tui.panel import StudyFile
from hydrotui.tui.panel.files import DRAFT
from hydrotui.tui.panel.study_text import line_of, merged
from hydrotui_engine.errors import InputError
from hydrotui_engine.studies import edit_study
from tui.panel_driving import showing

STUDY = """\
events = 10
seed = 1

[collision]
projectile = "O"
target = "O"
sqrt_s = 5360
centrality = [0, 5]

[hydro]
dimensions = 2
shear = { minimum = 0.12 }
"""


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    session = Session(tmp_path)
    session.keep_users_edits()
    yield session
    session.close()


def editing(session):
    return showing(session.last(StudyChanged), size=(100, 30), study=StudyFile(session))


def agent_sets(session, app, **changes):
    edit_study(session.study_path, changes).apply()
    session.record_study("call")
    app.feed(session.last(StudyChanged))


@pytest.mark.slow
async def test_a_fault_is_shown_at_its_key_and_a_good_text_is_saved_as_the_users(opened):
    async with editing(opened) as app:
        await app.press("7")
        await app.shows("✓ 10 events: about")
        await app.press("enter")
        for key in (Key("down", None), Key("x", "x"), Key("ctrl+s", None)):  # in one burst, as over a slow line
            app.post_message(key)
        await app.shows("✗ line 2: xseed: unknown key", "Not saved", "study*")
        assert opened.study_text() == STUDY
        await app.press("backspace", "up", "end", "0", "ctrl+s")
        assert "study*" not in await app.shows("Saved as your own edit", "✓ 100 events: about")
        await app.press("escape", "1")
        await app.shows("A run first climbs")
    assert opened.study_text() == opened.last(StudyChanged).text == STUDY.replace("= 10", "= 100")
    log = subprocess.run(["git", "-C", opened.folder, "log", "-1", "--format=%s"], capture_output=True, text=True)
    assert "the user's own edits" in log.stdout
    assert not (opened.folder / DRAFT).exists()


@pytest.mark.slow
async def test_neither_the_agents_edit_nor_unsaved_text_is_lost(opened):
    async with editing(opened) as app:
        await app.press("7")
        await app.shows("seed = 1")
        agent_sets(opened, app, seed=2)
        await app.shows("seed = 2")
        await app.press("enter", "end", "0")
        agent_sets(opened, app, seed=3)
        await app.shows("events = 100", "The file has changed meanwhile")
    async with editing(opened) as app:
        await app.shows("study*")
        await app.press("7")
        await app.shows("events = 100", "left unsaved")
        await app.press("ctrl+s")
        await app.shows("Both edits are here", "events = 100", "seed = 3")
        agent_sets(opened, app, events=7)
        await app.press("ctrl+s")
        await app.shows("Choose between", "<<<<<<< yours 2 events = 100 3 ======= 4 events = 7")
        await app.press("ctrl+r")
        assert "events = 100" not in await app.shows("Back to the file's text")
        await app.press("enter", "ctrl+z")
        await app.shows("events = 100", "events = 7")
    assert opened.study_text() == STUDY.replace("= 10", "= 7").replace("seed = 1", "seed = 3")


@pytest.mark.parametrize("content", ['{"format": 2}', "{", "[]"])
def test_a_draft_that_cannot_be_read_is_refused_and_left(opened, content):
    (opened.folder / DRAFT).write_text(content)
    with pytest.raises(InputError, match=r"newer than this hydrotui|cannot be read"):
        StudyFile(opened).keep(None)
    assert (opened.folder / DRAFT).read_text() == content


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("0.12", "-1", 11),
        ("sqrt_s = 5360", "sqrt_s = ", 6),
        ("sqrt_s = 5360", "sqrts = 5360", 6),
        ("[0, 5]", '[0, "a"]', 7),
        ("0.12 }", "0.12 }\n[variants.a]\n[variants.b]\nhydro.step = -1", 14),
    ],
)
def test_the_real_checks_faults_are_traced_to_their_lines(opened, old, new, line):
    text = STUDY.replace(old, new)
    assert {line_of(fault, text) for fault in StudyFile(opened).check(text).faults} == {line}


@pytest.mark.parametrize(
    ("ours", "theirs", "both"),
    [("xabc", "abcy", "xabcy"), ("Abc", "aBc", "ABc"), ("bc", "abC", "bC"), ("aBc", "aBc", "aBc"), ("ac", "aBc", None)],
)
def test_two_edits_merge_unless_they_meet(ours, theirs, both):
    text, clash = merged(*("\n".join(each) for each in ("abc", ours, theirs)))
    assert clash == (both is None)
    assert "B" in text if clash else text.split() == list(both)
