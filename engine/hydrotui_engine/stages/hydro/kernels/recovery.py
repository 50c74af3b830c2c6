"""The fluid is recovered from its conserved densities, through the velocity, equation of state and regulator."""

from typing import NamedTuple

from hydrotui_engine.kernels.dense_bins import Patch
from hydrotui_engine.kernels.eos_bins import look_up
from hydrotui_engine.kernels.lanes import Expression, Real, Value, dot, maximum, minimum, sqrt, where_less
from hydrotui_engine.kernels.tensors import SPACE, Tensor, Vector, double_contract, shear_tensor
from hydrotui_engine.stages.hydro.kernels.cell import Cell
from hydrotui_engine.stages.hydro.kernels.diffusion import carriers
from hydrotui_engine.stages.hydro.kernels.scheme import VACUUM_ENERGY, Coefficients, Scheme
from hydrotui_engine.states.fluid import SHEAR_COMPONENTS

FASTEST = 0.9995  # gamma = 32, reached only at the edge of the vacuum
TINY = 1e-18
LEAST_BARYONS = 1e-12  # 1/fm^3: less is none, or denormal numbers would spread
LEAST_TEMPERATURE = 1e-4  # GeV


def at_rest(scheme: Scheme, e: Value, table: Expression, n: Value = 0.0) -> Vector:
    """Return the variables of a cell with no flow and no stress."""
    if isinstance(n, Real):
        patch = Patch(table, e, n)
        temperature, mu = patch.temperature_and_mu(e, n)
        thermal = {"P": patch.pressure, "cs2": patch.cs2, "T": temperature, "n": n, "mu": mu}
    else:
        a, b, c, d = look_up(table, e)
        thermal = {"P": a + b * e, "cs2": b, "T": c + d * e}
    return [(thermal | {"e": e}).get(name, 0.0) for name in scheme.variables]


class _Estimate(NamedTuple):
    e: Value
    v: Vector
    inverse_gamma: Value


class _Stresses(NamedTuple):
    carried: Vector  # u^tau times each evolved stress
    pi: Tensor
    bulk: Value
    scale: Value  # the smaller of the factors by which the two were scaled down


def _capped(
    scheme: Scheme, carried: Vector, near: _Estimate, pressure: Value, filling: Value, given: Coefficients[Value]
) -> _Stresses:
    """Hold sqrt(pi:pi) and sqrt(3) |Pi| below cap sqrt(e^2 + 3 P^2) e / (e + e_cap) (1 - filling^2).

    Second-order hydro does not hold in the dilute corona, and lumpy events blow up there without this. The `filling`
    is |n| / max_density(e). Rest mass exerts no stress, and one that drew on it would cool matter below T = 0.
    """
    e, shear = near.e, len(scheme.shear)
    limit = given.stress_cap * sqrt(e * e + 3.0 * pressure * pressure) * e / (e + given.stress_cap_energy)
    limit *= maximum(1.0 - filling * filling, 0.0)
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


def _most_diffusion(cell: Cell, given: Coefficients[Value]) -> Value:
    """Return the cap on sqrt(-q.q), cap n coth(alpha) 3 P / (e + e_cap).

    Baryons drift against the flow of energy only by their thermal motion, so in cold matter they hardly do.
    """
    return given.stress_cap * carriers(cell) * (3.0 * cell["P"]) / (cell["e"] + given.stress_cap_energy)


def _baryons(conserved: Vector, near: _Estimate, limit: Value) -> tuple[Value, Vector, Value]:
    """Return n and q^i from N^tau and u^tau q^i, and the factor by which q was scaled down to sqrt(-q.q) <= `limit`.

    n is solved for last, so the cap neither makes nor destroys baryons.
    """
    density, *carried = conserved
    q = [x * near.inverse_gamma for x in carried]
    q_tau = dot(near.v[: len(q)], q)
    scale = minimum((limit + TINY) / (sqrt(abs(dot(q, q) - q_tau * q_tau)) + TINY), 1.0) if q else 1.0
    present = where_less(LEAST_BARYONS, abs(density), 1.0, 0.0)
    return present * (density - scale * q_tau) * near.inverse_gamma, [x * (present * scale) for x in q], scale


def recover(
    conserved: Vector, guess: Cell, filling: Value, live: Value, table: Expression, given: Coefficients[Value]
) -> tuple[Vector, Value]:
    """Return the cell's new variables, and 1 where a stress or q was capped (else 0). If not `live`, it is vacuum.

    The guess gives a first estimate, and that estimate's bin of the equation of state the final one. Stresses
    are capped before the ideal part is solved for, so the cap neither makes nor destroys energy; capping
    afterwards pumps energy into fast, dilute cells until they run away.

    At fixed T^{tau mu} and N^tau, a change of velocity moves (e, n) along an isentrope. So with baryons too the
    pressure is a line in e, and its slope is cs^2.
    """
    scheme = guess.scheme
    conserved = [where_less(0.0, live, density, 0.0) for density in conserved]
    first_stress, first_baryon = scheme.dimensions + 1, scheme.dimensions + 1 + len(scheme.stresses)

    near = _Estimate(guess["e"], guess.v, 1.0 / guess.u[0])
    rough = _capped(scheme, conserved[first_stress:first_baryon], near, guess["P"], filling, given)
    near = _solve(scheme, conserved, rough.pi, rough.bulk, guess["P"] / guess["e"])

    if scheme.baryons:
        q_limit = _most_diffusion(guess, given)
        patch = Patch(table, near.e, _baryons(conserved[first_baryon:], near, q_limit)[0])
        a, b = patch.pressure - patch.cs2 * near.e, patch.cs2
    else:
        a, b, c, d = look_up(table, near.e)
    _, pi, bulk, scale = _capped(scheme, rough.carried, near, a + b * near.e, filling, given)
    e, v, inverse_gamma = found = _solve(scheme, conserved, pi, a + bulk, b)

    # An exact zero in the vacuum keeps denormal numbers, which are slow, from spreading ahead of the matter.
    matter = where_less(VACUUM_ENERGY, conserved[0], 1.0, 0.0)
    gamma = matter / inverse_gamma
    flow = [gamma * component for component in v[: scheme.dimensions]]
    stresses = [pi[i][j] for i, j in SHEAR_COMPONENTS[: len(scheme.shear)]] + ([bulk] if scheme.bulk else [])
    if scheme.baryons:
        n, q, q_scale = _baryons(conserved[first_baryon:], found, q_limit)
        temperature, mu = patch.temperature_and_mu(e, n)
        dense, scale = [matter * x for x in (n, mu, *q)], scale * q_scale
    else:
        temperature, dense = c + d * e, []
    thermal = [e, maximum(a + b * e, 0.01 * e), b, maximum(temperature, LEAST_TEMPERATURE), *dense]
    capped = where_less(rough.scale * scale, 1.0, 1.0, 0.0)
    return [*flow, *(matter * stress for stress in stresses), *thermal], capped
