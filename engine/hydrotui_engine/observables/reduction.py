"""From the moments of each event to the few per-collision sums that the observables need."""

import numpy as np

from hydrotui_engine.moments import COUNT, PT, PT_EDGES, pt_edge_index
from hydrotui_engine.observables.acceptance import IDENTIFIED, Array, BinnedHadrons
from hydrotui_engine.observables.correlations import Selection, cross_pairs, within
from hydrotui_engine.observables.settings import Analysis

FLOW_HARMONICS = (2, 3, 4)
ALL_PT = (0.0, np.inf)

ETA_EDGES = 0.5 * np.arange(-11.5, 12)
SPECTRUM_EDGES = np.round([*np.arange(0, 2, 0.1), *np.arange(2, 3, 0.25), 3, 3.5, 4], 2)  # GeV
FLOW_EDGES = np.round([*np.arange(0, 2, 0.2), 2, 2.5, 3], 2)  # GeV


def reduce_events(hadrons: BinnedHadrons, analysis: Analysis) -> dict[str, Array]:
    """Named sums: one number for each event, or one for each event and bin of a curve."""
    charged = hadrons.pseudorapidity_weights(-analysis.eta_max, analysis.eta_max)
    sides = [(charged, charged)]
    if analysis.eta_gap is not None:
        backward = hadrons.pseudorapidity_weights(-analysis.eta_max, -analysis.eta_gap / 2)
        forward = hadrons.pseudorapidity_weights(analysis.eta_gap / 2, analysis.eta_max)
        sides = [(backward, forward), (forward, backward)]
    selection = Selection.of(hadrons, charged, analysis.pt, order=4)
    sums = _yields(hadrons, charged, analysis) | _flow(hadrons, sides, analysis) | _fluctuations(selection)
    for name in IDENTIFIED:
        sums |= _identified(hadrons, name, charged, selection, analysis)
    return sums


def _yields(hadrons: BinnedHadrons, charged: Array, analysis: Analysis) -> dict[str, Array]:
    density = hadrons.counts_between(ETA_EDGES) / np.diff(ETA_EDGES)
    return {
        "dnch_deta": hadrons.counts_between(np.array([-0.5, 0.5]))[:, 0],
        "dnch_deta(eta)": density,
        "spectrum(pt)": _spectrum(hadrons.coincident_sums(charged)) / (2 * analysis.eta_max),
    }


def _flow(hadrons: BinnedHadrons, sides: list[tuple[Array, Array]], analysis: Analysis) -> dict[str, Array]:
    """Pairs of one hadron from each side. Without an eta gap both sides are the whole acceptance."""
    sums: dict[str, Array] = {}
    for side, other_side in sides:
        own, shared = hadrons.coincident_sums(side), hadrons.coincident_sums(side, other_side)
        reference = within(hadrons.coincident_sums(other_side), analysis.pt)
        differential = _differential_sums(own, reference, shared, analysis)
        integrated = within(own, analysis.pt), reference, within(shared, analysis.pt)
        for n in (0, *FLOW_HARMONICS):
            for name, terms in ((f"flow{n}", integrated), (f"flow{n}(pt)", differential)):
                sums[name] = sums.get(name, 0) + cross_pairs(*terms, n)
    return sums


def _fluctuations(charged: Selection) -> dict[str, Array]:
    pairs, quadruplets = charged.pairs(), charged.quadruplets()
    # Each event's own averages. One with too few hadrons has none.
    averages = {
        "[pt]": (charged.pairs_pt(), pairs),  # weighed as in [pt pt], or their small difference would be biased
        "[pt pt]": (charged.pairs_pt_pt(), pairs),
        "[v2^2]": (charged.pairs(2), pairs),
        "[v2^4]": (charged.quadruplets(2), quadruplets),
        "[v2^2 pt]": (charged.triplets_flow_pt(2), charged.triplets() * (quadruplets > 0)),
    }
    sums = {"count": charged.count, "pt": charged.pt, "pairs": pairs, "pairs_v2": charged.pairs(2)}
    return sums | {name: total / np.where(tuples > 0, tuples, np.nan) for name, (total, tuples) in averages.items()}


def _identified(
    hadrons: BinnedHadrons, name: str, charged: Array, reference: Selection, analysis: Analysis
) -> dict[str, Array]:
    weights = hadrons.species_weights(name, analysis.rapidity, analysis.rapidity_window)
    own = hadrons.coincident_sums(weights)
    everything = within(own, ALL_PT)
    cut = Selection((within(own, analysis.pt), within(hadrons.coincident_sums(weights, weights), analysis.pt)))
    shared = hadrons.coincident_sums(weights, charged)
    differential = _differential_sums(own, reference.powers[0], shared, analysis)
    return {
        f"{name}.count": everything[:, COUNT],
        f"{name}.pt": everything[:, PT],
        f"{name}.spectrum(pt)": _spectrum(own),
        **{f"{name}.flow{n}": cut.pairs(n) for n in (0, *FLOW_HARMONICS)},
        **{f"{name}.flow{n}(pt)": cross_pairs(*differential, n) for n in (0, 2)},
    }


def _differential_sums(own: Array, reference: Array, shared: Array, analysis: Analysis) -> tuple[Array, Array, Array]:
    """The terms of `cross_pairs` for each bin of `FLOW_EDGES` against the reference hadrons."""
    bins = np.arange(len(PT_EDGES) - 1)
    in_reference = (bins >= pt_edge_index(analysis.pt[0])) & (bins < pt_edge_index(analysis.pt[1]))
    return _FLOW_BINS @ own, reference[:, None], (_FLOW_BINS * in_reference) @ shared


def _spectrum(sums: Array) -> Array:
    density: Array = (_SPECTRUM_BINS @ sums[..., COUNT, None])[..., 0] / np.diff(SPECTRUM_EDGES)
    return density


def _merging(edges: Array) -> Array:
    """The matrix that adds the stored pT bins into those between `edges`."""
    lower = PT_EDGES[:-1] + 1e-9
    return np.where((lower > edges[:-1, None]) & (lower < edges[1:, None]), 1.0, 0.0)


_FLOW_BINS, _SPECTRUM_BINS = _merging(FLOW_EDGES), _merging(SPECTRUM_EDGES)
