"""The edges of a centrality class are uncertain, and give an error that more events do not reduce.

Moving an edge adds or removes the events that lie at it. Their mean of any quantity is read from a polynomial fit
against `mult`, which is linear in the events. So the move is a change of the events' weights, whatever the observable.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.stages.initial.centrality import ClassEdges, edge_deviations

POWERS = 4  # the terms of the fit, at most
STEP = 1e-4  # the move of an edge by which derivatives are taken, in widths of the class


@dataclass(frozen=True)
class EdgeShifts:
    """How the weights of some events follow the two edges, and how far those may be off."""

    coefficients: Array  # (edge, power): of `fit_powers`, in the weights
    weights: Array  # (edge, event): the change of weight as the edge moves outward by the class's width
    deviations: Array  # (edge, independent source of error): outward, in widths of the class

    def of(self, chosen: NDArray[np.bool_]) -> "EdgeShifts":
        return EdgeShifts(self.coefficients, self.weights[:, chosen], self.deviations)

    @property
    def noise(self) -> float:
        """Return the variance that the fit's own noise adds, over the jackknife's."""
        return float(np.sum(self.deviations @ self.deviations.T * np.cov(self.weights, ddof=0)))


def fit_powers(mult: Array, edges: ClassEdges) -> Array:
    """Return the terms of the fit: (event, power)."""
    origin = next(edge for edge in edges.mult if edge is not None)
    return np.vander(np.cbrt(mult) - np.cbrt(origin), POWERS, increasing=True)


def edge_shifts(classes: Sequence[tuple[ClassEdges | None, Array | None]]) -> list[EdgeShifts | None]:
    """Return the shifts of each class and its events' `mult`. All share the sources of error, which can cancel."""
    deviations = iter(edge_deviations([edges for edges, _ in classes if edges]))
    return [_shifts(edges, mult, next(deviations)) if edges else None for edges, mult in classes]


def edge_variance(deviations: Array, noise: float, jackknife_variance: Array | float) -> Array:
    """Return the variance of a result, from its deviation for each source (the last axis), less the fit's noise."""
    return np.asarray(np.fmax(np.square(deviations).sum(axis=-1) - noise * jackknife_variance, 0))


def _shifts(edges: ClassEdges, mult: Array | None, deviations: Array) -> EdgeShifts | None:
    if mult is None or len(mult) < 3 or not np.isfinite(mult).all():
        return None
    width = edges.percent[1] - edges.percent[0]
    terms = 2 if width < 3 or len(mult) < 16 else 3 if width < 15 or len(mult) < 100 else POWERS
    powers = fit_powers(mult, edges)
    inverse = np.linalg.pinv(powers[:, :terms])
    coefficients = np.zeros((2, POWERS))
    for row, edge in zip(coefficients, edges.mult, strict=True):
        if edge is not None:
            row[:terms] = len(mult) * fit_powers(np.array([edge]), edges)[0, :terms] @ inverse @ inverse.T
            row[0] -= 1
    return EdgeShifts(coefficients, coefficients @ powers.T, deviations * [[1], [-1]] * 100 / width)
