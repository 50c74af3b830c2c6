"""The first event of a batch is filmed as it cools: across the beam at eta_s = 0 and, in (3+1)D, along it."""

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.grid import EDGE_CLEARANCE, ETA_CLEARANCE_CELLS, Bounds
from hydrotui_engine.stages.hydro.kernels import slices
from hydrotui_engine.states.film import ACROSS, ALONG, PIXELS, POWERS, TEMPERATURE_STEP, Film, Frame, Viewer

_FRAMES_PER_HALF_WIDTH = 36  # a fireball lives for about 2/3 of the half width, so a film has some 25 frames
_MAX_FRAMES = 100
_HEADROOM = 1.5  # of a density's scale, over its first peak

Cells = NDArray[np.float64]


class FilmRecorder:
    """The recorder is called with the fluid after each step, and gives the viewer the film after each new frame."""

    def __init__(self, event: int, bounds: Bounds, viewer: Viewer) -> None:
        self._event, self._viewer = event, viewer
        self._reach = max(map(abs, (*bounds.low[:2], *bounds.high[:2])))  # cells
        self._planes = max(-bounds.low[2], bounds.high[2]) - ETA_CLEARANCE_CELLS
        self._row = (bounds.low[1] + bounds.high[1]) // 2  # of the slice along the beam
        self._film: Film | None = None
        self._tau = np.inf

    def __call__(self, fluid: Fluid) -> None:
        if self._film is None or fluid.tau < self._tau:  # the evolution has started, perhaps again on a larger grid
            self._film = self._begin(fluid)
        film, self._tau = self._film, fluid.tau
        too_soon = film.frames and fluid.tau < film.frames[-1].tau + film.half_width / _FRAMES_PER_HALF_WIDTH
        if film.finished or too_soon or len(film.frames) == _MAX_FRAMES:
            return
        steps = {"T": TEMPERATURE_STEP, **film.steps}
        cells = {name: self._slices(fluid, name) for name in steps}
        pictures = {
            name + plane: _pixels(self._resampled(fluid, film, plane, values) / step, POWERS[name])
            for name, step in steps.items()
            for plane, values in cells[name].items()
        }
        film.frames.append(Frame.of(fluid.tau, pictures.pop("T"), pictures))
        film.finished = bool(max(map(np.max, cells[fluid.scheme.level].values())) < fluid.level)
        self._viewer(film)

    def finish(self) -> None:
        """Mark the film as finished, since the evolution may end between two frames."""
        if self._film and not self._film.finished:
            self._film.finished = True
            self._viewer(self._film)

    def _begin(self, fluid: Fluid) -> Film:
        hydro, boxes = fluid.hydro, fluid.boxes
        self._buffers = [fluid.device.reals(rows, boxes.row, TILE) for rows in boxes.shape[1:]]
        densities = ("e", "n") if fluid.scheme.baryons else ()
        peaks = {name: max(map(np.max, self._slices(fluid, name).values())) for name in densities}
        return Film(
            event=self._event,
            half_width=max(self._reach * hydro.step - EDGE_CLEARANCE, EDGE_CLEARANCE),
            freezeout_temperature=fluid.freezeout_temperature,
            eta_reach=max(self._planes, 1) * hydro.eta_step if hydro.dimensions == 3 else None,
            steps={name: _HEADROOM * float(peak) / 255 ** POWERS[name] for name, peak in peaks.items() if peak > 0},
            freezeout_energy=fluid.level if fluid.scheme.baryons else None,
            frames=[],
        )

    def _slices(self, fluid: Fluid, name: str) -> dict[str, Cells]:
        """Return a variable in the first box, indexed [y, x] and [eta_s, x], by the ending of a picture's name."""
        boxes, scheme = fluid.boxes, fluid.scheme
        starts = {ACROSS: (-boxes.first[2] * boxes.plane, boxes.row)}
        if scheme.dimensions == 3:
            starts[ALONG] = ((self._row - boxes.first[1]) * boxes.row, boxes.plane)
        found = {}
        for (plane, (first, stride)), rows in zip(starts.items(), self._buffers, strict=False):
            variable = scheme.index(name), len(scheme.variables)
            slices.copy_rows(fluid.present, rows, boxes.guard + first, stride, *variable)
            found[plane] = np.nan_to_num(rows.to_numpy().astype(float), posinf=0.0).reshape(-1, boxes.shape[0])
        return found

    def _resampled(self, fluid: Fluid, film: Film, plane: str, cells: Cells) -> Cells:
        """Return the cells interpolated linearly to the middles of the pixels, with vacuum beyond the box."""

        def weights(axis: int, reach: float) -> Cells:
            middles = ((np.arange(PIXELS) + 0.5) / PIXELS * 2 - 1) * reach
            indices = fluid.boxes.first[axis] + np.arange(fluid.boxes.shape[axis])
            return np.asarray(np.maximum(1 - np.abs(middles[:, None] - indices), 0))

        across = film.half_width / fluid.hydro.step
        if plane == ALONG and film.eta_reach:
            return np.asarray(weights(0, across) @ cells.T @ weights(2, film.eta_reach / fluid.hydro.eta_step).T)
        return np.asarray(weights(1, across) @ cells @ weights(0, across).T)


def _pixels(steps: Cells, power: int) -> bytes:
    return np.asarray(np.rint(steps.clip(0) ** (1 / power)).clip(0, 255), dtype=np.uint8).tobytes()
