"""Massless partons leave each point of the profile in all transverse directions, and are then matched to a fluid.

With I = tau e at tau -> 0 and n = (1, cos phi, sin phi),

    T^{mu nu}(tau, x) = (1 / tau) integral dphi / (2 pi) n^mu n^nu I(x - tau n).

The partons have y = eta_s, so each stays in its plane of eta_s, and the formula holds in (3+1)D too.
"""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.errors import InputError
from hydrotui_engine.kernels import eos_bins
from hydrotui_engine.kernels.baryon_room import BaryonRoom, shortfalls
from hydrotui_engine.kernels.device import Device, DeviceArray
from hydrotui_engine.stages.preequilibrium.kernels import streaming
from hydrotui_engine.stages.preequilibrium.plateau import fit_plateaus
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import MOTION, DeviceFluid
from hydrotui_engine.states.profiles import Profiles

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

NODES = np.arange(-2, 4)  # I is interpolated by the polynomial through these neighbours, along x and along y
ANGLES_PER_CELL = 32  # of the ring's length
NEGLIGIBLE_DENSITY = 0.05  # 1/fm^3, of baryons: about the most that matter too cold for the hydro can hold


def ring_weights(radius: float) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the points [k, (x, y)] of one quadrant, and their weights [k, moment] in means over a ring.

    Lengths are in cells. The mean of a moment times the interpolated I is a fixed sum over the grid's points, so the
    angles cost nothing in the kernel. Each moment of I is kept up to the fifth, and with them the energy.
    """
    angles = 4 * math.ceil(ANGLES_PER_CELL * math.pi / 2 * max(radius, 1.0))
    phi = 2 * math.pi * (np.arange(angles) + 0.5) / angles
    moments = np.stack([np.ones(angles), np.cos(phi), np.sin(phi), np.cos(2 * phi), np.sin(2 * phi)], axis=-1)
    (x, along_x), (y, along_y) = _lagrange(radius * np.cos(phi)), _lagrange(radius * np.sin(phi))
    shares = along_x[:, :, None, None] * along_y[:, None, :, None] * moments[:, None, None, :] / angles
    points = np.stack(np.broadcast_arrays(x[:, :, None], y[:, None, :]), axis=-1)
    in_quadrant = (points >= 0).all(axis=-1)
    offsets, places = np.unique(points[in_quadrant], axis=0, return_inverse=True)
    weights = np.zeros((len(offsets), moments.shape[1]))
    np.add.at(weights, places.ravel(), shares[in_quadrant])
    return offsets, weights * 0.5 ** np.sum(offsets == 0, axis=1, keepdims=True)  # on an axis, a point is its mirror


def _lagrange(positions: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the grid's points about each position, and their weights in the interpolation."""
    below = np.floor(positions)[:, None]
    others = [NODES[node != NODES] for node in NODES]
    weights = [
        np.prod((positions[:, None] - below - rest) / (node - rest), axis=1)
        for node, rest in zip(NODES, others, strict=True)
    ]
    return below.astype(np.intp) + NODES, np.stack(weights, axis=1)


