"""This module reads a folder of MUSIC's equations of state with net baryons, the NEOS tables.

The layout is that of src/eos_neos.cpp in MUSIC 1fd9f40. Seven patches follow each other in e. Each has one file
for each quantity, such as neos1_p.dat: the first n and e, their steps, and their numbers of steps, then the
values, with n running fastest. Units are GeV and fm.
"""

import os
import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.config.limits import check_size
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.text import MAX_BYTES, parse_number, read_text

Array = NDArray[np.float64]

PATCHES = 7
QUANTITIES = ("p", "t", "mub", "muq", "mus")  # the last two may be absent
NEOS_NAME = re.compile(rf"neos([0-9a-z]+)_({'|'.join(QUANTITIES)})\.dat")
HEADER = 6  # numbers


class Patch(NamedTuple):
    """A patch is one even grid."""

    energy: Array  # GeV/fm^3
    density: Array  # 1/fm^3
    values: Array  # (quantity, e, n): P [GeV/fm^3], then T, mu_B, mu_Q and mu_S [GeV], zero if absent


def neos_files(folder: Path) -> list[Path]:
    """Return the tables in a folder, in the order of their names, or none if it is no folder that can be read."""
    try:
        return sorted(folder / name for name in os.listdir(folder) if NEOS_NAME.fullmatch(name))  # noqa: PTH208
    except (OSError, ValueError):
        return []


def read_patches(folder: Path) -> list[Patch]:
    """Return a folder's patches in the order of e."""
    files = neos_files(folder)
    names = [found.groups() for path in files if (found := NEOS_NAME.fullmatch(path.name))]
    labels = sorted({label for label, _ in names})
    if not labels:
        raise InputError(f"{folder} is not a file, nor a folder of MUSIC's NEOS tables, with names like neos1_p.dat.")
    if len(labels) != PATCHES:
        raise InputError(
            f"{folder} has {len(labels)} of MUSIC's patches, with names like neos1_p.dat, where one equation of state "
            f"has {PATCHES}. Name the folder that holds one whole set, such as EOS/neos_bqs."
        )
    check_size(sum(path.stat().st_size for path in files if path.exists()), MAX_BYTES, folder)
    quantities = {"p", "t", "mub", *(quantity for _, quantity in names)}
    patches = sorted((_read_patch(folder, label, quantities) for label in labels), key=lambda patch: patch.energy[0])
    for lower, upper in pairwise(patches):
        if not -1e-6 < (upper.energy[0] - lower.energy[-1]) / (lower.energy[1] - lower.energy[0]) < 1 + 1e-6:
            raise InputError(
                f"{folder}: one patch ends at e = {lower.energy[-1]:g} GeV/fm^3, and the next starts at "
                f"{upper.energy[0]:g}. They must follow each other: check that the files are of one set."
            )
    return patches


def _read_patch(folder: Path, label: str, quantities: set[str]) -> Patch:
    path = folder / f"neos{label}_p.dat"
    pressure = _numbers(path)
    first_n, first_e, step_n, step_e, steps_n, steps_e = header = pressure[:HEADER]
    if first_n != 0 or first_e < 0 or min(step_n, step_e) <= 0 or min(steps_n, steps_e) < 1 or any(header[4:] % 1):
        raise InputError(
            f"{path} must begin with the first n (0) and e, the steps of n and e, and the numbers of these steps."
        )
    shape = int(steps_e) + 1, int(steps_n) + 1
    values = {}
    for quantity in filter(quantities.__contains__, QUANTITIES):
        other = folder / f"neos{label}_{quantity}.dat"
        numbers = pressure if other == path else _numbers(other)
        if not np.allclose(numbers[:HEADER], header):
            raise InputError(f"{other} has another grid than {path.name}. Check that the files are of one set.")
        if len(numbers) - HEADER != shape[0] * shape[1]:
            raise InputError(
                f"{other} has {len(numbers) - HEADER} values, where its first lines promise {shape[0] * shape[1]}. "
                "Copy it again."
            )
        values[quantity] = numbers[HEADER:].reshape(shape)
    table = np.array([values.get(quantity, np.zeros(shape)) for quantity in QUANTITIES])
    return Patch(first_e + step_e * np.arange(shape[0]), step_n * np.arange(shape[1]), table)


def _numbers(path: Path) -> Array:
    words = read_text(path).split()
    try:
        numbers = np.array(words, dtype=np.float64)
    except ValueError:  # Fortran's exponents, or words, which become NaN
        numbers = np.array([parse_number(word) for word in words], dtype=np.float64)
    if not np.isfinite(numbers).all():
        raise InputError(f"{path}: entry {np.argmin(np.isfinite(numbers)) + 1} is not a finite number. Copy it again.")
    if len(numbers) < HEADER:
        raise InputError(f"{path} is empty or cut short. Copy it again.")
    return numbers
