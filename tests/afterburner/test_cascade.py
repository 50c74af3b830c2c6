"""The cascade agrees with UrQMD and SMASH, and gives each event the same hadrons however it is run."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from hydrotui_engine.chain import Chain
from hydrotui_engine.errors import InputError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.afterburner import cascade, schedule
from hydrotui_engine.stages.afterburner.cascade import Cascade
from hydrotui_engine.stages.afterburner.reaction_tables import STRENGTH, reaction_tables
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.hadron_layout import SPECIES
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.states.transfer import hadrons_on_device, particles_on_host, surface_on_device
from hydrotui_engine.studies.runner.validation import breaches
from hydrotui_engine.verification import cascade as checks

MODERN = {"freezeout": {"temperature": 0.151, "widths": True, "hadrons": 3000}, "afterburner": {"model": "cascade"}}


def blast_wave(device, hadrons, tau=5.5, radii=(4.8, 5.2), flow=(1.15, 1.0)):
    """Return the thermal hadrons of the reference's small source."""
    x, y = np.meshgrid(*2 * [0.2 * np.arange(-29.5, 30)])
    inside = (x / radii[0]) ** 2 + (y / radii[1]) ** 2 < 1
    x, y, zero, gas = x[inside], y[inside], 0 * x[inside], HadronGas(0.151, widths=True)
    ux, uy = flow[0] * x / radii[0], flow[1] * y / radii[1]
    surface = Surface(
        position=np.column_stack([zero + tau, x, y, zero]),
        normal=np.column_stack([zero + 0.04 * tau, zero, zero, zero]),
        velocity=np.column_stack([np.sqrt(1 + ux**2 + uy**2), ux, uy, zero]),
        shear=np.zeros((len(x), 4, 4)),
        bulk=zero,
        temperature=0.151,
        energy_density=gas.energy_density,
        pressure=gas.pressure,
        boost_invariant=True,
    )
    physics = Physics.model_validate({"freezeout": MODERN["freezeout"] | {"hadrons": hadrons}})
    return Chain(physics, device).step("freezeout").run(surface_on_device(surface, device), Batch(1, [Event(0)]))


def final(device, hadrons, step=0.3):
    return particles_on_host(Cascade(device, step).run(hadrons, Batch(1, [Event(0)])))[0]


@pytest.mark.slow
def test_rescattering_lies_between_urqmd_and_smash(device, shared):
    hadrons = blast_wave(device, 300_000)
    decayed, rescattered = final(device, hadrons, None), final(device, hadrons)
    references = []
    for name in ("cascade_observables.csv", "smash_observables.csv"):
        with (shared / "reference" / "chain" / name).open() as file:
            rows = [row for row in csv.DictReader(file) if (row["case"], row["window"]) == ("small", "0.5")]
        references.append({(row["species"], row["quantity"]): row for row in rows})
    for name, pdg_id, allowed in (("pi", 211, 0.015), ("K", 321, 0.015), ("p", 2212, 0.03)):
        before, after = (np.hypot(*p.momentum[np.abs(p.pdg_id) == pdg_id, 1:3].T) for p in (decayed, rescattered))
        for quantity, ratio in (("dN_dy", len(after) / len(before)), ("mean_pT", after.mean() / before.mean())):
            theirs = [float(each[name, quantity]["ratio"]) for each in references]
            assert min(theirs) - allowed < ratio < max(theirs) + allowed, (name, quantity)
    assert after.mean() > 1.06 * before.mean() and len(after) < 0.95 * len(before)  # the protons'


@pytest.mark.slow
@pytest.mark.parametrize("dimensions", [2, 3])
def test_an_event_is_the_same_in_any_batch(device, dimensions):
    hydro = {"dimensions": dimensions, "step": 0.4, "eta_step": 0.6}
    tables = {"collision": {"projectile": "O", "target": "O", "centrality": (0, 60)}, "hydro": hydro} | MODERN
    chain = Chain(Physics.model_validate(tables), device)
    chain.batch_size = 3
    together, (alone,) = chain.run(5, range(3), keep_particles=True), chain.run(5, [1], keep_particles=True)
    assert alone.diagnostics.collisions > 0.05 and alone.diagnostics.charge_change == 0
    assert np.array_equal(alone.particles.momentum, together[1].particles.momentum)
    assert np.array_equal(alone.moments.sums, together[1].moments.sums)


@pytest.mark.slow
def test_neither_a_full_buffer_nor_the_grid_changes_a_hadron(device, monkeypatch):
    hadrons = blast_wave(device, 5000)
    expected = final(device, hadrons)
    monkeypatch.setattr(cascade, "ROWS_PER_HADRON", 1.0)
    assert np.array_equal(final(device, hadrons).momentum, expected.momentum)
    monkeypatch.setattr(schedule, "HADRONS_PER_LINE", 10**6)  # one line of cells, which wraps around
    assert np.array_equal(final(device, hadrons).momentum, expected.momentum)