class FreeStreaming:
    """The profile is tau e over the norm. The fluid's grid holds all that it reaches, so no energy is lost."""

    def __init__(self, physics: "Physics", device: Device) -> None:
        self._physics, self._device, self._tau = physics, device, physics.preequilibrium.end(physics)
        offsets, weights = ring_weights(self._tau / physics.hydro.step)
        self._ring, self._reach = (device.upload(offsets), device.upload(weights)), int(offsets.max())
        self._eos = device.upload(eos_bins.by_energy(load_eos(physics.hydro.eos)))
        self._shape: tuple[int, ...] = ()
        self._arrays: tuple[DeviceArray, ...] = ()

    def run(self, profiles: Profiles, batch: Batch) -> DeviceFluid:
        if profiles.quantity != "tau_energy":
            raise InputError(
                f"Free streaming starts from tau e at tau -> 0, and this profile is an {profiles.quantity} density. "
                'Give tau e in GeV/fm^2, with the quantity "tau_energy", or set preequilibrium.model = "none".'
            )
        device, (events, *axis, rows, columns) = self._device, profiles.values.shape
        planes, factor = math.prod(axis), self._physics.norm / self._tau
        ends, row_sums = device.integers(events, planes, rows, 2), device.reals(events, planes, rows)
        streaming.survey(profiles.values, ends, row_sums, factor)
        framed, energy, motion = self._arrays_for(ends.to_numpy(), rows // 2, columns // 2)
        *_, height, width = energy.shape
        box = streaming.Box(rows // 2 - height // 2, columns // 2 - width // 2, height, width, self._reach)
        streaming.frame(profiles.values, ends, framed, factor, box)
        streaming.stream(device.lanes, framed, ends, *self._ring, self._eos, energy, motion, box)
        plateaus = fit_plateaus(self._physics, self._tau, row_sums, batch)
        middle = profiles.x_first + columns // 2 * profiles.step, profiles.y_first + rows // 2 * profiles.step
        baryons = None if profiles.baryon_density is None else self._baryons(profiles, ends, box, batch)
        return DeviceFluid(self._tau, energy, plateaus, middle, motion, baryons)

    def _baryons(self, profiles: Profiles, ends: DeviceArray, box: streaming.Box, batch: Batch) -> DeviceArray:
        """Return the density of the baryons in the fluid that has just been matched.

        At the edge the partons are beamed, and leave too little energy in their rest frame for massive baryons.
        """
        tau_n: DeviceArray = profiles.baryon_density
        (framed, energy, motion), given = self._arrays, tau_n.to_numpy()
        if (given < 0).any():
            raise InputError('Free streaming carries no negative baryon density. Set preequilibrium.model = "none".')
        batch.record("failure", map(self._too_dense, profiles.values.to_numpy(), given))
        baryons = self._device.reals(*energy.shape)
        streaming.frame(tau_n, ends, framed, 1 / self._tau, box)
        streaming.stream_baryons(framed, *self._ring, energy, motion, baryons, box)
        wanted = given.reshape(len(given), -1).sum(axis=1, dtype=float) / self._tau
        held = self._room.fit(baryons, energy, wanted, motion)
        remedy = 'Shorten preequilibrium.time, or set preequilibrium.model = "none".'
        batch.record("failure", shortfalls(held.tolist(), wanted.tolist(), remedy))
        return baryons

    def _too_dense(self, values: NDArray[np.float64], tau_n: NDArray[np.float64]) -> str | None:
        """Return the failure of a profile that is beyond the equation of state before it streams."""
        eos, factor = load_dense_eos(self._physics.hydro.eos), self._physics.norm / self._tau
        counts = tau_n > NEGLIGIBLE_DENSITY * self._tau
        e, n = factor * values[counts].astype(float), tau_n[counts] / self._tau
        excess = n - eos.max_density(e)
        if not (excess > 0).any():
            return None
        worst = excess.argmax()
        return (
            f"The initial net baryon density is beyond the equation of state: n = {n[worst]:.4g} /fm^3 at "
            f"e = {e[worst]:.4g} GeV/fm^3. Give the baryons more energy, or spread them wider."
        )

    @functools.cached_property
    def _room(self) -> BaryonRoom:
        return BaryonRoom(self._physics.hydro.eos, self._device)

    def _arrays_for(self, ends: NDArray[np.int32], middle_row: int, middle_column: int) -> tuple[DeviceArray, ...]:
        """Return arrays of zeros about the profiles' middle, which hold all that they reach.

        Their size changes no value. The last batch's are kept if they will do, since new ones cost more than streaming.
        """
        events, planes, rows = np.nonzero(ends[..., 1] >= 0)
        distances = rows - middle_row, ends[events, planes, rows] - middle_column
        sides = [2 * (int(np.abs(each).max(initial=0)) + self._reach) + 1 for each in distances]
        if self._shape[:2] == ends.shape[:2]:
            sides = list(map(max, sides, self._shape[2:]))
        if (shape := (*ends.shape[:2], *sides)) == self._shape:
            for array in self._arrays:
                array.fill(0.0)
        else:
            reals, self._arrays = self._device.reals, ()
            frames = math.prod(shape[:2]) * math.prod(side + 2 * self._reach for side in sides) + self._device.lanes
            self._arrays, self._shape = (reals(frames), reals(*shape), reals(*shape, len(MOTION))), shape
        return self._arrays
