"""Cooper-Frye sampling: dN = g max(p.dSigma, 0) f d^3p / ((2 pi)^3 E), by rejection in the fluid's rest frame.

Trials come from an envelope above the distribution, as a Poisson process, so that the hadrons which pass
are Poisson-distributed too, with no yield ever integrated. A linear correction enters the rejection. Pratt and
Torrieri's moves each thermal momentum instead.
"""

from typing import Any

import taichi as ti

from hydrotui_engine.kernels import random
from hydrotui_engine.kernels.lanes import Array, Value, dot, parallel_on_gpu, sqrt, traced
from hydrotui_engine.kernels.tensors import Vector, boost, read, shear_tensor
from hydrotui_engine.stages.particlization.kernels import rescaling
from hydrotui_engine.states import hadron_layout
from hydrotui_engine.states.hadron_layout import ETA, OF_EVENT, PX, PY, PZ, SPECIES, STREAM_A, STREAM_B
from hydrotui_engine.states.surface_layout import BULK, CELL_LABEL, EVENT, FLOW, NORMAL, POSITION, SHEAR, TIME_LABEL

# Columns of the tables of an `Envelope`. Each begins with the first two.
SHARE, ALIAS = range(2)
LOWEST_MASS, MASS_SPAN, SIGN, BIN_WIDTH, ROW = range(2, 7)
HEIGHT = 2

Correction: Any = ti.types.struct(inverse_temperature=float, shear=float, bulk=float, cs2=float)


@traced
def rest_frame_normal(elements, i) -> tuple[Value, Vector, Value, Vector]:
    """(gamma, u^i, dSigma_0, dSigma_i), the last two in the rest frame: p.dSigma = E dSigma_0 + p_i dSigma_i."""
    u, (timelike, *spacelike) = read(elements, i, FLOW, 3), read(elements, i, NORMAL, 4)
    gamma, overlap = sqrt(1.0 + dot(u, u)), dot(u, spacelike)
    along = timelike + overlap / (gamma + 1.0)
    at_rest = [n + along * component for n, component in zip(spacelike, u, strict=True)]
    return gamma, u, gamma * timelike + overlap, at_rest


@traced
def rest_frame_shear(elements, i) -> Vector:
    """Return pi^ij in the rest frame, as xx, yy, zz, and twice xy, xz, yz."""
    u = read(elements, i, FLOW, 3)
    gamma = sqrt(1.0 + dot(u, u))
    pi = shear_tensor(read(elements, i, SHEAR, 5), [component / gamma for component in u])
    w = [component / (gamma + 1.0) for component in u]

    def at_rest(i: int, j: int) -> Value:
        return pi[i + 1][j + 1] - w[i] * pi[0][j + 1] - w[j] * pi[0][i + 1] + w[i] * w[j] * pi[0][0]

    return [at_rest(0, 0), at_rest(1, 1), at_rest(2, 2), *(2.0 * at_rest(*ij) for ij in ((0, 1), (0, 2), (1, 2)))]


@ti.func
def _pick(stream: ti.template(), count):
    """Return a uniform integer below `count`."""
    return ti.min(ti.i32(random.uniform(stream) * count), count - 1)


@ti.func
def _draw(stream: ti.template(), table: ti.template(), row):
    """Return an entry of the alias table `table[row]`."""
    k = _pick(stream, table.shape[1])
    return ti.select(random.uniform(stream) > table[row, k, SHARE], ti.i32(table[row, k, ALIAS]), k)


@ti.func
def emit(
    stream: ti.template(),
    momenta: ti.template(),
    labels: ti.template(),
    counts: ti.template(),
    momentum,
    eta,
    mass,
    whose,
    samples,
):
    """Append a hadron to one of `samples` collisions. `whose` has its species, its event and its element."""
    collision = _pick(stream, samples)
    own = random.branch(stream.a, stream.b, 0)
    n = ti.atomic_add(counts[hadron_layout.MADE], 1)
    if n < momenta.shape[0]:
        for axis in ti.static(range(3)):
            momenta[n, PX + axis] = momentum[axis]
        momenta[n, ETA], momenta[n, hadron_layout.MASS] = eta, mass
        labels[n, SPECIES], labels[n, OF_EVENT], labels[n, hadron_layout.PLACE] = whose[0], whose[1], whose[2]
        labels[n, hadron_layout.SAMPLE] = collision
        labels[n, STREAM_A], labels[n, STREAM_B] = ti.i32(own.a), ti.i32(own.b)


