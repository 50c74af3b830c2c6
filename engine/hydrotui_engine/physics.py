"""`Physics` holds every setting that decides what one event gives. Its fields, in order, are the chain."""

import functools
from typing import Any

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.config.tables import flatten
from hydrotui_engine.errors import InputError
from hydrotui_engine.stages.afterburner.settings import AfterburnerSettings
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.stages.initial.longitudinal_settings import Longitudinal
from hydrotui_engine.stages.initial.nucleus_settings import NucleusSettings, NucleusTables
from hydrotui_engine.stages.initial.settings import (
    ENTROPY_PER_CHARGED_HADRON,
    MIN_BARYON_FREE_SQRT_S,
    YIELD_POWER_OF_ENERGY,
    Collision,
    InitialSettings,
    default_energy_norm,
    default_norm,
    default_plateau,
    norm_scaling,
)
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.stages.preequilibrium.settings import PreequilibriumSettings
from hydrotui_engine.stages.stage import Stage
from hydrotui_engine.states.fluid import Plateau
from hydrotui_engine.states.profiles import ProfileQuantity

_ENERGIES = ("tau_energy", "stress_energy")  # the norm scales an energy


class Physics(Section):
    """This holds the physics tables of a study, for one variant and one centrality class."""

    collision: Collision = key(Collision(), "what collides")
    nuclei: NucleusTables | None = key(None, "changes to built-in nuclei, and new ones, by name")
    initial: InitialSettings = key(InitialSettings(), "the entropy or energy that the collision leaves")
    preequilibrium: PreequilibriumSettings = key(PreequilibriumSettings(), "the way from there to the hydro")
    hydro: HydroSettings = key(HydroSettings(), "the fluid's evolution")
    freezeout: FreezeoutSettings = key(FreezeoutSettings(), "particlization, the change from fluid to hadrons")
    afterburner: AfterburnerSettings = key(AfterburnerSettings(), "what becomes of the hadrons")

    @property
    def stages(self) -> dict[str, Stage]:
        """The stages in their order, by the names of their tables."""
        return {name: getattr(self, name) for name in STAGES}

    @property
    def nuclei_in_use(self) -> dict[str, NucleusSettings]:
        """The tables of the projectile and the target. Those of other nuclei change no event."""
        colliding = (self.collision.projectile, self.collision.target) if self.initial.model == "trento" else ()
        return {name: table for name, table in sorted((self.nuclei or {}).items()) if name in colliding}

    def keys_until(self, stage: str | None = None) -> dict[str, Any]:
        """Return the values that decide a stage's result, by default the last one's. The back end does not count."""
        if stage == "initial" and self.longitudinal:  # it reads the norm, and fits the baryons to the hydro's start
            return self.keys_until("preequilibrium")
        later = stages_between(stage) if stage else []
        early = ["hydro.baryons"] if self.longitudinal else []
        early += ["hydro.dimensions", "hydro.eta_step"] if self.initial.model == "file" else []
        values = _values(self).items()
        return {name: value for name, value in values if first_reader(name) not in later or name in early}

    def fingerprint(self, stage: str) -> str:
        """Return the name of a stage's result: two variants for which it is equal can share that result."""
        return repr(self.keys_until(stage))

    @property
    def longitudinal(self) -> Longitudinal | None:
        """The three-dimensional initial state in use. Net baryons need one, so they bring its defaults."""
        if self.hydro.dimensions == 2 or self.initial.model != "trento":
            return None
        return self.initial.longitudinal or (Longitudinal() if self.hydro.baryons else None)

    def require_baryons_at_low_energy(self) -> None:
        """Refuse to leave out net baryons where they matter. A stored run may do so, so this is no validator."""
        sqrt_s, has_source = self.collision.sqrt_s, self.longitudinal or self.initial.model == "file"
        if sqrt_s < MIN_BARYON_FREE_SQRT_S and not (self.hydro.baryons and has_source):
            raise InputError(
                f"collision.sqrt_s = {sqrt_s:g} GeV is below {MIN_BARYON_FREE_SQRT_S:g} GeV, the limit with no net "
                f'baryon density. A plain number is in GeV: if you mean TeV, write "{sqrt_s:g} TeV". If you mean GeV, '
                "the collision stops many baryons: set hydro.baryons = true and hydro.dimensions = 3."
            )

    @property
    def quantity(self) -> ProfileQuantity:
        """What the initial profile stands for. T_R is an entropy, unless it streams freely or has fragments."""
        if self.initial.longitudinal or self.longitudinal:
            return "tau_energy"
        return self.initial.quantity or ("entropy" if self.preequilibrium.model == "none" else "tau_energy")

    @property
    def starts_moving(self) -> bool:
        """Whether the hydro starts with flow and stresses, from our pre-equilibrium stage or another program's."""
        return self.preequilibrium.model != "none" or self.initial.quantity == "stress_energy"

    @property
    def norm(self) -> float:
        """The factor that makes T_R into tau0 s or tau e. Unless one is given, a file's values are taken unscaled."""
        if self.initial.norm is not None:
            return self.initial.norm * self.norm_scale(self.initial.norm_sqrt_s or self.collision.sqrt_s)
        if self.initial.model == "trento":
            return self.usual_norm
        return 1.0 if self.quantity in _ENERGIES else self.hydro.tau0

    @property
    def usual_norm(self) -> float:
        """TRENTo's default normalisation at this energy."""
        return (default_energy_norm if self.quantity in _ENERGIES else default_norm)(self.collision.sqrt_s)

    @property
    def yield_power(self) -> float:
        """The power of the normalisation with which the multiplicity grows, roughly."""
        return YIELD_POWER_OF_ENERGY if self.quantity in _ENERGIES else 1.0

    def norm_scale(self, sqrt_s: float) -> float:
        """Return the factor that carries a normalisation from the energy `sqrt_s` [GeV] to that of these settings."""
        if self.initial.norm_power is not None:
            return float((self.collision.sqrt_s / sqrt_s) ** self.initial.norm_power)
        return float(norm_scaling(self.collision.sqrt_s, sqrt_s) ** (1 / self.yield_power))

    def norm_for(self, dnch_deta: float, mult: float) -> float:
        """Return a first guess of the normalisation at which a profile of integral `mult` gives this multiplicity."""
        mult *= self.hydro.tau0 if self.quantity == "stress_energy" else 1.0
        entropy_norm = ENTROPY_PER_CHARGED_HADRON * dnch_deta / mult
        if self.quantity not in _ENERGIES:
            return entropy_norm
        relative = entropy_norm / default_norm(self.collision.sqrt_s)
        return float(self.usual_norm * relative ** (1 / self.yield_power))

    @property
    def plateau(self) -> Plateau:
        """The profile along the beam, before it is narrowed for an event that would hold too much energy."""
        flat, width = default_plateau(self.collision.sqrt_s)
        return Plateau(
            flat if self.initial.eta_flat is None else self.initial.eta_flat, self.initial.eta_width or width
        )

    @property
    def switching_temperature(self) -> float:
        """The temperature of the freeze-out surface [GeV], where it has no net baryons."""
        if self.freezeout.energy_density is None:
            return self.freezeout.temperature
        from hydrotui_engine.eos.load import load_eos

        return float(load_eos(self.hydro.eos).temperature(self.freezeout.energy_density))

    @property
    def switching_energy(self) -> float:
        """The energy density of the freeze-out surface [GeV/fm^3]."""
        from hydrotui_engine.eos.load import load_eos

        given = self.freezeout.energy_density
        return given or float(load_eos(self.hydro.eos).energy_at_temperature(self.freezeout.temperature))

    @property
    def has_corona(self) -> bool | None:
        """Whether matter that starts below the freeze-out surface makes hadrons. None: if the file has planes."""
        if self.freezeout.corona is not None:
            return self.freezeout.corona
        if self.hydro.baryons or self.longitudinal is not None:
            return True
        return None if self.initial.model == "file" and self.hydro.dimensions == 3 else False

    @property
    def frame_rapidity(self) -> float:
        """The rapidity of the nucleon pair in the frame of the results. Only a three-dimensional start is shifted."""
        return (self.collision.rapidity_shift or 0.0) if self.longitudinal else 0.0

    @property
    def initial_planes(self) -> int:
        """The planes in eta_s that TRENTo fills. Under a plateau, one stands for all."""
        if (model := self.longitudinal) is None:
            return 1
        reach = model.eta_max(self.collision.sqrt_s) + abs(self.frame_rapidity)
        return 2 * int(reach / self.hydro.eta_step) + 1

    @property
    def eta_reach(self) -> float:
        """The |eta_s| to which a typical event's warm matter reaches."""
        if self.longitudinal:
            return self.collision.beam_rapidity + abs(self.frame_rapidity) + 1.0
        return self.plateau.reach(1000.0)

    def with_norm(self, norm: float) -> "Physics":
        """Return these settings with a fixed normalisation."""
        initial = self.initial.model_copy(update={"norm": norm, "norm_sqrt_s": None, "dnch_deta": None})
        return self.model_copy(update={"initial": initial})

    def with_norm_from(self, sqrt_s: float) -> "Physics":
        """Return these settings with their `norm` carried to their energy, from `norm_sqrt_s` or else `sqrt_s`."""
        if self.initial.norm is None:
            return self
        return self.with_norm(self.initial.norm * self.norm_scale(self.initial.norm_sqrt_s or sqrt_s))


