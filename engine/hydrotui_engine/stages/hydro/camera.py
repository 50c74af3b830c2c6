"""Films the first event of a batch. It only reads the fluid, one plane at a time."""

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.kernels.device import TILE, DeviceArray
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.grid import EDGE_CLEARANCE, Bounds
from hydrotui_engine.stages.hydro.kernels import picture
from hydrotui_engine.states.film import PIXELS, TEMPERATURE_STEP, Film, Frame, Viewer

_FRAMES_PER_HALF_WIDTH = 36  # a fireball lives for about 2/3 of the half width, so a film has some 25 frames
_MAX_FRAMES = 100


class Camera:
    """To be called with the fluid after each step."""

    def __init__(self, event: int, bounds: Bounds, viewer: Viewer) -> None:
        self._event, self._viewer = event, viewer
        self._reach = max(map(abs, (*bounds.low[:2], *bounds.high[:2])))  # cells
        self._film: Film | None = None
        self._tau = np.inf

    def __call__(self, fluid: Fluid) -> None:
        if self._film is None or fluid.tau < self._tau:  # the evolution has started, perhaps again on a larger grid
            half_width = max(self._reach * fluid.hydro.step - EDGE_CLEARANCE, EDGE_CLEARANCE)
            self._film = Film(
                event=self._event, half_width=half_width, freezeout_temperature=fluid.freezeout_temperature, frames=[]
            )
            self._plane = fluid.device.reals(fluid.boxes.plane, TILE)
        film, self._tau = self._film, fluid.tau
        too_soon = film.frames and fluid.tau < film.frames[-1].tau + film.half_width / _FRAMES_PER_HALF_WIDTH
        if film.finished or too_soon or len(film.frames) == _MAX_FRAMES:
            return
        cells = np.nan_to_num(_midrapidity_temperatures(fluid, self._plane), posinf=0.0)
        pixels = np.rint(_resampled(cells, fluid, film.half_width) / TEMPERATURE_STEP).clip(0, 255)
        film.frames.append(Frame.of(fluid.tau, pixels.astype(np.uint8).tobytes()))
        film.finished = bool(cells.max() < fluid.freezeout_temperature)
        self._viewer(film)

    def finish(self) -> None:
        """The evolution may end between two frames."""
        if self._film and not self._film.finished:
            self._film.finished = True
            self._viewer(self._film)


def _midrapidity_temperatures(fluid: Fluid, plane: DeviceArray) -> NDArray[np.float64]:
    """T [GeV] in the first box at eta_s = 0, indexed [y, x]. It passes through `plane`."""
    boxes, scheme = fluid.boxes, fluid.scheme
    first_tile = boxes.guard - boxes.first[2] * boxes.plane
    picture.copy_plane(fluid.present, plane, first_tile, scheme.index("T"), len(scheme.variables))
    return np.asarray(plane.to_numpy(), dtype=float).reshape(boxes.shape[1], boxes.shape[0])


def _resampled(cells: NDArray[np.float64], fluid: Fluid, half_width: float) -> NDArray[np.float64]:
    """Interpolated linearly to the middles of the pixels, with vacuum beyond the box."""
    middles = ((np.arange(PIXELS) + 0.5) / PIXELS * 2 - 1) * half_width / fluid.hydro.step
    along_x, along_y = (
        np.maximum(1 - np.abs(middles[:, None] - first - np.arange(count)), 0)
        for first, count in zip(fluid.boxes.first[:2], fluid.boxes.shape[:2], strict=True)
    )
    return np.asarray(along_y @ cells @ along_x.T)
