"""This equation of state joins lattice QCD above the crossover to the gas of our hadron table below it."""

import numpy as np
from scipy.interpolate import BPoly, make_interp_spline

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.equation import Array, EquationOfState
from hydrotui_engine.hadrons.gas import HadronGas

GAS_UP_TO = 0.165  # GeV
LATTICE_FROM = 0.280  # GeV: a shorter join puts a bump in the speed of sound
HOTTEST = 6.0  # GeV: e = 2.6e6 GeV/fm^3


def lattice_pressure(temperature: Array) -> Array:
    """Return P/T^4 from HotQCD, Phys. Rev. D 90, 094503 (2014), Eq. 16 and Table II, fitted from 0.13 to 0.4 GeV."""
    t = temperature / 0.154
    numerator = 95 * np.pi**2 / 180 - 8.7704 / t + 3.9200 / t**2 + 0.3419 / t**4
    denominator = 1 - 1.2600 / t + 0.8425 / t**2 - 0.0475 / t**4
    return np.asarray((1 + np.tanh(3.8706 * (t - 0.9761))) / 2 * numerator / denominator)


def hotqcd() -> EquationOfState:
    """Build the equation of state from one curve, P/T^4 against ln T, so that s = dP/dT throughout."""
    cold = np.geomspace(0.06, 0.18, 60)
    hot = np.geomspace(0.18, HOTTEST, 400)
    gas_pressure = np.array([HadronGas(t).pressure for t in cold]) * HBARC**3 / cold**4
    gas = make_interp_spline(np.log(cold), gas_pressure, k=7)
    lattice = make_interp_spline(np.log(hot), lattice_pressure(hot), k=7)
    # Matching three derivatives at each end leaves no kink in the speed of sound.
    start, end = np.log([GAS_UP_TO, LATTICE_FROM])
    join = BPoly.from_derivatives(
        [start, end], [[float(gas(start, n)) for n in range(4)], [float(lattice(end, n)) for n in range(4)]]
    )

    x = np.linspace(np.log(cold[0]), np.log(HOTTEST), 10_000)
    scaled, slope = (np.select([x < start, x < end], [gas(x, n), join(x, n)], lattice(x, n)) for n in range(2))
    temperature = np.exp(x)
    pressure = scaled * temperature**4 / HBARC**3
    energy = (3 * scaled + slope) * temperature**4 / HBARC**3

    # A colder gas loses its pressure, which hydro takes badly. Keep P/e constant below its peak near
    # 0.077 GeV: there it equals the squared speed of sound, which therefore stays continuous.
    peak = int(np.argmax(np.where(x < start, pressure / energy, 0)))
    exponent = float(pressure[peak] / (energy[peak] + pressure[peak]))
    return EquationOfState("hotqcd", energy[peak:], pressure[peak:], temperature[peak:], exponent)
