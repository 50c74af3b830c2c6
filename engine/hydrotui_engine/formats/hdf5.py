"""This module opens a user's HDF5 file."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import h5py
from h5py import h5f, h5fd, h5i
from h5py._objects import phil

from hydrotui_engine.errors import InputError

_SUFFIXES = (".h5", ".hdf", ".hdf5", ".hd5")


def is_hdf5(path: Path) -> bool:
    """Say whether the file is HDF5, or is named as such. A file that cannot be read is an InputError."""
    try:
        if not path.is_file():
            cause = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}. Check the path.")
        with path.open("rb") as file:
            return file.read(8) == b"\x89HDF\r\n\x1a\n" or path.suffix.lower() in _SUFFIXES
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def open_to_read(path: Path) -> h5py.File:
    """Open without a lock, which network storage may lack.

    HDF5 refuses that for a file that this process already holds with a lock, so such a file is shared instead.
    """
    try:
        return h5py.File(path, "r", locking=False)
    except OSError:
        wanted = path.stat()
        with phil:  # or another thread could close a file that is being looked at
            for held in map(h5i.get_file_id, h5f.get_obj_ids(types=h5f.OBJ_FILE | h5f.OBJ_GROUP | h5f.OBJ_DATASET)):
                on_disk = held.get_access_plist().get_driver() == h5fd.SEC2
                if on_disk and os.path.samestat(os.fstat(held.get_vfd_handle()), wanted):
                    h5f.flush(held)  # checksums and worker processes read the disk
                    return h5py.File(held.reopen())
        raise


@contextlib.contextmanager
def reading(path: Path) -> Iterator[h5py.File]:
    """Open the file to read. Damage met while reading is an InputError."""
    try:
        with open_to_read(path) as file:
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        raise InputError(
            f"{path} is cut short, damaged or not an HDF5 file ({error}). Copy or make it again."
        ) from None
