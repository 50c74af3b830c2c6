"""At each transverse point, a fireball and two fragments share the energy and momentum of the participants.

All matter is at rest in Milne coordinates, so a column holds E +- Pz = integral of tau e exp(+-eta_s) d(eta_s).
"""

import math
from typing import Any

import taichi as ti

from hydrotui_engine.kernels.lanes import Array, Template, parallel_on_gpu
from hydrotui_engine.stages.initial.kernels.collisions import BOTTOM, LEFT, STRIPS, Flat, Table
from hydrotui_engine.stages.initial.kernels.thickness import generalised_mean
from hydrotui_engine.stages.initial.trento import THICKNESS_CUT

# Columns of the table of planes. FRAGMENT and BARYONS are the projectile's, and the target's follow each.
ETA, FORWARD, BACKWARD, FRAGMENT, BARYONS = 0, 1, 2, 3, 5

EMPTY = 1e-9  # 1/fm^2: a point with fewer participants is left as vacuum
MAX_FIREBALL_SHARE = 0.9  # of E + Pz and of E - Pz at a point
_BISECTIONS = 12
_NEWTON_STEPS, _RAPIDITY_TOLERANCE, _MAX_TILT = 40, 5e-6, 25.0

Model: Any = ti.types.struct(
    p=float,
    q=float,
    norm=float,  # GeV
    energy=float,  # GeV, of one participant
    beam_velocity=float,
    beam_slowness=float,  # 1 - beam_velocity, which single precision would lose
    max_rapidity=float,  # of a point's centre of mass
    max_fragment_rapidity=float,  # of its two fragments together
    eta_max=float,
    eta_step=float,
    width=float,  # in eta_s
    flatness=float,
    shift=float,
)


@ti.kernel
def sum_thicknesses(
    count: int, first: int, step: float, width: float, deposits: Flat, strips: Flat, events: Table, thicknesses: Array
):
    """Add the weighted Gaussians of each nucleus's participants to `thicknesses[first + candidate, side, y, x]`."""
    cut, scale = THICKNESS_CUT * width, 0.5 / (width * width)
    parallel_on_gpu()
    for candidate, side, row in ti.ndrange(count, 2, thicknesses.shape[2]):
        edges = (2 * candidate + side) * (STRIPS + 1)
        for i in range(strips[edges], strips[edges + STRIPS]):
            x, dy = (
                deposits[3 * i] - events[candidate, LEFT],
                deposits[3 * i + 1] - events[candidate, BOTTOM] - row * step,
            )
            if ti.abs(dy) < cut:
                chord = ti.sqrt(cut * cut - dy * dy)
                last = ti.min(ti.floor((x + chord) / step, ti.i32), thicknesses.shape[3] - 1)
                for column in range(ti.max(ti.ceil((x - chord) / step, ti.i32), 0), last + 1):
                    gaussian = scale / math.pi * ti.exp(-scale * ((column * step - x) ** 2 + dy * dy))
                    thicknesses[first + candidate, side, row, column] += deposits[3 * i + 2] * gaussian


@ti.func
def _taper(distance, reach):
    return ti.max(1.0 - (distance / reach) ** 4, 0.0) ** 4


@ti.func
def _fireball_momenta(values: Template, planes: Template, event, row, column, centre, reach, eta_step):
    """Return E + Pz and E - Pz of the column in `values`, tapered to end at `reach` from its centre."""
    plus, minus = 0.0, 0.0
    for k in range(planes.shape[0]):
        energy = eta_step * values[event, k, row, column] * _taper(planes[k, ETA] - centre, reach)
        plus, minus = plus + energy * planes[k, FORWARD], minus + energy * planes[k, BACKWARD]
    return plus, minus


@ti.func
def _fireball(values: Template, planes: Template, event, row, column, height, centre, plus, minus, model):
    """Put the fireball's tau e in the column, and return what it leaves of E + Pz and E - Pz.

    A fireball that would take more than its share, or leave the fragments too fast, keeps its height and ends sooner.
    """
    for k in range(planes.shape[0]):
        exponent = 0.5 * ((planes[k, ETA] - centre) / model.width) ** 2
        values[event, k, row, column] = height * ti.exp(-((exponent + 1e-30) ** model.flatness))
    most_lopsided = ti.exp(2.0 * model.max_fragment_rapidity)
    too_far = model.eta_max - ti.abs(centre)
    reach, trial, taken_plus, taken_minus = 0.0, too_far, 0.0, 0.0
    for _ in range(_BISECTIONS):
        forward, backward = _fireball_momenta(values, planes, event, row, column, centre, trial, model.eta_step)
        is_modest = forward <= MAX_FIREBALL_SHARE * plus and backward <= MAX_FIREBALL_SHARE * minus
        left = plus - forward, minus - backward
        if is_modest and ti.max(*left) <= most_lopsided * ti.min(*left):
            reach, taken_plus, taken_minus = trial, forward, backward
        else:
            too_far = trial
        if reach == too_far:
            break
        trial = 0.5 * (reach + too_far)
    for k in range(planes.shape[0]):
        values[event, k, row, column] *= _taper(planes[k, ETA] - centre, reach) if reach > 0.0 else 0.0
    return plus - taken_plus, minus - taken_minus


