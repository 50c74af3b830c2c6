"""A full T^{mu nu} or a grid with planes, from a file, starts the fluid that it describes."""

import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.verification import exact
from readers.test_initial_layouts import METRIC, as_npz, as_table, ip_glasma, music_table, tensor_of

pytestmark = pytest.mark.usefixtures("device")


def plane(points, step):
    axis = step * (np.arange(points) - points // 2)
    return np.meshgrid([0.0], axis, axis, indexing="ij")


def from_tensor(path, **hydro):
    initial = {"model": "file", "path": str(path), "quantity": "stress_energy"}
    return ht.make_physics(initial=initial, hydro={"dimensions": 2} | hydro, freezeout={"hadrons": 2000})


def energy_of(fluid, pressure):
    """Return T^{tau tau} of each cell."""
    return tensor_of(fluid.energy_density, fluid.velocity, fluid.shear, pressure + fluid.bulk)[..., 0, 0]


@pytest.mark.slow
def test_viscous_gubser_flow_from_a_file_goes_on_as_the_exact_solution(tmp_path):
    gubser, cells = exact.gubser(0.2, load_eos("conformal")), plane(201, 0.05)
    start = gubser(1.0, *cells[::-1])
    u, pi = np.moveaxis(start.u, 0, -1), np.moveaxis(start.pi, (0, 1), (-2, -1))
    as_table(tmp_path / "gubser", music_table(cells, start.e, u, pi, 1.0), ip_glasma(1, 201, 0.05, " tau= 1"))
    physics = from_tensor(tmp_path / "gubser", tau0=1.0, step=0.1, eos="conformal", shear={"minimum": 0.2})
    (late,) = ht.evolve(ht.initial_state(physics), physics, times=[1.5]).snapshots
    x, y = np.meshgrid(late.x, late.y)
    expected, inside = gubser(late.tau, x, y, 0 * x), np.hypot(x, y) < 2
    deviation = np.abs(late.energy_density[0] / expected.e - 1)[inside]
    flow = np.abs(late.velocity[0, ..., 1] - expected.u[1])[inside]
    assert deviation.mean() < 0.01 and flow.max() < 0.02


@pytest.mark.slow
def test_a_streamed_tensor_from_a_file_gives_the_event_of_our_free_streaming(tmp_path):
    def tau_energy(x, y):
        return 12 * np.exp(-((x - 0.4) ** 2) / 1.2 - y**2 / 2.5)

    tau, (_, y, x) = 0.8, (cells := plane(71, 0.2))
    phi = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    rays = np.stack([np.ones(90), np.cos(phi), np.sin(phi), np.zeros(90)], axis=-1)
    arriving = tau_energy(x[..., None] - tau * rays[:, 1], y[..., None] - tau * rays[:, 2])
    tensor = np.einsum("...k,km,kn->...mn", arriving, rays, rays) / (90 * tau)
    values, vectors = np.linalg.eig(tensor @ METRIC)
    e, u = (
        values.real.max(axis=-1),
        np.take_along_axis(vectors.real, values.real.argmax(-1)[..., None, None], -1)[..., 0],
    )
    u /= np.sign(u[..., :1]) * np.sqrt(np.einsum("...m,mn,...n", u, METRIC, u))[..., None]
    pi = tensor - tensor_of(e, u, 0 * tensor, e / 3)
    as_table(tmp_path / "streamed", music_table(cells, e, u, pi, tau), ip_glasma(1, 71, 0.2, f" tau= {tau}"))

    physics = from_tensor(tmp_path / "streamed", tau0=tau)
    fluid = ht.initial_state(physics)
    energy = energy_of(fluid, load_eos("hotqcd").pressure(fluid.energy_density))
    assert tau * energy.sum() == pytest.approx(tau_energy(x, y).sum(), rel=1e-5)

    streaming = ht.make_physics(hydro={"dimensions": 2}, preequilibrium={"model": "free_streaming", "time": tau})
    ours = ht.evolve(ht.InitialState(tau_energy(x, y)[0], 0.2, "tau_energy"), streaming)
    (event,), theirs = ht.simulate(physics, [0], surfaces=True), ht.evolve(fluid, physics)
    assert np.array_equal(event.surface.normal, theirs.surface.normal)
    for name in ("volume", "energy"):
        assert getattr(theirs.surface, name) == pytest.approx(getattr(ours.surface, name), rel=2e-3)
    assert np.average(theirs.surface.position[:, 1]) == pytest.approx(np.average(ours.surface.position[:, 1]), abs=0.02)


def test_entropy_and_baryons_in_planes_give_the_energy_that_has_them(tmp_path):
    axis = 0.3 * np.arange(-12, 13)
    eta, y, x = np.meshgrid(axis, axis, axis, indexing="ij")
    e = 4 * np.exp(-(x**2 + y**2) / 1.5 - (eta - 0.3 * x) ** 2)
    n = 0.1 * e * (1 + np.tanh(eta))
    as_npz(tmp_path / "event.npz", s=load_dense_eos("hotqcd").entropy(e, n), n=n, x=axis, eta=axis)
    initial = {"model": "file", "path": str(tmp_path / "event.npz"), "quantity": "entropy", "axes": "eta y x"}
    physics = ht.make_physics(initial=initial, hydro={"step": 0.3, "baryons": True})
    state = ht.initial_state(physics)
    fluid = ht.pre_equilibrium(state, physics)
    assert np.allclose(state.eta_s, axis) and np.allclose(fluid.eta_s, axis)
    assert np.allclose(fluid.energy_density, e, 1e-4, 1e-6) and np.allclose(fluid.baryon_density, n, 1e-6)
    for changes, cause in (({"baryons": False}, "net baryons"), ({"dimensions": 2}, "planes in eta_s")):
        other = ht.make_physics(physics, hydro=changes)
        with pytest.raises(ht.InputError, match=cause):
            ht.evolve(state, other)
        with pytest.raises(ht.InputError, match=cause):
            ht.simulate(other, [0])
