"""A `Fluid` holds the hydro's arrays for a batch of events on the device, and advances them by one step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.kernels import dense_bins, eos_bins
from hydrotui_engine.kernels.device import TILE, Device, DeviceArray
from hydrotui_engine.kernels.tiles import GPU_RUN, as_stored, by_tile
from hydrotui_engine.stages.hydro.cost import require_room
from hydrotui_engine.stages.hydro.grid import Bounds, Boxes, eta_spread, lifetime_estimate
from hydrotui_engine.stages.hydro.kernels import active_cells, heun, loading, ordering, strips, sweeps
from hydrotui_engine.stages.hydro.kernels.scheme import (
    STRAY_DENSITY,
    STRAY_ENERGY,
    Coefficients,
    scheme_for,
    transport_coefficients,
)
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.states.fluid import DeviceFluid, Plateau

RUNAWAY_FACTOR = 10.0  # no sound event gets this much denser than its first peak
STRIP_ROWS, SHARED_STRIP_ROWS = 16, 8  # threads need more strips to share
MIN_SHARED_CELLS = 200_000  # a smaller batch is not worth waking threads for, nor compiling their kernel


@dataclass(frozen=True)
class Safeguards:
    """Safeguards keep real events stable and fast, but distort the dilute tail of an exact solution."""

    stress_cap: float = 1.0  # see stages/hydro/kernels/recovery.py
    stress_cap_energy: float = 0.03  # GeV/fm^3
    # The window follows matter above this, or above half the freeze-out energy density if that is less. Its
    # edge then lies where the cap damps the stresses.
    warm_energy: float = 0.06  # GeV/fm^3


class Fluid:
    """The fluid has four copies of its state: the present, the last step, the one before, and the predictor's result.

    Arrays are kept from one batch to the next and only ever grow, so memory is flat over any number of events.
    """

    present: DeviceArray
    _tally: DeviceArray

    def __init__(
        self,
        device: Device,
        hydro: HydroSettings,
        eos: EquationOfState | DenseEquationOfState,
        freezeout_temperature: float,
        safeguards: Safeguards = Safeguards(),
    ) -> None:
        """With baryons `eos` is one at finite density, and the fluid is hot above e(`freezeout_temperature`, n = 0)."""
        self.device, self.hydro, self.freezeout_temperature = device, hydro, freezeout_temperature
        self.scheme = scheme_for(hydro.dimensions, hydro.terms, device.lanes)
        if isinstance(eos, DenseEquationOfState):
            table, eos = dense_bins.by_energy_and_density(eos), eos.at_zero_density
        else:
            table = eos_bins.by_energy(eos)
        self.eos_table = device.upload(table)
        self.freezeout_energy = float(eos.energy_at_temperature(freezeout_temperature))
        self.level = self.freezeout_energy if hydro.baryons else freezeout_temperature  # of `Scheme.level`
        self.warm_energy = min(safeguards.warm_energy, self.freezeout_energy / 2)
        self.counters = device.integers(active_cells.COUNTERS)
        self._coefficients = device.upload(_coefficients(hydro, self.level, self.warm_energy, safeguards))
        self._lane_masks = device.tiles(1 << TILE)
        self._lane_masks.from_numpy((np.arange(1 << TILE)[:, None] >> np.arange(TILE) & 1).astype(device.real))
        self._room = self._flux_room = 0
        self.tau = hydro.tau0

    def _make_room(self, boxes: Boxes) -> None:
        if boxes.tiles <= self._room:
            return
        device, scheme, tiles = self.device, self.scheme, math.ceil(boxes.tiles / GPU_RUN) * GPU_RUN
        self._room = 0
        self.earlier = self.present = self._predicted = self.spare = self._tally = self.crossings = None
        require_room(boxes, device.backend, self.hydro.terms)
        self.earlier, self.present, self._predicted, self.spare = (
            device.tiles(tiles * len(scheme.variables)) for _ in range(4)
        )
        self._tally = device.tiles(tiles * scheme.tallies)
        self.listed, self._live = device.integers(tiles), device.integers(tiles)
        self.crossings = device.integers(tiles * TILE // scheme.lanes)  # scratch of the surface finder
        self._marks = device.integers(tiles, active_cells.MARKS)
        self._room = tiles

    def _cut_into_strips(self, boxes: Boxes) -> dict[str, int]:
        """Return the `strips.Strips` of these boxes, with room for their fluxes. One thread reuses the first's."""
        shared, dimensions = self.device.threads > 1 and boxes.cells >= MIN_SHARED_CELLS, self.scheme.dimensions
        rows = SHARED_STRIP_ROWS if shared else STRIP_ROWS
        count, block = math.ceil(boxes.shape[1] / rows), 1 + (1 + rows) * boxes.row
        self._work = self.device.integers(boxes.events * count * boxes.shape[2], 1 + dimensions, block)
        slots = block * (4 if dimensions == 3 else 2)
        room = slots * (boxes.events * count if shared else 1)
        if room > self._flux_room:
            self._flux_room, self._fluxes = room, self.device.tiles(room * self.scheme.equations)
        return {"rows": rows, "count": count, "slots": slots if shared else 0}

    def size_grids(self, start: DeviceFluid, freezeout_entropy: float) -> tuple[list[Bounds], list[float]]:
        """Return each event's bounds, and the energy density [GeV/fm^3] above which it has run away."""
        hydro, (events, planes, rows, _) = self.hydro, start.energy.shape
        on_device = self.device.reals(events, rows, loading.SURVEY)
        loading.survey(self.scheme, start.energy, on_device, self.eos_table, self.warm_energy)
        surveys = on_device.to_numpy().astype(float)

        def bounds(survey: NDArray[np.float64], plateau: Plateau) -> Bounds:
            if (warm := self._warm_cells(start, survey, plateau)) is None:
                return Bounds((0, 0, 0), (0, 0, 0)).with_room(0.0, 0.0, hydro)
            entropy = start.tau * hydro.step**2 * math.fsum(survey[:, loading.ENTROPY])
            lifetime = lifetime_estimate(entropy, freezeout_entropy)
            return warm.with_room(lifetime, eta_spread(start.tau, lifetime) if planes > 1 else 0.0, hydro)

        ceilings = [RUNAWAY_FACTOR * max(survey[:, loading.PEAK].max(), 1.0) for survey in surveys]
        return list(map(bounds, surveys, start.plateaus)), ceilings

    def _warm_cells(self, start: DeviceFluid, survey: NDArray[np.float64], plateau: Plateau) -> Bounds | None:
        """Return the bounds of an event's warm cells, if it has any. A plateau's have the room that it needs."""
        _, planes, rows, columns = start.energy.shape
        y = np.flatnonzero(survey[:, loading.LAST_WARM] >= 0) - rows // 2
        if not y.size:
            return None
        x = int(survey[:, loading.FIRST_WARM].min()), int(survey[:, loading.LAST_WARM].max())
        if self.hydro.dimensions == 2:
            z = 0, 0
        elif planes > 1:  # the box always has the plane of eta_s = 0
            first, last = int(survey[:, loading.FIRST_WARM_PLANE].min()), int(survey[:, loading.LAST_WARM_PLANE].max())
            z = min(first - planes // 2, 0), max(last - planes // 2, 0)
        else:
            reach = math.ceil(plateau.reach(survey[:, loading.PEAK].max() / self.warm_energy) / self.hydro.eta_step)
            z = -reach, reach
        return Bounds((x[0] - columns // 2, int(y[0]), z[0]), (x[1] - columns // 2, int(y[-1]), z[1]))

    def load(self, start: DeviceFluid, bounds: Sequence[Bounds], ceilings: Sequence[float]) -> None:
        """Start from this fluid. An event whose energy density passes its ceiling has run away."""
        self.boxes = boxes = Boxes.holding(bounds, self.scheme.dimensions)
        self._make_room(boxes)
        self._strips = self._cut_into_strips(boxes) if self.scheme.lanes == TILE else None
        self.layout = active_cells.Layout(
            boxes.guard, boxes.events, boxes.shape[2], boxes.plane, boxes.row, *boxes.first
        )
        status = np.zeros((boxes.events, active_cells.STATUS), dtype=int)
        status[:, : active_cells.HIGH + 3] = [(*b.low, *b.high) for b in bounds]
        status[:, [active_cells.CLEARANCE, active_cells.ETA_CLEARANCE]] = 1 << 20
        self.status, self._ceilings = self.device.upload(status), self.device.upload(ceilings)
        self._initial = self.device.reals(boxes.lines, 2)
        self._census = self.device.integers(boxes.events * boxes.shape[2], boxes.shape[1] + ordering.EXTRA_COLUMNS)
        plateau = np.array([each.factors(self.hydro.eta_step) for each in start.plateaus])
        planes = np.abs(boxes.first[2] + np.arange(boxes.shape[2]))
        self.counters.from_numpy(np.zeros(active_cells.COUNTERS, np.int32))
        profile = self.device.upload(plateau[:, np.minimum(planes, plateau.shape[1] - 1)])
        given, fields = loading.arrays_of(start)
        arrays = *self._states, self._tally, *self._window, self._initial, self.eos_table
        loading.load(self.scheme, given, *fields, profile, *arrays, self.layout, self.level)
        self.tau, self.window_updates = start.tau, 0
        self._past_steps = (self.hydro.time_step_at(self.tau),) * 2

    @property
    def _states(self) -> tuple[DeviceArray, ...]:
        return self.present, self.earlier, self._predicted, self.spare

    @property
    def _window(self) -> tuple[DeviceArray, ...]:
        return self.listed, self.counters, self._live, self._marks, self.status

    def follow(self) -> None:
        """Move the window to where the fireball is now. An event that has ended or failed is stepped no more."""
        self.window_updates += 1
        arrays = *self._states, self._tally, *self._window, self._ceilings, self.eos_table
        thresholds = self.warm_energy, self.level
        active_cells.follow(self.scheme, *arrays, self.layout, self.window_updates, *thresholds)
        if self._strips:
            strips.list_work(self.scheme, self._live, self._work, self.layout, self._strips)
        else:
            ordering.put_in_order(self.scheme, self.listed, self.counters, self._marks, self._census, self.layout)

    def step(self, dt: float) -> None:
        """Advance by dt [fm]. Afterwards `spare` holds the state of two steps ago."""
        self._sweep(self.present, self._predicted, heun.Times(self.tau, dt, 0, *self._past_steps))
        self._sweep(self._predicted, self.spare, heun.Times(self.tau + dt, dt, 1, *self._past_steps))
        self.earlier, self.present, self.spare = self.present, self.spare, self.earlier
        self.tau, self._past_steps = self.tau + dt, (dt, self._past_steps[0])

    def _sweep(self, state: DeviceArray, result: DeviceArray, times: heun.Times) -> None:
        arrays = state, result, self.present, self.earlier, self.spare, self._tally
        tables = self._live, self._lane_masks, self.eos_table, self._coefficients
        shared = self.scheme, *arrays, *tables, times._asdict(), self.layout
        if self._strips:
            sweep = strips.by_strips_in_threads if self._strips["slots"] else strips.by_strips
            sweep(*shared, self._strips, self._work, self._fluxes)
        else:
            sweeps.by_cells(*shared, self.listed, self.counters)

    def download(self, state: DeviceArray) -> NDArray[np.float64]:
        """Return a copy of one of the states, indexed [tile, variable, lane]."""
        return by_tile(state.to_numpy(), len(self.scheme.variables))

    def upload(self, state: DeviceArray, tiles: NDArray[np.float64]) -> None:
        """Overwrite one of the states with what `download` gave."""
        state.from_numpy(as_stored(tiles))

    def initial_sums(self) -> NDArray[np.float64]:
        """Return each event's sums of T^{tau tau} over the cells that started hot and cold."""
        return self._by_event(self._initial)

    def tallies(self) -> NDArray[np.float64]:
        """Return each event's tallies of `kernels/scheme.py`, and last its live cells over all window updates."""
        sums = self.device.reals(self.boxes.lines, self.scheme.tallies + 1)
        loading.sum_rows(self.scheme.tallies, self._tally, self._marks, sums, self.layout)
        return self._by_event(sums)

    def stray_state(self, cell: int) -> tuple[float, float]:
        """Return the e [GeV/fm^3] and n [1/fm^3] with which a stored cell went beyond the equation of state."""
        tallies = by_tile(self._tally.to_numpy(), self.scheme.tallies)[cell // TILE, :, cell % TILE]
        return float(tallies[STRAY_ENERGY]), float(tallies[STRAY_DENSITY])

    def _by_event(self, rows: DeviceArray) -> NDArray[np.float64]:
        """Sum each event's rows in order, so that the size of the box, which the batch sets, changes no bit."""
        values = rows.to_numpy().reshape(self.boxes.events, -1, rows.shape[1])
        return np.cumsum(values, axis=1, dtype=np.float64)[:, -1]


def _coefficients(
    hydro: HydroSettings, level: float, warm_energy: float, safeguards: Safeguards
) -> Coefficients[float]:
    return Coefficients(
        inverse_step=1 / hydro.step,
        inverse_eta_step=1 / hydro.eta_step,
        **transport_coefficients(hydro),
        stress_cap=safeguards.stress_cap,
        stress_cap_energy=safeguards.stress_cap_energy,
        warm_energy=warm_energy,
        freezeout_level=level,
    )