STAGES = {name: type(field.default) for name, field in Physics.model_fields.items() if isinstance(field.default, Stage)}


def stages_between(first: str, last: str | None = None) -> list[str]:
    """Return the stages after `first`, up to the one before `last` or to the end."""
    order = list(STAGES)
    return order[order.index(first) + 1 : order.index(last) if last else None]


@functools.cache
def first_reader(name: str) -> str:
    """Return the first stage whose result depends on a dotted key."""
    table, leaf = name.split(".")[:2]
    order = list(STAGES)
    own = order.index(table) + (leaf in STAGES[table].for_next_stage) if table in STAGES else 0
    return next((stage for stage in order[:own] if name in STAGES[stage].reads), order[own])


@functools.lru_cache(maxsize=64)
def _values(physics: Physics) -> dict[str, Any]:
    tables = physics.model_dump(mode="json")
    tables["nuclei"] = {name: tables["nuclei"][name] for name in physics.nuclei_in_use} or None
    values = {".".join(path): value for path, value in flatten(tables).items()}
    unused = ["hydro.backend", *(["initial.eta_flat", "initial.eta_width"] if physics.hydro.dimensions == 2 else [])]
    if physics.initial.norm_sqrt_s is None:  # the norm has been carried to this energy
        unused.append("initial.norm_power")
    return {name: value for name, value in values.items() if name not in unused and value is not None}
