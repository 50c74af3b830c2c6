"""A CPU sweeps the grid in strips, which are narrow enough for its cache to hold the planes of a stencil.

Its thread takes two tiles at once, as sixteen lanes: one AVX-512 register, or two of AVX2, whose long chains of roots
and quotients then overlap. No cell's result depends on its partner, on the strips or on the number of threads.
"""

from collections.abc import Callable
from typing import Any

import taichi as ti
from taichi.lang.impl import expr_init

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Template, element, parallel_on_gpu, traced
from hydrotui_engine.kernels.launching import often_launched
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.kernels.tiles import HERE, Loads, Pair, Shift, Site, X, Y, Z, along
from hydrotui_engine.machine.backends import has_avx512
from hydrotui_engine.machine.workers import MAX_THREADS
from hydrotui_engine.stages.hydro.kernels.active_cells import Layout
from hydrotui_engine.stages.hydro.kernels.fluxes import face_fluxes
from hydrotui_engine.stages.hydro.kernels.heun import Clock, update
from hydrotui_engine.stages.hydro.kernels.scheme import Scheme

# A box is cut into `count` strips, each with `rows` rows of all its planes. Their fluxes are kept `slots` tiles apart.
Strips: Any = ti.types.struct(rows=ti.i32, count=ti.i32, slots=ti.i32)

# `work[piece, kind]` lists tiles in one plane of one strip, after their number. Those of the kind LIVE are stepped.
# Those of the kinds X, Y and Z have an upper face along that axis which a live cell needs.
LIVE = 0

FACE_TILES = 2 if has_avx512() else 1  # at once; with AVX2's sixteen registers, a pair of faces is a tenth slower


