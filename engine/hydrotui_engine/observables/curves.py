"""Observables in bins of eta or pT, with errors from a jackknife over groups of events."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.definition import Observable
from hydrotui_engine.observables.edge_errors import POWERS, STEP, EdgeShifts, edge_variance
from hydrotui_engine.observables.estimates import Curve, estimate
from hydrotui_engine.observables.registry import CURVES
from hydrotui_engine.observables.resampling import jackknife_error

GROUPS = 100  # event k is added to group k mod GROUPS, so that memory does not grow with the events
_NEEDED = {column for curve in CURVES.values() for column in curve.needs}


class CurveSums:
    """Running sums of all that `CURVES` need, in groups of events."""

    def __init__(self) -> None:
        self._events = np.zeros(GROUPS)
        self._sums: dict[str, Array] = {}
        self._moments: dict[str, Array] = {}  # (power, bin): the sums times each of `fit_powers`

    def add(self, indices: NDArray[np.int64], sums: Mapping[str, Array], powers: Array | None) -> None:
        groups = indices % GROUPS
        np.add.at(self._events, groups, 1)
        for name in _NEEDED:
            rows = sums[name].reshape(len(indices), -1)
            np.add.at(self._sums.setdefault(name, np.zeros((GROUPS, rows.shape[1]))), groups, rows)
            if powers is not None:
                self._moments.setdefault(name, np.zeros((POWERS, rows.shape[1])))[:] += powers.T @ rows

    def curves(self, shifts: EdgeShifts | None) -> dict[str, Curve]:
        return {name: self._curve(curve, shifts) for name, curve in CURVES.items()} if self._sums else {}

    def _curve(self, curve: Observable, shifts: EdgeShifts | None) -> Curve:
        assert curve.bins
        formula = partial(curve.formula, np.asarray)  # it is given means already
        filled = self._events > 0
        events = self._events[filled, None]
        groups = [self._sums[column][filled] for column in curve.needs]
        with np.errstate(all="ignore"):
            values = formula(*(sums.sum(axis=0) / events.sum() for sums in groups))
            replicas = formula(*((sums.sum(axis=0) - sums) / (events.sum() - events) for sums in groups))
            variance = jackknife_error(replicas) ** 2
            if shifts:
                weights = np.eye(1, POWERS) + STEP * shifts.coefficients
                moved = formula(*(weights @ self._moments[column] / events.sum() for column in curve.needs))
                variance += edge_variance((moved - values).T / STEP @ shifts.deviations, shifts.noise, variance)
            points = list(map(estimate, values, np.sqrt(variance)))
        variable, edges = curve.bins
        return Curve(variable, edges.tolist(), [p.value for p in points], [p.error for p in points])
