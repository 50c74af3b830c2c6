"""Net baryons diffuse by the equation and coefficients of Denicol et al., PRC 98, 034916 (2018), arXiv:1804.10557."""

from hydrotui_engine.constants import HBARC
from hydrotui_engine.kernels.lanes import Value, dot, maximum, minimum
from hydrotui_engine.kernels.tensors import Vector, contract
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.israel_stewart import TINY, Gradients, relaxation_rate
from hydrotui_engine.stages.hydro.kernels.scheme import Coefficients

DELTA_Q_Q = 1.0  # delta_{qq} / tau_q
LAMBDA_Q_Q = 3 / 5  # lambda_{qq} / tau_q

# A pulse of baryons has the squared speed (kappa / tau_q) d(alpha)/dn. In cold, dense matter tau_q = C_B / T would let
# it outrun light, so there tau_q is lengthened to hold it to this.
MAX_SPEED_SQUARED = 0.8


def carriers(cell: Cell) -> Value:
    """Return n coth(alpha) [1/fm^3], which in a Boltzmann gas is the density of baryons plus antibaryons."""
    size = abs(cell.alpha)
    x = size * size
    pade = (135135.0 + x * (62370.0 + x * (3150.0 + x * 28.0))) / (135135.0 + x * (17325.0 + x * (378.0 + x)))
    return abs(cell["n"]) * maximum(pade, size) / (size + 1e-20)  # the larger is alpha coth(alpha), within 1e-4


def conductivity(cell: Cell, tau_q: Value) -> Value:
    """Return kappa = tau_q n (coth(alpha) / 3 - n T / (e + P)) [1/fm^2]."""
    return tau_q * maximum(carriers(cell) / 3 - cell["n"] * cell["n"] * cell["T"] / (cell["e"] + cell["P"]), 0.0)


def diffusion_change(
    flow: Gradients, alpha_slopes: Vector, stiffness: Value, given: Coefficients[Value], inverse_dt: Value
) -> Vector:
    """Return D q^i, from tau_q <D q> + q = kappa nabla alpha - delta_{qq} theta q - lambda_{qq} sigma q.

    `alpha_slopes[m]` is d_m alpha, with alpha = mu_B / T, and `stiffness` is d(alpha)/dn at constant e.
    """
    cell = flow.cell
    u, q, tau_q = cell.u, cell.q, given.diffusion * HBARC / cell["T"]
    kappa = conductivity(cell, tau_q)
    diffusivity = kappa * stiffness + TINY  # fm
    rate = relaxation_rate(1.0 / maximum(tau_q, diffusivity / MAX_SPEED_SQUARED), inverse_dt)
    drive = kappa * minimum(rate, MAX_SPEED_SQUARED / diffusivity)
    comoving, q_acceleration = dot(u, alpha_slopes), contract(q, flow.acceleration)
    return [
        -(drive * (alpha_slopes[i] + u[i] * comoving))
        - (rate + DELTA_Q_Q * flow.theta) * q[i]
        - LAMBDA_Q_Q * contract(flow.sigma[i], q)
        - u[i] * q_acceleration  # keeps q orthogonal to u
        - (u[3] * flow.inverse_tau * q[0] if i == 3 else 0.0)
        for i in cell.scheme.axes
    ]
