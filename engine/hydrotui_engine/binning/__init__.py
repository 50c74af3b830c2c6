"""The end of the chain bins the hadrons on the device. The sums are all that a study takes from it."""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

import hydrotui_engine.kernels  # noqa: F401 (sets Taichi's environment before it is imported)
from hydrotui_engine import moments
from hydrotui_engine.accumulators import ACCUMULATORS
from hydrotui_engine.binning.kernels import accumulate
from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.kernels.device import Device, DeviceArray
from hydrotui_engine.moments import Moments, Species, Sums, class_of
from hydrotui_engine.states.hadron_layout import DeviceHadrons

HADRONS_PER_COPY = 250_000  # of the sums, in each unit of rapidity; more would pass the digits of single precision


class Binning:
    def __init__(self, device: Device) -> None:
        self._device, self._masses = device, device.upload(decay_table().masses)
        self._classes = device.upload([*(class_of(h.pdg_id, h.charge) for h in hadron_table().hadrons), -1])
        self._rows = {}
        for name, accumulator in ACCUMULATORS.items():
            rows = {pdg_id: row for row, pdg_id in enumerate(accumulator.species.values())}
            self._rows[name] = device.upload([rows.get(pdg_id, -1) for pdg_id in decay_table().pdg_ids.tolist()])

    def moments(self, hadrons: DeviceHadrons, thermal: int, sums: Collection[str] = ()) -> list[Moments]:
        """Return the moments of each event of about `thermal` hadrons, with these named `sums` beside the usual."""
        bins, per_copy = (1, 1) if hadrons.boost_invariant else (moments.RAPIDITY_BINS, 16)
        copies = 1 << max(0, math.ceil(math.log2(thermal / (per_copy * HADRONS_PER_COPY))))
        charged = self._sum(hadrons, self._classes, copies, (len(Species), bins, moments.PT_BINS, moments.COLUMNS))
        found = [Moments(*each) for each in zip(charged, hadrons.samples, strict=True)]
        for name, each in ACCUMULATORS.items():
            if each.always or name in sums:
                spread = copies * (16 if each.pt_bins == 1 else 1)  # few bins fill sooner, and threads meet in them
                shape = len(each.species), bins, each.pt_bins, each.columns
                values = self._sum(hadrons, self._rows[name], spread, shape)
                for event, own in zip(found, values, strict=True):
                    event.named[name] = Sums(own, tuple(each.species), moments.COLUMN_NAMES[: each.columns])
        return found

    def _sum(
        self, hadrons: DeviceHadrons, rows: DeviceArray, copies: int, shape: tuple[int, ...]
    ) -> NDArray[np.float32]:
        sums = self._device.reals(len(hadrons.samples) * copies * math.prod(shape))
        accumulate(hadrons.momenta, hadrons.labels, hadrons.count, self._masses, rows, sums, copies, *shape)
        on_host = sums.to_numpy().reshape(-1, copies, *shape)
        merged = on_host if copies == 1 else on_host.sum(axis=1, dtype=np.float64)
        return np.asarray(merged, dtype=np.float32).reshape(-1, *shape)
