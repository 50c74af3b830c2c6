"""The engine, against radial hydro and Cooper-Frye in numpy."""

from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent
TEMPERATURES = (0.125, 0.135, 0.145, 0.155)  # GeV
MEASURED_MEAN_PT, MEASURED_YIELD = 1.100, 2.25  # of protons: GeV, dN/dy


def _parts(thermal: bench.Thermal) -> bench.Answers:
    found = {each: thermal(TASK, f"freezeout.temperature={each}") for each in TEMPERATURES}
    return {
        "A": 1000 * bench.setting_that_gives(MEASURED_MEAN_PT, lambda each: found[each]["p.mean_pt"], TEMPERATURES),
        "B": 1000 * bench.setting_that_gives(MEASURED_YIELD, lambda each: found[each]["p.dndy"], TEMPERATURES),
        "C": found[0.125]["pi+.dndy"] / found[0.155]["pi+.dndy"],
    }


def answers() -> bench.Answers:
    return _parts(bench.simulate)


def cross_check() -> bench.Answers:
    return _parts(bench.thermal_by_numpy)
