"""The events of one variant, each reduced to a row of numbers as it streams past."""

from array import array
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.moments import Moments
from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.batch import EventBatch, batch_kind
from hydrotui_engine.observables.comparison import compare_paired
from hydrotui_engine.observables.curves import CurveSums
from hydrotui_engine.observables.custom import EventData, load_custom
from hydrotui_engine.observables.definition import Observable
from hydrotui_engine.observables.edge_errors import edge_shifts, fit_powers
from hydrotui_engine.observables.estimates import Comparison, Summary
from hydrotui_engine.observables.registry import CURVES, NUMBERS, SUMS
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.stages.initial.centrality import ClassEdges

if TYPE_CHECKING:  # that module imports this package
    from hydrotui_engine.events import Event

BATCH_BYTES = 2**21  # moments are reduced a few at a time, which spreads the cost of numpy's calls


class _Columns:
    """A table that grows by rows. What a row does not give is NaN."""

    def __init__(self) -> None:
        self._columns: dict[str, array[float]] = {}

    def put(self, row: int, name: str, values: list[float]) -> None:
        """Set a column from `row` on. Each column is filled in order of its rows."""
        column = self._columns.setdefault(name, array("d"))
        column.extend([np.nan] * (row - len(column)) + values)

    def since(self, row: int, name: str) -> Array:
        return np.array(self._columns[name][row:])

    def arrays(self, order: NDArray[np.intp]) -> dict[str, Array]:
        return {
            name: np.concatenate([column, np.full(len(order) - len(column), np.nan)])[order]
            for name, column in self._columns.items()
        }


class Ensemble:
    """Observables of the events added so far, under one analysis. Creating it runs the `custom` files.

    `edges` are those of the events' centrality class. Their uncertainty is part of every error.
    """

    def __init__(self, analysis: Analysis, edges: ClassEdges | None = None) -> None:
        self.analysis = analysis
        self.edges = edges
        self._custom = load_custom(analysis.custom)
        self._indices = array("q")
        self._columns = _Columns()
        self._curves = CurveSums()
        self._waiting: list[Moments] = []  # of the last events added
        self._initial_only = False
        self._unmet: dict[str, str] = {}  # by custom observable: why the record of some event could not give it

    def __len__(self) -> int:
        return len(self._indices)

    def add(self, event: "Event") -> None:
        """Add a hydro event, unless it failed."""
        moments = event.moments
        if moments is None:
            return
        if self._waiting and batch_kind(self._waiting[0]) != batch_kind(moments):
            self._reduce_waiting()
        self._add_row(event.index, event.initial, moments)
        self._waiting.append(moments)
        if len(self._waiting) * moments.sums.nbytes > BATCH_BYTES:
            self._reduce_waiting()

    def add_initial(self, index: int, properties: Mapping[str, float]) -> None:
        """Add an initial state that has had no hydro. An ensemble of these has no final-state observables."""
        self._reduce_waiting()
        self._initial_only = self._initial_only or not self._indices
        self._add_row(index, properties, None)

    def summary(self) -> Summary:
        indices, table = self._table()
        observables = self._observables(table)
        (shifts,) = edge_shifts([(self.edges, table.get("mult"))])
        curves = self._curves.curves(shifts)
        return Summary(
            {observable.name: observable.estimate(table, len(indices), shifts) for observable in observables},
            curves,
            {observable.name: observable.description for observable in observables}
            | {name: CURVES[name].description for name in curves},
        )

    def _add_row(self, index: int, initial: Mapping[str, float], moments: Moments | None) -> None:
        row = dict(initial)
        for custom in self._custom:
            columns = custom.columns_of(EventData(initial, moments, self.analysis))
            if isinstance(columns, str):
                self._unmet[custom.name] = columns
            else:
                row |= {f"{custom.name}#{place}": value for place, value in enumerate(columns)}
        for name, value in row.items():
            self._columns.put(len(self), name, [value])
        self._indices.append(index)

    def _reduce_waiting(self) -> None:
        if not self._waiting:
            return
        first = len(self) - len(self._waiting)
        batch = EventBatch(self._waiting, self.analysis)
        sums = {name: function(batch) for name, function in SUMS.items()}
        powers = fit_powers(self._columns.since(first, "mult"), self.edges) if self.edges else None
        self._curves.add(np.array(self._indices[first:]), sums, powers)
        for name, values in sums.items():
            if values.ndim == 1:
                self._columns.put(first, name, values.tolist())
        self._waiting.clear()

    def _table(self) -> tuple[NDArray[np.int64], dict[str, Array]]:
        self._reduce_waiting()
        indices, order = np.unique(np.array(self._indices, dtype=np.int64), return_index=True)
        if len(indices) < len(self):
            raise ValueError("an event was added twice")
        return indices, self._columns.arrays(order)

    def _observables(self, table: Mapping[str, Array]) -> list[Observable]:
        built_in = (each for each in NUMBERS.values() if each.group == "initial" or not self._initial_only)
        custom = [each.observable(table) for each in self._custom]
        for each in custom:
            if each.name in self._unmet and each.needs[0] not in table:  # otherwise, some events can give it
                raise InputError(self._unmet[each.name])
        return [*built_in, *custom]


def compare(variant: Ensemble, reference: Ensemble) -> dict[str, Comparison]:
    """Compare each observable that both have, on their common events.

    Pairing by index is valid whether or not the two share their initial states; it gains only if they do.
    """
    (indices, table), (base_indices, base_table) = variant._table(), reference._table()
    _, rows, base_rows = np.intersect1d(indices, base_indices, assume_unique=True, return_indices=True)
    known = {observable.name for observable in reference._observables(base_table)}
    shifts = edge_shifts(
        [
            (ensemble.edges, columns["mult"][common] if "mult" in columns else None)
            for ensemble, columns, common in ((variant, table, rows), (reference, base_table, base_rows))
        ]
    )
    comparisons = {}
    for observable in variant._observables(table):
        usable = observable.usable(table, len(indices))[rows]
        usable &= observable.usable(base_table, len(base_indices))[base_rows]
        if observable.name in known and usable.any():
            comparisons[observable.name] = compare_paired(
                observable,
                [table[column][rows[usable]] for column in observable.needs],
                [base_table[column][base_rows[usable]] for column in observable.needs],
                [each and each.of(usable) for each in shifts],
            )
    return comparisons


def covariance_factor(ensembles: Sequence[Ensemble], summaries: Sequence[Summary], names: Sequence[str]) -> Array:
    """Return F (ensemble, observable, source of error), whose products summed over the sources are the covariances.

    A source is an event's index, or one of the class edges'. A result that has no error has NaN.
    """
    indices = np.unique(np.concatenate([each._indices for each in ensembles]))
    shifts = edge_shifts([(each.edges, each._table()[1].get("mult")) for each in ensembles])
    sources = len(indices) + max((each.deviations.shape[1] for each in shifts if each), default=0)
    factor = np.full((len(ensembles), len(names), sources), np.nan)
    for rows, ensemble, summary, shift in zip(factor, ensembles, summaries, shifts, strict=True):
        own, table = ensemble._table()
        observables = {observable.name: observable for observable in ensemble._observables(table)}
        for row, name in zip(rows, names, strict=True):
            error = summary.observables[name].error
            if error is not None:
                _, by_event, by_edges = observables[name].resample(table, len(own), shift)
                row[:] = 0
                row[np.searchsorted(indices, own)], row[len(indices) :] = by_event, by_edges
                row *= error / (np.linalg.norm(row) or 1)  # from the formula to its root
    return factor
