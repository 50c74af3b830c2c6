"""Run the (3+1)D tunes beside the shipped data, and print the manual's tables. Run it again to resume."""

import argparse
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

import hydrotui_engine as ht
from hydrotui_engine.reporting.measured import MeasuredPoint

CENTRAL, PERIPHERAL = [0, 5], [30, 40]
OF_STAR = ("pi+.dndy", "pi+.mean_pt", "pbar_over_p", "net_p.dndy", "K+.dndy", "p.mean_pt", "v2")
# Flow along the beam needs many hadrons, which a cascade cannot afford.
FOR_FLOW: dict[str, Any] = {
    "hydro": {"step": 0.35},
    "afterburner": {"model": "decays"},
    "freezeout": {"hadrons": 2_000_000},
}
FEW_HADRONS = {"freezeout": {"hadrons": 10_000}}


def study(system: str, sqrt_s: float, events: int, classes: Any = None, **tables: dict[str, Any]) -> dict[str, Any]:
    projectile, target = system.split("+")
    collision = {"projectile": projectile, "target": target, "sqrt_s": sqrt_s} | tables.pop("collision", {})
    collision |= {"centrality": classes} if classes else {}
    hydro = {"dimensions": 3} | tables.pop("hydro", {})
    return {"format": 2, "events": events, "collision": collision, "hydro": hydro, **tables}


def cut_on(windows: list[list[float]], edges: list[int]) -> dict[str, Any]:
    """Return the analysis that sorts events as the experiment did, by the hadrons in these windows of eta."""
    return {"classes": {"centrality": edges, "eta": windows}}


STUDIES = {
    "Au+Au 19.6 GeV": study("Au2+Au2", 19.6, 10, [[0, 3], [3, 6], CENTRAL, PERIPHERAL]),
    "Au+Au 7.7 GeV": study("Au2+Au2", 7.7, 12, [CENTRAL, PERIPHERAL], freezeout={"hadrons": 150_000}),
    "Au+Au 11.5 GeV": study("Au2+Au2", 11.5, 10, [CENTRAL, PERIPHERAL]),
    "Au+Au 39 GeV": study("Au2+Au2", 39, 10, [CENTRAL, PERIPHERAL]),
    "Au+Au 200 GeV": study("Au2+Au2", 200, 8, [CENTRAL, [0, 6], [25, 35]]),
    "d+Au 200 GeV": study("d+Au2", 200, 50, analysis=cut_on([[-5.4, -3], [3, 5.4]], [0, 20, 40]), **FEW_HADRONS),
    "p+Pb 5.02 TeV": study(
        "p+Pb",
        5020,
        24,
        collision={"rapidity_shift": 0.465},
        analysis=cut_on([[-4.9, -3.1]], [0, 1, 5, 10, 20, 30, 40, 60]),
        **FEW_HADRONS,
    ),
    "Pb+Pb 5.02 TeV": study("Pb+Pb", 5020, 5, [CENTRAL, [20, 30]]),
    "Pb+Pb 5.02 TeV, peripheral": study("Pb+Pb", 5020, 40, [[50, 60]], **FEW_HADRONS),
    "Pb+Pb 5.02 TeV, flow": study("Pb+Pb", 5020, 16, [PERIPHERAL], **FOR_FLOW),
    "Pb+Pb 2.76 TeV, flow": study("Pb+Pb", 2760, 12, [PERIPHERAL], **FOR_FLOW),
}


def ratio(point: MeasuredPoint) -> str:
    if point.model is None or point.model_error is None:
        return "-"
    return f"{point.model / point.data:.2f} +- {point.model_error / point.data:.2f}"


def profile(points: Sequence[MeasuredPoint]) -> str:
    """Compare dNch/deta where the data are above half their peak."""
    high = [each for each in points if each.data > max(other.data for other in points) / 2]
    ratios = [(each.model or 0) / each.data for each in high]
    return (
        f"{min(ratios):.2f} to {max(ratios):.2f} in {len(high)} bins; the middle one is {ratio(high[len(high) // 2])}"
    )


def forward_over_backward(points: Sequence[MeasuredPoint]) -> str:
    """Compare the ratio of the yields at eta and at -eta, in each whole unit of |eta|."""
    eta, model, data = np.array([(each.bin.centre, each.model, each.data) for each in points if each.bin]).T
    found = []
    for low in range(int(min(eta.max(), 4)) + 1):
        forward, backward = ((low < side * eta) & (side * eta < low + 1) for side in (1, -1))
        ours, theirs = (each[forward].mean() / each[backward].mean() for each in (model, data))
        found.append(f"{ours / theirs:.2f}")
    return f"forward over backward from |eta| = 0 on: {', '.join(found)}"


def curve(points: Iterable[MeasuredPoint]) -> str:
    """List the model, its error and the data at each place."""
    known = (each for each in points if each.bin and each.model is not None and each.model_error is not None)
    return "; ".join(f"{x.bin and x.bin.centre:.3g}: {x.model:.3g} +- {x.model_error:.1g}, {x.data:.3g}" for x in known)


def show(name: str, points: Sequence[MeasuredPoint], *, lopsided: bool) -> None:
    for (variant, observable), group in itertools.groupby(points, lambda each: (each.variant, each.observable)):
        own, label = list(group), f"{name}{variant.removeprefix('default')}, {observable}:"
        if observable == "dnch_deta(eta)":
            print(label, profile(own), forward_over_backward(own) if lopsided else "")
        elif observable in ("net_p.dndy(y)", "v2(eta)", "r2(eta)"):
            print(label, curve(own))
        elif observable in OF_STAR:
            print(label, ratio(own[0]))
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="run the studies whose names hold this text")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for name, table in ((name, table) for name, table in STUDIES.items() if given.only in name):
        (path := given.folder / f"{name}.toml").write_text(tomlkit.dumps(table))
        folder = ht.run_study(ht.load_study(path), given.folder / name, workers=given.workers)
        collision = table["collision"]
        show(name, folder.collect().measured_points(), lopsided=collision["projectile"] != collision["target"])


if __name__ == "__main__":
    main()
