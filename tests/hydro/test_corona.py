"""The surface at constant energy density and the corona carry all that was put in."""

import base64
import zlib

import numpy as np
import pytest
from scipy.optimize import brentq

import hydrotui_engine as ht
from hydrotui_engine.chain import Chain
from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.events import Event
from hydrotui_engine.stages.hydro.evolution import Evolution
from hydrotui_engine.stages.hydro.settings import Diffusion, Shear
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import DeviceFluid, Plateau, pack_motion, unpack_motion
from hydrotui_engine.states.surface_layout import CORONA_FLOOR
from hydrotui_engine.studies.runner.validation import breaches
from hydrotui_engine.studies.storage.records import Label, read_record, write_record
from hydrotui_engine.verification import fireball

EOS = load_eos("hotqcd")
TEMPERATURE = 0.15  # GeV
LEVEL = float(EOS.energy_at_temperature(TEMPERATURE))
TAU0, STEP, ETA_STEP = 1.5, 0.3, 0.2
ETA, Y, X = np.meshgrid(ETA_STEP * np.arange(-15, 16), *2 * [STEP * np.arange(-22, 23)], indexing="ij")
CELL = TAU0 * STEP**2 * ETA_STEP
ENERGY = 2.0 * np.exp(-(X**2) / 4 - Y**2 / 6 - (ETA - 0.3 - 0.1 * X) ** 2 / 0.8)  # off centre, and tilted


def evolve(device, energy, *, corona=True, motion=None, baryons=None, initial=(), viewer=None, **settings):
    planes = len(energy)
    changes = {"tau0": TAU0, "eta_step": ETA_STEP, "baryons": baryons is not None} | settings
    hydro = fireball.settings(3 if planes > 1 else 2, STEP).model_copy(update=changes)
    energy, motion, baryons = (
        each if each is None else device.upload(each[None]) for each in (energy, motion, baryons)
    )
    start = DeviceFluid(TAU0, energy, [Plateau.of_planes(planes, ETA_STEP)], motion=motion, baryon_density=baryons)
    batch = Batch(1, [Event(0, dict(initial))], keep_surface=True, viewer=viewer)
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
    event = evolve(device, ENERGY, corona=None, initial={"energy": 1.25 * energy})
    found, health = energy_and_momentum(event.surface), event.diagnostics
    assert cold > 0.25 and found == pytest.approx(((1 - thin) * energy, momentum), abs=0.01 * energy)
    assert health.lost_energy_share == pytest.approx(thin, rel=1e-3)
    assert health.total_energy_balance == pytest.approx(found[0] / energy + thin - 1, abs=1e-4)
    assert health.start_energy_balance == pytest.approx(-0.2, abs=1e-4)
    assert (health.surface_volume, health.surface_energy) == pytest.approx(
        (event.surface.volume, event.surface.energy), rel=1e-4
    )

    bare, is_corona = evolve(device, ENERGY, corona=False), (ENERGY > CORONA_FLOOR) & (ENERGY < LEVEL)
    assert bare.diagnostics.lost_energy_share == pytest.approx(cold, rel=1e-3)
    assert bare.diagnostics.total_energy_balance == pytest.approx(0, abs=0.015)
    assert bare.diagnostics.shear_inverse_reynolds == pytest.approx(health.shear_inverse_reynolds, rel=0.03)
    assert bare.surface.energy == pytest.approx(event.surface.energy - CELL * ENERGY[is_corona].sum(), rel=0.02)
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


DIFFUSING = {"second_order": "minimal", "bulk": None, "diffusion": Diffusion()}
BARYONS = 0.25 * ENERGY * np.exp(-((ETA - 1) ** 2))  # richer forward, and steep enough to diffuse


