"""This kernel sums p.dSigma f over a surface, at given momenta. Its lanes run over the azimuth."""

import taichi as ti

from hydrotui_engine.kernels import lanes
from hydrotui_engine.kernels.device import TILE
from hydrotui_engine.kernels.lanes import Array, Value, clamp, dot, maximum, minimum, real, sqrt, traced
from hydrotui_engine.kernels.tensors import METRIC, Vector, contract, read, shear_tensor
from hydrotui_engine.stages.particlization.kernels.sampling import Correction
from hydrotui_engine.states.surface_layout import BULK, FLOW, NORMAL, POSITION, SHEAR

AZIMUTHS = 16  # evenly spaced; harmonic n of the whole spectrum is aliased only by harmonic 16 - n
CHUNK = 512  # elements that one thread sums

# Columns of `nodes`. REACH is the distance in rapidity from the fluid beyond which f is negligible.
MASS, SIGN, PT, RAPIDITY, REACH = range(5)

# Columns of `prepared`: u^mu, the ten components of pi_{mu nu} with their multiplicity, and three functions of eta_s.
_PAIRS = [(m, n) for m in range(4) for n in range(m, 4)]
_U, _PI, _EXP_ETA, _EXP_MINUS_ETA, _FLUID_RAPIDITY = 0, 4, 14, 15, 16
PREPARED = 17

# Columns of `local`, for one emitter: a factor on f, 1/T and mu/T; the coefficients of the shear term, of the bulk term
# and of its energy and charges; the diffusion term's charges and constant, and what p^mu multiplies for p.q / kappa.
LOCAL_COLUMNS = 13


def exponential(x: Value) -> Value:
    """exp(x) for x > -12 as a power of its series, to 1e-5 up to x = 12; a library call would not use the lanes."""
    y = minimum(x, 80.0) / 64
    result = 1.0 + y * (1.0 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y / 120))))
    for _ in range(6):
        result = result * result
    return result


@traced
def _flow_and_shear(elements, i) -> Vector:
    flow = read(elements, i, FLOW, 3)
    gamma = sqrt(1.0 + dot(flow, flow))
    pi = shear_tensor(read(elements, i, SHEAR, 5), [component / gamma for component in flow])
    return [gamma, *flow, *(METRIC[m] * METRIC[n] * (1 + (m != n)) * pi[m][n] for m, n in _PAIRS)]


@traced
def _azimuths(width: int, azimuths, part) -> Vector:
    if width == TILE:
        return [real(lanes.element(azimuths, 2 * part + k)) for k in range(2)]
    return [real(lanes.element(lanes.element(azimuths, 2 * (part >> 3) + k), part & (TILE - 1))) for k in range(2)]


def _local_distribution(row: Vector, p: Vector, energy: Value, pp_pi: Value, mass: Value, sign: Value) -> Value:
    weight, beta, alpha, shear, bulk, bulk_energy, bulk_charges, drifting, of_momentum, *drift = row
    f0, inverse = 1.0 / (exponential(energy * beta - alpha) + sign), 1.0 / energy
    correction = shear * pp_pi + bulk * ((1 / 3 - bulk_energy) * energy - mass * mass / 3 * inverse - bulk_charges)
    correction = correction + (drifting * inverse - of_momentum) * dot(p, drift)
    return weight * f0 * (1.0 + clamp((1.0 - sign * f0) * correction, -1.0, 1.0))


@traced
def _integrand(is_local: bool, elements, prepared, local, i, momentum, statistics, df, least_flux) -> Value:
    """Return p.dSigma f, for the momentum (mT e^y / 2, px, py, mT e^-y / 2), a form that keeps its digits at any y."""
    forward, px, py, backward = map(real, momentum)
    mass, sign = map(real, statistics)
    exp_eta, exp_minus_eta = read(prepared, i, _EXP_ETA, 2)
    ahead, behind = forward * exp_minus_eta, backward * exp_eta
    p = [ahead + behind, px, py, ahead - behind]
    rest_energy = contract(p, read(prepared, i, _U, 4))
    pi = dict(zip(_PAIRS, read(prepared, i, _PI, len(_PAIRS)), strict=True))
    pp_pi = lanes.total(p[m] * lanes.total(pi[m, n] * p[n] for n in range(m, 4)) for m in range(4))
    flux = maximum(dot(p, read(elements, i, NORMAL, 4)), real(least_flux))
    if is_local:
        return flux * _local_distribution(read(local, i, 0, LOCAL_COLUMNS), p, rest_energy, pp_pi, mass, sign)

    f0 = 1.0 / (exponential(rest_energy * real(df.inverse_temperature)) + sign)
    bulk = (1 / 3 - real(df.cs2)) * rest_energy - (mass * mass / 3) / rest_energy
    correction = real(df.shear) * pp_pi + real(df.bulk) * real(lanes.element(elements, i, BULK)) * bulk
    return flux * f0 * (1.0 + clamp((1.0 - sign * f0) * correction, -1.0, 1.0))


@ti.kernel
def integrate(
    width: ti.template(),
    is_local: ti.template(),
    elements: Array,
    count: ti.i32,
    prepared: Array,
    local: Array,
    nodes: Array,
    azimuths: Array,
    df: Correction,
    least_flux: float,
    sums: Array,
):
    """Add to `sums[node, azimuth]` [GeV fm^3]. p.dSigma is held above `least_flux`. `local` may replace `df`."""
    lanes.parallel_on_gpu()
    for i in range(count):
        values = _flow_and_shear(elements, i)
        for k in ti.static(range(len(values))):
            prepared[i, k] = values[k]
        eta = elements[i, POSITION + 3]
        prepared[i, _EXP_ETA], prepared[i, _EXP_MINUS_ETA] = ti.exp(eta), ti.exp(-eta)
        prepared[i, _FLUID_RAPIDITY] = eta + 0.5 * ti.log((values[0] + values[3]) / (values[0] - values[3]))

    lanes.parallel_on_gpu()
    for chunk, node, part in ti.ndrange((count + CHUNK - 1) // CHUNK, nodes.shape[0], AZIMUTHS // width):
        mass, sign, pt, y = nodes[node, MASS], nodes[node, SIGN], nodes[node, PT], nodes[node, RAPIDITY]
        half_mt, reach = 0.5 * ti.sqrt(mass * mass + pt * pt), nodes[node, REACH]
        cos, sin = _azimuths(width, azimuths, part)
        momentum = (half_mt * ti.exp(y), pt * cos, pt * sin, half_mt * ti.exp(-y))
        partial = 0.0 * cos
        for i in range(chunk * CHUNK, ti.min((chunk + 1) * CHUNK, count)):
            if ti.abs(y - prepared[i, _FLUID_RAPIDITY]) < reach:
                statistics = mass, sign
                partial = partial + _integrand(
                    is_local, elements, prepared, local, i, momentum, statistics, df, least_flux
                )
        for lane in range(width):
            sums[node, part * width + lane] += lanes.in_lane(partial, lane)
