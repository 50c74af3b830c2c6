"""This kernel sums the hadrons on the device into each event's moments."""

import taichi as ti

from hydrotui_engine import moments
from hydrotui_engine.kernels.lanes import Array, parallel_on_gpu
from hydrotui_engine.states.hadron_layout import ETA, OF_EVENT, PX, PY, PZ, SPECIES, STREAM_A


@ti.func
def _pt_bin(pt):
    beyond_fine = pt - moments.PT_FINE_STEP * moments.PT_FINE_BINS
    coarse = moments.PT_FINE_BINS + ti.i32(ti.min(beyond_fine / moments.PT_COARSE_STEP, moments.PT_COARSE_BINS))
    return ti.i32(pt / moments.PT_FINE_STEP) if beyond_fine < 0.0 else coarse


@ti.func
def _add_flow(sums: ti.template(), first, mass, px, py, pt):
    sums[first + moments.PT2] += pt * pt
    sums[first + moments.MASS] += mass
    cos, sin = 1.0, 0.0
    for n in ti.static(moments.HARMONICS):
        cos, sin = (cos * px - sin * py) / pt, (sin * px + cos * py) / pt
        sums[first + moments.FLOW + 2 * (n - 1)] += cos
        sums[first + moments.FLOW + 2 * (n - 1) + 1] += sin
        if ti.static(n in moments.PT_WEIGHTED_HARMONICS):
            column = ti.static(moments.PT_FLOW + 2 * moments.PT_WEIGHTED_HARMONICS.index(n))
            sums[first + column] += pt * cos
            sums[first + column + 1] += pt * sin


@ti.kernel
def accumulate(
    momenta: Array,
    labels: Array,
    count: ti.i32,
    masses: Array,
    classes: Array,
    sums: Array,
    copies: ti.i32,
    kinds: ti.i32,
    rapidity_bins: ti.i32,
    pt_bins: ti.template(),
    columns: ti.template(),
):
    """Add to `sums[event, copy, class, rapidity, pT, column]`, which is flat, so that a hadron's bin is found once.

    Hadrons are spread over the copies, so that no sum grows past the digits of single precision. A species
    whose class is negative is not kept. `columns` are all those of the moments, or only the count and pT.
    """
    parallel_on_gpu()
    for i in range(count):
        kind = classes[labels[i, SPECIES]]
        if kind >= 0:
            mass, px, py, pz = masses[labels[i, SPECIES]], momenta[i, PX], momenta[i, PY], momenta[i, PZ]
            pt = ti.sqrt(px * px + py * py) + 1e-12
            rapidity_bin = 0
            if rapidity_bins > 1:
                mt2 = mass * mass + pt * pt
                size = ti.log((ti.sqrt(mt2 + pz * pz) + ti.abs(pz)) / ti.sqrt(mt2))
                rapidity = momenta[i, ETA] + (size if pz > 0.0 else -size)
                rapidity_bin = ti.floor(rapidity / moments.RAPIDITY_STEP + 0.5 * rapidity_bins, ti.i32)
            if 0 <= rapidity_bin < rapidity_bins:
                event, copy = labels[i, OF_EVENT], labels[i, STREAM_A] & (copies - 1)
                place = (((event * copies + copy) * kinds + kind) * rapidity_bins + rapidity_bin) * pt_bins
                if ti.static(pt_bins > 1):
                    place += _pt_bin(pt)
                first = place * columns
                sums[first + moments.COUNT] += 1.0
                sums[first + moments.PT] += pt
                if ti.static(columns == moments.COLUMNS):
                    _add_flow(sums, first, mass, px, py, pt)
