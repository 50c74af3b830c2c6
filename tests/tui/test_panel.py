import io
import re

import pytest
from PIL import Image

from hydrotui.sessions import events
from hydrotui.tui.panel import folder_reader
from hydrotui.tui.panel.fireball import Fireball
from hydrotui.tui.panel.heatmap import Film
from hydrotui.tui.panel.state import PanelState
from tui.panel_driving import RUN, ended, estimate, film, film_along_the_beam, showing, status

STORY = (
    status(),
    film(),
    *(estimate(name, n, value, 0.04 / n**0.5) for n in (10, 20, 30) for name, value in (("low", 0.08), ("high", 0.06))),
)


@pytest.mark.slow
async def test_a_large_overview_has_ladder_fireball_plots_and_results_and_survives_any_size():
    counts = {"low": events.Progress(done=30, failed=2, total=40), "high": events.Progress(done=9, failed=0, total=40)}
    async with showing(*STORY, status(variants=counts, seconds_left=28, events_per_minute=566), size=(120, 55)) as app:
        await app.shows("28 s left", "566 events/min", "30/40, 2 failed", "✓ 4 physics passed", "freeze-out", "◆ data")
        await app.shows(
            "provisional", "v2 0.0800 ± 0.0073 +1.3 0.0600 ± 0.0073 -1.3 0.0700 ± 0.0020", "ALICE, arXiv:0000.00000"
        )
        await app.until(lambda: app.text.count("●") == 3 + 2)  # the points, the legend and the title
        app.feed(ended())
        assert "provisional" not in await app.shows(
            "high minus low", "-0.0200 ± 0.0040 4.4 \N{GREEK SMALL LETTER SIGMA} resolved"
        )
        await app.resize(60, 35)
        await app.shows("✓ 4 physics passed", "freeze-out", "0.0800")
        await app.press("3")
        for size in ((12, 5), (80, 19)):
            await app.resize(*size)
        await app.until(lambda: app.text.count("●") == 4 + 2)


async def test_points_stand_at_their_values_on_the_axis():
    async with showing(*STORY) as app:
        await app.press("3")
        await app.until(lambda: app.text.count("■") == 3 + 2)
        rows = app.text.splitlines()
        ticks = {float(found[1]): n for n, row in enumerate(rows) if (found := re.match(r"┃ +(0\.\d+) ", row))}
        marks = [next(n for n, row in enumerate(rows) if mark in row and n >= min(ticks.values())) for mark in "●◆■"]
        assert marks == pytest.approx([ticks[0.08], (ticks[0.08] + ticks[0.06]) / 2, ticks[0.06]], abs=0.5)


async def test_runs_are_chosen_and_a_blocker_is_given_whole():
    blocker = "CUDA was asked for, and no driver is installed. " * 2 + "Choose the cpu."
    tiers = [events.Tier(number=1, name="environment", outcome="blocked", evidence=blocker)]
    async with showing(ended(), status("failed", "runs/002", tiers=tiers), size=(60, 35)) as app:
        await app.shows("▸ runs/002 ✗ failed", "⊘ 1 environment blocked", blocker)
        await app.press("r")
        await app.shows("▸ runs/001 ✓ done", "high minus low")
        app.panel.clear()
        assert "runs/" not in await app.shows("No run yet", "○ 1 environment pending")


async def test_custom_observables_and_outside_codes_are_in_the_results():
    own = ended("my_ratio")
    custom = events.CustomMeasured(run=RUN, observables=own.observables, comparisons=own.comparisons)
    scan = events.RunEnded(
        status=status("done", "runs/002", outside=True, variants={"default": {"done": 2, "failed": 0, "total": 2}}),
        observables={f"eta={n}": {"entropy": events.Measurement(value=100 + n, error=None)} for n in (1, 2)},
    )
    async with showing(ended(), custom) as app:
        await app.press("4")
        await app.shows("v2 0.0800", "my_ratio 0.0800", "high minus low")
        assert app.text.count("-0.0200") == app.text.count("resolved") == 2
        app.feed(scan)
        await app.shows("entropy eta=1 101 eta=2 102")
        await app.press("left")
        await app.shows("point by point")


def test_the_fireball_is_round_upright_and_to_scale():
    shown = Film(film(centre=(2, 3)))
    rows = ["".join(part.text for part in row)[:60] for row in shown.picture(0, 30, colour=False)]
    hot = [(x + 0.5, y + 0.5) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell in "░▒▓█"]
    fm = 5 / (shown.ruler(30).index("┤"))  # to a column, as a reader would measure it
    assert shown.ruler(30).endswith(" 5 fm")
    xs, ys = [(x - 30) * fm for x, _ in hot], [(15 - y) * 2 * fm for _, y in hot]
    assert (min(xs), max(xs), min(ys), max(ys)) == pytest.approx((-2, 6, -1, 7), abs=2 * fm)


def test_along_the_beam_eta_runs_to_the_right_and_x_upward():
    shown = Film(film_along_the_beam())
    rows = ["".join(part.text for part in row)[:60] for row in shown.picture(0, 30, colour=False, planes=["_eta"])]
    hot = [(x + 0.5, y + 0.5) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell in "░▒▓█"]
    axis = shown.beam_axis(30)
    etas, xs = (
        [(x / 30 - 1) * float(axis.split()[-1]) for x, _ in hot],
        [(1 - y / 15) * shown.half_width for _, y in hot],
    )
    assert len(axis) == 60 and (min(etas), max(etas), min(xs), max(xs)) == pytest.approx((-1, 3, -1, 7), abs=0.3)


