"""In each time step the hadrons are sorted into cells, and those that are awake look for their next collision.

All are awake in the first step of a window, and look ahead to its end. Later in it a hadron wakes only if it is new,
or if a collision is due. Its collisions then count from its birth, so one that had to wait catches up.

A pair is found by the hadron at smaller eta_s, unless that one is asleep, and collides if that is the first collision
of both. The finder's PARTNER is 4 times the other's slot, plus 1, plus the periodic image of it that it meets.
"""

from typing import Any

import taichi as ti

from hydrotui_engine.kernels.lanes import Array, Template, parallel_on_gpu
from hydrotui_engine.stages.afterburner.kernels import gas as rows
from hydrotui_engine.stages.afterburner.kernels.cross_sections import NOTHING, reaction_at
from hydrotui_engine.stages.afterburner.kernels.gas import (
    DECAY_TAU,
    EARLIEST,
    FOUND,
    NO_COLLISION,
    ORIGIN,
    PARTNER,
    TAU,
    gas_of,
    hadron_in,
    tables_of,
    time_bits,
)
from hydrotui_engine.stages.afterburner.kernels.kinematics import Hadron, encounter, flown, wrapped
from hydrotui_engine.stages.afterburner.schedule import (
    END,
    FIRST_LINE,
    HORIZON,
    LINE,
    LINES_ETA,
    LINES_Y,
    MAX_CROSS_SECTION,
    MIDDLE,
    REACH,
    SINCE,
)
from hydrotui_engine.states.hadron_layout import MASS, OF_EVENT, PX, PY, SAMPLE, SPECIES

# Columns of `slots`, which holds the hadrons in the order of their cells, at the middle of the step.
SLOT_X, SLOT_Y, SLOT_ETA, SLOT_PZ = range(4)

LISTED = 31  # neighbours at a time

# The period in eta_s, and for a box in x and y [fm]; zero for none.
Periods: Any = ti.types.struct(eta=float, side=float)


@ti.func
def _cell_of(x, y, eta, tau, reach, periods):
    """Return a point's cell along x, y and eta_s, and how many cells a period in eta_s has. A box has one across."""
    per_eta, per_period = tau / reach, 1 << 20
    if periods.eta > 0.0:
        per_period = ti.max(ti.i32(per_eta * periods.eta), 1)
        per_eta = per_period / periods.eta
    across = 0.0 if periods.side > 0.0 else 1.0 / reach
    along_x = ti.i32(ti.math.clamp(x * across + 0.5 * (LINE - 1), 0.0, LINE - 2.0))
    along_eta = ti.floor(eta * per_eta + 0.5 * per_period * (periods.eta > 0.0), ti.i32)
    if periods.eta > 0.0:
        along_eta = ti.math.clamp(along_eta, 0, per_period - 1)
    return along_x, ti.floor(y * across, ti.i32), along_eta, per_period


@ti.func
def _line_of(grids: ti.template(), event, sample, along_y, along_eta):
    """Return the first entry of a line of cells."""
    ny, nz = grids[event, LINES_Y], grids[event, LINES_ETA]
    return (grids[event, FIRST_LINE] + (sample * nz + (along_eta & (nz - 1))) * ny + (along_y & (ny - 1))) * LINE


@ti.func
def hadron_at(gas: ti.template(), slots: ti.template(), slot, i, tau):
    """Return the hadron of a slot and of row i, at the middle of the step."""
    p, s = ti.static(gas.momenta, slots)
    x, y, eta = s[slot, SLOT_X], s[slot, SLOT_Y], s[slot, SLOT_ETA]
    return Hadron(gas.labels[i, SPECIES], p[i, MASS], tau, x, y, eta, p[i, PX], p[i, PY], s[slot, SLOT_PZ])


@ti.func
def image_near(a, b, image, periods, box: ti.template()):
    """Return b, shifted by `image` periods in eta_s, and in a box to its image that is nearest to a."""
    x, y = b.x, b.y
    if ti.static(box):
        x, y = a.x + wrapped(b.x - a.x, periods.side), a.y + wrapped(b.y - a.y, periods.side)
    return Hadron(b.species, b.mass, b.tau, x, y, b.eta + image * periods.eta, b.px, b.py, b.pz)


