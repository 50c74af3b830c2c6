"""This module reads a user's table of e, P, s and T, and checks it against thermodynamics."""

import os
from collections.abc import Iterator
from itertools import permutations, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.config.limits import check_size
from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.equation import Array, EquationOfState
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.text import MAX_BYTES, read_numbers

COLUMNS = ("e", "P", "s", "T")
EXPECTED = "Give four columns: e [GeV/fm^3], P [GeV/fm^3], s [1/fm^3], T [GeV]."
MIN_ROWS = 10
IDENTITY_TOLERANCE = 0.02  # on s = (e + P)/T, row by row
SLOPE_TOLERANCE = 0.1  # on s = dP/dT, over the whole table
# The largest s/T^3 of a table: 1.3 for a pion gas, 21 for three flavours of free quarks and their gluons.
PLAUSIBLE_ENTROPY = (0.5, 60.0)
# Dilute matter hardly moves the fireball, but hydro cannot evolve it without pressure.
DILUTE = 1e-3  # GeV/fm^3
SOFTEST = 0.05  # P/e

# Units that tables are found in, each with its value in ours.
DENSITY_UNITS = {"GeV/fm^3": 1.0, "MeV/fm^3": 1e-3, "1/fm^4": HBARC, "GeV^4": HBARC**-3}
ENTROPY_UNITS = {"1/fm^3": 1.0, "GeV^3": HBARC**-3}
TEMPERATURE_UNITS = {"GeV": 1.0, "MeV": 1e-3, "1/fm": HBARC}


def read_table(path: Path) -> EquationOfState:
    """Read an equation of state from text, plain or gzipped, or from MUSIC's rows of little-endian float64."""
    rows = _read_rows(path)
    if rows.shape[1] < len(COLUMNS):
        raise InputError(f"{path} has {rows.shape[1]} columns. {EXPECTED}")
    rows = rows[:, : len(COLUMNS)]  # some codes add others, such as the speed of sound
    number = np.arange(1, len(rows) + 1)  # of each row among the file's rows of numbers

    def refuse(faulty: NDArray[np.bool_], cause: str) -> None:
        if faulty.any():
            raise InputError(f"{path}, data row {number[np.argmax(faulty)]}: {cause}")

    refuse(~np.all(np.isfinite(rows) & (rows >= 0), axis=1), f"a value is negative or not finite. {EXPECTED}")
    if rows[0, 0] > rows[-1, 0]:
        rows, number = rows[::-1], number[::-1]
    usable = (rows[:, 0] > DILUTE) | ((rows[:, 1] > SOFTEST * rows[:, 0]) & np.all(rows > 0, axis=1))
    first = int(np.argmax(usable))
    rows, number = rows[first:], number[first:]
    if len(rows) < MIN_ROWS:
        raise InputError(f"{path} has {len(rows)} usable rows. Give at least {MIN_ROWS}.")
    refuse(np.any(rows == 0, axis=1), f"a value is zero in matter that is not dilute. {EXPECTED}")

    if not is_physical(rows) and (found := "; or ".join(_other_layouts(rows))):
        raise InputError(f"{path} seems to hold {found}. {EXPECTED}")
    e, p, s, t = rows.T
    de, dp, ds, dt = np.diff(rows, axis=0, prepend=0).T
    refuse(de <= 0, "e does not rise. Sort the rows by e, and remove repeated ones.")
    refuse((dp < 0) | (ds < 0) | (dt < 0), "P, s or T falls as e rises, which is unstable. Correct the table.")
    refuse(dp > de, "dP/de exceeds 1, so sound would outrun light. Correct the table.")
    refuse(
        np.abs(s * t / (e + p) - 1) > IDENTITY_TOLERANCE,
        f"s is not (e + P)/T within {IDENTITY_TOLERANCE:.0%}, as at zero chemical potential. {EXPECTED}",
    )
    if not is_physical(rows):
        raise InputError(
            f"{path} is no equation of state of QCD matter: s must be dP/dT, and s/T^3 must peak between "
            f"{PLAUSIBLE_ENTROPY[0]:g} and {PLAUSIBLE_ENTROPY[1]:g}. {EXPECTED}"
        )
    return EquationOfState(str(path), e.copy(), p.copy(), t.copy(), cold_exponent=1 / 5)


def _read_rows(path: Path) -> Array:
    try:
        return read_numbers(path)
    except InputError:
        if not _is_binary(path):
            raise
    size = path.stat().st_size
    check_size(size, MAX_BYTES, path)
    if size % 32:
        raise InputError(
            f"{path} is not text, and its {size} bytes are not whole rows of four float64 values. "
            "Copy it again, or give a text table of e, P, s, T."
        )
    return np.fromfile(path, dtype="<f8").reshape(-1, 4)


def _is_binary(path: Path) -> bool:
    """Say whether a file that is not gzipped has control characters other than those of text."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        head = file.read(4096)
    return not head.startswith(b"\x1f\x8b\x08") and any(0 < byte < 9 for byte in head)


def is_physical(rows: Array) -> bool:
    """Say whether the columns, read as e, P, s, T in our units, broadly make an equation of state."""
    e, p, s, t = rows.T
    if np.any(p > e) or abs(np.median(s * t / (e + p)) - 1) > IDENTITY_TOLERANCE:
        return False
    # s = dP/dT, as d(ln T) = P/(e + P) d(ln P), which even a coarse table integrates well.
    expected, found = np.trapezoid(p / (e + p), np.log(p)), np.log(t[-1] / t[0])
    low, high = PLAUSIBLE_ENTROPY
    return bool(abs(expected - found) <= SLOPE_TOLERANCE * abs(found) and low < np.max(s / t**3) * HBARC**3 < high)


def _other_layouts(rows: Array) -> Iterator[str]:
    """Yield the orders and units in which the table would make sense."""
    sample = rows[np.unique(np.geomspace(1, len(rows), 200).astype(int)) - 1]
    for density, entropy, temperature in product(DENSITY_UNITS, ENTROPY_UNITS, TEMPERATURE_UNITS):
        units = (density, density, entropy, temperature)
        scale = [*2 * [DENSITY_UNITS[density]], ENTROPY_UNITS[entropy], TEMPERATURE_UNITS[temperature]]
        for order in permutations(range(4)):
            if is_physical(sample[:, order] * scale):
                yield ", ".join(f"{COLUMNS[i]} [{units[i]}]" for i in np.argsort(order))
