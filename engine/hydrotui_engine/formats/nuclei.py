"""This module reads nucleon configurations from TRENTo's HDF5 layout or from raw float32 files."""

import re
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.hdf5 import is_hdf5, reading
from hydrotui_engine.machine.files import sha256_of

MAX_MASS_NUMBER = 300
MAX_NUCLEONS = 50_000_000  # in a whole file: 600 MB
_MAX_RADIUS = 40.0  # fm
_MIN_RMS_RADIUS = 0.5  # fm
_LABELLED_WIDTHS = (4, 5)  # numbers to a nucleon, in files that hold more than its position
_SAMPLED_FLOATS = 6000  # from which the layout is told
_ISOTOPE = re.compile(r"(?<![A-Za-z0-9])[A-Z][a-z]?([0-9]{1,3})[_.]")
_OTHER_KINDS = {
    "text": rb"(?s).{0,3}([\t\n\r -~]{48}|([\t\n\r -~]\0){24})",
    "gzipped": rb"\x1f\x8b\x08",
    "in NumPy's .npy format": rb"\x93NUMPY",
}

_POSITIVE_WEIGHTS = (
    "NLEFT configurations carry a sign, and these are the positive ones alone: an approximation to the signed average"
)


@dataclass(frozen=True)
class ConfigurationFile:
    """This holds the checked contents of a file of nucleon configurations."""

    positions: NDArray[np.float32]  # fm, shape (configurations, nucleons, 3)
    sha256: str  # of the file
    dropped_floats: int  # of an incomplete last configuration
    caveat: str  # what a user of these configurations must know; empty if nothing
    labelled: bool  # whether a raw file has more than three numbers to a nucleon


def read_configurations(path: Path, mass_number: int | None = None) -> ConfigurationFile:
    """Read and check a file. `mass_number` serves a raw file whose name, unlike `O16_...`, has none."""
    hdf5 = is_hdf5(path)
    letters = re.sub(r"[^a-z]", "", path.name.lower())
    if "negativeweight" in letters:
        raise InputError(
            f"{path} is named as the negative-weight part of a signed (NLEFT) sample. Alone it describes no "
            "nucleus. Use the positive-weight file, which approximates the whole sample."
        )
    positions, dropped = (_read_hdf5(path), 0) if hdf5 else _read_raw(path, mass_number)
    _check_positions(path, positions)
    digest = sha256_of(path)
    caveat = _POSITIVE_WEIGHTS if "positiveweight" in letters else ""
    labelled = not hdf5 and path.stat().st_size > 4 * (positions.size + dropped)
    return ConfigurationFile(positions, digest, dropped, caveat, labelled)


