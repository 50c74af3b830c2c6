"""This module flattens the decay channels into arrays. Species are indices into the table, with the photon last."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.hadrons.table import PHOTON, hadron_table


@dataclass(frozen=True)
class DecayTable:
    pdg_ids: NDArray[np.int32]
    masses: NDArray[np.float64]  # GeV
    first_channel: NDArray[np.int64]  # of each species, and last the number of channels
    channels: NDArray[np.float64]  # (fraction summed up to this channel, largest three-body weight [GeV^2])
    daughters: NDArray[np.int64]  # three to a channel, lightest first; -1 for none
    generations: int  # calls of the kernel after which every hadron is stable


def _largest_weight(mass: float, m1: float, m2: float, m3: float) -> float:
    """Return the maximum of q1 q2, the density of three-body phase space in the mass of the pair (2, 3)."""

    def breakup(m: NDArray[np.float64] | float, a: NDArray[np.float64] | float, b: float) -> NDArray[np.float64]:
        return np.asarray(np.sqrt(np.maximum((m**2 - (a + b) ** 2) * (m**2 - (a - b) ** 2), 0)) / (2 * m))

    pair = np.linspace(m2 + m3, mass - m1, 65)[1:]
    return 1.01 * float(np.max(breakup(mass, pair, m1) * breakup(pair, m2, m3)))


@functools.cache
def decay_table() -> DecayTable:
    table = hadron_table()
    masses = [hadron.mass for hadron in table.hadrons] + [0.0]
    first, channels, daughters = [0], [], []
    generations = [0] * len(masses)
    for index, hadron in enumerate(table.hadrons):
        summed = 0.0
        for channel in hadron.channels:
            products = [len(masses) - 1 if d == PHOTON else table.index_of(d) for d in channel.daughters]
            products.sort(key=masses.__getitem__)
            summed = 2.0 if channel is hadron.channels[-1] else summed + channel.fraction  # no gap from rounding
            weight = _largest_weight(hadron.mass, *(masses[p] for p in products)) if len(products) == 3 else 0.0
            channels.append((summed, weight))
            daughters.append([*products, -1][:3])
            appended = max(generations[p] for p in products[:-1])
            generations[index] = max(generations[index], 1 + appended, generations[products[-1]])
        first.append(len(channels))
    return DecayTable(
        pdg_ids=np.array([hadron.pdg_id for hadron in table.hadrons] + [PHOTON], dtype=np.int32),
        masses=np.array(masses),
        first_channel=np.array([*first, len(channels)]),
        channels=np.array(channels),
        daughters=np.array(daughters),
        generations=max(generations),
    )