@pytest.mark.slow
def test_hadrons_of_different_oversamples_never_meet(device):
    hadrons = blast_wave(device, 5000)
    labels = hadrons.labels.to_numpy()
    labels[:, 3] = np.arange(len(labels))
    batch = Batch(1, [Event(0)])
    Cascade(device, 0.3).run(replace(hadrons, labels=device.upload(labels), samples=[len(labels)]), batch)
    assert batch.events[0].diagnostics.collisions < 0.01  # only cousins from one chain of decays


@pytest.mark.slow
def test_a_product_starts_where_its_parent_decayed_and_a_phi_is_noted(device):
    """A phi lives 46 fm in its own frame."""
    count, index, table = 20_000, hadron_table().index_of(333), decay_table()
    mass, place = np.full(count, table.masses[index]), np.tile([1.0, 0, 0, 0], (count, 1))
    momentum = np.column_stack([mass, 0 * mass, 0 * mass])  # gamma v = 1
    phis = hadrons_on_device(device, np.full(count, index), mass, momentum, place, np.arange(count))
    after = Cascade(device, None).run(phis, Batch(1, [Event(0)]))
    (found,) = particles_on_host(after)
    kaons = found.position[found.pdg_id == 321]
    assert kaons[:, 1].mean() == pytest.approx(0.1973 / 0.004249, rel=0.1)
    assert kaons[:, 0] - 1 == pytest.approx(np.sqrt(2) * kaons[:, 1], rel=1e-4, abs=1e-4)
    assert len(kaons) / count == pytest.approx(0.5, abs=0.02) and 333 not in found.pdg_id
    assert np.count_nonzero(after.labels.to_numpy()[: after.count, SPECIES] == table.decayed_phi) == count


@pytest.mark.slow
def test_annihilation_near_rest_gives_over_four_pions_and_few_kaons(device):
    """Measured at rest: 4.98 +- 0.35 pions, and kaons in about 6% (Klempt, Batty and Richard, Phys. Rep. 413, 197)."""
    pairs, table = 4000, hadron_table()
    species, side = np.tile([table.index_of(2212), table.index_of(-2212)], pairs), np.tile([1.0, -1.0], pairs)
    momentum, place = np.outer(side, [0.1, 0, 0]), np.outer(side, [0, -0.05, 0, 1e-3]) + np.array([5, 0, 0, 0])
    mass = np.full(2 * pairs, 0.93827)
    found = final(device, hadrons_on_device(device, species, mass, momentum, place, np.arange(2 * pairs) // 2))
    assert not np.isin(np.abs(found.pdg_id), (2212, 2112)).any()
    assert 4.2 < np.isin(np.abs(found.pdg_id), (211, 111)).sum() / pairs < 5.3  # the manual states the shortfall
    assert np.isin(np.abs(found.pdg_id), (321, 311)).sum() / (2 * pairs) == pytest.approx(0.06, abs=0.03)


@pytest.mark.slow
def test_the_box_catches_a_formation_that_breaks_detailed_balance(device, monkeypatch):
    def spoiled(**options):
        right = reaction_tables(**options)
        weaker = right.formations.copy()
        weaker[:, STRENGTH] *= 0.8
        return right._replace(formations=weaker)

    monkeypatch.setattr(cascade, "reaction_tables", spoiled)
    assert not checks.thermal_box(device, quick=True).passed


@pytest.mark.parametrize(
    ("freezeout", "remedy"), [({"method": "integrate"}, 'freezeout.method = "sample"'), ({"decays": False}, "Remove")]
)
def test_keys_that_cannot_go_with_the_cascade_are_refused(freezeout, remedy):
    physics = Physics.model_validate({"freezeout": freezeout, "afterburner": {"model": "cascade"}})
    with pytest.raises(InputError, match=remedy):
        physics.afterburner.check(physics)


def test_a_lost_charge_fails_the_fourth_tier():
    sound = Diagnostics(energy_balance=0.0, edge_distance=2.0, regulated_share=0.0, charge_change=0.0)
    assert not breaches(sound) and breaches(replace(sound, charge_change=1.0))


@pytest.mark.slow
def test_a_baryon_rich_gas_stays_in_equilibrium(device):
    """A species that is listed 20 times has a fugacity of 20: mu_B = 0.4 GeV, where N N <-> N Delta is frequent."""
    hadrons = hadron_table().hadrons
    species = [i for i, hadron in enumerate(hadrons) for _ in range({0: 1, 1: 20, -1: 0}[hadron.baryon_number])]
    density = sum(checks.boltzmann_density(index, checks.BOX_TEMPERATURE).sum() for index in species)
    before, after, rates = checks._in_box(device, species, density, 40_000)
    (yields, pt), (final_yields, final_pt) = map(checks._yields_and_mean_pt, (before, after))
    assert rates[1] * checks.BOX_TIME / density > 0.3  # reactions of the continuum, for each hadron
    noise = np.sqrt(2 / yields)
    assert np.all(np.abs(final_yields / yields - 1) < 0.03 + 3 * noise)
    assert np.all(np.abs(final_pt / pt - 1) < 0.01 + 2 * noise)
