"""Trial hadrons are drawn from an envelope: for each species, a step function above p^2 f0(p)."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.table import hadron_table

MOMENTUM_BINS = 128
MAX_KINETIC_ENERGY = 24.0  # in units of T; beyond lie 1e-8 of the hadrons


def alias_table(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return walker's table, rows (share, alias): entry i stands for i with that share, and else for its alias."""
    shares = (weights * (len(weights) / weights.sum())).tolist()
    aliases = list(range(len(shares)))
    small = [i for i, share in enumerate(shares) if share < 1]
    large = [i for i, share in enumerate(shares) if share >= 1]
    while small and large:
        short, donor = small.pop(), large[-1]
        aliases[short] = donor
        shares[donor] -= 1 - shares[short]
        if shares[donor] < 1:
            small.append(large.pop())
    return np.column_stack([shares, aliases])


@dataclass(frozen=True)
class ThermalTable:
    """This is the envelope of each species of the hadron table. Equal masses and statistics share a row of `bins`."""

    density: float  # under the whole envelope [1/fm^3]
    species: NDArray[np.float64]  # (share, alias, mass, +1 for a fermion or -1, bin width [GeV], row of bins)
    bins: NDArray[np.float64]  # for each row and bin: (share, alias, the envelope's height [GeV^2])


@functools.lru_cache(maxsize=16)
def thermal_table(temperature: float) -> ThermalTable:
    hadrons = hadron_table().hadrons
    kinds, row = np.unique([(h.mass, 1 if h.fermion else -1) for h in hadrons], axis=0, return_inverse=True)
    mass, sign = kinds.T
    width = np.sqrt((mass + MAX_KINETIC_ENERGY * temperature) ** 2 - mass**2) / MOMENTUM_BINS
    p = width[:, None, None] * (np.arange(MOMENTUM_BINS)[:, None] + np.linspace(0, 1, 9))
    curve = p**2 / (np.exp(np.hypot(mass[:, None, None], p) / temperature) + sign[:, None, None])
    heights = 1.001 * curve.max(axis=2)  # the peak may lie between two of the points tried
    densities = [h.degeneracy for h in hadrons] * (heights.sum(axis=1) * width)[row] / (2 * np.pi**2 * HBARC**3)
    return ThermalTable(
        density=float(densities.sum()),
        species=np.column_stack([alias_table(densities), mass[row], sign[row], width[row], row]),
        bins=np.array([np.column_stack([alias_table(h), h]) for h in heights]),
    )
