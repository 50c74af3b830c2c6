"""This module continues the lattice's Taylor expansion in the chemical potentials to cold, dense matter."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial
from scipy.interpolate import BSpline, make_interp_spline

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.equation import Array, EquationOfState

# With n_S = 0 and n_Q = 0.4 n_B, the potential of a baryon is mu = mu_B + 0.4 mu_Q, and
#     P/T^4 = P(T, 0)/T^4 + chi2 (mu/T)^2 / 2 + chi4 (mu/T)^4 / 24.
# These are polynomials in 0.154 GeV / T. Their constant terms are those of free quarks. The others are fitted, from
# 0.15 to 0.8 GeV, to what the 21 lattice susceptibilities in B, Q and S give under the two conditions, as
# parametrised by Noronha-Hostler, Parotto, Ratti and Stafford, Phys. Rev. C 100, 064910 (2019).
# Their chi_BS breaks isospin symmetry by up to 7%, so it was replaced by the mean of what that symmetry gives:
# 2 chi_BQ - chi_BB and 2 chi_QS - chi_SS.
CHI2 = Polynomial([0.22124, -0.02481, -0.14053, 0.42548, -0.39016])
CHI4 = Polynomial([0.01514, -0.02422, 0.04532, -0.10764, 0.10783])
MU_Q_SHARE = Polynomial([-0.04425, -0.01560, 0.12350, -0.27332, 0.18378])  # mu_Q/mu at leading order
MU_S_SHARE = Polynomial([0.35398, 0.06391, -0.45456, 0.98608, -0.71209])
FIT_SCALE = 0.154  # GeV

FREE_PRESSURE = 95 * np.pi**2 / 180  # P/T^4 of gluons and three flavours of quarks
COLDEST = 0.2  # T over its value without baryons at the same e: the end of the range
WIDENING = 0.12  # of the range in n at FIT_SCALE, which lets cold matter meet the hadron gas with c_s^2 below 1/2
TAYLOR_REACH = 0.3  # of the range in n, where mu/T is about 3: beyond it the lattice's chi4 fades out


class Compression(NamedTuple):
    """This describes matter on a grid of e (rows) and x = n / max_density (columns)."""

    max_density: Array  # 1/fm^3, as one column
    entropy_loss: Array  # (1 - s / s(e, 0)) / x^2
    mu_q_share: Array  # mu_Q / mu
    mu_s_share: Array  # mu_S / mu


def quark_matter(at_zero: EquationOfState, e: Array, x: Array) -> Compression:
    """Return matter that has the lattice's chi2 and chi4, for a column of e and a row of x that starts near 0.

    At constant e it loses entropy with n as free quarks do, on a scale of n near the one that chi2 sets.
    Two terms that fade at large n make chi2 and chi4 exact. The bare series would not do, since mu/T reaches 40.
    """
    t, s = at_zero.temperature(e), at_zero.entropy(e)
    chi2, chi4 = CHI2(FIT_SCALE / t) * t**2 / HBARC**3, CHI4(FIT_SCALE / t) / HBARC**3
    # The Legendre transform of the series is s(e, n) = s(e, 0) - second n^2 - fourth n^4.
    second = 1 / (2 * t * chi2)
    slope = second * (FIT_SCALE / t * CHI2.deriv()(FIT_SCALE / t) / CHI2(FIT_SCALE / t) - 3)  # d(second)/d(ln T)
    heat_capacity = (at_zero.energy_at_temperature(1.005 * t) - at_zero.energy_at_temperature(0.995 * t)) / (0.01 * t)
    fourth = slope**2 / (2 * heat_capacity) - chi4 / (24 * t * chi2**4)

    free = _free_entropy_loss()
    max_density = np.sqrt(free(0) * s / second) * (1 + WIDENING * FIT_SCALE / t)
    in_second = second * max_density**2 / s - free(0)
    in_fourth = fourth * max_density**4 / s - free(0, 1) + in_second
    loss = free(x**2) + in_second * (1 - x**2) + in_fourth * x**2 / (1 + (x / TAYLOR_REACH) ** 2) ** 3
    return Compression(max_density, loss, MU_Q_SHARE(FIT_SCALE / t), MU_S_SHARE(FIT_SCALE / t))


def _free_entropy_loss() -> BSpline:
    """Return (1 - s / s(e, 0)) / x^2 of free quarks and gluons, as a function of x^2."""
    a, b = CHI2(0) / (2 * FREE_PRESSURE), CHI4(0) / (24 * FREE_PRESSURE)
    t = np.linspace(0.998, COLDEST, 100)
    mu = np.sqrt((np.sqrt((a * t**2) ** 2 + 4 * b * (1 - t**4)) - a * t**2) / (2 * b))  # t^4 + a t^2 mu^2 + b mu^4 = 1
    entropy, density = t**3 + a * t * mu**2 / 2, a * t**2 * mu / 2 + b * mu**3
    x = density / density[-1]
    return make_interp_spline(x**2, (1 - entropy) / x**2, k=5)
