"""On the device, each element of a batch's freeze-out surfaces is one row of reals and one of labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.kernels.device import DeviceArray
from hydrotui_engine.states.fluid import MOTION

# Columns of reals: tau, x, y, eta_s; dSigma_mu; the fluid's MOTION. Frame and units are those of `Surface`.
POSITION, NORMAL, STATE = 0, 4, 8
FLOW, SHEAR, BULK = STATE, STATE + 3, STATE + 8
COLUMNS = STATE + len(MOTION)

# Columns of densities: e and P [GeV/fm^3], the net baryon density and the diffusion current q^x, q^y, q^z [1/fm^3].
DENSITY_NAMES = ("e", "P", "n", "qx", "qy", "qz")
ENERGY_DENSITY, PRESSURE, BARYON_DENSITY, DIFFUSION = range(4)
DENSITIES = len(DENSITY_NAMES)

# Columns of labels. The last two name the element's cell, and so its random stream, whatever its row.
EVENT, CELL_LABEL, TIME_LABEL = range(3)
LABELS = 3

# A time label is (slab of time << SLAB_SHIFT) + plane. The corona lies in a slab before the fluid's first.
SLAB_SHIFT, CORONA_SLAB = 12, -1
FIRST_FLUID_LABEL = -(1 << SLAB_SHIFT) // 2

CORONA_FLOOR = 0.001  # GeV/fm^3, at T = 0.07 GeV or less: thinner matter makes no hadrons, and is counted as lost


@dataclass(frozen=True)
class DeviceSurfaces:
    """A batch's surfaces fill the first `count` rows, with the events mixed. They last until the next hydro.

    The temperature, energy density and pressure are those of the surface's level without net baryons. They hold for
    every element unless there are `densities`, which come with baryons and with the corona. An element of the corona
    lies on the plane of tau0, below the level.
    """

    elements: DeviceArray
    labels: DeviceArray
    count: int
    volumes: NDArray[np.float64]  # the integral of u.dSigma for each event [fm^3]
    energies: NDArray[np.float64]  # and of T^{tau mu} dSigma_mu [GeV]
    temperature: float  # GeV
    energy_density: float  # GeV/fm^3
    pressure: float  # GeV/fm^3
    boost_invariant: bool
    densities: DeviceArray | None = None  # a row of DENSITY_NAMES for each element
    baryons: bool = False  # whether the fluid carried net baryons; if not, n and q are zero
