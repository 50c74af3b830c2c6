"""The time loop takes a batch of events from tau0 to the end of freeze-out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.errors import InputError
from hydrotui_engine.events import Diagnostics
from hydrotui_engine.kernels.device import TILE, Device
from hydrotui_engine.stages.hydro.film import FilmRecorder
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.grid import EDGE_CLEARANCE, ETA_CLEARANCE_CELLS
from hydrotui_engine.stages.hydro.kernels import active_cells, isotherm, loading
from hydrotui_engine.stages.hydro.kernels.scheme import HOT_VOLUME, OFF_TABLE, REGULATED_VOLUME, WORK
from hydrotui_engine.stages.hydro.settings import MAX_LIFETIME, HydroSettings
from hydrotui_engine.stages.hydro.surface_finder import SurfaceFinder
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import DeviceFluid
from hydrotui_engine.states.surface_layout import DeviceSurfaces
from hydrotui_engine.states.transfer import surfaces_on_host

STEPS_PER_SLAB = 2  # the surface is found once in each slab of time
SLABS_PER_WINDOW_UPDATE = 2
WINDOW_UPDATES_PER_SYNC = 8  # on a GPU, how far the host runs ahead before it asks whether any event is left
MAX_REGRIDS = 3
MAX_ENERGY_IMBALANCE = 0.1  # a blow-up can stay finite: an event that is off by more has failed

_ADVICE = "Try a smaller hydro.time_step or hydro.step, a later hydro.tau0, or a smaller viscosity."


class Evolution:
    """The hydro's step evolves batches and finds their surfaces, with the grid never leaving the device."""

    def __init__(
        self, device: Device, hydro: HydroSettings, freezeout_temperature: float, has_corona: bool | None = False
    ) -> None:
        eos = load_eos(hydro.eos)
        self.fluid = Fluid(device, hydro, load_dense_eos(hydro.eos) if hydro.baryons else eos, freezeout_temperature)
        energy = float(eos.energy_at_temperature(freezeout_temperature))
        self._entropy = float(eos.entropy(energy))
        self._has_corona = has_corona  # None: if the start has planes of its own
        pressure = float(eos.pressure(energy))
        self._finders = {corona: SurfaceFinder(self.fluid, energy, pressure, corona) for corona in (False, True)}

    def run(self, start: DeviceFluid, batch: Batch) -> DeviceSurfaces:
        """Evolve until no cell is hot. An event whose hot matter nears its bounds starts again within wider ones."""
        if start.baryon_density is not None and not self.fluid.hydro.baryons:
            raise InputError(
                "The fluid has a net baryon density, which the hydro does not evolve unless hydro.baryons = true."
            )
        if start.diffusion is not None and not self.fluid.scheme.diffusion:
            raise InputError(
                "The fluid has a diffusion current, which the hydro does not evolve without [hydro.diffusion]."
            )
        self._finder = self._finders[start.energy.shape[1] > 1 if self._has_corona is None else self._has_corona]
        bounds, ceilings = self.fluid.size_grids(start, self._entropy)
        film = FilmRecorder(batch.indices[0], bounds[0], batch.viewer) if batch.viewer else None
        regrids = [0] * len(bounds)
        while True:
            self.fluid.load(start, bounds, ceilings)
            self._evolve(start, [each for each in (film, batch.watch) if each])
            status, again = self.fluid.status.to_numpy(), not self._finder.end()
            for event, row in enumerate(status):
                if batch.may_restart and self._needs_room(row) and regrids[event] < MAX_REGRIDS:
                    bounds[event] = bounds[event].widened(*self._cramped(row))
                    regrids[event] += 1
                    again = True
            if not again:
                break
        if film:
            film.finish()
        surfaces = self._conclude(start, batch, regrids)
        if batch.keep_surface:
            batch.record("surface", surfaces_on_host(surfaces))
        return surfaces

    def _evolve(self, start: DeviceFluid, watchers: Sequence[Callable[[Fluid], None]]) -> None:
        fluid, hydro = self.fluid, self.fluid.hydro
        self._finder.begin(start)
        self._update_times: list[float] = []
        updates_per_sync = 1 if fluid.device.backend == "cpu" else WINDOW_UPDATES_PER_SYNC
        slabs = 0
        while True:
            self._update_times.append(fluid.tau)
            fluid.follow()
            if fluid.tau > MAX_LIFETIME:
                return
            if fluid.window_updates % updates_per_sync == 0:
                counters = fluid.counters.to_numpy()
                if not counters[active_cells.LISTED]:
                    return
                self._finder.keep_room(int(counters[active_cells.ELEMENTS]))
            for _ in range(SLABS_PER_WINDOW_UPDATE):
                tau = fluid.tau
                for _ in range(STEPS_PER_SLAB):
                    fluid.step(hydro.time_step_at(fluid.tau))
                    for watch in watchers:
                        watch(fluid)
                self._finder.add_slab(slabs, tau)
                slabs += 1

    def _cramped(self, status: np.ndarray) -> tuple[bool, bool]:
        """Return whether hot matter came too near the transverse and the longitudinal bounds."""
        hydro = self.fluid.hydro
        return (
            bool(status[active_cells.CLEARANCE] * hydro.step < EDGE_CLEARANCE),
            bool(hydro.dimensions == 3 and status[active_cells.ETA_CLEARANCE] < ETA_CLEARANCE_CELLS),
        )

    def _needs_room(self, status: np.ndarray) -> bool:
        return any(self._cramped(status)) and not status[active_cells.FAULT]

    def _conclude(self, start: DeviceFluid, batch: Batch, regrids: Sequence[int]) -> DeviceSurfaces:
        """Give the batch its diagnostics and failures, and return its surfaces."""
        fluid, hydro = self.fluid, self.fluid.hydro
        area = hydro.step**2 * self._finder.eta_length
        initial, tallies = fluid.initial_sums() * start.tau * area, fluid.tallies()
        regulated = np.nan_to_num(tallies[:, REGULATED_VOLUME] / np.maximum(tallies[:, HOT_VOLUME], 1e-30))
        totals, status = self._finder.totals(), fluid.status.to_numpy()
        measures = self._finder.measures([event.initial for event in batch.events])
        durations = np.take(self._update_times, status[:, active_cells.LAST_HOT], mode="clip") - start.tau
        off_table = tallies[:, OFF_TABLE] * area / np.maximum(durations, 1e-30) if hydro.baryons else durations * np.nan
        for event, row in enumerate(status):
            hot, cold = initial[event, [loading.HOT_ENERGY, loading.COLD_ENERGY]]
            spent = totals[event, :, isotherm.ENERGY].sum() + tallies[event, WORK] * area
            balance = (spent - hot) / (hot + cold) if hot else 0.0
            half_width = (row[active_cells.HIGH] - row[active_cells.LOW]) // 2
            diagnostics = replace(
                batch.events[event].diagnostics,
                tau_start=self._update_times[0],
                energy_balance=float(balance) if math.isfinite(balance) else -1.0,
                cold_share=float(cold / (hot + cold)) if hot + cold > 0 else 0.0,
                regulated_share=float(regulated[event]),
                edge_distance=float(min(row[active_cells.CLEARANCE], half_width) * hydro.step),
                regrids=regrids[event],
                cell_updates=int(tallies[event, -1]) * STEPS_PER_SLAB * SLABS_PER_WINDOW_UPDATE,
                off_table_baryons=float(off_table[event]),
                **measures[event],
            )
            failure = batch.events[event].failure or self._failure(start, row, diagnostics)
            batch.events[event] = replace(batch.events[event], diagnostics=diagnostics, failure=failure)
            if self._needs_room(row) and not batch.may_restart:
                batch.to_retry.append(batch.events[event].index)
        volumes, energies = ([each[name] for each in measures] for name in ("surface_volume", "surface_energy"))
        succeeded = [event.failure is None for event in batch.events]
        return self._finder.surfaces(np.where(succeeded, volumes, 0.0), np.array(energies))

    def _failure(self, start: DeviceFluid, status: np.ndarray, diagnostics: Diagnostics) -> str | None:
        if status[active_cells.FAULT]:
            tau = self._update_times[status[active_cells.FAULT_UPDATE] - 1]
            place = self._place(start, int(status[active_cells.FAULT_CELL]))
            if status[active_cells.FAULT] == active_cells.TOO_DENSE:
                return self._too_dense(int(status[active_cells.FAULT_CELL]), tau, place)
            what = "is not a number" if status[active_cells.FAULT] == active_cells.NOT_A_NUMBER else "has run away"
            return f"Unstable by tau = {tau:.2f} fm: the fluid {what} at {place}. {_ADVICE}"
        if status[active_cells.LAST_HOT] == self.fluid.window_updates:
            return f"Still hot at tau = {MAX_LIFETIME:g} fm. Check the normalisation and freezeout.temperature."
        if any(self._cramped(status)):
            return (
                f"Hot matter reached the edge of the grid, even after it was enlarged {MAX_REGRIDS} times. "
                "Check the normalisation and the equation of state."
            )
        if abs(diagnostics.energy_balance) > MAX_ENERGY_IMBALANCE:
            return (
                f"Unstable or unresolved: by tau = {diagnostics.lifetime:.2f} fm the energy balance is off by "
                f"{diagnostics.energy_balance:+.0%}. {_ADVICE}"
            )
        return None

    def _too_dense(self, cell: int, tau: float, place: str) -> str:
        (e, n), name = self.fluid.stray_state(cell), self.fluid.hydro.eos
        most = float(load_dense_eos(name).max_density(e))
        return (
            f"By tau = {tau:.2f} fm the net baryon density is beyond the equation of state at {place}: n = {n:.4g} "
            f"/fm^3 at e = {e:.4g} GeV/fm^3, where {name} reaches |n| = {most:.4g} "
            "/fm^3. Give the baryons more energy, or spread them wider."
        )

    def _place(self, start: DeviceFluid, cell: int) -> str:
        boxes, hydro = self.fluid.boxes, self.fluid.hydro
        indices = np.unravel_index(cell - boxes.guard * TILE, (boxes.events, *boxes.shape[::-1]))
        x, y, z = np.add(indices[:0:-1], boxes.first)
        place = f"x = {start.middle[0] + x * hydro.step:.1f} fm, y = {start.middle[1] + y * hydro.step:.1f} fm"
        return place + (f", eta_s = {z * hydro.eta_step:.1f}" if hydro.dimensions == 3 else "")
