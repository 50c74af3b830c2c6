"""These kernels sum each profile over a ring about every point, and match the result to a fluid."""

from typing import Any

import taichi as ti
from taichi.lang.expr import Expr

from hydrotui_engine.kernels.eos_bins import look_up
from hydrotui_engine.kernels.lanes import (
    Array,
    Expression,
    Value,
    element,
    in_lane,
    maximum,
    parallel_on_gpu,
    real,
    traced,
)
from hydrotui_engine.stages.preequilibrium.kernels.densities import value_at
from hydrotui_engine.stages.preequilibrium.kernels.landau import match
from hydrotui_engine.states.fluid import MOTION

EMPTY = 1e-5  # GeV/fm^3: a point with less T^{tau tau} is left as vacuum
FAR = 1 << 20  # columns: the ends of an empty row

# The fluid fills a box that starts at this row and column of the profile. The ring reaches this many points.
Box: Any = ti.types.struct(first_row=ti.i32, first_column=ti.i32, rows=ti.i32, columns=ti.i32, reach=ti.i32)

# Columns of the ring's weights: the mean over the azimuth of 1, cos phi, sin phi, cos 2 phi and sin 2 phi.
ONE, COS, SIN, COS2, SIN2 = range(5)

_MOVING = tuple(MOTION.index(name) for name in ("ux", "uy", "pi_xx", "pi_xy", "pi_yy", "Pi"))


@ti.kernel
def survey(values: Array, ends: Array, row_sums: Array, factor: float):
    """Sum each row of `factor` times the values, and note its first and last column that is not empty."""
    parallel_on_gpu()
    for event, plane, row in ti.ndrange(row_sums.shape[0], row_sums.shape[1], row_sums.shape[2]):
        summed, first, last = 0.0, FAR, -FAR
        for column in range(values.shape[ti.static(len(values.shape) - 1)]):
            value = factor * value_at(values, event, plane, row, column)
            if value > EMPTY:
                first, last = ti.min(first, column), column
                summed += value
        row_sums[event, plane, row] = summed
        ends[event, plane, row, 0], ends[event, plane, row, 1] = first, last


@ti.kernel
def frame(values: Array, ends: Array, framed: Array, factor: float, box: Box):
    """Copy what is not empty into frames of vacuum, which extend `box.reach` points beyond the box on each side."""
    parallel_on_gpu()
    for event, plane, row in ti.ndrange(ends.shape[0], ends.shape[1], ends.shape[2]):
        start = _place(box, event * ends.shape[1] + plane, row - box.first_row, -box.first_column)
        for column in range(ends[event, plane, row, 0], ends[event, plane, row, 1] + 1):
            framed[start + column] = factor * value_at(values, event, plane, row, column)


@ti.func
def _place(box, sheet, row, column):
    """Return where a point of the box lies in the frames."""
    line = sheet * (box.rows + 2 * box.reach) + box.reach + row
    return line * (box.columns + 2 * box.reach) + box.reach + column


@traced
def _run_of(lanes: int, framed: Expression, start: Expression) -> Expression:
    """Return as many neighbours as there are lanes. The mask tells LLVM that they can be one load."""
    first = ti.lang.impl.expr_init(start & (2**30 - 1))
    return Expr([element(framed, first + lane) for lane in range(lanes)]) if lanes > 1 else element(framed, first)


@traced
def _fluid(eos: Expression, *sums: Expression) -> list[Value]:
    """Return e, and then the variables of _MOVING. The pressure e/3 of the partons is P + Pi."""
    density = maximum(real(sums[ONE]), EMPTY)
    inverse = 1.0 / density
    e, ux, uy, *pi = match(*(real(each) * inverse for each in sums[COS:]))
    e = e * density
    a, b, _, _ = look_up(eos, e)
    return [e, ux, uy, *(each * density for each in pi), e / 3 - (a + b * e)]


@ti.kernel
def stream(
    lanes: ti.template(),
    framed: Array,
    ends: Array,
    offsets: Array,
    weights: Array,
    eos: Array,
    energy: Array,
    motion: Array,
    box: Box,
):
    """Fill `energy[event, plane, y, x]` and `motion` wherever the ring reaches a point that is not empty.

    `offsets[k]` is the distance along x and y to a point of one quadrant of the ring. The others are its mirrors.
    """
    width, groups = box.columns + 2 * box.reach, ti.raw_div(box.columns + lanes - 1, lanes)
    parallel_on_gpu()
    for event, plane, row, group in ti.ndrange(ends.shape[0], ends.shape[1], box.rows, groups):
        first, last, column, own = FAR, -FAR, group * lanes, box.first_row + row
        for source in range(ti.max(own - box.reach, 0), ti.min(own + box.reach + 1, ends.shape[2])):
            first, last = ti.min(first, ends[event, plane, source, 0]), ti.max(last, ends[event, plane, source, 1])
        if first - box.reach - lanes < box.first_column + column <= last + box.reach:
            here = _place(box, event * ends.shape[1] + plane, row, column)
            one = 0.0 * _run_of(lanes, framed, here)
            cos, sin, cos2, sin2 = one, one, one, one
            for k in range(offsets.shape[0]):
                dx, dy = offsets[k, 0], offsets[k, 1] * width
                south_west, south_east = _run_of(lanes, framed, here - dy - dx), _run_of(lanes, framed, here - dy + dx)
                north_west, north_east = _run_of(lanes, framed, here + dy - dx), _run_of(lanes, framed, here + dy + dx)
                south, north = south_west + south_east, north_west + north_east
                south_odd, north_odd = south_west - south_east, north_west - north_east
                one = one + weights[k, ONE] * (south + north)
                cos = cos + weights[k, COS] * (south_odd + north_odd)
                sin = sin + weights[k, SIN] * (south - north)
                cos2 = cos2 + weights[k, COS2] * (south + north)
                sin2 = sin2 + weights[k, SIN2] * (south_odd - north_odd)
            fluid = _fluid(eos, one, cos, sin, cos2, sin2)
            for lane in ti.static(range(lanes)):
                if column + lane < box.columns and in_lane(one, lane) > EMPTY:
                    energy[event, plane, row, column + lane] = in_lane(fluid[0], lane)
                    for k, variable in ti.static(enumerate(_MOVING, 1)):
                        motion[event, plane, row, column + lane, variable] = in_lane(fluid[k], lane)


@ti.kernel
def stream_baryons(
    framed: Array, offsets: Array, weights: Array, energy: Array, motion: Array, baryons: Array, box: Box
):
    """Fill `baryons` with N^tau / u^tau wherever there is fluid. The baryons go with the partons."""
    width = box.columns + 2 * box.reach
    parallel_on_gpu()
    for event, plane, row, column in ti.ndrange(energy.shape[0], energy.shape[1], box.rows, box.columns):
        if energy[event, plane, row, column] > 0.0:
            here, current = _place(box, event * energy.shape[1] + plane, row, column), 0.0
            for k in range(offsets.shape[0]):
                dx, dy = offsets[k, 0], offsets[k, 1] * width
                south, north = here - dy, here + dy
                current += weights[k, ONE] * (
                    framed[south - dx] + framed[south + dx] + framed[north - dx] + framed[north + dx]
                )
            ux, uy = motion[event, plane, row, column, _MOVING[0]], motion[event, plane, row, column, _MOVING[1]]
            baryons[event, plane, row, column] = ti.max(current, 0.0) / ti.sqrt(1.0 + ux * ux + uy * uy)
