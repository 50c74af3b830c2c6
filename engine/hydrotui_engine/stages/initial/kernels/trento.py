"""A `Collider` holds a TRENTo model's tables and scratch arrays on a device, and launches its kernels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import BlockedError
from hydrotui_engine.kernels.device import TILE, Device, DeviceArray
from hydrotui_engine.stages.initial.kernels import collisions, thickness
from hydrotui_engine.stages.initial.kernels.nuclei import CONFIGURATIONS, DEFORMED, DEUTERON, SPHERICAL
from hydrotui_engine.stages.initial.nuclei import Configurations, Deuteron, Nucleus
from hydrotui_engine.stages.initial.trento import Trento

# Candidates to a launch: few enough for a CPU's cache, or enough to fill a GPU.
_CPU_CANDIDATES, _GPU_CANDIDATES = 512, 8192
_SCRATCH_BYTES = 64 * 2**20
_CUDA_SCRATCH_BYTES = 512 * 2**20

_COLUMN_OF = {"b": collisions.B, "npart": collisions.NPART, "mult": collisions.MULT}
_COLUMN_OF |= {f"ecc{n}": collisions.ECC2 + n - 2 for n in range(2, 6)} | {"area": collisions.AREA}

Tickets = NDArray[np.uint32]  # for each candidate: two key words, and its number in that stream


class Collider:
    """A collider makes candidate events, up to `capacity` in a launch. One with npart = 0 was a miss.

    T_R is measured on a grid of the given step that covers the whole event.
    """

    def __init__(self, model: Trento, step: float, device: Device) -> None:
        self._model, self._step, self._device = model, step, device
        side = int(2 * model.half_size / (TILE * step)) + 1
        most = _CPU_CANDIDATES if device.backend == "cpu" else _GPU_CANDIDATES
        budget = _CUDA_SCRATCH_BYTES if device.backend == "cuda" else _SCRATCH_BYTES
        each = _tiles(side) * TILE * np.dtype(device.real).itemsize
        self.capacity = max(1, min(most, budget // each))
        self._side, self._blocks = side, device.tiles(self.capacity * _tiles(side))

        kinds, shapes, tables = zip(*map(_describe, model.nuclei), strict=True)
        self._kinds = device.upload([[*kinds[0], 0], [*kinds[1], len(tables[0])]])
        self._shapes, self._tables = device.upload(shapes), device.upload(np.concatenate(tables))
        projectile, target = (nucleus.radius for nucleus in model.nuclei)
        self._b_max = model.b_max
        self._projectile_share = projectile / (projectile + target) if projectile + target else 0.5

        slots, self._room = 2 * self.capacity, max(nucleus.mass_number for nucleus in model.nuclei)
        self._bodies = device.reals(3 * slots * self._room)
        self._nucleons = device.reals(3 * slots * self._room)
        self._tags = device.integers(slots * self._room)
        self._strips = device.integers(slots * (collisions.STRIPS + 1))
        self._boxes = device.reals(4 * slots)
        self._sums = device.reals(thickness.SUMS * side * self.capacity)
        self._events = device.reals(self.capacity, collisions.COLUMNS)
        self._count = 0

    def collide(self, tickets: Tickets, *, shape: bool, even_b: bool = False) -> dict[str, NDArray[np.float64]]:
        """Return the b, npart and mult of each candidate; with `shape`, also its eccentricities and area."""
        model, room, count = self._model, self._room, len(tickets)
        if not 0 < count <= self.capacity:
            raise ValueError(f"a launch takes 1 to {self.capacity} candidates, not {count}")
        tickets, self._count = np.ascontiguousarray(tickets), count
        placed = (self._nucleons, self._tags, self._strips)
        nuclei = (self._kinds, self._shapes, self._tables, self._bodies)
        impact = (int(even_b), self._b_max, self._projectile_share)
        collisions.place_nucleons(count, room, tickets, *impact, model.width, *nuclei, *placed, self._events)
        threads = room if self._device.lanes == 1 else 1
        physics = (model.width, model.opacity, model.k, int(model.p > 0), self._kinds)
        collisions.find_participants(count, room, threads, *physics, *placed, self._boxes, self._events)
        self._fill(self._side, self._step)
        thickness.integrate(count, self._side, self._step, int(shape), self._blocks, self._sums, self._events)
        events = self._events.to_numpy()[:count].astype(np.float64)
        if (events[:, collisions.PLACED :] != [nucleus.mass_number for nucleus in model.nuclei]).any():
            # Mesa's lavapipe silently ends a thread's loops after 65,535 turns in all.
            raise BlockedError(
                f"The {self._device.backend} driver cut short the placing of nucleons, as software drivers "
                'do with a large initial.min_distance. Set hydro.backend = "cpu".'
            )
        return {name: events[:, _COLUMN_OF[name]] for name in (_COLUMN_OF if shape else ("b", "npart", "mult"))}

    def nuclei(self) -> list[NDArray[np.floating[Any]]]:
        """Return the last launch's projectiles and targets in their own frames: (candidates, nucleons, 3) fm."""
        bodies = np.zeros((self._count, 2, self._room, 3), self._device.real)
        collisions.copy_start(self._bodies, bodies.reshape(-1))
        return [bodies[:, side, : nucleus.mass_number] for side, nucleus in enumerate(self._model.nuclei)]

    def half_points(self, step: float) -> int:
        """Return points to each side of the origin on a grid of this step that holds any event."""
        return math.ceil(self._model.half_size / step)

    def profile_capacity(self, step: float) -> int:
        """Return the most candidates of a launch that `draw` can follow."""
        fitting: int = self._blocks.shape[0] // _tiles(self._profile_side(step))
        return max(1, min(self.capacity, fitting))

    def draw(self, step: float, profiles: DeviceArray, first: int) -> None:
        """Write the last launch's T_R, each about its centroid, to `profiles` from event `first` on."""
        side = self._profile_side(step)
        if self._blocks.shape[0] < self._count * _tiles(side):
            self._blocks = self._device.tiles(self._count * _tiles(side))
        thickness.move_boxes(self._count, step, self.half_points(step), self._model.half_size, self._events)
        self._fill(side, step)
        thickness.copy_profiles(self._count, side, self._blocks, first, profiles)

    def _profile_side(self, step: float) -> int:
        return 2 * self.half_points(step) // TILE + 1

    def _fill(self, side: int, step: float) -> None:
        model, participants = self._model, (self._nucleons, self._strips, self._events)
        thickness.fill_blocks(self._count, side, step, model.width, model.p, *participants, self._blocks)


def _tiles(side: int) -> int:
    """Return the scratch that one event takes on side x side blocks: a block of rows for each nucleus."""
    return 2 * TILE * side**2


def _describe(nucleus: Nucleus) -> tuple[list[int], list[float], NDArray[np.floating[Any]]]:
    """Return a nucleus's row of `kinds` (less the last column), its row of `shapes`, and its table."""
    if isinstance(nucleus, Configurations):
        counts = [nucleus.mass_number, len(nucleus.positions)]
        return [CONFIGURATIONS, *counts], [0.0] * 6, nucleus.positions.ravel()
    if isinstance(nucleus, Deuteron):
        return [DEUTERON, nucleus.mass_number, 0], [0.0] * 6, nucleus.quantile_table()
    kind = DEFORMED if nucleus.beta2 or nucleus.beta4 else SPHERICAL
    shape = [nucleus.hard_core, nucleus.diffuseness, nucleus.longest_axis, *nucleus.surface().coef]
    return [kind, nucleus.mass_number, 0], shape, nucleus.quantile_table()
