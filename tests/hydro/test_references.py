"""The hydro against other people's results."""

import against_music
import numpy as np
import pytest

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.verification.flows import gubser_trial


@pytest.mark.parametrize("case", ["c_2d", "b_eta016_bulk", "a_eta016_dnmr"])
@pytest.mark.slow
def test_thermal_spectra_match_music(case, shared, tmp_path):
    found = against_music.differences(shared / "reference", case, tmp_path)
    assert len(found) == 13
    assert [one for one in found if not abs(one.value) <= one.tolerance] == []


def test_viscous_gubser_flow_matches_the_published_tables(shared, device):
    trial = gubser_trial(device, eta_over_s=0.2, step=0.05)
    ours = trial.ours()
    for name, line in (("y=0", trial.y == 0), ("y=x", trial.y == trial.x)):
        x, y, temperature, ux, _, pi_xx, *_ = np.loadtxt(shared / f"data/gubser/{name}_tau=2_SemiAnalytic.dat").T
        rows, cells = np.hypot(x, y) < 2.999, line & (np.hypot(trial.x, trial.y) < 2.999)
        assert trial.x[cells] == pytest.approx(x[rows], abs=1e-6)
        tabulated = {"e": load_eos("conformal").energy_at_temperature(temperature), "ux": ux, "pi_xx": pi_xx}
        for variable, limit in (("e", 0.005), ("ux", 0.005), ("pi_xx", 0.02)):
            theirs = tabulated[variable][rows]
            assert np.abs(ours[variable][cells] - theirs).sum() / np.abs(theirs).sum() < limit
