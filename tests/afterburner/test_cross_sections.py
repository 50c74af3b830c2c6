"""The cascade's cross sections and line shapes agree with measurements that they were not made from."""

import numpy as np
import pytest
import taichi as ti

from hydrotui_engine.hadrons.line_shapes import BINS, line_shape
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.kernels.lanes import Array
from hydrotui_engine.stages.afterburner import reaction_tables as columns
from hydrotui_engine.stages.afterburner.kernels.cross_sections import NOTHING, reaction_at
from hydrotui_engine.stages.afterburner.kernels.gas import tables_of
from hydrotui_engine.stages.afterburner.kernels.kinematics import Hadron
from hydrotui_engine.stages.afterburner.reaction_tables import reaction_tables

RINGS = 2500  # of 0.1 mb each


@ti.kernel
def _reactions(
    a: ti.i32, b: ti.i32, ma: float, mb: float, mass: float, found: Array,
    species: Array, shapes: Array, first_formation: Array, formations: Array, first_pair: Array,
):  # fmt: skip
    tables = ti.static(tables_of(species, shapes, None, first_formation, formations, first_pair, None))
    for ring in range(RINGS):
        one, other = Hadron(species=a, mass=ma), Hadron(species=b, mass=mb)
        found[ring] = reaction_at(tables, one, other, 0.5 * (mass * mass - ma * ma - mb * mb), 0.01 * (ring + 0.5))


def total(device, first, second, mass):
    """Return the total cross section [mb] at sqrt(s) = mass."""
    table, t, found = hadron_table(), reaction_tables(), device.integers(RINGS)
    a, b = table.index_of(first), table.index_of(second)
    arrays = map(device.upload, (t.species, t.shapes, t.first_formation, t.formations, t.first_pair))
    _reactions(a, b, table.hadrons[a].mass, table.hadrons[b].mass, mass, found, *arrays)
    return 0.1 * np.count_nonzero(found.to_numpy() != NOTHING)


# Round values of measured totals (Review of Particle Physics), good to 10%: sqrt(s) [GeV] and sigma [mb].
MEASURED = [
    (211, 2212, 1.17, 105),
    (211, 2212, 1.225, 205),
    (211, 2212, 1.32, 70),
    (211, 2212, 1.9, 41),
    (211, 2212, 3.0, 26),
    (-211, 2212, 1.225, 70),
    (-211, 2212, 1.52, 46),
    (-211, 2212, 1.68, 58),
    (-211, 2212, 3.0, 28),
    (321, 2212, 1.6, 12.5),
    (-321, 2212, 1.82, 50),
    (2212, 2212, 2.0, 24),
    (2212, 2212, 2.8, 44),
    (-2212, 2212, 2.08, 117),
]


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second", "mass", "measured"), MEASURED)
def test_a_total_cross_section_is_near_the_measured_one(device, first, second, mass, measured):
    sigma = total(device, first, second, mass)
    assert sigma == pytest.approx(measured, rel=0.25)
    assert total(device, -second, -first, mass) == pytest.approx(sigma, abs=0.15)


@pytest.mark.slow
def test_the_rho_reaches_the_limit_of_unitarity(device):
    """At the pole, a P wave has sigma = 12 pi / p^2. Two neutral pions cannot form it."""
    momentum2 = 0.775**2 / 4 - 0.1396**2
    background = total(device, 211, 211, 0.775)
    assert total(device, 211, 111, 0.775) - background == pytest.approx(12 * np.pi * 0.3894 / momentum2, rel=0.06)
    assert total(device, 111, 111, 0.775) < 2 * background


def test_the_delta_has_the_states_of_the_measured_phase_shift():
    """The P33 phase of pi N passes 90 degrees at 1.232 GeV, and 45 degrees near 1.19 GeV."""
    shape = line_shape(hadron_table().index_of(2224))
    share_below = np.interp([1.19, 1.232], shape.edges, np.cumsum([0, *shape.weights]))
    assert share_below[0] / share_below[1] == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_every_channel_keeps_the_charges_and_the_widths_add_up():
    hadrons, ratios = hadron_table().hadrons, []
    charges = np.array([(h.baryon_number, h.strangeness, h.charge) for h in hadrons] + [(0, 0, 0)])
    for index, hadron in enumerate(hadrons):
        shape = line_shape(index)
        for channel in shape.channels:
            assert np.array_equal(charges[list(channel.daughters)].sum(axis=0), charges[index]), hadron.name
        if shape.channels:
            at_pole = np.interp(hadron.mass, shape.edges, np.sum([c.values for c in shape.channels], axis=0))
            ratios.append(at_pole / hadron.width)
    # A channel that opens at the pole has less there, and more above it.
    assert np.median(ratios) == pytest.approx(1, abs=0.02) and 0.5 < min(ratios) < max(ratios) < 1.1


def test_no_sum_over_resonances_passes_its_ceiling():
    t, masses = reaction_tables(), np.random.default_rng(1).uniform(0.25, 3.5, 400)
    resonance = t.formations[:, columns.RESONANCE].astype(int)
    lowest, step = (t.species[resonance, column, None] for column in (columns.LOWEST, columns.BIN_WIDTH))
    bins = np.floor((masses - lowest) / step).astype(int)
    heights = t.shapes[resonance[:, None], bins.clip(0, BINS - 1), columns.BREIT_WIGNER] * (bins >= 0) * (bins < BINS)
    first_rows = np.unique(t.first_formation)[:-1]
    sums = np.add.reduceat(t.formations[:, [columns.STRENGTH]] * heights, first_rows)
    ceilings = t.formations[first_rows, columns.CEILINGS :]
    bounds = ceilings[:, np.minimum(masses // columns.CEILING_STEP, columns.CEILING_BINS - 1).astype(int)]
    assert np.all(sums <= bounds * (1 + 1e-12))
    assert sums.sum() > 0.5 * bounds.sum()
