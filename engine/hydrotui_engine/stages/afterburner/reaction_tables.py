"""The line shapes and the possible reactions are flattened here into the arrays that the cascade's kernels read."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.hadrons.line_shapes import BINS, PartialWidth, line_shape
from hydrotui_engine.hadrons.table import Hadron, hadron_table

MILLIBARN = 0.1  # fm^2

# Columns of `species`. A narrow hadron has BIN_WIDTH = 0. QUARK_FACTOR is its factor in the additive quark model.
LOWEST, BIN_WIDTH, POLE, BARYON, STRANGENESS, CHARGE, QUARK_FACTOR, FIRST_CHANNEL = range(8)
# Columns of `shapes[species, bin]`. At the bin's lower edge: the integral of B, and Gamma. Within it: A, and A / B.
CUMULATIVE, WIDTH, BREIT_WIGNER, DELAY = range(4)
# Columns of `channels`: three daughters, the last -1 for none; L; the least mass; and Gamma_c at each edge.
DAUGHTERS, ORBITAL, THRESHOLD, PARTIAL_WIDTHS = 0, 3, 4, 5
# Columns of `formations`, where sigma = STRENGTH A(m) F_L(p)^2 / (p m) [fm^2]. From CEILINGS on, by bins of m,
# comes a bound on the sum of STRENGTH A(m) over all resonances of the row's pair. The last bin has no upper edge.
RESONANCE, FORMATION_ORBITAL, STRENGTH, LIGHTEST, CEILINGS = range(5)
CEILING_BINS, CEILING_STEP = 60, 0.05  # GeV
# Columns of `pairs`: the two hadrons, the sum of their least masses, and the weights summed up to this pair.
FIRST, SECOND, PAIR_THRESHOLD, SUMMED_WEIGHT = range(4)

# A sector is all pairs of one baryon number, strangeness and charge. The products of annihilation have sectors of
# their own, numbered as if their baryon number were ANNIHILATION.
MAX_BARYON, MAX_STRANGENESS, MAX_CHARGE, ANNIHILATION = 2, 6, 4, 3
SECTORS = (2 * MAX_BARYON + 2) * (2 * MAX_STRANGENESS + 1) * (2 * MAX_CHARGE + 1)
NEW_STRANGE_PAIR = 0.15  # its weight in an annihilation (Vandermeulen, Z. Phys. C 37, 563 (1988))


class ReactionTables(NamedTuple):
    """These are arrays, on the host or on the device. Each `first_...` gives where a group of rows begins."""

    species: Any
    shapes: Any
    channels: Any
    first_formation: Any  # of the pair a * len(species) + b
    formations: Any
    first_pair: Any  # of a sector
    pairs: Any


def sector(baryon: Any, strangeness: Any, charge: Any) -> Any:
    """Return the number of a sector."""
    by_flavour = (baryon + MAX_BARYON) * (2 * MAX_STRANGENESS + 1) + strangeness + MAX_STRANGENESS
    return by_flavour * (2 * MAX_CHARGE + 1) + charge + MAX_CHARGE


def quark_factor(hadron: Hadron) -> float:
    """Return f in the additive quark model, sigma = 40 mb f_a f_b (Bass et al., Prog. Part. Nucl. Phys. 41, 255)."""
    quarks = 3 if hadron.baryon_number else 2
    hidden = {221: 1, 331: 1}.get(hadron.pdg_id, 2 * (abs(hadron.pdg_id) // 10 % 1000 == 33))  # eta, eta'; s sbar
    return quarks / 3 * (1 - 0.4 * (abs(hadron.strangeness) + hidden) / quarks)


def quark_model(factors: Any) -> tuple[Any, Any]:
    """Return the elastic and the inelastic cross section [mb] of two hadrons, from the product of their factors."""
    total = 40.0 * factors
    elastic = 0.039 * total * total**0.5
    return elastic, total - elastic


@functools.cache
def reaction_tables(*, reversible_only: bool = False) -> ReactionTables:
    """Return the tables. `reversible_only` leaves out annihilation, and decays into three bodies or a photon."""
    hadrons, count = hadron_table().hadrons, len(decay_table().pdg_ids)
    species, shapes = np.zeros((count + 1, FIRST_CHANNEL + 1)), np.zeros((count, BINS + 1, DELAY + 1))
    channels: list[list[float]] = []
    formations: list[tuple[int, float, int, int, float]] = []
    for index, hadron in enumerate(hadrons):
        shape, step = line_shape(index), float(np.diff(line_shape(index).edges)[0])
        charges = hadron.baryon_number, hadron.strangeness, hadron.charge
        species[index] = shape.edges[0], step, hadron.mass, *charges, quark_factor(hadron), len(channels)
        shapes[index, 1:, CUMULATIVE] = np.cumsum(shape.weights)
        shapes[index, :-1, BREIT_WIGNER] = shape.formation / step if step else 0.0
        shapes[index, :-1, DELAY] = shape.formation / np.maximum(shape.weights, 1e-30)
        for channel in shape.channels:
            reversible = step > 0 and len(channel.daughters) == 2 and len(hadrons) not in channel.daughters
            if reversible or not reversible_only:
                widths = np.resize(channel.values, BINS + 1)
                shapes[index, :, WIDTH] += widths
                channels.append([*(*channel.daughters, -1)[:3], channel.angular_momentum, channel.threshold, *widths])
            if reversible:
                a, b = channel.daughters
                row = shape.edges[0], index, channel.angular_momentum, _strength(hadron, channel)
                formations += [(pair, *row) for pair in {a * (count + 1) + b, b * (count + 1) + a}]
    species[len(hadrons) :, FIRST_CHANNEL] = len(channels)
    pair, *columns = np.array(sorted(formations)).T
    first_formation = np.searchsorted(pair, np.arange((count + 1) ** 2 + 1))
    lightest, resonance, orbital, strength = columns
    _, first_rows, own_pair = np.unique(pair, return_index=True, return_inverse=True)
    ceilings = np.add.reduceat(strength[:, None] * _peaks(species, shapes)[resonance.astype(int)], first_rows)
    by_pair = np.column_stack([resonance, orbital, strength, lightest, ceilings[own_pair]])
    return ReactionTables(species, shapes, np.array(channels), first_formation, by_pair, *_pairs(reversible_only))


def _peaks(species: NDArray[np.float64], shapes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each hadron's largest A(m) in the bins of the ceilings, which are widened by 1 MeV against rounding."""
    edges = species[:-1, [LOWEST]] + species[:-1, [BIN_WIDTH]] * np.arange(BINS + 1)
    lower = CEILING_STEP * np.arange(CEILING_BINS)
    upper = np.append(lower[1:], np.inf)
    overlaps = (edges[:, :-1, None] < upper + 0.001) & (edges[:, 1:, None] > lower - 0.001)
    return np.asarray((overlaps * shapes[:, :-1, [BREIT_WIGNER]]).max(axis=1))


