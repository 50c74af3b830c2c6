"""Fields on the grid are stored in tiles of TILE neighbours along x.

Tiles are numbered along x, then y, then eta_s, then event. A CPU thread loads a whole tile, and component c of tile t
is element `t * components + c`. A GPU thread loads one lane. There each component of GPU_RUN tiles is stored side by
side, so that a warp of 32 threads reads one cache line.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import taichi as ti
from numpy.typing import NDArray
from taichi.lang.expr import Expr
from taichi.lang.impl import expr_init

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Expression, Real, Value, element, emit, one_lane, traced

GPU_RUN = 4

X, Y, Z = 1, 2, 3
Shift = tuple[int, int, int]  # cells along x, y and eta_s
HERE: Shift = (0, 0, 0)


def tiles_side_by_side() -> int:
    """Return the tiles to a run on the running device. A field's array holds whole runs."""
    return GPU_RUN if one_lane() else 1


def by_tile(stored: NDArray[Any], components: int) -> NDArray[Any]:
    """Return a field's array, indexed [tile, component, lane]."""
    return stored.reshape(-1, components, tiles_side_by_side(), TILE).swapaxes(1, 2).reshape(-1, components, TILE)


def as_stored(tiles: NDArray[Any]) -> NDArray[Any]:
    """Undo `by_tile`."""
    return tiles.reshape(-1, tiles_side_by_side(), tiles.shape[1], TILE).swapaxes(1, 2).reshape(-1, TILE)


def along(axis: int, cells: int) -> Shift:
    return (cells * (axis == X), cells * (axis == Y), cells * (axis == Z))


@dataclass(frozen=True)
class Site:
    """A site is where a thread works: a whole tile, or with `lane` one cell of it."""

    tile: Expression
    lane: Expression | None
    row: Expression  # tiles from one y to the next
    plane: Expression  # tiles from one eta_s to the next

    def moved(self, new_tile: Callable[[Expression], Expression]) -> "Site":
        return replace(self, tile=new_tile(self.tile))

    def field(self, array: Expression, components: int) -> "Field":
        return Field(array, components, self)


@dataclass(frozen=True)
class Pair:
    """A pair is two whole tiles, anywhere on the grid, that a thread takes as 2 TILE lanes. They may be the same."""

    first: Site
    second: Site

    def moved(self, new_tile: Callable[[Expression], Expression]) -> "Pair":
        return Pair(self.first.moved(new_tile), self.second.moved(new_tile))

    def field(self, array: Expression, components: int) -> "PairedField":
        return PairedField(self.first.field(array, components), self.second.field(array, components))


class Loads(Protocol):
    """This is a field as the equations read it, from one site or from a pair."""

    def load(self, component: int, shift: Shift = ...) -> Real: ...


def site_of(thread: Expression, lanes: int, tiles: Expression, row: Expression, plane: Expression) -> Site:
    """Return the site of a thread, in a loop that gives TILE / lanes threads to each of the listed `tiles`."""
    entry = thread if lanes == TILE else ti.raw_div(thread, TILE)
    return Site(expr_init(element(tiles, entry)), lane_of(thread, lanes), row, plane)


def lane_of(thread: Expression, lanes: int) -> Expression | None:
    """Return a thread's lane in its tile; None if it takes the whole tile."""
    return None if lanes == TILE else expr_init(thread & (TILE - 1))


def _joined(parts: Sequence[tuple[Value, range]]) -> Real:
    """Return these lanes of these values, one after another."""
    return Real(lambda: Expr([element(emit(value), lane) for value, lanes in parts for lane in lanes]))


class Field:
    """A field is an array of tiles, seen from one site."""

    def __init__(self, array: Expression, components: int, site: Site) -> None:
        self._array, self._components, self._site, self._run = array, components, site, tiles_side_by_side()
        self._start = functools.cache(self._start_of)
        self._element = functools.cache(self._element_of)
        self.load = functools.cache(self._load)

    def _start_of(self, shift: Shift) -> tuple[Expression, Expression]:
        """Return the first element and the lane of a neighbour; with whole tiles, x counts tiles."""
        site, (dx, dy, dz) = self._site, shift
        tile, lane = site.tile, site.lane
        if dx and lane is not None:
            tile, lane = tile + ((lane + dx) >> 3), expr_init((lane + dx) & (TILE - 1))
        elif dx:
            tile = tile + dx
        if dy:
            tile = tile + dy * site.row
        if dz:
            tile = tile + dz * site.plane
        if self._run == 1:
            first, limit = tile * self._components, 2**30
        else:
            tile = expr_init(tile)
            first, limit = tile + (tile & -self._run) * (self._components - 1), 2**30 // TILE
        # The mask changes nothing, but tells LLVM that adding a component cannot overflow, which saves three
        # instructions on each load.
        return expr_init(first & (limit - 1)), lane

    def _place(self, component: int, shift: Shift) -> Expression:
        first, lane = self._start(shift)
        place = element(self._array, first + component * self._run)
        return place if lane is None else element(place, lane)

    def _element_of(self, component: int, shift: Shift) -> Real:
        return Real(lambda: self._place(component, shift))

    def _load(self, component: int, shift: Shift = HERE) -> Real:
        """Return one component of the neighbouring cells at `shift`."""
        if shift[0] == 0 or self._site.lane is not None:
            return self._element(component, shift)
        return _joined(self.parts(component, shift))

    def parts(self, component: int, shift: Shift) -> list[tuple[Value, range]]:
        """Return the two tiles in which a whole tile's neighbours lie, each with those lanes."""
        (tiles, offset), (_, dy, dz) = divmod(shift[0], TILE), shift
        left, right = (self._element(component, (tiles + i, dy, dz)) for i in (0, 1))
        return [(left, range(offset, TILE)), (right, range(offset))]

    def store(self, values: Sequence[Value]) -> None:
        """Set the components at this site. Every value is computed before the first is written."""
        for component, value in enumerate([emit(value) for value in values]):
            if self._site.lane is None and not (isinstance(value, Expr) and value.is_tensor()):
                value = Expr([value] * TILE)
            ti.lang.ops.assign(self._place(component, HERE), value)


class PairedField:
    """This is a field seen from both sites of a pair."""

    def __init__(self, first: Field, second: Field) -> None:
        self._first, self._second = first, second
        self.load = functools.cache(self._load)

    def _load(self, component: int, shift: Shift = HERE) -> Real:
        return _joined(self._first.parts(component, shift) + self._second.parts(component, shift))

    def store(self, values: Sequence[Value]) -> None:
        for value in values:
            emit(value)
        self._first.store([_joined([(value, range(TILE))]) for value in values])
        self._second.store([_joined([(value, range(TILE, 2 * TILE))]) for value in values])


@traced
def in_cell(array: Expression, components: int, tile: Expression, lane: Expression, component: Expression) -> Real:
    """Return one component of one cell of a field."""
    return Field(array, components, Site(tile, lane, 0, 0))._element_of(component, HERE)
