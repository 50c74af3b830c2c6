"""These flows with net baryons are solved from their own equations, and share no code with the kernels."""

from dataclasses import replace

import numpy as np
from scipy.integrate import solve_ivp
from scipy.interpolate import RectBivariateSpline

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.verification.exact import Array, Flow, State, axial, gubser_coordinates

WAVELENGTH = 6.0  # fm, of `diffusing_wave`
_POINTS = 48  # to a wavelength


def gubser(eta_over_s: float, eos: DenseEquationOfState) -> Flow:
    """Return Gubser flow with charge, for q = 1/fm and P ~ (T^2 + mu^2)^2 (Ingles et al., arXiv:2503.20021).

    It has mu / T = 3/4 at rho = 0. The constant is eta T / (e + P), as in the hydro, where that paper's is eta / s.
    """

    def change(rho: float, state: Array) -> list[float]:
        temperature, mu, b = state  # tau T, tau mu, and tau^2 pi^{eta eta} / (e + P)
        tanh = np.tanh(rho)
        relaxing = (4 / 15 - 4 / 3 * b**2) * tanh - b * temperature / (5 * eta_over_s) if eta_over_s else 0.0
        return [
            temperature * tanh * ((b - 2) / 3 + b * (mu / temperature) ** 2),
            -2 / 3 * mu * (1 + b) * tanh,
            relaxing,
        ]

    past, future = (
        solve_ivp(change, (0, end), [1.2, 0.9, 0], rtol=1e-10, atol=1e-13, dense_output=True).sol for end in (-8, 8)
    )
    assert past is not None and future is not None

    def flow(tau: float, x: Array, y: Array, eta: Array) -> State:
        rho, u, along_beam = gubser_coordinates(tau, x, y)
        temperature, mu, b = np.where(rho < 0, past(np.minimum(rho, 0)), future(np.maximum(rho, 0)))
        e = eos.at_zero_density.energy_at_temperature(np.hypot(temperature, mu) * HBARC / tau)
        n = 4 / 3 * e * mu / (temperature**2 + mu**2) * tau / HBARC  # dP/d(mu)
        return replace(axial(e, u, along_beam, 4 / 3 * b * e, 0 * e), n=n)

    return flow


def bjorken(hydro: HydroSettings, eos: DenseEquationOfState, energy: float, density: float) -> Flow:
    """Return Bjorken flow from this e and n at tau0, with a constant eta/s but for its factors in mu_B."""
    shear, peak = hydro.shear, hydro.bulk
    assert peak is not None

    def change(tau: float, state: Array) -> list[float]:
        e, pi, bulk = state  # pi along the beam
        matter = eos.state(e, density * hydro.tau0 / tau)
        enthalpy, temperature, mu = e + matter.pressure, matter.temperature, abs(matter.mu_b)
        factor = np.interp(mu, [0, 0.2, 0.4], [1, shear.factor_mu_200, shear.factor_mu_400])
        eta = shear.minimum * factor * HBARC * enthalpy / temperature
        off_peak = (temperature - peak.t_peak + peak.peak_shift * mu**2) / peak.width
        zeta = peak.maximum / (1 + off_peak**2) * HBARC * enthalpy / temperature
        tau_pi = shear.relaxation * eta / enthalpy
        tau_bulk = min(peak.relaxation * zeta / ((1 / 3 - matter.cs2) ** 2 * enthalpy), 10.0)
        return [
            -(enthalpy + pi + bulk) / tau,
            -(pi + 4 * eta / (3 * tau)) / tau_pi - 4 / 3 * pi / tau,
            -(bulk + zeta / tau) / tau_bulk - 2 / 3 * bulk / tau,
        ]

    history = solve_ivp(change, (hydro.tau0, 10.0), [energy, 0, 0], rtol=1e-6, atol=1e-8, dense_output=True).sol
    assert history is not None

    def flow(tau: float, x: Array, y: Array, eta: Array) -> State:
        one, zero = np.ones_like(x), np.zeros_like(x)
        e, pi, bulk = history(max(tau, hydro.tau0))[:, None] * one
        state = axial(e, np.array([one, zero, zero, zero]), np.array([zero, zero, zero, one]), pi, bulk)
        return replace(state, n=one * density * hydro.tau0 / tau)

    return flow


