"""This module reads initial states that NumPy has saved: one array, or an archive of arrays with names."""

import io
import zipfile
import zlib
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.config.limits import check_size
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.grid import DENSITIES, Grid, Layout, even_axis, in_our_order, square_step, usual_name
from hydrotui_engine.formats.text import MAX_BYTES

_ARRAY, _ARCHIVE = b"\x93NUMPY", b"PK\x03\x04"
_MEMBERS = "one density (e, s, tau_e or density), and may hold n, tau, and the axes x, y and eta"


def is_numpy(content: bytes) -> bool:
    return content.startswith(_ARRAY) or (content.startswith(_ARCHIVE) and b".npy" in content[:300])


def read_numpy_grids(place: str, content: bytes, layout: Layout) -> list[Grid]:
    """Return the events of an .npy or .npz file."""
    arrays = _arrays(place, content)
    (density,) = (name for name in arrays if name in DENSITIES)
    shape = arrays[density].shape
    if not 2 <= len(shape) <= 4 or 0 in shape:
        raise InputError(f"{place} has shape {shape}. A grid has two or three axes, and one more for several events.")
    if arrays.get("n", arrays[density]).shape != shape:
        raise InputError(f"{place}: n has shape {arrays['n'].shape}, and the density beside it {shape}.")
    axes = layout.axes_of(place, shape)
    stated = _stated(place, arrays, dict(zip(axes, shape, strict=True)), None if density == "density" else density)

    def events(name: str) -> list[NDArray[np.float64]]:
        ordered = np.asarray(in_our_order(arrays[name], axes), dtype=np.float64)
        return list(ordered) if "event" in axes else [ordered]

    grids = [replace(stated, values=values) for values in events(density)]
    if "n" not in arrays:
        return grids
    return [replace(grid, baryon_density=n) for grid, n in zip(grids, events("n"), strict=True)]


def _arrays(place: str, content: bytes) -> dict[str, NDArray[np.generic]]:
    """Return the file's arrays by our names."""
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            loaded = {"density": loaded}
        else:
            check_size(sum(each.file_size for each in loaded.zip.infolist()), MAX_BYTES, f"{place}, unpacked,")
        arrays = {usual_name(name) or name: np.asarray(loaded[name]) for name in loaded}
    except (ValueError, EOFError, OSError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{place} is cut short, damaged or holds Python objects ({error}). Save it again.") from None
    if len(arrays) == 1 and not arrays.keys() & {"n", *DENSITIES}:  # such as savez's arr_0
        arrays = {"density": arrays.popitem()[1]}
    densities = arrays.keys() & DENSITIES
    if len(arrays) < len(loaded) or len(densities) != 1 or arrays.keys() - densities - {"n", "tau", "x", "y", "eta"}:
        raise InputError(f"{place} holds the arrays {', '.join(loaded)[:200]}. An archive holds {_MEMBERS}.")
    for name, array in arrays.items():
        if array.dtype.kind not in "fiu":
            raise InputError(f"{place}: {name} holds {array.dtype}, and not real numbers.")
    return arrays


def _stated(place: str, arrays: dict[str, NDArray[np.generic]], sides: dict[str, int], quantity: str | None) -> Grid:
    """Return a grid with no values, which has what the archive says of all its events."""
    steps, middles = {}, dict.fromkeys(("x", "y", "eta"), 0.0)
    for name in middles.keys() & arrays.keys():
        axis = np.asarray(arrays[name], dtype=np.float64)
        if axis.shape != (sides.get(name),) or not (np.isfinite(axis).all() and (np.diff(axis) > 0).all()):
            raise InputError(
                f"{place}: {name} must rise, with one value for each point along that axis. It has shape "
                f"{axis.shape}, and the density is taken as {sides}. Check initial.axes."
            )
        _, steps[name], middles[name] = even_axis(place, name, axis)
    tau = np.asarray(arrays.get("tau", 0.0), dtype=np.float64)
    if tau.size != 1:
        raise InputError(f"{place} holds more than one tau. An initial state is the fluid at one proper time.")
    across = [steps[name] for name in ("x", "y") if name in steps]
    return Grid(
        np.empty(0),
        quantity=quantity,
        step=square_step(place, across[0], across[-1]) if across else None,
        eta_step=steps.get("eta") or None,
        tau=tau.item() if "tau" in arrays else None,
        centre=(middles["x"], middles["y"], middles["eta"]),
    )
