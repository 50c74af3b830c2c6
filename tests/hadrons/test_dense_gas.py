import numpy as np
import pytest

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.dense_gas import DenseGas
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.hadrons.table import hadron_table


def direct_sums(t, mu_b, mu_q, mu_s):
    """Return e, P, n_B, n_Q and n_S, and the density of strange hadrons, by integrals over momentum."""
    columns = [(h.mass, h.degeneracy, h.baryon_number, h.charge, h.strangeness) for h in hadron_table().hadrons]
    mass, states, b, q, s = np.array(columns).T[..., None]
    p = np.linspace(0, 40 * t + 12 * np.sqrt(t), 1500)
    energy = np.hypot(mass, p)
    boltzmann = np.exp((b * mu_b + q * mu_q + s * mu_s - energy) / t)
    hadrons = states * p**2 * p[1] / (2 * np.pi**2 * HBARC**3) * boltzmann / (1 + (-1) ** states * boltzmann)
    return [np.sum(hadrons * each) for each in (energy, p**2 / (3 * energy), b, q, s, np.abs(s))]


@pytest.mark.parametrize(("e", "n"), [(0.26, 0.01), (0.35, 0.15), (0.15, -0.08), (0.3, 0.3), (0.002, 0.002), (1.5, 1)])
def test_the_gas_has_the_densities_asked_for(e, n):
    gas = DenseGas().matching(e, n)
    energy, pressure, baryons, charge, strangeness, strange = direct_sums(*gas[:4])
    assert [energy, pressure, baryons, charge] == pytest.approx([e, gas.pressure, n, 0.4 * n], rel=1e-6)
    assert abs(strangeness) < 1e-6 * strange


@pytest.mark.parametrize("widths", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_without_baryons_it_is_the_series_of_bessel_functions(widths):
    plain = HadronGas(0.15, widths=widths)
    gas = DenseGas(widths=widths).matching(plain.energy_density, 0)
    assert gas[:4] == pytest.approx((0.15, 0, 0, 0))
    assert (gas.pressure, gas.entropy_density) == pytest.approx((plain.pressure, plain.entropy_density))


def test_no_gas_has_less_energy_than_its_nucleons_weigh():
    gas = DenseGas().matching([0.3, 0.3, 0, -1, np.nan], [0.1, 0.33, 0, 0, 0])
    assert np.isnan(gas.temperature).tolist() == [False, True, True, True, True]
