"""Cooper-Frye sampling where each element has a temperature and chemical potentials of its own.

One kernel makes two passes. The survey tallies the flux that can be sampled and the net one, and notes each element's
density of trials. The second pass draws the hadrons as `kernels.sampling` does, thinned to the net flux.
"""

import math
from typing import Any

import taichi as ti

from hydrotui_engine.constants import NUCLEON_MASS
from hydrotui_engine.kernels import random
from hydrotui_engine.kernels.lanes import Array, parallel_on_gpu
from hydrotui_engine.kernels.tensors import boost
from hydrotui_engine.stages.particlization.kernels import rescaling
from hydrotui_engine.stages.particlization.kernels.local_gas import Gas, gas_at, rescaled_gas
from hydrotui_engine.stages.particlization.kernels.sampling import emit, rest_frame_normal, rest_frame_shear
from hydrotui_engine.stages.particlization.local_envelope import COOLING, HOTTEST, TEMPERATURES
from hydrotui_engine.stages.particlization.local_gas import LEAST_ENERGY, MOST_ENERGY
from hydrotui_engine.states.hadron_layout import OF_EVENT, SPECIES, STREAM_A
from hydrotui_engine.states.surface_layout import (
    BARYON_DENSITY,
    BULK,
    CELL_LABEL,
    DIFFUSION,
    ENERGY_DENSITY,
    EVENT,
    POSITION,
    PRESSURE,
    TIME_LABEL,
)

# Columns of the tables of a `LocalEnvelope`.
BARYON, CHARGE, STRANGENESS, LEAST_MASS, FIRST_STATE, END_STATE = range(6)
STATE_SPECIES, LOWEST_MASS, MASS_SPAN = range(3)

# `flows[event, slice, 1 + B, way, quantity]` is spread linearly over slices at eta_s = -10, -9, ..., 10.
SLICES = 21
OUTWARD, NET = range(2)  # what can be sampled; and all, with negative p.dSigma and with no clip on delta-f
NUMBER, ENERGY = range(2)
# Columns of `totals[event, slot]`: the hadrons and net baryons of one collision, and the four-momentum missed [GeV].
HADRONS, NET_BARYONS, MISSED = range(3)

# Each is 1 or 0: whether the hadrons carry that stress or current, and whether this pass is the survey.
Options: Any = ti.types.struct(shear=float, bulk=float, diffusion=float, boost_invariant=ti.i32, survey=ti.i32)


@ti.func
def _family_bound(gas, families: ti.template(), family):
    """Return mu / T of a family, and the bound on its f0 exp((E - m) / T), with m its least mass."""
    alpha = gas.alpha_b * families[family, BARYON] + gas.alpha_q * families[family, CHARGE]
    alpha += gas.alpha_s * families[family, STRANGENESS]
    fugacity = ti.exp(alpha - gas.beta * families[family, LEAST_MASS])
    return alpha, fugacity / (1.0 - fugacity if families[family, BARYON] == 0.0 else 1.0)


@ti.func
def _draw_state(stream: ti.template(), families: ti.template(), cumulative: ti.template(), envelope, family):
    level, low, high = (
        random.uniform(stream),
        ti.i32(families[family, FIRST_STATE]),
        ti.i32(families[family, END_STATE]),
    )
    while high - low > 1:
        middle = (low + high) >> 1
        if cumulative[envelope, middle - 1] < level:
            low = middle
        else:
            high = middle
    return low


@ti.func
def _draw_kinetic_energy(stream: ti.template(), mass, temperature):
    """Return K from the envelope of `particlization.local_envelope`, and its height over sqrt(K) exp(-K / T)."""
    root = ti.sqrt(2.0 * mass)
    first, second, third = root * mass, 1.875 * root * temperature, 1.875 * temperature * temperature / root
    level, product = random.uniform(stream) * (first + second + third), random.uniform(stream)
    if level > first:
        product *= random.uniform(stream)
    if level > first + second:
        product *= random.uniform(stream)
    half = ti.log(random.uniform(stream))  # times cos^2, it has the gamma distribution of shape 1/2
    kinetic = -temperature * (ti.log(product) + half * ti.cos(random.angle(stream)) ** 2)
    return kinetic, (root + 0.5 * kinetic / root) * (kinetic + mass)


@ti.func
def _at_rest(gamma, u, q):
    """Return the rest frame's components of a vector that is orthogonal to u."""
    return q - u * (u.dot(q) / (gamma * (gamma + 1.0)))


