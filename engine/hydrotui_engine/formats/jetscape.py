"""This module writes the medium and the binary collisions as JETSCAPE reads them.

The layouts are those of `Hydroinfo_h5.cpp` and `NcollListFromFile.cc` in JETSCAPE 94dc8011.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import h5py
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from hydrotui_engine.states.medium import MediumFrame, MediumGrid


class JetDataWriter:
    """The writer starts a `JetData.h5`, with `about` as its attributes. The format holds the plane eta_s = 0 alone."""

    def __init__(self, path: Path, grid: "MediumGrid", about: dict[str, float]) -> None:
        self._path, self._grid = path, grid
        bounds = {"XL": -grid.reach, "XH": grid.reach, "YL": -grid.reach, "YH": grid.reach, "OutputViscousFlag": 1}
        steps = {"DX": grid.step, "DY": grid.step, "Tau0": grid.tau0, "dTau": grid.tau_step}
        with h5py.File(path, "w", locking=False) as file:
            file.attrs.update(about)
            event = file.create_group("Event")  # the reader takes each of its members for a frame
            event.attrs.update({name: np.array([value], np.int32) for name, value in bounds.items()})
            event.attrs.update({name: np.array([value], np.float64) for name, value in steps.items()})

    def write(self, frame: "MediumFrame") -> None:
        """Add the frame's datasets, each indexed [x, y], in GeV and fm."""
        grid, u = self._grid, frame.velocity
        values = {
            "e": frame.energy_density,
            "s": frame.entropy_density,
            "P": frame.pressure,
            "Temp": frame.temperature,
            "Vx": u[:, 1] / u[:, 0],
            "Vy": u[:, 2] / u[:, 0],
            "BulkPi": frame.bulk,
        } | {f"Pi{i}{j}": frame.shear[:, i, j] for i in range(4) for j in range(i, 4)}
        middle = frame.cells[:, 2] == 0
        x, y = frame.cells[middle, :2].T + grid.reach
        plane = np.zeros((2 * grid.reach + 1,) * 2, np.float32)
        with h5py.File(self._path, "r+", locking=False) as file:
            group = file.create_group(f"Event/Frame_{frame.number:04d}")
            group.attrs["Time"] = [grid.tau0 + frame.number * grid.tau_step]
            for name, of_cells in values.items():
                plane[x, y] = of_cells[middle]
                group.create_dataset(name, data=plane, chunks=plane.shape, compression="gzip", compression_opts=1)


def write_binary_collisions(positions: NDArray[np.float64], path: Path) -> None:
    """Write an `NcollList.dat`. The reader skips exactly one line, and drops a last row that has no line end."""
    np.savetxt(path, positions, fmt="%.5f", header="x y [fm] of each binary collision")
