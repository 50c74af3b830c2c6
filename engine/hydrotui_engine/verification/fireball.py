"""This lumpy fireball, about the size of central O+O, needs no initial-state model and no data."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.events import Event
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.hydro.evolution import Evolution
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.settings import Bulk, HydroSettings, Shear
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import DeviceFluid, Plateau
from hydrotui_engine.states.surface_layout import DeviceSurfaces

TEMPERATURE = 0.137  # GeV
HALF_SIZE = 6.0  # fm

# x, y, width [fm] and peak energy density [GeV/fm^3] of each hot spot.
_SPOTS = ((-1.1, 0.4, 0.7, 16.0), (0.9, -0.2, 0.6, 22.0), (0.1, 1.3, 0.55, 9.0), (1.9, -1.2, 0.5, 5.0))


def settings(dimensions: int, step: float = 0.2) -> HydroSettings:
    """Return settings with every term of the equations on."""
    shear = Shear(minimum=0.16)
    return HydroSettings(dimensions=dimensions, step=step, second_order="dnmr", shear=shear, bulk=Bulk())  # type: ignore[arg-type]


def energy_density(step: float) -> NDArray[np.float64]:
    """Return e[y, x] in GeV/fm^3, with a point at the origin."""
    half = round(HALF_SIZE / step)
    y, x = np.ogrid[-half : half + 1, -half : half + 1]
    spots = (e * np.exp(-((x * step - x0) ** 2 + (y * step - y0) ** 2) / (2 * w * w)) for x0, y0, w, e in _SPOTS)
    return np.asarray(sum(spots), dtype=float)


def evolve(
    device: Device,
    hydro: HydroSettings,
    energies: NDArray[np.float64] | None = None,
    watch: Callable[[Fluid], None] | None = None,
) -> tuple[list[Event], DeviceSurfaces]:
    """Run the fireball to freeze-out, or any `energies[event, y, x]` about the origin. In (3+1)D it is short."""
    energies = energy_density(hydro.step)[None] if energies is None else energies
    start = DeviceFluid(hydro.tau0, device.upload(energies[:, None]), [Plateau(0.5, 0.8)] * len(energies))
    batch = Batch(1, [*map(Event, range(len(energies)))], watch=watch)
    surfaces = Evolution(device, hydro, TEMPERATURE).run(start, batch)
    return batch.events, surfaces
