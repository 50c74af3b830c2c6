"""A few events under the cuts of an analysis. The topics compute their per-event sums from it."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from hydrotui_engine.accumulators import ACCUMULATORS
from hydrotui_engine.moments import Moments
from hydrotui_engine.observables.acceptance import IDENTIFIED, Array, BinnedHadrons
from hydrotui_engine.observables.correlations import Selection, within
from hydrotui_engine.observables.settings import Analysis

Cut = tuple[float, float] | str  # charged hadrons in a window of eta, or one of `IDENTIFIED` at analysis.rapidity
EventSum = Callable[["EventBatch"], Array]
Function = TypeVar("Function", bound=Callable[..., Any])


def once_per_batch(function: Function) -> Function:
    """Cache a function of an `EventBatch` and of hashable arguments, for as long as the batch lives."""

    @wraps(function)
    def cached(events: "EventBatch", *arguments: object) -> object:
        if (function, arguments) not in events.cache:
            events.cache[function, arguments] = function(events, *arguments)
        return events.cache[function, arguments]

    return cast(Function, cached)


def batch_kind(moments: Moments) -> object:
    """Return what the events of one batch must have in common."""
    return moments.boost_invariant, moments.samples > 0, {name: each.species for name, each in moments.named.items()}


class EventBatch:
    """The hadrons of a few events of one `batch_kind`. Every sum is per collision."""

    def __init__(self, moments: Sequence[Moments], analysis: Analysis) -> None:
        self.moments = moments
        self.hadrons = BinnedHadrons(moments)
        self.analysis = analysis
        self.charged: Cut = (-analysis.eta_max, analysis.eta_max)
        self.cache: dict[object, object] = {}

    @once_per_batch
    def sums(self, *cuts: Cut) -> Array:
        """Sum over the hadrons that pass all the cuts, with a weight for each cut: (event, pT bin, column)."""
        return self.hadrons.coincident_sums(*map(self._weights, cuts))

    @once_per_batch
    def selection(self, cut: Cut, order: int = 2, pt: tuple[float, float] | None = None, /) -> Selection:
        """Select hadrons for correlations of up to `order` of them, by default within analysis.pt."""
        return Selection(tuple(within(self.sums(*[cut] * k), pt or self.analysis.pt) for k in range(1, order + 1)))

    @once_per_batch
    def named_sums(self, accumulator: str, name: str, alone: bool, power: int = 1, /) -> Array:
        """Sum over a species of an accumulator, per unit of y at analysis.rapidity: (event, pT bin, column).

        A particle is averaged with its antiparticle, unless `alone`. Events that lack these sums have NaN.
        `power` is that of each hadron's weight, as with a cut repeated in `sums`.
        """
        kind, stored = ACCUMULATORS[accumulator], self.moments[0].named.get(accumulator)
        codes = {kind.species[name], kind.species[name] if alone else -abs(kind.species[name])}
        names = [each for each, code in kind.species.items() if code in codes]
        if stored is None or not set(names) <= set(stored.species):
            return np.full((len(self.moments), kind.pt_bins, kind.columns), np.nan)
        rows = [stored.species.index(each) for each in names]
        hadrons = BinnedHadrons([Moments(each.named[accumulator].values[rows], each.samples) for each in self.moments])
        weights = hadrons.rapidity_weights(slice(None), self.analysis.rapidity, self.analysis.rapidity_window)
        return hadrons.coincident_sums(*[weights / len(names)] * power)

    @once_per_batch
    def _weights(self, cut: Cut) -> Array:
        if isinstance(cut, str):  # half of the class, which holds the antiparticle too
            analysis = self.analysis
            return self.hadrons.rapidity_weights(IDENTIFIED[cut], analysis.rapidity, analysis.rapidity_window) / 2
        return self.hadrons.pseudorapidity_weights(*cut)
