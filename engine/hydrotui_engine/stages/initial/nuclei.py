"""A nucleus is either a density to draw nucleons from, or a set of configurations."""

import functools
import hashlib
import math
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Impact parameters reach to the radii that hold this share of the nucleons, plus the range of a collision.
_HELD_BY_RADIUS = 0.995
_RADIAL_POINTS = 8001
QUANTILE_BINS = 2048


@dataclass(frozen=True)
class _Density(ABC):
    """A density is a radial distribution, tabulated for drawing."""

    @property
    @abstractmethod
    def extent(self) -> float:
        """No nucleon lies further from the centre [fm]."""

    @abstractmethod
    def _radial_probability(self, r: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return dP/dr, in any normalisation."""

    def identity(self) -> dict[str, Any]:
        """Return all that sets the nucleus apart from others."""
        return {"kind": "Hulthen" if isinstance(self, Deuteron) else "Woods-Saxon", **asdict(self)}

    def quantile(self, share: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the radii within which these shares of the nucleons lie [fm]."""
        r = np.linspace(0, self.extent, _RADIAL_POINTS)
        cumulative = np.cumsum(np.r_[0, self._radial_probability(0.5 * (r[1:] + r[:-1]))])
        return np.interp(share, cumulative / cumulative[-1], r)

    def quantile_table(self) -> NDArray[np.float64]:
        """Return quantiles u at even steps of sqrt(u) / (sqrt(u) + sqrt(1 - u)), which resolves both ends."""
        t = np.linspace(0, 1, QUANTILE_BINS + 1)
        return self.quantile(t**2 / (t**2 + (1 - t) ** 2))

    @property
    def radius(self) -> float:
        """Nearly every nucleon lies within this [fm]."""
        return float(self.quantile(np.array([_HELD_BY_RADIUS]))[0])


@dataclass(frozen=True)
class WoodsSaxon(_Density):
    """The density is (1 + w r^2/R^2) / (1 + exp((r - R(theta))/a)), with R(theta) = R (1 + beta2 Y20 + beta4 Y40)."""

    mass_number: int
    half_density_radius: float  # R, fm
    diffuseness: float  # a, fm
    beta2: float = 0.0
    beta4: float = 0.0
    w: float = 0.0
    hard_core: float = 0.0  # fm, the least distance between nucleons

    def surface(self) -> np.polynomial.Polynomial:
        """Return R(theta) as a polynomial in cos^2(theta) [fm]."""
        y20 = math.sqrt(5 / math.pi) / 4 * np.array([-1, 3, 0])
        y40 = 3 / (16 * math.sqrt(math.pi)) * np.array([3, -30, 35])
        relative = np.array([1, 0, 0]) + self.beta2 * y20 + self.beta4 * y40
        return np.polynomial.Polynomial(self.half_density_radius * relative)

    @property
    def longest_axis(self) -> float:
        """The largest R(theta) [fm]."""
        return float(self.surface()(np.linspace(0, 1, 201)).max())

    @property
    def extent(self) -> float:
        return self.longest_axis + 10 * self.diffuseness

    @property
    def radius(self) -> float:
        """This is the trento program's radius [fm]. The range of b that follows holds all but 0.1% of collisions."""
        return self.longest_axis + 3 * self.diffuseness

    def _radial_probability(self, r: NDArray[np.float64]) -> NDArray[np.float64]:
        cosines, weights = np.polynomial.legendre.leggauss(32)
        fermi = 1 / (1 + np.exp((r[:, None] - self.surface()(cosines**2)) / self.diffuseness))
        return np.asarray(r**2 * (1 + self.w * (r / self.half_density_radius) ** 2) * (fermi @ weights))


@dataclass(frozen=True)
class Deuteron(_Density):
    """A deuteron has two opposite nucleons, at radius r with Hulthen's probability (exp(-a r) - exp(-b r))^2."""

    a: float  # 1/fm
    b: float  # 1/fm
    mass_number: int = 2

    @property
    def extent(self) -> float:
        return math.log(1e5) / (2 * self.a)

    def _radial_probability(self, r: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((np.exp(-self.a * r) - np.exp(-self.b * r)) ** 2)


@dataclass(frozen=True, eq=False)
class Configurations:
    """Configurations are nucleon positions to choose among. Each use turns the chosen configuration at random."""

    positions: NDArray[np.float32]  # fm, shape (configurations, nucleons, 3)
    source: str
    citation: str = ""
    sha256: str = ""  # of the file that they were read from
    dropped_floats: int = 0  # of an incomplete last configuration in that file
    caveat: str = ""
    labelled: bool = False  # whether the file has more than three numbers to a nucleon

    @property
    def mass_number(self) -> int:
        return int(self.positions.shape[1])

    @functools.cached_property
    def _radii(self) -> tuple[float, float]:
        held, furthest = np.quantile(np.linalg.norm(self.positions, axis=2), [_HELD_BY_RADIUS, 1])
        return float(held), float(furthest)

    @property
    def radius(self) -> float:
        return self._radii[0]

    @property
    def extent(self) -> float:
        return self._radii[1]

    def identity(self) -> dict[str, Any]:
        """Return all that sets the nucleus apart from others."""
        return {
            "kind": "configurations",
            "mass_number": self.mass_number,
            "count": len(self.positions),
            "positions_sha256": hashlib.sha256(self.positions.astype("<f4").tobytes()).hexdigest(),
        }

    def provenance(self) -> dict[str, Any]:
        """Return where the configurations came from."""
        names = ("source", "citation", "sha256", "dropped_floats", "caveat", "labelled")
        return {name: getattr(self, name) for name in names}


Nucleus = WoodsSaxon | Deuteron | Configurations
