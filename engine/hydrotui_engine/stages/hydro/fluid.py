"""The fluid of a batch of events on the device, and one step of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.kernels import eos_bins
from hydrotui_engine.kernels.device import TILE, Device, DeviceArray
from hydrotui_engine.stages.hydro.grid import Bounds, Boxes
from hydrotui_engine.stages.hydro.kernels import active_cells, heun, loading, ordering
from hydrotui_engine.stages.hydro.kernels.scheme import Coefficients, scheme_for
from hydrotui_engine.stages.hydro.memory import require_room
from hydrotui_engine.stages.hydro.settings import Bulk, HydroSettings
from hydrotui_engine.stages.hydro.time_steps import time_step
from hydrotui_engine.states.fluid import DeviceFluid


@dataclass(frozen=True)
class Safeguards:
    """What keeps real events stable and fast, and distorts the dilute tail of an exact solution."""

    stress_cap: float = 1.0  # see stages/hydro/kernels/recovery.py
    stress_cap_energy: float = 0.03  # GeV/fm^3
    # The window follows matter above this, or above half the freeze-out energy density if that is less. Its
    # edge then lies where the cap damps the stresses.
    warm_energy: float = 0.06  # GeV/fm^3


class Fluid:
    """Four copies of the state: the present, the last step, the one before that, and the predictor's result.

    Arrays are kept from one batch to the next and only ever grow, so memory is flat over any number of events.
    """

    present: DeviceArray

    def __init__(
        self,
        device: Device,
        hydro: HydroSettings,
        eos: EquationOfState,
        freezeout_temperature: float,
        safeguards: Safeguards = Safeguards(),
    ) -> None:
        self.device, self.hydro, self.freezeout_temperature = device, hydro, freezeout_temperature
        self.scheme = scheme_for(hydro.dimensions, hydro.bulk is not None, hydro.second_order == "dnmr", device.lanes)
        self.warm_energy = min(safeguards.warm_energy, float(eos.energy_at_temperature(freezeout_temperature)) / 2)
        self.eos_table = device.upload(eos_bins.by_energy(eos))
        self.counters = device.integers(active_cells.COUNTERS)
        self._coefficients = device.upload(_coefficients(hydro, freezeout_temperature, safeguards))
        self._lane_masks = device.tiles(1 << TILE)
        self._lane_masks.from_numpy((np.arange(1 << TILE)[:, None] >> np.arange(TILE) & 1).astype(device.real))
        self._room = self._flux_room = 0
        self.tau = hydro.tau0

    def _make_room(self, boxes: Boxes) -> None:
        if boxes.tiles <= self._room:
            return
        device, scheme, tiles = self.device, self.scheme, boxes.tiles
        self._room = 0
        self.earlier = self.present = self._predicted = self.spare = self._tally = self.crossings = None
        require_room(boxes, device.backend)
        self.earlier, self.present, self._predicted, self.spare = (
            device.tiles(tiles * len(scheme.variables)) for _ in range(4)
        )
        self._tally = device.tiles(tiles * heun.TALLIES)
        self.listed, self._live = device.integers(tiles), device.integers(tiles)
        self.crossings = device.integers(tiles * TILE // scheme.lanes)  # scratch of the surface finder
        self._marks = device.integers(tiles, active_cells.MARKS)
        self._room = tiles

    def _make_room_for_fluxes(self, boxes: Boxes) -> None:
        """For all tiles, or with whole-tile lanes for a ring that reaches back past the farthest neighbour."""
        tiles, self._ring = boxes.tiles, -1
        if self.scheme.lanes == TILE:
            tiles = 1 << (boxes.plane if self.scheme.dimensions == 3 else boxes.row).bit_length()
            self._ring = tiles - 1
        if tiles > self._flux_room:
            self._flux, self._flux_room = None, tiles
            self._flux = self.device.tiles(tiles * self.scheme.dimensions * self.scheme.equations)

    def load(self, start: DeviceFluid, bounds: Sequence[Bounds], ceilings: Sequence[float]) -> None:
        """Start from this fluid. An event whose energy density passes its ceiling has run away."""
        self.boxes = boxes = Boxes.holding(bounds, self.scheme.dimensions)
        self._make_room(boxes)
        self._make_room_for_fluxes(boxes)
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
        loading.load(
            self.scheme,
            start.motion is not None,
            start.energy,
            start.energy if start.motion is None else start.motion,
            self.device.upload(plateau[:, np.minimum(planes, plateau.shape[1] - 1)]),
            *self._states,
            self._tally,
            self.listed,
            self.counters,
            self._live,
            self._marks,
            self.status,
            self._initial,
            self.eos_table,
            self.layout,
            self.freezeout_temperature,
        )
        self.tau, self.looks = start.tau, 0
        self._past_steps = (time_step(self.hydro, self.tau),) * 2

    @property
    def _states(self) -> tuple[DeviceArray, ...]:
        return self.present, self.earlier, self._predicted, self.spare

    def follow(self) -> None:
        """Move the window to where the fireball is now. An event that has ended or failed is stepped no more."""
        self.looks += 1
        active_cells.follow(
            self.scheme,
            *self._states,
            self.listed,
            self.counters,
            self._live,
            self._marks,
            self.status,
            self._ceilings,
            self.eos_table,
            self.layout,
            self.looks,
            self.warm_energy,
            self.freezeout_temperature,
        )
        if self.scheme.lanes == 1:
            ordering.put_in_order(self.scheme, self.listed, self._marks, self._census, self.layout)

    def step(self, dt: float) -> None:
        """Advance by dt [fm]. Afterwards `spare` holds the state of two steps ago."""
        shared: tuple[DeviceArray | int, ...] = (
            self.present,
            self.earlier,
            self.spare,
            self._flux,
            self._tally,
            self.listed,
            self.counters,
        )
        shared += (self._live, self._lane_masks, self.eos_table, self._coefficients)
        shared += (self.boxes.row, self.boxes.plane, self._ring)
        heun.advance(self.scheme, self.present, self._predicted, *shared, self.tau, dt, 0, *self._past_steps)
        heun.advance(self.scheme, self._predicted, self.spare, *shared, self.tau + dt, dt, 1, *self._past_steps)
        self.earlier, self.present, self.spare = self.present, self.spare, self.earlier
        self.tau, self._past_steps = self.tau + dt, (dt, self._past_steps[0])

    def initial_sums(self) -> NDArray[np.float64]:
        """For each event, the sums of T^{tau tau} over the cells that started hot and cold."""
        return self._by_event(self._initial)

    def tallies(self) -> NDArray[np.float64]:
        """For each event, its sums of the tallies of `kernels/heun.py`, then its live cells over all looks."""
        sums = self.device.reals(self.boxes.lines, heun.TALLIES + 1)
        loading.sum_rows(self._tally, self._marks, sums, self.layout)
        return self._by_event(sums)

    def _by_event(self, rows: DeviceArray) -> NDArray[np.float64]:
        """Summed in order, so that the size of the box, which the batch sets, changes no bit."""
        values = rows.to_numpy().reshape(self.boxes.events, -1, rows.shape[1])
        return np.cumsum(values, axis=1, dtype=np.float64)[:, -1]


def _coefficients(hydro: HydroSettings, freezeout: float, safeguards: Safeguards) -> Coefficients[float]:
    shear, bulk = hydro.shear, hydro.bulk or Bulk()
    return Coefficients(
        inverse_step=1 / hydro.step,
        inverse_eta_step=1 / hydro.eta_step,
        shear_minimum=shear.minimum,
        shear_t_min=shear.t_min,
        shear_slope_below=shear.slope_below,
        shear_slope_above=shear.slope_above,
        bulk_maximum=bulk.maximum,
        bulk_t_peak=bulk.t_peak,
        bulk_inverse_width=1 / bulk.width,
        stress_cap=safeguards.stress_cap,
        stress_cap_energy=safeguards.stress_cap_energy,
        freezeout_temperature=freezeout,
    )
