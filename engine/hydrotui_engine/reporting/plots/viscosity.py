"""The viscosities of a study's variants against temperature."""

import math
from collections.abc import Sequence

import numpy as np

from hydrotui_engine.physics import Physics
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.reporting.plots import wording
from hydrotui_engine.reporting.plots.abscissa import by_family
from hydrotui_engine.reporting.plots.chart import Axis, Panel, Point, Series
from hydrotui_engine.reporting.style import literal

HOTTEST = 0.4  # GeV
_STEPS = 80
_BESIDE = 1e-6  # GeV, from a kink, where eta/s may jump


def viscosity_panels(findings: Findings, variants: Sequence[str]) -> list[Panel]:
    """Give eta/s, and zeta/s if any variant has it, from each one's own particlization temperature up."""
    series: dict[str, list[Series]] = {"eta/s": [], "zeta/s": []}
    for style, (label, (variant, *_)) in enumerate(by_family(findings, variants).items()):
        settings = findings.provenance["variants"][variant]["settings"]
        physics = Physics.model_validate({table: settings[table] for table in ("hydro", "freezeout")})
        hydro, coldest = physics.hydro, physics.switching_temperature
        kinks = [hydro.shear.t_min - _BESIDE, hydro.shear.t_min, *([hydro.bulk.t_peak] if hydro.bulk else [])]
        grid = np.linspace(coldest, max(HOTTEST, 2 * coldest), _STEPS).tolist()
        temperatures = sorted({*grid, *(each for each in kinks if grid[0] < each < grid[-1])})
        functions = {"eta/s": hydro.shear.eta_over_s, "zeta/s": hydro.bulk.zeta_over_s if hydro.bulk else lambda _: 0.0}
        for name, function in functions.items():
            points = [Point(variant, each, math.nan, math.nan, function(each), math.nan) for each in temperatures]
            series[name].append(Series("model", name, wording.typeset(literal(label, 60)), style, points))
    return [
        Panel(Axis("temperature", "$T$ [GeV]"), f"$\\{name}$", lines)
        for name, lines in series.items()
        if name == "eta/s" or any(point.value for each in lines for point in each.points)
    ]


def tells_something(panels: Sequence[Panel]) -> bool:
    """Say whether a viscosity depends on the temperature or on the variant."""
    return any(len({point.value for each in panel.series for point in each.points}) > 1 for panel in panels)
