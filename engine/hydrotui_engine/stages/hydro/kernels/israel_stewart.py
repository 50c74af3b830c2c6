"""These are the Israel-Stewart equations, with the 14-moment coefficients of MUSIC (its src/transport_coeffs.h).

Each function gives D of the evolved stresses, where D = u^mu d_mu acts on their components.
"""

from dataclasses import dataclass
from functools import cached_property

from hydrotui_engine.constants import HBARC
from hydrotui_engine.kernels.lanes import Value, clamp, dot, maximum, minimum, total
from hydrotui_engine.kernels.tensors import METRIC, Tensor, Vector, contract, double_contract, symmetric
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.scheme import Coefficients
from hydrotui_engine.states.fluid import SHEAR_COMPONENTS

SHEAR_RELAXATION = 5.0  # tau_pi (e + P) / eta
DELTA_PI_PI = 4 / 3  # delta_{pi pi} / tau_pi
TAU_PI_PI = 10 / 7  # tau_{pi pi} / tau_pi
PHI_7 = 18 / 35  # phi_7 (e + P)
BULK_RELAXATION = 14.55  # zeta / (tau_Pi (1/3 - cs^2)^2 (e + P))
DELTA_BULK_BULK = 2 / 3  # delta_{Pi Pi} / tau_Pi

# Relaxation times are held between these. A shorter one would not be resolved by the time step.
MIN_RELAXATION_STEPS = 3.0
MAX_RELAXATION = 10.0  # fm

TINY = 1e-10


@dataclass(frozen=True)
class Gradients:
    """These are the derivatives of the flow, from `derivative[m][i]` = d_m u^(i+1)."""

    cell: Cell
    derivative: list[Vector]
    inverse_tau: Value

    @cached_property
    def covariant(self) -> Tensor:
        """nabla_m u^n. The frame is boosted along z as it moves along z, at the rate 1 / tau."""
        u = self.cell.u
        nabla = [[dot(self.cell.v, row), *row] for row in self.derivative]
        nabla[3][0] += u[3] * self.inverse_tau
        nabla[3][3] += u[0] * self.inverse_tau
        return nabla

    @cached_property
    def theta(self) -> Value:
        return total(self.covariant[m][m] for m in range(4))

    @cached_property
    def acceleration(self) -> Vector:
        return [dot(self.cell.u, [row[n] for row in self.covariant]) for n in range(4)]

    @cached_property
    def projector(self) -> Tensor:
        """Delta^{mn} = g^{mn} - u^m u^n."""
        u = self.cell.u
        return symmetric({(m, n): METRIC[m] * (m == n) - u[m] * u[n] for m in range(4) for n in range(m, 4)})

    @cached_property
    def sigma(self) -> Tensor:
        """sigma^{mn} = nabla^<m u^n>."""
        u, a, nabla = self.cell.u, self.acceleration, self.covariant
        third = self.theta / 3

        def component(m: int, n: int) -> Value:
            if m == n:
                return METRIC[m] * nabla[m][m] - u[m] * a[m] - self.projector[m][m] * third
            both_ways = METRIC[m] * nabla[m][n] + METRIC[n] * nabla[n][m] - u[m] * a[n] - u[n] * a[m]
            return 0.5 * both_ways - self.projector[m][n] * third

        return symmetric({(m, n): component(m, n) for m in range(4) for n in range(m, 4)})


def relaxation_rate(rate: Value, inverse_dt: Value) -> Value:
    return clamp(rate, 1 / MAX_RELAXATION, inverse_dt / MIN_RELAXATION_STEPS)


def shear_change(flow: Gradients, given: Coefficients[Value], inverse_dt: Value) -> Vector:
    """tau_pi <D pi> + pi = 2 eta sigma - delta_{pi pi} theta pi [- tau_{pi pi} <pi sigma> + phi_7 <pi pi>]."""
    cell = flow.cell
    u, pi, sigma, enthalpy = cell.u, cell.pi, flow.sigma, cell["e"] + cell["P"]

    warmer = cell["T"] - given.shear_t_min
    slopes = given.shear_slope_below * minimum(warmer, 0.0) + given.shear_slope_above * maximum(warmer, 0.0)
    eta_over_enthalpy = maximum(given.shear_minimum + slopes, 0.0) * HBARC / cell["T"]  # fm
    rate = relaxation_rate((1 / SHEAR_RELAXATION) / (eta_over_enthalpy + TINY), inverse_dt)
    drive = 2.0 * eta_over_enthalpy * enthalpy * rate
    damping = rate + DELTA_PI_PI * flow.theta

    pi_acceleration = [contract(row, flow.acceleration) for row in pi]
    frame_boost = u[3] * flow.inverse_tau
    couplings = _dnmr_couplings(flow, PHI_7 * rate / enthalpy) if cell.scheme.dnmr else symmetric({})
    return [
        drive * sigma[i][j]
        - damping * pi[i][j]
        + couplings[i][j]
        - (u[i] * pi_acceleration[j] + u[j] * pi_acceleration[i])  # keeps pi orthogonal to u
        - (frame_boost * pi[i][0] if j == 3 else 0.0)
        for i, j in SHEAR_COMPONENTS[: len(cell.scheme.shear)]
    ]


def _dnmr_couplings(flow: Gradients, phi: Value) -> Tensor:
    """pi^{a<m} X^{n>}_a with X = phi pi - (tau_{pi pi} / tau_pi) sigma."""
    pi, pairs = flow.cell.pi, [(m, n) for m in range(4) for n in range(m, 4)]
    x = symmetric({(m, n): phi * pi[m][n] - TAU_PI_PI * flow.sigma[m][n] for m, n in pairs})
    third_of_trace = double_contract(pi, x) / 3
    return symmetric(
        {
            (m, n): 0.5 * (contract(pi[m], x[n]) + contract(pi[n], x[m])) - flow.projector[m][n] * third_of_trace
            for m, n in pairs
        }
    )


def bulk_change(flow: Gradients, given: Coefficients[Value], inverse_dt: Value) -> Value:
    """tau_Pi D Pi + Pi = -zeta theta - delta_{Pi Pi} theta Pi."""
    cell = flow.cell
    off_peak = (cell["T"] - given.bulk_t_peak) * given.bulk_inverse_width
    zeta_over_enthalpy = given.bulk_maximum * HBARC / (cell["T"] * (1.0 + off_peak * off_peak))  # fm
    softness = 1 / 3 - cell["cs2"]
    rate = relaxation_rate(BULK_RELAXATION * softness * softness / (zeta_over_enthalpy + TINY), inverse_dt)
    zeta = zeta_over_enthalpy * (cell["e"] + cell["P"])
    return -(rate * (cell["Pi"] + zeta * flow.theta) + DELTA_BULK_BULK * flow.theta * cell["Pi"])
