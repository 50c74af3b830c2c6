"""A resonance's line shape and its partial widths follow from the hadron table.

    tan delta(m) = m Gamma(m) / (M^2 - m^2),     Gamma(m) = sum over channels of g rho(m)
    rho(m) = integral dm_a dm_b B_a(m_a) B_b(m_b) (p / m) F_L(p)^2

Here p is the products' momentum and F_L the Blatt-Weisskopf factor (Manley and Saleski, PRD 45, 4002 (1992)).
A pair forms the resonance with the Breit-Wigner function A(m) = 2 sin^2 delta / (pi Gamma). The density of its states,
the line shape, is B(m) = (d delta / dm) / pi (Weinhold, Friman and Noerenberg, PLB 433, 236 (1998)). Detailed balance
then makes its rate of decay Gamma A / B (Danielewicz and Pratt, PRC 53, 249 (1996)).
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.table import PHOTON, Channel, Hadron, hadron_table

BINS = 64
NARROW = 0.001  # GeV: a hadron of smaller width has its pole mass
# A line shape reaches this many widths from the pole, and no further than these distances [GeV]. Beyond them a
# Breit-Wigner form describes no data, and its lower tail would rule the thermal yield.
MAX_WIDTHS, MAX_BELOW, MAX_ABOVE = 8.0, 0.5, 1.0
MIN_STATES = 0.25  # B is at least this much of A: above the pole, a width that grows fast would turn it negative
INTERACTION_RADIUS = 1.0 / HBARC  # 1 fm, in 1/GeV
MAX_ANGULAR_MOMENTUM = 4
# F_L^2 = z^L / (c0 + c1 z + ... + z^L) with z = (p R)^2 (von Hippel and Quigg, PRD 5, 624 (1972)).
BARRIER_COEFFICIENTS = ((1,), (1, 1), (9, 3, 1), (225, 45, 6, 1), (11025, 1575, 135, 10, 1))

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class PartialWidth:
    daughters: tuple[int, ...]  # indices into the table, heaviest first; the photon's is the table's length
    angular_momentum: int
    threshold: float  # GeV
    coupling: float  # g [GeV]
    values: Reals  # GeV, at the edges of the parent's bins


@dataclass(frozen=True)
class LineShape:
    """A(m) and B(m) are constant within each bin. A narrow hadron has one bin, with both edges at its mass."""

    edges: Reals  # GeV
    weights: Reals  # the integral of B over each bin; they sum to 1
    formation: Reals  # and that of A
    channels: tuple[PartialWidth, ...] = ()

    @property
    def centres(self) -> Reals:
        return (self.edges[1:] + self.edges[:-1]) / 2


def breakup_momentum(mass: Any, m1: Any, m2: Any) -> Reals:
    """Return the momentum of two products in their parent's frame [GeV]; zero below the threshold."""
    above = np.maximum(mass**2 - (m1 + m2) ** 2, 0.0)
    return np.asarray(np.sqrt(above * np.abs(mass**2 - (m1 - m2) ** 2)) / (2 * mass))


def barrier(momentum: Reals, angular_momentum: int) -> Reals:
    """Return F_L(p)^2."""
    z = (momentum * INTERACTION_RADIUS) ** 2
    return np.asarray(z**angular_momentum / np.polyval(BARRIER_COEFFICIENTS[angular_momentum][::-1], z))