def _strength(resonance: Hadron, channel: PartialWidth) -> float:
    """Return the constant part of sigma = g_R / (g_a g_b) (1 + delta_ab) (2 pi^2 / p^2) Gamma_ab(m) A(m)."""
    a, b = (hadron_table().hadrons[d] for d in channel.daughters)
    spins = resonance.degeneracy / (a.degeneracy * b.degeneracy)
    return spins * (2 if a is b else 1) * 2 * np.pi**2 * channel.coupling * HBARC**2


def _pairs(reversible_only: bool) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the pairs that the continuum and an annihilation can end in, by sector and then by threshold."""
    hadrons = hadron_table().hadrons
    c, d = np.triu_indices(len(hadrons))
    traits = [
        (h.baryon_number, h.strangeness, h.charge, h.degeneracy, quark_factor(h), line_shape(i).edges[0])
        for i, h in enumerate(hadrons)
    ]
    baryon, strangeness, charge, degeneracy, factor, lowest = np.array(traits).T
    charges, threshold = (strangeness[c] + strangeness[d], charge[c] + charge[d]), lowest[c] + lowest[d]
    states = degeneracy[c] * degeneracy[d] / np.where(c == d, 2, 1)
    strange_quarks = np.rint((1 - 1.5 * factor) * 5)  # of a meson, from its factor
    new_pairs = (strange_quarks[c] + strange_quarks[d] - np.abs(charges[0])) / 2

    continuum = sector(baryon[c] + baryon[d], *charges), states * quark_model(factor[c] * factor[d])[1]
    annihilation = sector(ANNIHILATION, *charges), states * NEW_STRANGE_PAIR**new_pairs
    rows = np.concatenate(
        [
            np.column_stack([c, d, threshold, weight, number])[allowed]
            for (number, weight), allowed in (
                (continuum, baryon[c] * baryon[d] >= 0),
                (annihilation, (baryon[c] == 0) & (baryon[d] == 0) & (not reversible_only)),
            )
        ]
    )
    rows = rows[np.lexsort((rows[:, PAIR_THRESHOLD], rows[:, -1]))]
    first = np.searchsorted(rows[:, -1], np.arange(SECTORS + 1))
    for weights in np.split(rows[:, SUMMED_WEIGHT], first):
        weights[:] = np.cumsum(weights)
    return first, rows[:, :-1]
