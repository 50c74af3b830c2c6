"""A `Cell` is the fluid at one point, in the frame of `kernels/tensors.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hydrotui_engine.kernels.lanes import Value, dot, sqrt
from hydrotui_engine.kernels.tensors import SPACE, Tensor, Vector, shear_tensor
from hydrotui_engine.kernels.tiles import HERE, Loads, Shift
from hydrotui_engine.stages.hydro.kernels.scheme import Scheme


@dataclass(frozen=True)
class Cell:
    """A cell holds primitive variables [GeV, fm]. What the scheme leaves out (u^z, bulk pressure) is Python's 0.0."""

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
    def q(self) -> Vector:
        """The diffusion current q^mu [1/fm^3], which is orthogonal to u."""
        space = [self["qx"], self["qy"], self["qz"]]
        return [dot(self.v, space), *space]

    @cached_property
    def alpha(self) -> Value:
        return self["mu"] / self["T"]

    def baryon_current(self, m: int) -> Value:
        """N^m = n u^m + q^m."""
        return self["n"] * self.u[m] + self.q[m]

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
        """Return what the scheme advances, but for a factor tau: T^{tau mu} and u^tau times each stress, and then
        N^tau and u^tau times each q^i.
        """
        densities = [self.stress_energy(0, m) for m in range(self.scheme.dimensions + 1)]
        densities += [self.u[0] * stress for stress in self.stresses]
        if self.scheme.baryons:
            densities += [self.baryon_current(0), *(self.u[0] * self[name] for name in self.scheme.diffusion)]
        return densities


def load_cell(scheme: Scheme, state: Loads, shift: Shift = HERE) -> Cell:
    return Cell(scheme, [state.load(i, shift) for i in range(len(scheme.variables))])
