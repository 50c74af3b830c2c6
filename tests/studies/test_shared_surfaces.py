"""Looking for another variant's surfaces never stops a run, and costs little in a large scan."""

import pytest

from hydrotui_engine.revision import PHYSICS_REVISION
from hydrotui_engine.studies.runner.input_checks import CheckedEngine, PlannedInputs
from hydrotui_engine.studies.storage.layout import Layout
from hydrotui_engine.studies.storage.plan import make_plan

BASE = "events = 9\ninitial.norm = 10.0\nhydro.dimensions = 2\noutput.surfaces = true\n"
SCAN = BASE + "[scans.f]\nfreezeout.hadrons = [10, 20, 30]\n"


@pytest.mark.slow
def test_a_damaged_record_of_a_dropped_variant_does_not_stop_a_new_one(fake):
    fake.run(BASE + "[variants.first]\n")
    for record in fake.folder.path.rglob("*.h5"):
        record.write_bytes(record.read_bytes()[:500])
    status = fake.run(BASE + "[variants.thermal]\nfreezeout.decays = false\n")
    assert (status.state, status.events.done) == ("done", 9)


def test_variants_with_one_hydro_hold_one_list_of_each_other(fake, tmp_path):
    """A list for each would be 10^8 entries in a scan of 10,000, and be sent with every task."""
    first, *others = make_plan(fake.study(SCAN), (), None, bool).same_hydro(Layout(tmp_path)).values()
    assert len(first) == 3 and [each is first for each in others] == [True, True]


def test_input_files_are_not_read_again_for_each_variant_of_one_hydro(fake, monkeypatch):
    class Idle:
        made_by = batch_size = None

        def run(self, *arguments):
            return []

    checked, engine = [], CheckedEngine(Idle(), PlannedInputs(PHYSICS_REVISION, {}))
    monkeypatch.setattr(PlannedInputs, "check", lambda self, physics: checked.append(physics.hydro.tau0))
    for variant in fake.study(SCAN.replace("[scans.f]", "[scans.f]\nhydro.tau0 = [0.5, 0.7]")).variants:
        engine.run(variant.physics, 1, [0])
    assert checked == [0.5, 0.5, 0.7]  # before the first run, and after each new hydro
