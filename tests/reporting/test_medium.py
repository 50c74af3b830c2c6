"""The medium's files are read as JETSCAPE's readers read them, and must pass through the freeze-out surface."""

import h5py
import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

import hydrotui_engine as ht
from hydrotui_engine.formats.music import EvolutionWriter
from hydrotui_engine.states.fluid import unpack_motion
from hydrotui_engine.states.medium import MediumFrame, MediumGrid
from hydrotui_engine.studies.output.medium import EVOLUTION, JET_DATA, WriteMedium, medium_files
from hydrotui_engine.studies.runner.worker import TaichiEngine

OXYGEN = {"projectile": "O", "target": "O", "centrality": [0, 10]}
INDEX = 4  # an event that no reflection leaves alike
E, P, T, CS2, UX, UY, UZ, WXX, WXY, WXZ, WYY, WYZ, BULK = range(13)


def read_music(path):
    """Return the values on the axes tau, eta_s, y and x. Only what Hydroinfo_MUSIC.cpp reads of the header is used."""
    numbers = np.fromfile(path, np.float32).astype(float)
    (tau0, dtau, nx, dx, xmin), (neta, deta, etamin) = numbers[:5], numbers[8:11]
    rows = numbers[16:].reshape(-1, int(numbers[15]))
    itau, ix, iy, ieta = rows[:, :4].T.astype(int)
    values = np.zeros((itau.max() + 1, int(neta), int(nx), int(nx), 13))
    values[itau, ieta, iy, ix] = rows[:, 4:]
    assert neta == 1 or etamin == pytest.approx(-neta * deta / 2)  # the reader takes both for the first plane's
    x = dx * np.arange(nx) - abs(xmin)
    return (tau0 + dtau * np.arange(len(values)), etamin + deta * np.arange(neta), x, x), values


def read_jet_data(path):
    """Return an interpolator in tau, x and y for each dataset that Hydroinfo_h5.cpp opens."""
    names = ["e", "s", "Vx", "Vy", "Temp", "P", "BulkPi", *(f"Pi{i}{j}" for i in range(4) for j in range(i, 4))]
    with h5py.File(path) as file:
        event = file["Event"]
        at = {name: value.item() for name, value in event.attrs.items()}
        assert at["OutputViscousFlag"] == 1 and len(event) <= 500
        tau = at["Tau0"] + at["dTau"] * np.arange(len(event))
        x, y = (at[f"D{axis}"] * np.arange(at[f"{axis}L"], at[f"{axis}H"] + 1) for axis in "XY")
        stacks = {name: [event[f"Frame_{k:04d}/{name}"][()] for k in range(len(event))] for name in names}
    return {name: RegularGridInterpolator((tau, x, y), np.array(stack, float)) for name, stack in stacks.items()}


def exported(physics, folder):
    paths = {name: folder / name for name in medium_files(physics)}
    WriteMedium(physics, 1, INDEX, 1.0, paths)(TaichiEngine("cpu", "a test"))
    (event,) = ht.simulate(physics, [INDEX], surfaces=True)
    return event.surface


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_music_gets_the_laboratorys_velocity_and_the_rest_frames_stress(tmp_path):
    """A cell flows along x with u^x = 0.75, so the rest frame's pi^xx is the moving one over gamma^2 = 1.25^2."""
    motion = np.tile([0.75, 0, 0, 0.5, 0.1, -0.2, 0, 0, -0.3], (2, 1))
    thermal = (np.full(2, value) for value in (8.0, 2.0, 0.25, 0.3, 40.0, 0.0, 0.0))
    frame = MediumFrame(1, np.array([[1, -2, 0], [1, -2, 4]]), *thermal, **unpack_motion(motion))
    EvolutionWriter(tmp_path / "a", MediumGrid(0.5, 0.1, 0.2, 3, 0.5, 4)).write(frame)
    (tau, eta, y, x), values = read_music(tmp_path / "a")
    frames, planes, rows, columns = np.nonzero(values[..., E])
    assert np.column_stack([tau[frames], x[columns], y[rows], eta[planes]]) == pytest.approx(
        np.array([[0.6, 0.2, -0.4, 0], [0.6, 0.2, -0.4, 2]]), abs=1e-6
    )
    middle, forward = values[frames, planes, rows, columns]
    assert middle == pytest.approx([8, 2, 0.25, 0.3, 0.75, 0, 0, 0.032, 0.008, 0, -0.02, 0, -0.03], abs=1e-6)
    assert forward[UZ] == pytest.approx(1.25 * np.sinh(2))

    # Two boosts in turn are one boost and a Wigner rotation, here about y.
    angle = 2 * np.arctan(np.tanh(np.arcsinh(0.75) / 2) * np.tanh(1))
    xx, zz = middle[WXX], -middle[WXX] - middle[WYY]
    assert forward[[WXX, WYY]] == pytest.approx([xx * np.cos(angle) ** 2 + zz * np.sin(angle) ** 2, -0.02], abs=1e-6)
    assert abs(forward[WXZ]) == pytest.approx((xx - zz) * np.sin(2 * angle) / 2, abs=1e-6)


