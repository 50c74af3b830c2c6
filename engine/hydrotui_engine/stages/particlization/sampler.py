"""Oversampled thermal hadrons are drawn from a batch of surfaces, on the device."""

import math

import numpy as np

from hydrotui_engine.hadrons.gas import Array, HadronGas
from hydrotui_engine.kernels.device import Device, DeviceArray
from hydrotui_engine.seeds import Purpose
from hydrotui_engine.stages.particlization.delta_f import delta_f
from hydrotui_engine.stages.particlization.envelope import envelope
from hydrotui_engine.stages.particlization.kernels import sampling
from hydrotui_engine.stages.particlization.kernels.rescaling import Target
from hydrotui_engine.stages.particlization.missed_stress import diagnose_missed_stress
from hydrotui_engine.stages.particlization.rescaling import rescaling, target
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.hadron_layout import MADE, DeviceHadrons, HadronBuffer
from hydrotui_engine.states.surface_layout import DeviceSurfaces

MAX_SAMPLES = 1_000_000  # of an event with next to no hot matter
ENERGY_SLOTS = 64  # over which an event's energy is spread, so that no sum outgrows single precision
ENERGY_SPREAD = 1.25  # a thermal hadron's root-mean-square energy over its mean, with radial flow


class Sampler:
    """This step samples hadrons by the Cooper-Frye formula, at one temperature."""

    def __init__(self, device: Device, settings: FreezeoutSettings, cell: tuple[float, float]) -> None:
        self._device, self._settings, self._cell, self._buffer = device, settings, cell, HadronBuffer(device)
        self._tables: dict[HadronGas, list[DeviceArray]] = {}

    def run(self, surfaces: DeviceSurfaces, batch: Batch) -> DeviceHadrons:
        """Return about `hadrons` hadrons for each event, and note how well they carry the surface's energy."""
        hadrons = self.sample(surfaces, batch)
        sums = self._device.reals(len(hadrons.samples), ENERGY_SLOTS)
        sampling.sum_energies(hadrons.momenta, hadrons.labels, hadrons.count, sums)
        expected = self._yields(surfaces) * hadrons.samples
        energies = sums.to_numpy().sum(axis=1, dtype=float) / hadrons.samples
        batch.diagnose(
            {
                "hadron_energy_balance": float(energy / through - 1) if count else 0.0,
                "hadron_energy_error": ENERGY_SPREAD / math.sqrt(count) if count else 0.0,
            }
            for energy, through, count in zip(energies, surfaces.energies, expected, strict=True)
        )
        diagnose_missed_stress(self._device, self._settings, surfaces, batch)
        return hadrons

    def sample(self, surfaces: DeviceSurfaces, batch: Batch) -> DeviceHadrons:
        device, settings, buffer = self._device, self._settings, self._buffer
        yields = self._yields(surfaces)
        samples = [max(1, round(min(settings.hadrons / n, MAX_SAMPLES))) if n else 0 for n in yields]
        variant, model = (settings.widths, settings.rescales), self._model(surfaces)
        elements = surfaces.elements, surfaces.labels, surfaces.count
        of_events = device.upload(batch.keys(Purpose.HADRONS)), device.upload(samples)
        rows = float(yields @ samples)
        while True:
            buffer.make_room(rows)
            counts = device.integers(3)
            found = buffer.momenta, buffer.labels, counts
            sampling.sample(*variant, *elements, *of_events, *model, surfaces.boost_invariant, *found)
            rows = made = int(counts.to_numpy()[MADE])
            if made <= buffer.room:
                used, places = [max(n, 1) for n in samples], surfaces.elements
                cell = self._cell[0], 0.0 if surfaces.boost_invariant else self._cell[1]
                return DeviceHadrons(buffer.momenta, buffer.labels, made, used, places, surfaces.boost_invariant, cell)

    def _yields(self, surfaces: DeviceSurfaces) -> Array:
        """Return the thermal hadrons of one collision, but for viscous corrections."""
        gas = self._settings.gas(surfaces.temperature, surfaces.energy_density)
        return np.asarray(gas.densities.sum() * np.maximum(surfaces.volumes, 0))

    def _model(self, surfaces: DeviceSurfaces) -> list[object]:
        """Return the kernel's arguments that describe the gas and its correction."""
        settings, gas = self._settings, self._settings.gas(surfaces.temperature, surfaces.energy_density)
        df, (*tables, trial_density) = delta_f(settings, surfaces), envelope(gas)
        asked, scales = Target(most_density=1.0), np.zeros((1, 1))
        if settings.rescales:
            df, asked, scales = df._replace(shear=0.0, bulk=0.0), target(settings, surfaces), rescaling(gas).scales
        if gas not in self._tables:
            self._tables = {gas: [*map(self._device.upload, (scales, *tables))]}
        return [*self._tables[gas], trial_density, sampling.Correction(*df), asked]
