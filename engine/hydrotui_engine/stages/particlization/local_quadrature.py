"""With net baryons or a corona, each emitter of the quadrature has a distribution of its own in every element."""

from collections.abc import Iterator

import numpy as np

from hydrotui_engine.hadrons.gas import Array
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.particlization.emitters import Emitter, of_local_gases
from hydrotui_engine.stages.particlization.kernels.local_gas import write_gases
from hydrotui_engine.stages.particlization.local_gas import GasTable, gas_table
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.surface_layout import BULK, DIFFUSION, ENERGY_DENSITY, FLOW, DeviceSurfaces


def local_emitters(
    device: Device, settings: FreezeoutSettings, surfaces: DeviceSurfaces
) -> Iterator[tuple[Emitter, Array]]:
    """Yield each emitter with a row for each element, whose columns are named in `kernels.spectra`."""
    assert surfaces.densities is not None
    found = device.reals(surfaces.count, len(GasTable._fields) + 1)
    write_gases(device.upload(np.stack(gas_table(False), axis=-1)), surfaces.densities, found)
    *columns, scale = found.to_numpy().T.astype(float)
    gas = GasTable._make(columns)
    elements, densities = (each.to_numpy()[: surfaces.count] for each in (surfaces.elements, surfaces.densities))
    e, u, q = densities[:, ENERGY_DENSITY], elements[:, FLOW : FLOW + 3], densities[:, DIFFUSION:]

    shear = settings.delta_f * gas.beta**2 / (2 * e * (1 + gas.pressure))
    bulk = settings.delta_f_bulk * elements[:, BULK] * gas.bulk / e
    along_tau = np.sum(u * q, axis=1) / np.sqrt(1 + np.sum(u**2, axis=1))
    drift = settings.delta_f_diffusion * gas.diffusion / e * np.vstack([-along_tau, q.T])  # p.drift is p.q at rest
    alphas = np.column_stack([gas.alpha_b, gas.alpha_q, gas.alpha_s])
    shifts = np.column_stack([gas.bulk_b, gas.bulk_q, gas.bulk_s])
    drifting = np.column_stack([np.ones_like(e), gas.diffusion_q, gas.diffusion_s])
    for emitter in of_local_gases(surfaces.temperature, 1 / gas.beta, alphas):
        thermal = scale * emitter.weights, gas.beta, np.sum(alphas * emitter.charges, axis=1)
        of_bulk = bulk, gas.bulk_energy, np.sum(shifts * emitter.charges, axis=1)
        of_diffusion = np.sum(drifting * emitter.charges, axis=1), gas.diffusion_momentum, *drift
        yield emitter, np.column_stack([*thermal, shear, *of_bulk, *of_diffusion])
