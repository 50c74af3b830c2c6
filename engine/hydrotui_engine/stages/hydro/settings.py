"""The `[hydro]` table sets the grid, the equation of state and the viscosities."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.constants import HBARC
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.backends import BackendChoice
from hydrotui_engine.stages.stage import Stage, Step, Work

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics

# No signal may cross more than this share of a cell in one step (the limit of the Kurganov-Tadmor scheme).
COURANT_LIMIT = 0.5
COURANT = 0.4  # of the shortest side of a cell, in a step that is not given
MAX_LIFETIME = 100.0  # fm: an event that is still hot then has failed

# Early on, the longitudinal expansion sets the pace: dtau / tau is at most step / EXPANSION_LENGTH, so that a
# finer grid brings a finer time step throughout.
EXPANSION_LENGTH = 4.0  # fm

BUILT_IN_EOS = ("hotqcd", "conformal")


class Shear(Section):
    """eta/s = minimum + slope (T - t_min), with one slope on each side of t_min, and never below zero."""

    minimum: float = key(0.08, "eta/s at t_min", ge=0, le=2)
    t_min: float = key(0.15, "temperature of the kink", unit="GeV", ge=0.05, le=1)
    slope_below: float = key(0.0, "slope below t_min: negative rises on cooling", unit="1/GeV", ge=-50, le=50)
    slope_above: float = key(0.0, "slope above t_min: positive rises on heating", unit="1/GeV", ge=-50, le=50)

    def relaxation_time(self, temperature: float) -> float:
        """Return tau_pi = 5 eta / (e + P) [fm] at this temperature [GeV]."""
        slope = self.slope_below if temperature < self.t_min else self.slope_above
        return 5 * HBARC * max(self.minimum + slope * (temperature - self.t_min), 0.0) / temperature


class Bulk(Section):
    """zeta/s = maximum / (1 + ((T - t_peak) / width)^2)."""

    maximum: float = key(0.08, "zeta/s at the peak", ge=0, le=0.5)
    t_peak: float = key(0.18, "temperature of the peak", unit="GeV", ge=0.05, le=1)
    width: float = key(0.03, "half-width of the peak", unit="GeV", ge=0.001, le=1)


class HydroSettings(Stage):
    """This table sets the fluid's evolution."""

    dimensions: Literal[2, 3] = key(3, "3 for (3+1)D; 2 is boost invariant")
    tau0: float = key(0.6, "proper time at which hydro starts", unit="fm", ge=0.05, le=5)
    step: float = key(0.2, "transverse grid step", unit="fm", ge=0.01, le=1)
    eta_step: float = key(0.3, "grid step in space-time rapidity", ge=0.02, le=1)
    time_step: float | None = key(
        None, "a fixed time step; by default it follows the grid and grows with tau", unit="fm", ge=1e-4
    )
    eos: str = key(
        "hotqcd",
        '"hotqcd", "conformal", or a path to a table of e, P, s, T',
        file=lambda eos: eos not in ("", *BUILT_IN_EOS),
        min_length=1,
    )
    second_order: Literal["minimal", "dnmr"] = key(
        "minimal", "tau_pi = 5 eta/(e+P) and the (4/3) pi theta term; dnmr adds the pi-sigma and pi-pi terms"
    )
    backend: BackendChoice = key("auto", "where kernels run; auto takes a GPU if there is one")
    shear: Shear = key(Shear(), "shear viscosity over entropy density")
    bulk: Bulk | None = key(None, "bulk viscosity over entropy density; off unless given")

    reads = ("freezeout.temperature",)

    def build(self, physics: "Physics", device: "Device") -> Step:
        from hydrotui_engine.stages.hydro.evolution import Evolution

        return Evolution(device, self, physics.freezeout.temperature)

    def describe(self, physics: "Physics") -> list[str]:
        kind = "(3+1)-dimensional" if self.dimensions == 3 else "boost-invariant"
        sentences = [f"The fluid evolves by {kind} Israel-Stewart hydrodynamics.", "It has no net baryon density."]
        if self.bulk is None:
            sentences.append("There is no bulk viscosity.")
        if self.eos == "hotqcd":
            sentences.append("The equation of state is HotQCD's of 2014, joined to a hadron resonance gas.")
        return sentences

    def summary(self, physics: "Physics") -> str:
        return f"{'boost-invariant' if self.dimensions == 2 else '(3+1)D'} hydro, step {self.step:g} fm"

    def check(self, physics: "Physics") -> list[str]:
        from hydrotui_engine.eos.load import load_eos

        try:
            load_eos(self.eos)
        except InputError as error:
            raise InputError(f"hydro.eos: {error}") from None
        return []

    def work(self, physics: "Physics") -> Work:
        from hydrotui_engine.stages.hydro.cost import typical_event

        return Work(typical_event(physics)[1])

    def smallest_cell(self, tau: float) -> float:
        """Return the shortest side of a cell at proper time tau [fm]."""
        return self.step if self.dimensions == 2 else min(self.step, tau * self.eta_step)

    def time_step_at(self, tau: float) -> float:
        """Return the step [fm] that starts at tau. It depends on no event, so a batch can share it."""
        return self.time_step or min(COURANT * self.smallest_cell(tau), tau * self.step / EXPANSION_LENGTH)

    @model_validator(mode="after")
    def _time_step_is_stable(self) -> Self:
        limit = COURANT_LIMIT * min(self.smallest_cell(self.tau0), self.tau0)
        if self.time_step is not None and self.time_step > limit * (1 + 1e-9):
            raise ValueError(
                f"time_step = {self.time_step:g} fm is unstable on this grid: "
                f"use at most {limit:g} fm, or remove time_step to have it chosen"
            )
        return self
