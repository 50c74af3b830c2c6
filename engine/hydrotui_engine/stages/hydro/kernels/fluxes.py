"""Fluxes through cell faces follow the central scheme of Kurganov and Tadmor, J. Comput. Phys. 160, 241 (2000)."""

from itertools import pairwise

from hydrotui_engine.kernels.lanes import Value, clamp, maximum, minimum, sqrt
from hydrotui_engine.kernels.tensors import Vector
from hydrotui_engine.kernels.tiles import Loads, along
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.scheme import Scheme

LIMITER_THETA = 1.8  # 1 is the most diffusive limiter and 2 the least; MUSIC's value


def limited_difference(behind: Value, ahead: Value) -> Value:
    """Return minmod(behind, (behind + ahead) / (2 theta), ahead): the slope across a cell, over theta."""
    central = (behind + ahead) * (0.5 / LIMITER_THETA)
    return clamp(central, minimum(maximum(behind, ahead), 0.0), maximum(minimum(behind, ahead), 0.0))


def reconstruct(scheme: Scheme, state: Loads, axis: int, cells: range) -> list[tuple[Cell, Cell]]:
    """Return the fluid at the lower and the upper face of each of these cells, counted from here along the axis."""
    lower: list[Vector] = [[] for _ in cells]
    upper: list[Vector] = [[] for _ in cells]
    for index, name in enumerate(scheme.variables):
        values = [state.load(index, along(axis, k)) for k in range(cells.start - 1, cells.stop + 1)]
        jumps = [following - here for here, following in pairwise(values)]
        for low, high, middle, (behind, ahead) in zip(lower, upper, values[1:], pairwise(jumps), strict=False):
            # cs2 only sets the numerical diffusion.
            rise = 0.0 if name == "cs2" else 0.5 * LIMITER_THETA * limited_difference(behind, ahead)
            low.append(middle - rise)
            high.append(middle + rise)
    return [(Cell(scheme, low), Cell(scheme, high)) for low, high in zip(lower, upper, strict=True)]


def signal_speed(cell: Cell, axis: int) -> Value:
    """Return the speed along the axis of the fastest sound wave."""
    cs2, u = cell["cs2"], cell.u
    sideways = cell.gamma_squared - u[axis] * u[axis]
    spread = sqrt(cs2 * maximum(sideways - cs2 * (sideways - 1.0), 0.0))
    return (abs(u[0] * u[axis]) * (1.0 - cs2) + spread) / (cell.gamma_squared * (1.0 - cs2) + cs2)


def face_fluxes(scheme: Scheme, state: Loads, axis: int, cells: range) -> list[Vector]:
    """Return the fluxes through the faces between these cells, counted from here along the axis."""
    faces = pairwise(reconstruct(scheme, state, axis, cells))
    return [central_flux(left, right, axis) for (_, left), (right, _) in faces]


def central_flux(left: Cell, right: Cell, axis: int) -> Vector:
    """H = (F_left + F_right) / 2 - a (U_right - U_left) / 2, for each of `Cell.conserved`."""
    a = maximum(signal_speed(left, axis), signal_speed(right, axis))

    # Everything that moves with the fluid is carried through the face at these rates.
    from_left = left.u[axis] + a * left.u[0]
    from_right = right.u[axis] - a * right.u[0]
    enthalpy_left, enthalpy_right = left.enthalpy * from_left, right.enthalpy * from_right

    twice = [
        enthalpy_left * left.u[m]
        + enthalpy_right * right.u[m]
        + (left.pi[axis][m] + right.pi[axis][m])
        + a * (left.pi[0][m] - right.pi[0][m])
        for m in range(left.scheme.dimensions + 1)
    ]
    twice[0] += a * (right.total_pressure - left.total_pressure)
    twice[axis] += left.total_pressure + right.total_pressure
    twice += [from_left * p + from_right * q for p, q in zip(left.stresses, right.stresses, strict=True)]
    if left.scheme.baryons:
        diffusing = left.q[axis] + right.q[axis] + a * (left.q[0] - right.q[0])
        twice.append(from_left * left["n"] + from_right * right["n"] + diffusing)
        twice += [from_left * left[name] + from_right * right[name] for name in left.scheme.diffusion]
    return [0.5 * flux for flux in twice]
