"""This equation of state with net baryons interpolates MUSIC's NEOS tables, as far as they hold physics."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.equation import Array, EquationOfState
from hydrotui_engine.eos.user_table import MIN_ROWS, SLOPE_TOLERANCE, is_physical
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.neos import read_patches
from hydrotui_engine.hadrons.dense_gas import CHARGE_PER_BARYON

STEP = 0.03  # in ln e and n / max_density, of the differences that give the slopes of P
UNITS = "MUSIC's tables have e and P in GeV/fm^3, n in 1/fm^3, and T and the chemical potentials in GeV."


class _Row(NamedTuple):
    """A row is the table at one e."""

    energy: float
    density: Array
    values: Array  # (quantity, n)


def _rows(folder: Path) -> list[_Row]:
    """Return the rows without their filler.

    The tables were solved up to a largest mu_B (0.6 or 0.8 GeV) and T (1 GeV), and repeat these beyond.
    """
    rows: list[_Row] = []
    for patch in read_patches(folder):
        # A patch's first row is the vacuum, or repeats the last of the patch before on a coarser grid.
        above = 1.000001 * rows[-1].energy if rows else 0
        rows += [_Row(e, patch.density, patch.values[:, i]) for i, e in enumerate(patch.energy) if e > above]
    hottest = max(row.values[1, 0] for row in rows)
    return [_trimmed(row, folder) for row in rows if row.values[1, 0] < (1 - 1e-5) * hottest]


def _trimmed(row: _Row, folder: Path) -> _Row:
    """End a row where mu_B reaches its largest value, by continuing the last step before that."""
    mu = row.values[2]
    count = int(np.argmax(mu >= mu.max() - 1e-6))
    if count < 2 or np.any(np.diff(mu[: count + 1]) <= 0):
        raise InputError(
            f"{folder}: at e = {row.energy:g} GeV/fm^3, mu_B does not rise with n, which is unstable. "
            "Check that the files are MUSIC's, in which n runs fastest."
        )
    columns = np.vstack([row.density, row.values])[:, :count]
    step = columns[:, -1] - columns[:, -2]
    last = columns[:, -1] + step * min((mu[count] - mu[count - 1]) / step[3], 1)
    columns = np.column_stack([columns, last])
    return _Row(row.energy, columns[0], columns[1:])


def _at_zero_density(folder: Path, e: Array, p: Array, t: Array) -> EquationOfState:
    if len(e) < MIN_ROWS or min(p[0], t[0]) <= 0 or np.any(np.diff([p, t]) <= 0):
        raise InputError(f"{folder}: P and T at n = 0 must be positive and rise with e, over {MIN_ROWS} rows or more.")
    if not is_physical(np.column_stack([e, p, (e + p) / t, t])):
        raise InputError(f"{folder} is no equation of state of QCD matter at n = 0: s must be dP/dT. {UNITS}")
    return EquationOfState(str(folder), e, p, t, cold_exponent=1 / 5)


class Neos(DenseEquationOfState):
    """This is linear in n within a row, as in MUSIC, and in ln e between rows at one x = n / max_density.

    P and T are taken over their values at n = 0. Beyond the first and last rows the table keeps its shape in x.
    """

    def __init__(self, folder: Path) -> None:
        rows = _rows(folder)
        e, p, t = np.reshape([(row.energy, *row.values[:2, 0]) for row in rows], (-1, 3)).T
        charge = CHARGE_PER_BARYON if any(row.values[3].any() for row in rows) else 0.0
        super().__init__(_at_zero_density(folder, e, p, t), charge)
        _check_densities(folder, rows, charge)
        self._energy, self._log_max_density = e, np.log([row.density[-1] for row in rows])
        # The rows differ in length, so they lie end to end, with row i from 2 i to 2 i + 1.
        self._places = np.concatenate([2 * i + row.density / row.density[-1] for i, row in enumerate(rows)])
        self._ratios = np.hstack([row.values / row.values[[0, 1, 1, 1, 1], :1] for row in rows])

    def max_density(self, energy: ArrayLike) -> Array:
        e = np.maximum(np.asarray(energy, float), 0)
        row = np.clip(e, self._energy[0], self._energy[-1])
        inside = np.exp(np.interp(np.log(row), np.log(self._energy), self._log_max_density))
        return np.asarray(inside * (e / row) ** np.where(e < row, 1, 3 / 4))

    def _ratio(self, quantity: int, e: Array, x: Array) -> Array:
        row = np.interp(np.log(e), np.log(self._energy), np.arange(len(self._energy)))
        below, above = (np.interp(2 * i + x, self._places, self._ratios[quantity]) for i in (row // 1, np.ceil(row)))
        return np.asarray(below + (above - below) * (row % 1))

    def _pressure(self, e: Array, x: Array) -> Array:
        return self.at_zero_density.pressure(e) * self._ratio(0, e, x)

    def _inside(self, e: Array, n: Array) -> tuple[Array, ...]:
        max_density = self.max_density(e)
        x = np.minimum(n / max_density, 1)
        t = self.at_zero_density.temperature(e) * self._ratio(1, e, x)
        scale = self.at_zero_density.temperature(np.maximum(e, self._energy[0]))
        potentials = (scale * self._ratio(quantity, e, x) for quantity in (2, 3, 4))

        left, right, low, high = np.abs(x - STEP), np.minimum(x + STEP, 1), e * (1 - STEP), e * (1 + STEP)
        dp_dn = (self._pressure(e, right) - self._pressure(e, left)) / (right - x + STEP) / max_density
        along_x = self._pressure(high, x) - self._pressure(low, x)
        dp_de = (along_x - dp_dn * x * (self.max_density(high) - self.max_density(low))) / (high - low)
        return self._pressure(e, x), t, *potentials, dp_de, dp_dn


def _check_densities(folder: Path, rows: list[_Row], charge_per_baryon: float) -> None:
    """Refuse a table in which ds = -(mu/T) dn fails at constant e, as it does in other units."""
    ratios = []
    for e, n, (p, t, mu_b, mu_q, _) in rows:
        if min(p.min(), t.min()) <= 0:
            raise InputError(f"{folder}: at e = {e:g} GeV/fm^3, P or T is not positive. Correct the table.")
        mu = mu_b + charge_per_baryon * mu_q
        s = (e + p - mu * n) / t
        ratios.append((s[0] - s[-1]) / np.trapezoid(mu / t, n))
    if not abs(np.median(ratios) - 1) <= SLOPE_TOLERANCE:
        raise InputError(f"{folder}: the entropy does not fall with n as ds = -(mu/T) dn. {UNITS}")
