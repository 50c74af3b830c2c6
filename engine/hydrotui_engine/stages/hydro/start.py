"""The start of a batch: energy densities at tau0, and a grid sized to each event."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.kernels import eos_bins
from hydrotui_engine.kernels.device import DeviceArray
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.grid import Bounds, lifetime_estimate, warm_eta_reach
from hydrotui_engine.stages.hydro.kernels import loading
from hydrotui_engine.stages.preequilibrium.plateau import Plateau
from hydrotui_engine.states.profiles import Profiles

RUNAWAY_FACTOR = 10.0  # no sound event gets this much denser than its first peak


@dataclass(frozen=True)
class Start:
    """e = energy[event, y, x] * plateau[event, |plane|] in GeV/fm^3. Cell (0, 0) is the middle point of `energy`."""

    energy: DeviceArray
    plateau: NDArray[np.float64]
    x_middle: float  # fm
    y_middle: float
    bounds: list[Bounds]
    ceilings: list[float]
    scales: list[float]  # by which each plateau was narrowed
    failures: list[str | None]  # of events that hold more energy than collided


class Starter:
    """Makes the start of each batch."""

    def __init__(self, fluid: Fluid, eos: EquationOfState, plateau: Plateau) -> None:
        self._fluid, self._plateau = fluid, plateau
        self._by_entropy = fluid.device.upload(eos_bins.by_entropy(eos))
        self._freezeout_entropy = float(eos.entropy(eos.energy_at_temperature(fluid.freezeout_temperature)))

    def start(self, profiles: Profiles, norm: float) -> Start:
        """An entropy profile is scaled as tau0 s = norm * value; an energy density is taken as it is."""
        fluid, hydro = self._fluid, self._fluid.hydro
        events, rows, columns = profiles.values.shape
        energy = fluid.device.reals(events, rows, columns)
        survey = fluid.device.reals(events, rows, loading.SURVEY)
        scale = norm / hydro.tau0 if profiles.quantity == "entropy" else 0.0
        loading.survey(
            fluid.scheme, profiles.values, energy, survey, fluid.eos_table, self._by_entropy, scale, fluid.warm_energy
        )
        surveys = survey.to_numpy().astype(float)
        fits: list[tuple[float, str | None]] = [(1.0, None)] * events
        if hydro.dimensions == 3:
            central = [hydro.tau0 * hydro.step**2 * math.fsum(one[:, loading.ENERGY]) for one in surveys]
            fits = [self._plateau.fit(*each, hydro.eta_step) for each in zip(central, profiles.properties, strict=True)]
        return Start(
            energy=energy,
            plateau=np.array([self._plateau.factors(hydro.eta_step, scale) for scale, _ in fits]),
            x_middle=profiles.x_first + columns // 2 * profiles.step,
            y_middle=profiles.y_first + rows // 2 * profiles.step,
            bounds=[self._bounds(one, columns, scale) for one, (scale, _) in zip(surveys, fits, strict=True)],
            ceilings=[RUNAWAY_FACTOR * max(one[:, loading.PEAK].max(), 1.0) for one in surveys],
            scales=[scale for scale, _ in fits],
            failures=[failure for _, failure in fits],
        )

    def _bounds(self, survey: NDArray[np.float64], columns: int, scale: float) -> Bounds:
        hydro = self._fluid.hydro
        warm_rows = np.flatnonzero(survey[:, loading.LAST_WARM] >= 0) - len(survey) // 2
        if not warm_rows.size:
            return Bounds.around((0, 0), (0, 0), 0.0, 0.0, hydro)
        low = (int(survey[:, loading.FIRST_WARM].min()) - columns // 2, int(warm_rows[0]))
        high = (int(survey[:, loading.LAST_WARM].max()) - columns // 2, int(warm_rows[-1]))
        entropy = hydro.tau0 * hydro.step**2 * math.fsum(survey[:, loading.ENTROPY])
        contrast = survey[:, loading.PEAK].max() / self._fluid.warm_energy
        reach = warm_eta_reach(contrast, scale * self._plateau.flat, scale * self._plateau.width)
        return Bounds.around(low, high, lifetime_estimate(entropy, self._freezeout_entropy), reach, hydro)