@ti.func
def _tilted(planes: Template, k, shape: Template, projectile, target, tilt, rapidity):
    """Return the two nuclei's FRAGMENT or BARYONS in these amounts, times exp(tilt eta_s)."""
    both = projectile * planes[k, shape] + target * planes[k, shape + 1]
    return both * ti.exp(tilt * (planes[k, ETA] - rapidity))


@ti.func
def _fragment_tilt(planes: Template, plus, minus, rapidity):
    """Return the tilt at which the fragments have this rapidity, and their sum of cosh(eta_s) over the planes."""
    tilt, trial, low, high, energy = 0.0, 0.0, -_MAX_TILT, _MAX_TILT, 0.0
    for _ in range(_NEWTON_STEPS):
        tilt = trial
        forward, backward, forward_eta, backward_eta = 0.0, 0.0, 0.0, 0.0
        for k in range(planes.shape[0]):
            value = _tilted(planes, k, FRAGMENT, plus, minus, tilt, rapidity)
            ahead, behind = value * planes[k, FORWARD], value * planes[k, BACKWARD]
            forward, forward_eta = forward + ahead, forward_eta + ahead * planes[k, ETA]
            backward, backward_eta = backward + behind, backward_eta + behind * planes[k, ETA]
        energy, excess = 0.5 * (forward + backward), 0.5 * ti.log(forward / backward) - rapidity
        if ti.abs(excess) < _RAPIDITY_TOLERANCE:
            break
        low, high = ti.select(excess < 0.0, tilt, low), ti.select(excess < 0.0, high, tilt)
        slope = 0.5 * (forward_eta / forward - backward_eta / backward)
        trial = tilt - ti.math.clamp(excess / ti.max(slope, 1e-6), -1.0, 1.0)
        if not low < trial < high:
            trial = 0.5 * (low + high)
    return tilt, energy


@ti.kernel
def deposit(
    with_baryons: Template,
    thicknesses: Array,
    per_weight: Array,
    planes: Array,
    values: Array,
    baryons: Array,
    totals: Array,
    model: Model,
):
    """Fill `values[event, plane, y, x]` with tau e over the norm, and `baryons` with tau n.

    `per_weight[event, side]` makes a weighted thickness integrate to the number of its participants.
    `totals[event, y, x]` gets each column's E + Pz and E - Pz [GeV/fm^2], in the frame of the nucleon pair.
    """
    parallel_on_gpu()
    for event, row, column in ti.ndrange(values.shape[0], values.shape[2], values.shape[3]):
        weighted_a, weighted_b = thicknesses[event, 0, row, column], thicknesses[event, 1, row, column]
        t_a, t_b = weighted_a * per_weight[event, 0], weighted_b * per_weight[event, 1]
        participants = t_a + t_b
        if participants > EMPTY:  # from here on, all is for one participant
            a, b = t_a / participants, t_b / participants
            ratio = (2.0 * a * model.beam_velocity + model.beam_slowness) / (
                2.0 * b * model.beam_velocity + model.beam_slowness
            )
            centre = ti.math.clamp(0.5 * ti.log(ratio), -model.max_rapidity, model.max_rapidity)
            plus = 2.0 * model.energy / (1.0 + ti.exp(-2.0 * centre))
            minus = 2.0 * model.energy / (1.0 + ti.exp(2.0 * centre))

            reduced = ti.sqrt(weighted_a * weighted_b)
            if model.p != 0.0:
                reduced = generalised_mean(weighted_a, weighted_b, model.p)
            height = model.norm * reduced**model.q / participants if reduced > 0.0 else 0.0
            left_plus, left_minus = _fireball(
                values, planes, event, row, column, height, model.shift * centre, plus, minus, model
            )

            rapidity = 0.5 * ti.log(left_plus / left_minus)
            tilt, energy = _fragment_tilt(planes, left_plus, left_minus, rapidity)
            scale = 0.5 * (left_plus + left_minus) / (energy * model.eta_step)
            forward, backward = 0.0, 0.0
            for k in range(planes.shape[0]):
                fragments = scale * _tilted(planes, k, FRAGMENT, left_plus, left_minus, tilt, rapidity)
                tau_e = participants * (values[event, k, row, column] + fragments)
                values[event, k, row, column] = tau_e / model.norm
                forward, backward = forward + tau_e * planes[k, FORWARD], backward + tau_e * planes[k, BACKWARD]
            totals[event, row, column, 0] = forward * model.eta_step
            totals[event, row, column, 1] = backward * model.eta_step

            if ti.static(with_baryons):
                # They lean as fragments with no fireball would, so they stop less where they meet less.
                lean, number = _fragment_tilt(planes, plus, minus, centre)[0], 0.0
                for k in range(planes.shape[0]):
                    baryons[event, k, row, column] = _tilted(planes, k, BARYONS, a, b, lean, centre)
                    number += model.eta_step * baryons[event, k, row, column]
                for k in range(planes.shape[0]):
                    baryons[event, k, row, column] *= participants / ti.max(number, 1e-30)
