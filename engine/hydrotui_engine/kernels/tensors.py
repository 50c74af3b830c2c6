"""Four-vectors and tensors, in the orthonormal frame (tau, x, y, z) with dz = tau d(eta_s) and metric (+,-,-,-)."""

from collections.abc import Sequence

import taichi as ti

from hydrotui_engine.kernels.lanes import Value, dot, element, real, total

Vector = list[Value]
Tensor = list[list[Value]]

METRIC = (1.0, -1.0, -1.0, -1.0)
SPACE = (1, 2, 3)


def symmetric(upper: dict[tuple[int, int], Value]) -> Tensor:
    return [[upper.get((min(m, n), max(m, n)), 0.0) for n in range(4)] for m in range(4)]


def contract(a: Sequence[Value], b: Sequence[Value]) -> Value:
    """Return a^mu b_mu."""
    return a[0] * b[0] - dot(a[1:], b[1:])


def double_contract(a: Tensor, b: Tensor) -> Value:
    """Return a^{mu nu} b_{mu nu} of two symmetric tensors."""
    diagonal = total(a[m][m] * b[m][m] for m in range(4))
    spatial = a[1][2] * b[1][2] + a[1][3] * b[1][3] + a[2][3] * b[2][3]
    return diagonal + 2.0 * (spatial - dot(a[0][1:], b[0][1:]))


def shear_tensor(evolved: Sequence[Value], v: Sequence[Value]) -> Tensor:
    """Return all of pi^{mu nu} from its evolved components, as it is traceless and orthogonal to u = gamma (1, v)."""
    xx, xy, yy, xz, yz = [*evolved, 0.0, 0.0][:5]
    vx, vy, vz = v
    tx, ty, tz = vx * xx + vy * xy + vz * xz, vx * xy + vy * yy + vz * yz, vx * xz + vy * yz
    zz = (vx * tx + vy * ty + vz * tz - xx - yy) / (1.0 - vz * vz)
    given = {(1, 1): xx, (1, 2): xy, (2, 2): yy, (1, 3): xz, (2, 3): yz}
    return symmetric(given | {(0, 0): xx + yy + zz, (0, 1): tx, (0, 2): ty, (0, 3): tz + vz * zz, (3, 3): zz})


def read(elements, i, first: int, count: int) -> Vector:
    """Return `count` columns of row i."""
    return [real(element(elements, i, first + k)) for k in range(count)]


@ti.func
def boost(gamma, ux, uy, uz, energy, px, py, pz):
    """Return the momentum, seen from the frame in which the rest frame moves with u."""
    push = energy + (ux * px + uy * py + uz * pz) / (gamma + 1.0)
    return px + push * ux, py + push * uy, pz + push * uz
