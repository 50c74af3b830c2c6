"""Anisotropic flow from two-particle cumulants: v_n{2}, integrated and against pT."""

from functools import partial

import numpy as np

from hydrotui_engine.moments import PT_BINS, pt_edge_index
from hydrotui_engine.observables.acceptance import IDENTIFIED, SYMBOLS, Array, merging_matrix
from hydrotui_engine.observables.batch import Cut, EventBatch, EventSum, once_per_batch
from hydrotui_engine.observables.correlations import cross_pairs, within
from hydrotui_engine.observables.definition import Bins, Observable, ratio
from hydrotui_engine.observables.estimates import Description
from hydrotui_engine.observables.resampling import Mean

ORDER = 2
FLOW_HARMONICS = (2, 3, 4)
PT_EDGES = np.round([*np.arange(0, 2, 0.2), 2, 2.5, 3], 2)  # GeV
_MERGING = merging_matrix(PT_EDGES)


@once_per_batch
def _pair_terms(events: EventBatch, cut: Cut, reference: Cut, differential: bool) -> tuple[Array, Array, Array]:
    """Return the terms of `cross_pairs`. If `differential`, the hadrons of `cut` are binned in `PT_EDGES`."""
    pt = events.analysis.pt
    own, others, shared = events.sums(cut), within(events.sums(reference), pt), events.sums(cut, reference)
    if not differential:
        return within(own, pt), others, within(shared, pt)
    bins = np.arange(PT_BINS)
    in_reference = (bins >= pt_edge_index(pt[0])) & (bins < pt_edge_index(pt[1]))
    return _MERGING @ own, others[:, None], (_MERGING * in_reference) @ shared


def _charged_pairs(n: int, differential: bool, events: EventBatch) -> Array:
    """Sum cos n(phi_i - phi_j) over pairs with one hadron on each side of the eta gap, if there is one."""
    edge, gap = events.analysis.eta_max, events.analysis.eta_gap
    if gap is None:
        return cross_pairs(*_pair_terms(events, events.charged, events.charged, differential), n)
    sides = (-edge, -gap / 2), (gap / 2, edge)
    backward, forward = (cross_pairs(*_pair_terms(events, *order, differential), n) for order in (sides, sides[::-1]))
    return backward + forward


def _species_against_charged(name: str, n: int, events: EventBatch) -> Array:
    return cross_pairs(*_pair_terms(events, name, events.charged, True), n)


def _pairs_within(name: str | None, n: int, events: EventBatch) -> Array:
    return events.selection(name or events.charged).pairs(n)


# With n = 0, a sum counts the pairs.
SUMS: dict[str, EventSum] = {
    **{f"flow{n}": partial(_charged_pairs, n, False) for n in (0, *FLOW_HARMONICS)},
    **{f"flow{n}(pt)": partial(_charged_pairs, n, True) for n in (0, *FLOW_HARMONICS)},
    **{f"no_gap.flow{n}": partial(_pairs_within, None, n) for n in (0, 2)},
    **{f"{name}.flow{n}": partial(_pairs_within, name, n) for name in IDENTIFIED for n in (0, *FLOW_HARMONICS)},
    **{f"{name}.flow{n}(pt)": partial(_species_against_charged, name, n) for name in IDENTIFIED for n in (0, 2)},
}


def _differential_flow(mean: Mean, flow: Array, pairs: Array, reference_flow: Array, reference_pairs: Array) -> Array:
    """Return v_n{2}(pT) = d_n{2} / sqrt(c_n{2}). It is 0 where symmetry leaves only rounding error in c_n{2}."""
    cumulant = ratio(mean, reference_flow, reference_pairs)
    return np.asarray(ratio(mean, flow, pairs) / np.sqrt(np.where(np.abs(cumulant) < 1e-14, np.inf, cumulant)))


_integrated = partial(Observable, formula=ratio, root=2, maximum=1.0)
_differential = partial(Observable, formula=_differential_flow, bins=Bins("pt", PT_EDGES), maximum=1.0)

OBSERVABLES = (
    *(
        _integrated(
            f"v{n}",
            Description(f"v{n}{{2}} of charged hadrons within the cuts", "", rf"$v_{n}\{{2\}}$"),
            (f"flow{n}", "flow0"),
            group="charged",
            rank="headline" if n < 4 else "main",
            figures=("summary",),
            quantity=f"v{n}",
        )
        for n in FLOW_HARMONICS
    ),
    *(
        _integrated(
            f"{name}.v{n}",
            Description(
                f"v{n}{{2}} from pairs of {name} at analysis.rapidity, within analysis.pt",
                "",
                rf"$v_{n}^{{{SYMBOLS[name]}}}\{{2\}}$",
            ),
            (f"{name}.flow{n}", f"{name}.flow0"),
            group="identified",
            species=name,
            rank="detail",
            figures=("identified",) if n < 4 else (),
            quantity=f"v{n}",
        )
        for name in IDENTIFIED
        for n in FLOW_HARMONICS
    ),
    *(
        _differential(
            f"v{n}(pt)",
            Description(f"v{n}{{2}} of charged hadrons against all within the cuts", "", rf"$v_{n}\{{2\}}(p_T)$"),
            (f"flow{n}(pt)", "flow0(pt)", f"flow{n}", "flow0"),
            group="charged",
            figures=("summary", "flow") if n == 2 else ("flow",),
            quantity=f"v{n}",
        )
        for n in FLOW_HARMONICS
    ),
    *(
        _differential(
            f"{name}.v2(pt)",
            Description(
                f"v2{{2}} of {name} against charged hadrons within the cuts, no eta gap",
                "",
                rf"$v_2^{{{SYMBOLS[name]}}}\{{2\}}(p_T)$",
            ),
            (f"{name}.flow2(pt)", f"{name}.flow0(pt)", "no_gap.flow2", "no_gap.flow0"),
            group="identified",
            species=name,
            figures=("identified",),
            quantity="v2",
        )
        for name in IDENTIFIED
    ),
)
