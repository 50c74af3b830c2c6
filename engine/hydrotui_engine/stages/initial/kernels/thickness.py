"""TRENTo's second half computes the reduced thickness of the participants, and its moments.

A thread makes one block of TILE x TILE points, held as TILE rows of one tile each. The nucleons' Gaussians
separate in x and y, so a nucleon costs a block two tiles of exponentials.
"""

import math

import taichi as ti

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Template
from hydrotui_engine.stages.initial.kernels import collisions
from hydrotui_engine.stages.initial.kernels.collisions import BOTTOM, LEFT, STRIPS, Flat, Table, strip_of
from hydrotui_engine.stages.initial.trento import THICKNESS_CUT

SUMS = 12  # for n = 2 to 5, the sums of T_R Re z^n, T_R Im z^n and T_R |z|^n

_TAYLOR = tuple(1 / math.factorial(n) for n in range(5, -1, -1))
_LOG_HALF = math.log(0.5)


@ti.func
def _tile(value):
    return ti.Vector([value for _ in ti.static(range(TILE))])


@ti.func
def _points(first, step):
    return first + step * ti.Vector([float(lane) for lane in ti.static(range(TILE))])


@ti.func
def _total(tile):
    total = 0.0
    for lane in ti.static(range(TILE)):
        total += tile[lane]
    return total


@ti.func
def _decay(exponent):
    """Return exp(-t) of a tile, to 1e-8 for t within the cut: a Taylor series at t/32, squared five times."""
    t = exponent * (-1.0 / 32.0)
    value = _tile(_TAYLOR[0])
    for coefficient in ti.static(_TAYLOR[1:]):
        value = value * t + coefficient
    for _ in ti.static(range(5)):
        value = value * value
    return value


@ti.func
def generalised_mean(a, b, p):
    """((a^p + b^p) / 2)^(1/p) = sqrt(a b) cosh(z)^(1/p) with z = p ln(a/b) / 2, which is exact at small p."""
    mean = 0.0
    if a > 0.0 and b > 0.0:
        z = ti.abs(0.5 * p * ti.log(a / b))
        log_cosh = z * z * (0.5 - z * z * (1.0 / 12.0 - z * z / 45.0))
        if z > 0.15:
            log_cosh = z + ti.log(0.5 + 0.5 * ti.exp(-2.0 * z))
        mean = ti.sqrt(a * b) * ti.exp(log_cosh / p)
    elif p > 0.0 and a + b > 0.0:
        mean = (a + b) * ti.exp(_LOG_HALF / p)
    return mean


@ti.func
def _fill_block(
    blocks: Template, block, nucleons: Template, strips: Template, candidate, left, bottom, step, width, p, q
):
    """Put T_R, at the points from (left, bottom) on, in the block's TILE rows; the next TILE are scratch."""
    cut, half = THICKNESS_CUT * width, 0.5 * (TILE - 1) * step
    scale, limit = 0.5 / (width * width), _tile(0.5 * THICKNESS_CUT**2)
    xs, ys = _points(left, step), _points(bottom, step)
    for side in range(2):
        edges = (2 * candidate + side) * (STRIPS + 1)
        first = strips[edges + strip_of(left - cut, width)]
        end = strips[edges + strip_of(left + 2.0 * half + cut, width) + 1]
        rows = [_tile(0.0) for _ in ti.static(range(TILE))]
        while first < end:
            # Mark which of the next 32 nucleons reach the block, then visit those: a branch on each would
            # be mispredicted half of the time.
            near = ti.u32(0)
            for n in range(ti.min(32, end - first)):
                reaches = ti.abs(nucleons[3 * (first + n) + 1] - bottom - half) < half + cut
                near |= ti.select(reaches, ti.u32(1), ti.u32(0)) << ti.u32(n)
            while near != 0:
                rest = near & (near - ti.u32(1))
                i = first + ti.i32(ti.math.popcnt((near ^ rest) - ti.u32(1)))
                near, x, y = rest, nucleons[3 * i], nucleons[3 * i + 1]
                across, along = (xs - x) * (xs - x) * scale, (ys - y) * (ys - y) * scale
                in_x = _decay(ti.select(across < limit, across, limit)) * nucleons[3 * i + 2]
                in_y = _decay(ti.select(along < limit, along, limit))
                spare = limit - across
                for r in ti.static(range(TILE)):
                    rows[r] = rows[r] + ti.select(_tile(along[r]) < spare, in_x, _tile(0.0)) * in_y[r]
            first += 32
        for r in ti.static(range(TILE)):
            blocks[(2 * block + side) * TILE + r] = rows[r] * (scale / math.pi)
    for row in range(2 * block * TILE, (2 * block + 1) * TILE):
        if p == 0.0:
            blocks[row] = ti.sqrt(blocks[row] * blocks[row + TILE])
        else:
            for lane in range(TILE):
                blocks[row][lane] = generalised_mean(blocks[row][lane], blocks[row + TILE][lane], p)
        if q != 1.0:
            for lane in range(TILE):
                if blocks[row][lane] > 0.0:
                    blocks[row][lane] = ti.exp(q * ti.log(blocks[row][lane]))


@ti.func
def _blocks_along(events: Template, candidate, lower: Template, step, side):
    """Return how many blocks cover an event's box from its lower edge, LEFT or BOTTOM."""
    length = events[candidate, lower + 1] - events[candidate, lower]
    return ti.select(events[candidate, collisions.NPART] > 0.0, ti.min(int(length / (TILE * step)) + 1, side), 0)


