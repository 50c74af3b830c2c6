"""An observable: a formula of means over events, and the way in which its error is found."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.edge_errors import STEP, EdgeShifts, edge_variance
from hydrotui_engine.observables.estimates import Description, Estimate, estimate
from hydrotui_engine.observables.resampling import Mean, jackknife_error


@dataclass(frozen=True)
class Observable:
    """`formula(mean, *columns)` is the observable to the power `root`, as a cumulant is of v_n."""

    name: str
    description: Description
    columns: tuple[str, ...]
    formula: Callable[..., Array]
    root: int = 1

    def usable(self, table: Mapping[str, Array], events: int) -> NDArray[np.bool_]:
        """Which events have all that this observable needs."""
        if not all(column in table for column in self.columns):
            return np.zeros(events, dtype=np.bool_)
        return np.asarray(np.all([np.isfinite(table[column]) for column in self.columns], axis=0))

    def evaluate(self, mean: Mean, columns: list[Array]) -> Array:
        """The formula in each replica, NaN where undefined."""
        with np.errstate(all="ignore"):
            values = self.formula(mean, *columns)
        return np.where(np.isfinite(values), values, np.nan)

    def rooted(self, power: Array | float) -> Array:
        """Noise can make a small variance negative: it then reads 0. A fourth root has no such floor."""
        if self.root == 1:
            return np.asarray(power)
        floor = 0.0 if self.root == 2 else np.nan
        return np.asarray(np.where(np.less(power, 0), floor, power) ** (1 / self.root))

    def edge_deviations(self, columns: list[Array], shifts: EdgeShifts | None) -> Array:
        """The change of the formula for each source of error in the class's edges."""
        if shifts is None:
            return np.zeros(1)
        outward, inward = self.evaluate(
            Mean.weighted(1 + STEP * np.concatenate([shifts.weights, -shifts.weights])), columns
        ).reshape(2, 2)
        return np.asarray(np.nan_to_num(outward - inward) / (2 * STEP) @ shifts.deviations)

    def estimate(self, table: Mapping[str, Array], events: int, shifts: EdgeShifts | None = None) -> Estimate:
        return self.resample(table, events, shifts)[0]

    def resample(
        self, table: Mapping[str, Array], events: int, shifts: EdgeShifts | None
    ) -> tuple[Estimate, Array, Array]:
        """The estimate, and the formula's deviation for each event and for each source of error in the edges."""
        usable = self.usable(table, events)
        used, by_event = int(usable.sum()), np.zeros(events)
        if not used:
            return Estimate(None, None), by_event, np.zeros(1)
        columns = [table[column][usable] for column in self.columns]
        power = self.evaluate(Mean.whole(used), columns)[0]
        replicas = self.evaluate(Mean.leaving_one_out(used), columns)
        by_event[usable] = (replicas.mean() - replicas) * np.sqrt(1 - 1 / used)
        variance = float(jackknife_error(replicas)) ** 2
        by_edges = self.edge_deviations(columns, shifts and shifts.of(usable))
        if shifts and by_edges.any():
            by_edges *= np.sqrt(edge_variance(by_edges, shifts.noise, variance)) / np.linalg.norm(by_edges)
        error = float(np.sqrt(variance + by_edges @ by_edges))
        return estimate(self.rooted(power), self._rooted_error(power, error)), by_event, by_edges

    def _rooted_error(self, power: float, error: float) -> float:
        """The longer side of the root's interval: unlike the derivative, it stays finite at zero.

        A root is never put more than two errors from zero unless its power is.
        """
        if self.root == 1:
            return error
        low, middle, high = np.maximum(max(power, 0) + np.array([-error, 0, error]), 0) ** (1 / self.root)
        return float(max(middle - low, high - middle, middle / 2 if power < 2 * error else 0))
