"""This source selects the TRENTo events of one centrality class. Importing it imports Taichi."""

import functools
import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.kernels.device import Device
from hydrotui_engine.seeds import Purpose, stream_keys
from hydrotui_engine.stages.initial import centrality
from hydrotui_engine.stages.initial.centrality import WHOLE_SAMPLE, CentralityClass
from hydrotui_engine.stages.initial.geometry import beta2
from hydrotui_engine.stages.initial.kernels.trento import Collider, Tickets
from hydrotui_engine.stages.initial.library import protons_of
from hydrotui_engine.stages.initial.nuclei import Configurations
from hydrotui_engine.stages.initial.nucleus_settings import Nuclei
from hydrotui_engine.stages.initial.settings import Collision, InitialSettings
from hydrotui_engine.stages.initial.trento import effective_share, trento_model
from hydrotui_engine.states.profiles import Profiles

# Events are selected and measured at this step, in widths of a nucleon or constituent, whatever the hydro's step is.
_MEASURING_STEP = 0.4
_ROLES = ("projectile", "target")
_SHAPE = ("area", "ecc2", "ecc3", "ecc4", "ecc5")
_STREAM_LENGTH = 2**32  # events


def minimum_bias(
    collider: Collider, count: int, *, shape: bool = True, stream: int = 0
) -> dict[str, NDArray[np.float64]]:
    """Return the first `count` collisions of the fixed minimum-bias stream, as `Collider.collide` gives them.

    Its impact parameters are spread evenly, which makes percentiles steadier than independent draws would.
    """
    key = stream_keys(0, [stream], Purpose.MINIMUM_BIAS)
    batches: list[dict[str, NDArray[np.float64]]] = []
    found = 0
    while found < count:
        numbers = len(batches) * collider.capacity + np.arange(collider.capacity)
        candidates = collider.collide(_tickets(key, numbers), shape=shape, even_b=True)
        candidates["candidate"] = numbers.astype(np.float64)
        collided = candidates["npart"] > 0
        batches.append({name: column[collided] for name, column in candidates.items()})
        found += int(collided.sum())
    return {name: np.concatenate([batch[name] for batch in batches])[:count] for name in batches[0]}


