"""Events from tau0 to freeze-out: their grids, their batches, their failures and their memory."""

import base64
import gc
import zlib
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pytest
import taichi as ti

from hydrotui_engine.chain import Chain
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.hydro import cost, evolution, grid, surface_finder
from hydrotui_engine.stages.hydro.fluid import Fluid, Safeguards
from hydrotui_engine.stages.hydro.settings import Bulk, HydroSettings, Shear
from hydrotui_engine.stages.hydro.snapshots import coordinates, write_cells
from hydrotui_engine.states.transfer import surfaces_on_host
from hydrotui_engine.verification import fireball

HYDRO = fireball.settings(2, step=0.3)


def oxygen(**tables):
    collision = {"projectile": "O", "target": "O"}
    return Physics.model_validate({"collision": collision, "hydro": HYDRO, "freezeout": {"hadrons": 2000}, **tables})


@pytest.mark.slow
def test_an_event_is_the_same_to_the_bit_in_any_batch(device):
    """Minimum-bias events differ widely in size, and some have no hot matter."""
    chain = Chain(oxygen(), device)
    together = chain.run(1, range(10))
    assert chain.batch_size > 4 and len({event.diagnostics.cell_updates for event in together}) > 5
    for event in together:
        (alone,) = Chain(oxygen(), device).run(1, [event.index])
        assert alone.diagnostics == event.diagnostics
        assert np.array_equal(alone.moments.sums, event.moments.sums)


def test_a_tilted_ellipse_keeps_its_place_and_its_angle(device, tmp_path):
    """No axis is swapped or mirrored, from a non-square file to the hadrons. Flow is fastest along the short axis."""
    centre, angle = np.array([1.4, -0.8]), 0.5
    x, y = np.meshgrid(0.2 * np.arange(-45, 46) - centre[0], 0.2 * np.arange(-35, 36) - centre[1])
    long, short = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    np.savetxt(tmp_path / "ellipse.txt", 12 * np.exp(-(long**2) / 4 - short**2 / 1.2))
    initial = {"model": "file", "path": str(tmp_path / "ellipse.txt"), "step": 0.2, "quantity": "energy"}
    physics = oxygen(initial=initial, hydro=fireball.settings(2), freezeout={"hadrons": 1_000_000})
    (event,) = Chain(physics, device).run(1, [0], keep_surface=True, keep_particles=True)

    volumes = np.sum(event.surface.velocity * event.surface.normal, axis=1)
    assert np.average(event.surface.position[:, 1:3], axis=0, weights=volumes) == pytest.approx(centre, abs=0.005)
    assert event.particles.position[:, 1:3].mean(axis=0) == pytest.approx(centre, abs=0.03)
    px, py = event.particles.momentum[:, 1:3].T
    assert np.angle(np.sum((px + 1j * py) ** 2)) / 2 == pytest.approx(angle - np.pi / 2, abs=0.06)  # noise 0.015


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_film_shows_the_event_where_it_is_and_changes_no_bit_of_it(device, tmp_path, dimensions):
    def energy(x, y):
        return 12 * np.exp(-((x - 1.4) ** 2) / 4 - (y + 0.8) ** 2 / 2 - 0.3 * (x - 1.4) * (y + 0.8))

    np.savetxt(tmp_path / "ellipse.txt", energy(*np.meshgrid(0.2 * np.arange(-45, 46), 0.2 * np.arange(-35, 36))))
    initial = {"model": "file", "path": str(tmp_path / "ellipse.txt"), "step": 0.2, "quantity": "energy"}
    hydro = fireball.settings(dimensions, step=0.3).model_copy(update={"time_step": 0.02})
    chain, films = Chain(oxygen(initial=initial | {"eta_flat": 0.0, "eta_width": 1.0}, hydro=hydro), device), []
    (filmed,), (unseen,) = chain.run(1, [7], viewer=films.append), chain.run(1, [7])
    assert filmed.diagnostics == unseen.diagnostics and np.array_equal(filmed.moments.sums, unseen.moments.sums)

    film = films[-1]
    frames = [np.frombuffer(zlib.decompress(base64.b64decode(each.temperatures)), np.uint8) for each in film.frames]
    first, *_, last = np.reshape(frames, (-1, film.pixels, film.pixels)) * film.temperature_step
    middles = np.linspace(-film.half_width, film.half_width, 2 * film.pixels + 1)[1::2]
    expected = load_eos("hotqcd").temperature(energy(*np.meshgrid(middles, middles)))
    hot = expected > film.freezeout_temperature
    assert hot.sum() > 50 and first[hot] == pytest.approx(expected[hot], abs=0.006)  # rounding, and one step's cooling
    assert film.event == 7 and film.finished and last.max() < film.freezeout_temperature + 0.01
    assert film.frames[-1].tau == pytest.approx(filmed.diagnostics.lifetime, abs=0.4)


