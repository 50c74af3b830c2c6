"""A slice through the fluid is gathered on the device, so that only the slice is copied to the host."""

import taichi as ti

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, parallel_on_gpu
from hydrotui_engine.kernels.tiles import in_cell


@ti.kernel
def copy_rows(state: Array, rows: Array, first_tile: ti.i32, stride: ti.i32, variable: ti.i32, variables: ti.i32):
    """Fill rows[row, tile, lane] with one variable of rows along x that start `stride` tiles apart."""
    parallel_on_gpu()
    for row, tile in ti.ndrange(rows.shape[0], rows.shape[1]):
        for lane in ti.static(range(TILE)):
            rows[row, tile, lane] = in_cell(state, variables, first_tile + row * stride + tile, lane, variable)
