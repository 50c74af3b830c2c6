"""Tunes whose values follow the beam energy, and the choice among several tunes."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from hydrotui.cli import app
from hydrotui_engine import InputError, make_physics
from hydrotui_engine.calibration.definition import load_calibration
from hydrotui_engine.calibration.tune import tune_of
from hydrotui_engine.studies.definition.study import parse_study, pinned_text
from hydrotui_engine.tunes import library

SCAN = """
covers = { sqrt_s = [60, 600], dimensions = [3] }
values = { hydro = { dimensions = 3 } }

[by_energy]
sqrt_s = [60, 150, 600]
values.hydro.tau0 = [%s]
"""


@pytest.fixture
def study(tmp_path):
    def read(text, tau0="1.4, 1.0, 1"):
        (tmp_path / "scan.toml").write_text(SCAN % tau0)
        return parse_study(text, tmp_path / "study.toml")

    return read


def tau0_at(study, energies, **listed):
    found = study(f'tune = "scan.toml"\n[scans.energy]\ncollision.sqrt_s = {list(energies)}', **listed)
    assert not any(each.tune.changed for each in found.variants)
    return [each.physics.hydro.tau0 for each in found.variants]


def test_a_value_that_is_linear_in_the_logarithm_of_the_energy_is_followed_exactly(study):
    def line(sqrt_s):
        return 3 - 0.3 * math.log(sqrt_s)

    energies = [60, 75, 150, 333, 600]
    found = tau0_at(study, energies, tau0=", ".join(str(line(each)) for each in (60, 150, 600)))
    assert found == pytest.approx([line(each) for each in energies], rel=1e-5)


def test_a_value_never_overshoots_and_stays_put_beyond_the_ends(study):
    found = tau0_at(study, np.geomspace(50, 900, 30).round(1).tolist())
    assert found == sorted(found, reverse=True)
    assert (found[0], found[-1]) == (1.4, 1.0)


def test_a_studys_own_key_replaces_the_whole_curve(study):
    (variant,) = study('tune = "scan.toml"\ncollision.sqrt_s = 80\nhydro.tau0 = 0.7').variants
    assert (variant.physics.hydro.tau0, variant.tune.changed) == (0.7, ("hydro.tau0",))


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ("1, 2", "must list 3 numbers"),
        ('1, 2, "3"', "must list 3 numbers"),
        ("1, nan, 1", "3 numbers"),
        ("1, -1, 1", "tau0"),
    ],
)
def test_a_wrong_list_is_refused_by_name(study, listed, cause):
    with pytest.raises(InputError, match=cause):
        study('tune = "scan.toml"', listed)


def test_python_and_the_listing_see_the_curve(study, tmp_path):
    study("")
    path = tmp_path / "scan.toml"
    assert make_physics(tune=path, collision={"sqrt_s": 60}).hydro.tau0 == 1.4
    with pytest.raises(InputError, match=r"cannot unset the tune's hydro\.tau0"):
        make_physics(tune=path, hydro={"tau0": None})
    rows = [line.split() for line in CliRunner().invoke(app, ["tunes", str(path)]).stdout.splitlines()]
    assert rows[-2:] == [["collision.sqrt_s", "60", "150", "600"], ["hydro.tau0", "1.4", "1", "1"]]


def test_of_a_list_each_variant_gets_the_tune_for_its_energy_and_dimensions(study):
    found = study("""
        tune = ["global-2026", "scan.toml"]
        variants.low.collision.sqrt_s = 100
        variants.both.collision.sqrt_s = 200
        variants.both_in_3d = { collision.sqrt_s = 200, hydro.dimensions = 3 }
        variants.high_in_3d.hydro.dimensions = 3
        variants.below.collision.sqrt_s = 55
    """)
    assert [(each.tune.name, bool(each.tune.outside)) for each in found.variants] == [
        ("scan", False),
        ("global-2026", False),
        ("scan", False),
        ("global-2026", False),
        ("scan", True),
    ]


@pytest.mark.parametrize("tune", ["[]", "[1]", '[["plain"]]', '["plain", "none"]', '""', "3"])
def test_a_wrong_list_of_tunes_is_refused(study, tune):
    with pytest.raises(InputError, match="tune"):
        study(f"tune = {tune}")


def test_a_stored_study_names_every_default_that_it_used(study, monkeypatch):
    monkeypatch.setattr(library, "DEFAULTS", ("duke-2019", "global-2026"))
    first = study("format = 2\n[scans.energy]\ncollision.sqrt_s = [200, 5020]")
    assert [each.tune.name for each in first.variants] == ["global-2026", "duke-2019"]
    stored = pinned_text(first)
    monkeypatch.setattr(library, "DEFAULTS", ("plain",))
    assert study(stored).variants == first.variants


def test_a_calibration_over_several_energies_keeps_what_its_tune_gave_each(study, tmp_path):
    study("")
    (tmp_path / "fit.toml").write_text("""
        tune = "scan.toml"
        collision = { projectile = "Au", target = "Au", centrality = [0, 10] }
        calibration.parameters = { "hydro.shear.minimum" = [0.02, 0.3] }
        variants.low = { collision.sqrt_s = 62.4, hydro.step = 0.3 }
        variants.high.collision.sqrt_s = 200
    """)
    calibration = load_calibration(tmp_path / "fit.toml")
    tune = tune_of(calibration, SimpleNamespace(best={"hydro.shear.minimum": 0.1}, scores={}, points=[], valid=True))
    given = [each.physics.hydro.tau0 for each in calibration.study.variants]
    assert tune.by_energy.model_dump() == {"sqrt_s": (62.4, 200), "values": {"hydro": {"tau0": [given[0], given[-1]]}}}
    assert tune.at(100).physics.hydro.shear.minimum == 0.1