@functools.cache
def line_shape(index: int) -> LineShape:
    """Return the line shape of a hadron of the table, or of the photon, which comes after them."""
    table = hadron_table()
    if index == len(table.hadrons):
        return LineShape(np.zeros(2), np.ones(1), np.ones(1))
    hadron = table.hadrons[index]
    pole, width, edges = hadron.mass, hadron.width, np.full(2, hadron.mass)
    modes = [(channel, _daughters(channel)) for channel in hadron.channels_with_widths]
    if width >= NARROW:
        threshold = min(_threshold(daughters) for channel, daughters in modes if PHOTON not in channel.daughters)
        lowest = max(threshold, pole - min(MAX_WIDTHS * width, MAX_BELOW))
        edges = np.linspace(lowest, pole + min(MAX_WIDTHS * width, MAX_ABOVE), BINS + 1)
    channels = tuple(_partial_width(hadron, channel, daughters, edges) for channel, daughters in modes)
    if width < NARROW:
        return LineShape(edges, np.ones(1), np.ones(1), channels)

    total = np.sum([channel.values for channel in channels], axis=0)
    m = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(4) + 0.5) / 4
    inside = np.interp(m, edges, total)
    formation = (
        2 / np.pi * np.mean(m**2 * inside / ((m**2 - pole**2) ** 2 + (m * inside) ** 2), axis=1) * np.diff(edges)
    )
    weights = np.maximum(np.diff(np.arctan2(edges * total, pole**2 - edges**2)) / np.pi, MIN_STATES * formation)
    return LineShape(edges, weights / weights.sum(), formation, channels)


def _daughters(channel: Channel) -> tuple[int, ...]:
    table = hadron_table()
    return tuple(len(table.hadrons) if d == PHOTON else table.index_of(d) for d in channel.daughters)


def _threshold(daughters: tuple[int, ...]) -> float:
    """Return the least mass that can decay so. Three products are always made at their pole masses."""
    hadrons = hadron_table().hadrons
    if len(daughters) == 3:
        return sum(hadrons[d].mass for d in daughters if d < len(hadrons))
    return sum(float(line_shape(d).edges[0]) for d in daughters)


def _partial_width(parent: Hadron, channel: Channel, daughters: tuple[int, ...], edges: Reals) -> PartialWidth:
    threshold, near_pole = _threshold(daughters), parent.mass + parent.width * np.linspace(-0.5, 0.5, 5)
    masses, orbital = np.concatenate([edges, near_pole]), 0
    if len(daughters) == 3:  # the phase space grows as the energy released, squared; it is held above the pole
        rho = np.clip((masses - threshold) / (parent.mass - threshold), 0, 1) ** 2
    else:
        orbital = _lowest_angular_momentum(parent, channel)
        rho = _phase_space(masses, daughters[0], daughters[1], orbital)
    # A channel that only opens near the pole has its listed fraction in the mean over the peak.
    at_pole = max(rho[-3], rho[-5:].mean())
    coupling = channel.fraction * parent.width / at_pole if at_pole else 0.0
    return PartialWidth(daughters, orbital, threshold, coupling, coupling * rho[:-5])


def _phase_space(masses: Reals, a: int, b: int, orbital: int) -> Reals:
    """Return rho(m). Where both products are broad, four bins of each count as one."""
    merged = 4 if len(line_shape(a).weights) > 1 < len(line_shape(b).weights) else 1
    (m_a, w_a), (m_b, w_b) = _merged(a, merged), _merged(b, merged)
    p = breakup_momentum(masses[:, None, None], m_a[:, None], m_b)
    return np.asarray((p * barrier(p, orbital)) @ w_b @ w_a / masses)


@functools.cache
def _merged(index: int, bins: int) -> tuple[Reals, Reals]:
    shape = line_shape(index)
    weights = shape.weights.reshape(-1, bins) + 1e-30
    return np.average(shape.centres.reshape(-1, bins), axis=1, weights=weights), weights.sum(axis=1)


def _lowest_angular_momentum(parent: Hadron, channel: Channel) -> int:
    """Return the least L that spin and parity allow; 1 for a photon, whose lowest multipole is the dipole."""
    if PHOTON in channel.daughters:
        return 1
    table = hadron_table()
    a, b = (table.hadrons[table.index_of(d)] for d in channel.daughters)
    spin, spin_a, spin_b = ((h.degeneracy - 1) / 2 for h in (parent, a, b))
    lowest = math.ceil(max(0, spin - spin_a - spin_b, abs(spin_a - spin_b) - spin))
    parity = parent.parity * a.parity * b.parity * (-1 if a.baryon_number * b.baryon_number else 1)
    return min(lowest + ((-1) ** lowest == -parity), MAX_ANGULAR_MOMENTUM)
