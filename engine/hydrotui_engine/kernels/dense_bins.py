"""The kernels read the equation of state at finite density as bilinear patches in e and x = |n| / max_density(e).

As in `eos_bins.py`, a float32's own bits number the bins: those of e, and those of 1 + STRETCH x, which are narrowest
at small n. One array holds the table at n = 0, then the lines of max_density(e), then the patches.
"""

import functools
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.kernels import eos_bins
from hydrotui_engine.kernels.eos_bins import Bins, gather, lines
from hydrotui_engine.kernels.lanes import Expression, Value, maximum, minimum, where_less

if TYPE_CHECKING:
    from hydrotui_engine.eos.dense import DenseEquationOfState

ENERGY_BINS = eos_bins.BINS._replace(bits=4)
FILLING_BINS = Bins(lowest_octave=0, octaves=5, bits=3)
STRETCH = 2.0**FILLING_BINS.octaves - 1

# Columns of a patch, which fills a cache line. Each of the first three has (a, b, c, d) of a + b e + (c + d e) x,
# and cs^2 has (a, c).
PRESSURE, TEMPERATURE, MU, CS2, STIFFNESS = 0, 4, 8, 12, 14
COLUMNS = 16

FIRST_LIMIT = eos_bins.BINS.size * eos_bins.COLUMNS
FIRST_PATCH = FIRST_LIMIT + 2 * ENERGY_BINS.size


@functools.lru_cache(maxsize=2)
def by_energy_and_density(eos: "DenseEquationOfState") -> NDArray[np.float64]:
    """Return the whole array. It begins with `eos_bins.by_energy`, so `eos_bins.look_up` reads it too."""
    e, x = ENERGY_BINS.edges()[:, None], (FILLING_BINS.edges() - 1) / STRETCH
    limit = eos.max_density(e)
    state = eos.state(*np.broadcast_arrays(e, x * limit))

    def bilinear(values: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        return [part for along_x in lines(x[:, None], values.T) for part in lines(e, along_x.T)]

    stiffness = np.diff(state.mu_b / state.temperature) / np.diff(x * limit)
    patches = np.zeros((ENERGY_BINS.size, FILLING_BINS.size, COLUMNS))
    patches[..., :CS2] = np.stack([*bilinear(state.pressure), *bilinear(state.temperature), *bilinear(state.mu_b)], -1)
    patches[..., CS2:STIFFNESS] = np.transpose(lines(x[:, None], (state.cs2[:-1] + state.cs2[1:]).T / 2))
    patches[..., STIFFNESS] = np.maximum(stiffness[:-1], stiffness[1:])
    return np.concatenate([eos_bins.by_energy(eos.at_zero_density), np.hstack(lines(e, limit)), patches], axis=None)


class Patch:
    """A patch is the equation of state about one (e, n) in each lane. Only the columns that are used are read.

    Beyond the range, where `filling` exceeds 1, it gives the state at max_density(e). The caller must account for that.
    """

    def __init__(self, table: Expression, e: Value, n: Value) -> None:
        rows = functools.cache(lambda: ENERGY_BINS.of(e))
        self._limit = gather(table, lambda: [FIRST_LIMIT + 2 * row for row in rows()], 2)
        self.filling = self._filling(e, n)
        stretched = 1.0 + STRETCH * self.filling

        def places() -> list[Expression]:
            bins = zip(rows(), FILLING_BINS.of(stretched), strict=True)
            return [FIRST_PATCH + (row * FILLING_BINS.size + column) * COLUMNS for row, column in bins]

        self._columns = gather(table, places, COLUMNS)
        x = minimum(self.filling, 1.0)
        self.pressure = self._bilinear(PRESSURE, e, x)
        self.cs2 = maximum(self._columns[CS2] + self._columns[CS2 + 1] * x, 0.0)  # at constant s / n
        self.stiffness = self._columns[STIFFNESS]  # d(mu_B / T) / dn at constant e [fm^3]

    def temperature_and_mu(self, e: Value, n: Value) -> tuple[Value, Value]:
        """Return T and mu_B [GeV] at a point in or near the patch."""
        x = minimum(self._filling(e, n), 1.0)
        mu = self._bilinear(MU, e, x)
        return self._bilinear(TEMPERATURE, e, x), where_less(n, 0.0, -mu, mu)

    def _filling(self, e: Value, n: Value) -> Value:
        return abs(n) / abs(self._limit[0] + self._limit[1] * e)

    def _bilinear(self, first: int, e: Value, x: Value) -> Value:
        a, b, c, d = self._columns[first : first + 4]
        return a + b * e + (c + d * e) * x
