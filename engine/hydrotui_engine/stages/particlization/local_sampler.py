"""Hadrons are drawn from surfaces with net baryons or a corona, where each element has a gas of its own."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hydrotui_engine.hadrons.gas import Array
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.kernels.device import Device, DeviceArray
from hydrotui_engine.stages.particlization.backflow import backflow_share, kept_shares
from hydrotui_engine.stages.particlization.kernels import local_sampling
from hydrotui_engine.stages.particlization.kernels.local_sampling import HADRONS, MISSED, NET_BARYONS, SLICES, Options
from hydrotui_engine.stages.particlization.local_envelope import local_envelope
from hydrotui_engine.stages.particlization.local_gas import gas_table
from hydrotui_engine.stages.particlization.local_rescaling import rescalings_by_pressure
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.hadron_layout import DeviceHadrons
from hydrotui_engine.states.surface_layout import DeviceSurfaces

LEAST_SURVEYED, MOST_SURVEYED = 20_000, 200_000  # hadrons of an event; between these, as many as are sampled
ENERGY_PER_HADRON = 1.0  # GeV, roughly, in the frame of its eta_s
SLOTS = 64  # over which an event's sums are spread


class Survey(NamedTuple):
    """This is what the first pass over a batch's surfaces has found."""

    yields: Array  # the hadrons of one collision of each event
    net_baryons: Array  # that flow out through each surface
    missed: Array  # GeV: the size of the errors of the elements' four-momenta, summed
    kept: Array  # the weights of `backflow.kept_shares`
    backflow: Array  # of `backflow.backflow_share`
    trial_densities: DeviceArray


class LocalSampler:
    def __init__(self, device: Device, settings: FreezeoutSettings) -> None:
        self._device, self._settings = device, settings

    @functools.cached_property
    def _tables(self) -> list[DeviceArray]:
        widths = self._settings.widths
        scales = rescalings_by_pressure(widths) if self._settings.rescales else (np.zeros((1, 1)), np.zeros(1))
        return [*map(self._device.upload, (np.stack(gas_table(widths), axis=-1), *scales, *local_envelope(widths)))]

    def survey(self, surfaces: DeviceSurfaces, keys: DeviceArray) -> Survey:
        device, events = self._device, len(surfaces.volumes)
        wanted = ENERGY_PER_HADRON * np.clip(self._settings.hadrons, LEAST_SURVEYED, MOST_SURVEYED)
        samples = np.where(surfaces.energies > 0, np.ceil(wanted / np.maximum(surfaces.energies, 1.0)), 0).astype(int)
        trial_densities, (totals, flows) = device.reals(surfaces.count + 1), self._sums(events)
        all_kept = device.upload(np.ones((events, SLICES, 3)))
        no_room = device.reals(1, 1), device.integers(1, 1), device.integers(1)
        arrays = trial_densities, totals, flows, all_kept, *no_room
        self._pass(surfaces, keys, device.upload(samples), arrays, survey=True)
        totals, flows = totals.to_numpy().sum(axis=1, dtype=float), flows.to_numpy().astype(float)
        by_event = np.maximum(totals[:, HADRONS], 0), totals[:, NET_BARYONS], totals[:, MISSED]
        return Survey(*by_event, kept_shares(flows), backflow_share(flows), trial_densities)

    def sample(
        self, surfaces: DeviceSurfaces, keys: DeviceArray, survey: Survey, samples: DeviceArray, *found: DeviceArray
    ) -> None:
        """Append the hadrons of `samples[event]` collisions to the momenta, labels and counts in `found`."""
        arrays = survey.trial_densities, *self._sums(1), self._device.upload(survey.kept), *found
        self._pass(surfaces, keys, samples, arrays, survey=False)

    def baryon_balances(self, hadrons: DeviceHadrons, survey: Survey) -> Iterator[dict[str, float]]:
        """Yield each event's diagnostics of its net baryons. One that has none has no balance."""
        sums = self._device.integers(len(hadrons.samples), SLOTS, 3)
        numbers = self._device.upload([hadron.baryon_number for hadron in hadron_table().hadrons])
        local_sampling.count_baryons(hadrons.labels, hadrons.count, numbers, sums)
        counts, expected = sums.to_numpy().sum(axis=1).tolist(), (survey.net_baryons * hadrons.samples).tolist()
        for (antibaryons, _, baryons), net in zip(counts, expected, strict=True):
            yield {
                "hadron_baryon_balance": (baryons - antibaryons) / net - 1 if net else 0.0,
                "hadron_baryon_error": math.sqrt(max(baryons + antibaryons, 1)) / abs(net) if net else 0.0,
            }

    def _sums(self, events: int) -> tuple[DeviceArray, DeviceArray]:
        return self._device.reals(events, SLOTS, 3), self._device.reals(events, SLICES, 3, 2, 2)

    def _pass(
        self, surfaces: DeviceSurfaces, keys: Any, samples: Any, arrays: tuple[Any, ...], *, survey: bool
    ) -> None:
        settings = self._settings
        diffusion = settings.delta_f_diffusion and surfaces.baryons
        options = Options(settings.delta_f, settings.delta_f_bulk, diffusion, surfaces.boost_invariant, survey)
        elements = surfaces.elements, surfaces.labels, surfaces.densities, surfaces.count
        local_sampling.sample(settings.rescales, options, *elements, keys, samples, *self._tables, *arrays)
