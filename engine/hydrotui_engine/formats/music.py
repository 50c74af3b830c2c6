"""This module writes the freeze-out surface in MUSIC's text layout, which iSS reads too."""

from pathlib import Path

import numpy as np

from hydrotui_engine.constants import HBARC
from hydrotui_engine.states.surface import Surface


def write_music_surface(surface: Surface, path: Path) -> None:
    """Write one element to a line, in 29 columns and powers of fm, with no header.

    tau x y eta_s, dSigma_mu (4), u^mu (4), e T mu_B mu_S mu_Q (e+P)/T, pi^{mu nu} (upper triangle), Pi.

    MUSIC's u and pi are in the same orthonormal frame as ours. Its dSigma has no Jacobian and a Milne eta
    component: p.dSigma = tau (p^tau s_0 + p^x s_1 + p^y s_2 + p^z s_3 / tau), in `freeze_pseudo.cpp`.
    """
    normal = surface.normal.copy()
    normal[:, :3] /= surface.position[:, :1]
    entropy = (surface.energy_density + surface.pressure) / surface.temperature
    thermal = [surface.energy_density / HBARC, surface.temperature / HBARC, 0, 0, 0, entropy]
    rows, columns = np.triu_indices(4)
    table = np.column_stack(
        [
            surface.position,
            normal,
            surface.velocity,
            np.tile(thermal, (len(surface), 1)),
            surface.shear[:, rows, columns] / HBARC,
            surface.bulk / HBARC,
        ]
    )
    np.savetxt(path, table, fmt="%.8g")
