"""Where each element has a gas of its own, trials come from the envelope of the next higher of some temperatures.

With K the kinetic energy, M the top of a bin of the line shape and a = sqrt(2 M),

    p^2 dp = sqrt(K) sqrt(K + 2 m) (K + m) dK <= sqrt(K) (a + K / 2a) (K + M) dK,

which times exp(-K / T) is a sum of three gamma distributions. Chemical potentials only weight the families.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.gas import Array
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.stages.particlization.envelope import mass_bins
from hydrotui_engine.stages.particlization.local_gas import families

HOTTEST, COOLING, TEMPERATURES = 0.25, 1.06, 48  # the envelopes are at HOTTEST / COOLING^k [GeV]


class LocalEnvelope(NamedTuple):
    """The columns of these tables are named in `kernels.local_sampling`."""

    families: Array  # B, Q, S, the least mass [GeV], and the range of rows in `states`
    states: Array  # the bins of all line shapes, by family: the species, the lowest mass and the span [GeV]
    densities: Array  # by temperature and family, where mu is the family's least mass [1/fm^3]
    cumulative: Array  # by temperature and state: the share of its family up to and with this state


@functools.cache
def local_envelope(widths: bool) -> LocalEnvelope:
    (charges, family), (lowest, span, shares) = families(), mass_bins(widths)
    narrow = span[:, 0] == 0
    shares = np.where(narrow[:, None], np.arange(span.shape[1]) == 0, shares)
    species = np.broadcast_to(np.arange(len(family))[:, None], span.shape)
    degeneracies = np.array([[hadron.degeneracy] for hadron in hadron_table().hadrons])
    temperature = HOTTEST / COOLING ** np.arange(TEMPERATURES)[:, None]
    rows, states, densities, cumulative, first = [], [], [], [], 0
    for index, own_charges in enumerate(charges):
        own = (family[species] == index) & (shares > 0)
        least, top = lowest[own].min(), lowest[own] + span[own]
        a = np.sqrt(2 * top)
        terms = {1.5: a * top, 2.5: a + top / (2 * a), 3.5: 1 / (2 * a)}  # the factors of K^(shape - 1)
        areas = np.sum([factor * math.gamma(shape) * temperature**shape for shape, factor in terms.items()], axis=0)
        areas *= (degeneracies * shares)[own] * np.exp((least - lowest[own]) / temperature)
        rows.append([*own_charges, least, first, first := first + len(top)])
        states.append(np.column_stack([species[own], lowest[own], span[own]]))
        densities.append(areas.sum(axis=1) / (2 * np.pi**2 * HBARC**3))
        cumulative.append(areas.cumsum(axis=1) / areas.sum(axis=1, keepdims=True))
    return LocalEnvelope(np.array(rows), np.vstack(states), np.column_stack(densities), np.hstack(cumulative))
