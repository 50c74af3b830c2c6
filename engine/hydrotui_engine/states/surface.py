"""A `Surface` is the freeze-out surface on the host."""

from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Chemistry(NamedTuple):
    """This is the hadron gas of each element of a surface, in GeV."""

    temperature: NDArray[np.float64]
    mu_B: NDArray[np.float64]
    mu_Q: NDArray[np.float64]
    mu_S: NDArray[np.float64]


@dataclass(frozen=True)
class Surface:
    """A surface holds the elements at which the fluid turns into hadrons, one to a row.

    Components are in the orthonormal frame (tau, x, y, z) at each element, with dz = tau d(eta_s) and
    metric (+,-,-,-): u^z = tau u^eta and dSigma_z = dSigma_eta / tau. A boost-invariant surface is one unit
    of eta_s long.

    The temperature, energy density and pressure are those of the surface's level without net baryons. With baryons or
    a corona, each element has its own `local_energy_density` and `local_pressure`.
    """

    position: NDArray[np.float64]  # tau, x, y [fm], eta_s
    normal: NDArray[np.float64]  # dSigma_mu [fm^3], lower index, Jacobian tau included, pointing outward
    velocity: NDArray[np.float64]  # u^mu
    shear: NDArray[np.float64]  # pi^{mu nu} [GeV/fm^3], shape (n, 4, 4)
    bulk: NDArray[np.float64]  # Pi [GeV/fm^3]
    temperature: float  # GeV
    energy_density: float  # GeV/fm^3
    pressure: float  # GeV/fm^3
    boost_invariant: bool
    baryon_density: NDArray[np.float64] | None = None  # 1/fm^3
    # As the hydro made it, each element's place in the order of sums, and the two numbers that name its random stream.
    labels: NDArray[np.int32] | None = field(default=None, repr=False)
    _: KW_ONLY
    local_energy_density: NDArray[np.float64] | None = None  # GeV/fm^3
    local_pressure: NDArray[np.float64] | None = None  # GeV/fm^3
    diffusion: NDArray[np.float64] | None = None  # the baryon diffusion current q^mu [1/fm^3]

    def __len__(self) -> int:
        return len(self.position)

    @property
    def volume(self) -> float:
        """The comoving volume, the integral of u.dSigma [fm^3]."""
        return float(np.sum(self.velocity * self.normal))

    @property
    def energy(self) -> float:
        """The energy that flows out, the integral of T^{tau mu} dSigma_mu [GeV]."""
        return float(np.sum(self.momentum_flux[:, 0]))

    @property
    def momentum_flux(self) -> NDArray[np.float64]:
        """T^{mu nu} dSigma_nu of each element, in its own frame [GeV]."""
        energy, pressure = energy_and_pressure(self)
        pressure = pressure + self.bulk
        flowing = (energy + pressure) * np.sum(self.velocity * self.normal, axis=1)
        ideal = flowing[:, None] * self.velocity - pressure[:, None] * self.normal * [1, -1, -1, -1]
        return np.asarray(ideal + np.einsum("imn,in->im", self.shear, self.normal))

    @property
    def net_baryons(self) -> float:
        """The net baryon number that flows out, the integral of (n u^mu + q^mu) dSigma_mu."""
        carried = 0.0 if self.baryon_density is None else self.baryon_density[:, None] * self.velocity
        return float(np.sum((carried + (0.0 if self.diffusion is None else self.diffusion)) * self.normal))


def energy_and_pressure(surface: Surface) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return e and P [GeV/fm^3] of each element: its own, or else those of the surface's level."""
    energy, pressure = surface.local_energy_density, surface.local_pressure
    return (
        np.full(len(surface), surface.energy_density) if energy is None else energy,
        np.full(len(surface), surface.pressure) if pressure is None else pressure,
    )