@pytest.mark.slow
def test_the_surface_and_the_corona_carry_the_baryons_of_the_start(device):
    baryons, energy = CELL * BARYONS.sum(), CELL * np.sum(ENERGY * np.cosh(ETA))
    event = evolve(device, ENERGY, baryons=BARYONS, initial={"net_baryons": baryons / 2}, **DIFFUSING)
    surface, health = event.surface, event.diagnostics
    assert surface.net_baryons == pytest.approx(baryons - CELL * BARYONS[ENERGY < CORONA_FLOOR].sum(), rel=0.01)
    assert energy_and_momentum(surface)[0] == pytest.approx(energy, rel=0.01)
    assert abs(np.sum(surface.diffusion * surface.normal)) > 0.002 * baryons  # so the next line needs q
    assert health.baryon_balance + 1 - health.lost_baryon_share == pytest.approx(surface.net_baryons / baryons, 1e-4)
    assert health.start_baryon_balance == pytest.approx(1, abs=1e-4)
    state = load_dense_eos("hotqcd").state(surface.local_energy_density, surface.baryon_density)
    assert surface.local_pressure == pytest.approx(state.pressure, rel=0.02)


@pytest.mark.slow
def test_an_ideal_fluid_reaches_the_surface_with_its_entropy_per_baryon(device):
    eos, per_baryon, energy = load_dense_eos("hotqcd"), 15.0, ENERGY[16:17]

    def isentrope(e):
        return brentq(lambda n: eos.entropy(e, n) - per_baryon * n, 0, 0.99 * eos.max_density(e))

    nodes = np.geomspace(0.01, 2.5, 30)
    baryons = energy * np.interp(energy, nodes, [isentrope(e) / e for e in nodes])
    ideal = {"second_order": "minimal", "bulk": None, "shear": Shear(minimum=0.0)}
    surface = evolve(device, energy, baryons=baryons, corona=False, **ideal).surface
    assert surface.local_energy_density == pytest.approx(LEVEL)
    assert surface.baryon_density == pytest.approx(isentrope(LEVEL), rel=0.02)


@pytest.mark.slow
def test_the_film_shows_the_energy_and_the_baryons_along_the_beam(device):
    films = []
    evolve(device, ENERGY, baryons=BARYONS, viewer=films.append, time_step=0.02, **DIFFUSING)
    film = films[-1]
    middles = np.linspace(-1, 1, 2 * film.pixels + 1)[1::2]
    eta, x = np.meshgrid(film.eta_reach * middles, film.half_width * middles)
    energy = 2.0 * np.exp(-(x**2) / 4 - (eta - 0.3 - 0.1 * x) ** 2 / 0.8)
    for name, power, expected in (("e", 4, energy), ("n", 2, 0.25 * energy * np.exp(-((eta - 1) ** 2)))):
        pixels = np.frombuffer(zlib.decompress(base64.b64decode(film.frames[0].pictures[f"{name}_eta"])), np.uint8)
        shown = film.steps[name] * pixels.reshape(eta.shape).astype(float) ** power
        assert shown == pytest.approx(expected, abs=0.07 * expected.max())  # interpolation, and one step's cooling
    assert film.finished and film.freezeout_energy == pytest.approx(LEVEL)


@pytest.mark.slow
def test_a_low_energy_event_balances_and_its_stored_surface_gives_the_same_hadrons(device, tmp_path):
    physics = ht.make_physics(
        collision={"projectile": "O", "target": "O", "sqrt_s": 19.6, "centrality": [0, 5]},
        initial={"nucleon_width": 0.8},
        hydro={"baryons": True, "diffusion": {}, "tau0": 1.0, "step": 0.3, "eta_step": 0.2},
        freezeout={"energy_density": 0.3, "hadrons": 50_000},
    )
    (event,) = Chain(physics, device).run(1, [0], keep_surface=True, keep_particles=True)
    assert not breaches(event.diagnostics) and event.diagnostics.corona_share > 0.1
    carried = event.particles.momentum[:, 0].sum() / event.particles.samples
    assert carried == pytest.approx(event.initial["npart"] * 19.6 / 2, rel=0.03)

    label = Label("default", range(1))
    write_record(tmp_path / "record.h5", label, [event], {})
    (stored,) = read_record(tmp_path / "record.h5", label, range(1), surfaces=True)
    (again,) = Chain(physics, device).run(1, [0], after_hydro={0: stored})
    assert again.diagnostics == event.diagnostics and np.array_equal(again.moments.sums, event.moments.sums)
