"""Fluctuations at fixed multiplicity are those about a smooth fit of each quantity against the multiplicity.

Experiments take them in narrow bins of multiplicity, and average the bins by their numbers of events. A fit has the
same limit, and needs no more than a few dozen events.
"""

from bisect import bisect_right

import numpy as np

from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.resampling import Mean

_DEGREE_STEPS = (16, 100, 1000, 10_000)  # the fit is a line, and gains a degree at each of these numbers of events
_RIDGE = 1e-10  # keeps the fit defined in a replica that has lost the only event of its multiplicity


class FixedMultiplicity:
    """A least-squares polynomial in the cube root of the multiplicity, fitted anew in each replica."""

    def __init__(self, mean: Mean, multiplicity: Array) -> None:
        self._total = mean.total
        self._basis = _orthonormal_polynomials(np.cbrt(multiplicity))
        self._squares = self._basis[:, :, None] * self._basis[:, None, :]
        self._inverse = np.linalg.inv(mean.total(self._squares) + _RIDGE * np.eye(self._basis.shape[1]))
        self.freedom = self._unfitted(np.ones(len(multiplicity)))  # events, less the fit's parameters

    def covariance(self, x: Array, y: Array, xy: Array) -> Array:
        """Return the unbiased covariance of x and y about their fits, NaN if the fit leaves no freedom.

        `xy` is each event's estimate of the product from distinct hadrons, so x * y - xy is its sampling noise.
        """
        noise = self._unfitted(x * y - xy)
        x, y = (each - self._basis @ (each @ self._basis) for each in (x, y))  # so that no large terms cancel below
        along_x, along_y = (self._total(each[:, None] * self._basis) for each in (x, y))
        residual = self._total(x * y) - np.einsum("ri,rij,rj->r", along_x, self._inverse, along_y)
        return np.asarray((residual - noise) / np.where(self.freedom > 0.5, self.freedom, np.nan))

    def _unfitted(self, x: Array) -> Array:
        """Sum x (1 - leverage), which is what the residuals keep of a variance x in each event."""
        fitted = np.einsum("rij,rij->r", self._inverse, self._total(x[:, None, None] * self._squares))
        return np.asarray(self._total(x) - fitted)


def correlation(mean: Mean, multiplicity: Array, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    """Return Pearson's coefficient at fixed multiplicity, from each event's unbiased x, y and their products."""
    fixed = FixedMultiplicity(mean, multiplicity)

    def width(a: Array, aa: Array) -> Array:
        variance = fixed.covariance(a, a, aa)
        return np.sqrt(np.where(variance > 1e-12 * np.abs(mean(aa)), variance, np.nan))

    return np.where(fixed.freedom > 1.5, fixed.covariance(x, y, xy) / (width(x, xx) * width(y, yy)), np.nan)


def _orthonormal_polynomials(size: Array) -> Array:
    """Return the basis of the fit: (event, polynomial). Sizes that differ only by rounding count as one."""
    if size.std() <= 1e-6 * size.mean():
        return np.full((len(size), 1), len(size) ** -0.5)
    powers = np.vander((size - size.mean()) / size.std(), 2 + bisect_right(_DEGREE_STEPS, len(size)))
    basis, strengths, _ = np.linalg.svd(powers, full_matrices=False)
    return np.asarray(basis[:, strengths > 1e-9 * strengths[0]])
