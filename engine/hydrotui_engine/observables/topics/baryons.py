"""Hyperons, antiprotons and net protons. They come from the named "yields", which quadrature and old records lack."""

from functools import partial

from hydrotui_engine.moments import COUNT, PT
from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.batch import EventBatch, EventSum
from hydrotui_engine.observables.definition import Observable, ratio
from hydrotui_engine.observables.estimates import Description
from hydrotui_engine.observables.topics.yields import species_yields

ORDER = 5
_HYPERONS = {"Lambda": r"\Lambda", "Xi-": r"\Xi^-", "Omega-": r"\Omega^-"}


def _total(name: str, alone: bool, column: int, events: EventBatch) -> Array:
    return events.named_sums("yields", name, alone)[:, 0, column]


SUMS: dict[str, EventSum] = {
    "protons": partial(_total, "p", True, COUNT),
    "antiprotons": partial(_total, "pbar", True, COUNT),
    **{f"{name}.count": partial(_total, name, False, COUNT) for name in _HYPERONS},
    **{f"{name}.pt": partial(_total, name, False, PT) for name in _HYPERONS},
}

_identified = partial(Observable, group="identified", rank="detail", pt_cut=False)

OBSERVABLES = (
    _identified(
        "pbar_over_p",
        Description("antiprotons over protons at analysis.rapidity, no pT cut", "", r"$\bar p/p$"),
        ("antiprotons", "protons"),
        ratio,
        species="p",
        quantity="pbar_over_p",
    ),
    _identified(
        "net_p.dndy",
        Description("dN/dy of protons less antiprotons at analysis.rapidity, no pT cut", "", r"$dN_{p-\bar p}/dy$"),
        ("protons", "antiprotons"),
        lambda mean, protons, antiprotons: mean(protons - antiprotons),
        species="net_p",
        quantity="dndy",
    ),
    *(each for name, symbol in _HYPERONS.items() for each in species_yields(name, symbol, rank="detail")),
)
