import contextlib
import json
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from hydrotui.replay.player import MAX_WAIT, Player
from hydrotui.sessions import events
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.session import Session
from hydrotui.tui.replay import ReplayApp
from hydrotui_engine.errors import InputError

CUT_OFF = """
import sys
sys.modules.update(taichi=None, litellm=None)  # importing either now fails

def refuse(name, arguments):
    if name in ("socket.connect", "socket.getaddrinfo"):
        sys.exit(f"{name} {arguments}")

sys.addaudithook(refuse)
import hydrotui.tui.replay
from hydrotui.cli import main
main()
"""


@pytest.fixture
def session(tmp_path):
    """Ten minutes lie between its events, and its last line is torn."""
    call = events.ToolCall(id="1", name="run_bash", arguments=json.dumps({"command": "touch ran"}))
    steps = [
        events.UserMessage(text="first [pT] question"),
        events.ToolStarted(call=call, by="model"),
        events.ToolFinished(call_id="1", ok=True, summary="ran it", text="\x1b]0;title\x07 [GeV]"),
        events.ModelReply(model="some/model", text="An answer of 1.25", untraced=("1.25",)),
        events.TurnEnded(outcome="done"),
        events.UserMessage(text="second question"),
        events.ModelReply(model="some/model", text="The last word"),
    ]
    (folder := tmp_path / "session").mkdir()
    with contextlib.closing(Session(folder)) as session:
        for number, step in enumerate(steps):
            session.record(step.model_copy(update={"time": datetime.now(UTC) + timedelta(minutes=10 * number)}))
    with (folder / "journal.jsonl").open("a") as journal:
        journal.write('{"kind": "user_mess')
    return folder


def on_screen(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def test_off_a_terminal_it_prints_text_and_executes_and_changes_nothing(session, replay):
    before = {path: path.read_bytes() for path in session.rglob("*") if path.is_file()}
    with contextlib.closing(Session(session)):  # one that is open elsewhere can be watched
        result = replay(session)
    assert result.exit_code == 0
    for words in ("not verified here", "> first [pT] question", r"\x1b]0;title\x07 [GeV]", "Untraced", "The last word"):
        assert words in result.stdout
    assert "damaged at line 9" in result.stderr
    assert all(path.read_bytes() == content for path, content in before.items())
    assert not list(session.parent.rglob("ran"))
    assert json.loads(replay(session, "--json").stdout)["verified"] is False


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--yes"], "goes with --rerun"), (["--speed", "0"], "from 0.25 to 16"), (["--speed", "nan"], "from 0.25")],
)
def test_bad_options(session, replay, words, cause):
    with pytest.raises(InputError, match=cause):
        replay(session, *words)


def test_long_waits_are_shortened_and_seeking_shows_each_event_once(session):
    with Recording(session) as recording:
        player, shown = Player(recording.events), []
    for step in (2, 5, 1, 1, 3, 99):
        back, news = player.seek(step)
        shown = [*([] if back else shown), *news]
    assert shown == recording.events
    player.seek(2)
    assert (player.wait(), round(player.elapsed / 60)) == (MAX_WAIT, 10)
    player.change_speed(1)
    assert player.wait() == MAX_WAIT / 2


@pytest.mark.slow
async def test_keys_pause_step_seek_and_play(session):
    with Recording(session) as recording:
        app = ReplayApp(recording, paused=True)
        async with app.run_test(size=(80, 24)) as pilot:

            async def press(*keys):
                await pilot.press(*keys)
                await pilot.pause()
                return on_screen(app)

            screen = await press("right")
            for words in ("first [pT] question", "paused", "1/6", "as recorded, not verified here", "is damaged"):
                assert words in screen
            assert "An answer" not in screen
            assert "second question" in await press("]")
            screen = await press("left")
            assert "An answer" in screen
            assert "second question" not in screen
            assert "first [pT]" not in await press("home")
            assert "1/6" in await press(">")
            assert "[Run]" in await press("2")
            assert "[Chat]" in await press("f2")
            assert "16x" in await press("+", "+", "+", "+", "+")
            await press("space")
            while not app.player.ended:
                await pilot.pause(0.05)
            assert "The last word" in await press()
            await pilot.press("q")
    assert app.return_code == 0


@pytest.mark.parametrize(
    ("bundle", "label", "result"),
    [
        ("sessions/oxygen-shear.bundle", "wrote the replies through a loopback relay", "high minus rising"),
        ("tests/replay/shear-over-mcp.bundle", "drove it through hydrotui mcp", "high minus low"),  # of release 0.1.0
    ],
)
@pytest.mark.slow
def test_a_recording_plays_with_no_taichi_model_or_network(bundle, label, result, request, tmp_path):
    command = [sys.executable, "-c", CUT_OFF, "replay", shutil.copy(request.config.rootpath / bundle, tmp_path)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"a language model (Claude) {label}" in done.stdout
    assert f"{result}, on the same events" in done.stdout


@pytest.mark.parametrize("name", ["oxygen-commands", "oxygen-shear"])
@pytest.mark.slow
async def test_the_shipped_recordings_are_small_labelled_and_name_no_machine(shipped, name):
    path = Path(shipped[name])
    with Recording(path) as recording:
        kinds = {type(event) for event in recording.events}
        assert {events.RunFilmed, events.RunEstimated, events.RunEnded} <= kinds
        assert recording.events[1].text.startswith("About this recording")
        assert not recording.damage
        assert path.stat().st_size < 500_000
        commits = recording.commits()
        for change in (change for commit in commits.log() for change in commit.changes if change.after):
            assert not re.search(rb"(?<![\w+/])/(tmp|home|work|root|Users)/", commits.content(change.after))
        app = ReplayApp(recording, paused=True)
        async with app.run_test(size=(160, 50)) as pilot:
            await pilot.press("end")
            await pilot.pause()
            assert "001 done" in on_screen(app)
