"""This module writes MUSIC's files: the freeze-out surface, which iSS reads too, and the medium's evolution."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.constants import HBARC
from hydrotui_engine.states.surface import Chemistry, Surface, energy_and_pressure

if TYPE_CHECKING:
    from hydrotui_engine.states.medium import MediumFrame, MediumGrid

_VALUES_PER_CELL = 17


def write_music_surface(surface: Surface, path: Path, gas: Chemistry) -> None:
    """Write one element to a line, in 29 columns and powers of fm, with no header.

    tau x y eta_s, dSigma_mu (4), u^mu (4), e T mu_B mu_S mu_Q (e+P)/T, pi^{mu nu} (upper triangle), Pi.
    With net baryons, n and q^mu (4) follow, as with MUSIC's `Include_Rhob_Yes_1_No_0` and `turn_on_baryon_diffusion`.

    MUSIC's u and pi are in the same orthonormal frame as ours. Its dSigma has no Jacobian and a Milne eta
    component: p.dSigma = tau (p^tau s_0 + p^x s_1 + p^y s_2 + p^z s_3 / tau), in `freeze_pseudo.cpp`.
    """
    normal = surface.normal.copy()
    normal[:, :3] /= surface.position[:, :1]
    energy, pressure = energy_and_pressure(surface)
    thermal = np.column_stack(np.broadcast_arrays(energy, gas.temperature, gas.mu_B, gas.mu_S, gas.mu_Q))
    baryons = []
    if surface.baryon_density is not None:
        baryons = [surface.baryon_density, 0 * surface.velocity if surface.diffusion is None else surface.diffusion]
    rows, columns = np.triu_indices(4)
    table = np.column_stack(
        [
            surface.position,
            normal,
            surface.velocity,
            thermal / HBARC,
            (energy + pressure) / gas.temperature,
            surface.shear[:, rows, columns] / HBARC,
            surface.bulk / HBARC,
            *baryons,
        ]
    )
    np.savetxt(path, table, fmt="%.8g")


class EvolutionWriter:
    """The writer starts an `evolution_all_xyeta.dat`, as `OutputEvolutionDataXYEta_chun` of MUSIC 1fd9f40 has it.

    All is float32. JETSCAPE's reader takes the grid to be square and centred, and eta_min to be -n_eta d(eta) / 2.
    """

    def __init__(self, path: Path, grid: "MediumGrid") -> None:
        self._path, self._grid = path, grid
        planes_below = grid.eta_reach + 1 if grid.eta_reach else 0
        self._centre = np.array([grid.reach, grid.reach, planes_below])
        across = [2 * grid.reach + 1, grid.step, -grid.reach * grid.step]
        along = [max(2 * planes_below, 1), grid.eta_step, -planes_below * grid.eta_step]
        flags = [grid.baryons, 1, 1, 0]  # baryon density, shear, bulk, diffusion
        header = [grid.tau0, grid.tau_step, *across, *across, *along, *flags, _VALUES_PER_CELL + 2 * grid.baryons]
        path.write_bytes(np.array(header, np.float32).tobytes())

    def write(self, frame: "MediumFrame") -> None:
        """Add a row for each cell: itau ix iy ieta e P T cs^2 ux uy uz [n mu_B] Wxx Wxy Wxz Wyy Wyz Pi.

        Units are GeV and fm, and u is in the laboratory frame. W is the shear stress in the rest frame. It and Pi are
        divided by e + P.
        """
        to_lab = _boosts_along_beam(frame.cells[:, 2].astype(np.float64) * self._grid.eta_step)
        u = np.einsum("nij,nj->ni", to_lab, frame.velocity)
        to_rest = _spatial_rows_of_boosts(u) @ to_lab
        stress = (to_rest @ frame.shear @ to_rest.transpose(0, 2, 1))[:, [0, 0, 0, 1, 1], [0, 1, 2, 1, 2]]
        thermal = frame.energy_density, frame.pressure, frame.temperature, frame.sound_speed_squared
        viscous = np.column_stack([stress, frame.bulk]) / (frame.energy_density + frame.pressure)[:, None]
        baryons = (frame.baryon_density, frame.mu_B) if self._grid.baryons else ()
        place = np.full(len(u), frame.number), frame.cells + self._centre
        rows = np.column_stack([*place, *thermal, u[:, 1:], *baryons, viscous])
        with self._path.open("ab") as file:
            file.write(rows.astype(np.float32).tobytes())


def _boosts_along_beam(rapidity: NDArray[np.float64]) -> NDArray[np.float64]:
    boosts = np.tile(np.eye(4), (len(rapidity), 1, 1))
    boosts[:, 0, 0] = boosts[:, 3, 3] = np.cosh(rapidity)
    boosts[:, 0, 3] = boosts[:, 3, 0] = np.sinh(rapidity)
    return boosts


def _spatial_rows_of_boosts(u: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the rows x, y and z of the pure boost that brings each u^mu to rest."""
    flow = u[:, 1:, None]
    return np.concatenate([-flow, np.eye(3) + flow * u[:, None, 1:] / (1 + u[:, :1, None])], axis=2)
