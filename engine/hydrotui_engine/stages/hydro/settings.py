"""The `[hydro]` table sets the grid, the equation of state and the viscosities."""

import math
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from pydantic import model_validator

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.constants import HBARC
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.backends import BackendChoice
from hydrotui_engine.stages.stage import Stage, Step, Work

if TYPE_CHECKING:
    from hydrotui_engine.eos.equation import EquationOfState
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


# Without bulk viscosity, the bulk pressure of a start is carried until it has relaxed to this zeta/s. At exactly
# zero it would decay through denormal numbers, which are slow.
NEGLIGIBLE_BULK = 1e-6


class Shear(Section):
    """eta/s = minimum + slope (T - t_min), with one slope on each side of t_min, and never below zero."""

    minimum: float = key(0.08, "eta/s at t_min", ge=0, le=2)
    t_min: float = key(0.15, "temperature of the kink", unit="GeV", ge=0.05, le=1)
    slope_below: float = key(0.0, "slope below t_min: negative rises on cooling", unit="1/GeV", ge=-50, le=50)
    slope_above: float = key(0.0, "slope above t_min: positive rises on heating", unit="1/GeV", ge=-50, le=50)
    curvature: float = key(0.0, "slope_above is multiplied by (T / t_min)^curvature", ge=-2, le=2)
    hadronic: float | None = key(None, "eta/s just below t_min, if it jumps there from minimum", ge=0, le=2)
    relaxation: float = key(5.0, "tau_pi (e + P) / eta", ge=2, le=20)
    tau_pi_pi: float = key(10 / 7, "the pi-sigma term over tau_pi, unless second_order is minimal", ge=0, le=4)
    phi_7: float = key(18 / 35, "the pi-pi term times e + P, unless second_order is minimal", ge=0, le=2)
    from_bulk: float = key(6 / 5, "lambda_{pi Pi} / tau_pi, if second_order is coupled", ge=0, le=4)
    factor_mu_200: float = key(1.0, "factor on eta/s at mu_B = 0.2 GeV; it is 1 at 0, and linear between", ge=0, le=50)
    factor_mu_400: float = key(1.0, "factor on eta/s from mu_B = 0.4 GeV on", ge=0, le=50)

    def eta_over_s(self, temperature: float) -> float:
        """Return eta/s at this temperature [GeV] and mu_B = 0."""
        warmer = temperature - self.t_min
        if warmer < 0:
            return max(self.at_kink_from_below + self.slope_below * warmer, 0.0)
        return max(self.minimum + self.slope_above * warmer * math.pow(temperature / self.t_min, self.curvature), 0.0)

    @property
    def at_kink_from_below(self) -> float:
        return self.minimum if self.hadronic is None else self.hadronic

    def relaxation_time(self, temperature: float) -> float:
        """Return tau_pi [fm] at this temperature [GeV]."""
        return self.relaxation * HBARC * self.eta_over_s(temperature) / temperature


class Bulk(Section):
    """zeta/s = maximum / (1 + x^2), with x = (T - t_peak) / (width (1 + skew sign(T - t_peak)))."""

    maximum: float = key(0.08, "zeta/s at the peak", ge=0, le=0.5)
    t_peak: float = key(0.18, "temperature of the peak", unit="GeV", ge=0.05, le=1)
    width: float = key(0.03, "half-width of the peak", unit="GeV", ge=0.001, le=1)
    skew: float = key(0.0, "the width is 1 + skew times as large above the peak, and 1 - skew below", gt=-1, lt=1)
    relaxation: float = key(1 / 14.55, "tau_Pi (1/3 - cs^2)^2 (e + P) / zeta", ge=0.01, le=1)
    from_shear: float = key(8 / 5, "lambda_{Pi pi} / (tau_Pi (1/3 - cs^2)), if second_order is coupled", ge=0, le=4)
    peak_shift: float = key(0.0, "the peak lies at t_peak - peak_shift mu_B^2", unit="1/GeV", ge=0, le=1)

    def zeta_over_s(self, temperature: float) -> float:
        """Return zeta/s at this temperature [GeV] and mu_B = 0."""
        warmer = temperature - self.t_peak
        return self.maximum / (1 + (warmer / (self.width * (1 + math.copysign(1, warmer) * self.skew))) ** 2)


class Diffusion(Section):
    """kappa = C_B n (coth(mu_B / T) / 3 - n T / (e + P)) / T, and tau_q = C_B / T (arXiv:1804.10557)."""

    coefficient: float = key(0.4, "C_B, which sets both the conductivity and the relaxation time", ge=0.01, le=2)


