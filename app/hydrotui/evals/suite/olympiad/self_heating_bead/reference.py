"""The answers are closed forms and the figure's own parameters.

The cross-check fits the figure's pixels, and differentiates the full equations of the circuit numerically.
"""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.optimize import brentq, least_squares, minimize_scalar

from hydrotui.evals.suite.plots import BLUE, Array, Picture, Scale

FIGURE = Path(__file__).parent / "characteristic.png"
CURRENT, VOLTAGE = Scale("Current (mA)", 0.1, 100, log=True), Scale("Voltage (V)", 2, 20, log=True)
ROOM = 295.0  # K
SHOWN = (23.4e3, 4650.0, 1.7e-3)  # the figure's bead: R_0 in ohm, B in K, K in W/K
GIVEN = (10.0e3, 3600.0, 0.50e-3)  # the second bead, likewise
HEAT_CAPACITY = 0.20e-3  # J/K, of the second bead
WORKING = 360.0  # K


def _resistance(temperature: float, cold: float, activation: float, room: float = ROOM) -> float:
    return cold * math.exp(activation / temperature - activation / room)


def steady_state(temperature: float, cold: float, activation: float, cooling: float) -> tuple[float, float]:
    """The current in A and the voltage in V."""
    resistance, power = _resistance(temperature, cold, activation), cooling * (temperature - ROOM)
    return math.sqrt(power / resistance), math.sqrt(power * resistance)


def _gain(temperature: float) -> float:
    return GIVEN[1] * (temperature - ROOM) / temperature**2


def answers() -> dict[str, float | str]:
    def slope(temperature: float) -> float:
        return _resistance(temperature, *GIVEN[:2]) * (1 - _gain(temperature)) / (1 + _gain(temperature))

    time = HEAT_CAPACITY / GIVEN[2]
    return {
        "A1": "B*(1 - sqrt(1 - 4*T_0/B))/2",
        "A2": SHOWN[0] / 1e3,
        "A3": SHOWN[1],
        "A4": SHOWN[2] * 1e3,
        "B1": "R*(1 - a)/(1 + a)",
        "B2": -float(minimize_scalar(slope, bounds=(ROOM, 600)).fun),
        "B3": "2*a*R*tau/(1 + a)^2",
        "B4": 1e6 * time / (_resistance(WORKING, *GIVEN[:2]) * (_gain(WORKING) - 1)),
        "B5": math.sqrt(_gain(WORKING) ** 2 - 1) / (2 * math.pi * time),
    }


def _derivative(function: Callable[[float], float], at: float) -> float:
    return (function(at * (1 + 1e-6)) - function(at * (1 - 1e-6))) / (2e-6 * at)


def _peak(B: float, T_0: float) -> float:
    def squared_voltage(temperature: float) -> float:
        return (temperature - T_0) * _resistance(temperature, 1.0, B, T_0)

    return brentq(lambda temperature: _derivative(squared_voltage, temperature), T_0, 2 * T_0)


def _fitted() -> tuple[float, float, float]:
    """R_0, B and K, from the resistance against the power along the drawn curve."""
    current, voltage = Picture(FIGURE, CURRENT, VOLTAGE).curve(BLUE)  # mA, V

    def misses(bead: Array) -> Array:
        temperature = ROOM + current * voltage / bead[2]
        return np.asarray(np.log(bead[0] * current / voltage) + bead[1] * (1 / temperature - 1 / ROOM))

    cold, activation, cooling = least_squares(misses, [10, 3000, 1], bounds=(0, np.inf), x_scale="jac").x
    return float(cold), float(activation), float(cooling)


def _impedance(R: float, a: float, tau: float, omega: float) -> complex:
    """Of a bead at T = 2 in a room at T = 1, with K = 1, from the numerical derivatives of its equations."""
    working = R**-0.5

    def voltage(current: float, temperature: float) -> float:
        return current * _resistance(temperature, R, 4 * a, 2.0)

    def warming(current: float, temperature: float) -> float:
        return (current * voltage(current, temperature) - (temperature - 1)) / tau

    response = _derivative(lambda i: warming(i, 2), working) / (
        1j * omega - _derivative(lambda t: warming(working, t), 2)
    )
    return _derivative(lambda i: voltage(i, 2), working) + _derivative(lambda t: voltage(working, t), 2) * response


def _inductance(R: float, a: float, tau: float) -> float:
    parallel = _impedance(R, a, tau, 1.0) - _impedance(R, a, tau, 0.0)
    return -1 / (1 / parallel).imag


def _ballast() -> float:
    """The least series resistance with which the source's voltage rises all along the characteristic."""
    current, voltage = np.transpose([steady_state(ROOM + rise, *GIVEN) for rise in np.linspace(1, 600, 6000)])
    return brentq(lambda series: float(np.diff(voltage + series * current).min()), 0, 1e4)


def _mode(capacitance: float) -> complex:
    """The least stable eigenvalue of the bead and the capacitor on a constant current."""
    current, working = steady_state(WORKING, *GIVEN)

    def rates(state: Array) -> Array:
        voltage, temperature = state
        through = voltage / _resistance(temperature, *GIVEN[:2])
        warming = (voltage * through - GIVEN[2] * (temperature - ROOM)) / HEAT_CAPACITY
        return np.array([(current - through) / capacitance, warming])

    rest = np.array([working, WORKING])
    jacobian = np.transpose([(rates(rest + step) - rates(rest - step)) / 2e-4 for step in 1e-4 * np.eye(2)])
    return complex(max(np.linalg.eigvals(jacobian), key=np.real))


def cross_check() -> dict[str, float | Callable[..., float]]:
    cold, activation, cooling = _fitted()
    threshold = brentq(lambda capacitance: _mode(capacitance).real, 1e-6, 1e-2)
    return {
        "A1": _peak,
        "A2": cold,
        "A3": activation,
        "A4": cooling,
        "B1": lambda R, a: _impedance(R, a, 1.0, 0.0).real,
        "B2": _ballast(),
        "B3": _inductance,
        "B4": 1e6 * threshold,
        "B5": abs(_mode(threshold).imag) / (2 * math.pi),
    }
