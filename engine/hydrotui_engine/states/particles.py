"""`Particles` are sampled hadrons on the host."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Particles:
    """These are the hadrons of one hydro event, from all its oversamples, in the centre-of-mass frame.

    Those of a boost-invariant event come from one unit of space-time rapidity, |eta_s| < 0.5. A decay
    product has the position at which its first ancestor left the surface.
    """

    pdg_id: NDArray[np.int32]
    sample: NDArray[np.int32]  # the oversample that each belongs to, below `samples`
    position: NDArray[np.float64]  # (t, x, y, z) [fm]
    momentum: NDArray[np.float64]  # (E, px, py, pz) [GeV]
    samples: int

    def __len__(self) -> int:
        return len(self.pdg_id)

    def spread(self, step: float, eta_step: float, random: np.random.Generator) -> "Particles":
        """Return each hadron anywhere in a cell's width about its place, at the same tau and with the same momentum.

        SMASH refuses a list in which three particles share a position, as those of one element do.
        """
        dx, dy, deta = random.uniform(-0.5, 0.5, (3, len(self)))
        moved = _boosted(self.position, deta * eta_step)
        moved[:, 1:3] += step * np.column_stack([dx, dy])
        return replace(self, position=moved)

    def collisions(self, count: int, units: int | None) -> "Particles":
        """Return the hadrons of `count` whole collisions, as an analysis with cuts in rapidity needs them.

        For a boost-invariant event, `units` oversamples are laid side by side in eta_s. What flies out at one end is
        boosted in at the other, so that dN/dy is flat in |y| < units / 2, and no hadron is used twice.
        """
        kept = self.sample < count * (units or 1)
        sample, position, momentum = self.sample[kept], self.position[kept], self.momentum[kept]
        if units:
            sample, place = np.divmod(sample, units)
            rapidity = np.arcsinh(
                momentum[:, 3] / np.sqrt(np.maximum(momentum[:, 0] ** 2 - momentum[:, 3] ** 2, 1e-12))
            )
            shift = (rapidity + place + 0.5) % units - units / 2 - rapidity
            position, momentum = _boosted(position, shift), _boosted(momentum, shift)
        return Particles(self.pdg_id[kept], sample, position, momentum, count)


def _boosted(vectors: NDArray[np.float64], rapidity: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return four-vectors, each boosted along the beam by its own rapidity."""
    t, x, y, z = vectors.T
    cosh, sinh = np.cosh(rapidity), np.sinh(rapidity)
    return np.column_stack([t * cosh + z * sinh, x, y, z * cosh + t * sinh])
