"""A full T^{mu nu} is averaged over the hydro's cells here, and Landau matching splits it into e, u, pi and Pi again.

Averaging T^{mu nu} keeps its energy and momentum, as interpolating e and u would not. The pressure is written as
e / 3 + Pi throughout, so a conformal T^{mu nu} stays one.
"""

import math

import numpy as np

from hydrotui_engine.formats.grid import Array, Grid
from hydrotui_engine.stages.initial.resampling import Resampled, planes_of
from hydrotui_engine.states.fluid import MOTION, pack_motion, unpack_motion

METRIC = np.diag([1.0, -1.0, -1.0, -1.0])
MAX_SPEED = 0.995  # gamma is about 10, as in free streaming
_VACUUM = 1e-10  # GeV/fm^3
_NEWTON_STEPS, _CONVERGED = 30, 1e-10  # of T^{tau tau}


def matched(grid: Grid, step: float, eta_step: float | None) -> Resampled:
    """Return a grid's fluid at the hydro's steps. With no `eta_step`, it is that at eta_s = 0 with no T^{i z}."""
    assert grid.step is not None and grid.motion is not None
    fluid = unpack_motion(grid.motion)
    tensor = stress_energy(grid.values, fluid["velocity"], fluid["shear"], fluid["bulk"])
    weights, firsts = [], []
    for points, centre in zip(grid.values.shape[-2:], grid.centre[1::-1], strict=True):
        own = centre + grid.step * (np.arange(points) - (points - 1) / 2)
        new = own[points // 2] + _covering(own - own[points // 2], grid.step, step)
        weights.append(_overlaps(own, grid.step, new, step))
        firsts.append(float(new[0]))
    if grid.values.ndim == 3:
        assert grid.eta_step is not None
        own = planes_of(grid)
        new = _covering(own, grid.eta_step, eta_step) if eta_step else np.zeros(1)
        weights.insert(0, _overlaps(own, grid.eta_step, new, eta_step or 0.0))

    def averaged(values: Array) -> Array:
        for axis, matrix in enumerate(weights):
            values = np.moveaxis(np.tensordot(matrix, values, (1, axis)), 0, axis)
        return values[0] if len(weights) == 3 and not eta_step else values

    tensor = averaged(tensor)
    if not eta_step:
        tensor[..., 3, :3] = tensor[..., :3, 3] = 0
    energy, motion = landau_match(tensor)
    baryons = None
    if grid.baryon_density is not None:
        gamma = np.sqrt(1 + np.sum(motion[..., :3] ** 2, axis=-1))
        baryons = np.where(energy > 0, averaged(grid.baryon_density * fluid["velocity"][..., 0]) / gamma, 0.0)
    return Resampled(energy, firsts[1], firsts[0], baryons, motion)


def stress_energy(energy: Array, u: Array, shear: Array, bulk: Array) -> Array:
    """Return T^{mu nu} = (e + p) u^mu u^nu - p g^{mu nu} + pi^{mu nu}, with p = e / 3 + Pi."""
    e, p = energy[..., None, None], (energy / 3 + bulk)[..., None, None]
    return np.asarray((e + p) * u[..., :, None] * u[..., None, :] - p * METRIC + shear)


def landau_match(tensor: Array) -> tuple[Array, Array]:
    """Solve T^{mu nu} u_nu = e u^mu, and return e and the columns of MOTION.

    A cell with no rest frame, as the dilute edge of a glasma has, becomes the ideal fluid with its T^{tau mu}.
    """
    filled = tensor[..., 0, 0] > _VACUUM
    scale = tensor[filled][:, 0, 0]
    unit = tensor[filled] / scale[:, None, None]
    e, v, has_frame = _rest_frame(unit[:, 0, 1:], unit[:, 1:, 1:])
    e[~has_frame], v[~has_frame] = _ideal_rest_frame(unit[~has_frame, 0, 1:])
    u = np.column_stack([np.ones(len(v)), v]) / np.sqrt(1 - np.sum(v**2, axis=1, keepdims=True))
    bulk = -np.einsum("nij,ij->n", unit, METRIC) / 3 * has_frame
    shear = np.where(has_frame[:, None, None], unit - stress_energy(e, u, np.zeros_like(unit), bulk), 0.0)
    energy, motion = np.zeros(filled.shape), np.zeros((*filled.shape, len(MOTION)))
    energy[filled], motion[filled] = scale * e, pack_motion(u, scale[:, None, None] * shear, scale * bulk)
    return energy, motion


def _rest_frame(momentum: Array, stress: Array) -> tuple[Array, Array, np.ndarray]:
    """Return e and v^i for T^{tau tau} = 1, and where they exist.

    (T^{ij} + e) v^j = T^{tau i} gives v, and Newton's method finds the root of 1 - T^{tau i} v^i - e, whose
    derivative is v^2 - 1.
    """
    e, v, found = np.ones(len(momentum)), np.zeros_like(momentum), np.zeros(len(momentum), bool)
    open_cells = np.arange(len(e))
    for _ in range(_NEWTON_STEPS):
        # The small term is for the glasma at tau -> 0, whose T^{zz} is -e.
        matrix = stress[open_cells] + (e[open_cells, None, None] + _CONVERGED) * np.eye(3)
        v[open_cells] = np.linalg.solve(matrix, momentum[open_cells, :, None])[..., 0]
        slowness = 1 - np.sum(v[open_cells] ** 2, axis=1)
        residual = 1 - np.sum(momentum[open_cells] * v[open_cells], axis=1) - e[open_cells]
        is_sound = (slowness > 1 - MAX_SPEED**2) & (e[open_cells] > 0)
        found[open_cells] = is_sound & (np.abs(residual) < _CONVERGED)
        going_on = is_sound & ~found[open_cells]
        open_cells = open_cells[going_on]
        e[open_cells] += residual[going_on] / slowness[going_on]
    return e, v, found


def _ideal_rest_frame(momentum: Array) -> tuple[Array, Array]:
    """Return e and v^i of the ideal conformal fluid with T^{tau tau} = 1 and this T^{tau i}, or the fastest one."""
    size = np.linalg.norm(momentum, axis=1, keepdims=True)
    capped = momentum / np.maximum(size * (3 + MAX_SPEED**2) / (4 * MAX_SPEED), 1)
    e = np.sqrt(4 - 3 * np.sum(capped**2, axis=1)) - 1
    return e, capped / (1 + e[:, None] / 3)


def _covering(own: Array, own_step: float, step: float) -> Array:
    """Return the multiples of `step`, as many below 0 as above, whose cells cover the cells at `own`."""
    half = math.ceil((np.abs(own).max() + (own_step + max(own_step, step)) / 2) / step - 1 - 1e-6)
    return step * np.arange(-half, half + 1)


def _overlaps(own: Array, own_step: float, new: Array, step: float) -> Array:
    """Return the weights [new, own] of the mean over each new cell. For smaller cells, they interpolate linearly."""
    width = max(own_step, step)
    shared = np.clip((width + own_step) / 2 - np.abs(new[:, None] - own), 0, own_step)
    return np.where(shared > 1e-6 * own_step, shared / width, 0.0)
