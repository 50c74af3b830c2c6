"""The hydro kernels are compiled for a `Scheme`, and read their `Coefficients` at run time."""

from functools import cache
from types import SimpleNamespace
from typing import Generic, NamedTuple, TypeVar

from hydrotui_engine.stages.hydro.settings import Bulk, Diffusion, HydroSettings, Terms
from hydrotui_engine.states.fluid import SHEAR_NAMES

# Cells kept live around warm matter, across and along the beam. Matter crosses fewer than two between its updates.
MARGIN, ETA_MARGIN = 5, 2

VACUUM_ENERGY = 1e-7  # GeV/fm^3: a cell with less holds this much, at rest

# Each cell's running sums, per unit of dx dy d(eta_s). The first three count while it is hot. With baryons, the next is
# the integral of tau |N^tau| d(tau) while the cell is cold and beyond the equation of state, and the last two keep the
# first e and n with which it was warm and beyond it.
WORK, HOT_VOLUME, REGULATED_VOLUME, OFF_TABLE, STRAY_ENERGY, STRAY_DENSITY = range(6)


class Scheme:
    """A scheme names a cell's variables. Each costs a compilation; viscosities, EOS and grid do not."""

    def __init__(self, dimensions: int, terms: Terms, lanes: int) -> None:
        self.dimensions, self.terms, self.bulk, self.lanes = dimensions, terms, terms.bulk, lanes
        self.axes = (1, 2, 3)[:dimensions]
        self.flow = ("ux", "uy", "uz")[:dimensions]
        self.shear = SHEAR_NAMES[: 3 if dimensions == 2 else 5]
        self.stresses = (*self.shear, "Pi") if self.bulk else self.shear
        self.baryons = terms.baryons
        self.diffusion = ("qx", "qy", "qz")[: dimensions * terms.diffusion]
        self.equations = 1 + dimensions + len(self.stresses) + self.baryons + len(self.diffusion)
        dense = ("n", "mu", *self.diffusion) if self.baryons else ()
        # P, cs2, T and mu_B are kept to save look-ups.
        self.variables = (*self.flow, *self.stresses, "e", "P", "cs2", "T", *dense)
        self.tallies = 1 + (STRAY_DENSITY if self.baryons else REGULATED_VOLUME)
        self.level = "e" if self.baryons else "T"  # the variable that is constant on the freeze-out surface
        self.at = SimpleNamespace(**{name: i for i, name in enumerate(self.variables)})  # `index`, in a kernel's source

    def index(self, variable: str) -> int:
        return self.variables.index(variable)


# Taichi finds a compiled kernel by a weak reference to its scheme, so each one is made once and kept.
scheme_for = cache(Scheme)

Number = TypeVar("Number")


class Coefficients(NamedTuple, Generic[Number]):
    """Coefficients are the numbers of one run: floats on the host, and values of the kernel on the device."""

    inverse_step: Number  # 1/fm
    inverse_eta_step: Number
    shear_minimum: Number
    shear_t_min: Number  # GeV
    shear_slope_below: Number  # 1/GeV
    shear_slope_above: Number  # 1/GeV
    shear_curvature: Number
    shear_hadronic: Number
    shear_inverse_relaxation: Number
    tau_pi_pi: Number  # over tau_pi
    phi_7: Number  # times e + P
    shear_from_bulk: Number  # lambda_{pi Pi} / tau_pi
    shear_gain_to_200: Number  # of the factor on eta/s, from mu_B = 0 to 0.2 GeV
    shear_gain_to_400: Number  # and from there to 0.4 GeV
    bulk_maximum: Number
    bulk_t_peak: Number  # GeV
    bulk_inverse_width: Number  # 1/GeV, above the peak
    bulk_inverse_width_below: Number  # 1/GeV
    bulk_inverse_relaxation: Number
    bulk_from_shear: Number  # lambda_{Pi pi} / (tau_Pi (1/3 - cs^2))
    bulk_peak_shift: Number  # 1/GeV
    diffusion: Number  # C_B
    stress_cap: Number  # see stages/hydro/kernels/recovery.py
    stress_cap_energy: Number  # GeV/fm^3
    warm_energy: Number  # GeV/fm^3
    freezeout_level: Number  # of `Scheme.level`


def transport_coefficients(hydro: HydroSettings) -> dict[str, float]:
    """Return the fields of `Coefficients` that the Israel-Stewart equations read."""
    shear, bulk = hydro.shear, hydro.bulk or Bulk()
    return {
        "shear_minimum": shear.minimum,
        "shear_t_min": shear.t_min,
        "shear_slope_below": shear.slope_below,
        "shear_slope_above": shear.slope_above,
        "shear_curvature": shear.curvature,
        "shear_hadronic": shear.at_kink_from_below,
        "shear_inverse_relaxation": 1 / shear.relaxation,
        "tau_pi_pi": shear.tau_pi_pi,
        "phi_7": shear.phi_7,
        "shear_from_bulk": shear.from_bulk,
        "shear_gain_to_200": shear.factor_mu_200 - 1,
        "shear_gain_to_400": shear.factor_mu_400 - shear.factor_mu_200,
        "bulk_maximum": bulk.maximum,
        "bulk_t_peak": bulk.t_peak,
        "bulk_inverse_width": 1 / (bulk.width * (1 + bulk.skew)),
        "bulk_inverse_width_below": 1 / (bulk.width * (1 - bulk.skew)),
        "bulk_inverse_relaxation": 1 / bulk.relaxation,
        "bulk_from_shear": bulk.from_shear,
        "bulk_peak_shift": bulk.peak_shift,
        "diffusion": (hydro.diffusion or Diffusion()).coefficient,
    }
