"""The fluid is copied to the host here, for checks, snapshots and the medium."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.kernels.device import TILE, DeviceArray
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.states.fluid import MOTION, Snapshot, orthogonal_to, unpack_motion
from hydrotui_engine.states.medium import MediumFrame, MediumGrid

MEDIUM_TAU_STEP = 0.1  # fm: JETSCAPE has room for 500 frames
MEDIUM_LEAST_ENERGY = 0.01  # GeV/fm^3: thinner matter, at T < 0.1 GeV, is left out of the medium


def coordinates(fluid: Fluid) -> list[NDArray[np.float64]]:
    """Return x, y [fm] from the middle of the profile, and eta_s, of the cells of a box, each indexed [eta_s, y, x]."""
    boxes, hydro = fluid.boxes, fluid.hydro
    steps = (hydro.step, hydro.step, hydro.eta_step)
    x, y, eta = ((first + np.arange(n)) * h for first, n, h in zip(boxes.first, boxes.shape, steps, strict=True))
    return list(np.meshgrid(eta, y, x, indexing="ij"))[::-1]


def _boxes(fluid: Fluid, stored: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a view of the boxes in a state's array, indexed [tile, variable, lane]."""
    guard, tiles = fluid.boxes.guard, fluid.boxes.tiles
    return stored[guard : tiles - guard]


def read_cells(fluid: Fluid, state: DeviceArray | None = None) -> dict[str, NDArray[np.float64]]:
    """Return each variable of one of the fluid's states, by default the present, indexed [event, eta_s, y, x]."""
    stored = fluid.download(fluid.present if state is None else state)
    boxes, shape = _boxes(fluid, stored), (fluid.boxes.events, *fluid.boxes.shape[::-1])
    return {name: boxes[:, i].reshape(shape).astype(float) for i, name in enumerate(fluid.scheme.variables)}


def write_cells(fluid: Fluid, state: DeviceArray, values: Mapping[str, ArrayLike], where: ArrayLike) -> None:
    """Set the variables named, in the cells chosen, of one of the fluid's states. Others are ignored."""
    stored, shape = fluid.download(state), (fluid.boxes.events, *fluid.boxes.shape[::-1])
    boxes = _boxes(fluid, stored)
    for i, name in enumerate(fluid.scheme.variables):
        if name in values:
            boxes[:, i] = np.where(where, values[name], boxes[:, i].reshape(shape)).reshape(-1, TILE)
    fluid.upload(state, stored)


class SnapshotRecorder:
    """The recorder is called with the fluid after each step, and copies it on reaching each of the `times` [fm]."""

    def __init__(self, times: Iterable[float], middle: tuple[float, float]) -> None:
        self._times, self._middle, self._tau = sorted(times), middle, np.inf
        self.snapshots: list[Snapshot] = []

    def __call__(self, fluid: Fluid) -> None:
        if fluid.tau <= self._tau:  # the evolution has started, perhaps again on a larger grid
            self.snapshots.clear()
        self._tau = fluid.tau
        if due := sum(time <= fluid.tau + 1e-9 for time in self._times) - len(self.snapshots):
            cells, (x, y, eta_s) = {name: each[0] for name, each in read_cells(fluid).items()}, coordinates(fluid)
            flow = [cells.get(name, np.zeros_like(x)) for name in ("ux", "uy", "uz")]
            velocity = np.stack([np.sqrt(1 + np.square(flow).sum(axis=0)), *flow], axis=-1)
            axes = x[0, 0] + self._middle[0], y[0, :, 0] + self._middle[1], eta_s[:, 0, 0]
            current = np.stack([cells.get(name, np.zeros_like(x)) for name in ("qx", "qy", "qz")], axis=-1)
            baryons = cells.get("n"), cells.get("mu"), orthogonal_to(velocity, current) if "qx" in cells else None
            self.snapshots += [Snapshot(fluid.tau, *axes, cells["e"], cells["T"], velocity, *baryons)] * due


class MediumRecorder:
    """The recorder is called with the fluid after each step, and interpolates the first event to regular times.

    It calls `begin` with the grid, and what that returns with each frame, from `tau0` [fm] until no cell is hot.
    An evolution that starts again on a larger grid begins anew. The grid's centre is the middle of the profile.
    """

    def __init__(self, tau0: float, begin: Callable[[MediumGrid], Callable[[MediumFrame], None]]) -> None:
        self._tau0, self._begin, self._tau = tau0, begin, np.inf

    def __call__(self, fluid: Fluid) -> None:
        if fluid.tau <= self._tau:
            first, hydro = np.array(fluid.boxes.first), fluid.hydro
            reach = np.maximum(-first, first + fluid.boxes.shape - 1).tolist()
            grid = MediumGrid(
                self._tau0, MEDIUM_TAU_STEP, hydro.step, max(reach[:2]), hydro.eta_step, reach[2], hydro.baryons
            )
            self._write = self._begin(grid)
            self._tau, self._number, self._hot = self._tau0, 0, True
        while self._hot and (tau := self._tau0 + self._number * MEDIUM_TAU_STEP) <= fluid.tau:
            frame = self._frame(fluid, (tau - self._tau) / (fluid.tau - self._tau))
            self._write(frame)
            self._number += 1
            levels = frame.energy_density if fluid.hydro.baryons else frame.temperature
            self._hot = bool((levels >= fluid.level).any())
        self._tau = fluid.tau

    def _frame(self, fluid: Fluid, share: float) -> MediumFrame:
        """Return the fluid after this share of the last step."""
        before, after = read_cells(fluid, fluid.earlier), read_cells(fluid)
        energy = (1 - share) * before["e"][0] + share * after["e"][0]
        held = np.nonzero(energy > MEDIUM_LEAST_ENERGY)
        energy, motion = energy[held], np.zeros((len(held[0]), len(MOTION)))
        for column, name in enumerate(MOTION):
            if name in after:
                motion[:, column] = (1 - share) * before[name][0][held] + share * after[name][0][held]
        if fluid.hydro.baryons:
            thermal = _dense(fluid.hydro.eos, energy, (1 - share) * before["n"][0][held] + share * after["n"][0][held])
        else:
            thermal = _neutral(fluid.hydro.eos, energy)
        cells = np.column_stack(held[::-1]) + fluid.boxes.first
        return MediumFrame(self._number, cells, energy, *thermal, **unpack_motion(motion))


def _neutral(name: str, e: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Return P, T, cs^2, s, n and mu_B of matter without net baryons."""
    eos = load_eos(name)
    pressure, temperature = eos.pressure(e), eos.temperature(e)
    sound = (eos.pressure(1.01 * e) - eos.pressure(0.99 * e)) / (0.02 * e)
    return [pressure, temperature, sound, (e + pressure) / temperature, 0 * e, 0 * e]


def _dense(name: str, e: NDArray[np.float64], n: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Return P, T, cs^2, s, n and mu_B. A cold cell beyond the equation of state is at its edge, as in the hydro."""
    eos = load_dense_eos(name)
    inside = np.clip(n, -eos.max_density(e), eos.max_density(e))
    matter = eos.state(e, inside)
    return [matter.pressure, matter.temperature, matter.cs2, eos.entropy(e, inside), n, matter.mu_b]
