"""The `[preequilibrium]` table chooses the model that starts the fluid."""

from typing import TYPE_CHECKING, Literal

from hydrotui_engine.config.section import key
from hydrotui_engine.stages.stage import Stage, Step

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics


class PreequilibriumSettings(Stage):
    """This table chooses the way from the initial state to the start of the hydro."""

    model: Literal["none"] = key("none", "none starts the fluid at rest at hydro.tau0")

    reads = ("hydro.eos", "hydro.tau0", "hydro.dimensions", "hydro.eta_step")

    def build(self, physics: "Physics", device: "Device") -> Step:
        from hydrotui_engine.stages.preequilibrium.at_rest import AtRest

        return AtRest(physics, device)

    def describe(self, physics: "Physics") -> list[str]:
        along = ", with a plateau and Gaussian tails in space-time rapidity" if physics.hydro.dimensions == 3 else ""
        return [f"There is no pre-equilibrium stage: the fluid starts at rest{along}."]
