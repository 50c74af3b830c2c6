"""The surface finder, on shapes whose areas are known."""

import itertools

import numpy as np
import pytest

from hydrotui_engine.stages.hydro.kernels.isotherm import corner_weights, face_share, simplex_share
from hydrotui_engine.states.transfer import surfaces_on_host
from hydrotui_engine.verification import fireball


@pytest.mark.parametrize("vertices", [2, 3, 4])
def test_the_share_of_a_simplex_is_that_of_random_points(vertices):
    random = np.random.default_rng(vertices)
    points = random.dirichlet(np.ones(vertices), 200_000)
    for levels in [*random.normal(size=(30, vertices)), np.array([1.0, 1, -1, -1])[-vertices:]]:
        assert simplex_share(levels.tolist()) == pytest.approx(np.mean(points @ levels > 0), abs=0.005)


@pytest.mark.parametrize("dimensions", [3, 4])
def test_a_plane_gets_its_own_normal_and_a_point_on_it(dimensions):
    random = np.random.default_rng(dimensions)
    for _ in range(20):
        gradient, point = random.normal(size=dimensions), random.random(dimensions)
        level = {c: float(gradient @ (c - point)) for c in itertools.product((0, 1), repeat=dimensions)}
        normal = np.array([face_share(level, axis, 0) - face_share(level, axis, 1) for axis in range(dimensions)])
        assert normal / np.linalg.norm(normal) == pytest.approx(-gradient / np.linalg.norm(gradient), abs=1e-9)
        centre = sum(weight * np.array(corner) for corner, weight in corner_weights(level).items())
        assert gradient @ (centre - point) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_surface_of_an_event_is_closed(device, dimensions):
    """Without its Jacobian, dSigma sums to the hot region at tau0 along tau, and to nothing along x, y and eta_s."""
    hydro = fireball.settings(dimensions, step=0.4 if dimensions == 3 else 0.1)
    (surface,) = surfaces_on_host(fireball.evolve(device, hydro)[1])
    tau = surface.position[:, :1]
    flat = surface.normal / np.column_stack([tau, tau, tau, np.ones_like(tau)])
    assert np.all(np.abs(flat.sum(axis=0)[1:]) <= 1e-5 * np.abs(flat).sum(axis=0)[1:])
    if dimensions == 2:
        hot_area = np.sum(fireball.energy_density(0.01) > surface.energy_density) * 0.01**2
        assert flat[:, 0].sum() == pytest.approx(hot_area, rel=2e-3)

    metric = np.array([1.0, -1, -1, -1])
    assert np.abs(np.einsum("nij,nj->ni", surface.shear, metric * surface.velocity)).max() < 1e-9
    assert np.abs(np.einsum("nii,i->n", surface.shear, metric)).max() < 1e-9