@ti.kernel
def sample(
    widths: ti.template(),
    rescaled: ti.template(),
    elements: Array,
    element_labels: Array,
    count: ti.i32,
    keys: Array,
    samples: Array,
    scales: Array,
    species_table: Array,
    masses: Array,
    bins: Array,
    trial_density: float,
    df: Correction,
    target: rescaling.Target,
    boost_invariant: ti.i32,
    momenta: Array,
    labels: Array,
    counts: Array,
):
    """Append each element's hadrons, for `samples[event]` collisions. Those beyond the room are only counted."""
    parallel_on_gpu()
    for i in range(count):
        event = element_labels[i, EVENT]
        gamma, u, timelike, normal = rest_frame_normal(elements, i)

        # f is even in p, so each trial offers both p and -p. This bounds the mean of their p.dSigma / E.
        slope = ti.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2)
        flux_bound = ti.max(timelike, 0.5 * (timelike + slope))
        correction_bound = 2.0 if df.shear != 0.0 or df.bulk != 0.0 else 1.0
        trials = samples[event] * trial_density * flux_bound * correction_bound

        stream = random.branch(keys[event, 0], keys[event, 1], element_labels[i, CELL_LABEL])
        stream = random.branch(stream.a, stream.b, element_labels[i, TIME_LABEL])
        trials_left = trials * target.most_density + ti.log(random.uniform(stream))
        if samples[event] > 0 and trials_left > 0.0:
            pi = rest_frame_shear(elements, i)
            stretch = ti.Vector.zero(float, 6)
            if ti.static(rescaled):
                density, stretch = rescaling.transformation(scales, 0, scales.shape[0], target, elements[i, BULK], pi)
                trials_left -= trials * (target.most_density - density)
            while trials_left > 0.0:
                trials_left += ti.log(random.uniform(stream))

                species, part, share = _draw(stream, species_table, 0), 0, 0.0
                if ti.static(widths):
                    part = _draw(stream, masses, species)
                    share = random.uniform(stream)
                mass = masses[species, part, LOWEST_MASS] + share * masses[species, part, MASS_SPAN]
                sign, row = masses[species, part, SIGN], ti.i32(masses[species, part, ROW])
                k = _draw(stream, bins, row)
                p = (k + random.uniform(stream)) * masses[species, part, BIN_WIDTH]
                nx, ny, nz = random.direction(stream)

                energy = ti.sqrt(mass * mass + p * p)
                f0 = 1.0 / (ti.exp(energy * df.inverse_temperature) + sign)
                weight = p * p * f0
                if ti.static(rescaled):
                    nx, ny, nz = rescaling.stretched(stretch, nx, ny, nz)
                    energy = ti.sqrt(mass * mass + p * p * (nx * nx + ny * ny + nz * nz))
                else:
                    nn_pi = nx * (nx * pi[0] + ny * pi[3] + nz * pi[4]) + ny * (ny * pi[1] + nz * pi[5])
                    shear = df.shear * p * p * (nn_pi + nz * nz * pi[2])
                    bulk = df.bulk * elements[i, BULK] * (p * p / (3.0 * energy) - df.cs2 * energy)
                    weight *= 1.0 + ti.math.clamp((1.0 - sign * f0) * (shear + bulk), -1.0, 1.0)
                sideways = p / energy * (nx * normal[0] + ny * normal[1] + nz * normal[2])
                forward, backward = ti.max(timelike + sideways, 0.0), ti.max(timelike - sideways, 0.0)

                level = random.uniform(stream) * bins[row, k, HEIGHT] * correction_bound * 2.0 * flux_bound
                if level < weight * (forward + backward):
                    if level >= weight * forward:
                        p = -p
                    momentum = boost(gamma, u[0], u[1], u[2], energy, p * nx, p * ny, p * nz)
                    eta = random.uniform(stream) - 0.5 if boost_invariant else elements[i, POSITION + 3]
                    emit(stream, momenta, labels, counts, momentum, eta, mass, (species, event, i), samples[event])


@ti.kernel
def sum_energies(momenta: Array, labels: Array, count: ti.i32, sums: Array):
    """Add each hadron's p^tau [GeV] to `sums[event, slot]`."""
    parallel_on_gpu()
    for i in range(count):
        mass, px, py, pz = momenta[i, hadron_layout.MASS], momenta[i, PX], momenta[i, PY], momenta[i, PZ]
        energy = ti.sqrt(mass * mass + px * px + py * py + pz * pz)
        sums[labels[i, OF_EVENT], labels[i, STREAM_A] & (sums.shape[1] - 1)] += energy