@pytest.mark.slow
async def test_keys_turn_the_film_along_the_beam_and_to_its_baryons():
    async with showing(status(), film_along_the_beam(), ended()) as app:
        await app.press("2")
        await app.shows("e GeV/fm³")
        await app.press("f")
        await app.shows("n_B fm⁻³")
        await app.press("b", "b")
        await app.shows("+3.5 x↑±7.5 fm")
        app.feed(film_along_the_beam().model_copy(update={"frames": film().frames}))
        await app.press("v")
        await app.shows("The film of event 0 is damaged.")


@pytest.mark.slow
async def test_a_film_plays_only_while_live_and_in_sight_or_when_asked():
    async with showing(status(), film(frames=3)) as app:
        await app.shows("τ = 2.00 fm event 0 of low")
        app.feed(film(event=7, variant="high", frames=3))
        await app.shows("event 7 of high")
        await app.press("6")
        await app.until(lambda: not app.query_one(Fireball)._timer)
        app.feed(ended())
        await app.press("2", "end", "up")
        await app.shows("τ = 2.00 fm")
        await app.press("v")
        await app.shows("event 0 of low")
        await app.press("home", "p")
        await app.shows("τ = 3.00 fm")
        await app.until(lambda: not any(each._timer for each in app.query(Fireball)))
        app.feed(film().model_copy(update={"pixels": 65}))
        await app.shows("The film of event 0 is damaged.")


def png(size, black=None):
    image, stored = Image.new("1", size, 1), io.BytesIO()
    if black:
        image.paste(0, black)
    image.save(stored, "PNG")
    return stored.getvalue()


@pytest.mark.slow
async def test_without_colour_everything_is_in_shades_and_marks(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    figure = png((400, 400), (0, 0, 200, 200))
    async with showing(*STORY, ended(figure="a.png"), size=(120, 55), read=lambda path: figure) as app:
        await app.until(lambda: app.text.count("■") == 4 + 2)
        assert "▀" not in await app.shows("████", "░░ ≥0.150", "freeze-out")
        await app.press("5")
        await app.shows("⣿⣿⣿⣿")


@pytest.mark.slow
async def test_figures_are_drawn_zoomed_and_refused(tmp_path):
    files = {"huge.png": png((6000, 5000)), "cut.png": png((99, 99))[:50], "a.png": png((800, 400), (0, 0, 400, 200))}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    written = events.FilesWritten(call_id="1", paths=["gone.png", "fit.py", *files])

    def cells(colour):
        parts = [part for strip in app.strips for part in strip if part.style and part.style.bgcolor]
        return sum(len(part.text) for part in parts if part.style.bgcolor.triplet.hex == colour)

    async with showing(written, read=folder_reader(tmp_path)) as app:
        await app.press("5")
        await app.shows("4/4 a.png")
        assert cells("#000000") + cells("#ffffff") == 60 * 15  # twice as wide as high, in cells twice as high as wide
        assert cells("#000000") == pytest.approx(60 * 15 / 4, abs=15)
        await app.press("plus", "plus", *["left", "up"] * 3)
        await app.until(lambda: cells("#000000") == 77 * 15)
        await app.press("minus", "minus")
        for refusal in ("image cut.png: it is damaged", "too large to show: 6000 x 5000", "gone.png is not in this"):
            await app.press("up")
            await app.shows(refusal)


@pytest.mark.slow
async def test_brackets_survive_and_control_sequences_do_not_in_every_view():
    odd = "[pT][/x]\x1b[2J"
    shown = "[pT][/x]\\x1b[2J"
    tiers = [events.Tier(number=1, name="environment", outcome="passed", evidence=f"[hydro] {odd}")]
    story = (
        status(name=odd, tiers=tiers, variants={odd: events.Progress(done=1, failed=0, total=2)}, warnings=[odd]),
        film(variant=odd),
        estimate(odd, 10, 0.5, 0.1, name=f"rho{odd}", unit="GeV", source=f"by {odd}"),
        events.RunLogged(run=RUN, text="old\n" * 100 + f"log {odd}"),
        events.FilesWritten(call_id="1", paths=[f"{odd}.png"]),
        events.StudyChanged(path="study.toml", text=f"[hydro]\n# {odd}"),
    )
    wanted = {
        "1": (f"runs/001 {shown}", f"[hydro] {shown}", f"{shown} ━", f"! {shown}"),
        "2": (f"event 0 of {shown}",),
        "3": (f"rho{shown} [GeV]", f"● {shown}", f"◆ by {shown}"),
        "4": (f"rho{shown} [GeV]", f"{shown} (10)", f"by {shown}"),
        "5": (f"1/1 {shown}.png",),
        "6": (f"log {shown}",),
        "7": ("[hydro]", "# [pT][/x]�[2J", "read-only"),
    }
    async with showing(*story, size=(120, 40), read=lambda path: png((9, 9))) as app:
        for key, texts in wanted.items():
            await app.press(key)
            assert "\x1b" not in await app.shows(*texts)


def test_a_resumed_run_keeps_its_curve_unless_more_than_the_events_changed():
    record = PanelState()
    for study, kept in (("events = 9\nseed = 1", 0), ("events = 99\nseed = 1", 1), ("events = 99\n[analysis]", 0)):
        record.take(events.RunLaunched(run=RUN, study=study, call_id="1"))
        assert len(record.run.estimates) == kept
        record.take(estimate("low", 9, 0.1, 0.01))
