"""Oversampled thermal hadrons are drawn from a batch of surfaces, on the device."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.hadrons.gas import Array, HadronGas
from hydrotui_engine.kernels.device import Device, DeviceArray
from hydrotui_engine.seeds import Purpose
from hydrotui_engine.stages.particlization.delta_f import delta_f
from hydrotui_engine.stages.particlization.envelope import envelope
from hydrotui_engine.stages.particlization.kernels import sampling
from hydrotui_engine.stages.particlization.kernels.rescaling import Target
from hydrotui_engine.stages.particlization.missed_stress import missed_momenta, missed_stress
from hydrotui_engine.stages.particlization.rescaling import rescaling, target
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.hadron_layout import MADE, DeviceHadrons, HadronBuffer
from hydrotui_engine.states.surface_layout import DeviceSurfaces

if TYPE_CHECKING:
    from hydrotui_engine.stages.particlization.local_sampler import LocalSampler

MAX_SAMPLES = 1_000_000  # of an event with next to no hot matter
ENERGY_SLOTS = 64  # over which an event's energy is spread, so that no sum outgrows single precision
ENERGY_SPREAD = 1.25  # a thermal hadron's root-mean-square energy over its mean, with radial flow


class Sampler:
    """This step samples hadrons by the Cooper-Frye formula. A `LocalSampler` takes surfaces that are no isotherms."""

    def __init__(self, device: Device, settings: FreezeoutSettings, cell: tuple[float, float]) -> None:
        self._device, self._settings, self._cell, self._buffer = device, settings, cell, HadronBuffer(device)
        self._tables: dict[HadronGas, list[DeviceArray]] = {}

    def run(self, surfaces: DeviceSurfaces, batch: Batch) -> DeviceHadrons:
        """Return about `hadrons` hadrons for each event, and note how well they carry the surface's energy."""
        if surfaces.densities is None:
            hadrons, yields = self.sample(surfaces, batch), self._yields(surfaces)
            batch.diagnose(missed_momenta(surfaces, missed_stress(self._device, self._settings, surfaces, batch)))
        else:
            hadrons, yields = self._of_local_gases(surfaces, batch)
        sums = self._device.reals(len(hadrons.samples), ENERGY_SLOTS)
        sampling.sum_energies(hadrons.momenta, hadrons.labels, hadrons.count, sums)
        energies = sums.to_numpy().sum(axis=1, dtype=float) / hadrons.samples
        batch.diagnose(
            {
                "hadron_energy_balance": float(energy / through - 1) if count else 0.0,
                "hadron_energy_error": ENERGY_SPREAD / math.sqrt(count) if count else 0.0,
            }
            for energy, through, count in zip(energies, surfaces.energies, yields * hadrons.samples, strict=True)
        )
        return hadrons

    def sample(self, surfaces: DeviceSurfaces, batch: Batch) -> DeviceHadrons:
        """Return the hadrons of isotherms."""
        device, settings = self._device, self._settings
        arguments = settings.widths, settings.rescales, surfaces.elements, surfaces.labels, surfaces.count
        keys, model = device.upload(batch.keys(Purpose.HADRONS)), self._model(surfaces)

        def draw(samples: DeviceArray, *found: DeviceArray) -> None:
            sampling.sample(*arguments, keys, samples, *model, surfaces.boost_invariant, *found)

        return self._oversample(surfaces, self._yields(surfaces), draw)

    def _yields(self, surfaces: DeviceSurfaces) -> Array:
        """Return the thermal hadrons of one collision on each isotherm, but for viscous corrections."""
        gas = self._settings.gas(surfaces.temperature, surfaces.energy_density)
        return np.asarray(gas.densities.sum() * np.maximum(surfaces.volumes, 0))

    def _of_local_gases(self, surfaces: DeviceSurfaces, batch: Batch) -> tuple[DeviceHadrons, Array]:
        """Return the hadrons, and how many one collision has. The events get the diagnostics of the survey."""
        device, settings, keys = self._device, self._settings, self._device.upload(batch.keys(Purpose.HADRONS))
        survey = self._local.survey(surfaces, keys)
        hadrons = self._oversample(
            surfaces, survey.yields, functools.partial(self._local.sample, surfaces, keys, survey)
        )
        clipped = 0.0 if settings.rescales else missed_stress(device, settings, surfaces, batch)
        batch.diagnose(missed_momenta(surfaces, survey.missed + clipped))
        batch.diagnose({"backflow": float(each)} for each in survey.backflow)
        if surfaces.baryons:
            batch.diagnose(self._local.baryon_balances(hadrons, survey))
        return hadrons, survey.yields

    @functools.cached_property
    def _local(self) -> "LocalSampler":
        from hydrotui_engine.stages.particlization.local_sampler import LocalSampler

        return LocalSampler(self._device, self._settings)

    def _oversample(self, surfaces: DeviceSurfaces, yields: Array, draw: Callable[..., None]) -> DeviceHadrons:
        """Return the hadrons that `draw(samples, momenta, labels, counts)` makes, in room enough for all."""
        device, buffer = self._device, self._buffer
        samples = [max(1, round(min(self._settings.hadrons / n, MAX_SAMPLES))) if n else 0 for n in yields]
        rows = float(yields @ samples)
        while True:
            buffer.make_room(rows)
            counts = device.integers(3)
            draw(device.upload(samples), buffer.momenta, buffer.labels, counts)
            rows = made = int(counts.to_numpy()[MADE])
            if made <= buffer.room:
                used, places = [max(n, 1) for n in samples], surfaces.elements
                cell = self._cell[0], 0.0 if surfaces.boost_invariant else self._cell[1]
                return DeviceHadrons(buffer.momenta, buffer.labels, made, used, places, surfaces.boost_invariant, cell)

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
