"""Pratt and Torrieri's rescaling is tabulated here for every gas that an element can have."""

import functools

import numpy as np
from scipy.interpolate import CubicSpline

from hydrotui_engine.hadrons.gas import Array
from hydrotui_engine.stages.particlization.kernels.local_gas import LEAST_RATIO, MOST_RATIO, RATIOS
from hydrotui_engine.stages.particlization.local_gas import phase_space_at_poles
from hydrotui_engine.stages.particlization.rescaling import fit_rescaling

# How a gas answers to rescaling depends on little but its P/e. These (e [GeV/fm^3], mu_B / T) span that, rising.
REFERENCE_GASES = ((0.25, 30.0), (0.25, 11.0), (0.25, 5.5), (0.25, 3.0), (0.25, 0.0), (0.01, 0.0))


@functools.cache
def rescalings_by_pressure(widths: bool) -> tuple[Array, Array]:
    """Return the stacked `scales`, and each `highest`, of the gases that `kernels.local_gas` tells apart by P/e."""
    ratios, tables = [], []
    for energy_density, alpha in REFERENCE_GASES:
        _, p, energy, hadrons, _ = space = phase_space_at_poles(energy_density, alpha, widths=widths)
        own = float(np.sum(hadrons * energy))
        ratios.append(float(np.sum(hadrons * p**2 / (3 * energy))) / own)
        tables.append(fit_rescaling(space, own, ratios[-1]))
    known, wanted = np.log(ratios), np.log(np.geomspace(LEAST_RATIO, MOST_RATIO, RATIOS))
    scales = CubicSpline(known, [table.scales for table in tables])(wanted)
    return np.concatenate(scales), np.exp(CubicSpline(known, np.log([table.highest for table in tables]))(wanted))
