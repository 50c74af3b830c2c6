"""Observables in bins of eta or pT, with errors from a jackknife over groups of events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.observables.acceptance import IDENTIFIED, Array
from hydrotui_engine.observables.catalogue import SYMBOLS
from hydrotui_engine.observables.edge_errors import POWERS, STEP, EdgeShifts, edge_variance
from hydrotui_engine.observables.estimates import Curve, Description, estimate
from hydrotui_engine.observables.reduction import ETA_EDGES, FLOW_EDGES, FLOW_HARMONICS, SPECTRUM_EDGES
from hydrotui_engine.observables.resampling import jackknife_error

GROUPS = 100  # event k is added to group k mod GROUPS, so that memory does not grow with the events


@dataclass(frozen=True)
class BinnedObservable:
    """`formula` takes the means of `columns` over events, each of shape (replica, bin or 1)."""

    name: str
    description: Description
    variable: Literal["eta", "pt"]
    edges: Array
    columns: tuple[str, ...]
    formula: Callable[..., Array] = np.asarray


def _differential_flow(flow: Array, pairs: Array, reference_flow: Array, reference_pairs: Array) -> Array:
    """v_n{2}(pT) = d_n{2} / sqrt(c_n{2}). It is 0 where symmetry leaves only rounding error in c_n{2}."""
    cumulant = reference_flow / reference_pairs
    return np.asarray(flow / pairs / np.sqrt(np.where(np.abs(cumulant) < 1e-14, np.inf, cumulant)))


CURVES = (
    BinnedObservable(
        "dnch_deta(eta)",
        Description("charged hadrons against pseudorapidity, no pT cut", "", r"$dN_\mathrm{ch}/d\eta$"),
        "eta",
        ETA_EDGES,
        ("dnch_deta(eta)",),
    ),
    BinnedObservable(
        "spectrum(pt)",
        Description("dN/(deta dpT) of charged hadrons in |eta| < eta_max", "1/GeV", r"$dN_\mathrm{ch}/d\eta\,dp_T$"),
        "pt",
        SPECTRUM_EDGES,
        ("spectrum(pt)",),
    ),
    *(
        BinnedObservable(
            f"{name}.spectrum(pt)",
            Description(f"dN/(dy dpT) of {name} at analysis.rapidity", "1/GeV", rf"$dN_{{{SYMBOLS[name]}}}/dy\,dp_T$"),
            "pt",
            SPECTRUM_EDGES,
            (f"{name}.spectrum(pt)",),
        )
        for name in IDENTIFIED
    ),
    *(
        BinnedObservable(
            f"v{n}(pt)",
            Description(f"v{n}{{2}} of charged hadrons against all within the cuts", "", rf"$v_{n}\{{2\}}(p_T)$"),
            "pt",
            FLOW_EDGES,
            (f"flow{n}(pt)", "flow0(pt)", f"flow{n}", "flow0"),
            _differential_flow,
        )
        for n in FLOW_HARMONICS
    ),
    *(
        BinnedObservable(
            f"{name}.v2(pt)",
            Description(
                f"v2{{2}} of {name} against charged hadrons within the cuts, no eta gap",
                "",
                rf"$v_2^{{{SYMBOLS[name]}}}\{{2\}}(p_T)$",
            ),
            "pt",
            FLOW_EDGES,
            (f"{name}.flow2(pt)", f"{name}.flow0(pt)", "pairs_v2", "pairs"),
            _differential_flow,
        )
        for name in IDENTIFIED
    ),
)


class CurveSums:
    """Running sums of all that `CURVES` need, in groups of events."""

    def __init__(self) -> None:
        self._events = np.zeros(GROUPS)
        self._sums: dict[str, Array] = {}
        self._moments: dict[str, Array] = {}  # (power, bin): the sums times each of `fit_powers`

    def add(self, indices: NDArray[np.int64], sums: Mapping[str, Array], powers: Array | None) -> None:
        groups = indices % GROUPS
        np.add.at(self._events, groups, 1)
        for name in {column for curve in CURVES for column in curve.columns}:
            rows = sums[name].reshape(len(indices), -1)
            np.add.at(self._sums.setdefault(name, np.zeros((GROUPS, rows.shape[1]))), groups, rows)
            if powers is not None:
                self._moments.setdefault(name, np.zeros((POWERS, rows.shape[1])))[:] += powers.T @ rows

    def curves(self, shifts: EdgeShifts | None) -> dict[str, Curve]:
        return {curve.name: self._curve(curve, shifts) for curve in CURVES} if self._sums else {}

    def _curve(self, curve: BinnedObservable, shifts: EdgeShifts | None) -> Curve:
        filled = self._events > 0
        events = self._events[filled, None]
        groups = [self._sums[column][filled] for column in curve.columns]
        with np.errstate(all="ignore"):
            values = curve.formula(*(sums.sum(axis=0) / events.sum() for sums in groups))
            replicas = curve.formula(*((sums.sum(axis=0) - sums) / (events.sum() - events) for sums in groups))
            variance = jackknife_error(replicas) ** 2
            if shifts:
                weights = np.eye(1, POWERS) + STEP * shifts.coefficients
                moved = curve.formula(*(weights @ self._moments[column] / events.sum() for column in curve.columns))
                variance += edge_variance((moved - values).T / STEP @ shifts.deviations, shifts.noise, variance)
            points = list(map(estimate, values, np.sqrt(variance)))
        return Curve(curve.variable, curve.edges.tolist(), [p.value for p in points], [p.error for p in points])