def _read_hdf5(path: Path) -> NDArray[np.float32]:
    layout = "Configurations are one dataset of numbers, of shape (configurations, nucleons, 3)."
    with reading(path) as file:
        if len(file) != 1:
            raise InputError(f"{path} holds {len(file)} objects. {layout}")
        name = next(iter(file))
        dataset = file[name]
        if not isinstance(dataset, h5py.Dataset) or dataset.dtype.kind not in "fiu":
            raise InputError(f"{path}: {name!r} is not a dataset of numbers. {layout}")
        if dataset.ndim != 3 or dataset.shape[2] not in (3, *_LABELLED_WIDTHS) or dataset.size == 0:
            raise InputError(f"{path}: {name!r} has shape {dataset.shape}. {layout}")
        check_counts(path, dataset.size // dataset.shape[2], dataset.shape[1])
        with np.errstate(over="ignore"):
            numbers = np.asarray(dataset[...], dtype=np.float32)
    if numbers.shape[2] == 3:
        return numbers
    columns = coordinate_columns(numbers.ravel())
    if len(columns) != numbers.shape[2]:
        raise InputError(f"{path}: {name!r} has shape {numbers.shape}. {layout}")
    return np.ascontiguousarray(numbers[..., columns])


def coordinate_columns(floats: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Return a mask of x, y and z among the numbers of one nucleon. Any other is a label, such as isospin or spin.

    A label is always a whole or half number. The gold and lead of 3dMCGlauber and IP-Glasma have one, after z.
    """
    head = floats[:_SAMPLED_FLOATS]
    for width in _LABELLED_WIDTHS if np.isfinite(head).all() else ():
        rows = head[: len(head) // width * width].reshape(-1, width)
        columns: NDArray[np.bool_] = np.any(rows % 0.5 != 0, axis=0)
        if len(rows) >= 3 and columns.sum() == 3:
            return columns
    return np.ones(3, dtype=bool)


def _read_raw(path: Path, mass_number: int | None) -> tuple[NDArray[np.float32], int]:
    _check_is_raw(path)
    named = _ISOTOPE.search(path.name)
    nucleons = int(named[1]) if named else mass_number
    if not nucleons:
        raise InputError(
            f"{path} is read as raw float32, which does not record the number of nucleons. "
            "Give mass_number, or start the file's name with the isotope, as in O16_."
        )
    size = path.stat().st_size
    check_counts(path, size // 12, nucleons)
    if size % 4 or size < 12 * nucleons:
        raise InputError(
            f"{path} is cut short, or is not raw float32: it has {size} bytes, where a number takes 4 and "
            f"a configuration of {nucleons} nucleons {12 * nucleons}. Copy it again."
        )
    floats = np.fromfile(path, dtype="<f4")
    columns = coordinate_columns(floats)
    count, dropped = divmod(len(floats), len(columns) * nucleons)
    if not count:
        raise InputError(f"{path} is cut short: it holds less than one nucleus of {nucleons} nucleons. Copy it again.")
    positions = floats[: len(floats) - len(floats) % len(columns)].reshape(-1, len(columns)).compress(columns, axis=1)
    centred = _length_of_centred_records(positions.ravel())
    if centred not in (None, nucleons):
        raise InputError(
            f"{path} was to hold {nucleons} nucleons to a configuration, but its positions sum to zero in "
            f"groups of {centred}. Correct {'the name of the file' if named else 'mass_number'}."
        )
    return positions[: count * nucleons].reshape(count, nucleons, 3), dropped


def _check_is_raw(path: Path) -> None:
    with path.open("rb") as file:
        head = file.read(256)
    if kind := next((kind for kind, start in _OTHER_KINDS.items() if re.match(start, head)), None):
        raise InputError(
            f"{path} is {kind}, and configurations are HDF5 or raw float32. Convert it: "
            'positions.astype("<f4").tofile("O16_name.bin") writes an array of shape (configurations, nucleons, 3).'
        )


def _length_of_centred_records(floats: NDArray[np.float32]) -> int | None:
    """Return the mass number at which the positions sum to zero, or None."""
    head = floats[: 3 * min(len(floats) // 3, 5 * MAX_MASS_NUMBER)].reshape(-1, 3)
    if not np.isfinite(head).all() or np.abs(head).max() < _MIN_RMS_RADIUS:
        return None
    running = np.abs(np.cumsum(head, axis=0, dtype=np.float64)).max(axis=1)
    lengths = range(2, len(head) // 5 + 1)
    return next((n for n in lengths if running[n - 1 : 5 * n : n].max() < 1e-3), None)


def check_counts(path: Path, total: int, mass_number: int) -> None:
    if not 1 <= mass_number <= MAX_MASS_NUMBER:
        raise InputError(f"{path}: a nucleus has 1 to {MAX_MASS_NUMBER} nucleons, not {mass_number}.")
    if total > MAX_NUCLEONS:
        raise InputError(f"{path} holds more than {MAX_NUCLEONS:,} nucleons, the limit. Keep a part of it.")


def _check_positions(path: Path, positions: NDArray[np.float32]) -> None:
    advice = "The file must hold x, y and z in fm; a raw one as little-endian float32, with no header."
    sound = (np.abs(positions) <= _MAX_RADIUS).all(axis=(1, 2))
    if not sound.all():
        raise InputError(
            f"{path}: configuration {np.argmin(sound)} has a coordinate that is not finite or lies beyond "
            f"{_MAX_RADIUS:g} fm. {advice}"
        )
    if positions.shape[1] == 1:
        return
    squares = np.square(positions).sum(axis=2).mean(axis=1)
    if (rms := np.sqrt(squares.mean())) < _MIN_RMS_RADIUS:
        raise InputError(f"{path}: the rms radius is {rms:.2g} fm, too small for a nucleus. {advice}")
    if not squares.all():
        raise InputError(f"{path}: configuration {np.argmin(squares)} is all zeros. Was the file finished?")
