"""The net baryon current is conserved, reads its equation of state, and stays within it or says so."""

import re

import numpy as np
import pytest
import taichi as ti

from hydrotui_engine.eos.load import load_dense_eos
from hydrotui_engine.events import Event
from hydrotui_engine.kernels.device import start
from hydrotui_engine.stages.hydro import cost
from hydrotui_engine.stages.hydro.evolution import Evolution
from hydrotui_engine.stages.hydro.fluid import Fluid, Safeguards
from hydrotui_engine.stages.hydro.grid import Bounds
from hydrotui_engine.stages.hydro.settings import Bulk, Diffusion, HydroSettings
from hydrotui_engine.stages.hydro.snapshots import MediumRecorder, SnapshotRecorder, read_cells
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import DeviceFluid, Plateau
from hydrotui_engine.verification import fireball

pytestmark = pytest.mark.slow

HYDRO = HydroSettings(tau0=1.5, step=0.3, eta_step=0.3, baryons=True, diffusion=Diffusion(), bulk=Bulk())
ETA = HYDRO.eta_step * np.arange(-12, 13)[:, None, None]
SWITCH = 0.151  # GeV


def fragments(filling=0.8):
    """A fireball whose ends along the beam have this share of the greatest density that their energy can have."""
    e = 0.2 * fireball.energy_density(HYDRO.step) * np.exp(-(ETA**2) / 1.5)
    return e, filling * load_dense_eos("hotqcd").max_density(e) * np.minimum(0.2 + ETA**2 / 3, 1)


def on_device(device, e, n):
    baryons = None if n is None else device.upload(n[None])
    plateau = Plateau.of_planes(len(e), HYDRO.eta_step)
    return DeviceFluid(HYDRO.tau0, device.upload(e[None]), [plateau], baryon_density=baryons)


def evolve(device, e, n, hydro=HYDRO, watch=None):
    batch = Batch(1, [Event(0)], keep_surface=True, watch=watch)
    surfaces = Evolution(device, hydro, SWITCH, has_corona=True).run(on_device(device, e, n), batch)
    return batch.events[0], surfaces


def test_cells_have_the_state_of_the_equation_of_state(device):
    eos, random = load_dense_eos("hotqcd"), np.random.default_rng(1)
    e = 10 ** random.uniform(-1, 2.5, (9, 21, 21))
    fluid = Fluid(device, HYDRO, eos, SWITCH)
    given = on_device(device, e, random.uniform(-0.7, 0.7, e.shape) * eos.max_density(e))
    fluid.load(given, [Bounds((-10, -10, -4), (10, 10, 4))], [np.inf])
    cells = read_cells(fluid)
    filled = cells["e"] > 0.05
    matter = eos.state(cells["e"][filled], cells["n"][filled])
    assert filled.sum() == e.size
    for name, known in {"P": matter.pressure, "T": matter.temperature, "mu": matter.mu_b}.items():
        assert cells[name][filled] == pytest.approx(known, rel=3e-3)


def test_net_baryons_are_conserved_to_rounding_where_the_caps_act_and_beyond_the_table(device):
    e, n = fragments()
    n[e < 0.01] *= 2
    fluid = Fluid(device, HYDRO, load_dense_eos("hotqcd"), SWITCH, Safeguards(warm_energy=0.0))
    fluid.load(on_device(device, e, n), [Bounds((-30, -30, -18), (30, 30, 18))], [np.inf])
    fluid.follow()
    for _ in range(10):
        fluid.step(0.1)
    cells = read_cells(fluid)
    gamma = np.sqrt(1 + sum(cells[f"u{axis}"] ** 2 for axis in "xyz"))
    diffusing = sum(cells[f"u{axis}"] * cells[f"q{axis}"] for axis in "xyz") / gamma
    assert np.abs(diffusing).sum() > 1e-3 * n.sum()
    assert fluid.tau * (cells["n"] * gamma + diffusing).sum() == pytest.approx(HYDRO.tau0 * n.sum(), rel=1e-5)


def test_antibaryons_mirror_baryons(device):
    e, n = fragments()
    matter, antimatter = (evolve(device, e, sign * n)[0].surface for sign in (1, -1))
    assert np.array_equal(matter.position, antimatter.position)
    assert np.array_equal(matter.baryon_density, -antimatter.baryon_density)
    assert np.array_equal(matter.diffusion, -antimatter.diffusion) and matter.diffusion.any()


