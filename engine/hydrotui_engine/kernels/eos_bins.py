"""The kernels read the equation of state as straight lines in e, in bins numbered by e's own bits.

A float32's exponent and the leading bits of its mantissa are an index, so no logarithm is needed. With
P = a + b e, the velocity is the root of a quadratic.
"""

import functools

import numpy as np
import taichi as ti
from numpy.typing import NDArray
from taichi.lang.expr import Expr
from taichi.lang.impl import expr_init

from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.kernels.lanes import Expression, Real, Value, element, emit

LOWEST_OCTAVE, OCTAVES = -24, 44  # from 6e-8 to 1e6 GeV/fm^3
BIN_SHIFT = 17  # of 23 mantissa bits, which leaves 64 bins to an octave
FIRST_BITS = (127 + LOWEST_OCTAVE) << 23
BINS = OCTAVES << (23 - BIN_SHIFT)
COLUMNS = 4


def _edges() -> NDArray[np.float64]:
    return (FIRST_BITS + (np.arange(BINS + 1) << BIN_SHIFT)).astype(np.int32).view(np.float32).astype(float)


def _lines(x: NDArray[np.float64], y: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    slope = np.diff(y) / np.diff(x)
    return [y[:-1] - slope * x[:-1], slope]


def by_energy(eos: EquationOfState) -> NDArray[np.float64]:
    """Return rows (a, b, c, d), flattened, with P = a + b e and T = c + d e."""
    e = _edges()
    return np.column_stack(_lines(e, eos.pressure(e)) + _lines(e, eos.temperature(e))).ravel()


def by_entropy(eos: EquationOfState) -> NDArray[np.float64]:
    """Return rows (a, b, 0, 0), flattened, with e = a + b s, in bins of s."""
    s = _edges()
    return np.column_stack([*_lines(s, eos.energy_at_entropy(s)), np.zeros((BINS, 2))]).ravel()


def look_up(table: Expression, x: Value) -> list[Real]:
    """Return the row of such a table for each lane."""

    def row_of(scalar: Expression) -> Expression:
        bits = ti.bit_cast(ti.cast(scalar, ti.f32), ti.i32)
        row = ti.max(ti.min((bits - FIRST_BITS) >> BIN_SHIFT, BINS - 1), 0)
        return expr_init(row * COLUMNS)

    @functools.cache
    def rows() -> list[Expression]:
        lanes = emit(x)
        scalars = [element(lanes, i) for i in range(lanes.get_shape()[0])] if lanes.is_tensor() else [lanes]
        return [row_of(scalar) for scalar in scalars]

    def column(index: int) -> Expression:
        entries = [element(table, row + index) for row in rows()]
        return Expr(entries) if len(entries) > 1 else entries[0]

    return [Real(functools.partial(column, index)) for index in range(COLUMNS)]
