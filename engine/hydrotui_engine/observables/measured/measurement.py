"""A measurement, the conditions under which it was made, and whether it describes a variant."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hydrotui_engine.formats.hepdata import Point, Uncertainty
from hydrotui_engine.observables.definition import Observable
from hydrotui_engine.observables.measured.notation import Range, system_name
from hydrotui_engine.observables.registry import CURVES, OBSERVABLES
from hydrotui_engine.observables.settings import Analysis

AXES = {name: curve.bins.variable for name, curve in CURVES.items() if curve.bins}
ENERGY_TOLERANCE = 0.01  # relative: 62 GeV is 62.4, but 5.36 TeV is not 5.44
MAX_PT = 6.0  # GeV: the last edge of analysis.pt. Too few hadrons lie beyond it to move a mean.
PLATEAU = 1.0  # a density in a window that reaches no further than this from ours is taken as the same


@dataclass(frozen=True)
class Conditions:
    """What collided, and which hadrons were counted. None is what is not known."""

    system: tuple[int, int] | None = None  # mass numbers
    sqrt_s: float | None = None  # GeV
    centrality: Range | None = None  # percent
    eta: Range | None = None
    rapidity: Range | None = None
    pt: Range | None = None  # GeV


@dataclass(frozen=True)
class PublishedData:
    """One observable in one centrality class, in our units: a single point, or a curve's in rising order."""

    observable: str
    label: str
    source: str
    conditions: Conditions
    points: tuple[Point, ...]


def mismatch(measurement: PublishedData, variant: Conditions, analysis: Analysis) -> str | None:
    """Say why the measurement is not of the variant's system, energy and cuts, or None. The class is not checked."""
    theirs = measurement.conditions
    if theirs.system and variant.system:
        mirrored = theirs.system[::-1] == variant.system and AXES.get(measurement.observable) != "eta"
        if theirs.system != variant.system and not mirrored:
            return f"it is of {system_name(theirs.system)}, not {system_name(variant.system)}"
    if theirs.sqrt_s and variant.sqrt_s and not math.isclose(theirs.sqrt_s, variant.sqrt_s, rel_tol=ENERGY_TOLERANCE):
        return f"it is at {theirs.sqrt_s:g} GeV, not {variant.sqrt_s:g} GeV"
    ours = OBSERVABLES.get(measurement.observable)
    if ours is None or ours.group == "initial":
        return None
    return _rapidity_mismatch(ours, theirs, analysis) or _pt_mismatch(ours, theirs.pt, analysis)


def _rapidity_mismatch(ours: Observable, theirs: Conditions, analysis: Analysis) -> str | None:
    window = theirs.eta or theirs.rapidity
    if window is None or AXES.get(ours.name) == "eta":
        return None
    low, high = window
    has = f"it has {low:g} < {'eta' if theirs.eta else 'y'} < {high:g}"
    if ours.species or not ours.eta_cut:
        centre, key = (analysis.rapidity, "analysis.rapidity = ") if ours.species else (0.0, "")
        if low <= centre <= high and max(centre - low, high - centre) <= PLATEAU:
            return None
        return f"{has}, and {ours.name} is taken at {key}{centre:g}"
    if low == high == 0 or (math.isclose(high, analysis.eta_max) and low == -high):
        return None
    return f"{has}, and analysis.eta_max is {analysis.eta_max:g}"


def _pt_mismatch(ours: Observable, window: Range | None, analysis: Analysis) -> str | None:
    if window is None or AXES.get(ours.name) == "pt":
        return None
    low, high = analysis.pt if ours.pt_cut else (0.0, MAX_PT)
    if math.isclose(window[0], low) and math.isclose(min(window[1], MAX_PT), high):
        return None
    cut = f"analysis.pt is [{low:g}, {high:g}]" if ours.pt_cut else f"{ours.name} has no pT cut"
    return f"it has {window[0]:g} < pT < {window[1]:g} GeV, and {cut}"


def in_class(classes: Sequence[PublishedData], centrality: Range | None) -> PublishedData | None:
    """Pick the one for this class, if any, among measurements that differ only in their class.

    A single number may be the mean, by width, of the fewest classes that make it up. Each source of error is averaged
    too, as if fully correlated: systematic ones, which usually dominate, nearly are.
    """
    for each in classes:
        if each.conditions.centrality in (None, centrality):
            return each
    if centrality is None and len(classes) == 1 and classes[0].observable in AXES:
        return classes[0]
    if centrality is None or classes[0].observable in AXES:
        return None
    points = {each.conditions.centrality: each.points[0] for each in classes if each.conditions.centrality}
    routes: dict[float, list[Range]] = {centrality[0]: []}  # the fewest classes that reach each edge
    for low, high in sorted(points):
        if low in routes and low < high and (high not in routes or len(routes[low]) + 1 < len(routes[high])):
            routes[high] = [*routes[low], (low, high)]
    if centrality[1] not in routes:
        return None
    value = 0.0
    sizes: dict[tuple[str, int], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for low, high in routes[centrality[1]]:
        point, weight = points[low, high], (high - low) / (centrality[1] - centrality[0])
        value += weight * point.value
        sources = [error.source for error in point.uncertainties]
        for number, error in enumerate(point.uncertainties):
            size = sizes[error.source, sources[:number].count(error.source)]  # sources may share a name
            size[0] += weight * error.minus
            size[1] += weight * error.plus
    mean = Point(value, tuple(Uncertainty(source, *size) for (source, _), size in sizes.items()))
    return replace(classes[0], conditions=replace(classes[0].conditions, centrality=centrality), points=(mean,))
