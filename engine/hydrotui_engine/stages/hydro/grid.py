"""Each event has a grid sized to it, and a batch stores those grids in equal boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.states.fluid import SHARP_EDGE_SPREAD

TILE = 8  # as in kernels/device.py, which cannot be imported without Taichi
GAP, ETA_GAP = 6, 3  # cells of vacuum between boxes: more than the window's margins

EDGE_CLEARANCE = 1.5  # fm: hot matter any nearer the transverse edge restarts the event on a larger grid
ETA_CLEARANCE_CELLS = 2

# Hot matter spreads by up to about this share of the fireball's lifetime, beyond the warm matter at tau0.
SPREAD = 0.6


def lifetime_estimate(entropy: float, freezeout_entropy_density: float) -> float:
    """Return tau [fm] at which dS/d(eta_s) fills a cylinder of radius tau; within 20% of the lifetime, O+O to Pb+Pb."""
    return float((entropy / (math.pi * freezeout_entropy_density)) ** (1 / 3))


def eta_spread(tau: float, lifetime: float) -> float:
    """Return how far in eta_s matter spreads from tau [fm] on. Light would go ln(1 + lifetime / tau) in a lifetime."""
    return min(math.log(1 + lifetime / tau), SHARP_EDGE_SPREAD)


@dataclass(frozen=True)
class Bounds:
    """Bounds are the first and last cell of an event along x, y and eta_s, counted from the middle of its profile."""

    low: tuple[int, int, int]
    high: tuple[int, int, int]

    def with_room(self, lifetime: float, eta_room: float, hydro: HydroSettings) -> "Bounds":
        """Return the bounds of an event whose warm cells start within these, and spread by `eta_room` in eta_s."""
        room = math.ceil((SPREAD * lifetime + EDGE_CLEARANCE) / hydro.step) + 1
        planes = math.ceil(eta_room / hydro.eta_step) + ETA_CLEARANCE_CELLS if hydro.dimensions == 3 else 0
        return self._grown((room, room, planes))

    def widened(self, across: bool, along: bool) -> "Bounds":
        """Return bounds that are a third larger in the directions named."""
        grow = [
            math.ceil((high - low) / 6) + 1 if wanted else 0
            for low, high, wanted in zip(self.low, self.high, (across, across, along), strict=True)
        ]
        return self._grown(grow)

    def _grown(self, grow: Sequence[int]) -> "Bounds":
        (x, y, z), (xx, yy, zz) = self.low, self.high
        return Bounds((x - grow[0], y - grow[1], z - grow[2]), (xx + grow[0], yy + grow[1], zz + grow[2]))


@dataclass(frozen=True)
class Boxes:
    """Boxes store a batch. They are equal, lie one after another, and hold any of its events with a gap to spare."""

    events: int
    first: tuple[int, int, int]  # indices of a box's first cell; x is a multiple of TILE in every batch
    shape: tuple[int, int, int]  # cells along x, y and eta_s

    @classmethod
    def holding(cls, bounds: Sequence[Bounds], dimensions: int) -> Self:
        low = [min(b.low[axis] for b in bounds) for axis in range(3)]
        high = [max(b.high[axis] for b in bounds) for axis in range(3)]
        # One cell before the first is there for its face.
        x0, y0, z0 = (low[0] - 1) // TILE * TILE, low[1] - 1, low[2] - 1 if dimensions == 3 else 0
        nx = math.ceil((high[0] + GAP - x0) / TILE) * TILE
        return cls(len(bounds), (x0, y0, z0), (nx, high[1] + GAP - y0, high[2] + ETA_GAP - z0 if z0 else 1))

    @property
    def row(self) -> int:
        """This many tiles lie between one y and the next."""
        return self.shape[0] // TILE

    @property
    def plane(self) -> int:
        """This many tiles lie between one eta_s and the next."""
        return self.row * self.shape[1]

    @property
    def lines(self) -> int:
        """All boxes together have this many rows along x."""
        return self.events * self.shape[2] * self.shape[1]

    @property
    def guard(self) -> int:
        """This many tiles of vacuum lie before the first box and after the last, for stencils to reach into."""
        return (ETA_GAP * self.plane if self.shape[2] > 1 else 0) + GAP * self.row

    @property
    def tiles(self) -> int:
        return 2 * self.guard + self.lines * self.row

    @property
    def cells(self) -> int:
        return self.tiles * TILE
