"""The fluid is recovered from its conserved densities, through the velocity, equation of state and regulator."""

from typing import NamedTuple

from hydrotui_engine.kernels.eos_bins import look_up
from hydrotui_engine.kernels.lanes import Expression, Value, dot, maximum, minimum, sqrt, where_less
from hydrotui_engine.kernels.tensors import SPACE, Tensor, Vector, double_contract, shear_tensor
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.scheme import VACUUM_ENERGY, Coefficients, Scheme
from hydrotui_engine.states.fluid import SHEAR_COMPONENTS

FASTEST = 0.9995  # gamma = 32, reached only at the edge of the vacuum
TINY = 1e-18


def at_rest(scheme: Scheme, e: Value, table: Expression) -> Vector:
    """Return the variables of a cell with no flow and no stress."""
    a, b, c, d = look_up(table, e)
    return [0.0] * (len(scheme.variables) - 4) + [e, a + b * e, b, c + d * e]


class _Estimate(NamedTuple):
    e: Value
    v: Vector
    inverse_gamma: Value


class _Stresses(NamedTuple):
    carried: Vector  # u^tau times each evolved stress
    pi: Tensor
    bulk: Value
    scale: Value  # the smaller of the factors by which the two were scaled down


def _capped(scheme: Scheme, carried: Vector, near: _Estimate, pressure: Value, given: Coefficients[Value]) -> _Stresses:
    """Hold sqrt(pi:pi) and sqrt(3) |Pi| below cap sqrt(e^2 + 3 P^2) e / (e + e_cap).

    Second-order hydro does not hold in the dilute corona, and lumpy events blow up there without this.
    """
    e, shear = near.e, len(scheme.shear)
    limit = given.stress_cap * sqrt(e * e + 3.0 * pressure * pressure) * e / (e + given.stress_cap_energy)
    stresses = [x * near.inverse_gamma for x in carried]
    pi, bulk = shear_tensor(stresses[:shear], near.v), stresses[-1] if scheme.bulk else 0.0
    shear_scale = minimum(limit / (sqrt(abs(double_contract(pi, pi))) + TINY), 1.0)
    bulk_scale = minimum(limit / (3**0.5 * abs(bulk) + TINY), 1.0) if scheme.bulk else shear_scale
    return _Stresses(
        carried=[x * (shear_scale if k < shear else bulk_scale) for k, x in enumerate(carried)],
        pi=[[component * shear_scale for component in row] for row in pi],
        bulk=bulk * bulk_scale,
        scale=minimum(shear_scale, bulk_scale) if scheme.bulk else shear_scale,
    )


def _solve(scheme: Scheme, conserved: Vector, pi: Tensor, a: Value, b: Value) -> _Estimate:
    """Return the ideal part of T^{tau mu}, with energy E and momentum M, for the total pressure a + b e.

    e = E - M v and v = M / (E + a + b e) make a quadratic in v.
    """
    energy = maximum(conserved[0] - pi[0][0], VACUUM_ENERGY)
    momentum = [conserved[i] - pi[0][i] if i in scheme.axes else 0.0 for i in SPACE]
    size = sqrt(dot(momentum, momentum)) + TINY
    m = minimum(size, FASTEST * energy)
    h = maximum(energy * (1.0 + b) + a, 0.5 * energy)
    speed = minimum(2.0 * m / (h + sqrt(maximum(h * h - 4.0 * b * m * m, 0.0))), FASTEST)
    along = speed / size
    e = maximum(energy - m * speed, VACUUM_ENERGY)
    return _Estimate(e, [component * along for component in momentum], sqrt((1.0 - speed) * (1.0 + speed)))


def recover(
    conserved: Vector, guess: Cell, live: Value, table: Expression, given: Coefficients[Value]
) -> tuple[Vector, Value]:
    """Return the cell's new variables, and 1 where its stresses were capped (else 0). If not `live`, it is vacuum.

    The guess gives a first estimate, and that estimate's bin of the equation of state the final one. Stresses
    are capped before the ideal part is solved for, so the cap neither makes nor destroys energy; capping
    afterwards pumps energy into fast, dilute cells until they run away.
    """
    scheme = guess.scheme
    conserved = [where_less(0.0, live, density, 0.0) for density in conserved]

    near = _Estimate(guess["e"], guess.v, 1.0 / guess.u[0])
    rough = _capped(scheme, conserved[scheme.dimensions + 1 :], near, guess["P"], given)
    near = _solve(scheme, conserved, rough.pi, rough.bulk, guess["P"] / guess["e"])

    a, b, c, d = look_up(table, near.e)
    _, pi, bulk, scale = _capped(scheme, rough.carried, near, a + b * near.e, given)
    e, v, inverse_gamma = _solve(scheme, conserved, pi, a + bulk, b)

    # An exact zero in the vacuum keeps denormal numbers, which are slow, from spreading ahead of the matter.
    matter = where_less(VACUUM_ENERGY, conserved[0], 1.0, 0.0)
    gamma = matter / inverse_gamma
    flow = [gamma * component for component in v[: scheme.dimensions]]
    stresses = [pi[i][j] for i, j in SHEAR_COMPONENTS[: len(scheme.shear)]] + ([bulk] if scheme.bulk else [])
    thermal = [e, maximum(a + b * e, 0.01 * e), b, maximum(c + d * e, 1e-4)]
    capped = where_less(rough.scale * scale, 1.0, 1.0, 0.0)
    return [*flow, *(matter * stress for stress in stresses), *thermal], capped