class TrentoSource:
    """Event k is the first candidate of the stream (seed, k) that collides and falls in the class."""

    def __init__(
        self, collision: Collision, initial: InitialSettings, step: float, device: Device, nuclei: Nuclei = None
    ) -> None:
        self._collision, self._step, self._device = collision, step, device
        self._model = trento_model(collision, initial, nuclei)
        self._collider = Collider(self._model, _MEASURING_STEP * self._model.deposit_width, device)
        self._sample_events = initial.minimum_bias or centrality.sample_events(effective_share(self._model.nuclei))
        self._stream = initial.stream or 0

    def profiles(self, seed: int, indices: Sequence[int]) -> Profiles:
        half = self._collider.half_points(self._step)
        values = self._device.reals(len(indices), 2 * half + 1, 2 * half + 1)
        tickets, size = self._select(seed, indices), self._collider.profile_capacity(self._step)
        properties = []
        for first in range(0, len(tickets), size):
            properties += self._measure(tickets[first : first + size])
            self._collider.draw(self._step, values, first)
        return Profiles(values, self._step, -half * self._step, -half * self._step, "entropy", properties)

    def thicknesses(self, seed: int, indices: Sequence[int]) -> tuple[Profiles, NDArray[np.float64]]:
        """Return profiles whose two planes are the weighted T_A and T_B, and the participants [event, side]."""
        half = math.ceil(self._model.participants_half_size / self._step)
        values = self._device.reals(len(indices), 2, 2 * half + 1, 2 * half + 1)
        tickets, size = self._select(seed, indices), self._collider.capacity
        properties, participants = [], []
        for first in range(0, len(tickets), size):
            properties += self._measure(tickets[first : first + size])
            participants.append(self._collider.draw_thicknesses(self._step, values, first))
        corner = -half * self._step
        return Profiles(values, self._step, corner, corner, "entropy", properties), np.concatenate(participants)

    def properties(self, seed: int, indices: Sequence[int]) -> list[dict[str, float]]:
        tickets, size = self._select(seed, indices), self._collider.capacity
        return [row for first in range(0, len(tickets), size) for row in self._measure(tickets[first:][:size])]

    def binary_collisions(self, seed: int, index: int) -> NDArray[np.float64]:
        return np.asarray(self._collider.colliding_pairs(self._select(seed, [index])).mean(axis=1))

    def participants(self, seed: int, index: int) -> tuple[int, int]:
        pairs = self._collider.colliding_pairs(self._select(seed, [index]))
        return len(np.unique(pairs[:, 0], axis=0)), len(np.unique(pairs[:, 1], axis=0))

    def mean_mult(self) -> float:
        mult, _, weights = self._sample
        held = self._class.holds(mult)
        return float(np.average(mult[held], weights=None if weights is None else weights[held]))

    def describe(self) -> dict[str, Any]:
        described = {"model": "trento", **self._model.identity()}
        for role, nucleus in zip(_ROLES, self._model.nuclei, strict=True):
            origin = nucleus.provenance() if isinstance(nucleus, Configurations) else {}
            name = getattr(self._collision, role)
            described[role] = {"name": name, **nucleus.identity(), "protons": protons_of(name, nucleus), **origin}
        if self._class != WHOLE_SAMPLE:
            mult, candidates, weights = self._sample
            described["minimum_bias_groups"] = centrality.group_counts(mult, candidates, self._class, weights)
        return described | {
            "centrality": list(self._collision.centrality),
            "mult_edges": [e if math.isfinite(e) else None for e in (self._class.lower, self._class.upper)],
            "minimum_bias_events": self._sample_events,
        }

    def population(self, *, shape: bool = True) -> dict[str, NDArray[np.float64]]:
        """Return the minimum-bias sample that places the classes, by column."""
        columns = ["mult", "candidate", *(["weight"] if self._model.is_weighted else []), *(_SHAPE if shape else ())]
        # Devices round differently. Each has its own sample, so that a warm cache selects as a cold one does.
        identity = self._model.identity() | {"device": asdict(self._device)}
        if shape or self._sample_events != centrality.SAMPLE_EVENTS:
            identity |= {"columns": columns, "stream": self._stream, "events": self._sample_events}

        def make() -> NDArray[np.float64]:
            sample = minimum_bias(self._collider, self._sample_events, shape=shape, stream=self._stream)
            return np.stack([sample[name] for name in columns])

        rows = centrality.cached_sample(identity, make, (len(columns), self._sample_events))
        return dict(zip(columns, rows, strict=True))

    @functools.cached_property
    def _sample(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64] | None]:
        """The mult, the candidate's number and the weight, if any, of each minimum-bias collision."""
        sample = self.population(shape=bool(self._stream))  # a calibration, which has streams, reads the shapes later
        return sample["mult"], sample["candidate"], sample.get("weight")

    @functools.cached_property
    def _class(self) -> CentralityClass:
        if self._collision.centrality == (0, 100):
            return WHOLE_SAMPLE
        mult, _, weights = self._sample
        return centrality.centrality_class(mult, self._collision.centrality, weights)

    def _select(self, seed: int, indices: Sequence[int]) -> Tickets:
        """Return the ticket of each event. How many candidates are tried at once changes only the time taken."""
        places = [self._stream * _STREAM_LENGTH + int(index) for index in indices]
        tickets = _tickets(stream_keys(seed, places, Purpose.INITIAL_STATE), np.zeros(1, dtype=int))
        lower, upper = self._collision.centrality
        # A CPU pays for each candidate tried beyond the chosen one; a GPU pays for each launch.
        worthwhile = math.ceil((50 if self._device.backend == "cpu" else 1000) / (upper - lower))
        capacity, pending = self._collider.capacity, np.arange(len(tickets))
        while pending.size:
            now, later = pending[:capacity], pending[capacity:]
            tries = min(worthwhile, capacity // len(now))
            trial = np.repeat(tickets[now], tries, axis=0)
            trial[:, 2] += np.tile(np.arange(tries, dtype=np.uint32), len(now))
            candidates = self._collider.collide(trial, shape=False)
            fits = ((candidates["npart"] > 0) & self._class.holds(candidates["mult"])).reshape(-1, tries)
            found = fits.any(axis=1)
            tickets[now, 2] += np.where(found, fits.argmax(axis=1), tries).astype(np.uint32)
            pending = np.concatenate([now[~found], later])
        return tickets

    def _measure(self, tickets: Tickets) -> list[dict[str, float]]:
        columns = self._collider.collide(tickets, shape=True)
        nuclei = zip(_ROLES, self._collider.nuclei(), strict=True)
        deformed = {f"beta2_{role}": beta2(positions) for role, positions in nuclei if positions.shape[1] > 1}
        if len(deformed) == 2:
            columns["beta2"] = np.mean(list(deformed.values()), axis=0)
        columns |= deformed
        return [dict(zip(columns, row, strict=True)) for row in np.stack(list(columns.values()), 1).tolist()]


def _tickets(keys: NDArray[np.uint32], numbers: NDArray[np.integer[Any]]) -> Tickets:
    """Return tickets from keys (n, 2) and candidates' numbers (n,); either may be a single one."""
    return np.stack(np.broadcast_arrays(keys[:, 0], keys[:, 1], numbers.astype(np.uint32)), axis=1)
