"""Multiplicities, mean pT and spectra of charged hadrons, pions, kaons and protons."""

from functools import partial

import numpy as np

from hydrotui_engine.moments import COUNT
from hydrotui_engine.observables.acceptance import ALL_PT, IDENTIFIED, SYMBOLS, Array, merging_matrix
from hydrotui_engine.observables.batch import EventSum
from hydrotui_engine.observables.definition import Bins, Observable, Rank, ratio
from hydrotui_engine.observables.estimates import Description

ORDER = 1
ETA_EDGES = 0.5 * np.arange(-11.5, 12)
PT_EDGES = np.round([*np.arange(0, 2, 0.1), *np.arange(2, 3, 0.25), 3, 3.5, 4], 2)  # GeV
MAX_MEAN_PT = 10.0  # GeV
_MERGING = merging_matrix(PT_EDGES)


def _spectrum(sums: Array) -> Array:
    density: Array = (_MERGING @ sums[..., COUNT, None])[..., 0] / np.diff(PT_EDGES)
    return density


def _species_sums(name: str) -> dict[str, EventSum]:
    return {
        f"{name}.count": lambda events: events.selection(name, 1, ALL_PT).count,
        f"{name}.pt": lambda events: events.selection(name, 1, ALL_PT).pt,
        f"{name}.spectrum(pt)": lambda events: _spectrum(events.sums(name)),
    }


SUMS: dict[str, EventSum] = {
    "dnch_deta": lambda events: events.hadrons.counts_between(np.array([-0.5, 0.5]))[:, 0],
    "dnch_deta(eta)": lambda events: events.hadrons.counts_between(ETA_EDGES) / np.diff(ETA_EDGES),
    "count": lambda events: events.selection(events.charged).count,
    "pt": lambda events: events.selection(events.charged).pt,
    "spectrum(pt)": lambda events: _spectrum(events.sums(events.charged)) / (2 * events.analysis.eta_max),
    **{column: function for name in IDENTIFIED for column, function in _species_sums(name).items()},
}


def species_yields(name: str, symbol: str, rank: Rank = "main", figures: tuple[str, ...] = ()) -> list[Observable]:
    """Declare dN/dy and the mean pT of a species, from its sums NAME.count and NAME.pt."""
    declare = partial(Observable, group="identified", species=name, pt_cut=False, rank=rank, figures=figures)
    meaning = f"of {name} at analysis.rapidity, no pT cut"
    return [
        declare(
            f"{name}.dndy",
            Description(f"dN/dy {meaning}", "", rf"$dN_{{{symbol}}}/dy$"),
            (f"{name}.count",),
            quantity="dndy",
        ),
        declare(
            f"{name}.mean_pt",
            Description(f"mean pT {meaning}", "GeV", rf"$\langle p_T\rangle_{{{symbol}}}$"),
            (f"{name}.pt", f"{name}.count"),
            ratio,
            quantity="mean_pt",
            maximum=MAX_MEAN_PT,
        ),
    ]


_charged = partial(Observable, group="charged", figures=("summary",))
_multiplicity = partial(_charged, quantity="dnch_deta", eta_cut=False, pt_cut=False)

OBSERVABLES = (
    _multiplicity(
        "dnch_deta",
        Description("charged hadrons in |eta| < 0.5, no pT cut", "", r"$dN_\mathrm{ch}/d\eta$"),
        ("dnch_deta",),
        rank="headline",
    ),
    _charged(
        "mean_pt",
        Description("mean pT of charged hadrons within the cuts", "GeV", r"$\langle p_T\rangle$"),
        ("pt", "count"),
        ratio,
        rank="headline",
        quantity="mean_pt",
        maximum=MAX_MEAN_PT,
    ),
    *(each for name in IDENTIFIED for each in species_yields(name, SYMBOLS[name], figures=("identified",))),
    _multiplicity(
        "dnch_deta(eta)",
        Description("charged hadrons against pseudorapidity, no pT cut", "", r"$dN_\mathrm{ch}/d\eta$"),
        ("dnch_deta(eta)",),
        bins=Bins("eta", ETA_EDGES),
    ),
    _charged(
        "spectrum(pt)",
        Description("dN/(deta dpT) of charged hadrons in |eta| < eta_max", "1/GeV", r"$dN_\mathrm{ch}/d\eta\,dp_T$"),
        ("spectrum(pt)",),
        bins=Bins("pt", PT_EDGES),
        quantity="spectrum",
    ),
    *(
        Observable(
            f"{name}.spectrum(pt)",
            Description(f"dN/(dy dpT) of {name} at analysis.rapidity", "1/GeV", rf"$dN_{{{SYMBOLS[name]}}}/dy\,dp_T$"),
            (f"{name}.spectrum(pt)",),
            bins=Bins("pt", PT_EDGES),
            group="identified",
            species=name,
            figures=("identified",),
            quantity="spectrum",
        )
        for name in IDENTIFIED
    ),
)
