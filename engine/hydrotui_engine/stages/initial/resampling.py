"""A grid of densities from a file, or from Python, is carried to the points of the hydro's grid here."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline

from hydrotui_engine.formats.grid import Array, Grid

Places = NDArray[np.intp] | Array  # along one axis of a grid, counted in its steps; whole numbers are its own points


class Resampled(NamedTuple):
    """These are one event's arrays, as `Profiles` has them for a batch."""

    values: Array
    x_first: float  # fm
    y_first: float  # fm
    baryon_density: Array | None = None
    motion: Array | None = None


def resample(grid: Grid, step: float, eta_step: float | None = None) -> Resampled:
    """Return the grid at the hydro's steps. With no `eta_step`, a grid with planes gives that at eta_s = 0.

    At a whole multiple of its own step the grid's own points are taken. Otherwise a cubic spline is laid
    through the square root, so that the result is never negative, and vacuum stays vacuum. Net baryons follow the
    matter, at a ratio that is interpolated linearly and so has no new extreme.
    """
    assert grid.step is not None
    (rows, y_first), (columns, x_first) = (_across(points, grid.step, step) for points in grid.values.shape[-2:])
    places, empty = [rows, columns], (0, 0)
    if grid.values.ndim == 3:
        planes, empty = _along(grid, eta_step)
        places.insert(0, planes)
    values = support = _at(grid.values, places, 1)
    if any(each.dtype.kind == "f" for each in places):
        values = np.where(support > 0, np.maximum(_at(np.sqrt(grid.values), places, 3), 0) ** 2, 0.0)
    arrays = [values]
    if grid.baryon_density is not None:
        share = np.divide(values, support, out=np.zeros_like(values), where=support > 0)
        arrays.append(share * _at(grid.baryon_density, places, 1))
    if grid.values.ndim == 3:
        arrays = [np.pad(each, (empty, (0, 0), (0, 0))) if eta_step else each[0] for each in arrays]
    return Resampled(arrays[0], x_first + grid.centre[0], y_first + grid.centre[1], *arrays[1:])


def planes_of(grid: Grid) -> Array:
    """Return eta_s of each plane of a grid that has several."""
    assert grid.eta_step is not None
    return grid.centre[2] + grid.eta_step * (np.arange(len(grid.values)) - (len(grid.values) - 1) / 2)


def stride(file_step: float, step: float) -> int | None:
    """Return the hydro's step over the file's, if that is a whole number."""
    ratio = step / file_step
    return round(ratio) if math.isclose(ratio, round(ratio), rel_tol=1e-6) else None


def _across(points: int, file_step: float, step: float) -> tuple[Places, float]:
    """Return the places of the hydro's points along x or y, and how far [fm] the first is from the grid's middle."""
    middle = (points - 1) / 2
    if every := stride(file_step, step):
        return np.arange(first := int(middle) % every, points, every), (first - middle) * file_step
    half = int(middle * file_step / step + 1e-9)
    return middle + np.arange(-half, half + 1) * step / file_step, -half * step


def _along(grid: Grid, eta_step: float | None) -> tuple[Places, tuple[int, int]]:
    """Return the places of the hydro's planes within the grid, and how many empty ones centre them on eta_s = 0."""
    own = planes_of(grid)
    low, high = (math.ceil(own[0] / eta_step - 1e-6), math.floor(own[-1] / eta_step + 1e-6)) if eta_step else (0, 0)
    places = (np.arange(low, high + 1) * (eta_step or 0.0) - own[0]) / (own[1] - own[0])
    whole, half = np.rint(places).astype(np.intp), max(-low, high)
    return whole if np.allclose(places, whole, rtol=0, atol=1e-4) else places, (low + half, half - high)


def _at(values: Array, places: list[Places], order: int) -> Array:
    for axis, new in enumerate(places):
        if new.dtype.kind == "f":
            values = make_interp_spline(np.arange(values.shape[axis]), values, k=order, axis=axis)(new)
        else:
            values = values.take(new, axis)  # type: ignore[arg-type]
    return values
