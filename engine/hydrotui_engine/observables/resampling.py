"""Means over hydro events: of the whole sample, with each event left out, and with the events reweighted.

An observable is a formula of such means. Given each kind in turn, it yields its value and its replicas.
"""

from collections.abc import Callable
from typing import Self

import numpy as np

from hydrotui_engine.observables.acceptance import Array


class Mean:
    """A mean takes an array whose first axis is the event to one whose first axis is the replica of the sample."""

    def __init__(self, total: Callable[[Array], Array], events: int) -> None:
        self.total = total
        self.events = total(np.ones(events))

    @classmethod
    def whole(cls, events: int) -> Self:
        return cls(lambda x: x.sum(axis=0, keepdims=True), events)

    @classmethod
    def leaving_one_out(cls, events: int) -> Self:
        return cls(lambda x: x.sum(axis=0) - x, events)

    @classmethod
    def weighted(cls, weights: Array) -> Self:
        """Weigh the events by `weights`: (replica, event), close to 1."""
        return cls(lambda x: np.tensordot(weights, x, 1), weights.shape[1])

    def __call__(self, x: Array) -> Array:
        return self.total(x) / self.events

    def product(self, x: Array, y: Array) -> Array:
        """Estimate <x><y> from pairs of distinct events, undefined for a single one.

        The plain product is biased by cov(x, y) / events, which holds the sampling noise of each event and so
        would depend on the number of oversamples.
        """
        pairs = np.where(self.events > 1, self.events * (self.events - 1), np.nan)
        return (self.total(x) * self.total(y) - self.total(x * y)) / pairs


def jackknife_error(replicas: Array) -> Array:
    """Return the standard error from leave-one-out replicas, along the first axis: NaN for fewer than two."""
    if len(replicas) < 2:
        return np.full(replicas.shape[1:], np.nan)
    return np.asarray(np.sqrt((len(replicas) - 1) * replicas.var(axis=0)))
