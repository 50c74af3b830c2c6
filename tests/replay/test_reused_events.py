"""A session makes no event twice, however its variants and classes are rearranged."""

import json
import re
import shutil

import pytest

from hydrotui.sessions import events
from hydrotui.sessions.undo import undo
from hydrotui_engine.studies import StudyFolder

pytestmark = pytest.mark.slow

BASE = """events = {events}
[collision]
projectile = "O"
target = "O"
sqrt_s = 5360
centrality = {classes}
[initial]
{norm}
[hydro]
dimensions = 2
backend = "cpu"
[launcher]
workers = 1
"""


def study(events=3, classes="[0, 5]", norm="norm = 90.0", **shears):
    variants = (f"[variants.{name}]\nhydro.shear.minimum = {shear}\n" for name, shear in shears.items())
    return BASE.format(events=events, classes=classes, norm=norm) + "".join(variants)


@pytest.fixture
def launch(engine):
    """Launches a study to its end. Returns how many events the engine made, which the approval must have said."""

    async def launch(call, session, text=None):
        if text:
            await call("write_study", text=text)
        engine.write_text("")
        await call("launch_run")
        await call("wait_for_run")
        status = session.last(events.RunEnded).status
        assert (status.state, status.progress.done) == ("done", status.progress.total)
        made = len(engine.read_text().splitlines())
        assert int(re.search(r"production of (\d+) events", session.last(events.ApprovalAsked).question)[1]) == made
        return made

    return launch


def test_dropped_restored_renamed_and_changed_variants_keep_their_events(record, launch, replay, engine, tmp_path):
    async def work(call, session):
        assert await launch(call, session) == 6
        first = session.last(events.RunEnded).observables
        await call("write_study", text=study(low=0.08))
        undo(session)
        assert await launch(call, session, study(events=4, low=0.08)) == 1
        assert await launch(call, session, study(events=4, low=0.08, high=0.16)) == 1
        assert await launch(call, session, study(low=0.16, viscous=0.08)) == 0
        assert session.last(events.RunEnded).observables == {"low": first["high"], "viscous": first["low"]}
        assert await launch(call, session, study(low=0.12, viscous=0.08)) == 3
        assert session.last(events.RunEnded).observables["viscous"] == first["low"]

    folder = record(tmp_path / "session", study(low=0.08, high=0.16), work)
    assert StudyFolder(folder / "runs/001").status().events.done == 6

    engine.write_text("")
    result = replay(folder, "--rerun", "--yes", "--json")
    assert json.loads(result.stdout)["verdict"] == "match"
    assert len(engine.read_text().splitlines()) == 11


def test_a_class_that_is_dropped_and_brought_back_by_undo_keeps_its_events_and_its_tuning(record, launch, tmp_path):
    tuned = {"norm": "dnch_deta = 500"}

    async def work(call, session):
        await call("launch_run")
        await call("wait_for_run")
        first = session.last(events.RunEnded).observables
        await call("write_study", text=study(**tuned))
        await call("validate_study")
        assert "0 events are left" in session.last(events.ToolFinished).text
        assert await launch(call, session) == 0
        undo(session)
        assert await launch(call, session) == 0
        assert session.last(events.RunEnded).observables == first

    record(tmp_path / "session", study(classes="[[0, 5], [20, 30]]", **tuned), work)


def test_events_that_are_gone_or_damaged_count_as_missing(record, launch, tmp_path):
    async def work(call, session):
        await launch(call, session)
        variants = session.folder / "runs/001/variants"
        shutil.rmtree(*variants.glob("low-*"))
        next(variants.glob("high-*/events/*.h5")).write_bytes(b"damaged")
        assert await launch(call, session, study(low=0.08, viscous=0.16)) == 6

    record(tmp_path / "session", study(low=0.08, high=0.16), work)
