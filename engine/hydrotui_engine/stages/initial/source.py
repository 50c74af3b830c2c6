"""The source of a study's initial states is checked, sized and made here. Only making TRENTo's imports Taichi."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.stages.initial.file_checks import check_file, file_entropy
from hydrotui_engine.stages.initial.file_source import FileEvents, FileSource
from hydrotui_engine.stages.initial.longitudinal import require_consistent
from hydrotui_engine.stages.initial.nuclei import Configurations, WoodsSaxon
from hydrotui_engine.stages.initial.nucleus_settings import Nuclei
from hydrotui_engine.stages.initial.settings import ENTROPY_PER_CHARGED_HADRON, Collision, InitialSettings, default_norm
from hydrotui_engine.stages.initial.trento import effective_share, find_nuclei, trento_model
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.profiles import Profiles

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics

# The hydro's step over the constituents' width. In p+Pb, v3 is 3% off at a half, and 10% at 0.93.
_GOOD_STEP, _COARSEST_STEP = 0.5, 0.75


class InitialSource(Protocol):
    """A source gives the events of one variant. Event k is the same in any batch, and at any step of the hydro."""

    def profiles(self, seed: int, indices: Sequence[int]) -> Profiles:
        """Return these events on the device, at the hydro's step."""

    def properties(self, seed: int, indices: Sequence[int]) -> list[dict[str, float]]:
        """Return what `profiles` gives as properties, without the grids."""

    def binary_collisions(self, seed: int, index: int) -> NDArray[np.float64]:
        """Return x and y [fm] of the midpoint of each colliding pair of nucleons, in the frame of the profile."""

    def participants(self, seed: int, index: int) -> tuple[int, int]:
        """Return how many nucleons of the projectile collide, and how many of the target."""

    def mean_mult(self) -> float:
        """Return the mean `mult` of the class in the minimum-bias sample, or of the file's events."""

    def describe(self) -> dict[str, Any]:
        """Return provenance, fit for JSON."""


def check_initial(collision: Collision, initial: InitialSettings, nuclei: Nuclei = None) -> None:
    """Raise InputError for a nucleus or a file that cannot be used."""
    if initial.model == "trento":
        trento_model(collision, initial, nuclei)
        return
    try:
        FileEvents(initial).mean_mult()
    except InputError as error:
        raise InputError(f"initial.path: {error}") from None


def check_for_hydro(physics: "Physics") -> None:
    """Refuse what only `hydrotui initial` can take: a grid too large or coarse, or a T_R that passes for a density."""
    initial = physics.initial
    physics.require_baryons_at_low_energy()
    require_consistent(physics)
    if width := _unresolved_width(physics, _COARSEST_STEP):
        raise InputError(
            f"hydro.step = {physics.hydro.step:g} fm is too coarse for initial.constituent_width = {width:g} fm. "
            f"Use a step of at most {_COARSEST_STEP * width:g} fm, and better {_GOOD_STEP * width:g} fm."
        )
    if initial.model == "file":
        check_file(physics)


def step_warnings(physics: "Physics") -> list[str]:
    """Return a warning if the hydro's grid only just resolves the constituents."""
    if width := _unresolved_width(physics, _GOOD_STEP):
        return [
            f"hydro.step = {physics.hydro.step:g} fm is coarse for constituents of {width:g} fm: yields and flow may "
            f"be several percent off. Use {_GOOD_STEP * width:g} fm or less."
        ]
    return []


def _unresolved_width(physics: "Physics", step_in_widths: float) -> float | None:
    """Return the constituents' width [fm] if the hydro's step is more than this share of it."""
    width = physics.initial.constituent_width if physics.initial.constituents > 1 else None
    return width if width and physics.hydro.step > step_in_widths * width * (1 + 1e-9) else None


