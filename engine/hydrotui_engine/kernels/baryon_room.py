"""A model's baryons are moved along the beam until no cell has more than its energy can carry."""

import math
from collections.abc import Sequence

import numpy as np
import taichi as ti
from numpy.typing import NDArray

from hydrotui_engine.eos.load import load_dense_eos
from hydrotui_engine.kernels.device import Device, DeviceArray
from hydrotui_engine.kernels.lanes import Array, Template, parallel_on_gpu

# Of the equation of state's greatest density, which matter nears as it cools. The first serves unless it cannot hold
# an event's baryons, as when the hydro starts far too early.
FILLINGS = (0.5, 0.6, 0.7, 0.8)
TOLERANCE = 1e-5  # of a column's or an event's baryon number
_LOWEST, _HIGHEST, _POINTS = 1e-6, 1e4, 512  # GeV/fm^3: the table of n/e is even in ln e
_POINTS_PER_LOG = (_POINTS - 1) / math.log(_HIGHEST / _LOWEST)
_ROUNDS = 12
_MAX_FACTOR = 3.0  # in one round: a column that is nearly full must not fill the far tail of its baryons


@ti.func
def _room(table: Template, e):
    """Return the equation of state's greatest baryon density [1/fm^3] at this energy density."""
    place = ti.log(ti.max(e / _LOWEST, 1.0)) * _POINTS_PER_LOG
    below = ti.min(int(place), _POINTS - 2)
    return ti.max(e, 0.0) * ti.math.mix(table[below], table[below + 1], ti.min(place - below, 1.0))


@ti.func
def _gamma(moving: Template, motion: Template, event, k, row, column):
    gamma = 1.0
    if ti.static(moving):
        gamma = ti.sqrt(1.0 + motion[event, k, row, column, 0] ** 2 + motion[event, k, row, column, 1] ** 2)
    return gamma


@ti.kernel
def _fill_columns(
    moving: Template,
    energy: Array,
    motion: Array,
    baryons: Array,
    gains: Array,
    table: Array,
    sums: Array,
    energy_unit: float,
    room_unit: float,
):
    """Replace each n by min(factor n, room), with the factor at which its column gains `gains[event]`, if it can.

    An event whose gain is zero is left as it is.
    """
    parallel_on_gpu()
    for event, row, column in ti.ndrange(sums.shape[0], sums.shape[1], sums.shape[2]):
        wanted, factor, held = 0.0, gains[event], 0.0
        for k in range(baryons.shape[1]):
            if baryons[event, k, row, column] > 0.0:
                wanted += factor * _gamma(moving, motion, event, k, row, column) * baryons[event, k, row, column]
        if wanted > 0.0:
            for _ in range(_ROUNDS):
                full, free = 0.0, 0.0
                for k in range(baryons.shape[1]):
                    n = baryons[event, k, row, column]
                    if n > 0.0:
                        room = room_unit * _room(table, energy_unit * energy[event, k, row, column])
                        gamma = _gamma(moving, motion, event, k, row, column)
                        if factor * n < room:
                            free += gamma * n
                        else:
                            full += gamma * room
                if full + factor * free > (1.0 - 0.1 * TOLERANCE) * wanted or factor == _MAX_FACTOR:
                    break
                factor = (wanted - full) / free if wanted - full < _MAX_FACTOR * free else _MAX_FACTOR
            for k in range(baryons.shape[1]):
                if baryons[event, k, row, column] > 0.0:
                    room = room_unit * _room(table, energy_unit * energy[event, k, row, column])
                    baryons[event, k, row, column] = ti.min(factor * baryons[event, k, row, column], room)
                    held += _gamma(moving, motion, event, k, row, column) * baryons[event, k, row, column]
            sums[event, row, column] = held


class BaryonRoom:
    """What a whole column has no room for is shared among the event's other columns, in proportion to their baryons."""

    def __init__(self, eos: str, device: Device) -> None:
        e = np.geomspace(_LOWEST, _HIGHEST, _POINTS)
        self._table, self._device = device.upload(load_dense_eos(eos).max_density(e) / e), device

    def fit(
        self,
        baryons: DeviceArray,
        energy: DeviceArray,
        wanted: NDArray[np.float64],
        motion: DeviceArray | None = None,
        units: tuple[float, float] = (1.0, 1.0),
    ) -> NDArray[np.float64]:
        """Change `baryons[event, plane, y, x]` so that each event's sum of n u^tau is the one `wanted`; return those.

        `energy` and `baryons` times their `units` are e [GeV/fm^3] and n [1/fm^3].
        """
        events, _, rows, columns = baryons.shape
        sums, gains = self._device.reals(events, rows, columns), np.ones(events)
        fields = energy, energy if motion is None else motion, baryons
        for filling in np.repeat(FILLINGS, _ROUNDS).tolist():
            tables = self._device.upload(gains), self._table
            _fill_columns(motion is not None, *fields, *tables, sums, units[0], filling / units[1])
            held = np.array([math.fsum(each.sum(axis=1, dtype=float)) for each in sums.to_numpy()])
            is_off = (np.abs(held - wanted) > TOLERANCE * wanted) & (held > 0)
            if not is_off.any():
                break
            gains = np.divide(wanted, held, out=np.zeros(events), where=is_off)
        return held


def shortfalls(held: Sequence[float], wanted: Sequence[float], remedy: str) -> list[str | None]:
    """Return the failure of each event whose energy cannot carry its baryons."""
    return [
        f"The initial energy can carry only {has / needs:.1%} of the baryons within the equation of state. {remedy}"
        if has < 0.999 * needs
        else None
        for has, needs in zip(held, wanted, strict=True)
    ]
