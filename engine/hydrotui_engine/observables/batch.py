"""A few events under the cuts of an analysis. The topics compute their per-event sums from it."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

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
    return moments.boost_invariant, moments.samples > 0


class EventBatch:
    """The hadrons of a few events of one `batch_kind`. Every sum is per collision."""

    def __init__(self, moments: Sequence[Moments], analysis: Analysis) -> None:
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
    def _weights(self, cut: Cut) -> Array:
        if isinstance(cut, str):  # half of the class, which holds the antiparticle too
            analysis = self.analysis
            return self.hadrons.rapidity_weights(IDENTIFIED[cut], analysis.rapidity, analysis.rapidity_window) / 2
        return self.hadrons.pseudorapidity_weights(*cut)
