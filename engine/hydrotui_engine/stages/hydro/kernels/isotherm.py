"""The freeze-out surface between two times is found on the device.

It is an isotherm or, with net baryons, a surface of constant energy density. Its piece in one space-time cell closes
the hot parts of that cell's faces, so by Gauss's theorem its dSigma_mu is the hot area of the lower face along mu less
that of the upper one. Neighbours share their faces, so the surface has no holes and counts nothing twice, however it
folds.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import taichi as ti

from hydrotui_engine.kernels import lanes
from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Value, dot, in_lane, maximum, minimum, real, total, traced
from hydrotui_engine.kernels.launching import often_launched
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.kernels.tiles import Field, Shift, Site, site_of
from hydrotui_engine.stages.hydro.kernels import active_cells
from hydrotui_engine.stages.hydro.kernels.active_cells import CLEARANCE, ETA_CLEARANCE, HIGH, LOW, Layout
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.scheme import Scheme
from hydrotui_engine.states.fluid import MOTION
from hydrotui_engine.states.surface_layout import CELL_LABEL, DENSITY_NAMES, EVENT, SLAB_SHIFT, STATE, TIME_LABEL

Corner = tuple[int, ...]  # 0 or 1 along tau, x, y and, in (3+1)D, eta_s

# Columns of `totals`, for each event. Its sums are spread over SLOTS rows, so that threads seldom collide.
VOLUME, ENERGY, LIFETIME = range(3)
SLOTS = 64

TINY = 1e-12

Slab: Any = ti.types.struct(
    index=ti.i32,  # counts the slabs of time
    is_first=float,  # 1 or 0
    tau=float,  # fm, at its start
    duration=float,  # fm
    step=float,  # fm
    eta_step=float,
    x_middle=float,  # fm, of the cell with indices 0
    y_middle=float,
    level=float,  # of `Kind.level` on the surface
    energy=float,  # GeV/fm^3
    pressure=float,  # GeV/fm^3, without net baryons
)


class Kind(NamedTuple):
    """The finder is compiled for a kind of surface."""

    scheme: Scheme
    corona: bool

    @property
    def level(self) -> str:
        """The variable that is interpolated to place the surface.

        With a corona all the energy is to balance. T bends more across a cell than e, and misses 1-2% of it.
        """
        return "e" if self.corona else self.scheme.level


def simplex_share(levels: Sequence[Value]) -> Value:
    """Return the share of a simplex in which a linear function is positive, from its values at the vertices.

    With the values sorted, this is de Boor's recurrence for the integral of a B-spline.
    """
    ordered = list(levels)
    for end in range(1, len(ordered)):
        for i in range(end, 0, -1):
            ordered[i - 1], ordered[i] = (minimum(ordered[i - 1], ordered[i]), maximum(ordered[i - 1], ordered[i]))
    above, below = [maximum(f, 0.0) for f in ordered], [maximum(-f, 0.0) for f in ordered]

    @functools.cache
    def share(low: int, high: int) -> Value:
        upper, lower = (1.0, 0.0) if high == low + 1 else (share(low + 1, high), share(low, high - 1))
        return (above[high] * upper + below[low] * lower) / (above[high] + below[low] + TINY * TINY)

    return share(0, len(ordered) - 1)


def face_share(level: dict[Corner, Value], axis: int, side: int) -> Value:
    """Return the hot share of one face, cut into the simplices that share its main diagonal."""
    dimensions = len(next(iter(level)))
    orders = list(itertools.permutations(a for a in range(dimensions) if a != axis))

    def vertex(raised: Sequence[int]) -> Value:
        return level[tuple(side if a == axis else int(a in raised) for a in range(dimensions))]

    return total(simplex_share([vertex(order[:n]) for n in range(dimensions)]) for order in orders) / len(orders)


def corner_weights(level: dict[Corner, Value]) -> dict[Corner, Value]:
    """Return weights that average any field over the points at which the isotherm cuts the cell's edges."""
    hot = {corner: lanes.where_less(f, 0.0, 0.0, 1.0) for corner, f in level.items()}
    size = {corner: abs(f) for corner, f in level.items()}
    weights: dict[Corner, Value] = dict.fromkeys(level, 0.0)
    for a, b in itertools.combinations(level, 2):
        if sum(i != j for i, j in zip(a, b, strict=True)) == 1:
            cut = abs(hot[a] - hot[b]) / (size[a] + size[b])
            weights[a] += cut * size[b]
            weights[b] += cut * size[a]
    norm = 1.0 / (total(weights.values()) + TINY)
    return {corner: weight * norm for corner, weight in weights.items()}


