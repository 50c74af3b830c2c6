"""The kernels read the equation of state as straight lines in e, in bins numbered by e's own bits.

A float32's exponent and the leading bits of its mantissa are an index, so no logarithm is needed. With
P = a + b e, the velocity is the root of a quadratic.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import taichi as ti
from numpy.typing import NDArray
from taichi.lang.expr import Expr
from taichi.lang.impl import expr_init

from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.kernels.lanes import Expression, Real, Value, element, emit


class Bins(NamedTuple):
    """Bins divide each octave from 2^lowest_octave on into 2^bits equal parts."""

    lowest_octave: int
    octaves: int
    bits: int  # of 23 in the mantissa

    @property
    def size(self) -> int:
        return self.octaves << self.bits

    @property
    def first_bits(self) -> int:
        return (127 + self.lowest_octave) << 23

    def edges(self) -> NDArray[np.float64]:
        patterns = self.first_bits + (np.arange(self.size + 1) << (23 - self.bits))
        return patterns.astype(np.int32).view(np.float32).astype(float)

    def of(self, x: Value) -> list[Expression]:
        """Return the nearest bin of each lane."""
        lanes = emit(x)
        scalars = [element(lanes, i) for i in range(lanes.get_shape()[0])] if lanes.is_tensor() else [lanes]
        patterns = [ti.bit_cast(ti.cast(scalar, ti.f32), ti.i32) - self.first_bits for scalar in scalars]
        return [expr_init(ti.max(ti.min(pattern >> (23 - self.bits), self.size - 1), 0)) for pattern in patterns]


BINS = Bins(lowest_octave=-24, octaves=44, bits=6)  # from 6e-8 to 1e6 GeV/fm^3
COLUMNS = 4


def lines(x: NDArray[np.float64], y: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Return the intercepts and slopes of the lines between points that follow each other along the first axis."""
    slope = np.diff(y, axis=0) / np.diff(x, axis=0)
    return [y[:-1] - slope * x[:-1], slope]


def by_energy(eos: EquationOfState) -> NDArray[np.float64]:
    """Return rows (a, b, c, d), flattened, with P = a + b e and T = c + d e."""
    e = BINS.edges()
    return np.column_stack(lines(e, eos.pressure(e)) + lines(e, eos.temperature(e))).ravel()


def by_entropy(eos: EquationOfState) -> NDArray[np.float64]:
    """Return rows (a, b, 0, 0), flattened, with e = a + b s, in bins of s."""
    s = BINS.edges()
    return np.column_stack([*lines(s, eos.energy_at_entropy(s)), np.zeros((BINS.size, 2))]).ravel()


def gather(table: Expression, places: Callable[[], list[Expression]], columns: int) -> list[Real]:
    """Return the entries from each lane's place on. Nothing is compiled until one of them is needed."""
    firsts = functools.cache(lambda: [expr_init(place) for place in places()])

    def column(index: int) -> Expression:
        entries = [element(table, first + index) for first in firsts()]
        return Expr(entries) if len(entries) > 1 else entries[0]

    return [Real(functools.partial(column, index)) for index in range(columns)]


def look_up(table: Expression, x: Value) -> list[Real]:
    """Return the row of such a table for each lane."""
    return gather(table, lambda: [row * COLUMNS for row in BINS.of(x)], COLUMNS)