@ti.func
def _list_neighbours(
    near: ti.template(), skipped, a, event, sample, reach, all_awake, periods, box: ti.template(), grid: ti.template()
):
    """Count the hadrons within reach that a has to look at, and list those that come after the `skipped` ones.

    Each candidate is written, and only a neighbour kept, since a branch here would be mispredicted at most of them.
    """
    grids, cells, slots, row_of_slot = ti.static(grid)
    along_x, along_y, along_eta, per_period = _cell_of(a.x, a.y, a.eta, a.tau, reach, periods)
    total = 0
    for layer in range(along_eta - 1 + all_awake, along_eta + 2):
        image = ti.i32(layer == per_period) - ti.i32(layer < 0 and periods.eta > 0.0)
        eta = a.eta - image * periods.eta
        for y in range(along_y - 1, along_y - 1 + ti.min(grids[event, LINES_Y], 3)):
            line = _line_of(grids, event, sample, y, layer - image * per_period)
            for other in range(cells[line + ti.max(along_x - 1, 0)], cells[line + ti.min(along_x + 2, LINE - 1)]):
                dx, dy = slots[other, SLOT_X] - a.x, slots[other, SLOT_Y] - a.y
                dz, asleep = a.tau * (slots[other, SLOT_ETA] - eta), 1 - (all_awake | row_of_slot[other] & 1)
                if ti.static(box):
                    dx, dy = wrapped(dx, periods.side), wrapped(dy, periods.side)
                near[ti.min(ti.max(total - skipped, 0), LISTED)] = 4 * other + 1 + image
                total += (ti.i32(dz > 0.0) | asleep) & ti.i32(dx * dx + dy * dy + dz * dz < reach * reach)
    return total


@ti.func
def is_first(gas: ti.template(), row_of_slot: ti.template(), i, claims):
    """Tell whether the collision that hadron i found is the earliest of both, and has had this many claims on each."""
    first, time = False, gas.links[i, FOUND] - claims
    if gas.links[i, PARTNER] >= 0 and gas.links[i, EARLIEST] == time:
        first = gas.links[row_of_slot[gas.links[i, PARTNER] >> 2] >> 1, EARLIEST] == time
    return first


@ti.kernel
def sort_into_cells(
    step: ti.i32,
    periods: Periods,
    clock: Array,
    grids: Array,
    cells: Array,
    slots: Array,
    row_of_slot: Array,
    momenta: Array,
    labels: Array,
    places: Array,
    links: Array,
    counts: Array,
):
    """Sort the hadrons that are born by the end of the window, by counting them.

    `cells` then has each cell's first slot, and `row_of_slot` twice the hadron's row, plus 1 if it is new or due.
    """
    gas = ti.static(gas_of(momenta, labels, places, links, counts, None))
    counts[rows.ROWS], counts[rows.SORTED] = ti.min(counts[rows.MADE], labels.shape[0] - 1), 0
    parallel_on_gpu()
    for cell in range(cells.shape[0]):
        cells[cell] = 0
    parallel_on_gpu()
    for i in range(counts[rows.ROWS]):
        event, cell = labels[i, OF_EVENT], rows.FLIES
        if labels[i, SPECIES] < rows.PHOTON and places[i, TAU] < clock[step, event, HORIZON]:
            h = flown(hadron_in(gas, i), clock[step, event, MIDDLE])
            x, y, eta, _ = _cell_of(h.x, h.y, wrapped(h.eta, periods.eta), h.tau, clock[step, event, REACH], periods)
            cell = _line_of(grids, event, labels[i, SAMPLE], y, eta) + x
            cells[cell] += 1
        links[i, PARTNER] = cell
    parallel_on_gpu()
    for line in range(ti.raw_div(cells.shape[0], LINE)):
        in_line = 0
        for x in range(LINE):
            in_line += cells[line * LINE + x]
        if in_line > 0:
            end = ti.atomic_add(counts[rows.SORTED], in_line)
            for x in range(LINE):
                end += cells[line * LINE + x]
                cells[line * LINE + x] = end
    parallel_on_gpu()
    for i in range(counts[rows.ROWS]):
        if links[i, PARTNER] >= 0:
            event = labels[i, OF_EVENT]
            h, due = (
                flown(hadron_in(gas, i), clock[step, event, MIDDLE]),
                links[i, EARLIEST] < time_bits(clock[step, event, END]),
            )
            slot = ti.atomic_sub(cells[links[i, PARTNER]], 1) - 1
            slots[slot, SLOT_X], slots[slot, SLOT_Y], slots[slot, SLOT_PZ] = h.x, h.y, h.pz
            slots[slot, SLOT_ETA], row_of_slot[slot] = wrapped(h.eta, periods.eta), 2 * i + due
            links[i, PARTNER] = rows.FLIES
            if due or clock[step, event, SINCE] > 0.0:
                links[i, EARLIEST] = NO_COLLISION


