"""The hydro problem that every code is given, and what comes back."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.errors import InputError
from hydrotui_engine.states.surface import Surface
from peers.process import PeerError


@dataclass(frozen=True)
class Longitudinal:
    """A grid centred on eta_s = 0, and a plateau with Gaussian tails that multiplies the energy density."""

    points: int
    step: float
    flat: float = 2.0  # half-width of the plateau
    width: float = 1.8

    @property
    def envelope(self) -> NDArray[np.float64]:
        eta = (np.arange(self.points) - (self.points - 1) / 2) * self.step
        return np.asarray(np.exp(-(np.maximum(np.abs(eta) - self.flat, 0) ** 2) / (2 * self.width**2)))


@dataclass(frozen=True)
class HydroCase:
    """A fluid at rest at tau0 with constant eta/s and no bulk viscosity, run until it has frozen out."""

    energy: NDArray[np.float64]  # GeV/fm^3, [y, x], square, with a point at the origin
    step: float  # fm
    time_step: float  # fm
    tau0: float = 0.6  # fm
    eta_over_s: float = 0.16
    second_order: Literal["minimal", "dnmr"] = "minimal"
    eos: str = "hotqcd"
    freezeout_temperature: float = 0.137  # GeV
    surface_every: int = 2  # time steps between searches for the surface, which is on the hydro's grid
    longitudinal: Longitudinal | None = None  # None is boost invariant

    def __post_init__(self) -> None:
        if self.energy.shape != (self.side, self.side) or self.side % 2 == 0:
            raise InputError(f"The peers need a square grid with an odd side, not {self.energy.shape}.")

    @property
    def side(self) -> int:
        return len(self.energy)

    @property
    def cells(self) -> int:
        return self.side**2 * (self.longitudinal.points if self.longitudinal else 1)

    @property
    def freezeout_energy(self) -> float:
        """GeV/fm^3."""
        return float(load_eos(self.eos).energy_at_temperature(self.freezeout_temperature))

    def eos_rows(self, count: int, *, from_zero: bool = False) -> NDArray[np.float64]:
        """Rows of e, P, s, T, evenly spaced in e, that reach well above the hottest cell."""
        eos = load_eos(self.eos)
        energy = (np.arange(count) + (not from_zero)) * 1.5 * self.energy.max() / count
        return np.column_stack([energy, eos.pressure(energy), eos.entropy(energy), eos.temperature(energy)])


@dataclass(frozen=True)
class HydroResult:
    cpu_seconds: float
    cell_updates: int  # cells of the whole grid, times time steps
    lifetime: float  # fm: the latest tau on the surface
    volume: float  # fm^3: the integral of u.dSigma, per unit eta_s if boost invariant; no matter that starts cold
    surface: Surface | None = None  # from osu-hydro, to hand to frzout


def hydro_result(
    peer: str, case: HydroCase, cpu_seconds: float, steps: int, tau: NDArray[np.floating], volumes: NDArray[np.floating]
) -> HydroResult:
    """From the times and comoving volumes of a peer's surface elements, if they show a finished run."""
    volume = float(np.sum(volumes, dtype=np.float64))
    if not (steps and np.isfinite(volume) and volume > 0):
        raise PeerError(f"{peer} ended after {steps} steps with a surface of volume {volume:g} fm^3.")
    return HydroResult(cpu_seconds, steps * case.cells, float(tau.max()), volume)
