"""One plane of the fluid, for a picture."""

import taichi as ti

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, parallel_on_gpu


@ti.kernel
def copy_plane(state: Array, plane: Array, first_tile: ti.i32, variable: ti.i32, variables: ti.i32):
    """Fill plane[tile, lane] with one variable of the tiles from `first_tile` on."""
    parallel_on_gpu()
    for tile in range(plane.shape[0]):
        for lane in ti.static(range(TILE)):
            plane[tile, lane] = state[(first_tile + tile) * variables + variable][lane]
