"""The freeze-out surfaces of a batch are gathered here as the fluid evolves, with their means and their balances."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.load import load_dense_eos
from hydrotui_engine.machine.backends import free_memory
from hydrotui_engine.stages.hydro.cost import memory_need
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.kernels import active_cells, corona, isotherm, loading, surface_means
from hydrotui_engine.states import surface_layout
from hydrotui_engine.states.fluid import DeviceFluid
from hydrotui_engine.states.surface_layout import DeviceSurfaces

ELEMENTS_PER_CELL = {2: 2.0, 3: 0.75}  # by dimensions: a first guess of the room, which a fine grid outgrows
NEARLY_FULL, GROWTH = 0.85, 1.25
LARGEST_GUESS = 2**26  # elements, whose numbers a 32-bit index still reaches
LEAST_PLATEAU = 1e-9  # planes in which the plateau is below this hold no matter


class SurfaceFinder:
    """The finder keeps the elements on the device. Its arrays last from one batch to the next, and only ever grow.

    `energy` and `pressure` [GeV/fm^3] are those of the surface where it has no net baryons.
    """

    def __init__(self, fluid: Fluid, energy: float, pressure: float, has_corona: bool) -> None:
        self._fluid, self._energy, self._pressure, self._has_corona = fluid, energy, pressure, has_corona
        self._has_densities = has_corona or fluid.scheme.baryons
        self._kind = isotherm.Kind(fluid.scheme, has_corona)
        self._level = energy if self._kind.level == "e" else fluid.freezeout_temperature
        self.eta_length = fluid.hydro.eta_step if fluid.hydro.dimensions == 3 else 1.0  # of one cell
        self._room = 0
        self._rows: tuple[Any, ...] = ()

    def begin(self, start: DeviceFluid) -> None:
        """Start new surfaces with their corona, once the fluid has been loaded."""
        fluid, self._tau_start = self._fluid, start.tau
        self._make_room(min(math.ceil(ELEMENTS_PER_CELL[fluid.hydro.dimensions] * fluid.boxes.cells), LARGEST_GUESS))
        self._totals = fluid.device.reals(fluid.boxes.events, isotherm.SLOTS, 3)
        self._grid = {
            "step": fluid.hydro.step,
            "eta_step": self.eta_length,
            "x_middle": start.middle[0],
            "y_middle": start.middle[1],
        }
        is_balanced = self._has_densities or start.energy.shape[1] > 1
        self._at_start = self._find_corona(start) if is_balanced else None

    def add_slab(self, index: int, tau: float) -> None:
        """Add the elements between the fluid's state of two steps ago, at `tau` [fm], and its present one."""
        fluid = self._fluid
        slab = {"index": index, "tau": tau, "duration": fluid.tau - tau} | self._grid
        slab |= {
            "is_first": float(index == 0),
            "level": self._level,
            "energy": self._energy,
            "pressure": self._pressure,
        }
        window = fluid.listed, fluid.crossings, fluid.counters, fluid.status
        isotherm.find(self._kind, fluid.spare, fluid.present, *window, *self._rows, self._totals, fluid.layout, slab)

    def keep_room(self, elements: int) -> None:
        """Enlarge arrays that are nearly full, if memory allows a copy. If they overflow, the batch runs twice."""
        if not NEARLY_FULL * self._room < elements <= min(self._room, LARGEST_GUESS):
            return
        fluid, backend = self._fluid, self._fluid.device.backend
        held = sum(4 * math.prod(array.shape) for array in self._rows)  # bytes
        if memory_need(fluid.boxes, backend, fluid.hydro.terms) + 3 * held < free_memory(backend):
            full = self._rows
            self._make_room(math.ceil(GROWTH * elements))
            for old, new in zip(full, self._rows, strict=True):
                loading.copy_rows(old, new)

    def end(self) -> bool:
        """Return whether all elements had room. If not, there is room for them when the batch is evolved again."""
        self._count = int(self._fluid.counters.to_numpy()[active_cells.ELEMENTS])
        if self._count > self._room:
            self._make_room(self._count)
            return False
        if self._has_corona and not self._fluid.scheme.baryons:
            corona.fill_level(*self._rows[1:], self._count, self._energy, self._pressure)
        return True

    def totals(self) -> NDArray[np.float64]:
        """Return the `totals[event, slot, column]` of `kernels/isotherm.py`, which leave out the corona."""
        return np.asarray(self._totals.to_numpy(), dtype=float)

    def measures(self, initial: list[dict[str, float]]) -> list[dict[str, float]]:
        """Return the fields of each event's `Diagnostics` that its surface decides, from its `initial` record."""
        totals, fluxes = self.totals(), None if self._at_start is None else self._fluxes()
        volumes, energies = (totals[:, :, column].sum(axis=1) for column in (isotherm.VOLUME, isotherm.ENERGY))
        if fluxes is not None and self._has_corona:
            volumes, energies = fluxes[:, surface_means.COMOVING_VOLUME], fluxes[:, surface_means.LOCAL_ENERGY]
        lifetimes = np.maximum(totals[:, :, isotherm.LIFETIME].max(axis=1), self._tau_start).tolist()
        found = [
            {
                "shear_inverse_reynolds": float(means[surface_means.SHEAR_SIZE]) / self._pressure,
                "bulk_inverse_reynolds": float(means[surface_means.BULK_SIZE]) / self._pressure,
                "negative_pressure_share": float(means[surface_means.NEGATIVE_PRESSURE]),
                "lifetime": lifetime,
                "knudsen": self._relaxation_time(means[surface_means.BARYON_SIZE]) / lifetime,
                "surface_volume": float(volume),
                "surface_energy": float(energy),
            }
            for means, lifetime, volume, energy in zip(self._stresses(), lifetimes, volumes, energies, strict=True)
        ]
        if fluxes is None or self._at_start is None:
            return found
        events = zip(found, initial, self._at_start.tolist(), fluxes.tolist(), strict=True)
        return [means | self._balances(record, start, through) for means, record, start, through in events]

    def surfaces(self, volumes: NDArray[np.float64], energies: NDArray[np.float64]) -> DeviceSurfaces:
        elements, labels, densities = self._rows
        return DeviceSurfaces(
            elements=elements,
            labels=labels,
            count=self._count,
            volumes=volumes,
            energies=energies,
            temperature=self._fluid.freezeout_temperature,
            energy_density=self._energy,
            pressure=self._pressure,
            boost_invariant=self._fluid.hydro.dimensions == 2,
            densities=densities if self._has_densities else None,
            baryons=self._fluid.scheme.baryons,
        )

    def _make_room(self, elements: int) -> None:
        if elements > self._room:
            device, self._room = self._fluid.device, math.ceil(1.2 * elements)
            self._rows = ()  # frees the device's memory first
            self._rows = (
                device.reals(self._room, surface_layout.COLUMNS),
                device.integers(self._room, surface_layout.LABELS),
                device.reals(self._room if self._has_densities else 1, surface_layout.DENSITIES),
            )

    def _find_corona(self, start: DeviceFluid) -> NDArray[np.float64]:
        """Add the corona, if there is to be one, and return each event's sums of `kernels/corona.py` [GeV; 1]."""
        fluid, (events, _, rows, _) = self._fluid, start.energy.shape
        factors = np.array([each.factors(fluid.hydro.eta_step) for each in start.plateaus])
        factors[factors < LEAST_PLATEAU] = 0.0
        last = np.flatnonzero(factors.any(axis=0))[-1] if fluid.hydro.dimensions == 3 else 0
        plateau = fluid.device.upload(factors[:, np.abs(np.arange(-last, last + 1))])
        sums = fluid.device.reals(events, 2 * last + 1, rows, corona.SUMS)
        has, given = loading.arrays_of(start)
        plane = corona.Plane(tau=start.tau, level=fluid.level, emits=int(self._has_corona), **self._grid)
        arrays = *given, plateau, fluid.eos_table, fluid.counters, *self._rows, sums
        corona.find(fluid.scheme, has, *arrays, plane)
        # In order, so that the empty planes that another event of the batch brings change no bit.
        totals = np.cumsum(sums.to_numpy().reshape(events, -1, corona.SUMS), axis=1, dtype=float)[:, -1]
        return np.asarray(totals * start.tau * fluid.hydro.step**2 * self.eta_length)

    def _stresses(self) -> NDArray[np.float64]:
        """Return each event's means over its surface, in the columns of `surface_means.sum_stresses`."""
        sums = self._fluid.device.reals(self._fluid.boxes.events, surface_means.SLOTS, surface_means.SURFACE_SUMS)
        surface_means.sum_stresses(self._fluid.scheme.baryons, *self._rows, self._count, self._pressure, sums)
        totals = sums.to_numpy().sum(axis=1, dtype=float)
        weights = totals[:, [surface_means.VOLUME] * 4 + [surface_means.AREA] * 2]
        return np.asarray(totals / np.maximum(weights, 1e-30))

    def _relaxation_time(self, baryon_density: float) -> float:
        """Return tau_pi [fm] on the surface, where it has this net baryon density [1/fm^3]."""
        hydro = self._fluid.hydro
        if not hydro.baryons:
            return hydro.shear.relaxation_time(self._fluid.freezeout_temperature)
        state = load_dense_eos(hydro.eos).state(self._energy, baryon_density)
        factor = np.interp(state.mu_b, (0.0, 0.2, 0.4), (1.0, hydro.shear.factor_mu_200, hydro.shear.factor_mu_400))
        return float(factor) * hydro.shear.relaxation_time(float(state.temperature))

    def _fluxes(self) -> NDArray[np.float64]:
        """Return what flows through each event's surface and corona, in the columns of `surface_means.sum_fluxes`."""
        sums = self._fluid.device.reals(self._fluid.boxes.events, surface_means.SLOTS, surface_means.FLUXES)
        surface_means.sum_fluxes(self._has_densities, *self._rows, self._count, self._energy, self._pressure, sums)
        return np.asarray(sums.to_numpy().sum(axis=1, dtype=float))

    def _balances(self, initial: Mapping[str, float], start: list[float], through: list[float]) -> dict[str, float]:
        """Compare the initial state, the fluid at its start, and what went through the surface or was lost.

        A boost-invariant fluid does work on its neighbours in rapidity, so only its baryons can balance.
        """
        energy, baryons = start[corona.ENERGY], start[corona.UNSIGNED_BARYONS]
        is_finite = self._fluid.hydro.dimensions == 3
        found = {}
        if energy > 0:
            found["lost_energy_share"] = start[corona.LOST_ENERGY] / energy
        if energy > 0 and self._has_corona:
            found["corona_share"] = start[corona.CORONA_ENERGY] / energy
        if energy > 0 and is_finite:
            found["total_energy_balance"] = (through[surface_means.ENERGY] + start[corona.LOST_ENERGY]) / energy - 1
            if initial.get("energy", 0) > 0:
                found["start_energy_balance"] = energy / initial["energy"] - 1
        if baryons > 0:
            spent = through[surface_means.BARYONS] + start[corona.LOST_BARYONS]
            found["surface_baryons"] = through[surface_means.BARYONS]
            found["lost_baryon_share"] = start[corona.LOST_BARYONS] / baryons
            found["baryon_balance"] = (spent - start[corona.BARYONS]) / baryons
            if is_finite and initial.get("net_baryons", 0) > 0:
                found["start_baryon_balance"] = start[corona.BARYONS] / initial["net_baryons"] - 1
        return found