def test_no_net_baryons_flow_as_the_hydro_without_them(device):
    e, _ = fragments()
    with_current, without = SnapshotRecorder([3.0], (0, 0)), SnapshotRecorder([3.0], (0, 0))
    evolve(device, e, None, watch=with_current)
    evolve(device, e, None, HYDRO.model_copy(update={"baryons": False}), watch=without)
    (found,), (known,) = with_current.snapshots, without.snapshots
    hot = known.temperature > SWITCH
    assert hot.sum() > 100 and known.baryon_density is None and not found.baryon_density.any()
    assert found.energy_density[hot] == pytest.approx(known.energy_density[hot], rel=2e-3)


def test_fragments_of_nearly_cold_nucleons_finish_and_balance(device):
    event, _ = evolve(device, *fragments(0.95))
    assert event.failure is None
    assert abs(event.diagnostics.baryon_balance) < 0.02 and abs(event.diagnostics.total_energy_balance) < 0.02
    assert event.diagnostics.off_table_baryons < 1e-3 * event.diagnostics.surface_baryons


def test_a_warm_cell_beyond_the_equation_of_state_fails_the_event_by_name(device):
    e, n = fragments()
    e[14, 21, 17], n[14, 21, 17] = 0.3, 0.5
    failure = evolve(device, e, n)[0].failure
    assert "beyond the equation of state at x = -0.9 fm, y = 0.3 fm, eta_s = 0.6: n = 0.5 /fm^3 at e = 0.3 " in failure
    limit = float(re.search(r"reaches \|n\| = ([\d.]+)", failure)[1])
    assert limit == pytest.approx(load_dense_eos("hotqcd").max_density(0.3), rel=1e-3)


def test_cold_cells_beyond_the_equation_of_state_are_counted(device):
    e, n = fragments()
    sound = evolve(device, e, n)[0].diagnostics.off_table_baryons
    n[e < 0.003] *= 3
    event, _ = evolve(device, e, n)
    assert event.failure is None and event.diagnostics.off_table_baryons > max(10 * sound, 1e-3)


def test_the_box_follows_the_warm_planes(device):
    e, n = (np.pad(each, ((30, 10), (0, 0), (0, 0))) for each in fragments())  # the middle is at eta_s = 3
    fluid = Fluid(device, HYDRO, load_dense_eos("hotqcd"), SWITCH)
    ((bounds,), _), warm = fluid.size_grids(on_device(device, e, n), 2.0), np.flatnonzero(e.max(axis=(1, 2)) > 0.06)
    assert -8 <= bounds.low[2] < 0 and 3 <= bounds.high[2] - (warm[-1] - len(e) // 2) <= 8


def test_the_medium_has_the_temperature_of_its_density(device):
    frames, (e, n) = [], fragments()
    evolve(device, e, n, watch=MediumRecorder(HYDRO.tau0, lambda grid: frames.append))
    first, middle = frames[0], np.array(e.shape) // 2
    cells = tuple((first.cells[:, ::-1] + middle).T)
    matter = load_dense_eos("hotqcd").state(e[cells], n[cells])
    assert first.temperature == pytest.approx(matter.temperature, rel=1e-4)
    assert first.mu_B == pytest.approx(matter.mu_b, rel=1e-4)


def test_the_stated_bytes_to_a_cell_cover_what_is_allocated(device):
    seen = []
    _, surfaces = evolve(device, *fragments(), watch=seen.append)
    arrays = [a for a in [*vars(seen[0]).values(), *vars(surfaces).values()] if isinstance(a, ti.Ndarray)]
    allocated = sum(array.to_numpy().nbytes for array in arrays if array is not seen[0].eos_table)
    assert 0.8 < allocated / cost.memory_need(seen[0].boxes, "cpu", HYDRO.terms) <= 1


def test_one_cell_to_a_thread_agrees_with_eight_lanes():
    eight, one = (evolve(start("cpu", lanes=lanes), *fragments())[0].diagnostics for lanes in (8, 1))
    for name in ("lifetime", "surface_volume", "surface_baryons"):
        assert getattr(one, name) == pytest.approx(getattr(eight, name), rel=1e-4)
