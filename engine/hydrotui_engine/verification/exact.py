"""These exact flows are written from their own equations, and share no code with the kernels.

Each is a function of (tau, x, y, eta_s) that gives the fluid in the orthonormal Milne frame.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.stages.hydro.settings import HydroSettings

Array = NDArray[np.float64]


@dataclass(frozen=True)
class State:
    e: Array  # GeV/fm^3
    u: Array  # u^mu, index first
    pi: Array  # pi^{mu nu} [GeV/fm^3], indices first
    bulk: Array  # Pi [GeV/fm^3]
    n: Array | None = None  # 1/fm^3
    q: Array | None = None  # q^mu [1/fm^3], index first

    def variables(self) -> dict[str, Array]:
        """Return the fields by the names that the hydro gives them."""
        flow = {f"u{axis}": self.u[i] for i, axis in enumerate("xyz", 1)}
        shear = {f"pi_{a}{b}": self.pi[i, j] for i, a in enumerate("xyz", 1) for j, b in enumerate("xyz", 1)}
        baryons = {} if self.n is None else {"n": self.n}
        diffusion = {} if self.q is None else {f"q{axis}": self.q[i] for i, axis in enumerate("xyz", 1)}
        return {"e": self.e, "Pi": self.bulk, **flow, **shear, **baryons, **diffusion}


Flow = Callable[[float, Array, Array, Array], State]


def axial(e: Array, u: Array, axis: Array, along_axis: Array, bulk: Array) -> State:
    """Return a shear stress `along_axis` in one direction, and minus half of that in the two others."""
    metric = np.diag([1.0, -1, -1, -1]).reshape(4, 4, *[1] * e.ndim)
    space = u[:, None] * u - metric
    return State(e, u, along_axis * (1.5 * axis[:, None] * axis - 0.5 * space), bulk)


def bjorken(
    hydro: HydroSettings,
    eos: EquationOfState,
    start: tuple[float, float],
    head_start: float = 0.0,
    direction: tuple[float, float, float] = (0.0, 0.0, 1.0),
) -> Flow:
    """Return Bjorken flow with no stress at `start` = (its own proper time, e).

    It expands along `direction` from t = -head_start. With both set, it depends on every Milne coordinate and
    has every component of flow and shear stress.
    """

    def change(tau: float, state: Array) -> list[float]:
        e, pi, bulk = state  # pi along the expansion
        pressure, temperature = float(eos.pressure(e)), float(eos.temperature(e))
        enthalpy, shear = e + pressure, hydro.shear
        warmer = temperature - shear.t_min
        if warmer > 0:
            eta_over_s = shear.minimum + shear.slope_above * warmer * (temperature / shear.t_min) ** shear.curvature
        else:
            eta_over_s = (shear.minimum if shear.hadronic is None else shear.hadronic) + shear.slope_below * warmer
        eta = eta_over_s * HBARC * enthalpy / temperature
        pi_change = bulk_change = 0.0
        if eta > 0:
            tau_pi = shear.relaxation * eta / enthalpy
            pi_change = -(pi + 4 * eta / (3 * tau)) / tau_pi - 4 / 3 * pi / tau
            if hydro.second_order != "minimal":
                pi_change -= shear.tau_pi_pi / 3 * pi / tau + shear.phi_7 / 2 * pi**2 / (enthalpy * tau_pi)
        if peak := hydro.bulk:
            width = peak.width * (1 + peak.skew * np.sign(temperature - peak.t_peak))
            zeta = peak.maximum / (1 + ((temperature - peak.t_peak) / width) ** 2) * HBARC * enthalpy / temperature
            cs2 = float(eos.pressure(1.01 * e) - eos.pressure(0.99 * e)) / (0.02 * e)
            tau_bulk = min(peak.relaxation * zeta / ((1 / 3 - cs2) ** 2 * enthalpy), 10.0)
            bulk_change = -(bulk + zeta / tau) / tau_bulk - 2 / 3 * bulk / tau
            if hydro.second_order == "coupled":
                pi_change -= 2 / 3 * shear.from_bulk * bulk / tau
                bulk_change -= peak.from_shear * (1 / 3 - cs2) * pi / tau
        return [-(enthalpy + pi + bulk) / tau, pi_change, bulk_change]

    history = solve_ivp(change, (start[0], 15.0), [start[1], 0, 0], rtol=1e-7, atol=1e-9, dense_output=True).sol
    assert history is not None
    n = np.array(direction) / np.linalg.norm(direction)

    def flow(tau: float, x: Array, y: Array, eta: Array) -> State:
        cosh, sinh = np.cosh(eta), np.sinh(eta)
        t, s = tau * cosh + head_start, n[0] * x + n[1] * y + n[2] * tau * sinh
        own_tau = np.sqrt(np.maximum(t * t - s * s, start[0] ** 2))

        def in_milne(time: Array, along: Array) -> Array:
            z = n[2] * along
            return np.array([time * cosh - z * sinh, n[0] * along, n[1] * along, z * cosh - time * sinh] / own_tau)

        e, pi, bulk = history(np.minimum(own_tau, 15.0).ravel()).reshape(3, *own_tau.shape)
        return axial(e, in_milne(t, s), in_milne(s, t), pi, bulk)

    return flow


def gubser_coordinates(tau: float, x: Array, y: Array) -> tuple[Array, Array, Array]:
    """Return de Sitter time, flattened, u^mu and the unit vector along the beam, for q = 1/fm."""
    r = np.hypot(x, y) + 1e-300
    kappa, zero = np.arctanh(2 * tau * r / (1 + tau**2 + r**2)), np.zeros_like(r)
    u = np.array([np.cosh(kappa), np.sinh(kappa) * x / r, np.sinh(kappa) * y / r, zero])
    return np.arcsinh(-(1 - tau**2 + r**2) / (2 * tau)).ravel(), u, np.array([zero, zero, zero, zero + 1])


def gubser(eta_over_s: float, eos: EquationOfState) -> Flow:
    """Return Gubser flow with q = 1/fm in the Israel-Stewart theory of Marrochio et al., PRC 91, 014903 (2015)."""

    def change(rho: float, state: Array) -> list[float]:
        temperature, b = state  # tau T, and tau^2 pi^{eta eta} / (e + P)
        tanh = np.tanh(rho)
        relaxing = (4 / 15 - 4 / 3 * b**2) * tanh - b * temperature / (5 * eta_over_s) if eta_over_s else 0.0
        return [temperature * (b - 2) * tanh / 3, relaxing]

    past, future = (
        solve_ivp(change, (0, end), [1.2, 0], rtol=1e-10, atol=1e-13, dense_output=True).sol for end in (-8, 8)
    )
    assert past is not None and future is not None

    def flow(tau: float, x: Array, y: Array, eta: Array) -> State:
        rho, u, along_beam = gubser_coordinates(tau, x, y)
        both = np.where(rho < 0, past(np.minimum(rho, 0)), future(np.maximum(rho, 0)))
        temperature, b = both.reshape(2, *x.shape)
        e = eos.energy_at_temperature(temperature * HBARC / tau)
        return axial(e, u, along_beam, 4 / 3 * b * e, 0 * e)

    return flow


def shock_tube(tau0: float, dense: float, thin: float) -> Flow:
    """Return the Riemann problem of a gas with P = e/3, along z. tau0 must be so late that Milne is Cartesian."""
    cs = 3**-0.5

    def behind_rarefaction(e: float) -> float:
        return float(np.tanh(cs / (1 + cs**2) * np.log(dense / e)))

    def behind_shock(e: float) -> float:
        return float(np.sqrt(3 * (e - thin) ** 2 / ((3 * e + thin) * (3 * thin + e))))

    plateau = brentq(lambda e: behind_rarefaction(e) - behind_shock(e), thin, dense)
    shock_speed = np.sqrt((3 * plateau + thin) / (3 * (3 * thin + plateau)))

    def flow(tau: float, x: Array, y: Array, eta: Array) -> State:
        xi = np.clip(tau0 * eta / max(tau - tau0, 1e-9), -0.99, 0.99)
        v = np.where(xi < shock_speed, np.clip((xi + cs) / (1 + xi * cs), 0, behind_shock(plateau)), 0.0)
        e = np.where(xi < shock_speed, dense * np.exp(-(1 + cs**2) / cs * np.arctanh(v)), thin)
        gamma, zero = 1 / np.sqrt(1 - v * v), np.zeros_like(v)
        return State(e, np.array([gamma, zero, zero, gamma * v]), np.zeros((4, 4, *v.shape)), zero)

    return flow
