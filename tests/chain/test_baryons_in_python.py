"""Net baryons and the planes in eta_s pass through each stage of the Python interface, and into MUSIC's surface."""

from dataclasses import replace

import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.dense_gas import DenseGas
from reporting.music_files import write_surface

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def physics():
    return ht.make_physics(
        collision={"projectile": "O", "target": "O", "sqrt_s": 19.6, "centrality": [0, 20]},
        initial={"norm": 3.0, "nucleon_width": 0.9, "minimum_bias": 4000},
        hydro={"baryons": True, "diffusion": {}, "step": 0.4, "tau0": 1.0},
        freezeout={"hadrons": 3000},
    )


@pytest.fixture(scope="module")
def fireball(physics):
    return ht.evolve(ht.initial_state(physics, 1), physics, times=[1.5])


def test_the_stages_alone_give_the_event_with_its_participants_baryons(device, physics, fireball):
    state, (whole,) = fireball.state, ht.simulate(physics, [1], particles=True)
    fluid, cell = ht.pre_equilibrium(state, physics), state.step**2 * state.eta_step
    assert state.values.shape == (len(state.eta_s), len(state.y), len(state.x)) == fluid.baryon_density.shape
    for baryons in (state.baryon_density, fluid.tau * fluid.baryon_density):
        assert cell * baryons.sum() == pytest.approx(state.properties["npart"], rel=1e-3)
    assert fireball.surface.net_baryons == pytest.approx(state.properties["npart"], rel=0.05)
    assert np.array_equal(ht.freeze_out(fireball, physics).particles.momentum, whole.particles.momentum)
    assert np.array_equal(ht.evolve(fluid, physics).surface.baryon_density, fireball.surface.baryon_density)


def test_a_snapshot_has_the_current_and_a_fluid_state_takes_one(device, physics, fireball):
    (snapshot,), fluid = fireball.snapshots, ht.pre_equilibrium(fireball.state, physics)
    q, u = snapshot.diffusion, snapshot.velocity
    assert q.any() and np.abs(np.sum(q * u * [1, -1, -1, -1], axis=-1)).max() < 1e-12 and snapshot.mu_B.max() > 0.1

    def centre(pushed):
        current = pushed * fluid.baryon_density[..., None] * np.array([0, 1, 0, 0])
        surface = ht.evolve(replace(fluid, diffusion=current), physics).surface
        flux = np.sum((surface.baryon_density[:, None] * surface.velocity + surface.diffusion) * surface.normal, axis=1)
        return np.average(surface.position[:, 1], weights=flux)

    assert centre(0.2) > centre(0.0) + 0.005
    with pytest.raises(ht.InputError, match="orthogonal to u"):
        ht.evolve(replace(fluid, diffusion=np.ones((*fluid.energy_density.shape, 4))), physics)


def test_musics_surface_has_the_gas_and_the_baryons_of_each_element(device, fireball, tmp_path):
    write_surface(surface := fireball.surface, tmp_path / "surface.dat")
    table = np.loadtxt(tmp_path / "surface.dat")
    normal = table[:, 4:8] * np.where(np.arange(4) < 3, table[:, :1], 1)
    assert np.sum((table[:, 29:30] * table[:, 8:12] + table[:, 30:]) * normal) == pytest.approx(surface.net_baryons)
    hot = table[table[:, 12] * HBARC > 0.05]
    some = hot[:: len(hot) // 50]
    gas = DenseGas().matching(some[:, 12] * HBARC, some[:, 29])
    expected = np.column_stack([gas.temperature, gas.mu_b, gas.mu_s, gas.mu_q])
    assert np.abs(some[:, 13:17] * HBARC - expected).max() < 5e-4 and expected[:, 1].max() > 0.2
