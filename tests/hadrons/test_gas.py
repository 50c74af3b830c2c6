import csv

import numpy as np
import pytest

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.hadrons.table import hadron_table

TABLE = hadron_table()


@pytest.mark.parametrize("temperature", [0.05, 0.137, 0.2])
def test_series_against_quadrature(temperature):
    nodes, weights = np.polynomial.legendre.leggauss(300)
    p, dp = 4 * (nodes + 1), 4 * weights
    mass, degeneracy, fermion = np.array([(h.mass, h.degeneracy, h.fermion) for h in TABLE.hadrons]).T[..., None]
    energy, sign = np.hypot(mass, p), 2 * fermion - 1
    f = 1 / (np.exp(energy / temperature) + sign)
    measure = degeneracy * p**2 * dp / (2 * np.pi**2 * HBARC**3)
    entropy = -f * np.log(f) - (sign - f) * np.log1p(-sign * f)

    gas = HadronGas(temperature)
    np.testing.assert_allclose(gas.densities, np.sum(measure * f, axis=1), rtol=1e-9)
    assert gas.energy_density == pytest.approx(np.sum(measure * f * energy), rel=1e-9)
    assert gas.pressure == pytest.approx(np.sum(measure * f * p**2 / (3 * energy)), rel=1e-9)
    assert gas.entropy_density == pytest.approx(np.sum(measure * entropy), rel=1e-9)


def test_feed_down_against_the_sum_over_all_generations():
    products = np.zeros((len(TABLE.hadrons),) * 2)
    for parent, hadron in enumerate(TABLE.hadrons):
        for channel in hadron.channels:
            for daughter in set(channel.daughters) - {22}:
                products[TABLE.index_of(daughter), parent] += channel.fraction * channel.daughters.count(daughter)
    gas = HadronGas(0.15)
    ever_made = np.linalg.solve(np.eye(len(products)) - products, gas.densities)
    stable = [not hadron.channels for hadron in TABLE.hadrons]
    np.testing.assert_allclose(gas.final_densities, ever_made * stable, rtol=1e-12)


def test_against_the_tables_of_music_and_clvisc(shared):
    lines = (shared / "data/hadron_gas/yardsticks.csv").read_text().splitlines()
    rows = [row for row in csv.DictReader(x for x in lines if x[0] != "#") if "pdg05" in row["table"]]
    assert len(rows) == 4
    for row in rows:
        gas = HadronGas(float(row["T_GeV"]))
        ours = {
            "e": gas.energy_density,
            "P": gas.pressure,
            "s": gas.entropy_density,
            "s_over_nch": gas.entropy_density / gas.final_densities[[each.charge != 0 for each in TABLE.hadrons]].sum(),
        }
        for name, pdg_id in {"pi": 211, "K": 321, "p": 2212}.items():
            index = TABLE.index_of(pdg_id)
            ours[f"n_{name}"] = gas.densities[index]
            ours[f"ratio_{name}"] = gas.final_densities[index] / gas.densities[index]
        assert ours == pytest.approx({key: float(row[key]) for key in list(row)[3:]}, rel=0.03)
