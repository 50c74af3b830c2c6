"""The engine's quadrature, against a numpy Cooper-Frye integral over its surface.

The two share the (3+1)D hydro. The boost-invariant yield of the second comes from radial hydro in numpy.
"""

from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench

TASK = Path(__file__).parent


def answers() -> bench.Answers:
    middle = bench.simulate(TASK)
    forward = middle.under(rapidity=2.5)
    return {
        "A": 1 - middle["pi+.dndy"] / bench.simulate(TASK, "hydro.dimensions=2")["pi+.dndy"],
        "B": forward["pi+.dndy"] / middle["pi+.dndy"],
        "C": forward["p.mean_pt"] / middle["p.mean_pt"],
    }


def cross_check() -> bench.Answers:
    surface = bench.simulate(TASK).surface
    pions, protons = (
        [bench.cooper_frye(surface, bench.SPECIES[name], rapidity=y) for y in (0, 2.5)] for name in ("pi+", "p")
    )
    return {
        "A": 1 - pions[0].dndy / bench.thermal_by_numpy(TASK)["pi+.dndy"],
        "B": pions[1].dndy / pions[0].dndy,
        "C": protons[1].mean_pt / protons[0].mean_pt,
    }
