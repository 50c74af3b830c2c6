"""The fluid in one cell, and how it is stored.

Components are in the orthonormal frame (tau, x, y, z) with dz = tau d(eta_s); the metric is (+,-,-,-).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hydrotui_engine.kernels.lanes import Value, dot, sqrt, total
from hydrotui_engine.stages.hydro.kernels.scheme import SHEAR_COMPONENTS, Scheme
from hydrotui_engine.stages.hydro.kernels.tiles import HERE, Field, Shift

Vector = list[Value]
Tensor = list[list[Value]]

METRIC = (1.0, -1.0, -1.0, -1.0)
SPACE = (1, 2, 3)


def symmetric(upper: dict[tuple[int, int], Value]) -> Tensor:
    return [[upper.get((min(m, n), max(m, n)), 0.0) for n in range(4)] for m in range(4)]


def contract(a: Sequence[Value], b: Sequence[Value]) -> Value:
    """a^mu b_mu."""
    return a[0] * b[0] - dot(a[1:], b[1:])


def double_contract(a: Tensor, b: Tensor) -> Value:
    """a^{mu nu} b_{mu nu} of two symmetric tensors."""
    diagonal = total(a[m][m] * b[m][m] for m in range(4))
    spatial = a[1][2] * b[1][2] + a[1][3] * b[1][3] + a[2][3] * b[2][3]
    return diagonal + 2.0 * (spatial - dot(a[0][1:], b[0][1:]))


def shear_tensor(evolved: Sequence[Value], v: Sequence[Value]) -> Tensor:
    """All of pi^{mu nu} from its evolved components, as it is traceless and orthogonal to u = gamma (1, v)."""
    xx, xy, yy, xz, yz = [*evolved, 0.0, 0.0][:5]
    vx, vy, vz = v
    tx, ty, tz = vx * xx + vy * xy + vz * xz, vx * xy + vy * yy + vz * yz, vx * xz + vy * yz
    zz = (vx * tx + vy * ty + vz * tz - xx - yy) / (1.0 - vz * vz)
    given = dict(zip(SHEAR_COMPONENTS, (xx, xy, yy, xz, yz), strict=True))
    return symmetric(given | {(0, 0): xx + yy + zz, (0, 1): tx, (0, 2): ty, (0, 3): tz + vz * zz, (3, 3): zz})


@dataclass(frozen=True)
class Cell:
    """Primitive variables [GeV, fm]. What the scheme leaves out (u^z, bulk pressure) is Python's 0.0."""

    scheme: Scheme
    values: Sequence[Value]  # in the order of `scheme.variables`

    def __getitem__(self, name: str) -> Value:
        return self.values[self.scheme.index(name)] if name in self.scheme.variables else 0.0

    @cached_property
    def gamma_squared(self) -> Value:
        flow = [self["ux"], self["uy"], self["uz"]]
        return 1.0 + dot(flow, flow)

    @cached_property
    def u(self) -> Vector:
        return [sqrt(self.gamma_squared), self["ux"], self["uy"], self["uz"]]

    @cached_property
    def v(self) -> Vector:
        inverse_gamma = 1.0 / self.u[0]
        return [self.u[i] * inverse_gamma for i in SPACE]

    @cached_property
    def stresses(self) -> Vector:
        """The evolved viscous variables: those of pi^{mu nu}, then Pi."""
        return [self[name] for name in self.scheme.stresses]

    @cached_property
    def pi(self) -> Tensor:
        return shear_tensor([self[name] for name in self.scheme.shear], self.v)

    @cached_property
    def total_pressure(self) -> Value:
        return self["P"] + self["Pi"]

    @cached_property
    def enthalpy(self) -> Value:
        return self["e"] + self.total_pressure

    def stress_energy(self, m: int, n: int) -> Value:
        """T^{mn} = (e + P + Pi) u^m u^n - (P + Pi) g^{mn} + pi^{mn}."""
        flowing = self.enthalpy * self.u[m] * self.u[n] + self.pi[m][n]
        if m != n:
            return flowing
        return flowing - self.total_pressure if m == 0 else flowing + self.total_pressure

    def conserved(self) -> Vector:
        """What the scheme advances, but for a factor tau: T^{tau mu}, and u^tau times each stress."""
        densities = [self.stress_energy(0, m) for m in range(self.scheme.dimensions + 1)]
        return densities + [self.u[0] * stress for stress in self.stresses]


def load_cell(scheme: Scheme, state: Field, shift: Shift = HERE) -> Cell:
    return Cell(scheme, [state.load(i, shift) for i in range(len(scheme.variables))])