class Terms(NamedTuple):
    """These parts of the equations are compiled only when they are on."""

    bulk: bool = False
    dnmr: bool = False  # the pi-sigma and pi-pi terms
    coupled: bool = False  # shear and bulk drive each other
    curved: bool = False  # eta/s(T) has a curvature or a jump
    skewed: bool = False  # zeta/s(T) has two widths
    baryons: bool = False
    diffusion: bool = False


class HydroSettings(Stage):
    """This table sets the fluid's evolution."""

    dimensions: Literal[2, 3] = key(3, "3 for (3+1)D; 2 is boost invariant")
    tau0: float = key(
        0.6, "proper time at which hydro starts, unless preequilibrium.time is given", unit="fm", ge=0.05, le=5
    )
    step: float = key(0.2, "transverse grid step", unit="fm", ge=0.01, le=1)
    eta_step: float = key(0.3, "grid step in space-time rapidity", ge=0.02, le=1)
    time_step: float | None = key(
        None, "a fixed time step; by default it follows the grid and grows with tau", unit="fm", ge=1e-4
    )
    eos: str = key(
        "hotqcd",
        '"hotqcd", "conformal", or a path to a table of e, P, s, T or to a folder of NEOS tables',
        file=lambda eos: eos not in ("", *BUILT_IN_EOS),
        min_length=1,
    )
    second_order: Literal["minimal", "dnmr", "coupled"] = key(
        "minimal", "minimal has the pi theta terms; dnmr adds pi-sigma and pi-pi; coupled adds shear-bulk couplings too"
    )
    backend: BackendChoice = key("auto", "where kernels run; auto takes a GPU if there is one")
    shear: Shear = key(Shear(), "shear viscosity over entropy density")
    bulk: Bulk | None = key(None, "bulk viscosity over entropy density; off unless given")
    baryons: bool = key(False, "evolve the net baryon current, with the equation of state at finite density")
    diffusion: Diffusion | None = key(None, "diffusion of net baryons; off unless given")

    reads = ("freezeout.temperature", "freezeout.energy_density", "freezeout.corona")

    @property
    def terms(self) -> Terms:
        shear, bulk = self.shear, self.bulk
        return Terms(
            bulk=bulk is not None,
            dnmr=self.second_order != "minimal",
            coupled=self.second_order == "coupled" and bulk is not None,
            curved=shear.curvature != 0 or shear.hadronic is not None,
            skewed=bulk is not None and bulk.skew != 0,
            baryons=self.baryons,
            diffusion=self.baryons and self.diffusion is not None,
        )

    def as_run(self, physics: "Physics") -> Self:
        """Return these settings as they follow the pre-equilibrium stage, which may leave a bulk pressure."""
        if not physics.starts_moving:
            return self
        bulk = self.bulk or Bulk(maximum=NEGLIGIBLE_BULK, from_shear=0.0)
        return self.model_copy(update={"tau0": physics.preequilibrium.end(physics), "bulk": bulk})

    def build(self, physics: "Physics", device: "Device") -> Step:
        from hydrotui_engine.stages.hydro.evolution import Evolution

        return Evolution(device, self.as_run(physics), physics.switching_temperature, physics.has_corona)

    def describe(self, physics: "Physics") -> list[str]:
        kind = "(3+1)-dimensional" if self.dimensions == 3 else "boost-invariant"
        sentences = [f"The fluid evolves by {kind} Israel-Stewart hydrodynamics.", *self._describe_baryons()]
        if self.terms.dnmr:
            couplings = "with" if self.terms.coupled else "without"
            sentences.append(
                "It has the second-order terms of Denicol, Niemi, Molnar and Rischke, "
                f"{couplings} the couplings of shear to bulk."
            )
        if self.bulk is None:
            sentences.append("There is no bulk viscosity.")
        if self.eos == "hotqcd" and self.baryons:
            sentences.append(
                "The equation of state is HotQCD's of 2014, continued to finite density by the lattice's Taylor "
                "coefficients and joined to a hadron resonance gas, with n_S = 0 and n_Q = 0.4 n_B."
            )
        elif self.eos == "hotqcd":
            sentences.append("The equation of state is HotQCD's of 2014, joined to a hadron resonance gas.")
        return sentences

    def _describe_baryons(self) -> list[str]:
        if not self.baryons:
            return ["It has no net baryon density."]
        diffusion = "without diffusion"
        if self.diffusion:
            diffusion = (
                f"with the diffusion of Denicol et al. (arXiv:1804.10557) at C_B = {self.diffusion.coefficient:g}, "
                "whose relaxation time is lengthened where it would be acausal"
            )
        return [
            f"The net baryon current is evolved, {diffusion}.",
            "At finite mu_B the values given as eta/s and zeta/s are eta T/(e + P) and zeta T/(e + P).",
        ]

    def summary(self, physics: "Physics") -> str:
        baryons = " with baryons" if self.baryons else ""
        return f"{'boost-invariant' if self.dimensions == 2 else '(3+1)D'} hydro{baryons}, step {self.step:g} fm"

    def check(self, physics: "Physics") -> list[str]:
        from hydrotui_engine.eos.load import load_dense_eos, load_eos

        try:
            eos = load_dense_eos(self.eos).at_zero_density if self.baryons else load_eos(self.eos)
        except InputError as error:
            raise InputError(f"hydro.eos: {error}") from None
        warnings = [f"{name} has no effect without {need}." for name, need in self._idle_keys().items()]
        if (speed := self.fastest_signal(eos, physics.switching_temperature)) > 1:
            warnings.append(
                f"These relaxation times let signals travel at {speed:.2f} c, and an acausal event can blow up on any "
                f"grid. Raise hydro.shear.relaxation{' or hydro.bulk.relaxation' if self.bulk else ''}."
            )
        return warnings

    def fastest_signal(self, eos: "EquationOfState", lowest: float) -> float:
        """Return the greatest speed of a small disturbance of a fluid in equilibrium, above `lowest` [GeV].

        Its square is cs^2 + (4/3) eta / (tau_pi (e + P)) + zeta / (tau_Pi (e + P)).
        """
        e = eos.energy_at_temperature([lowest * 1.03**step for step in range(40)])
        cs2 = (eos.pressure(1.01 * e) - eos.pressure(0.99 * e)) / (0.02 * e)
        bulk = (1 / 3 - cs2) ** 2 / self.bulk.relaxation if self.bulk else 0.0
        return math.sqrt(max(cs2 + 4 / 3 / self.shear.relaxation + bulk))

    def _idle_keys(self) -> dict[str, str]:
        """Return the keys that were changed but whose term is off, each with what it needs."""
        shear, bulk, usual, terms = self.shear, self.bulk or Bulk(), Shear(), self.terms
        dnmr, coupled = 'hydro.second_order = "dnmr" or "coupled"', 'hydro.second_order = "coupled" and hydro.bulk'
        baryons = "hydro.baryons = true"
        keys = (
            ("shear.curvature", shear.curvature and not shear.slope_above, "hydro.shear.slope_above"),
            ("shear.tau_pi_pi", shear.tau_pi_pi != usual.tau_pi_pi and not terms.dnmr, dnmr),
            ("shear.phi_7", shear.phi_7 != usual.phi_7 and not terms.dnmr, dnmr),
            ("shear.from_bulk", shear.from_bulk != usual.from_bulk and not terms.coupled, coupled),
            ("bulk.from_shear", bulk.from_shear != Bulk().from_shear and not terms.coupled, coupled),
            ("shear.factor_mu_200", shear.factor_mu_200 != 1 and not self.baryons, baryons),
            ("shear.factor_mu_400", shear.factor_mu_400 != 1 and not self.baryons, baryons),
            ("bulk.peak_shift", bulk.peak_shift and not self.baryons, baryons),
            ("diffusion", self.diffusion and not self.baryons, baryons),
        )
        return {f"hydro.{name}": need for name, is_idle, need in keys if is_idle}

    def work(self, physics: "Physics") -> Work:
        from hydrotui_engine.stages.hydro.cost import relative_cost, typical_event

        return Work(relative_cost(self.terms) * typical_event(physics)[1])

    def smallest_cell(self, tau: float) -> float:
        """Return the shortest side of a cell at proper time tau [fm]."""
        return self.step if self.dimensions == 2 else min(self.step, tau * self.eta_step)

    def time_step_at(self, tau: float) -> float:
        """Return the step [fm] that starts at tau. It depends on no event, so a batch can share it."""
        return self.time_step or min(COURANT * self.smallest_cell(tau), tau * self.step / EXPANSION_LENGTH)

    def longest_time_step(self, tau: float) -> float:
        """Return the longest step [fm] that is stable from proper time tau on."""
        return COURANT_LIMIT * min(self.smallest_cell(tau), tau)

    @model_validator(mode="after")
    def _time_step_is_stable(self) -> Self:
        limit = self.longest_time_step(self.tau0)
        if self.time_step is not None and self.time_step > limit * (1 + 1e-9):
            raise ValueError(
                f"time_step = {self.time_step:g} fm is unstable on this grid: "
                f"use at most {limit:g} fm, or remove time_step to have it chosen"
            )
        return self
