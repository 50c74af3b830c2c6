"""A run panel alone on a screen, and events for it."""

import asyncio
import base64
import contextlib
import math
import time
import zlib

from textual.app import App

from hydrotui.sessions import events
from hydrotui.tui.panel import RunPanel
from hydrotui.tui.theme import EMBER

RUN = "runs/001"
FREEZEOUT = 0.15  # GeV


class Screen(App):
    def __init__(self, panel):
        super().__init__()
        self.register_theme(EMBER)
        self.theme = EMBER.name
        self.panel = panel

    def compose(self):
        yield self.panel

    @property
    def strips(self):
        return self.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    def feed(self, *happened):
        for event in happened:
            self.panel.show(event)

    async def until(self, condition):
        end = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < end and self.is_running, self.text
            await asyncio.sleep(0.03)

    async def shows(self, *texts):
        """Whatever the spacing and wrapping."""
        await self.until(lambda: all(text in " ".join(self.text.replace("┃", "").split()) for text in texts))
        return self.text


@contextlib.asynccontextmanager
async def showing(*happened, size=(80, 19), read=None, study=None):
    app = Screen(RunPanel(read, study))
    app.feed(*happened)
    async with app.run_test(size=size) as pilot:
        app.press, app.resize = pilot.press, pilot.resize_terminal
        yield app


def status(state="running", run=RUN, **fields):
    names = ("environment", "first output", "observable", "physics")
    usual = {
        "tiers": [events.Tier(number=n, name=name, outcome="passed", evidence="ok") for n, name in enumerate(names, 1)],
        "variants": {name: events.Progress(done=40, failed=0, total=40) for name in ("low", "high")},
        "backend": "cpu",
    }
    return events.RunUpdated(run=run, state=state, **usual | fields)


def film(event=0, variant="low", frames=4, centre=(0, 0)):
    """A disc of radius 4 fm above freeze-out, in a box of 16 fm."""
    places = [(n + 0.5) / 4 - 8 for n in range(64)]
    disc = bytes(150 * (math.dist((x, y), centre) < 4) for y in places for x in places)
    packed = base64.b64encode(zlib.compress(disc)).decode()
    return events.RunFilmed(
        run=RUN,
        variant=variant,
        event=event,
        pixels=64,
        half_width=8,
        temperature_step=0.002,
        freezeout_temperature=FREEZEOUT,
        frames=[events.FilmFrame(tau=1 + n, temperatures=packed) for n in range(frames)],
    )


def film_along_the_beam():
    """With baryons. Along the beam the disc lies at eta_s = 1 and x = 3 fm, and is 4 units of eta_s long."""
    across, along = (film(centre=centre).frames[0].temperatures for centre in ((0, 0), (2, 3)))
    pictures = {"T_eta": along, "e": across, "e_eta": along, "n": across, "n_eta": along}
    frames = (events.FilmFrame(tau=1, temperatures=across, pictures=pictures),)
    scales = {"eta_reach": 4, "steps": {"e": 1e-8, "n": 1e-5}, "freezeout_energy": 0.3}
    return film().model_copy(update={"frames": frames, **scales})


def estimate(variant, count, value, error, name="v2", unit="", source="ALICE, arXiv:0000.00000"):
    return events.RunEstimated(
        run=RUN,
        events={variant: count},
        observables={variant: {name: events.Measurement(value=value, error=error, unit=unit)}},
        published={variant: {name: events.Published(value=0.07, error=0.002, source=source)}},
    )


def ended(name="v2", **fields):
    difference = events.Difference(value=-0.02, error=0.004, verdict="resolved", significance=4.49)
    return events.RunEnded(
        status=status("done"),
        observables={
            variant: {name: events.Measurement(value=value, error=0.0039)}
            for variant, value in (("low", 0.08), ("high", 0.06))
        },
        comparisons={"high": events.Comparison(reference="low", differences={name: difference})},
        **fields,
    )