@ti.kernel
def fill_blocks(
    count: int,
    side: int,
    step: float,
    width: float,
    p: float,
    q: float,
    nucleons: Flat,
    strips: Flat,
    events: Table,
    blocks: Flat,
):
    """Compute T_R over each event's box, from its lower left corner, in up to side x side blocks."""
    for candidate, column in ti.ndrange(count, side):
        if column < _blocks_along(events, candidate, LEFT, step, side):
            for band in range(_blocks_along(events, candidate, BOTTOM, step, side)):
                left = events[candidate, LEFT] + column * TILE * step
                bottom = events[candidate, BOTTOM] + band * TILE * step
                block = (candidate * side + column) * side + band
                _fill_block(blocks, block, nucleons, strips, candidate, left, bottom, step, width, p, q)


@ti.kernel
def integrate(count: int, side: int, step: float, shape_too: int, blocks: Flat, sums: Flat, events: Table):
    """Compute each event's integral and centroid; with `shape_too`, its eccentricities and area.

    Each column of blocks is summed by one thread, then the columns in order: no sum depends on timing.
    """
    for candidate, column in ti.ndrange(count, side):
        if column < _blocks_along(events, candidate, LEFT, step, side):
            line = candidate * side + column
            weight, moment = _tile(0.0), _tile(0.0)
            for row in range(TILE * _blocks_along(events, candidate, BOTTOM, step, side)):
                values = blocks[2 * TILE * (line * side + row // TILE) + row % TILE]
                weight = weight + values
                moment = moment + values * float(row)
            sums[SUMS * line] = _total(weight)
            sums[SUMS * line + 1] = _total(weight * _points(float(TILE * column), 1.0))
            sums[SUMS * line + 2] = _total(moment)

    for candidate in range(count):
        weight, x, y = 0.0, 0.0, 0.0
        for column in range(_blocks_along(events, candidate, LEFT, step, side)):
            line = SUMS * (candidate * side + column)
            weight, x, y = weight + sums[line], x + sums[line + 1], y + sums[line + 2]
        events[candidate, collisions.MULT] = weight * step * step
        events[candidate, collisions.CENTRE_X] = events[candidate, LEFT] + step * x / ti.max(weight, 1e-30)
        events[candidate, collisions.CENTRE_Y] = events[candidate, BOTTOM] + step * y / ti.max(weight, 1e-30)

    for candidate, column in ti.ndrange(count * shape_too, side):
        if column < _blocks_along(events, candidate, LEFT, step, side):
            line = candidate * side + column
            x = _points(events[candidate, LEFT] - events[candidate, collisions.CENTRE_X] + column * TILE * step, step)
            bottom = events[candidate, BOTTOM] - events[candidate, collisions.CENTRE_Y]
            moments = [_tile(0.0) for _ in ti.static(range(SUMS))]
            for row in range(TILE * _blocks_along(events, candidate, BOTTOM, step, side)):
                values = blocks[2 * TILE * (line * side + row // TILE) + row % TILE]
                y = bottom + row * step
                r = ti.sqrt(x * x + y * y)
                real, imaginary, size = values * x, values * y, values * r
                for n in ti.static(range(4)):
                    real, imaginary, size = real * x - imaginary * y, real * y + imaginary * x, size * r
                    for part, term in ti.static(enumerate([real, imaginary, size])):
                        moments[3 * n + part] = moments[3 * n + part] + term
            for n in ti.static(range(SUMS)):
                sums[SUMS * line + n] = _total(moments[n])

    for candidate, n in ti.ndrange(count * shape_too, 4):
        real, imaginary, size = 0.0, 0.0, 1e-30
        for column in range(_blocks_along(events, candidate, LEFT, step, side)):
            line = SUMS * (candidate * side + column) + 3 * n
            real, imaginary, size = real + sums[line], imaginary + sums[line + 1], size + sums[line + 2]
        square = ti.min((real / size) ** 2 + (imaginary / size) ** 2, 1.0)
        events[candidate, collisions.ECC2 + n] = ti.sqrt(square)
        if n == 0:  # <x^2><y^2> - <xy>^2 = <r^2>^2 (1 - ecc2^2) / 4
            mean_square = size * step * step / ti.max(events[candidate, collisions.MULT], 1e-30)
            events[candidate, collisions.AREA] = 0.5 * mean_square * ti.sqrt(1.0 - square)


@ti.kernel
def move_boxes(count: int, step: float, half_points: int, half_size: float, events: Table):
    """Make each box the hydro's grid about the centroid, moved only as far as it takes to hold the event."""
    for candidate in range(count):
        for lower, upper, centre in ti.static(
            [(LEFT, collisions.RIGHT, collisions.CENTRE_X), (BOTTOM, collisions.TOP, collisions.CENTRE_Y)]
        ):
            least, most = events[candidate, upper] - half_size, events[candidate, lower] + half_size
            middle = ti.min(ti.max(events[candidate, centre], least), most)
            events[candidate, lower] = middle - half_points * step
            events[candidate, upper] = middle + (half_points + 0.5) * step


@ti.kernel
def copy_profiles(count: int, side: int, blocks: Flat, first: int, profiles: ti.types.ndarray(ndim=3)):
    """Unpack the blocks into profiles[first + candidate, row, column]."""
    for candidate, row, column in ti.ndrange(count, profiles.shape[1], profiles.shape[2]):
        block = (candidate * side + column // TILE) * side + row // TILE
        profiles[first + candidate, row, column] = blocks[2 * TILE * block + row % TILE][column % TILE]
