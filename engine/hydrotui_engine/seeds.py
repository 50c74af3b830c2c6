"""The key of a random stream follows from the study's seed, the event's index and the stream's purpose."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Purpose(IntEnum):
    """A purpose tells an event's random streams apart. Stored results depend on these numbers: never change one."""

    INITIAL_STATE = 1
    MINIMUM_BIAS = 2
    HADRONS = 3


def stream_keys(seed: int, indices: Sequence[int], purpose: Purpose) -> NDArray[np.uint32]:
    """Return two key words for each event, shape (events, 2)."""
    keys = [np.random.SeedSequence(seed, spawn_key=(int(purpose), int(i))).generate_state(2) for i in indices]
    return np.array(keys, dtype=np.uint32).reshape(-1, 2)
