"""An element's stress tensor gives the map p = L q of thermal momenta, and the factor on all densities.

A symmetric matrix is the list xx, yy, zz, xy, xz, yz. All matrices here are functions of one, so they commute. The
table of coefficients is made, and explained, in `particlization.rescaling`.
"""

import math
from collections.abc import Sequence
from typing import Any

import taichi as ti

from hydrotui_engine.kernels.lanes import Value, dot, element, maximum, real, sqrt, traced
from hydrotui_engine.kernels.tensors import Vector

LEAST_PRESSURE = 0.005  # along any axis, over the gas's own: particles cannot carry a negative one
IDENTITY = [1.0, 1.0, 1.0, 0.0, 0.0, 0.0]
TINY = 1e-6

# The stress to be carried, over the gas's pressure, is ideal + bulk Pi + shear pi^ij. The rest bound z and the table.
Target: Any = ti.types.struct(ideal=float, shear=float, bulk=float, most_density=float, highest=float)


def terms(square: Any, determinant: Any) -> list[list[Any]]:
    """Return the monomials in tr S^2 and det S, of the density and of the factors of 1, S and S^2."""
    monomials = [1.0, square, determinant, square * square, square * determinant]
    return [monomials[:4], monomials, monomials[:4], monomials[:2]]


def _product(a: Vector, b: Vector) -> Vector:
    rows = (0, 3, 4), (3, 1, 5), (4, 5, 2)
    pairs = (0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)
    return [dot([a[k] for k in rows[i]], [b[k] for k in rows[j]]) for i, j in pairs]


def _invariants(s: Vector) -> tuple[Value, Value]:
    """Return tr S^2 and det S."""
    xx, yy, zz, xy, xz, yz = s
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    return dot(s[:3], s[:3]) + 2.0 * dot(s[3:], s[3:]), determinant


def _plus(matrix: Sequence[Value], number: Value) -> Vector:
    return [entry + number * one for entry, one in zip(matrix, IDENTITY, strict=True)]


@traced
def _shear(factor, doubled) -> tuple[Vector, Value, Value]:
    """Return the shear stress, from components whose last three are doubled, with its invariants."""
    shear = [real(entry) * real(factor) * (0.5 + 0.5 * one) for entry, one in zip(doubled, IDENTITY, strict=True)]
    return shear, *_invariants(shear)


@traced
def _lifted(shear, eigenvalues, lifts) -> Vector:
    """Return the matrix with the axes of `shear` that has `lifts` for its `eigenvalues`, by Newton's interpolation."""
    pi, (a, b, c), (fa, fb, fc) = ([*map(real, each)] for each in (shear, eigenvalues, lifts))
    ab, bc = (fb - fa) / maximum(b - a, TINY), (fc - fb) / maximum(c - b, TINY)
    abc = (bc - ab) / maximum(c - a, TINY)
    return _plus(_product(_plus(pi, -a), _plus([abc * entry for entry in _plus(pi, -b)], ab)), fa)


@traced
def _solution(scales, node, beyond, pressure, mean, shear) -> tuple[Value, Vector]:
    """Return the density and L, for the stress `pressure` (1 + S) with S = shear / mean."""
    inverse = 1.0 / real(mean)
    s = [real(element(shear, k)) * inverse for k in range(6)]
    sums, column = [], 0
    for monomials in terms(*_invariants(s)):
        columns, column = range(column, column + len(monomials)), column + len(monomials)
        below, above = (dot([real(element(scales, row, k)) for k in columns], monomials) for row in (node, node + 1))
        sums.append(below + real(beyond) * (above - below))
    density, constant, linear, quadratic = sums
    factor = _plus(_product(s, _plus([quadratic * entry for entry in s], linear)), constant)
    xx, yy, zz, xy, xz, yz = (real(pressure) * entry for entry in _product(_plus(s, 1.0), factor))

    # q is isotropic, so any L with L L^T = M serves. Cholesky's needs no eigenvectors.
    least = 0.1 * LEAST_PRESSURE
    lxx = sqrt(maximum(xx, least))
    lxy, lxz = xy / lxx, xz / lxx
    lyy = sqrt(maximum(yy - lxy * lxy, least))
    lyz = (yz - lxy * lxz) / lyy
    return density, [lxx, lyy, sqrt(maximum(zz - lxz * lxz - lyz * lyz, least)), lxy, lxz, lyz]


@ti.func
def _stresses(target, bulk, doubled_shear):
    """Return the mean pressure and the shear stress that are asked for, and what lifts their negative eigenvalues."""
    pressure, lift = target.ideal + target.bulk * bulk, ti.Vector.zero(float, 6)
    shear, square, determinant = _shear(target.shear, doubled_shear)

    # All eigenvalues are positive if all the sums of principal minors are.
    above = pressure - LEAST_PRESSURE
    if above < 0.0 or 6.0 * above * above < square or above * (above * above - 0.5 * square) + determinant < 0.0:
        radius = ti.sqrt(square * (2.0 / 3.0)) + TINY
        angle = ti.acos(ti.math.clamp(4.0 * determinant / radius**3, -1.0, 1.0)) / 3.0
        low, high = radius * ti.cos(angle + 2.0 * math.pi / 3.0), radius * ti.cos(angle)
        lifts = ti.max(-above - low, 0.0), ti.max(low + high - above, 0.0), ti.max(-above - high, 0.0)
        lift = ti.Vector(_lifted(shear, (low, -low - high, high), lifts))
    return pressure, ti.Vector(shear), lift


@ti.func
def transformation(scales: ti.template(), first, rows, target, bulk, doubled_shear):
    """Return the density's factor and L, from the table that takes these rows of `scales`."""
    pressure, shear, lift = _stresses(target, bulk, doubled_shear)
    rise = (lift[0] + lift[1] + lift[2]) / 3.0
    traceless, mean = shear + lift - rise * ti.Vector(IDENTITY), pressure + rise
    held = ti.min(mean, target.highest)
    place = held / target.highest * (rows - 1)
    node = ti.min(ti.i32(place), rows - 2)
    density, stretch = _solution(scales, first + node, place - node, held, mean, traceless)
    return density, ti.Vector(stretch)


@ti.func
def error(target, bulk, doubled_shear):
    """Return the stress that the hadrons carry, less the one that was asked for."""
    pressure, shear, lift = _stresses(target, bulk, doubled_shear)
    asked, mean = shear + pressure * ti.Vector(IDENTITY), pressure + (lift[0] + lift[1] + lift[2]) / 3.0
    return ti.min(target.highest / mean, 1.0) * (asked + lift) - asked


@ti.func
def stretched(stretch, x, y, z):
    """Return L (x, y, z)."""
    return stretch[0] * x, stretch[3] * x + stretch[1] * y, stretch[4] * x + stretch[5] * y + stretch[2] * z


@ti.func
def unstretched(stretch, vector):
    """Return the vector that L maps to this one."""
    x = vector[0] / stretch[0]
    y = (vector[1] - stretch[3] * x) / stretch[1]
    return ti.Vector([x, y, (vector[2] - stretch[4] * x - stretch[5] * y) / stretch[2]])


@ti.func
def applied(t, vector):
    """Return the product of a symmetric matrix and a vector."""
    x = t[0] * vector[0] + t[3] * vector[1] + t[4] * vector[2]
    y = t[3] * vector[0] + t[1] * vector[1] + t[5] * vector[2]
    return ti.Vector([x, y, t[4] * vector[0] + t[5] * vector[1] + t[2] * vector[2]])
