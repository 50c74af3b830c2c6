"""Which (3+1)D tune a study gets, and the way from its file to a report beside the data."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from hydrotui.cli import app
from hydrotui_engine import InputError
from hydrotui_engine.studies.check import study_warnings
from hydrotui_engine.studies.definition.study import parse_study


def study(sqrt_s, keys="", nucleus="Au"):
    collision = f'collision = {{ projectile = "{nucleus}", target = "{nucleus}", sqrt_s = {sqrt_s} }}'
    return parse_study(f"format = 2\n{collision}\n{keys}", Path("study.toml"))


@pytest.mark.parametrize(
    ("sqrt_s", "keys", "tune", "dimensions", "baryons"),
    [
        (7.7, "", "bes-2026", 3, True),
        (130, "", "bes-2026", 3, True),
        (200, "", "global-2026", 2, False),
        (200, "hydro.dimensions = 3", "bes-2026", 3, True),
        (200, "hydro.baryons = true", "bes-2026", 3, True),
        (200, "hydro = { dimensions = 3, baryons = false }", "global-3d-2026", 3, False),
        (200, "hydro.dimensions = 3\ninitial.dnch_deta = 180", "global-3d-2026", 3, False),
        (5020, "hydro.dimensions = 3", "global-3d-2026", 3, False),
        (5020, "hydro.baryons = true", "global-3d-2026", 3, True),
        (5020, "[initial.longitudinal]", "global-3d-2026", 3, False),
    ],
)
def test_the_energy_and_the_dimensions_choose_the_tune(sqrt_s, keys, tune, dimensions, baryons):
    (variant,) = study(sqrt_s, keys).variants
    hydro = variant.physics.hydro
    assert (variant.tune.name, hydro.dimensions, hydro.baryons) == (tune, dimensions, baryons)


@pytest.mark.parametrize("nucleus", ["Au", "Pb"])
def test_no_energy_between_the_fitted_ones_strains_the_model(nucleus):
    for sqrt_s in np.geomspace(7.7, 8200, 25).round(1):
        found = study(sqrt_s, "hydro.dimensions = 3", nucleus)
        assert (study_warnings(found), found.variants[0].tune.changed) == ((), ())


@pytest.mark.parametrize(
    ("sqrt_s", "keys", "changed"),
    [
        (19.6, "hydro.diffusion = false", ("hydro.diffusion",)),
        (19.6, "hydro.tau0 = 2", ("hydro.tau0",)),
        (5020, "hydro.dimensions = 3\ninitial.eta_flat = 2", ("initial.longitudinal",)),
    ],
)
def test_a_departure_is_named_and_leaves_no_idle_key(sqrt_s, keys, changed):
    found = study(sqrt_s, keys)
    assert (found.variants[0].tune.changed, study_warnings(found)) == (changed, ())


@pytest.mark.parametrize(
    ("sqrt_s", "keys", "cause"),
    [
        (7.2, "", "no calibrated tune covers Au.Au at 7.2 GeV: the nearest, bes-2026"),
        (62.4, "hydro.dimensions = 2", "no calibrated tune covers hydro.dimensions = 2"),
        (19.6, "hydro.baryons = false", "set hydro.baryons = true"),
        (19.6, "hydro.dimensions = 2", "hydro.dimensions = 3"),
    ],
)
def test_what_no_tune_can_describe_is_refused(sqrt_s, keys, cause):
    with pytest.raises(InputError, match=cause):
        study(sqrt_s, keys)


@pytest.mark.slow
def test_a_study_that_names_only_its_collision_gets_a_report_beside_stars_data(tmp_path):
    def hydrotui(*arguments):
        ended = CliRunner().invoke(app, [*map(str, arguments), "--json"])
        assert ended.exit_code == 0, ended.output
        return json.loads(ended.stdout)

    (path := tmp_path / "gold.toml").write_text(study(19.6, "events = 8\nfreezeout.hadrons = 5000").text)
    assert "cuts classes of 10%" in " ".join(hydrotui("check", path)["warnings"])
    hydrotui("run", path, "--out", tmp_path / "out", "--workers", 1)
    hydrotui("report", tmp_path / "out")
    report = "".join(each.read_text() for each in (tmp_path / "out" / "report").glob("*.md"))
    drawn = (tmp_path / "out/report/figures/data.csv").read_text()
    assert "default/0-100" in report and "default/0-10," in drawn and "default/0-100" not in drawn
    assert "bes-2026" in report and "STAR" in report
    assert re.search(r"default/\d0-\d0.*pbar_over_p|pbar_over_p.*default/\d0-\d0", report)
