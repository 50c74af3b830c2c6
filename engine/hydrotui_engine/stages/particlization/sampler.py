"""Oversampled thermal hadrons are drawn from a batch of surfaces, on the device."""

import math

import numpy as np

from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.seeds import Purpose
from hydrotui_engine.stages.particlization.delta_f import delta_f
from hydrotui_engine.stages.particlization.kernels import sampling
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.stages.particlization.thermal_table import thermal_table
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.hadron_layout import MADE, DeviceHadrons, HadronBuffer
from hydrotui_engine.states.surface_layout import DeviceSurfaces

MAX_SAMPLES = 1_000_000  # of an event with next to no hot matter
ENERGY_SLOTS = 64  # over which an event's energy is spread, so that no sum outgrows single precision
ENERGY_SPREAD = 1.25  # a thermal hadron's root-mean-square energy over its mean, with radial flow


class Sampler:
    """This step samples hadrons by the Cooper-Frye formula, at one temperature."""

    def __init__(self, device: Device, settings: FreezeoutSettings) -> None:
        self._device, self._settings, self._buffer = device, settings, HadronBuffer(device)
        self._density = float(HadronGas(settings.temperature).densities.sum())
        thermal = thermal_table(settings.temperature)
        self._envelope = (device.upload(thermal.species), device.upload(thermal.bins), thermal.density)
        self._masses = device.upload(decay_table().masses)

    def run(self, surfaces: DeviceSurfaces, batch: Batch) -> DeviceHadrons:
        """Return about `hadrons` hadrons for each event, and note how well they carry the surface's energy."""
        hadrons = self.sample(surfaces, batch)
        sums = self._device.reals(len(hadrons.samples), ENERGY_SLOTS)
        sampling.sum_energies(hadrons.momenta, hadrons.labels, hadrons.count, self._masses, sums)
        expected = self._density * np.maximum(surfaces.volumes, 0) * hadrons.samples
        energies = sums.to_numpy().sum(axis=1, dtype=float) / hadrons.samples
        batch.diagnose(
            {
                "hadron_energy_balance": float(energy / through - 1) if count else 0.0,
                "hadron_energy_error": ENERGY_SPREAD / math.sqrt(count) if count else 0.0,
            }
            for energy, through, count in zip(energies, surfaces.energies, expected, strict=True)
        )
        return hadrons

    def sample(self, surfaces: DeviceSurfaces, batch: Batch) -> DeviceHadrons:
        device, settings, buffer = self._device, self._settings, self._buffer
        yields = self._density * np.maximum(surfaces.volumes, 0)
        samples = [max(1, round(min(settings.hadrons / n, MAX_SAMPLES))) if n else 0 for n in yields]
        correction = sampling.Correction(*delta_f(settings, surfaces))
        elements = surfaces.elements, surfaces.labels, surfaces.count
        of_events = device.upload(batch.keys(Purpose.HADRONS)), device.upload(samples)
        rows = float(yields @ samples)
        while True:
            buffer.make_room(rows)
            counts = device.integers(3)
            found = buffer.momenta, buffer.labels, counts
            sampling.sample(*elements, *of_events, *self._envelope, correction, surfaces.boost_invariant, *found)
            rows = made = int(counts.to_numpy()[MADE])
            if made <= buffer.room:
                used, places = [max(n, 1) for n in samples], surfaces.elements
                return DeviceHadrons(buffer.momenta, buffer.labels, made, used, places, surfaces.boost_invariant)