@pytest.mark.parametrize("tau0", [0.3, 1.0])
def test_the_hydro_starts_at_tau0(device, tau0):
    times = []
    hydro = HYDRO.model_copy(update={"tau0": tau0, "time_step": 0.05})
    (outcome,), surfaces = fireball.evolve(device, hydro, watch=lambda fluid: times.append(fluid.tau))
    assert outcome.diagnostics.tau_start == tau0 and times[0] == pytest.approx(tau0 + 0.05)
    assert tau0 <= surfaces_on_host(surfaces)[0].position[:, 0].min() < tau0 + 0.1


def test_following_the_fireball_changes_nothing(device, monkeypatch):
    (followed,), small = fireball.evolve(device, HYDRO)
    monkeypatch.setattr(evolution, "Fluid", partial(Fluid, safeguards=Safeguards(warm_energy=1e-5)))
    (wide,), large = fireball.evolve(device, HYDRO)
    assert wide.diagnostics.cell_updates > 1.5 * followed.diagnostics.cell_updates
    assert small.volumes == pytest.approx(large.volumes, rel=2e-4)
    assert followed.diagnostics.lifetime == pytest.approx(wide.diagnostics.lifetime, abs=1e-3)


def test_too_small_a_grid_is_enlarged_and_recorded(device, monkeypatch):
    (roomy,), expected = fireball.evolve(device, HYDRO)
    monkeypatch.setattr(grid, "SPREAD", 0.0)
    (cramped,), surfaces = fireball.evolve(device, HYDRO)
    assert roomy.diagnostics.regrids == 0 and cramped.diagnostics.regrids >= 1
    assert cramped.failure is None and cramped.diagnostics.edge_distance >= grid.EDGE_CLEARANCE
    assert surfaces.volumes == pytest.approx(expected.volumes, rel=1e-4)

    monkeypatch.setattr(evolution, "MAX_REGRIDS", 0)
    assert "reached the edge of the grid" in fireball.evolve(device, HYDRO)[0][0].failure


def test_events_that_outgrow_their_grids_are_the_same_in_a_batch_as_alone(device, monkeypatch):
    monkeypatch.setattr(grid, "SPREAD", 0.1)
    chain = Chain(oxygen(), device)
    chain.batch_size = 6
    together = chain.run(3, range(6))
    assert {event.diagnostics.regrids > 0 for event in together} == {True, False}
    for event in together:
        (alone,) = chain.run(3, [event.index])
        assert event.failure is None and event.diagnostics == alone.diagnostics
        assert np.array_equal(event.moments.sums, alone.moments.sums)


def test_a_batch_that_cannot_fit_is_halved(device, monkeypatch):
    roomy = Chain(oxygen(), device)
    roomy.batch_size = 4
    expected = roomy.run(3, range(4))
    monkeypatch.setattr(cost, "MAX_CELLS", roomy.step("hydro").fluid.boxes.cells - 1)
    tight = Chain(oxygen(), device)
    tight.batch_size = 4
    assert [event.diagnostics for event in tight.run(3, range(4))] == [event.diagnostics for event in expected]
    assert tight.batch_size == 2


def test_a_surface_larger_than_its_room_loses_nothing(device, monkeypatch):
    expected = surfaces_on_host(fireball.evolve(device, HYDRO)[1])[0]
    monkeypatch.setattr(surface_finder, "ELEMENTS_PER_CELL", {2: 0.01})
    assert np.array_equal(surfaces_on_host(fireball.evolve(device, HYDRO)[1])[0].normal, expected.normal)


def test_a_surface_that_fills_its_room_slowly_is_found_in_one_run(device, monkeypatch):
    once, again = [], []
    surfaces = fireball.evolve(device, HYDRO, watch=lambda fluid: once.append(fluid.boxes.cells))[1]
    expected = surfaces_on_host(surfaces)[0]
    monkeypatch.setattr(surface_finder, "ELEMENTS_PER_CELL", {2: 0.7 * surfaces.count / once[0]})
    found = surfaces_on_host(fireball.evolve(device, HYDRO, watch=again.append)[1])[0]
    assert len(again) == len(once) and np.array_equal(found.normal, expected.normal)


