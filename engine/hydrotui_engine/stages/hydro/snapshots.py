"""The whole grid is copied to the host here, for checks and for snapshots. A study never copies it."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hydrotui_engine.kernels.device import TILE, DeviceArray
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.states.fluid import Snapshot


def coordinates(fluid: Fluid) -> list[NDArray[np.float64]]:
    """x, y [fm] from the middle of the profile, and eta_s, of the cells of a box, each indexed [eta_s, y, x]."""
    boxes, hydro = fluid.boxes, fluid.hydro
    steps = (hydro.step, hydro.step, hydro.eta_step)
    x, y, eta = ((first + np.arange(n)) * h for first, n, h in zip(boxes.first, boxes.shape, steps, strict=True))
    return list(np.meshgrid(eta, y, x, indexing="ij"))[::-1]


def _boxes(fluid: Fluid, stored: NDArray[np.float64]) -> NDArray[np.float64]:
    """A view of the boxes in a state's array, indexed [tile, variable, lane]."""
    guard, tiles = fluid.boxes.guard, fluid.boxes.tiles
    return stored.reshape(-1, len(fluid.scheme.variables), TILE)[guard : tiles - guard]


def read_cells(fluid: Fluid) -> dict[str, NDArray[np.float64]]:
    """Each variable of the scheme at the present time, indexed [event, eta_s, y, x]."""
    boxes, shape = _boxes(fluid, fluid.present.to_numpy()), (fluid.boxes.events, *fluid.boxes.shape[::-1])
    return {name: boxes[:, i].reshape(shape).astype(float) for i, name in enumerate(fluid.scheme.variables)}


def write_cells(fluid: Fluid, state: DeviceArray, values: Mapping[str, ArrayLike], where: ArrayLike) -> None:
    """Set the variables named, in the cells chosen, of one of the fluid's states. Others are ignored."""
    stored, shape = state.to_numpy(), (fluid.boxes.events, *fluid.boxes.shape[::-1])
    boxes = _boxes(fluid, stored)
    for i, name in enumerate(fluid.scheme.variables):
        if name in values:
            boxes[:, i] = np.where(where, values[name], boxes[:, i].reshape(shape)).reshape(-1, TILE)
    state.from_numpy(stored)


class SnapshotRecorder:
    """It is called with the fluid after each step, and copies it when one of the `times` [fm] has been reached."""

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
            self.snapshots += [Snapshot(fluid.tau, *axes, cells["e"], cells["T"], velocity)] * due
