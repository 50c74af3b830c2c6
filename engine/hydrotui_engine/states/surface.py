"""A `Surface` is the freeze-out surface on the host."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Surface:
    """A surface holds the elements of an isotherm, one to a row.

    Components are in the orthonormal frame (tau, x, y, z) at each element, with dz = tau d(eta_s) and
    metric (+,-,-,-): u^z = tau u^eta and dSigma_z = dSigma_eta / tau. A boost-invariant surface is one unit
    of eta_s long.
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

    def __len__(self) -> int:
        return len(self.position)

    @property
    def volume(self) -> float:
        """The comoving volume, the integral of u.dSigma [fm^3]."""
        return float(np.sum(self.velocity * self.normal))

    @property
    def energy(self) -> float:
        """The energy that flows out, the integral of T^{tau mu} dSigma_mu [GeV]."""
        pressure, volumes = self.pressure + self.bulk, np.sum(self.velocity * self.normal, axis=1)
        ideal = (self.energy_density + pressure) * self.velocity[:, 0] * volumes - pressure * self.normal[:, 0]
        return float(np.sum(ideal) + np.sum(self.shear[:, 0] * self.normal))
