"""A `Collider` holds a TRENTo model's tables and scratch arrays on a device, and launches its kernels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import BlockedError
from hydrotui_engine.kernels.device import TILE, Device, DeviceArray
from hydrotui_engine.stages.initial.kernels import collisions, constituents, longitudinal, thickness
from hydrotui_engine.stages.initial.kernels.nuclei import (
    CONFIGURATIONS,
    DEFORMED,
    DEUTERON,
    GENERAL,
    SHAPE_COLUMNS,
    SPHERICAL,
    WEIGHTED,
)
from hydrotui_engine.stages.initial.nuclei import Configurations, Deuteron, Nucleus
from hydrotui_engine.stages.initial.trento import COLLISION_REACH, Trento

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
        self._room = max(nucleus.mass_number for nucleus in model.nuclei)
        members = self._room * model.substructure.count if model.substructure else 0  # of a nucleus
        each = (_tiles(side) * TILE + 2 * 5 * members) * np.dtype(device.real).itemsize
        self.capacity = max(1, min(most, budget // each))
        self._side, self._blocks = side, device.tiles(self.capacity * _tiles(side))

        kinds, shapes, tables = zip(*map(_describe, model.nuclei), strict=True)
        self._kinds = device.upload([[*kinds[0], 0], [*kinds[1], len(tables[0])]])
        self._general = any(kind[0] == GENERAL for kind in kinds)
        self._shapes, self._tables = device.upload(shapes), device.upload(np.concatenate(tables))
        projectile, target = (nucleus.radius for nucleus in model.nuclei)
        self._b_max = model.b_max
        self._projectile_share = projectile / (projectile + target) if projectile + target else 0.5

        slots = 2 * self.capacity
        self._bodies = device.reals(3 * slots * self._room)
        self._nucleons = device.reals(3 * slots * self._room)
        self._tags = device.integers(slots * self._room)
        self._strips = device.integers(slots * (collisions.STRIPS + 1))
        # What T_A and T_B are summed from: the participants, or their constituents.
        self._offsets, self._deposits, self._deposit_strips = self._nucleons, self._nucleons, self._strips
        if model.substructure:
            self._offsets, self._deposits = device.reals(2 * slots * members), device.reals(3 * slots * members)
            self._deposit_strips = device.integers(slots * (collisions.STRIPS + 1))
        self._boxes = device.reals(4 * slots)
        self._sums = device.reals(thickness.SUMS * side * self.capacity)
        self._events = device.reals(self.capacity, collisions.COLUMNS)
        self._count = 0

    def collide(self, tickets: Tickets, *, shape: bool, even_b: bool = False) -> dict[str, NDArray[np.float64]]:
        """Return the b, npart and mult of each candidate; with `shape`, also its eccentricities and area.

        Where configurations have weights, a candidate's `weight` is the product of its two.
        """
        model, room, count = self._model, self._room, len(tickets)
        self._place(tickets, even_b=even_b)
        threads = room if self._device.lanes == 1 else 1
        placed, results = (self._nucleons, self._tags, self._strips), (self._boxes, self._events)
        physics = (model.opacity, model.k, int(model.p > 0), self._kinds)
        if nucleon := model.substructure:
            sizes = (nucleon.count, model.width, nucleon.width)
            deposits = (self._offsets, self._deposits, self._deposit_strips)
            constituents.find_deposits(count, room, threads, *sizes, *physics, *placed, *deposits, *results)
        else:
            collisions.find_participants(count, room, threads, model.width, *physics, *placed, *results)
        self._fill(self._side, self._step)
        thickness.integrate(count, self._side, self._step, int(shape), self._blocks, self._sums, self._events)
        events = self._events.to_numpy()[:count].astype(np.float64)
        if (events[:, collisions.PLACED :] != [nucleus.mass_number for nucleus in model.nuclei]).any():
            # Mesa's lavapipe silently ends a thread's loops after 65,535 turns in all.
            raise BlockedError(
                f"The {self._device.backend} driver cut short the placing of nucleons, as software drivers "
                'do with a large initial.min_distance. Set hydro.backend = "cpu".'
            )
        found = {name: events[:, _COLUMN_OF[name]] for name in (_COLUMN_OF if shape else ("b", "npart", "mult"))}
        if model.is_weighted:
            found["weight"] = events[:, collisions.WEIGHT] * events[:, collisions.WEIGHT + 1]
        return found

    def colliding_pairs(self, ticket: Tickets) -> NDArray[np.float64]:
        """Return a candidate's binary collisions as [pair, projectile or target, x or y] fm, in its profile's frame."""
        model, room = self._model, self._room
        self.collide(ticket, shape=False)
        thickness.move_boxes(1, self._step, 0, model.half_size, self._events)  # a grid of no points lies at the origin
        origin = self._events.to_numpy()[0, [collisions.LEFT, collisions.BOTTOM]]
        self._place(ticket, even_b=False)
        hits = np.zeros([nucleus.mass_number for nucleus in model.nuclei], np.int32)
        nucleon = model.substructure
        inside = (bool(nucleon), self._offsets, nucleon.count if nucleon else 1, model.deposit_width)
        reach = COLLISION_REACH * model.width
        collisions.mark_pairs(room, reach, model.opacity, self._nucleons, self._tags, *inside, hits)
        nucleons = np.zeros((2, room, 3), self._device.real)
        collisions.copy_start(self._nucleons, nucleons.reshape(-1))
        one, other = np.nonzero(hits)
        pairs = np.stack([nucleons[0, one, :2], nucleons[1, other, :2]], axis=1)
        return np.asarray(pairs - origin, dtype=np.float64)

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

    def draw_thicknesses(self, step: float, thicknesses: DeviceArray, first: int) -> NDArray[np.float64]:
        """Write the last launch's T_A and T_B in the frame of `draw`, and return the participants [candidate, side]."""
        model, count = self._model, self._count
        thickness.move_boxes(count, step, thicknesses.shape[2] // 2, model.half_size, self._events)
        deposits = self._deposits, self._deposit_strips, self._events
        longitudinal.sum_thicknesses(count, first, step, model.deposit_width, *deposits, thicknesses)
        strips = self._deposit_strips.to_numpy().reshape(-1, 2, collisions.STRIPS + 1)[:count]
        return np.asarray((strips[..., -1] - strips[..., 0]) / (model.substructure.count if model.substructure else 1))

    def _place(self, tickets: Tickets, *, even_b: bool) -> None:
        model, room, count = self._model, self._room, len(tickets)
        if not 0 < count <= self.capacity:
            raise ValueError(f"a launch takes 1 to {self.capacity} candidates, not {count}")
        tickets, self._count = np.ascontiguousarray(tickets), count
        placed = (self._nucleons, self._tags, self._strips)
        nuclei = (self._general, self._kinds, self._shapes, self._tables, self._bodies)
        impact = (int(even_b), self._b_max, self._projectile_share)
        collisions.place_nucleons(count, room, tickets, *impact, model.width, *nuclei, *placed, self._events)
        if nucleon := model.substructure:
            drawn = (nucleon.count, nucleon.sampling_radius)
            constituents.place_constituents(count, room, *drawn, self._kinds, self._tags, self._offsets)

    def _profile_side(self, step: float) -> int:
        return 2 * self.half_points(step) // TILE + 1

    def _fill(self, side: int, step: float) -> None:
        model, deposits = self._model, (self._deposits, self._deposit_strips, self._events)
        thickness.fill_blocks(self._count, side, step, model.deposit_width, model.p, model.q, *deposits, self._blocks)


def _tiles(side: int) -> int:
    """Return the scratch that one event takes on side x side blocks: a block of rows for each nucleus."""
    return 2 * TILE * side**2


def _describe(nucleus: Nucleus) -> tuple[list[int], list[float], NDArray[np.floating[Any]]]:
    """Return a nucleus's row of `kinds` (less the last column), its row of `shapes`, and its table."""
    if isinstance(nucleus, Configurations):
        counts = [nucleus.mass_number, len(nucleus.positions)]
        if nucleus.weights is not None:
            return [WEIGHTED, *counts], [0.0] * SHAPE_COLUMNS, np.append(nucleus.positions, nucleus.weights)
        return [CONFIGURATIONS, *counts], [0.0] * SHAPE_COLUMNS, nucleus.positions.ravel()
    if isinstance(nucleus, Deuteron):
        return [DEUTERON, nucleus.mass_number, 0], [0.0] * SHAPE_COLUMNS, nucleus.quantile_table()
    is_round = not (nucleus.beta2 or nucleus.beta3 or nucleus.beta4)
    kind = SPHERICAL if is_round else DEFORMED if nucleus.is_spheroid else GENERAL
    shape = [nucleus.hard_core, nucleus.diffuseness, nucleus.longest_axis, *nucleus.surface().coef]
    shape += [nucleus.octupole, nucleus.triaxial, nucleus.neutron_diffuseness, nucleus.proton_share]
    return [kind, nucleus.mass_number, 0], shape, nucleus.quantile_table()
