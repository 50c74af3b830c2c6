"""This equation of state with net baryons interpolates MUSIC's NEOS tables, as far as they hold physics."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import RegularGridInterpolator

from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.equation import Array, EquationOfState
from hydrotui_engine.eos.user_table import MIN_ROWS, SLOPE_TOLERANCE, is_physical
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.neos import read_patches
from hydrotui_engine.hadrons.dense_gas import CHARGE_PER_BARYON

COLUMNS = np.linspace(0, 1, 129) ** 2  # n / max_density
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
    patches = read_patches(folder)
    of_energy = {
        float(f"{e:.9g}"): (patch.density, patch.values[:, i]) for patch in patches for i, e in enumerate(patch.energy)
    }
    rows = [_Row(e, *row) for e, row in of_energy.items() if e > 0]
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
    """This is linear in ln e and x = n / max_density, for P and T over their values at n = 0.

    Beyond the first and last rows it keeps its shape in x.
    """

    def __init__(self, folder: Path) -> None:
        rows = _rows(folder)
        e, max_density = np.array([row.energy for row in rows]), np.array([row.density[-1] for row in rows])
        resampled = [[np.interp(COLUMNS * row.density[-1], row.density, each) for each in row.values] for row in rows]
        p, t, *potentials = np.reshape(resampled, (-1, 5, len(COLUMNS))).transpose(1, 0, 2)
        charge = CHARGE_PER_BARYON if potentials[1].any() else 0.0
        super().__init__(_at_zero_density(folder, e, p[:, 0], t[:, 0]), charge)
        n = np.outer(max_density, COLUMNS)
        _check_densities(folder, e[:, None], n, p, t, potentials[0] + self.charge_per_baryon * potentials[1])

        self._log_e, self._log_max_density = np.log(e), np.log(max_density)
        dp_dn = np.gradient(p, COLUMNS, axis=1) / max_density[:, None]
        growth = np.gradient(self._log_max_density, self._log_e)[:, None]
        dp_de = np.gradient(p, e, axis=0) - dp_dn * n * growth / e[:, None]
        table = np.dstack([p / p[:, :1], t / t[:, :1], *(mu / t[:, :1] for mu in potentials), dp_de, dp_dn])
        self._table = RegularGridInterpolator((self._log_e, COLUMNS), table)

    def max_density(self, energy: ArrayLike) -> Array:
        e = np.maximum(np.asarray(energy, float), 0)
        row = np.clip(e, *np.exp(self._log_e[[0, -1]]))
        inside = np.exp(np.interp(np.log(row), self._log_e, self._log_max_density))
        return np.asarray(inside * (e / row) ** np.where(e < row, 1, 3 / 4))

    def _inside(self, e: Array, n: Array) -> tuple[Array, ...]:
        at_zero, log_row = self.at_zero_density, np.clip(np.log(e), self._log_e[0], self._log_e[-1])
        p, t, *potentials, dp_de, dp_dn = self._table((log_row, np.minimum(n / self.max_density(e), 1))).T
        scale = at_zero.temperature(np.maximum(e, np.exp(self._log_e[0])))
        return p * at_zero.pressure(e), t * at_zero.temperature(e), *(mu * scale for mu in potentials), dp_de, dp_dn


def _check_densities(folder: Path, e: Array, n: Array, p: Array, t: Array, mu: Array) -> None:
    """Refuse a table in which ds = -(mu/T) dn fails at constant e, as it does in other units."""
    if min(p.min(), t.min()) <= 0:
        raise InputError(f"{folder}: P or T is not positive at some n where mu_B still rises. Correct the table.")
    s = (e + p - mu * n) / t
    ratio = np.median((s[:, 0] - s[:, -1]) / np.trapezoid(mu / t, n, axis=1))
    if not abs(ratio - 1) <= SLOPE_TOLERANCE:
        raise InputError(f"{folder}: the entropy does not fall with n as ds = -(mu/T) dn. {UNITS}")
