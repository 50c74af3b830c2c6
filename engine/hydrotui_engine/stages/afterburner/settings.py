"""The `[afterburner]` table sets what follows particlization."""

from typing import TYPE_CHECKING, Literal

from hydrotui_engine.config.section import key
from hydrotui_engine.stages.stage import Stage, Step

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics


class AfterburnerSettings(Stage):
    """This table chooses what becomes of sampled hadrons."""

    model: Literal["decays"] = key("decays", "decays lets resonances decay, unless freezeout.decays is false")

    def build(self, physics: "Physics", device: "Device") -> Step:
        from hydrotui_engine.stages.afterburner.decays import Decays

        return Decays(device, enabled=physics.freezeout.decays)

    def describe(self, physics: "Physics") -> list[str]:
        decays = "Resonances then decay." if self.summary(physics) else "Resonances do not decay."
        return [decays, "There is no hadronic rescattering."]

    def summary(self, physics: "Physics") -> str:
        return "decays" if physics.freezeout.decays and physics.freezeout.method == "sample" else ""
