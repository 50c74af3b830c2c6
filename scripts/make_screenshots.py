"""Remake screenshots/ from the installed program in tmux: a real run, by slash commands and with no model."""

import argparse
import contextlib
import os
import re
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from terminal_picture import draw, save
from tmux_pane import Pane

from hydrotui_engine import studies

ROOT = Path(__file__).resolve().parents[1]
HYDROTUI = str(Path(sys.executable).with_name("hydrotui"))
WIDE, MEDIUM, SMALL = (200, 60), (132, 40), (80, 24)
EVENTS = 200  # of each variant
PATIENCE = 900  # seconds; the first run on a machine compiles its kernels
SETTLE = 1.5  # seconds for a view to be drawn


class Studio:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.screens: dict[str, str] = {}

    @contextlib.contextmanager
    def opened(self, arguments: list[str], size: tuple[int, int], **variables: str) -> Iterator[Pane]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HYDROTUI_MODEL")}
        pane = Pane(self.scratch / f"tmux-{len(self.screens)}", environment | {"HYDROTUI_CONFIG": os.devnull}, PATIENCE)
        with contextlib.closing(pane):
            pane.start([HYDROTUI, *arguments], self.scratch, size, **variables)
            yield pane
            pane.press("C-q")
            pane.wait(pane.exit_status, "the program's end")

    def take(self, name: str, pane: Pane, *, settle: float = SETTLE) -> None:
        time.sleep(settle)
        screen, text = pane.coloured(), pane.text()
        for private in (self.scratch, Path.home(), ROOT, socket.gethostname()):
            if re.search(rf"(?<!\w){re.escape(str(private))}(?!\w)", text):
                sys.exit(f"{name} shows {private}, which belongs to this machine:\n{text}")
        self.screens[name] = screen
        print(name, flush=True)


def young_fireball(screen: str, share: float) -> bool:
    """Whether that share of the events is done, and the film is at a moment when it is still hot."""
    done, tau = re.search(rf"running (\d+)/{2 * EVENTS}", screen), re.search(r"τ = +([\d.]+) fm", screen)
    if f"done {2 * EVENTS}/" in screen or re.search(r"run 001 (failed|blocked)", screen):
        sys.exit(f"The run ended before it could be pictured:\n{screen}")
    return bool(done and tau and int(done[1]) >= share * 2 * EVENTS and 0.9 < float(tau[1]) < 1.8)


def live_run(studio: Studio) -> None:
    with studio.opened(["--workspace", "oxygen"], MEDIUM, COLORTERM="truecolor") as pane:
        pane.wait_for("/run", "commit ")
        studio.take("first-screen", pane)
        pane.resize(WIDE)
        pane.enter(f"/set events={EVENTS} variants.low.hydro.shear.minimum=0.08 variants.high.hydro.shear.minimum=0.2")
        pane.wait_for("+[variants.high]")
        pane.enter("/check")
        pane.wait_for("is valid")
        pane.enter("/run")
        pane.wait(lambda: young_fireball(pane.text(), 0.55), "the run")
        studio.take("live-run", pane, settle=0)
        pane.wait_for(f"done {2 * EVENTS}/")
        pane.resize(MEDIUM)
        pane.press("F2")
        pane.wait_for("1-7 view")
        for key, name, heading in (("3", "convergence", "Against the number"), ("4", "results", "minus low")):
            pane.press(key)
            pane.wait_for(heading)
            studio.take(name, pane)


def small_terminals(studio: Studio) -> None:
    for name, size, variables in (("80x24", SMALL, {}), ("no-color", MEDIUM, {"NO_COLOR": "1"})):  # 256 colours; none
        with studio.opened(["--continue", "--workspace", "oxygen"], size, **variables) as pane:
            pane.wait_for("run 001 done")
            if size == SMALL:
                pane.press("F2")
            pane.wait_for("τ =")
            studio.take(name, pane, settle=3 * SETTLE)


def along_the_beam(studio: Studio) -> None:
    (workspace := studio.scratch / "gold").mkdir()
    collision = 'collision = { projectile = "Au", target = "Au", sqrt_s = 19.6, centrality = [20, 30] }'
    (workspace / "study.toml").write_text(f"format = 2\nevents = 4\n{collision}\n")
    with studio.opened(["--workspace", "gold"], WIDE, COLORTERM="truecolor") as pane:
        pane.wait_for("/run", "commit ")
        pane.enter("/check")
        pane.wait_for("is valid")
        pane.enter("/run")
        pane.wait_for("done 4/4")
        pane.press("F2")
        pane.wait_for("1-7 view")
        pane.press("2")
        time.sleep(SETTLE)
        pane.wait(lambda: re.search(r"τ = +2\.[2-9]\d fm", pane.text()), "the young fireball")
        studio.take("along-the-beam", pane, settle=0)


def replay(studio: Studio) -> None:
    recording = ROOT / "sessions" / "oxygen-shear.bundle"
    with studio.opened(["replay", str(recording)], (160, 52), COLORTERM="truecolor") as pane:
        pane.wait_for("as recorded")
        pane.press("End")
        pane.wait_for("■ end")
        studio.take("replay", pane, settle=3 * SETTLE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "screenshots")
    out = parser.parse_args().out
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no run is left going
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        studio = Studio(Path(scratch))
        try:
            live_run(studio)
            small_terminals(studio)
            along_the_beam(studio)
            replay(studio)
        finally:
            for run in studies.find_runs(studio.scratch, live=True):
                studies.cancel(run.path)
            for name, screen in studio.screens.items():
                save(draw(screen), out / f"{name}.png")


if __name__ == "__main__":
    main()