@pytest.mark.slow
def test_a_streamed_medium_starts_as_the_hydro_does_and_meets_its_surface(device, tmp_path):
    streaming = {"model": "free_streaming", "time": 0.8}
    physics = ht.make_physics(collision=OXYGEN, preequilibrium=streaming, hydro={"dimensions": 2, "bulk": {}})
    surface, start = exported(physics, tmp_path), ht.pre_equilibrium(ht.initial_state(physics, INDEX), physics)
    medium = read_jet_data(tmp_path / JET_DATA)
    taus = medium["e"].grid[0]
    assert taus[0] == 0.8 and taus[-1] > surface.position[:, 0].max() - 0.1

    rows, columns = np.nonzero(start.energy_density[0] > 0.1)
    first = np.column_stack([np.full(len(rows), 0.8), start.x[columns], start.y[rows]])
    assert medium["e"](first) == pytest.approx(start.energy_density[0, rows, columns], rel=1e-4)

    inside = surface.position[:, 0] < taus[-1]
    places, u = surface.position[inside, :3], surface.velocity[inside]
    assert rms(medium["Temp"](places) / surface.temperature - 1) < 0.01
    assert rms(medium["Vx"](places) - u[:, 1] / u[:, 0]) < 0.01 > rms(medium["Vy"](places) - u[:, 2] / u[:, 0])
    stresses = {f"Pi{i}{j}": surface.shear[inside, i, j] for i, j in ((0, 0), (0, 2), (1, 1), (1, 2), (3, 3))}
    for name, expected in (stresses | {"BulkPi": surface.bulk[inside]}).items():
        assert rms(medium[name](places) - expected) < 0.1 * rms(expected), name

    (tau, _, _, x), values = read_music(tmp_path / EVOLUTION)
    assert (tau, x) == (pytest.approx(taus), pytest.approx(medium["e"].grid[1], abs=1e-5))
    for name, column in (("e", E), ("P", P), ("Temp", T)):
        assert np.array_equal(values[:, 0, :, :, column].swapaxes(1, 2), medium[name].values)
    hot = values[values[..., T] > 0.25]
    assert len(hot) and ((hot[:, CS2] > 0.25) & (hot[:, CS2] < 1 / 3)).all()

    collisions = np.loadtxt(tmp_path / "NcollList.dat", skiprows=1)
    misplaced = collisions[:, ::-1], -collisions, collisions * [1, -1], collisions * [-1, 1]
    right, *wrong = (medium["e"](np.insert(each, 0, 0.8, axis=1)).mean() for each in (collisions, *misplaced))
    assert right > max(wrong)  # collisions lie where the matter is dense


@pytest.mark.slow
def test_a_three_dimensional_medium_meets_its_surface_at_every_rapidity(device, tmp_path):
    physics = ht.make_physics(collision=OXYGEN, hydro={"step": 0.4, "eta_step": 0.5}, freezeout={"hadrons": 1})
    surface = exported(physics, tmp_path)
    axes, values = read_music(tmp_path / EVOLUTION)
    inside = (surface.position[:, 0] > 1) & (surface.position[:, 0] < axes[0][-1])
    (tau, x, y, eta), u = surface.position[inside].T, surface.velocity[inside]
    found = RegularGridInterpolator(axes, values)(np.column_stack([tau, eta, y, x]))
    assert np.abs(eta).max() > 4 and rms(found[:, T] / surface.temperature - 1) < 0.03
    rapidity = np.arcsinh(found[:, UZ] / np.sqrt(1 + found[:, UX] ** 2 + found[:, UY] ** 2))
    assert np.median(np.abs(rapidity - eta - np.arctanh(u[:, 3] / u[:, 0]))) < 0.05
