"""The grid and the cell updates of a typical event are estimated from its settings alone."""

import functools
import math
from typing import TYPE_CHECKING

from hydrotui_engine.stages.hydro.grid import Bounds, Boxes, lifetime_estimate
from hydrotui_engine.stages.hydro.time_steps import MAX_LIFETIME, time_step

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

LIVE_SHARE_OF_PLANES = 0.6  # forward planes freeze out early


@functools.lru_cache(maxsize=256)
def typical_event(physics: "Physics") -> tuple[Boxes, float]:
    """Return the storage and the cell updates of a cylinder whose radius and lifetime follow from the entropy."""
    from hydrotui_engine.eos.load import load_eos  # SciPy takes a second to import, and `status` never needs it

    hydro, eos = physics.hydro, load_eos(physics.hydro.eos)
    freezeout_entropy = float(eos.entropy(eos.energy_at_temperature(physics.freezeout.temperature)))
    lifetime = max(lifetime_estimate(physics.initial.typical_entropy(physics), freezeout_entropy), hydro.tau0)
    half = math.ceil((0.7 * lifetime + 1) / hydro.step)
    bounds = Bounds.around((-half, -half), (half, half), lifetime, physics.plateau.reach(1000.0), hydro)
    boxes = Boxes.holding([bounds], hydro.dimensions)

    steps, tau = 0, hydro.tau0
    while tau <= min(lifetime, MAX_LIFETIME):
        steps, tau = steps + 1, tau + time_step(hydro, tau)
    planes = LIVE_SHARE_OF_PLANES * boxes.shape[2] if hydro.dimensions == 3 else 1
    return boxes, steps * math.pi * (0.73 * lifetime / hydro.step + 4) ** 2 * planes