def initial_warnings(collision: Collision, initial: InitialSettings, nuclei: Nuclei = None) -> list[str]:
    """Return what the user should know of settings that have passed `check_initial`."""
    if initial.model == "file":
        return FileEvents(initial).warnings()
    model = trento_model(collision, initial, nuclei)
    named = dict(zip((collision.projectile, collision.target), model.nuclei, strict=True))
    found = [f"{name}: {n.caveat}." for name, n in named.items() if isinstance(n, Configurations) and n.caveat]
    if (share := effective_share(model.nuclei)) < 0.5:
        found.append(
            f"Events of {collision.projectile}+{collision.target} carry weights, so errors are those of a sample about "
            f"{1 / share:.0f} times smaller. Raise events to make up for it."
        )
    low, high = collision.centrality
    if high < 1:
        found.append(
            f"collision.centrality is in percent, so this is the class {low:g}-{high:g}%. "
            f"For {100 * low:g}-{100 * high:g}%, write [{100 * low:g}, {100 * high:g}]."
        )
    if initial.min_distance and not any(isinstance(nucleus, WoodsSaxon) for nucleus in model.nuclei):
        found.append("initial.min_distance has no effect: it applies only to Woods-Saxon nuclei.")
    return found


def initial_source(
    collision: Collision, initial: InitialSettings, step: float, device: "Device", nuclei: Nuclei = None
) -> InitialSource:
    """Return the source of these settings' events, at eta_s = 0 on a hydro grid of this step [fm]."""
    if initial.model == "file":
        return FileSource(initial, step, device)
    from hydrotui_engine.stages.initial.trento_source import TrentoSource

    return TrentoSource(collision, initial, step, device, nuclei)


def source_of(physics: "Physics", device: "Device") -> InitialSource:
    """Return the source of these settings' events."""
    hydro = physics.hydro
    if physics.initial.model == "file" and hydro.dimensions == 3:
        return FileSource(physics.initial, hydro.step, device, hydro.eta_step)
    return initial_source(physics.collision, physics.initial, hydro.step, device, physics.nuclei)


def binary_collisions(physics: "Physics", seed: int, index: int, device: "Device") -> NDArray[np.float64]:
    """Return x and y [fm] of each binary collision of one event, in the frame of its profile and its hydro."""
    return source_of(physics, device).binary_collisions(seed, index)


class InitialStep:
    """The first step of the chain gives a batch its profiles."""

    def __init__(self, physics: "Physics", device: "Device") -> None:
        self._source = source_of(physics, device)
        self._origin, self._quantity = self._source.describe(), physics.quantity

    def run(self, state: None, batch: Batch) -> Profiles:
        profiles = self._source.profiles(batch.seed, batch.indices)
        batch.record("initial", profiles.properties)
        batch.record("origin", [self._origin] * len(batch.events))
        return replace(profiles, quantity=self._quantity)


def typical_entropy(physics: "Physics") -> float:
    """Return dS/d(eta_s) at tau0."""
    collision, initial = physics.collision, physics.initial
    if initial.dnch_deta is not None:
        return ENTROPY_PER_CHARGED_HADRON * initial.dnch_deta
    if initial.model == "file":
        return file_entropy(physics)
    entropy_norm = default_norm(collision.sqrt_s) * math.pow(physics.norm / physics.usual_norm, physics.yield_power)
    return entropy_norm * _central_mult(physics) * (1 - sum(collision.centrality) / 200) ** 3


def mult_bounds(physics: "Physics") -> tuple[float, float]:
    """Return rough bounds on the mean `mult` of the class, for p near 0. They part where few nucleons collide."""
    inner, outer = (1 - edge / 100 for edge in physics.collision.centrality)
    fit = _central_mult(physics) * (inner**4 - outer**4) / (4 * (inner - outer))
    return 0.8 * fit, 1.2 * fit + 2


def _central_mult(physics: "Physics") -> float:
    """Return a fit to TRENTo's `mult` in head-on collisions at p = 0, good to a factor 1.5 from p+Pb to Pb+Pb."""
    pair = find_nuclei(physics.collision, physics.initial, physics.nuclei)
    light, heavy = sorted(nucleus.mass_number for nucleus in pair)
    return float(0.85 * light**0.75 * heavy**0.25)
