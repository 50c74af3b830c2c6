"""What a front end sees of a run beside its status."""

import asyncio
import os

import numpy as np
import pytest

from hydrotui.agent.runs.live_view import LiveView
from hydrotui.agent.runs.reading import read_status
from hydrotui.sessions.events import RunEstimated, RunFilmed, RunLogged
from hydrotui_engine.states.film import Film, Frame, viewer_if_due
from hydrotui_engine.studies.output.convergence import Convergence

pytestmark = pytest.mark.slow

STUDY = """
events = 40
collision = { projectile = "O", target = "O", sqrt_s = 5360, centrality = [0, 5] }
initial.norm = 90
"""


def film(event, finished=True):
    frames = [Frame.of(0.6, bytes(48 * 48))]
    return Film(event=event, half_width=8, freezeout_temperature=0.137, frames=frames, finished=finished)


async def test_a_run_is_seen_converging_with_its_film_and_its_log(fake):
    fake.run(STUDY, fail=[9])
    mult = [event.initial["mult"] for event in fake.folder.events("default") if not event.failure]
    convergence = Convergence(fake.folder)
    steps = [step["default"] for step in convergence.advance()]
    assert [count for count, _ in steps] == [4, 5, 7, 9, 12, 15, 19, 24, 30, 38] and not list(convergence.advance())
    for count, summary in steps:
        assert summary.observables["mult"].value == pytest.approx(np.mean(mult[:count]))
        assert summary.observables["mult"].error == pytest.approx(np.std(mult[:count], ddof=1) / count**0.5)

    kept, shown = [], []
    glimpses = LiveView(fake.out.parent, "out", kept.append, shown.append)
    ended = read_status(fake.out.parent, "out")
    going = ended.model_copy(update={"state": "running"})
    path = next(fake.out.glob("variants/*")) / "film.json"
    for event in (3, 4):
        viewer_if_due(path)(film(event))
        assert viewer_if_due(path) is None
        os.utime(path, (event, event))
        await glimpses.look(going)
    path.write_text("")
    async with asyncio.timeout(120):
        while sum(isinstance(each, RunEstimated) for each in kept) < len(steps):
            await glimpses.look(going)
            await asyncio.sleep(0.1)
    await glimpses.look(ended)
    await glimpses.aclose()

    assert [[each.event for each in sink if isinstance(each, RunFilmed)] for sink in (kept, shown)] == [[3], [4]]
    assert kept[-2].observables["default"]["dnch_deta"].value == steps[-1][1].observables["dnch_deta"].value
    assert isinstance(kept[-1], RunLogged) and str(fake.out.parent) not in kept[-1].text
    assert "event 9 failed. unstable at tau = 2 fm" in kept[-1].text and "tier 4 (physics) passed" in kept[-1].text


def test_a_variant_that_failed_a_tier_gives_no_estimate(fake):
    assert fake.run(STUDY + "hydro.step = 1").state == "failed"
    assert not list(Convergence(fake.folder).advance())
