"""Each event's grid is sized from a survey of its fluid."""

import math

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.grid import Bounds, lifetime_estimate
from hydrotui_engine.stages.hydro.kernels import loading
from hydrotui_engine.states.fluid import DeviceFluid, Plateau

RUNAWAY_FACTOR = 10.0  # no sound event gets this much denser than its first peak


def size_grids(fluid: Fluid, start: DeviceFluid, freezeout_entropy: float) -> tuple[list[Bounds], list[float]]:
    """Return each event's bounds, and the energy density [GeV/fm^3] above which it has run away."""
    hydro, (events, _, rows, columns) = fluid.hydro, start.energy.shape
    on_device = fluid.device.reals(events, rows, loading.SURVEY)
    loading.survey(fluid.scheme, start.energy, on_device, fluid.eos_table, fluid.warm_energy)
    surveys = on_device.to_numpy().astype(float)

    def bounds(survey: NDArray[np.float64], plateau: Plateau) -> Bounds:
        warm_rows = np.flatnonzero(survey[:, loading.LAST_WARM] >= 0) - rows // 2
        if not warm_rows.size:
            return Bounds.around((0, 0), (0, 0), 0.0, 0.0, hydro)
        low = (int(survey[:, loading.FIRST_WARM].min()) - columns // 2, int(warm_rows[0]))
        high = (int(survey[:, loading.LAST_WARM].max()) - columns // 2, int(warm_rows[-1]))
        entropy = start.tau * hydro.step**2 * math.fsum(survey[:, loading.ENTROPY])
        reach = plateau.reach(survey[:, loading.PEAK].max() / fluid.warm_energy)
        return Bounds.around(low, high, lifetime_estimate(entropy, freezeout_entropy), reach, hydro)

    ceilings = [RUNAWAY_FACTOR * max(survey[:, loading.PEAK].max(), 1.0) for survey in surveys]
    return list(map(bounds, surveys, start.plateaus)), ceilings
