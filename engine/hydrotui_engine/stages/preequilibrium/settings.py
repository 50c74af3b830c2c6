"""The `[preequilibrium]` table chooses the model that starts the fluid."""

from typing import TYPE_CHECKING, Literal

from hydrotui_engine.config.section import key
from hydrotui_engine.errors import InputError
from hydrotui_engine.stages.stage import Stage, Step, Work

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics

UNUSUAL_NORM = 2.5  # times the usual one
LEAST_SQRT_S = 19.0  # GeV, for streaming with net baryons
WIDEST = 30.0  # fm, about the side of the grid of Pb+Pb
BYTES_PER_POINT = 48  # e, the nine columns of its motion, and the framed profile


class PreequilibriumSettings(Stage):
    """This table chooses the way from the initial state to the start of the hydro."""

    model: Literal["none", "free_streaming"] = key(
        "none", "none starts the fluid at rest at hydro.tau0; with free_streaming, norm T_R is tau e"
    )
    time: float | None = key(
        None, "free_streaming: proper time at which hydro takes over; by default hydro.tau0", unit="fm", ge=0.05, le=5
    )

    reads = ("hydro.eos", "hydro.tau0", "hydro.dimensions", "hydro.eta_step")

    def end(self, physics: "Physics") -> float:
        """Return the proper time [fm] at which the hydro starts."""
        return physics.hydro.tau0 if self.model == "none" or self.time is None else self.time

    def build(self, physics: "Physics", device: "Device") -> Step:
        from hydrotui_engine.stages.preequilibrium.at_rest import AtRest
        from hydrotui_engine.stages.preequilibrium.free_streaming import FreeStreaming
        from hydrotui_engine.stages.preequilibrium.given_flow import GivenFlow

        if self.model == "none":
            return (GivenFlow if physics.starts_moving else AtRest)(physics, device)
        self.check(physics)
        return FreeStreaming(physics, device)

    def describe(self, physics: "Physics") -> list[str]:
        has_plateau = physics.hydro.dimensions == 3 and not physics.longitudinal
        along = ", with a plateau and Gaussian tails in space-time rapidity" if has_plateau else ""
        if physics.initial.model == "file" and has_plateau:
            along = ", with the file's own planes in space-time rapidity, or else a plateau and Gaussian tails"
        if physics.initial.quantity == "stress_energy":
            return [f"It is averaged over the hydro's cells, and Landau matching starts the fluid{along}."]
        if self.model == "none":
            return [f"There is no pre-equilibrium stage: the fluid starts at rest{along}."]
        baryons = ["Net baryons move with the partons."] if physics.hydro.baryons else []
        return [
            f"The initial energy streams freely, as massless partons with no longitudinal pressure{along}.",
            *baryons,
            "Landau matching then gives the fluid its energy density, flow, shear stress and bulk pressure.",
        ]

    def summary(self, physics: "Physics") -> str:
        return "" if self.model == "none" else f"free streaming to {self.end(physics):g} fm"

    def check(self, physics: "Physics") -> list[str]:
        hydro, tau = physics.hydro, self.end(physics)
        if self.model == "none":
            idle = ['preequilibrium.time has no effect without model = "free_streaming".'] if self.time else []
            return idle + _norm_warnings(physics)
        if physics.quantity == "stress_energy":
            raise InputError('A full T^{mu nu} has had its pre-equilibrium. Set preequilibrium.model = "none".')
        if physics.quantity != "tau_energy":
            remedy = (
                "Give the proper time at which the grid holds, in fm, as initial.norm, and set"
                if physics.quantity == "energy"
                else "For a reduced thickness that TRENTo wrote, remove initial.quantity. For a grid of tau e, set"
            )
            raise InputError(
                f'initial.quantity = "{physics.quantity}" cannot stream freely: the partons start from tau e at '
                f'tau -> 0, in GeV/fm^2. {remedy} initial.quantity = "tau_energy". To take the grid as it is, set '
                'preequilibrium.model = "none".'
            )
        if (hydro.time_step or 0.0) > hydro.longest_time_step(tau) * (1 + 1e-9):
            raise InputError(
                f"hydro.time_step = {hydro.time_step:g} fm is unstable from preequilibrium.time = {tau:g} fm: use at "
                f"most {hydro.longest_time_step(tau):g} fm, or remove time_step to have it chosen."
            )
        warnings = []
        if hydro.tau0 not in (tau, type(hydro)().tau0):
            warnings.append(f"hydro.tau0 has no effect: the hydro starts at preequilibrium.time = {tau:g} fm.")
        if hydro.baryons and physics.collision.sqrt_s < LEAST_SQRT_S:
            warnings.append(
                f"Below {LEAST_SQRT_S:g} GeV much of the energy is the baryons' mass, which free streaming turns into "
                'flow, so small events may fail. Set preequilibrium.model = "none".'
            )
        return warnings + _norm_warnings(physics)

    def work(self, physics: "Physics") -> Work:
        """Return the memory of the fluid. The time of streaming is far within the error of the hydro's estimate."""
        if self.model == "none":
            return physics.initial.work(physics)  # a copy of its planes, if it has any
        points = physics.initial_planes * (WIDEST / physics.hydro.step) ** 2
        return Work(bytes=round(BYTES_PER_POINT * points))


def _norm_warnings(physics: "Physics") -> list[str]:
    is_tau_e = physics.initial.model == "trento" and physics.quantity == "tau_energy"
    if not is_tau_e or physics.norm <= UNUSUAL_NORM * physics.usual_norm:
        return []
    cause = "initial.longitudinal" if physics.preequilibrium.model == "none" else "free streaming"
    return [
        f"With {cause}, initial.norm = {physics.norm:g} makes T_R into tau e, and the usual value is "
        f"{physics.usual_norm:.3g} GeV. A norm that was meant for entropy is several times too large."
    ]