def diffusing_wave(
    coefficient: float, eos: DenseEquationOfState, times: tuple[float, float], direction: tuple[float, float, float]
) -> Flow:
    """Return a strong plane wave in a moving fluid with diffusion and no viscosity, between two Cartesian times [fm].

    It is solved in t and the distance s along `direction`, by Fourier derivatives. With the fluid's rapidity y, the
    current q along its own axis, D = cosh y d_t + sinh y d_s and G = sinh y d_t + cosh y d_s,

        D e + (e + P) G y = 0,    (e + P) D y + G P = 0,    D n + n G y + G q + q D y = 0,
        tau_q D q + q = -kappa G alpha - (1 + (3/5)(2/3)) tau_q q G y.
    """
    s = np.arange(_POINTS) * WAVELENGTH / _POINTS
    wave_numbers = 2 * np.pi * np.fft.rfftfreq(_POINTS, s[1])

    def change(_: float, flat: Array) -> Array:
        e, y, n, q = fields = flat.reshape(4, _POINTS)
        matter = eos.state(
            e * np.array([[1], [1.001], [0.999], [1], [1]]), n + np.array([[0], [0], [0], [1e-4], [-1e-4]])
        )
        alpha, temperature, enthalpy = matter.mu_b / matter.temperature, matter.temperature[0], e + matter.pressure[0]
        alpha_e, alpha_n = (alpha[1] - alpha[2]) / (0.002 * e), (alpha[3] - alpha[4]) / 2e-4
        kappa_over_tau = n * (1 / (3 * np.tanh(alpha[0])) - n * temperature / enthalpy)
        one, zero = np.ones(_POINTS), np.zeros(_POINTS)
        of_d = np.array(
            [[one, zero, zero, zero], [zero, enthalpy, zero, zero], [zero, q, one, zero], [zero, zero, zero, one]]
        )
        of_g = np.array(
            [
                [zero, enthalpy, zero, zero],
                [matter.dp_de[0], zero, matter.dp_dn[0], zero],
                [zero, n, zero, one],
                [kappa_over_tau * alpha_e, 1.4 * q, kappa_over_tau * alpha_n, zero],
            ]
        )
        slopes = np.fft.irfft(1j * wave_numbers * np.fft.rfft(fields), _POINTS)
        known = -np.einsum("ijp,jp->pi", of_d * np.sinh(y) + of_g * np.cosh(y), slopes)
        known[:, 3] -= q * temperature / (coefficient * HBARC)
        of_time = np.moveaxis(of_d * np.cosh(y) + of_g * np.sinh(y), -1, 0)
        return np.linalg.solve(of_time, known[..., None])[..., 0].T.ravel()

    phase, t = wave_numbers[1] * s, np.linspace(*times, 60)
    start = [
        8 + 1.5 * np.cos(phase),
        0.4 + 0.2 * np.sin(phase + 1),
        0.6 + 0.35 * np.sin(phase),
        0.1 * np.sin(phase - 1),
    ]
    solved = solve_ivp(change, times, np.ravel(start), t_eval=t, rtol=1e-6, atol=1e-8).y.reshape(4, _POINTS, -1)
    three_waves = np.concatenate([s - WAVELENGTH, s, s + WAVELENGTH])
    splines = [RectBivariateSpline(three_waves, t, np.tile(field, (3, 1))) for field in solved]
    axis = np.array(direction) / np.linalg.norm(direction)

    def flow(tau: float, x: Array, y: Array, eta: Array) -> State:
        cosh, sinh = np.cosh(eta), np.sinh(eta)
        distance = axis[0] * x + axis[1] * y + axis[2] * tau * sinh
        e, rapidity, n, q = (spline(distance % WAVELENGTH, tau * cosh, grid=False) for spline in splines)

        def in_milne(time: Array, along: Array) -> Array:
            z = axis[2] * along
            return np.array([time * cosh - z * sinh, axis[0] * along, axis[1] * along, z * cosh - time * sinh])

        u, own_axis = in_milne(np.cosh(rapidity), np.sinh(rapidity)), in_milne(np.sinh(rapidity), np.cosh(rapidity))
        return State(e, u, np.zeros((4, 4, *e.shape)), 0 * e, n, q * own_axis)

    return flow
