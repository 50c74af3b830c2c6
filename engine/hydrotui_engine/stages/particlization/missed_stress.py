"""No correction carries every stress. What it misses is measured here, with no sampling noise.

Errors of either sign are added by their size, so that none hides another, as they can in the hadrons' total energy.
"""

import functools

import numpy as np

from hydrotui_engine.hadrons.gas import Array, HadronGas
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.particlization.delta_f import carried_by_bulk_term
from hydrotui_engine.stages.particlization.kernels.missed_stress import of_linear, of_rescaling
from hydrotui_engine.stages.particlization.rescaling import target
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.surface_layout import DeviceSurfaces

REACH, NODES = 4.0, 321  # of the table, in Pi over the gas's pressure
SLOTS = 64  # over which an event's sum is spread


@functools.lru_cache(maxsize=16)
def _linear_errors(gas: HadronGas) -> Array:
    """Return the hadrons' energy density and pressure less the fluid's [GeV/fm^3], for each Pi of the table."""
    bulk = gas.pressure * np.linspace(-REACH, REACH, NODES)
    energy, pressure = carried_by_bulk_term(gas, bulk)
    return np.column_stack([energy, pressure - bulk])


def missed_stress(device: Device, settings: FreezeoutSettings, surfaces: DeviceSurfaces, batch: Batch) -> Array:
    """Return each event's missed flux [GeV]. A stress counts if it is corrected for, but linear shear never does."""
    missed, has_bulk = np.zeros(len(batch.events)), any(e.diagnostics.bulk_inverse_reynolds != 0 for e in batch.events)
    if settings.rescales or (settings.delta_f_bulk and has_bulk):
        gas, sums = settings.gas(surfaces.temperature, surfaces.energy_density), device.reals(len(missed), SLOTS)
        elements = surfaces.elements, surfaces.labels, surfaces.count
        if settings.rescales:
            of_rescaling(*elements, target(settings, surfaces), gas.pressure, sums)
        else:
            of_linear(*elements, device.upload(_linear_errors(gas)), REACH * gas.pressure, sums)
        missed = sums.to_numpy().sum(axis=1, dtype=float)
    return missed


def missed_momenta(surfaces: DeviceSurfaces, missed: Array) -> list[dict[str, float]]:
    """Return each event's diagnostic. It is over e u.dSigma, or with a corona, whose e is lower, over the energy."""
    whole = surfaces.energy_density * surfaces.volumes if surfaces.densities is None else surfaces.energies
    return [{"missed_momentum": float(part / own) if own > 0 else 0.0} for part, own in zip(missed, whole, strict=True)]
