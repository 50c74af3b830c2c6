"""Sums over pairs, triplets and quadruplets of distinct hadrons, from Q-vectors.

These are the weighted formulas of the generic framework (Bilandzic et al., arXiv:1312.3572). A hadron's
weight is its acceptance over the number of oversamples. So each sum estimates that of one collision, and its
expectation does not depend on the number of oversamples.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.moments import COUNT, FLOW, HARMONICS, PT, PT2, PT_FLOW, PT_WEIGHTED_HARMONICS, pt_edge_index
from hydrotui_engine.observables.acceptance import Array

Complex = NDArray[np.complex128]


def q_vector(sums: Array, n: int) -> Complex:
    """Sum exp(i n phi), from sums whose last axis is the column. That of n = 0 is the count."""
    if n == 0:
        return sums[..., COUNT].astype(np.complex128)
    column = FLOW + 2 * HARMONICS.index(n)
    return sums[..., column] + 1j * sums[..., column + 1]


def within(sums: Array, pt: tuple[float, float]) -> Array:
    """Add up the pT bins of (event, pT bin, column) that lie in a window."""
    total: Array = sums[:, pt_edge_index(pt[0]) : pt_edge_index(pt[1])].sum(axis=1)
    return total


def cross_pairs(first: Array, second: Array, shared: Array, n: int) -> Array:
    """Sum cos n(phi_i - phi_j) over i != j from two selections; `shared` are their coincident sums."""
    total = (q_vector(first, n) * q_vector(second, n).conj()).real - shared[..., COUNT]
    return total if n else _number(total, first[..., COUNT] * second[..., COUNT])


def _number(tuples: Array, with_repeats: Array) -> Array:
    """Zero a count of tuples that is only rounding error, so that it never becomes a divisor."""
    return np.where(tuples > 1e-10 * with_repeats, tuples, 0.0)


@dataclass(frozen=True)
class Selection:
    """Hadrons under one set of cuts. `powers[k - 1]` are their sums with weights w^k: (event, column)."""

    powers: tuple[Array, ...]

    @property
    def count(self) -> Array:
        return self.powers[0][:, COUNT]

    @property
    def pt(self) -> Array:
        return self.powers[0][:, PT]

    def pairs(self, n: int = 0) -> Array:
        """Sum cos n(phi_i - phi_j); with n = 0, count the pairs."""
        return cross_pairs(self.powers[0], self.powers[0], self.powers[1], n)

    def pairs_pt(self) -> Array:
        """Sum pT_i over pairs."""
        return self.pt * self.count - self.powers[1][:, PT]

    def pairs_pt_pt(self) -> Array:
        """Sum pT_i pT_j over pairs."""
        return self.pt**2 - self.powers[1][:, PT2]

    def triplets(self) -> Array:
        """Count the triplets."""
        return self.count * (self.pairs() - 2 * self.powers[1][:, COUNT]) + 2 * self.powers[2][:, COUNT]

    def triplets_flow_pt(self, n: int) -> Array:
        """Sum cos n(phi_i - phi_j) pT_k."""
        column = PT_FLOW + 2 * PT_WEIGHTED_HARMONICS.index(n)
        pt_flow = self.powers[1][:, column] + 1j * self.powers[1][:, column + 1]
        k_in_pair = (pt_flow * q_vector(self.powers[0], n).conj()).real - self.powers[2][:, PT]
        total: Array = self.pairs(n) * self.pt - 2 * k_in_pair
        return total

    def quadruplets(self, n: int = 0) -> Array:
        """Sum cos n(phi_i + phi_j - phi_k - phi_l); with n = 0, count the quadruplets."""
        single, cubed = q_vector(self.powers[0], n), q_vector(self.powers[2], n)
        double = q_vector(self.powers[1], 2 * n)
        squares, fourths = self.powers[1][:, COUNT], self.powers[3][:, COUNT]
        total: Array = (
            np.abs(single**2 - double) ** 2
            - 4 * squares * np.abs(single) ** 2
            + 8 * (cubed * single.conj()).real
            + 2 * squares**2
            - 6 * fourths
        )
        return total if n else _number(total, self.count**4)
