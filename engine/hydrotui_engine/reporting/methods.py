"""The report's account of how its numbers were made. It says only what the study's settings called for."""

from typing import Any

from hydrotui_engine.observables import Analysis
from hydrotui_engine.reporting.findings import Findings

# A sentence applies to the variants that have all of these values.
_PHYSICS: tuple[tuple[dict[str, Any], str], ...] = (
    (
        {"initial.model": "trento"},
        "Initial states follow the TRENTo model. Centrality classes are percentiles of its multiplicity in a "
        "minimum-bias sample.",
    ),
    ({"initial.model": "file"}, "The initial state is a grid from a file."),
    (
        {"hydro.dimensions": 3},
        "The fluid evolves by Israel-Stewart hydrodynamics in (3+1) dimensions, from a plateau with Gaussian "
        "tails in space-time rapidity.",
    ),
    ({"hydro.dimensions": 2}, "The fluid evolves by boost-invariant Israel-Stewart hydrodynamics."),
    ({"hydro.bulk.maximum": None}, "There is no bulk viscosity."),
    ({"hydro.eos": "hotqcd"}, "The equation of state is HotQCD's of 2014, joined to a hadron resonance gas."),
    (
        {"freezeout.method": "sample"},
        "Hadrons are sampled many times from each freeze-out isotherm by the Cooper-Frye formula.",
    ),
    ({"freezeout.method": "sample", "freezeout.decays": True}, "Resonances then decay."),
    ({"freezeout.method": "sample", "freezeout.decays": False}, "Resonances do not decay."),
    (
        {"freezeout.method": "integrate"},
        "Thermal spectra are Cooper-Frye integrals over the freeze-out isotherm, with no decays.",
    ),
    ({}, "There is no hadronic rescattering and no net baryon density."),
)

_STATISTICS = (
    "Errors are statistical only. They come from a jackknife over hydro events, and include the uncertainty of "
    "the edges of a centrality class. An event's oversamples are pooled before hadrons are correlated, which "
    "dilutes the non-flow from decays, and self-correlations are removed. In v_n{2} an event weighs as its pairs "
    "per collision. delta_pt, rho_v2_pt and c2{4} are taken at fixed multiplicity, about a polynomial fit against "
    "dNch/deta, with equal weights. A v_n{2} or delta_pt whose square is estimated as negative is shown as 0."
)
_PAIRING = (
    "Variants are compared on the events that both have, by a jackknife that leaves the same event out of "
    "both; what their class edges share cancels too. A significance is the Gaussian equivalent of Student's t, "
    "for that one observable alone: among twenty differences that are truly zero, expect one above 2 sigma."
)


def methods(findings: Findings) -> list[str]:
    """Paragraphs of plain text."""
    variants, analysis = list(findings.settings.values()), findings.analysis
    sentences = []
    for wanted, sentence in _PHYSICS:
        applies = [all(settings.get(key) == value for key, value in wanted.items()) for settings in variants]
        if any(applies):
            sentences.append(sentence if all(applies) else f"{sentence[:-1]} (in some variants).")
    return [" ".join(sentences), _cuts(analysis), _STATISTICS, *[_PAIRING] * (len(variants) > 1)]


def _cuts(analysis: Analysis) -> str:
    gap = "no eta gap" if analysis.eta_gap is None else f"a gap of {analysis.eta_gap:g} in eta"
    window = "1 (a point, for thermal integrals)" if analysis.rapidity_window is None else analysis.rapidity_window
    return (
        f"Charged hadrons are taken within |eta| < {analysis.eta_max:g} and {analysis.pt[0]:g} < pT < "
        f"{analysis.pt[1]:g} GeV; their v_n{{2}} has {gap}. Identified species are taken at y = "
        f"{analysis.rapidity:g}, in a window of width {window}, as the mean of particle and antiparticle."
    )
