"""What passes from one stage to the next, all on the host."""

from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.events import Diagnostics
from hydrotui_engine.states.surface import Surface

if TYPE_CHECKING:
    from hydrotui_engine.states.surface_layout import DeviceSurfaces

Quantity = Literal["energy", "entropy", "thickness"]


@dataclass(frozen=True, eq=False)
class InitialState:
    """A transverse profile at tau0 and eta_s = 0. Make one from any array to evolve a state of your own.

    `values[y, x]` are point values of `quantity`: "energy" is e [GeV/fm^3], "entropy" is s [1/fm^3], and
    "thickness" is T_R [1/fm^2], with tau0 s = norm T_R.
    """

    values: NDArray[np.float64] = field(repr=False)
    step: float  # fm
    quantity: Quantity
    _: KW_ONLY
    centre: tuple[float, float] = (0.0, 0.0)  # x and y [fm] of the middle of the array
    properties: dict[str, float] = field(default_factory=dict)  # b, npart, ecc2, ...; if empty, `evolve` measures them
    seed: int = 1  # with `index`, it names the random numbers of the hadrons
    index: int = 0

    def __post_init__(self) -> None:
        from hydrotui_engine.formats.grids import check_grid

        if self.quantity not in get_args(Quantity):
            raise InputError(f"InitialState: quantity is one of {', '.join(get_args(Quantity))}.")
        if not 0.001 <= self.step <= 2:
            raise InputError(f"InitialState: step is in fm, from 0.001 to 2, and not {self.step}.")
        if np.ndim(self.values) != 2:
            raise InputError(f"InitialState: values are indexed [y, x], and these have shape {np.shape(self.values)}.")
        object.__setattr__(self, "values", np.array(self.values, dtype=float))
        check_grid("InitialState", self.values)

    @property
    def x(self) -> NDArray[np.float64]:
        """Of each column [fm]."""
        return self._axis(self.values.shape[1], self.centre[0])

    @property
    def y(self) -> NDArray[np.float64]:
        """Of each row [fm]."""
        return self._axis(self.values.shape[0], self.centre[1])

    def _axis(self, points: int, middle: float) -> NDArray[np.float64]:
        return middle + self.step * (np.arange(points, dtype=float) - (points - 1) / 2)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The fluid at one proper time, indexed [eta_s, y, x]. A boost-invariant one has a single plane.

    Cells well below the freeze-out temperature are no longer evolved, and read as vacuum.
    """

    tau: float  # fm
    x: NDArray[np.float64] = field(repr=False)  # fm
    y: NDArray[np.float64] = field(repr=False)  # fm
    eta_s: NDArray[np.float64] = field(repr=False)
    energy_density: NDArray[np.float64] = field(repr=False)  # GeV/fm^3
    temperature: NDArray[np.float64] = field(repr=False)  # GeV
    velocity: NDArray[np.float64] = field(repr=False)  # u^mu along a last axis, in the frame of `Surface`


class Fireball:
    """One event after its hydro. Only `evolve` makes one.

    Its surface is read-only, since `freeze_out` takes the elements as the hydro left them. To change the
    surface, give `freeze_out` a changed copy of it.
    """

    def __init__(
        self,
        state: InitialState,
        diagnostics: Diagnostics,
        surface: Surface,
        snapshots: tuple[Snapshot, ...],
        elements: "DeviceSurfaces",
    ) -> None:
        self._state, self._diagnostics, self._surface, self._snapshots = state, diagnostics, surface, snapshots
        self._elements = elements  # with numpy's arrays in place of the device's
        for array in (surface.position, surface.normal, surface.velocity, surface.shear, surface.bulk):
            array.flags.writeable = False

    @property
    def state(self) -> InitialState:
        """What it started from."""
        return self._state

    @property
    def diagnostics(self) -> Diagnostics:
        return self._diagnostics

    @property
    def surface(self) -> Surface:
        return self._surface

    @property
    def snapshots(self) -> tuple[Snapshot, ...]:
        """One for each of the `times` that the evolution reached, in order of time."""
        return self._snapshots

    def __repr__(self) -> str:
        return f"Fireball(lifetime={self.diagnostics.lifetime:.2f} fm, volume={self.surface.volume:.1f} fm^3)"
