"""What passes between stages carries flow, stresses, a rapidity axis and baryon density."""

from dataclasses import replace

import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.chain import Chain
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.events import Event
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.profiles import Profiles
from hydrotui_engine.verification import exact

OXYGEN = {"projectile": "O", "target": "O", "sqrt_s": 200, "centrality": [0, 20]}
AXIS = 0.1 * np.arange(-50, 51)


def gubser_state(eta_over_s, tau):
    y, x = np.meshgrid(AXIS, AXIS, indexing="ij")
    state = exact.gubser(eta_over_s, load_eos("conformal"))(tau, x[None], y[None], 0 * x[None])
    velocity, shear = np.moveaxis(state.u, 0, -1), np.moveaxis(state.pi, (0, 1), (-2, -1))
    return ht.FluidState(tau, AXIS, AXIS, np.zeros(1), state.e, velocity, shear)


def gubser_physics(eta_over_s):
    hydro = {"dimensions": 2, "step": 0.1, "eos": "conformal", "shear": {"minimum": eta_over_s}}
    return ht.make_physics(hydro=hydro, freezeout={"temperature": 0.1})


def test_a_fluid_that_starts_with_flow_and_shear_follows_gubsers_solution(device):
    def error(state):
        fireball = ht.evolve(state, gubser_physics(0.2), times=[1.5])
        (found,) = fireball.snapshots
        y, x = np.meshgrid(found.y, found.x, indexing="ij")
        answer = exact.gubser(0.2, load_eos("conformal"))(found.tau, x, y, 0 * x).e
        assert fireball.diagnostics.tau_start == 1.0 and abs(fireball.diagnostics.energy_balance) < 0.01
        return np.abs(found.energy_density[0] / answer - 1)[np.hypot(x, y) < 2].mean()

    whole = gubser_state(0.2, 1.0)
    assert error(whole) < 0.01 < 0.02 < error(replace(whole, shear=None))


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.slow
def test_the_fluid_of_pre_equilibrium_evolves_as_its_initial_state_does(device, dimensions):
    physics = ht.make_physics(collision=OXYGEN, hydro={"dimensions": dimensions, "step": 0.4, "eta_step": 0.5})
    state = ht.initial_state(physics, 1)
    fluid = ht.pre_equilibrium(state, physics)
    middle = fluid.energy_density[len(fluid.eta_s) // 2]
    hot = middle > 0.1
    assert load_eos("hotqcd").entropy(middle[hot]) == pytest.approx(physics.norm * state.values[hot] / 0.6, rel=1e-3)
    assert (fluid.velocity == [1, 0, 0, 0]).all() and fluid.x == pytest.approx(state.x)
    direct, by_way_of_host = ht.evolve(state, physics), ht.evolve(fluid, physics)
    assert by_way_of_host.surface.volume == pytest.approx(direct.surface.volume, rel=1e-4 if dimensions == 3 else 0)


@pytest.mark.slow
def test_a_profile_with_a_rapidity_axis_keeps_it_to_the_hadrons(device):
    """A fireball at eta_s = 1 is the one at 0, boosted. Its baryons get as far as the hydro, which has none."""
    physics = ht.make_physics(hydro={"step": 0.4, "eta_step": 0.5}, freezeout={"hadrons": 20_000})
    eta, y, x = np.meshgrid(0.5 * np.arange(-8, 9), *[0.4 * np.arange(-8, 9)] * 2, indexing="ij")
    values = device.upload([8 * np.exp(-(x**2) - y**2 - 2 * (eta - centre) ** 2) for centre in (0, 1)])
    profiles = Profiles(values, 0.4, -3.2, -3.2, "energy")
    chain, batch = Chain(physics, device), Batch(1, [Event(0), Event(1)])
    chain.finish(chain.advance(profiles, batch, list(physics.stages)[1:]), batch, keep_particles=True)
    centred, shifted = batch.events
    assert shifted.diagnostics.surface_volume == pytest.approx(centred.diagnostics.surface_volume, rel=1e-3)
    energy, *_, pz = shifted.particles.momentum.sum(axis=0)
    assert np.arctanh(pz / energy) == pytest.approx(1, abs=0.03)
    with pytest.raises(ht.InputError, match="net baryon density"):
        chain.advance(replace(profiles, baryon_density=values), batch, ["preequilibrium", "hydro"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: {"x": 2 * AXIS}, "rise by hydro.step"),
        (lambda state: {"velocity": 1.1 * state.velocity}, "u.u = 1"),
        (lambda state: {"shear": state.shear + np.eye(4)}, "traceless"),
        (lambda state: {"bulk": -0.1 * state.energy_density}, "hydro.bulk is not set"),
        (lambda state: {"energy_density": state.energy_density[0]}, "energy_density must be finite, with shape"),
        (lambda state: {"baryon_density": state.energy_density}, "hydro.baryons is off"),
    ],
)
def test_a_fluid_that_the_hydro_cannot_take_is_refused(device, change, message):
    state = gubser_state(0.2, 1.0)
    with pytest.raises(ht.InputError, match=message):
        ht.evolve(replace(state, **change(state)), gubser_physics(0.2))
