"""A study hands variants with the same hydro to a worker together, and starts new ones from kept surfaces."""

import pytest

from hydrotui_engine import studies

BASE = "events = 9\ninitial.norm = 10.0\nhydro.dimensions = 2\n"
LATER = "[scans.f]\nfreezeout.decays = [true, false]\nfreezeout.delta_f = [true, false]\n"


def produced(fake):
    """Event 0 is each variant's own validation."""
    return [call for call in fake.calls if call["index"]]


def test_variants_with_one_hydro_share_each_batch(fake):
    assert fake.run(BASE + LATER).events.done == 36
    assert sorted(call["index"] for call in produced(fake) if not call["share"]) == list(range(1, 9))


@pytest.mark.parametrize("kept", [True, False])
@pytest.mark.slow
def test_a_new_variant_starts_from_the_surfaces_that_a_dropped_one_kept(fake, kept):
    text = f"{BASE}output.surfaces = {str(kept).lower()}\n"
    fake.run(text + "[variants.first]\n")
    fake.run(text + "[variants.thermal]\nfreezeout.decays = false\n[variants.thick]\nhydro.shear.minimum = 0.2\n")
    assert {(call["shear"], call["after_hydro"]) for call in produced(fake)} == {(0.08, kept), (0.2, False)}


def test_the_estimate_counts_a_shared_hydro_once(fake):
    def seconds(text):
        return studies.check_study(
            fake.study(f"{BASE}hydro.step = 0.05\nfreezeout.hadrons = 1\n{text}")
        ).estimate.worker_seconds

    assert seconds(LATER) == seconds("") < seconds("[scans.h]\nhydro.shear.minimum = [0.1, 0.2]\n") / 1.8
