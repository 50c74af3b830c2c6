"""Every setting that decides what one event gives."""

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.stages.initial.settings import (
    Collision,
    InitialSettings,
    default_norm,
    default_plateau,
    norm_scaling,
)
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.stages.preequilibrium.plateau import Plateau


class Physics(Section):
    """The physics tables of a study, for one variant and one centrality class."""

    collision: Collision = key(Collision(), "what collides")
    initial: InitialSettings = key(InitialSettings(), "the state at the start of the hydro")
    hydro: HydroSettings = key(HydroSettings(), "the fluid's evolution")
    freezeout: FreezeoutSettings = key(FreezeoutSettings(), "the change from fluid to hadrons")

    @property
    def norm(self) -> float:
        """The factor in tau0 s = norm T_R. Unless one is given, a file's values are s itself."""
        if self.initial.norm is not None:
            return self.initial.norm
        return default_norm(self.collision.sqrt_s) if self.initial.model == "trento" else self.hydro.tau0

    @property
    def plateau(self) -> Plateau:
        """The profile along the beam. It is fitted to each event unless the study gives one of its lengths."""
        sqrt_s, flat, width = self.collision.sqrt_s, self.initial.eta_flat, self.initial.eta_width
        usual_flat, usual_width = default_plateau(sqrt_s)
        return Plateau(usual_flat if flat is None else flat, width or usual_width, sqrt_s, flat is None and not width)

    def with_norm(self, norm: float) -> "Physics":
        """Return these settings with a fixed normalisation."""
        return self.model_copy(update={"initial": self.initial.model_copy(update={"norm": norm, "dnch_deta": None})})

    def with_norm_from(self, sqrt_s: float) -> "Physics":
        """Return these settings with their `norm`, which was given at the energy `sqrt_s` [GeV], carried to theirs."""
        if self.initial.norm is None:
            return self
        return self.with_norm(self.initial.norm * norm_scaling(self.collision.sqrt_s, sqrt_s))