class _Corners:
    """These are the corners of the space-time cell that starts at each cell of a site."""

    def __init__(self, kind: Kind, site: Site, before, after, level) -> None:
        self._scheme = scheme = kind.scheme
        self._states = [Field(state, len(scheme.variables), site) for state in (before, after)]
        self._all = list(itertools.product((0, 1), repeat=scheme.dimensions + 1))
        self.excess = {corner: value - real(level) for corner, value in self.values(kind.level).items()}

    def values(self, name: str) -> dict[Corner, Value]:
        def shift(corner: Corner) -> Shift:
            return corner[1], corner[2], corner[3] if len(corner) == 4 else 0

        return {c: self._states[c[0]].load(self._scheme.index(name), shift(c)) for c in self._all}

    def crossed(self) -> Value:
        coldest, hottest = (functools.reduce(pick, self.excess.values()) for pick in (minimum, maximum))
        return lanes.where_less(coldest, 0.0, lanes.where_less(hottest, 0.0, 0.0, 1.0), 0.0)


@traced
def _any_crossed(kind: Kind, thread, listed, layout, before, after, slab):
    site = site_of(thread, kind.scheme.lanes, listed, layout.row, layout.plane)
    return lanes.across_lanes(ti.max, _Corners(kind, site, before, after, slab.level).crossed())


@traced
def _elements(kind: Kind, thread, listed, layout, before, after, slab) -> list[Value | Vector]:
    """Return whether each cell is crossed, its element's place in it, normal, state, densities, and two integrands."""
    scheme = kind.scheme
    site = site_of(thread, scheme.lanes, listed, layout.row, layout.plane)
    corners = _Corners(kind, site, before, after, slab.level)
    level = {corner: lanes.where_less(f, 0.0, f, f + TINY) for corner, f in corners.excess.items()}
    weights = corner_weights(level)
    axes = range(scheme.dimensions + 1)
    place = [total(w for corner, w in weights.items() if corner[axis]) for axis in axes]

    tau = real(slab.tau) + place[0] * real(slab.duration)
    sides = [real(slab.duration), real(slab.step), real(slab.step), tau * real(slab.eta_step)]
    volume = sides[0] * sides[1] * sides[2] * sides[3]
    normal = [(face_share(level, axis, 0) - face_share(level, axis, 1)) * (volume / sides[axis]) for axis in axes]
    if kind.corona:  # which took the cold cells whole, so the first slab closes the hot ones whole too
        hot_cells = [lanes.where_less(f, 0.0, 0.0, 1.0) for corner, f in level.items() if corner[0] == 0]
        uncovered = (total(hot_cells) / len(hot_cells) - face_share(level, 0, 0)) * (volume / sides[0])
        normal[0] += real(slab.is_first) * uncovered
    place, normal = ([*vector, 0.0][:4] for vector in (place, normal))

    means = {name: dot(list(weights.values()), list(corners.values(name).values())) for name in scheme.variables}
    if not scheme.baryons:
        means["P"] = real(slab.pressure)
    means["e"] = real(slab.energy)
    cell = Cell(scheme, list(means.values()))
    energy = dot([cell.stress_energy(0, m) for m in range(4)], normal)
    state, densities = [cell[name] for name in MOTION], [cell[name] for name in DENSITY_NAMES if scheme.baryons]
    return [corners.crossed(), place, normal, state, densities, dot(cell.u, normal), energy]


