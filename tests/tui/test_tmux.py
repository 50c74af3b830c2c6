"""The installed program in a real terminal."""

import contextlib
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from terminal_picture import HEIGHT, MARGIN, WIDTH, draw
from tmux_pane import Pane

from assistant.driving import subjects

pytestmark = pytest.mark.slow

BRACKETS = "rho(v2^2,[pT]) T [GeV] [hydro]"
CONTROLS = (
    "\x1b]2;retitled\x07",  # names the window
    "\x1b]52;c;Y29waWVk\x07",  # fills the clipboard
    "\x1b[?1049l",  # leaves the program's screen
    "\x1b[38;5;201;5m",  # blinks
    "\x9b7J",
)


@pytest.fixture
def pane(require, tmp_path):
    require(shutil.which("tmux"), "tmux is not installed")
    environment = os.environ | {"HYDROTUI_CACHE": str(tmp_path / "cache"), "SHELL": "/bin/sh"}
    with (
        tempfile.TemporaryDirectory() as short,  # a socket's path has about 100 bytes
        contextlib.closing(Pane(Path(short, "tmux"), environment)) as pane,
    ):
        yield pane


def test_in_tmux_keys_and_resizing_work_brackets_survive_and_control_sequences_do_not(pane, tmp_path):
    work, sent = tmp_path / "work", tmp_path / "sent"
    work.mkdir()
    (work / "awkward").write_text(f"{BRACKETS}\n" + "\n".join(CONTROLS) + "\nlast line\n", encoding="utf-8")
    pane.start([str(Path(sys.executable).with_name("hydrotui")), "--workspace", "work"], tmp_path, (80, 24))
    assert "4 physics" not in pane.wait_for("No model is set", "/run", "[Chat]")
    pane.tmux("pipe-pane", f"cat > {shlex.quote(str(sent))}")

    pane.enter("!cat awkward")
    pane.wait_for(BRACKETS, "last line")
    assert pane.fact("pane_title") != "retitled" and pane.fact("alternate_on") == "1"

    pane.enter("/set events=7")
    pane.wait_for("+events = 7")
    pane.press("F2")
    pane.wait_for("[Run]", "4 physics")
    pane.press("F2")
    pane.wait_for("[Chat]")
    pane.resize((200, 60))
    pane.wait_for(BRACKETS, "+events = 7", "4 physics", "[hydro]  ")
    assert "\x1b[38;5;" in pane.coloured() and "\x1b[38;2;" not in pane.coloured()  # 256 colours, with no COLORTERM

    pane.enter("!echo ENOUGH | tr A-Z a-z")
    pane.wait(lambda: b"enough" in sent.read_bytes())
    stream = sent.read_bytes()
    assert b"[pT]" in stream and [each for each in CONTROLS if each.encode() in stream] == []

    pane.press("C-q")
    pane.wait_for("To come back")
    pane.wait(pane.exit_status, "the end")
    assert pane.exit_status() == "0"
    assert "Set events=7" in subjects(work)


def test_a_screenshot_has_the_cells_and_colours_of_the_screen():
    picture = draw("\x1b[38;2;1;2;3m\x1b[48;5;196m▀\x1b[7m▌\n▀\x1b[0m \n")
    assert picture.size == (2 * WIDTH + 2 * MARGIN, 2 * HEIGHT + 2 * MARGIN)
    ink, red = (1, 2, 3), (255, 0, 0)
    expected = {(0, 0): ink, (0, HEIGHT - 1): red, (WIDTH, 0): red, (2 * WIDTH - 1, 0): ink, (0, HEIGHT): red}
    assert {(x, y): picture.getpixel((MARGIN + x, MARGIN + y)) for x, y in expected} == expected
