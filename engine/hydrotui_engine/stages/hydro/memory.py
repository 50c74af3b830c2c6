"""The memory that a grid needs, and the refusal of one that cannot fit."""

from hydrotui_engine.errors import NoRoomError
from hydrotui_engine.machine.backends import Backend, free_memory
from hydrotui_engine.stages.hydro.grid import Boxes

# Bytes to a cell in single precision, with bulk viscosity, by dimensions. A test holds them to what is allocated.
STATE_BYTES = {2: 280, 3: 330}  # four states, tallies, marks, and room for the surface
FLUX_BYTES = {2: 60, 3: 124}  # on a GPU, with the list of crossed cells; a CPU keeps only one plane of fluxes

MAX_CELLS = 2**31 // 32  # Taichi's indices have 32 bits, and the fluxes take up to 30 numbers to a cell


def bytes_per_cell(dimensions: int, backend: Backend) -> int:
    return STATE_BYTES[dimensions] + FLUX_BYTES[dimensions] * (backend != "cpu")


def memory_need(boxes: Boxes, backend: Backend) -> int:
    """Bytes on the device."""
    return boxes.cells * bytes_per_cell(3 if boxes.shape[2] > 1 else 2, backend)


def require_room(boxes: Boxes, backend: Backend) -> None:
    need, free = memory_need(boxes, backend), free_memory(backend)
    if need <= free and boxes.cells <= MAX_CELLS:
        return
    limit = f"{free / 1e9:.1f} GB are free" if need > free else f"the limit is {MAX_CELLS / 1e6:.0f} million cells"
    raise NoRoomError(
        f"A grid of {' x '.join(map(str, boxes.shape))} cells ({boxes.cells / 1e6:.0f} million in all) needs "
        f"{need / 1e9:.1f} GB, and {limit}. Raise hydro.step or hydro.eta_step, or use fewer workers."
    )