@often_launched
@ti.kernel
def find(
    kind: ti.template(),
    before: Array,
    after: Array,
    listed: Array,
    crossings: Array,
    counters: Array,
    status: Array,
    elements: Array,
    labels: Array,
    densities: Array,
    totals: Array,
    layout: Layout,
    slab: Slab,
):
    """Append the elements between two states. Those beyond the room in `elements` are only counted."""
    threads_per_tile = ti.static(TILE // kind.scheme.lanes)
    counters[active_cells.CROSSED] = 0
    lanes.parallel_on_gpu()
    for thread in range(counters[active_cells.LISTED] * threads_per_tile):
        if _any_crossed(kind, thread, listed, layout, before, after, slab) > 0.0:
            crossings[ti.atomic_add(counters[active_cells.CROSSED], 1)] = thread

    # Few cells are crossed. Gathered first, they keep all of a GPU's threads at work.
    lanes.parallel_on_gpu()
    for worker in range(lanes.thread_count()):
        for turn in range(lanes.turns(worker, counters[active_cells.CROSSED])):
            thread = crossings[worker + turn * lanes.thread_count()]
            crossed, place, normal, state, local, volume, energy = _elements(
                kind, thread, listed, layout, before, after, slab
            )
            event, first, y, z = active_cells.locate(layout, listed[thread // threads_per_tile])
            for lane in range(kind.scheme.lanes):
                if in_lane(crossed, lane) > 0.0:
                    x = first + lane + thread % threads_per_tile
                    tau = slab.tau + in_lane(place[0], lane) * slab.duration
                    i = ti.atomic_add(counters[active_cells.ELEMENTS], 1)
                    if i < elements.shape[0]:
                        elements[i, 0] = tau
                        elements[i, 1] = slab.x_middle + (x + in_lane(place[1], lane)) * slab.step
                        elements[i, 2] = slab.y_middle + (y + in_lane(place[2], lane)) * slab.step
                        elements[i, 3] = (z + in_lane(place[3], lane)) * slab.eta_step
                        for m in ti.static(range(4)):
                            elements[i, 4 + m] = in_lane(normal[m], lane)
                        for k in ti.static(range(len(MOTION))):
                            elements[i, STATE + k] = in_lane(state[k], lane)
                        for k in ti.static(range(len(DENSITY_NAMES) if kind.scheme.baryons else 0)):
                            densities[i, k] = in_lane(local[k], lane)
                        labels[i, EVENT] = event
                        labels[i, CELL_LABEL] = (x << 16) + y
                        labels[i, TIME_LABEL] = (slab.index << SLAB_SHIFT) + z
                    slot = (x + 5 * y + 23 * z) & (SLOTS - 1)
                    totals[event, slot, VOLUME] += in_lane(volume, lane)
                    totals[event, slot, ENERGY] += in_lane(energy, lane)
                    if tau > totals[event, slot, LIFETIME]:
                        ti.atomic_max(totals[event, slot, LIFETIME], tau)
                    _note_clearance(status, event, x, y, z)


@ti.func
def _note_clearance(status: ti.template(), event, x, y, z):
    """Keep the least number of whole cells between the surface and the event's bounds."""
    across = ti.min(
        x - status[event, LOW], status[event, HIGH] - x - 1, y - status[event, LOW + 1], status[event, HIGH + 1] - y - 1
    )
    along = ti.min(z - status[event, LOW + 2], status[event, HIGH + 2] - z - 1)
    if across < status[event, CLEARANCE]:
        ti.atomic_min(status[event, CLEARANCE], across)
    if along < status[event, ETA_CLEARANCE]:
        ti.atomic_min(status[event, ETA_CLEARANCE], along)