@ti.func
def _before_rescaling(q, gas, density, stretch):
    """Return the current of thermal momenta that is q once they are rescaled: velocities go as L over the energy."""
    speed_squared = 5.0 / (NUCLEON_MASS * gas.beta + 5.0)  # of the baryons that carry it
    energy_ratio = ti.sqrt(1.0 + (stretch.norm_sqr() / 3.0 - 1.0) * speed_squared)
    return rescaling.unstretched(stretch, q) * (energy_ratio / density)


@ti.func
def _tally(flows: ti.template(), event, place, kind, outward, net, energy):
    below = ti.i32(place)
    for side in ti.static(range(2)):
        share = 1.0 - ti.abs(place - (below + side))
        for way in ti.static((OUTWARD, NET)):
            amount = share * (net if ti.static(way == NET) else outward)
            flows[event, below + side, kind, way, NUMBER] += amount
            flows[event, below + side, kind, way, ENERGY] += amount * energy


@ti.kernel
def sample(
    rescaled: ti.template(),
    options: Options,
    elements: Array,
    element_labels: Array,
    element_densities: Array,
    count: ti.i32,
    keys: Array,
    samples: Array,
    gases: Array,
    scales: Array,
    highest: Array,
    families: Array,
    states: Array,
    densities: Array,
    cumulative: Array,
    trial_densities: Array,
    totals: Array,
    flows: Array,
    kept: Array,
    momenta: Array,
    labels: Array,
    counts: Array,
):
    """Survey `samples[event]` collisions, or append their hadrons with the weights `kept[event, slice, 1 + B]`."""
    parallel_on_gpu()
    for i in range(count):
        event, eta = element_labels[i, EVENT], 0.0 if options.boost_invariant else elements[i, POSITION + 3]
        gamma, flow, timelike, spacelike = rest_frame_normal(elements, i)
        u, normal = ti.Vector(flow), ti.Vector(spacelike)
        place = ti.math.clamp(eta + SLICES // 2, 0.0, SLICES - 1.001)
        below = ti.i32(place)
        keep = ti.Vector(
            [ti.math.mix(kept[event, below, k], kept[event, below + 1, k], place - below) for k in range(3)]
        )

        # Each trial offers both p and -p. The first factor bounds the mean of their p.dSigma / E, and the next f / f0.
        bound = ti.max(timelike, 0.5 * (timelike + normal.norm()), 1e-20)
        if options.survey:
            bound = ti.max(ti.abs(timelike), normal.norm(), 1e-20)
        elif options.diffusion != 0.0 or (ti.static(not rescaled) and options.shear + options.bulk != 0.0):
            bound *= 2.0
        bound *= keep.max()

        stream = random.branch(keys[event, 0], keys[event, 1], element_labels[i, CELL_LABEL])
        stream = random.branch(stream.a, stream.b, element_labels[i, TIME_LABEL])
        stream = random.branch(stream.a, stream.b, options.survey)
        trials_left = ti.log(random.uniform(stream))
        if options.survey or trials_left + samples[event] * bound * trial_densities[i] > 0.0:
            e, n = element_densities[i, ENERGY_DENSITY], element_densities[i, BARYON_DENSITY]
            shear, bulk = rest_frame_shear(elements, i), elements[i, BULK]
            q = _at_rest(gamma, u, ti.Vector([element_densities[i, DIFFUSION + k] for k in range(3)]))
            net_baryons = n * timelike + q.dot(normal)
            gas, density, stretch, missed = Gas(), 1.0, ti.Vector.zero(float, 6), ti.Vector.zero(float, 6)
            if ti.static(rescaled):
                on, pressure = ti.Vector([options.bulk, options.shear]), element_densities[i, PRESSURE] + bulk
                gas, density, stretch, missed = rescaled_gas(gases, scales, highest, on, e, n, pressure, shear)
                q = _before_rescaling(q, gas, density, stretch)
            else:
                gas = gas_at(gases, e, n)
            density *= gas.scale
            q *= options.diffusion * gas.diffusion / e
            pi = ti.Vector(shear) * (options.shear * gas.beta**2 / (2.0 * e * (1.0 + gas.pressure)))
            bulk *= options.bulk * gas.bulk / e
            steps = ti.log(gas.beta * HOTTEST) / ti.static(math.log(COOLING))
            envelope = ti.math.clamp(ti.i32(steps), 0, TEMPERATURES - 1)
            temperature, trial_density = HOTTEST * ti.exp(-envelope * ti.static(math.log(COOLING))), 0.0

            for family in range(families.shape[0]):
                alpha, ceiling = _family_bound(gas, families, family)
                baryon, of_family = families[family, BARYON], density * ceiling * densities[envelope, family]
                trial_density += of_family
                trials_left += samples[event] * bound * of_family
                while trials_left > 0.0:
                    trials_left += ti.log(random.uniform(stream))
                    state = _draw_state(stream, families, cumulative, envelope, family)
                    lowest, span = states[state, LOWEST_MASS], states[state, MASS_SPAN]
                    mass = lowest + random.uniform(stream) * span
                    kinetic, height = _draw_kinetic_energy(stream, lowest + span, temperature)
                    height *= ceiling * ti.exp((families[family, LEAST_MASS] - lowest - kinetic) / temperature)

                    energy, sign = mass + kinetic, 1.0 if baryon != 0.0 else -1.0
                    f0 = 1.0 / (ti.exp(ti.min(energy * gas.beta - alpha, 80.0)) + sign)
                    weight = ti.sqrt(energy + mass) * energy * f0 / ti.max(height, 1e-30) / (2.0 * bound)
                    p = ti.sqrt(kinetic * (energy + mass)) * ti.Vector(random.direction(stream))
                    charge, strangeness = families[family, CHARGE], families[family, STRANGENESS]
                    drifting = baryon + gas.diffusion_q * charge + gas.diffusion_s * strangeness
                    even, odd = 0.0, (drifting / energy - gas.diffusion_momentum) * p.dot(q)
                    if ti.static(rescaled):
                        p = ti.Vector(rescaling.stretched(stretch, p[0], p[1], p[2]))
                        energy = ti.sqrt(mass * mass + p.dot(p))
                    else:
                        even = p[0] * (p[0] * pi[0] + p[1] * pi[3] + p[2] * pi[4])
                        even += p[1] * (p[1] * pi[1] + p[2] * pi[5]) + p[2] * p[2] * pi[2]
                        charges = gas.bulk_b * baryon + gas.bulk_q * charge + gas.bulk_s * strangeness
                        even += bulk * (p.dot(p) / (3.0 * energy) - gas.bulk_energy * energy - charges)

                    level, kind = random.uniform(stream), ti.i32(baryon) + 1
                    for side in range(2):
                        way = 1.0 - 2.0 * side
                        correction = (1.0 - sign * f0) * (even + way * odd)
                        flux = weight * (timelike + way * p.dot(normal) / energy)
                        outward = ti.max(flux, 0.0) * (1.0 + ti.math.clamp(correction, -1.0, 1.0))
                        momentum = boost(gamma, u[0], u[1], u[2], energy, way * p[0], way * p[1], way * p[2])
                        if options.survey:
                            along_tau = gamma * energy + way * u.dot(p)
                            in_lab = (along_tau + momentum[2]) * ti.exp(eta) + (along_tau - momentum[2]) * ti.exp(-eta)
                            _tally(flows, event, place, kind, outward, flux * (1.0 + correction), 0.5 * in_lab)
                        else:
                            chance = outward * ti.select(kind == 1, keep[1], keep[2] if kind else keep[0])
                            if 0.0 <= level < chance:
                                at = random.uniform(stream) - 0.5 if options.boost_invariant else eta
                                whose = ti.i32(states[state, STATE_SPECIES]), event, i
                                emit(stream, momenta, labels, counts, momentum, at, mass, whose, samples[event])
                            level -= chance

            if options.survey:
                trial_densities[i], slot = trial_density, element_labels[i, CELL_LABEL] & (totals.shape[1] - 1)
                held = ti.math.clamp(e, LEAST_ENERGY, MOST_ENERGY)
                wrong = rescaling.applied(missed, normal).norm_sqr() + ((gas.scale * held - e) * timelike) ** 2
                totals[event, slot, HADRONS] += density * gas.hadrons * held * timelike
                totals[event, slot, NET_BARYONS] += net_baryons
                totals[event, slot, MISSED] += ti.sqrt(wrong)


@ti.kernel
def count_baryons(labels: Array, count: ti.i32, baryon_numbers: Array, sums: Array):
    """Count each hadron in `sums[event, slot, 1 + B]`."""
    parallel_on_gpu()
    for i in range(count):
        sums[
            labels[i, OF_EVENT], labels[i, STREAM_A] & (sums.shape[1] - 1), 1 + baryon_numbers[labels[i, SPECIES]]
        ] += 1
