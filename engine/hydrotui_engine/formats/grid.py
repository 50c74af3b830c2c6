"""A `Grid` is an initial state as a file gives it, whatever its layout. What any grid must be is checked here."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError

Array = NDArray[np.float64]

MIN_POINTS, MAX_POINTS = 5, 5000  # along a side
MAX_CELLS = MAX_POINTS**2
MAX_EDGE = 0.1  # the sum along an edge, as a share of the largest sum along a parallel line
_MAX_VALUE = 1e12
_UNIFORM = 0.8  # where every line holds this much, the matter is a slab and has no edge to cut
_MAX_STRAY_BARYONS = 1e-3  # the share that may lie in cells with no matter, as rounding leaves it
_MAX_UNEVEN = 0.1  # of a step, since coordinates may be printed with few digits

# What people call an axis, a column or an array, in lower case and without underscores.
_SPELLINGS = {
    "event": "event events",
    "tau": "tau tau0",
    "x": "x",
    "y": "y",
    "eta": "eta etas",
    "density": "density value values",
    "energy": "e ed eps epsilon energy energydensity",
    "entropy": "s sd entropy entropydensity",
    "tau_energy": "taue tauenergy",
    "n": "n nb rhob baryondensity",
    "skip": "skip",
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
DENSITIES = ("density", "energy", "entropy", "tau_energy")
# The axes of `output.cxx` in Duke-QCD/trento3d and Duke-QCD/trento3d-2.0. The second writes tau e at tau -> 0.
TRENTO_3D_FIRST, TRENTO_3D_SECOND = ("y", "x", "eta"), ("eta", "y", "x")
_IN_ORDER = ("event", "eta", "y", "x")


@dataclass(frozen=True)
class Layout:
    """The layout is what the user says of a file, in the keys of `[initial]` that have these names."""

    rows: str = "y"
    axes: str | None = None
    columns: str | None = None

    def unused(self, place: str, because: str, *keys: str) -> None:
        """Refuse any of these keys that is given."""
        for key in keys:
            if getattr(self, key) != getattr(Layout, key):
                raise InputError(f"initial.{key} has no meaning for {place}, which {because}. Remove it.")

    def axes_of(self, place: str, shape: Sequence[int], known: Sequence[str] = ()) -> Sequence[str]:
        """Return the names of an array's axes. They are `known` if the program that wrote it is."""
        self.unused(place, "is an array", "columns")
        if self.axes is None and not known and len(shape) == 2:
            return ("y", "x") if self.rows == "y" else ("x", "y")
        self.unused(place, "has its order from initial.axes, or from the program that wrote it", "rows")
        if self.axes is None and known:
            return known
        given = axis_names(self.axes) if self.axes else []
        if known and list(known) != given:
            raise InputError(f'{place} is indexed "{" ".join(known)}", as TRENTo-3D writes. Remove initial.axes.')
        if len(given) != len(shape):
            raise InputError(
                f"{place} has shape {tuple(shape)}, and does not say which axis is which. Name all {len(shape)} in "
                'initial.axes, the slowest first, such as "eta y x", "x y eta" or "event y x".'
            )
        return given


@dataclass(frozen=True)
class Grid:
    """A grid's arrays are indexed [y, x] or [eta_s, y, x]. What is None, the file does not say or hold."""

    values: Array  # densities, never negative and not all zero
    header: dict[str, float] = field(default_factory=dict)  # TRENTo's b, npart, mult and e2 to e5
    quantity: str | None = None  # as `initial.quantity`
    step: float | None = None  # fm
    eta_step: float | None = None
    tau: float | None = None  # fm
    centre: tuple[float, float, float] = (0.0, 0.0, 0.0)  # x, y [fm] and eta_s of the middle of the arrays
    baryon_density: Array | None = None
    motion: Array | None = None  # of a full T^{mu nu}, with a last axis of `states.fluid.MOTION`
    conformal: bool = False  # its pressure is e / 3, and not that of the hydro's equation of state


def usual_name(word: str) -> str | None:
    """Return our name for an axis, a column or an array."""
    return _NAMES.get(re.sub(r"[_\\{}$*]", "", word.lower()))


def axis_names(text: str) -> list[str]:
    """Return the axes that `initial.axes` names. Raise ValueError unless they can be those of a grid."""
    names = [usual_name(word) or word for word in re.findall(r"[^\s,\[\]()]+", text)]
    if len(set(names)) < len(names) or not {"x", "y"} <= set(names) <= set(_IN_ORDER):
        raise ValueError('name x, y and, if the array has them, eta and event, each once, such as "eta y x"')
    return names


