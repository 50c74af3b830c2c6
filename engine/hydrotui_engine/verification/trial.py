"""The hydro started on an exact flow, to be compared with it later."""

from collections.abc import Callable

import numpy as np

from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.hydro.fluid import Fluid, Safeguards
from hydrotui_engine.stages.hydro.grid import Bounds
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.stages.hydro.snapshots import coordinates, read_cells, write_cells
from hydrotui_engine.states.fluid import DeviceFluid, Plateau
from hydrotui_engine.verification.exact import Array, Flow

# Every cell is stepped and no stress is capped: exact flows are known far out into their dilute tails.
UNGUARDED = Safeguards(stress_cap=1.0, stress_cap_energy=0.0, warm_energy=0.0)
NEVER_FREEZES = 1e-3  # GeV


class Trial:
    """A box of 2 `half` + 1 cells along x, y and eta_s, in vacuum. Compare only where its edges cannot reach."""

    def __init__(
        self, device: Device, hydro: HydroSettings, eos: EquationOfState, flow: Flow, half: tuple[int, int, int]
    ) -> None:
        assert hydro.time_step is not None
        self._flow, self._dt = flow, hydro.time_step
        self.fluid = fluid = Fluid(device, hydro, eos, NEVER_FREEZES, UNGUARDED)
        filled = device.upload(np.ones((1, 1, 2 * half[1] + 1, 2 * half[0] + 1)))
        fluid.load(
            DeviceFluid(hydro.tau0, filled, [Plateau(np.inf, 1.0)]),
            [Bounds((-half[0], -half[1], -half[2]), half)],
            [np.inf],
        )
        self.x, self.y, self.eta = coordinates(fluid)
        self.inside = read_cells(fluid)["e"][0] > 0.5
        for steps_ago, state in enumerate((fluid.present, fluid.earlier, fluid.spare)):
            values = self.exact(hydro.tau0 - steps_ago * self._dt)
            e = values["e"]
            cs2 = (eos.pressure(1.01 * e) - eos.pressure(0.99 * e)) / (0.02 * e + 1e-300)
            write_cells(fluid, state, values | {"P": eos.pressure(e), "cs2": cs2, "T": eos.temperature(e)}, self.inside)
        fluid.follow()

    def run_to(self, tau: float) -> None:
        for _ in range(round((tau - self.fluid.tau) / self._dt)):
            self.fluid.step(self._dt)

    def ours(self) -> dict[str, Array]:
        return {name: values[0] for name, values in read_cells(self.fluid).items()}

    def exact(self, tau: float | None = None) -> dict[str, Array]:
        """At the present time unless another is given, and zero outside the box."""
        points = (coordinate[self.inside] for coordinate in (self.x, self.y, self.eta))
        values = {}
        for name, known in self._flow(self.fluid.tau if tau is None else tau, *points).variables().items():
            values[name] = np.zeros(self.inside.shape)
            values[name][self.inside] = known
        return values

    def errors(self, region: np.ndarray) -> Callable[[str], float]:
        """The relative L1 error of any variable over a region."""
        ours, exact, cells = self.ours(), self.exact(), region & self.inside
        return lambda name: float(np.abs(ours[name] - exact[name])[cells].sum() / np.abs(exact[name])[cells].sum())
