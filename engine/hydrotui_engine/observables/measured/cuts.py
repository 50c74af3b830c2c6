"""The keys of `[analysis]` under which the model is measured as a measurement was."""

import math
import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from hydrotui_engine.moments import PT_EDGES
from hydrotui_engine.observables.definition import Observable
from hydrotui_engine.observables.measured.measurement import Conditions, Keys, PublishedData
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.observables.terms import needs_of

MAX_PT = float(PT_EDGES[-2])  # GeV: the last stored edge. Too few hadrons lie beyond it to move a mean.
PLATEAU = 1.0  # a density in a window that reaches no further than this from ours is the same result


class _Unreachable(Exception):
    """The model cannot be measured as the data were."""


def with_cuts(measurement: PublishedData, analysis: Analysis) -> PublishedData | str:
    """Give a measurement the keys in which its cuts differ from the study's, or say why the model cannot follow it."""
    ours = OBSERVABLES.get(measurement.observable)
    if ours is None or ours.group == "initial":
        return measurement
    theirs = measurement.conditions
    try:
        keys = _window(ours, theirs, analysis) | _pt(ours, theirs) | _others(ours, theirs)
        changed = {key: value for key, value in keys.items() if value != getattr(analysis, key) or key == "eta_bins"}
        _require(analysis, changed)
    except _Unreachable as reason:
        return str(reason)
    return replace(measurement, cuts=tuple((changed | _bins(ours, measurement, analysis)).items()))


def under(analysis: Analysis, cuts: Keys) -> Analysis:
    """Return the analysis with these keys changed."""
    keys, changes = dict(analysis), dict(cuts)
    for gap in ("eta_gap", "rho_eta_gap"):  # the study's own may not fit in a narrower window
        if (keys[gap] or 0) >= 2 * changes.get("eta_max", math.inf):
            keys[gap] = None
    low, high = changes.get("pt", analysis.pt)  # a study file cannot hold an infinite edge, but the sums can
    finite = Analysis.model_validate(keys | changes | {"pt": (low, min(high, MAX_PT))})
    return finite.model_copy(update={"pt": (low, high)})


def cuts_text(cuts: Keys) -> str:
    """Write out the cuts in which a measurement differs from the study, as a study file would have them."""
    words = [f"{key} = {_written(value)}" for key, value in cuts if not (key.endswith("_bins") and value[2:])]
    return ", ".join(words).replace("eta_gap = none", "no eta_gap")


def _written(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_written, value))}]"
    return str(value).lower() if value is None or isinstance(value, bool) else f"{value:g}"


def _require(analysis: Analysis, changed: dict[str, Any]) -> None:
    try:
        under(analysis, tuple(changed.items()))
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise _Unreachable(f"the stored sums cannot give its {cuts_text(tuple(changed.items()))}: {cause}") from None


def _window(ours: Observable, theirs: Conditions, analysis: Analysis) -> dict[str, Any]:
    window = theirs.eta or theirs.rapidity
    if window is None or (ours.bins and ours.bins.variable in ("eta", "y")):
        return {}
    low, high = window
    has = f"it has {low:g} < {'eta' if theirs.eta else 'y'} < {high:g}"
    if ours.species or not ours.eta_cut:
        centre, key = (analysis.rapidity, "analysis.rapidity = ") if ours.species else (0.0, "")
        if not low <= centre <= high or max(centre - low, high - centre) > PLATEAU:
            raise _Unreachable(f"{has}, and {ours.name} is taken at {key}{centre:g}")
        if low == high or bool(ours.species) == bool(theirs.eta):
            return {}
        if not ours.species:  # a density in another window than ours is one bin of its curve
            curve = f"{ours.name}(eta)"
            binned = window != (-0.5, 0.5) and curve in OBSERVABLES and needs_of(curve, analysis).dimensions == 2
            return {"eta_bins": window} if binned else {}
        usual = high - low == 1 and analysis.rapidity_window is None
        return {"rapidity": (low + high) / 2, "rapidity_window": None if usual else round(high - low, 9)}
    if low != -high or (high and theirs.eta is None):
        raise _Unreachable(f"{has}, and the stored sums give {ours.name} only within |eta| < eta_max")
    return {"eta_max": high} if high else {}


def _pt(ours: Observable, theirs: Conditions) -> dict[str, Any]:
    if theirs.pt is None:
        return {}
    low, high = theirs.pt
    if ours.pt_cut:
        return {"pt": (low, high if high <= MAX_PT else math.inf)}
    if low > 0 or high < MAX_PT:
        raise _Unreachable(f"it has {low:g} < pT < {high:g} GeV, and {ours.name} has no pT cut")
    return {}


def _others(ours: Observable, theirs: Conditions) -> dict[str, Any]:
    """Keep the further cuts that bear on this observable."""
    across_a_gap = not ours.species and re.fullmatch(r"v\d|nsc.*", ours.quantity) and "(eta)" not in ours.name
    bears = {"eta_gap": across_a_gap, "feed_down": ours.species, "particles_alone": ours.species}
    return {key: value for key, value in theirs.keys if bears.get(key, True)}


def _bins(ours: Observable, measurement: PublishedData, analysis: Analysis) -> dict[str, Any]:
    """Choose a curve's bins: the measurement's own if they can be had, or else fine ones to interpolate between."""
    if ours.bins is None:
        return {}
    key, spans = (
        f"{ours.bins.variable}_bins",
        [(each.bin.low, each.bin.high) for each in measurement.points if each.bin],
    )
    if ours.bins.variable == "pt":
        spans = [(low, high) for low, high in spans if high <= MAX_PT]
    if spans and all(low < high for low, high in spans) and all(a[1] <= b[0] for a, b in pairwise(spans)):
        own = {key: tuple(sorted({round(edge, 9) for span in spans for edge in span}))}
        try:
            _require(analysis, own)
        except _Unreachable:
            pass
        else:
            return own
    return {key: tuple(round(edge, 9) for edge in PT_EDGES[:-1].tolist())} if ours.quantity == "spectrum" else {}