@ti.func
def _piece(layout, strips, strip, z):
    """Return the first tile of a strip in the plane z, and the tile after its last."""
    event = ti.raw_div(strip, strips.count)
    turn = strip - event * strips.count
    # From the middle outwards, so that threads begin with the fullest strips and end together.
    first_row = (strips.count // 2 + (-(turn + 1) // 2 if turn & 1 else turn // 2)) * strips.rows
    plane = layout.guard + (event * layout.planes + z) * layout.plane
    return plane + first_row * layout.row, plane + ti.min((first_row + strips.rows) * layout.row, layout.plane)


@often_launched
@ti.kernel
def list_work(scheme: Template, live: Array, work: Array, layout: Layout, strips: Strips):
    """Fill `work`, for all sweeps until the window moves again."""
    parallel_on_gpu()
    for piece in range(work.shape[0]):
        strip = ti.raw_div(piece, layout.planes)
        first, end = _piece(layout, strips, strip, piece - strip * layout.planes)
        counts = ti.Vector([0, 0, 0, 0])
        for tile in range(first - layout.row, end):
            beyond = live[tile + layout.plane] if ti.static(scheme.dimensions == 3) else 0
            ahead = ti.Vector([0, live[tile + 1] & 1, live[tile + layout.row], beyond])
            if live[tile] | ahead[X] | ahead[Y] | ahead[Z]:
                for kind in ti.static(range(scheme.dimensions + 1)):
                    # The row before the strip only gives it faces along y.
                    if (live[tile] | ahead[kind]) != 0 and (tile >= first or kind == Y):
                        counts[kind] = counts[kind] + 1
                        work[piece, kind, counts[kind]] = tile
        for kind in ti.static(range(scheme.dimensions + 1)):
            work[piece, kind, 0] = counts[kind]


def _listed(work, piece, kind: int, turn, layout, tiles: int) -> Site | Pair:
    """Return one tile of a list, or two. The last of an odd number is its own partner."""
    entries = (ti.min(tiles * turn + 1 + k, element(work, piece, kind, 0)) for k in range(tiles))
    sites = [Site(expr_init(element(work, piece, kind, entry)), None, layout.row, layout.plane) for entry in entries]
    return Pair(*sites) if tiles == 2 else sites[0]


@traced
def _keep_faces(scheme: Scheme, axis: int, work, piece, turn, layout, state, fluxes, offset) -> None:
    """Keep the fluxes through upper faces, each `offset` from its tile's own number."""
    site = _listed(work, piece, axis, turn, layout, FACE_TILES)
    (upper,) = face_fluxes(scheme, site.field(state, len(scheme.variables)), axis, range(2))
    site.moved(lambda tile: tile + offset).field(fluxes, scheme.equations).store(upper)


@traced
def _update_from_kept(scheme: Scheme, work, piece, turn, layout, fluxes, offsets, arrays, tables, clock) -> None:
    pair = _listed(work, piece, LIVE, turn, layout, 2)

    def kept(place: int, shift: Shift) -> Vector:
        field = pair.moved(lambda tile: tile + element(offsets, place)).field(fluxes, scheme.equations)
        return [field.load(k, shift) for k in range(scheme.equations)]

    def faces(_: Loads, axis: int) -> list[Vector]:
        return [kept(0, HERE) if axis == Z else kept(axis, along(axis, -1)), kept(axis, HERE)]

    update(scheme, pair, faces, arrays, tables, clock)


@traced
def _fetch(scheme: Scheme, tile, layout, arrays):
    """Read each cache line that this tile is the first to need, and return a sum that has no meaning."""
    state, result, tally, start, last, older = arrays
    count = len(scheme.variables)
    whole = [(state, tile + 2 * layout.plane), (start, tile), (result, tile)]
    places = [(array, each * count + c) for array, each in whole for c in range(0, count, 2)]
    places += [(array, tile * count + c) for array in (last, older) for c in (0, 2)]
    places += [(tally, tile * scheme.tallies + c) for c in range(0, scheme.tallies, 2)]
    if scheme.diffusion:
        places += [(array, tile * count + c) for array in (last, older) for c in (scheme.at.T, scheme.at.mu)]
    return sum(element(element(array, place), 0) for array, place in places)


@ti.func
def _prepare(scheme: Template, piece, layout, work: Template, arrays: Template):
    """Bring a piece into the cache and align the stack. Return a number that has no meaning, and must be stored."""
    fetched = 0.0
    if ti.static(scheme.dimensions == 3):
        # In a loop this short the waits for memory overlap. In the long ones they would follow each other.
        for entry in range(work[piece, LIVE, 0]):
            fetched += _fetch(scheme, work[piece, LIVE, entry + 1], layout, arrays)
    # Only for a vector that is indexed at run time does LLVM align the stack, and so the registers spilled to it.
    aligned = ti.Vector.zero(float, 2 * TILE)
    aligned[piece & 1] = fetched
    return aligned[layout.row & 1]


@ti.func
def _sweep_piece(
    scheme: Template,
    piece,
    offsets,
    layout,
    clock,
    work: Template,
    fluxes: Template,
    arrays: Template,
    tables: Template,
):
    """Find the faces of one plane of a strip, and then step it."""
    for axis in ti.static(scheme.axes):
        for turn in range(ti.raw_div(work[piece, axis, 0] + FACE_TILES - 1, FACE_TILES)):
            _keep_faces(scheme, axis, work, piece, turn, layout, arrays[0], fluxes, offsets[axis])
    for turn in range(ti.raw_div(work[piece, LIVE, 0] + 1, 2)):
        _update_from_kept(scheme, work, piece, turn, layout, fluxes, offsets, arrays, tables, clock)


def _by_strips(threaded: bool) -> Callable[..., None]:
    @ti.kernel
    def by_strips(
        scheme: Template,
        state: Array,
        result: Array,
        start: Array,
        last: Array,
        older: Array,
        tally: Array,
        live: Array,
        lane_masks: Array,
        eos: Array,
        coefficients: Array,
        clock: Clock,
        layout: Layout,
        strips: Strips,
        work: Array,
        fluxes: Array,
    ):
        """Do what `sweeps.by_cells` does, but compute each face once.

        `fluxes` has a block for the faces along x and one for those along y. Planes take turns in two more.
        """
        arrays, tables = ti.static((state, result, tally, start, last, older), (live, lane_masks, eos, coefficients))
        ti.loop_config(serialize=not threaded, parallelize=MAX_THREADS if threaded else None, block_dim=1)
        for strip in range(layout.events * strips.count):
            for z in range(layout.planes):
                piece, own = strip * layout.planes + z, strip * strips.slots
                fluxes[own * scheme.equations][0] = _prepare(scheme, piece, layout, work, arrays)  # in a free slot
                blocks = ti.Vector([3 - (z & 1), 0, 1, 2 + (z & 1)])  # of the plane before; along x, y and eta_s
                offsets = own + blocks * work.shape[2] + layout.row - _piece(layout, strips, strip, z)[0]
                _sweep_piece(scheme, piece, offsets, layout, clock, work, fluxes, arrays, tables)

    return often_launched(by_strips, threaded=threaded, exact=True)


by_strips, by_strips_in_threads = _by_strips(threaded=False), _by_strips(threaded=True)