def in_our_order(values: NDArray[np.generic], axes: Sequence[str]) -> NDArray[np.generic]:
    """Return a view of the array, indexed [event, eta_s, y, x] as far as it has those. One plane is no axis."""
    ordered = [name for name in _IN_ORDER if name in axes]
    values = values.transpose([axes.index(name) for name in ordered])
    return values[..., 0, :, :] if "eta" in axes and values.shape[-3] == 1 else values


def even_axis(place: str, name: str, coordinates: Array) -> tuple[NDArray[np.intp], float, float]:
    """Return the place of each coordinate on an evenly spaced axis, the step, and the middle. One point has step 0."""
    gaps = np.diff(np.unique(coordinates))
    if not gaps.size:
        return np.zeros(len(coordinates), np.intp), 0.0, float(coordinates[0])
    first, last = float(coordinates.min()), float(coordinates.max())
    step = (last - first) / np.count_nonzero(gaps > _MAX_UNEVEN * gaps.max())
    places = (coordinates - first) / step
    if np.abs(places - np.rint(places)).max() > _MAX_UNEVEN:
        raise InputError(f"{place}: {name} is not evenly spaced. Check the order of the columns, and give every cell.")
    if step == 1 and first in (0, 1):
        raise InputError(
            f"{place}: {name} counts {first:g}, {first + 1:g}, {first + 2:g}, ..., so it is an index and no "
            "coordinate. Give x and y in fm, and eta_s itself."
        )
    return np.rint(places).astype(np.intp), float(f"{step:.6g}"), round((first + last) / 2, 9)


def square_step(place: str, along_x: float, along_y: float) -> float:
    """Return the step [fm] of a grid, which x and y must share."""
    if not math.isclose(along_x, along_y, rel_tol=1e-3):
        raise InputError(f"{place} has steps of {along_x:g} fm in x and {along_y:g} fm in y. They must be equal.")
    return along_x


def checked(place: str, grid: Grid) -> Grid:
    """Return a file's grid, if the hydro can start from it and it holds the whole fireball."""
    check_grid(place, grid.values, grid.baryon_density)
    _check_edges(place, grid.values)
    return grid


def check_grid(place: str, values: Array, baryon_density: Array | None = None) -> None:
    """Raise InputError unless these are densities that the hydro can start from."""
    check_shape(place, values.shape)
    _check_values(place, values)
    if baryon_density is None:
        return
    if baryon_density.shape != values.shape or not (np.abs(baryon_density) <= _MAX_VALUE).all():
        raise InputError(f"{place}: the net baryon density must be finite, with the grid's shape {values.shape}.")
    if np.abs(baryon_density[values == 0]).sum() > _MAX_STRAY_BARYONS * np.abs(baryon_density).sum():
        raise InputError(f"{place} has net baryons in cells with no matter. Check which density is which.")


def check_shape(place: str, shape: Sequence[int]) -> None:
    if min(shape) >= MIN_POINTS and max(shape) <= MAX_POINTS and math.prod(shape) <= MAX_CELLS:
        return
    limits = f"{MIN_POINTS} to {MAX_POINTS} points along each side"
    if len(shape) == 2:
        raise InputError(
            f"{place} has {shape[0]} rows of {shape[1]} numbers. A grid is a block of values with {limits}, and no "
            "columns of coordinates. For a table with coordinates, give initial.columns; for a block with planes in "
            "eta_s, initial.axes."
        )
    raise InputError(
        f"{place} has {shape[0]} planes of {shape[1]} by {shape[2]} points. A grid has {limits}, and at most "
        f"{MAX_CELLS:,} cells, the limit."
    )


def _check_values(place: str, values: Array) -> None:
    sound = (values >= 0) & (values <= _MAX_VALUE)
    if not sound.all():
        at = np.unravel_index(np.argmin(sound), values.shape)
        names = ("plane", "row", "column")[-values.ndim :]
        where = ", ".join(f"{name} {index + 1}" for name, index in zip(names, at, strict=True))
        raise InputError(
            f"{place}: {where} of the grid is {values[at]:g}. A density cannot be "
            f"{'negative' if values[at] < 0 else f'undefined or above {_MAX_VALUE:g}'}, "
            "and the grid must hold no coordinates."
        )
    if not values.any():
        raise InputError(f"{place}: the grid is all zeros, so there is nothing to evolve.")


def _check_edges(place: str, values: Array) -> None:
    for axis, line in enumerate(("plane in eta_s", "row", "column")[-values.ndim :]):
        sums = values.sum(axis=tuple(other for other in range(values.ndim) if other != axis))
        shares = sums / sums.max()
        for end, share in (("last", shares[-1]), ("first", shares[0])):
            if share > MAX_EDGE and shares.min() < _UNIFORM:
                raise InputError(
                    f"{place} is cut short through the fireball: its {end} {line} holds {share:.0%} as much as its "
                    "fullest. Copy it again, or make it on a wider grid. If the edge is meant, pad it with zeros."
                )
