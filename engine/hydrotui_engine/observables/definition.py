"""An observable is a formula of means over events, with traits that say where it is shown and what it measures."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.edge_errors import STEP, EdgeShifts, edge_variance
from hydrotui_engine.observables.estimates import Description, Estimate, estimate
from hydrotui_engine.observables.resampling import Mean, jackknife_error

Group = Literal["charged", "identified", "initial", "custom"]
# A headline is in every summary, a main one in default tables, a detail in reports, and the rest only on request.
Rank = Literal["headline", "main", "detail", "specialist"]


class Bins(NamedTuple):
    """The bins of a curve, with pT in GeV."""

    variable: Literal["eta", "pt"]
    edges: Array


def average(mean: Mean, x: Array) -> Array:
    return mean(x)


def ratio(mean: Mean, total: Array, number: Array) -> Array:
    return mean(total) / mean(number)


@dataclass(frozen=True)
class Observable:
    """A number or a curve. `formula(mean, *needs)` is its value to the power `root`, as a cumulant is of v_n.

    A curve's events are summed as they pass, so its formula may take the `mean` only of the `needs` themselves.
    """

    name: str
    description: Description
    needs: tuple[str, ...]  # per-event sums, or properties of the initial state
    formula: Callable[..., Array] = average
    _: KW_ONLY
    group: Group
    root: int = 1
    bins: Bins | None = None  # makes it a curve
    rank: Rank = "main"
    figures: tuple[str, ...] = ()  # the report's figures that show it; "summary" is also a run's own
    # The rest decide which measured data describe it.
    species: str = ""  # of an identified one, which is taken at analysis.rapidity
    quantity: str = ""  # what a table's header must say, as a key of `measured.conversion.QUANTITIES`
    eta_cut: bool = True  # whether analysis.eta_max applies to a charged one, or else it is taken at eta = 0
    pt_cut: bool = True  # whether analysis.pt applies
    maximum: float = np.inf  # a larger measured value is in another unit

    def usable(self, table: Mapping[str, Array], events: int) -> NDArray[np.bool_]:
        """Mark the events that have all that this observable needs."""
        if not all(column in table for column in self.needs):
            return np.zeros(events, dtype=np.bool_)
        return np.asarray(np.all([np.isfinite(table[column]) for column in self.needs], axis=0))

    def evaluate(self, mean: Mean, columns: list[Array]) -> Array:
        """Evaluate the formula in each replica, NaN where undefined."""
        with np.errstate(all="ignore"):
            values = self.formula(mean, *columns)
        return np.where(np.isfinite(values), values, np.nan)

    def rooted(self, power: Array | float) -> Array:
        """Take the root. A variance that noise has made negative reads 0, and a negative fourth power NaN."""
        if self.root == 1:
            return np.asarray(power)
        floor = 0.0 if self.root == 2 else np.nan
        return np.asarray(np.where(np.less(power, 0), floor, power) ** (1 / self.root))

    def edge_deviations(self, columns: list[Array], shifts: EdgeShifts | None) -> Array:
        """Return the change of the formula for each source of error in the class's edges."""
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
        """Return the estimate, and the formula's deviation for each event and for each source of error in the edges."""
        usable = self.usable(table, events)
        used, by_event = int(usable.sum()), np.zeros(events)
        if not used:
            return Estimate(None, None), by_event, np.zeros(1)
        columns = [table[column][usable] for column in self.needs]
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
        """Return the longer side of the root's interval, which unlike the derivative stays finite at zero.

        A root is never put more than two errors from zero unless its power is.
        """
        if self.root == 1:
            return error
        low, middle, high = np.maximum(max(power, 0) + np.array([-error, 0, error]), 0) ** (1 / self.root)
        return float(max(middle - low, high - middle, middle / 2 if power < 2 * error else 0))
