import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from hydrotui_engine.hadrons.table import PHOTON, hadron_table

TABLE = hadron_table()
BY_ID = {hadron.pdg_id: hadron for hadron in TABLE.hadrons}


def conjugate(pdg_id):
    return -pdg_id if -pdg_id in BY_ID else pdg_id


def fractions(pdg_id):
    return {tuple(sorted(channel.daughters)): channel.fraction for channel in BY_ID[pdg_id].channels}


def test_only_weakly_decaying_hadrons_and_the_pi0_are_stable():
    stable = {abs(hadron.pdg_id) for hadron in TABLE.hadrons if not hadron.channels}
    assert stable == {111, 211, 311, 321, 2112, 2212, 3112, 3122, 3222, 3312, 3322, 3334}


def test_statistics_follow_baryon_number():
    assert all(hadron.fermion == (hadron.baryon_number != 0) for hadron in TABLE.hadrons)


def test_every_channel_is_open_and_conserves_the_charges():
    for parent in TABLE.hadrons:
        if parent.channels:
            assert sum(channel.fraction for channel in parent.channels) == pytest.approx(1, abs=1e-12)
        for channel in parent.channels:
            daughters = [BY_ID[pdg_id] for pdg_id in channel.daughters if pdg_id != PHOTON]
            assert channel.fraction > 0
            assert len(channel.daughters) in (2, 3)
            assert sum(daughter.mass for daughter in daughters) < parent.mass - 1e-3, parent.name
            assert all(TABLE.index_of(d.pdg_id) < TABLE.index_of(parent.pdg_id) for d in daughters)
            for charge in ("charge", "baryon_number", "strangeness"):
                assert sum(getattr(d, charge) for d in daughters) == getattr(parent, charge), parent.name


def test_the_table_is_symmetric_under_charge_conjugation():
    for hadron in TABLE.hadrons:
        other = BY_ID[conjugate(hadron.pdg_id)]
        assert (other.mass, other.degeneracy) == (hadron.mass, hadron.degeneracy)
        for charge in ("charge", "baryon_number", "strangeness"):
            assert getattr(other, charge) == -getattr(hadron, charge)
        mirrored = {tuple(sorted(map(conjugate, key))): f for key, f in fractions(hadron.pdg_id).items()}
        assert fractions(other.pdg_id) == pytest.approx(mirrored, abs=2e-6), hadron.name


@pytest.mark.parametrize(
    ("pdg_id", "charges"),
    [(321, (1, 0, 1)), (311, (0, 0, 1)), (3122, (0, 1, -1)), (-3312, (1, -1, 2)), (3334, (-1, 1, -3))],
)
def test_known_charges(pdg_id, charges):
    hadron = BY_ID[pdg_id]
    assert (hadron.charge, hadron.baryon_number, hadron.strangeness) == charges


@pytest.mark.parametrize(
    ("parent", "daughters", "fraction"),
    [
        (221, (22, 22), 0.394),
        (221, (111, 111, 111), 0.326),
        (221, (211, -211, 111), 0.230),
        (223, (211, -211, 111), 0.892),
        (223, (111, 22), 0.083),
        (331, (221, 211, -211), 0.425),
        (331, (113, 22), 0.295),
        (331, (221, 111, 111), 0.224),
        (333, (321, -321), 0.499),
        (333, (311, -311), 0.336),
        (3212, (3122, 22), 1),
        # From isospin alone.
        (113, (211, -211), 1),
        (225, (111, 111), 0.843 / 3),
        (323, (311, 211), 2 / 3),
        (313, (321, -211), 2 / 3),
        (2224, (2212, 211), 1),
        (2214, (2212, 111), 2 / 3),
        (2114, (2212, -211), 1 / 3),
        (3324, (3312, 211), 2 / 3),
    ],
)
def test_well_known_branching_fractions(parent, daughters, fraction):
    assert fractions(parent)[tuple(sorted(daughters))] == pytest.approx(fraction, abs=0.01)


@pytest.mark.slow
def test_the_script_makes_the_committed_table(tmp_path):
    script = Path(__file__).parents[2] / "scripts" / "make_hadron_table.py"
    subprocess.run([sys.executable, script, tmp_path / "table.toml"], check=True, capture_output=True)
    committed = files("hydrotui_engine.hadrons") / "hadrons.toml"
    assert (tmp_path / "table.toml").read_text() == committed.read_text()
