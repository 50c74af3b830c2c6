"""Oversampled, decayed hadrons of a batch of surfaces, and their moments, all made on the device."""

import math

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine import moments
from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.hadrons.table import Hadron, hadron_table
from hydrotui_engine.kernels import binning
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.moments import Moments, Species
from hydrotui_engine.stages.afterburner.kernels import decays
from hydrotui_engine.stages.hydro.kernels import surface_means
from hydrotui_engine.stages.particlization.delta_f import delta_f
from hydrotui_engine.stages.particlization.kernels import sampling
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.stages.particlization.thermal_table import thermal_table
from hydrotui_engine.states import hadron_layout
from hydrotui_engine.states.hadron_layout import DeviceHadrons
from hydrotui_engine.states.surface_layout import DeviceSurfaces

MAX_SAMPLES = 1_000_000  # of an event with next to no hot matter
ROWS_PER_HADRON = 2.2  # first guess of the room for each thermal hadron and its decay products
HADRONS_PER_COPY = 250_000  # of the sums, in each unit of rapidity
ENERGY_SPREAD = 1.25  # a thermal hadron's root-mean-square energy over its mean, with radial flow

_CLASS_OF = {211: Species.PION, 321: Species.KAON, 2212: Species.PROTON}


def class_of(hadron: Hadron) -> int:
    """The hadron's class in the moments; -1 for a neutral one."""
    return _CLASS_OF.get(abs(hadron.pdg_id), Species.OTHER) if hadron.charge else -1


class Sampler:
    """Cooper-Frye sampling at one temperature."""

    def __init__(self, device: Device, settings: FreezeoutSettings) -> None:
        self._device, self._settings = device, settings
        self._density = float(HadronGas(settings.temperature).densities.sum())
        thermal, table = thermal_table(settings.temperature), decay_table()
        self._envelope = (device.upload(thermal.species), device.upload(thermal.bins), thermal.density)
        self._masses = device.upload(table.masses)
        self._channels = [device.upload(a) for a in (table.first_channel, table.channels, table.daughters)]
        self._classes = device.upload([*map(class_of, hadron_table().hadrons), -1])
        self._room = 0

    def sample(self, surfaces: DeviceSurfaces, keys: NDArray[np.uint32]) -> DeviceHadrons:
        """About `hadrons` thermal hadrons for each event, from its own random key, decayed if so set."""
        device, settings = self._device, self._settings
        yields = self._density * np.maximum(surfaces.volumes, 0)
        samples = [max(1, round(min(settings.hadrons / n, MAX_SAMPLES))) if n else 0 for n in yields]
        correction = sampling.Correction(*delta_f(settings, surfaces.energy_density + surfaces.pressure))
        rows = math.ceil(ROWS_PER_HADRON * float(yields @ samples)) + 1000
        while True:
            self._make_room(rows)
            counts = device.integers(3)
            hadrons = (self._momenta, self._labels, counts)
            sampling.sample(
                surfaces.elements,
                surfaces.labels,
                surfaces.count,
                device.upload(keys),
                device.upload(samples),
                *self._envelope,
                correction,
                surfaces.boost_invariant,
                *hadrons,
            )
            for _ in range(decay_table().generations if settings.decays else 0):
                decays.decay_generation(self._masses, *self._channels, *hadrons)
            made = int(counts.to_numpy()[hadron_layout.MADE])
            if made <= self._room:
                return DeviceHadrons(self._momenta, self._labels, made, [max(n, 1) for n in samples])
            rows = 2 * made

    def _make_room(self, rows: int) -> None:
        if rows > self._room:
            self._room = math.ceil(1.1 * rows)
            self._momenta = self._labels = None
            self._momenta = self._device.reals(self._room, hadron_layout.COLUMNS)
            self._labels = self._device.integers(self._room, hadron_layout.LABELS)

    def energy_balances(self, hadrons: DeviceHadrons, surfaces: DeviceSurfaces) -> list[tuple[float, float]]:
        """Return each event's energy of hadrons over that of its surface, less one, and the noise of that."""
        sums = self._device.reals(len(hadrons.samples), surface_means.SLOTS)
        surface_means.sum_energies(hadrons.momenta, hadrons.labels, hadrons.count, self._masses, sums)
        ratios = sums.to_numpy().sum(axis=1, dtype=float) / hadrons.samples / np.maximum(surfaces.energies, 1e-30)
        expected = self._density * np.maximum(surfaces.volumes, 0) * hadrons.samples
        return [
            (float(ratio) - 1, ENERGY_SPREAD / math.sqrt(count)) if count else (0.0, 0.0)
            for ratio, count in zip(ratios, expected, strict=True)
        ]

    def moments(self, hadrons: DeviceHadrons, boost_invariant: bool) -> list[Moments]:
        """The binned sums of each event: all that leaves the device."""
        shape = (len(Species), 1 if boost_invariant else moments.RAPIDITY_BINS, moments.PT_BINS)
        to_a_copy = HADRONS_PER_COPY * (1 if boost_invariant else 16)
        copies = 1 << max(0, math.ceil(math.log2(self._settings.hadrons / to_a_copy)))
        sums = self._device.reals(len(hadrons.samples), copies, math.prod(shape), moments.COLUMNS)
        binning.accumulate(hadrons.momenta, hadrons.labels, hadrons.count, self._masses, self._classes, sums)
        on_host = sums.to_numpy()
        merged = on_host if copies == 1 else on_host.sum(axis=1, dtype=np.float64)
        events = merged.astype(np.float32, copy=False).reshape(-1, *shape, moments.COLUMNS)
        return [Moments(event, samples) for event, samples in zip(events, hadrons.samples, strict=True)]
