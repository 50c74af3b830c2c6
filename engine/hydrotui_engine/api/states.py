"""The API's stages take and return these states, which are all on the host."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.states.fluid import FluidState, Snapshot
from hydrotui_engine.states.surface import Surface

Quantity = Literal["energy", "entropy", "tau_energy", "thickness"]


@dataclass(frozen=True, eq=False)
class InitialState:
    """An initial state is a profile at eta_s = 0, or in planes of eta_s. Make one from any array to evolve your own.

    `values[y, x]` are point values of `quantity`: "energy" is e [GeV/fm^3], "entropy" is s [1/fm^3], both at
    tau0. "tau_energy" is tau e [GeV/fm^2], from which free streaming starts. "thickness" is T_R [1/fm^2], and
    norm T_R is tau0 s, or tau e with free streaming or `[initial.longitudinal]`.

    `values[eta_s, y, x]` has planes that are `eta_step` apart, about eta_s = 0. `baryon_density` is indexed as the
    values. It is n [1/fm^3], or tau n [1/fm^2] where they give tau e.
    """

    values: NDArray[np.float64] = field(repr=False)
    step: float  # fm
    quantity: Quantity
    _: KW_ONLY
    centre: tuple[float, float] = (0.0, 0.0)  # x and y [fm] of the middle of the array
    eta_step: float | None = None
    baryon_density: NDArray[np.float64] | None = field(default=None, repr=False)
    properties: dict[str, float] = field(default_factory=dict)  # b, npart, ecc2, ...; if empty, `evolve` measures them
    seed: int = 1  # with `index`, it names the random numbers of the hadrons
    index: int = 0

    def __post_init__(self) -> None:
        from hydrotui_engine.formats.grid import check_grid

        if self.quantity not in get_args(Quantity):
            raise InputError(f"InitialState: quantity is one of {', '.join(get_args(Quantity))}.")
        if not 0.001 <= self.step <= 2:
            raise InputError(f"InitialState: step is in fm, from 0.001 to 2, and not {self.step}.")
        if np.ndim(self.values) != (2 if self.eta_step is None else 3):
            raise InputError(
                "InitialState: values are indexed [y, x], or [eta_s, y, x] with an eta_step, and these have shape "
                f"{np.shape(self.values)}."
            )
        if self.eta_step is not None and not 0.001 <= self.eta_step <= 2:
            raise InputError(f"InitialState: eta_step is from 0.001 to 2, and not {self.eta_step}.")
        for name in ("values", "baryon_density"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.array(getattr(self, name), dtype=np.float64))
        check_grid("InitialState", self.values, self.baryon_density)

    @property
    def x(self) -> NDArray[np.float64]:
        return self._axis(self.values.shape[-1], self.centre[0])

    @property
    def y(self) -> NDArray[np.float64]:
        return self._axis(self.values.shape[-2], self.centre[1])

    @property
    def eta_s(self) -> NDArray[np.float64]:
        planes = 1 if self.eta_step is None else len(self.values)
        return (self.eta_step or 0.0) * (np.arange(planes, dtype=float) - (planes - 1) / 2)

    def _axis(self, points: int, middle: float) -> NDArray[np.float64]:
        return middle + self.step * (np.arange(points, dtype=float) - (points - 1) / 2)


@dataclass(frozen=True, eq=False, repr=False)
class Fireball:
    """A fireball is one event after its hydro. Only `evolve` makes one.

    Its surface is read-only, since `freeze_out` takes the elements as the hydro left them. To change the
    surface, give `freeze_out` a changed copy of it.
    """

    state: InitialState | FluidState  # what it started from
    _event: Event
    snapshots: tuple[Snapshot, ...]  # one for each of the `times` that the evolution reached, in order of time

    @property
    def diagnostics(self) -> Diagnostics:
        return self._event.diagnostics

    @property
    def surface(self) -> Surface:
        assert self._event.surface is not None
        return self._event.surface

    def __post_init__(self) -> None:
        for each in vars(self.surface).values():
            if isinstance(each, np.ndarray):
                each.flags.writeable = False

    def __repr__(self) -> str:
        return f"Fireball(lifetime={self.diagnostics.lifetime:.2f} fm, volume={self.surface.volume:.1f} fm^3)"
