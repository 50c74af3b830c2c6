"""The surface at constant energy density and the corona carry all that was put in."""

import numpy as np
import pytest

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.events import Event
from hydrotui_engine.stages.hydro.evolution import Evolution
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import DeviceFluid, Plateau, pack_motion, unpack_motion
from hydrotui_engine.states.surface_layout import CORONA_FLOOR
from hydrotui_engine.verification import fireball

EOS = load_eos("hotqcd")
TEMPERATURE = 0.15  # GeV
LEVEL = float(EOS.energy_at_temperature(TEMPERATURE))
TAU0, STEP, ETA_STEP = 1.5, 0.3, 0.2
ETA, Y, X = np.meshgrid(ETA_STEP * np.arange(-15, 16), *2 * [STEP * np.arange(-22, 23)], indexing="ij")
CELL = TAU0 * STEP**2 * ETA_STEP
ENERGY = 2.0 * np.exp(-(X**2) / 4 - Y**2 / 6 - (ETA - 0.3 - 0.1 * X) ** 2 / 0.8)  # off centre, and tilted


def evolve(device, energy, *, corona=True, motion=None, baryons=None, initial=(), **settings):
    planes = len(energy)
    changes = {"tau0": TAU0, "eta_step": ETA_STEP, "baryons": baryons is not None} | settings
    hydro = fireball.settings(3 if planes > 1 else 2, STEP).model_copy(update=changes)
    energy, motion, baryons = (
        each if each is None else device.upload(each[None]) for each in (energy, motion, baryons)
    )
    start = DeviceFluid(TAU0, energy, [Plateau.of_planes(planes, ETA_STEP)], motion=motion, baryon_density=baryons)
    batch = Batch(1, [Event(0, dict(initial))], keep_surface=True)
    Evolution(device, hydro, TEMPERATURE, corona).run(start, batch)
    return batch.events[0]


def energy_and_momentum(surface):
    """Return what flows through the surface, in the frame of eta_s = 0."""
    energy, *_, momentum = surface.momentum_flux.T
    cosh, sinh = np.cosh(surface.position[:, 3]), np.sinh(surface.position[:, 3])
    return np.sum(energy * cosh + momentum * sinh), np.sum(energy * sinh + momentum * cosh)


@pytest.mark.slow
def test_the_surface_and_the_corona_carry_the_four_momentum_of_the_start(device):
    energy, momentum = (CELL * np.sum(ENERGY * boost(ETA)) for boost in (np.cosh, np.sinh))
    cold, thin = (CELL * np.sum((ENERGY * np.cosh(ETA))[e > ENERGY]) / energy for e in (LEVEL, CORONA_FLOOR))
    event = evolve(device, ENERGY, initial={"energy": 1.25 * energy})
    found, health = energy_and_momentum(event.surface), event.diagnostics
    assert cold > 0.25 and found == pytest.approx(((1 - thin) * energy, momentum), abs=0.015 * energy)
    assert health.lost_energy_share == pytest.approx(thin, rel=1e-3)
    assert health.total_energy_balance == pytest.approx(found[0] / energy + thin - 1, abs=1e-4)
    assert health.start_energy_balance == pytest.approx(-0.2, abs=1e-4)
    assert (health.surface_volume, health.surface_energy) == pytest.approx(
        (event.surface.volume, event.surface.energy), rel=1e-4
    )

    bare = evolve(device, ENERGY, corona=False)
    assert bare.diagnostics.lost_energy_share == pytest.approx(cold, rel=1e-3)
    assert bare.diagnostics.total_energy_balance == pytest.approx(health.total_energy_balance, abs=1e-4)
    assert bare.diagnostics.shear_inverse_reynolds == health.shear_inverse_reynolds
    assert np.array_equal(bare.surface.normal, event.surface.normal[-len(bare.surface) :])
    assert event.surface.local_energy_density[-len(bare.surface) :] == pytest.approx(LEVEL)


def test_a_moving_corona_is_the_ideal_fluid_with_each_cells_energy_and_momentum(device):
    x, y, energy = X[:1], Y[:1], 0.1 * np.exp(-(X[:1] ** 2 + Y[:1] ** 2) / 6)
    motion = np.zeros((*energy.shape, 9))
    motion[..., 0], motion[..., 1], motion[..., 3], motion[..., 8] = 0.4 * x, 0.2 * y, 0.2 * energy, 0.15 * energy
    fluid = unpack_motion(motion)
    u, pressure = fluid["velocity"], EOS.pressure(energy) + fluid["bulk"]
    expected = ((energy + pressure) * u[..., 0])[..., None] * u + fluid["shear"][..., 0, :]
    expected[..., 0] -= pressure

    event = evolve(device, energy, motion=pack_motion(**fluid))
    surface = event.surface
    columns, rows = np.rint(surface.position[:, 1:3].T / STEP).astype(int) + energy.shape[1] // 2
    assert len(surface) > 500 and not surface.shear.any() and (surface.position[:, 0] == TAU0).all()
    assert surface.momentum_flux == pytest.approx(TAU0 * STEP**2 * expected[0, rows, columns], rel=2e-3, abs=1e-7)
    assert surface.local_pressure == pytest.approx(EOS.pressure(surface.local_energy_density), rel=1e-3)
    lost = 1 - surface.energy / (TAU0 * STEP**2 * expected[..., 0].sum())
    assert event.diagnostics.lost_energy_share == pytest.approx(lost, abs=1e-3) and lost > 0.01
