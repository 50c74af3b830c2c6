"""The sampler draws its trials from an envelope: a step function above A(m) p^2 f0(m, p) for each species."""

import functools
from typing import NamedTuple

import numpy as np

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.gas import Array, HadronGas
from hydrotui_engine.hadrons.line_shapes import line_shape
from hydrotui_engine.hadrons.table import hadron_table

MOMENTUM_BINS = 128
MAX_KINETIC_ENERGY = 24.0  # in units of T; beyond lie 1e-8 of the hadrons
# GeV. f0 falls with the mass, so a resonance can share the steps of the next lower multiple of this.
MASS_STEP = 0.01


class Envelope(NamedTuple):
    """Each table is a stack of alias tables. The rest of their columns are named in `kernels.sampling`."""

    species: Array  # one table, of the species
    masses: Array  # for each species, of the bins of its line shape
    bins: Array  # for each ROW, of the steps in momentum
    density: float  # under the whole envelope [1/fm^3]


def alias_table(weights: Array) -> Array:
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


def mass_bins(widths: bool) -> tuple[Array, Array, Array]:
    """Return the lowest mass, the span and the weight of each species' bins. A narrow one repeats its single bin."""
    poles = np.array([[hadron.mass] for hadron in hadron_table().hadrons])
    if not widths:
        return poles, 0 * poles, np.ones_like(poles)
    shapes = [line_shape(index) for index in range(len(poles))]
    columns = [(shape.edges[:-1], np.diff(shape.edges), shape.weights) for shape in shapes]
    lowest, span, weights = np.stack(np.broadcast_arrays(*map(np.array, columns)), axis=1)
    return lowest, span, weights / weights.sum(axis=1, keepdims=True)


@functools.lru_cache(maxsize=16)
def envelope(gas: HadronGas) -> Envelope:
    hadrons, temperature = hadron_table().hadrons, gas.temperature
    lowest, span, weights = mass_bins(gas.widths)
    signs = np.broadcast_to([[1 if hadron.fermion else -1] for hadron in hadrons], lowest.shape)
    floor = np.where(span > 0, lowest // MASS_STEP * MASS_STEP, lowest)
    kinds, row = np.unique(signs * floor, return_inverse=True)
    mass, sign, row = np.abs(kinds), np.sign(kinds), row.reshape(lowest.shape)

    width = np.sqrt((mass + MAX_KINETIC_ENERGY * temperature) ** 2 - mass**2) / MOMENTUM_BINS
    p = width[:, None, None] * (np.arange(MOMENTUM_BINS)[:, None] + np.linspace(0, 1, 9))
    curve = p**2 / (np.exp(np.hypot(mass[:, None, None], p) / temperature) + sign[:, None, None])
    heights = 1.001 * curve.max(axis=2)  # the peak may lie between two of the points tried

    areas = weights * (heights.sum(axis=1) * width)[row]
    densities = [hadron.degeneracy for hadron in hadrons] * areas.sum(axis=1) / (2 * np.pi**2 * HBARC**3)
    return Envelope(
        species=alias_table(densities)[np.newaxis],
        masses=np.dstack([np.array([*map(alias_table, areas)]), lowest, span, signs, width[row], row]),
        bins=np.dstack([np.array([*map(alias_table, heights)]), heights]),
        density=float(densities.sum()),
    )
