"""An accumulator is a named set of sums over an event's hadrons, by species, stored beside its `moments`.

A record holds the names of its species and columns, so that more can be added with no change of format.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from hydrotui_engine import moments
from hydrotui_engine.errors import InputError

_HADRONS = {
    "pi+": 211, "pi-": -211, "pi0": 111, "K+": 321, "K-": -321, "K0": 311, "K0bar": -311,
    "p": 2212, "pbar": -2212, "n": 2112, "nbar": -2112, "Lambda": 3122, "Lambdabar": -3122,
    "Sigma+": 3222, "Sigmabar-": -3222, "Sigma-": 3112, "Sigmabar+": -3112,
    "Xi0": 3322, "Xibar0": -3322, "Xi-": 3312, "Xibar+": -3312, "Omega-": 3334, "Omegabar+": -3334,
}  # fmt: skip


@dataclass(frozen=True)
class Accumulator:
    """An accumulator keeps the first `columns` sums of the moments, by species, rapidity bin and perhaps pT bin."""

    species: dict[str, int]  # PDG codes, by name
    pt_bins: int
    columns: int
    always: bool = False  # or only when `output.sums` names it


ACCUMULATORS = {
    "yields": Accumulator(_HADRONS, 1, moments.PT + 1, always=True),
    "spectra": Accumulator(_HADRONS, moments.PT_BINS, moments.COLUMNS),
}


def known_sums(names: Iterable[str]) -> tuple[str, ...]:
    """Return the names, or raise InputError for one that is no accumulator's."""
    names = (names,) if isinstance(names, str) else tuple(names)
    if unknown := [name for name in names if name not in ACCUMULATORS]:
        raise InputError(f"there are no sums {unknown[0]!r}. Choose from: {', '.join(ACCUMULATORS)}")
    return names
