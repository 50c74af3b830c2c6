"""Differences and ratios between two variants, with a jackknife that leaves the same event out of both."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.definition import Observable
from hydrotui_engine.observables.edge_errors import EdgeShifts, edge_variance
from hydrotui_engine.observables.estimates import Comparison, Estimate, estimate
from hydrotui_engine.observables.resampling import Mean, jackknife_error

RESOLVED = 2.0  # Gaussian sigma
ROUNDING = 1e-12  # relative
_MAX_EVENTS = 10**15


def compare_paired(
    observable: Observable,
    variant: list[Array],
    reference: list[Array],
    shifts: Sequence[EdgeShifts | None] = (None, None),
) -> Comparison:
    """Compare the observable's columns in two variants, whose rows are the same events."""
    events, both, root = len(variant[0]), (variant, reference), observable.root
    value, base = (observable.rooted(observable.evaluate(Mean.whole(events), columns))[0] for columns in both)
    powers = np.array([observable.evaluate(Mean.leaving_one_out(events), columns) for columns in both])
    values, bases = observable.rooted(powers)
    moved, base_moved = map(observable.edge_deviations, both, shifts)
    noise = sum(each.noise for each in shifts if each) / 2

    def errors(replicas: Array, by_edges: Array) -> tuple[float, float]:
        """Return the whole error, and the part that more events would leave."""
        variance = float(jackknife_error(replicas)) ** 2
        floor = float(edge_variance(by_edges, noise, variance))
        return math.sqrt(variance + floor), math.sqrt(floor)

    with np.errstate(all="ignore"):
        shift, base_shift = (
            np.nan_to_num(change / (root * size ** (root - 1)), posinf=0, neginf=0)
            for change, size in ((moved, value), (base_moved, base))
        )
        error, floor = errors(values - bases, shift - base_shift)
        ratio = estimate(value / base, errors(values / bases, (shift - value / base * base_shift) / base)[0])
    if root > 1 and (powers < 0).any():
        # Replicas held at zero hide their spread, which the cumulants still show.
        of_powers, floor = (each ** (1 / root) for each in errors(powers[0] - powers[1], moved - base_moved))
        error, ratio = max(error, of_powers), Estimate(None, None)
    difference = estimate(value - base, error)

    if difference.value is not None and all(map(np.array_equal, variant, reference)):
        return Comparison(events, difference, ratio, 0.0, "identical", None)
    if difference.value is None or difference.error is None:
        return Comparison(events, difference, ratio, None, "undefined", None)
    rounding = ROUNDING * max(abs(value), abs(base))
    if error <= rounding and abs(difference.value) > rounding:
        return Comparison(events, difference, ratio, None, "resolved", None)
    if error <= rounding:
        return Comparison(events, difference, ratio, 0.0, "identical", None)
    t = abs(difference.value) / error
    sigma = significance(t, events)
    if sigma >= RESOLVED:
        return Comparison(events, difference, ratio, sigma, "resolved", None)
    return Comparison(events, difference, ratio, sigma, "not resolved", events_to_resolve(t, events, floor / error))


def significance(t: float, events: int) -> float:
    """Convert Student's `t` to the Gaussian sigma that is as improbable."""
    from scipy.special import ndtri, stdtr

    freedom = events - 1
    tail = float(stdtr(freedom, -t))
    if tail == 0:  # underflow, beyond 37 sigma, where the leading term is enough
        return math.sqrt(freedom * math.log1p(t * t / freedom))
    return abs(float(ndtri(tail)))


def events_to_resolve(t: float, events: int, floor: float = 0.0) -> int | None:
    """Find the least number of events at which a difference of the same size and spread would be resolved, if any.

    `floor` is the share of the error that more events would leave.
    """

    def resolves(number: int) -> bool:
        return significance(t / math.sqrt(floor**2 + (1 - floor**2) * events / number), number) >= RESOLVED

    if not resolves(_MAX_EVENTS):
        return None
    return bisect_left(range(_MAX_EVENTS), True, lo=events + 1, key=resolves)
