"""The hydro starts from a `DeviceFluid`, which is a `FluidState` on the host."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_ETA = 60.0
SHARP_EDGE_SPREAD = 2.5  # in eta_s: how far matter flows out of a profile that ends at once

# The evolved components of pi^{mu nu}. A boost-invariant fluid has the first three.
SHEAR_COMPONENTS = ((1, 1), (1, 2), (2, 2), (1, 3), (2, 3))
SHEAR_NAMES = ("pi_xx", "pi_xy", "pi_yy", "pi_xz", "pi_yz")
MOTION = ("ux", "uy", "uz", *SHEAR_NAMES, "Pi")  # all that a fluid at rest lacks


@dataclass(frozen=True)
class Plateau:
    """A plateau is the profile along the beam, exp(-max(|eta_s| - flat, 0)^2 / (2 width^2))."""

    flat: float
    width: float

    @classmethod
    def of_planes(cls, planes: int, eta_step: float) -> "Plateau":
        """Return the profile that leaves a grid of this many planes as it is, and has nothing beyond."""
        return cls(planes / 2 * eta_step, eta_step / 100)

    def factors(self, eta_step: float) -> NDArray[np.float64]:
        """Return the profile at eta_s = 0, eta_step, ..."""
        return np.exp(-0.5 * (np.maximum(np.arange(0, MAX_ETA, eta_step) - self.flat, 0) / self.width) ** 2)

    def reach(self, contrast: float) -> float:
        """Return the |eta_s| at which the profile has fallen by the factor `contrast`, or to which an edge spreads."""
        return self.flat + max(self.width * math.sqrt(2 * math.log(max(contrast, 1.0))), SHARP_EDGE_SPREAD)


@dataclass(frozen=True)
class DeviceFluid:
    """This is the fluid of a batch at one time, in arrays [event, plane, y, x] on the hydro's steps.

    The middle plane is at eta_s = 0, and a single plane stands for all. The plateau multiplies T^{mu nu} and N^mu.
    """

    tau: float  # fm
    energy: Any  # GeV/fm^3
    plateaus: list[Plateau]
    middle: tuple[float, float] = (0.0, 0.0)  # x and y [fm] of the point [rows // 2, columns // 2]
    motion: Any | None = None  # with a last axis of MOTION; None for a fluid at rest
    baryon_density: Any | None = None  # 1/fm^3, in the rest frame
    diffusion: Any | None = None  # q^x, q^y and q^z [1/fm^3] along a last axis


@dataclass(frozen=True, eq=False)
class FluidState:
    """This is the fluid at the start of the hydro, indexed [eta_s, y, x]. A boost-invariant one has a single plane.

    Vectors and tensors lie along the last axes, in the frame of `Surface`. What is None is zero, or at rest.
    """

    tau: float  # fm
    x: NDArray[np.float64] = field(repr=False)  # fm
    y: NDArray[np.float64] = field(repr=False)  # fm
    eta_s: NDArray[np.float64] = field(repr=False)
    energy_density: NDArray[np.float64] = field(repr=False)  # GeV/fm^3
    velocity: NDArray[np.float64] | None = field(default=None, repr=False)  # u^mu
    shear: NDArray[np.float64] | None = field(default=None, repr=False)  # pi^{mu nu} [GeV/fm^3]
    bulk: NDArray[np.float64] | None = field(default=None, repr=False)  # Pi [GeV/fm^3]
    _: KW_ONLY
    baryon_density: NDArray[np.float64] | None = field(default=None, repr=False)  # 1/fm^3
    diffusion: NDArray[np.float64] | None = field(default=None, repr=False)  # q^mu [1/fm^3]
    properties: dict[str, float] = field(default_factory=dict)  # as those of an `InitialState`
    seed: int = 1
    index: int = 0


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A snapshot is the fluid at one proper time, indexed [eta_s, y, x]. A boost-invariant one has a single plane.

    Cells well below the freeze-out temperature are no longer evolved, and read as vacuum.
    """

    tau: float  # fm
    x: NDArray[np.float64] = field(repr=False)  # fm
    y: NDArray[np.float64] = field(repr=False)  # fm
    eta_s: NDArray[np.float64] = field(repr=False)
    energy_density: NDArray[np.float64] = field(repr=False)  # GeV/fm^3
    temperature: NDArray[np.float64] = field(repr=False)  # GeV
    velocity: NDArray[np.float64] = field(repr=False)  # u^mu along a last axis, in the frame of `Surface`
    baryon_density: NDArray[np.float64] | None = field(default=None, repr=False)  # 1/fm^3; None without baryons
    mu_B: NDArray[np.float64] | None = field(default=None, repr=False)  # GeV
    diffusion: NDArray[np.float64] | None = field(default=None, repr=False)  # q^mu [1/fm^3]; None without it


def pack_motion(velocity: Any, shear: Any, bulk: Any) -> NDArray[np.float64]:
    """Return the columns of MOTION, from u^mu, pi^{mu nu} and Pi."""
    components = [shear[..., i, j] for i, j in SHEAR_COMPONENTS]
    return np.stack([velocity[..., 1], velocity[..., 2], velocity[..., 3], *components, bulk], axis=-1)


def unpack_motion(motion: NDArray[np.float64]) -> dict[str, Any]:
    """Return `velocity`, `shear` and `bulk` from the columns of MOTION. pi is traceless and orthogonal to u."""
    flow = motion[..., :3]
    gamma = np.sqrt(1 + np.sum(flow**2, axis=-1, keepdims=True))
    v, pi = flow / gamma, np.zeros((*motion.shape[:-1], 4, 4))
    for k, (i, j) in enumerate(SHEAR_COMPONENTS):
        pi[..., i, j] = pi[..., j, i] = motion[..., 3 + k]
    space = pi[..., 1:, 1:]
    along = np.einsum("...i,...ij,...j->...", v, space, v)
    pi[..., 3, 3] = (along - pi[..., 1, 1] - pi[..., 2, 2]) / (1 - v[..., 2] ** 2)
    pi[..., 0, 1:] = pi[..., 1:, 0] = np.einsum("...ij,...j->...i", space, v)
    pi[..., 0, 0] = np.einsum("...ii->...", space)
    return {"velocity": np.concatenate([gamma, flow], axis=-1), "shear": pi, "bulk": motion[..., -1]}


def orthogonal_to(velocity: NDArray[np.float64], spatial: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the four-vector with these spatial components and q.u = 0."""
    along = np.sum(spatial * velocity[..., 1:], axis=-1, keepdims=True) / velocity[..., :1]
    return np.concatenate([along, spatial], axis=-1)