def test_a_runaway_is_named_with_its_time_and_place(device):
    def heat(fluid):
        if fluid.window_updates == 3:
            x, y, _ = coordinates(fluid)
            write_cells(fluid, fluid.present, {"e": 1e4}, (np.abs(x - 1.2) < 0.01) & (np.abs(y + 0.6) < 0.01))

    (outcome,), surfaces = fireball.evolve(device, HYDRO, watch=heat)
    assert "Unstable by tau = 1.4" in outcome.failure and "Try a smaller" in outcome.failure
    x, y = (float(outcome.failure.split(f"{axis} = ")[1].split()[0]) for axis in "xy")
    assert np.hypot(x - 1.2, y + 0.6) < 1 and surfaces.volumes[0] == 0


def test_a_finite_gain_of_energy_fails_the_event(device):
    def heat(fluid):
        if fluid.window_updates == 3:
            x, y, _ = coordinates(fluid)
            write_cells(fluid, fluid.present, {"e": 12.0}, np.hypot(x, y) < 1.5)

    assert "the energy balance is off" in fireball.evolve(device, HYDRO, watch=heat)[0][0].failure


def test_the_regulated_share_counts_capped_cells(device, monkeypatch):
    shares = []
    for cap in (1.0, 0.1, 1e-4):
        monkeypatch.setattr(evolution, "Fluid", partial(Fluid, safeguards=replace(Safeguards(), stress_cap=cap)))
        shares.append(fireball.evolve(device, HYDRO)[0][0].diagnostics.regulated_share)
    assert shares[0] < 0.001 and 0.05 < shares[1] < 0.95 and shares[2] > 0.99


@pytest.mark.parametrize("eta_over_s", [0.0, 0.16, 2.0])
@pytest.mark.parametrize("eos", ["hotqcd", "conformal"])
def test_a_disc_with_a_sharp_edge_stays_stable(device, eta_over_s, eos):
    x = 0.2 * np.arange(-15, 16)
    hydro = HydroSettings(dimensions=2, eos=eos, second_order="dnmr", shear=Shear(minimum=eta_over_s), bulk=Bulk())
    (outcome,), _ = fireball.evolve(device, hydro, 30.0 * (x[:, None] ** 2 + 1.5 * x**2 < 4)[None])
    assert outcome.failure is None and abs(outcome.diagnostics.energy_balance) < 0.03


def test_matter_that_starts_cold_makes_an_empty_event(device):
    (outcome,), surfaces = fireball.evolve(device, HYDRO, 0.004 * fireball.energy_density(HYDRO.step)[None])
    assert outcome.failure is None and outcome.diagnostics.lifetime == HYDRO.tau0 and surfaces.count == 0


def test_a_grid_that_cannot_fit_is_refused_with_its_need(device):
    hydro = {"dimensions": 3, "step": 0.02, "eta_step": 0.02}
    before = psutil.Process().memory_info().rss
    with pytest.raises(BlockedError, match=r"needs \d+\.\d GB.*Raise hydro.step"):
        Chain(oxygen(hydro=hydro, collision={"projectile": "O", "target": "O", "centrality": [0, 5]}), device).run(
            1, [0]
        )
    assert psutil.Process().memory_info().rss - before < 500e6


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_stated_bytes_to_a_cell_cover_what_is_allocated(device, dimensions):
    seen = []
    _, surfaces = fireball.evolve(device, fireball.settings(dimensions, step=0.4), watch=seen.append)
    arrays = [a for a in [*vars(seen[0]).values(), *vars(surfaces).values()] if isinstance(a, ti.Ndarray)]
    tables = 4 * (seen[0].eos_table.shape[0] + 256 * 8)
    allocated = sum(array.to_numpy().nbytes for array in arrays) - tables
    assert 0.6 < allocated / cost.memory_need(seen[0].boxes, "cpu", seen[0].hydro.terms) <= 1
    assert max(cost.bytes_per_cell(3, backend, seen[0].hydro.terms) for backend in ("cpu", "cuda")) <= 600


@pytest.mark.slow
def test_memory_is_flat_over_1100_events_on_changing_grids(device):
    used, done = [], 0
    for turn in range(55):
        hydro = HYDRO.model_copy(update={"step": (0.5, 0.6, 0.7, 0.8, 0.9)[turn % 5]})
        physics = oxygen(collision={"projectile": "d", "target": "O"}, hydro=hydro, freezeout={"hadrons": 100})
        done += len(Chain(physics, device).run(turn, range(20)))
        gc.collect()
        used.append(psutil.Process().memory_info().rss)
    assert done == 1100
    assert max(used[-10:]) - max(used[5:15]) < 20e6
