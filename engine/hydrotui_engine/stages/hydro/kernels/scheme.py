"""What the hydro kernels are compiled for, and the numbers that they read at run time."""

from dataclasses import dataclass
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Generic, NamedTuple, TypeVar

from hydrotui_engine.states.fluid import SHEAR_NAMES

# Cells kept live around warm matter, across and along the beam. Matter crosses fewer than two between looks.
MARGIN, ETA_MARGIN = 5, 2

VACUUM_ENERGY = 1e-7  # GeV/fm^3: a cell with less holds this much, at rest


@dataclass(frozen=True)
class Scheme:
    """Each different value costs a compilation. Viscosities, equation of state and grid do not."""

    dimensions: int
    bulk: bool
    dnmr: bool
    lanes: int

    @cached_property
    def axes(self) -> tuple[int, ...]:
        return (1, 2, 3)[: self.dimensions]

    @cached_property
    def flow(self) -> tuple[str, ...]:
        return ("ux", "uy", "uz")[: self.dimensions]

    @cached_property
    def shear(self) -> tuple[str, ...]:
        return SHEAR_NAMES[: 3 if self.dimensions == 2 else 5]

    @cached_property
    def stresses(self) -> tuple[str, ...]:
        return (*self.shear, "Pi") if self.bulk else self.shear

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """What each cell stores. P, cs2 and T follow from e; keeping them saves look-ups."""
        return (*self.flow, *self.stresses, "e", "P", "cs2", "T")

    @cached_property
    def equations(self) -> int:
        return 1 + self.dimensions + len(self.stresses)

    @cached_property
    def at(self) -> SimpleNamespace:
        """The place of each variable, by name, for a kernel's own source."""
        return SimpleNamespace(**{name: i for i, name in enumerate(self.variables)})

    def index(self, variable: str) -> int:
        return self.variables.index(variable)


# Taichi finds a compiled kernel by a weak reference to its scheme, so each one is made once and kept.
scheme_for = cache(Scheme)

Number = TypeVar("Number")


class Coefficients(NamedTuple, Generic[Number]):
    """Numbers of one run: floats on the host, and values of the kernel on the device."""

    inverse_step: Number  # 1/fm
    inverse_eta_step: Number
    shear_minimum: Number
    shear_t_min: Number  # GeV
    shear_slope_below: Number  # 1/GeV
    shear_slope_above: Number  # 1/GeV
    bulk_maximum: Number
    bulk_t_peak: Number  # GeV
    bulk_inverse_width: Number  # 1/GeV
    stress_cap: Number  # see stages/hydro/kernels/recovery.py
    stress_cap_energy: Number  # GeV/fm^3
    freezeout_temperature: Number  # GeV
