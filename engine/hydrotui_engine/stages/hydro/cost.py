"""The hydro's memory and work are estimated here, and a grid that cannot fit is refused."""

import functools
import math
from typing import TYPE_CHECKING

from hydrotui_engine.errors import NoRoomError
from hydrotui_engine.machine.backends import Backend, free_memory
from hydrotui_engine.stages.hydro.grid import Bounds, Boxes, lifetime_estimate
from hydrotui_engine.stages.hydro.settings import MAX_LIFETIME, HydroSettings, Terms

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

LIVE_SHARE_OF_PLANES = 0.6  # the forward planes of a plateau freeze out early; the fragments of a 3D state do not
FRAGMENT_SPREAD = 0.5  # in eta_s, of the box beyond `Physics.eta_reach`

# Bytes to a cell in single precision, with bulk viscosity, by dimensions. A test holds them to what is allocated.
STATE_BYTES = {2: 410, 3: 330}  # four states, tallies, marks, and room for the surface
BARYON_BYTES = {2: 102, 3: 66}  # n and mu_B in four states, three tallies, and the surface's densities
DIFFUSION_BYTES = {2: 32, 3: 48}
CROSSING_BYTES = 4  # on a GPU, for the list of crossed cells

MAX_CELLS = 2**30 // 16  # an index has 30 bits in `kernels/tiles.py`, and a state at most 16 numbers to a cell
MAX_CELLS_WITH_DIFFUSION = 2**30 // 18


def relative_cost(terms: Terms) -> float:
    """Return the time of a cell update over that of one without baryons, as `benchmarks/baryons.py` measures it."""
    return 1.55 if terms.diffusion else 1.25 if terms.baryons else 1.0


def max_cells(terms: Terms) -> int:
    return MAX_CELLS_WITH_DIFFUSION if terms.diffusion else MAX_CELLS


def bytes_per_cell(dimensions: int, backend: Backend, terms: Terms) -> int:
    baryons = BARYON_BYTES[dimensions] if terms.baryons else 0
    diffusion = DIFFUSION_BYTES[dimensions] if terms.diffusion else 0
    return STATE_BYTES[dimensions] + baryons + diffusion + (0 if backend == "cpu" else CROSSING_BYTES)


def memory_need(boxes: Boxes, backend: Backend, terms: Terms) -> int:
    return boxes.cells * bytes_per_cell(3 if boxes.shape[2] > 1 else 2, backend, terms)


def require_room(boxes: Boxes, backend: Backend, terms: Terms) -> None:
    need, free, most = memory_need(boxes, backend, terms), free_memory(backend), max_cells(terms)
    if need <= free and boxes.cells <= most:
        return
    limit = f"{free / 1e9:.1f} GB are free" if need > free else f"the limit is {most / 1e6:.0f} million cells"
    raise NoRoomError(
        f"A grid of {' x '.join(map(str, boxes.shape))} cells ({boxes.cells / 1e6:.0f} million in all) needs "
        f"{need / 1e9:.1f} GB, and {limit}. Raise hydro.step or hydro.eta_step, or use fewer workers."
    )


@functools.lru_cache(maxsize=256)
def typical_event(physics: "Physics") -> tuple[Boxes, float]:
    """Return the storage and the cell updates of a cylinder whose radius and lifetime follow from the entropy."""
    # Without the viscosities, so that a scan of them has one estimate.
    grid = physics.hydro.as_run(physics).model_copy(update={"shear": None, "bulk": None})
    along = (
        (physics.eta_reach + FRAGMENT_SPREAD, 1.0)
        if physics.longitudinal
        else (physics.eta_reach, LIVE_SHARE_OF_PLANES)
    )
    return _cylinder(grid, physics.initial.typical_entropy(physics), physics.switching_temperature, *along)


@functools.lru_cache(maxsize=256)
def _cylinder(
    hydro: HydroSettings, entropy: float, temperature: float, eta_reach: float, live_share: float
) -> tuple[Boxes, float]:
    from hydrotui_engine.eos.load import load_eos  # SciPy takes a second to import, and `status` never needs it

    eos = load_eos(hydro.eos)
    freezeout_entropy = float(eos.entropy(eos.energy_at_temperature(temperature)))
    lifetime = max(lifetime_estimate(entropy, freezeout_entropy), hydro.tau0)
    half = math.ceil((0.7 * lifetime + 1) / hydro.step)
    bounds = Bounds((-half, -half, 0), (half, half, 0)).with_room(lifetime, eta_reach, hydro)
    boxes = Boxes.holding([bounds], hydro.dimensions)

    steps, tau = 0, hydro.tau0
    while tau <= min(lifetime, MAX_LIFETIME):
        steps, tau = steps + 1, tau + hydro.time_step_at(tau)
    planes = live_share * boxes.shape[2] if hydro.dimensions == 3 else 1
    return boxes, steps * math.pi * (0.73 * lifetime / hydro.step + 4) ** 2 * planes
