"""These functions draw the nucleons of one nucleus, in its own frame."""

import taichi as ti

from hydrotui_engine.kernels.lanes import Template
from hydrotui_engine.kernels.random import angle, direction, uniform, word
from hydrotui_engine.stages.initial.nuclei import QUANTILE_BINS

# A row of `kinds` is (kind, mass number, configurations, start in `tables`). A row of `shapes` is
# (hard core, diffuseness, longest axis, and the three coefficients of R as a polynomial in cos^2 theta).
SPHERICAL, DEFORMED, DEUTERON, CONFIGURATIONS = range(4)

_PLACEMENT_TRIES = 1000  # then a nucleon stays too close to another, as in the trento program


@ti.func
def _radius(tables: Template, start, below, above):
    """Return the radius that has these shares of the nucleons below and above it."""
    inner = ti.sqrt(below)
    place = QUANTILE_BINS * inner / (inner + ti.sqrt(above))
    i = ti.min(int(place), QUANTILE_BINS - 1)
    return tables[start + i] + (place - i) * (tables[start + i + 1] - tables[start + i])


@ti.func
def _deformed_cosine(stream: Template, shapes: Template, side, r):
    """Return cos(theta) at radius r, by rejection under the density along the longest axis."""
    a = shapes[side, 1]
    envelope = 1.0 + ti.exp((r - shapes[side, 2]) / a)
    cosine, accepted = 0.0, False
    while not accepted:
        cosine = 2.0 * uniform(stream) - 1.0
        square = cosine * cosine
        surface = shapes[side, 3] + square * (shapes[side, 4] + square * shapes[side, 5])
        accepted = uniform(stream) * (1.0 + ti.exp((r - surface) / a)) < envelope
    return cosine


@ti.func
def _is_clear(bodies: Template, first, last, x, y, z, core):
    """Return whether (x, y, z) is a core's length from each of the nucleons first to last - 1."""
    j = last - 1
    while j >= first:
        dx, dy, dz = bodies[3 * j] - x, bodies[3 * j + 1] - y, bodies[3 * j + 2] - z
        if dx * dx + dy * dy + dz * dz < core * core:
            break
        j = j - 1
    return j < first


@ti.func
def _draw_from_density(
    stream: Template, bodies: Template, first, kinds: Template, shapes: Template, tables: Template, side
):
    """Draw from a density. A hard core leaves it as it is: radii rise in order, and only angles are redrawn."""
    kind, mass_number, start, core = kinds[side, 0], kinds[side, 1], kinds[side, 3], shapes[side, 0]
    above, nearby = 1.0, first
    for i in range(first, first + mass_number):
        if core > 0.0:  # the least of the remaining uniform numbers
            above = above * ti.exp(ti.log(uniform(stream)) / (first + mass_number - i))
        else:
            above = uniform(stream)
        r = _radius(tables, start, ti.max(1.0 - above, 0.0), above)
        cosine = 0.0
        if kind == DEFORMED:
            cosine = _deformed_cosine(stream, shapes, side, r)
        if core > 0.0 and r > core:  # pass over the nucleons too far inside to touch this one
            while nearby < i:
                inner = bodies[3 * nearby] ** 2 + bodies[3 * nearby + 1] ** 2 + bodies[3 * nearby + 2] ** 2
                if inner > (r - core) ** 2:
                    break
                nearby += 1
        x, y, z = 0.0, 0.0, 0.0
        for _ in range(_PLACEMENT_TRIES):
            if kind == DEFORMED:
                cosine = 0.0 - cosine
                phi, across = angle(stream), r * ti.sqrt(1.0 - cosine * cosine)
                x, y, z = across * ti.cos(phi), across * ti.sin(phi), r * cosine
            else:
                nx, ny, nz = direction(stream)
                x, y, z = r * nx, r * ny, r * nz
            if core == 0.0:
                break
            if _is_clear(bodies, nearby, i, x, y, z, core):
                break
        if kind == DEUTERON and i > first:
            x, y, z = 0.0 - bodies[3 * first], 0.0 - bodies[3 * first + 1], 0.0 - bodies[3 * first + 2]
        bodies[3 * i], bodies[3 * i + 1], bodies[3 * i + 2] = x, y, z


@ti.func
def random_axes(stream: Template):
    """Return the x and y axes of an isotropic frame."""
    ax, ay, az = direction(stream)
    bx, by, bz, square = 0.0, 0.0, 0.0, 0.0
    while square < 0.01:
        cx, cy, cz = direction(stream)
        bx, by, bz = ay * cz - az * cy, az * cx - ax * cz, ax * cy - ay * cx
        square = bx * bx + by * by + bz * bz
    scale = 1.0 / ti.sqrt(square)
    return ax, ay, az, bx * scale, by * scale, bz * scale


@ti.func
def draw_nucleus(stream: Template, bodies: Template, first, kinds: Template, shapes: Template, tables: Template, side):
    """Write x, y and z of each nucleon to `bodies`, from nucleon `first` on."""
    if kinds[side, 0] == CONFIGURATIONS:
        length = 3 * kinds[side, 1]
        start = kinds[side, 3] + length * ti.i32(word(stream) % ti.u32(kinds[side, 2]))
        for i in range(length):
            bodies[3 * first + i] = tables[start + i]
    else:
        _draw_from_density(stream, bodies, first, kinds, shapes, tables, side)
