"""The medium is one event's fluid on a regular grid in proper time, as jet, heavy-quark and photon codes take it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class MediumGrid:
    """The grid is square and centred: its cells run from -`reach` to `reach` in x and y, and likewise in eta_s."""

    tau0: float  # fm, of frame 0
    tau_step: float  # fm
    step: float  # fm
    reach: int
    eta_step: float
    eta_reach: int  # 0 if the fluid is boost invariant
    baryons: bool = False


@dataclass(frozen=True)
class MediumFrame:
    """A frame lists the cells that hold matter at one time. Vectors and tensors are in the frame of `Surface`."""

    number: int
    cells: NDArray[np.int64]  # (x, y, eta_s) in steps from the grid's centre
    energy_density: Array  # GeV/fm^3
    pressure: Array  # GeV/fm^3
    temperature: Array  # GeV
    sound_speed_squared: Array
    entropy_density: Array  # 1/fm^3
    baryon_density: Array  # 1/fm^3
    mu_B: Array  # GeV
    velocity: Array  # u^mu
    shear: Array  # pi^{mu nu} [GeV/fm^3]
    bulk: Array  # Pi [GeV/fm^3]
