"""These are the Israel-Stewart equations, by default with the 14-moment coefficients of MUSIC (src/transport_coeffs.h).

Each function gives D of the evolved stresses, where D = u^mu d_mu acts on their components.
"""

from dataclasses import dataclass
from functools import cached_property

from hydrotui_engine.constants import HBARC
from hydrotui_engine.kernels.lanes import Value, clamp, dot, maximum, minimum, sqrt, total, where_less
from hydrotui_engine.kernels.tensors import METRIC, Tensor, Vector, contract, double_contract, symmetric
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.scheme import Coefficients
from hydrotui_engine.states.fluid import SHEAR_COMPONENTS

DELTA_PI_PI = 4 / 3  # delta_{pi pi} / tau_pi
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


def power(x: Value, exponent: Value) -> Value:
    """Return x^exponent, within 5e-4 for 1 <= x <= 8 and |exponent| <= 2. The library's is a call for each lane."""
    root = sqrt(sqrt(x))
    z = (root - 1.0) / (root + 1.0)
    w = exponent * z * (1.0 + z * z * (1 / 3 + z * z * (1 / 5 + z * z / 7)))  # ln x = 8 artanh z
    even = 12.0 + w * w
    result = (even + 6.0 * w) / (even - 6.0 * w)  # Pade's form of exp w
    for _ in range(3):
        result = result * result
    return result


def eta_over_s(cell: Cell, given: Coefficients[Value]) -> Value:
    warmer = cell["T"] - given.shear_t_min
    at_kink, slope_above = given.shear_minimum, given.shear_slope_above
    if cell.scheme.terms.curved:
        at_kink = where_less(warmer, 0.0, given.shear_hadronic, at_kink)
        slope_above = slope_above * power(maximum(cell["T"] / given.shear_t_min, 1.0), given.shear_curvature)
    slopes = given.shear_slope_below * minimum(warmer, 0.0) + slope_above * maximum(warmer, 0.0)
    return maximum(at_kink + slopes, 0.0) * _factor_at_density(cell, given)


def _factor_at_density(cell: Cell, given: Coefficients[Value]) -> Value:
    if not cell.scheme.baryons:
        return 1.0
    steps = abs(cell["mu"]) / 0.2
    return 1.0 + given.shear_gain_to_200 * minimum(steps, 1.0) + given.shear_gain_to_400 * clamp(steps - 1.0, 0.0, 1.0)


def shear_change(flow: Gradients, given: Coefficients[Value], inverse_dt: Value) -> Vector:
    """tau_pi <D pi> + pi = 2 eta sigma - delta_{pi pi} theta pi, and as the scheme has them the terms
    - tau_{pi pi} <pi sigma> + phi_7 <pi pi> + lambda_{pi Pi} Pi sigma.
    """
    cell, terms = flow.cell, flow.cell.scheme.terms
    u, pi, sigma, enthalpy = cell.u, cell.pi, flow.sigma, cell["e"] + cell["P"]

    eta_over_enthalpy = eta_over_s(cell, given) * HBARC / cell["T"]  # fm
    rate = relaxation_rate(given.shear_inverse_relaxation / (eta_over_enthalpy + TINY), inverse_dt)
    drive = 2.0 * eta_over_enthalpy * enthalpy * rate + (given.shear_from_bulk * cell["Pi"] if terms.coupled else 0.0)
    damping = rate + DELTA_PI_PI * flow.theta

    pi_acceleration = [contract(row, flow.acceleration) for row in pi]
    frame_boost = u[3] * flow.inverse_tau
    couplings = _dnmr_couplings(flow, given.phi_7 * rate / enthalpy, given.tau_pi_pi) if terms.dnmr else symmetric({})
    return [
        drive * sigma[i][j]
        - damping * pi[i][j]
        + couplings[i][j]
        - (u[i] * pi_acceleration[j] + u[j] * pi_acceleration[i])  # keeps pi orthogonal to u
        - (frame_boost * pi[i][0] if j == 3 else 0.0)
        for i, j in SHEAR_COMPONENTS[: len(cell.scheme.shear)]
    ]


def _dnmr_couplings(flow: Gradients, phi: Value, tau_pi_pi: Value) -> Tensor:
    """pi^{a<m} X^{n>}_a with X = phi pi - (tau_{pi pi} / tau_pi) sigma."""
    pi, pairs = flow.cell.pi, [(m, n) for m in range(4) for n in range(m, 4)]
    x = symmetric({(m, n): phi * pi[m][n] - tau_pi_pi * flow.sigma[m][n] for m, n in pairs})
    third_of_trace = double_contract(pi, x) / 3
    return symmetric(
        {
            (m, n): 0.5 * (contract(pi[m], x[n]) + contract(pi[n], x[m])) - flow.projector[m][n] * third_of_trace
            for m, n in pairs
        }
    )


def bulk_change(flow: Gradients, given: Coefficients[Value], inverse_dt: Value) -> Value:
    """tau_Pi D Pi + Pi = -zeta theta - delta_{Pi Pi} theta Pi [+ lambda_{Pi pi} pi:sigma]."""
    cell, terms = flow.cell, flow.cell.scheme.terms
    t_peak = given.bulk_t_peak - given.bulk_peak_shift * cell["mu"] * cell["mu"]
    warmer, inverse_width = cell["T"] - t_peak, given.bulk_inverse_width
    if terms.skewed:
        inverse_width = where_less(warmer, 0.0, given.bulk_inverse_width_below, inverse_width)
    off_peak = warmer * inverse_width
    zeta_over_enthalpy = given.bulk_maximum * HBARC / (cell["T"] * (1.0 + off_peak * off_peak))  # fm
    softness = 1 / 3 - cell["cs2"]
    rate = given.bulk_inverse_relaxation * softness * softness / (zeta_over_enthalpy + TINY)
    zeta = zeta_over_enthalpy * (cell["e"] + cell["P"])
    coupling = given.bulk_from_shear * softness * double_contract(cell.pi, flow.sigma) if terms.coupled else 0.0
    relaxing = relaxation_rate(rate, inverse_dt) * (cell["Pi"] + zeta * flow.theta)
    return coupling - (relaxing + DELTA_BULK_BULK * flow.theta * cell["Pi"])
