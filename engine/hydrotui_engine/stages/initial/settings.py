"""The `[collision]` and `[initial]` tables set what collides, and the model of the initial state."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.constants import NUCLEON_MASS
from hydrotui_engine.stages.initial.longitudinal_settings import Longitudinal
from hydrotui_engine.stages.stage import Stage, Step, Work
from hydrotui_engine.states.profiles import ProfileQuantity

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics

ENTROPY_PER_CHARGED_HADRON = 7.7  # dS/d(eta_s) at tau0 over dNch/deta, at small viscosity
YIELD_POWER_OF_ENERGY = 0.75  # s grows as e^(3/4)
MIN_SQRT_S = 7.0  # GeV: below it, the nuclei take most of the fireball's life to pass through each other
MIN_BARYON_FREE_SQRT_S = 50.0  # GeV: below it, pbar/p is under a half, and a fluid with no net baryons is wrong
WIDEST_PROFILE = 45.0  # fm, about the side of the grid that holds any Pb+Pb event

_NUCLEUS = "a species (Pb, Au2, O, ...), an imported set, or a path to nucleon configurations"
_KEYS_OF_MODEL = {
    "trento": (
        "p",
        "q",
        "k",
        "nucleon_width",
        "constituents",
        "constituent_width",
        "min_distance",
        "stream",
        "minimum_bias",
        "longitudinal",
    ),
    "file": ("path", "step", "eta_step", "quantity", "rows", "axes", "columns"),
}


def names_a_file(nucleus: str) -> bool:
    """Return whether a projectile or target is a path. No species or imported set has a dot or a slash."""
    return any(mark in nucleus for mark in "./\\")


def norm_scaling(sqrt_s: float, reference: float) -> float:
    """Return the factor that carries a normalisation from the energy `reference` to `sqrt_s` [GeV].

    The multiplicity of a participant grows as s^0.155 (ALICE, PRL 116, 222302 (2016)).
    """
    return float((sqrt_s / reference) ** 0.31)


def default_norm(sqrt_s: float) -> float:
    """Return TRENTo's normalisation [1/fm^2 of tau0 s per unit T_R] where a study neither gives nor tunes one.

    With the other defaults it gives about ALICE's dNch/deta in 30-40% Pb+Pb at 5.02 TeV (PRL 116, 222302 (2016)).
    """
    return 96.0 * norm_scaling(sqrt_s, 5020.0)


def default_energy_norm(sqrt_s: float) -> float:
    """Return the normalisation [GeV] in tau e = norm T_R where a study neither gives nor tunes one.

    With the other defaults, and about 1 fm of free streaming, it gives the multiplicity that `default_norm` gives.
    """
    return float(27.0 * norm_scaling(sqrt_s, 5020.0) ** (1 / YIELD_POWER_OF_ENERGY))


def default_plateau(sqrt_s: float) -> tuple[float, float]:
    """Return `eta_flat` and `eta_width` at this energy [GeV]. They are 2 and 1.8 at 5.02 TeV.

    The width grows as the root of the beam rapidity, as Landau's does. The plateau grows so that, at the default
    norm, the fireball holds the same share of its participants' energy at every energy.
    """
    beam, reference = (math.acosh(energy / (2 * NUCLEON_MASS)) for energy in (sqrt_s, 5020.0))
    return 2.0 + (beam - reference) / 3, 1.8 * math.sqrt(beam / reference)


class Collision(Section):
    """This table says what collides, at what energy, and how centrally."""

    projectile: str = key("Pb", _NUCLEUS, file=names_a_file, min_length=1)
    target: str = key("Pb", _NUCLEUS, file=names_a_file, min_length=1)
    sqrt_s: float = key(
        5020.0, "energy of a nucleon pair; below 50 it needs hydro.baryons", unit="GeV", ge=MIN_SQRT_S, le=100_000
    )
    centrality: tuple[float, float] = key(
        (0.0, 100.0), "the class, as percentiles of the minimum-bias multiplicity", unit="%"
    )
    cross_section: float | None = key(
        None, "inelastic nucleon-nucleon cross section; by default from sqrt_s", unit="fm^2", ge=1, le=15
    )
    mass_number: int | None = key(
        None, "nucleons in each configuration of a raw float32 file whose name does not say", ge=1, le=300
    )
    rapidity_shift: float | None = key(
        None,
        "rapidity of the nucleon pair in the laboratory, along the projectile: 0.465 in the LHC's p+Pb",
        ge=-1,
        le=1,
    )

    @property
    def sigma_nn(self) -> float:
        """The inelastic cross section in use [fm^2].

        The fit to measurements is J. S. Moreland's (Duke-QCD/trento, commit 8493d21). It gives 3.13 fm^2 up to
        7.7 GeV, 4.23 at 200 GeV, 6.36 at 2.76 TeV and 6.99 at 5.02 TeV.
        """
        if self.cross_section is not None:
            return self.cross_section
        return float(3.1253 + 0.1280 * max(math.log(self.sqrt_s) - 2.0412, 0.0) ** 1.8231)

    @property
    def beam_rapidity(self) -> float:
        """The rapidity of the projectile, in the frame of the nucleon pair."""
        return math.acosh(self.sqrt_s / (2 * NUCLEON_MASS))

    @field_validator("centrality")
    @classmethod
    def _class_is_usable(cls, edges: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= edges[0] < edges[1] <= 100:
            raise ValueError("the edges must rise and lie from 0 to 100 percent, such as [30, 40]")
        if edges[1] - edges[0] < 0.1 - 1e-9:
            raise ValueError("the class must be at least 0.1 percent wide; 30 to 40 percent is [30, 40]")
        return edges


class InitialSettings(Stage):
    """This table sets the entropy or energy at the start of the hydro."""

    model: Literal["trento", "file"] = key("trento", "TRENTo events, or a grid from a file")
    p: float = key(0.0, "TRENTo: exponent of the generalised mean of the two thicknesses", ge=-10, le=10)
    q: float = key(1.0, "TRENTo: power of that mean; at 4/3, tau e gives an entropy that is linear in it", ge=0.5, le=2)
    k: float = key(
        1.0,
        "TRENTo: shape of the gamma-distributed weight of each participant, or of each constituent",
        ge=0.05,
        le=1e6,
    )
    nucleon_width: float = key(0.5, "TRENTo: Gaussian width of a nucleon", unit="fm", ge=0.3, le=2)
    constituents: int = key(1, "TRENTo: Gaussian constituents in each nucleon", ge=1, le=20)
    constituent_width: float | None = key(
        None, "TRENTo: Gaussian width of a constituent; at most nucleon_width", unit="fm", ge=0.1, le=2
    )
    min_distance: float = key(
        0.0, "TRENTo: least distance between the nucleons of a Woods-Saxon nucleus", unit="fm", ge=0, le=1.8
    )
    stream: int | None = key(
        None, "TRENTo: draw other collisions, and another minimum-bias sample, for each value", ge=1, le=2**31
    )
    minimum_bias: int | None = key(
        None, "TRENTo: collisions in the sample that places the centrality classes; by default 40000", ge=4000, le=10**6
    )
    path: str | None = key(None, "file: text, NumPy's or HDF5", file=True, min_length=1)
    step: float | None = key(None, "file: distance between its points, unless it says", unit="fm", ge=0.001, le=2)
    eta_step: float | None = key(None, "file: distance between its planes in eta_s, unless it says", ge=0.001, le=2)
    quantity: ProfileQuantity | None = key(
        None, "file: what it holds: e, s, tau e or a full T^{mu nu}; needed unless TRENTo wrote the file"
    )
    rows: Literal["y", "x"] = key("y", "file: the coordinate that rises from one row to the next")
    axes: str | None = key(None, 'file: the axes of an array, the slowest first, such as "eta y x"', max_length=100)
    columns: str | None = key(None, 'file: the columns of a list of cells, such as "x y eta e n"', max_length=1000)
    dnch_deta: float | None = key(
        None, "tune the normalisation to this charged multiplicity at midrapidity", gt=0, le=10_000
    )
    norm: float | None = key(
        None, "the normalisation: norm T_R is tau0 s, or tau e with free streaming or longitudinal", gt=0, le=10_000
    )
    norm_sqrt_s: float | None = key(
        None, "the energy at which norm holds; by default collision.sqrt_s", unit="GeV", ge=MIN_SQRT_S, le=100_000
    )
    norm_power: float | None = key(
        None, "the norm grows as sqrt_s to this power; by default 0.31, or 0.413 for tau e", ge=0, le=1
    )
    eta_flat: float | None = key(
        None, "half-width of the plateau in space-time rapidity; by default from sqrt_s", ge=0, le=10
    )
    eta_width: float | None = key(
        None, "Gaussian width of the energy density beyond the plateau; by default from sqrt_s", ge=0.1, le=5
    )
    longitudinal: Longitudinal | None = key(
        None, "TRENTo: a three-dimensional initial state in place of the plateau; off unless given, or hydro.baryons"
    )

    reads = ("hydro.step", "preequilibrium.model")
    for_next_stage = ("dnch_deta", "norm", "norm_sqrt_s", "norm_power", "eta_flat", "eta_width")

    def build(self, physics: "Physics", device: "Device") -> Step:
        from hydrotui_engine.stages.initial.source import InitialStep, check_for_hydro

        check_for_hydro(physics)
        if model := physics.longitudinal:
            from hydrotui_engine.stages.initial.longitudinal_source import LongitudinalStep

            return LongitudinalStep(model, physics, device)
        return InitialStep(physics, device)

    def describe(self, physics: "Physics") -> list[str]:
        if self.model == "file":
            kind = "a full energy-momentum tensor" if self.quantity == "stress_energy" else "a grid"
            return [f"The initial state is {kind} from a file."]
        from hydrotui_engine.stages.initial.methods import model_sentences

        classes = "Centrality classes are percentiles of its multiplicity in a minimum-bias sample."
        return ["Initial states follow the TRENTo model.", *model_sentences(physics), classes]

    def summary(self, physics: "Physics") -> str:
        collision = physics.collision
        nuclei = f"{Path(collision.projectile).name}+{Path(collision.target).name}"
        words = "TRENTo {} at {:g} GeV, {:g}-{:g}%".format(nuclei, collision.sqrt_s, *collision.centrality)
        words += f", {self.constituents} constituents of {self.constituent_width:g} fm" if self.constituents > 1 else ""
        for name, table in physics.nuclei_in_use.items():
            given = table.model_dump(exclude_none=True)
            words += f", {name} with " + " ".join(f"{leaf}={value:g}" for leaf, value in given.items()) if given else ""
        words += ", with a fireball and fragments" if physics.longitudinal else ""
        words = Path(self.path).name if self.path else words
        if self.dnch_deta:
            return f"{words}, tuned to dNch/deta = {self.dnch_deta:g}"
        return f"{words}, norm {self.norm:g}" if self.norm else words

    def check(self, physics: "Physics") -> list[str]:
        from hydrotui_engine.stages.initial import file_checks, longitudinal, source

        source.check_initial(physics.collision, self, physics.nuclei)
        source.check_for_hydro(physics)
        warnings = source.initial_warnings(physics.collision, self, physics.nuclei) + source.step_warnings(physics)
        warnings += file_checks.check_planes(physics) if self.model == "file" else []
        return warnings + longitudinal.longitudinal_warnings(physics)

    def work(self, physics: "Physics") -> Work:
        """Return the memory of the planes. Filling them takes a few percent of the hydro's time."""
        if physics.longitudinal is None:
            return Work()
        fields = 1 + physics.hydro.baryons
        return Work(bytes=round(4 * fields * physics.initial_planes * (WIDEST_PROFILE / physics.hydro.step) ** 2))

    def typical_entropy(self, physics: "Physics") -> float:
        """Return dS/d(eta_s) at the start of the hydro, from which its cost is estimated."""
        from hydrotui_engine.stages.initial.source import typical_entropy

        return typical_entropy(physics)

    @field_validator("axes", "columns")
    @classmethod
    def _names_are_known(cls, text: str | None, info: ValidationInfo) -> str | None:
        if text is not None:
            from hydrotui_engine.formats import cell_tables, grid

            (grid.axis_names if info.field_name == "axes" else cell_tables.column_names)(text)
        return text

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.dnch_deta is not None and self.norm is not None:
            raise ValueError("dnch_deta and norm both set the normalisation: remove one")
        if self.norm_sqrt_s is not None and self.norm is None:
            raise ValueError("norm_sqrt_s is the energy at which norm holds: give norm too, or remove norm_sqrt_s")
        other = "file" if self.model == "trento" else "trento"
        for name in _KEYS_OF_MODEL[other]:
            if getattr(self, name) != InitialSettings.model_fields[name].default:
                raise ValueError(
                    f'{name} has no meaning with model = "{self.model}": remove it, or set model = "{other}"'
                )
        if self.model == "file" and self.path is None:
            raise ValueError('model = "file" needs path, the file that holds the grid')
        if self.quantity == "energy" and (self.dnch_deta is not None or self.norm is not None):
            name = "dnch_deta" if self.norm is None else "norm"
            raise ValueError(f"an energy density is used unscaled: remove {name}")
        return self

    @model_validator(mode="after")
    def _constituents_fit_their_nucleon(self) -> Self:
        width, whole = self.constituent_width, self.nucleon_width
        if width is None and self.constituents > 1:
            raise ValueError(f"constituents need constituent_width, of at most nucleon_width = {whole:g} fm")
        if width is not None and width > whole:
            raise ValueError(
                f"constituent_width = {width:g} fm is wider than the whole nucleon, nucleon_width = {whole:g} fm: "
                "lower the first, or raise the second"
            )
        if width is not None and width < whole and self.constituents == 1:
            raise ValueError("one constituent is the whole nucleon: raise constituents, or remove constituent_width")
        return self
