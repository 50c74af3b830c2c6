"""These nuclei are built in, and need no file."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hydrotui_engine.stages.initial.nuclei import Configurations, Deuteron, Nucleus, WoodsSaxon


@dataclass(frozen=True)
class Species:
    """A species is a built-in nucleus. All are models: none is an ab initio calculation."""

    description: str
    make: Callable[[], Nucleus]


@functools.cache
def _alpha_tetrahedron() -> Configurations:
    """Return O-16 as four alpha clusters, with the side (3.42 fm) and the cluster shape that SMASH uses."""
    count, side, alpha = 20_000, 3.42, WoodsSaxon(4, 1.676, 0.322)
    corners = side / math.sqrt(8) * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    radial, polar, azimuthal = np.random.default_rng(16).random((3, count, 16))
    r, cos, phi = alpha.quantile(radial), 2 * polar - 1, 2 * math.pi * azimuthal
    across = r * np.sqrt(1 - cos**2)
    positions = np.stack([across * np.cos(phi), across * np.sin(phi), r * cos], axis=2)
    positions += np.repeat(corners, 4, axis=0)
    positions -= positions.mean(axis=1, keepdims=True)
    return Configurations(positions.astype(np.float32), source="model: alpha-cluster tetrahedron")


def _woods_saxon(shape: WoodsSaxon) -> Species:
    form = "deformed" if shape.beta2 else "spherical"
    return Species(f"{form} Woods-Saxon density", lambda: shape)


# The three-parameter Fermi fit to the charge density of O-16, as tabulated in TGlauberMC.
_OXYGEN = WoodsSaxon(16, 2.608, 0.513, w=-0.051)

# Up to U3, the names and values are TRENTo's, which credits the PHOBOS Glauber model and PHENIX.
SPECIES: dict[str, Species] = {
    "p": Species("one nucleon", lambda: Configurations(np.zeros((1, 1, 3), np.float32), source="proton")),
    "d": Species("Hulthen wave function", lambda: Deuteron(0.457, 2.35)),
    "Cu": _woods_saxon(WoodsSaxon(63, 4.20, 0.596)),
    "Cu2": _woods_saxon(WoodsSaxon(63, 4.20, 0.596, 0.162, -0.006)),
    "Xe": _woods_saxon(WoodsSaxon(129, 5.36, 0.590)),
    "Xe2": _woods_saxon(WoodsSaxon(129, 5.36, 0.590, 0.162, -0.003)),
    "Au": _woods_saxon(WoodsSaxon(197, 6.38, 0.535)),
    "Au2": _woods_saxon(WoodsSaxon(197, 6.38, 0.535, -0.131, -0.031)),
    "Pb": _woods_saxon(WoodsSaxon(208, 6.62, 0.546)),
    "U": _woods_saxon(WoodsSaxon(238, 6.81, 0.600, 0.280, 0.093)),
    "U2": _woods_saxon(WoodsSaxon(238, 6.86, 0.420, 0.265, 0.000)),
    "U3": _woods_saxon(WoodsSaxon(238, 6.67, 0.440, 0.280, 0.093)),
    "O": Species("three-parameter Fermi density", lambda: _OXYGEN),
    "O-hard-core": Species(
        "the density of O, with nucleons at least 0.9 fm apart", lambda: replace(_OXYGEN, hard_core=0.9)
    ),
    "O-tetrahedron": Species("four alpha clusters on a tetrahedron of side 3.42 fm", _alpha_tetrahedron),
}