@ti.kernel
def find_partners(
    box: Template,
    step: ti.i32,
    periods: Periods,
    clock: Array,
    grids: Array,
    cells: Array,
    slots: Array,
    row_of_slot: Array,
    momenta: Array,
    labels: Array,
    places: Array,
    links: Array,
    counts: Array,
    species: Array,
    shapes: Array,
    first_formation: Array,
    formations: Array,
    first_pair: Array,
):
    """Set each hadron's PARTNER: a collision before the end of the step, or if it can have none, its decay."""
    gas = ti.static(gas_of(momenta, labels, places, links, counts, None))
    tables = ti.static(tables_of(species, shapes, None, first_formation, formations, first_pair, None))
    grid = ti.static((grids, cells, slots, row_of_slot))
    parallel_on_gpu()
    for slot in range(counts[rows.SORTED]):
        i, due = row_of_slot[slot] >> 1, row_of_slot[slot] & 1
        event = labels[i, OF_EVENT]
        seen = clock[step, event, SINCE]
        if due or seen > 0.0:
            sample, origin, born = labels[i, SAMPLE], labels[i, ORIGIN], places[i, TAU]
            tau, reach, end = clock[step, event, MIDDLE], clock[step, event, REACH], clock[step, event, END]
            a, latest = hadron_at(gas, slots, slot, i, tau), ti.min(clock[step, event, HORIZON], places[i, DECAY_TAU])
            partner, found = rows.FLIES, NO_COLLISION
            near, listed, total = ti.Vector.zero(ti.i32, LISTED + 1), 0, 1
            while listed < total:
                total = _list_neighbours(near, listed, a, event, sample, reach, ti.i32(seen > 0.0), periods, box, grid)
                timely = 0  # a sixth of the neighbours; a loop with no branch keeps them
                for k in range(ti.min(total - listed, LISTED)):
                    other, image = near[k] >> 2, (near[k] & 3) - 1
                    j, catching_up = row_of_slot[other] >> 1, due | row_of_slot[other] & 1
                    when = encounter(a, image_near(a, hadron_at(gas, slots, other, j, tau), image, periods, box))[0]
                    since = ti.max(born, places[j, TAU], seen * (1 - catching_up))
                    until = ti.min(latest, places[j, DECAY_TAU])
                    near[timely] = near[k]
                    timely += ti.i32(ti.min(when - since, until - when) > 0.0) & ti.i32(labels[j, ORIGIN] != origin)
                for k in range(timely):
                    other, image = near[k] >> 2, (near[k] & 3) - 1
                    j = row_of_slot[other] >> 1
                    b = image_near(a, hadron_at(gas, slots, other, j, tau), image, periods, box)
                    when, area, product = encounter(a, b)
                    if area < MAX_CROSS_SECTION and reaction_at(tables, a, b, product, area) != NOTHING:
                        ti.atomic_min(links[j, EARLIEST], time_bits(when))
                        if time_bits(when) < found:
                            partner, found = near[k], time_bits(when)
                listed += LISTED
            links[i, PARTNER], links[i, FOUND] = partner if found < time_bits(end) else rows.FLIES, found
            ti.atomic_min(links[i, EARLIEST], found)

    parallel_on_gpu()
    for i in range(counts[rows.ROWS]):
        end = clock[step, labels[i, OF_EVENT], END]
        if places[i, DECAY_TAU] < end and links[i, EARLIEST] >= time_bits(end):
            links[i, PARTNER] = rows.DECAYS
        elif links[i, PARTNER] >= 0 and not is_first(gas, row_of_slot, i, 0):
            links[i, PARTNER] = rows.FLIES

    # Each collision claims its hadrons, so that two at the very same time do not both take one. They wait instead.
    parallel_on_gpu()
    for i in range(counts[rows.ROWS]):
        if links[i, PARTNER] >= 0:
            links[i, EARLIEST] -= 1
            links[row_of_slot[links[i, PARTNER] >> 2] >> 1, EARLIEST] -= 1
