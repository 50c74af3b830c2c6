"""Make the table and the figure that set our hydro beside MUSIC."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

import hydrotui_engine as ht
from hydrotui_engine.reporting.style import colour, drawing
from hydrotui_engine.studies.handover import Case, Number

OURS, THEIRS, RATIO = "hydrotui", "MUSIC", "ratio"
_SPECIES = {"pi+": r"$\pi^+$", "K+": "$K^+$", "p": "$p$"}
_OBSERVABLES = tuple(f"{species}.{name}" for species in _SPECIES for name in ("dndy", "mean_pt", "v2", "v3"))
_SIZES = (("lifetime", "fm"), ("volume", "fm^3"))
_LINES = ("-", "--", "-.")
_MAX_PT = 3.0  # GeV, in the figure


def columns(
    case: Case, events: Mapping[str, Sequence[ht.Event]], sizes: Mapping[str, Sequence[tuple[float, float]]]
) -> dict[str, dict[str, Number]]:
    """Return each code's numbers, and ours over MUSIC's, paired by event. `sizes` are lifetimes and volumes."""
    table, means = {}, {code: np.mean(each, axis=0) for code, each in sizes.items()}
    for code in events:
        summary = ht.measure(events[code], case.analysis)
        table[code] = {
            name: Number(value=mean, unit=unit) for (name, unit), mean in zip(_SIZES, means[code], strict=True)
        }
        for name in _OBSERVABLES:
            found = summary.observables[name]
            table[code][name] = Number(value=found.value, error=found.error, unit=summary.descriptions[name].unit)
    paired, ratios = ht.compare(events[OURS], events[THEIRS], case.analysis), means[OURS] / means[THEIRS]
    table[RATIO] = {name: Number(value=ratio) for (name, _), ratio in zip(_SIZES, ratios, strict=True)}
    table[RATIO] |= {
        name: Number(value=paired[name].ratio.value, error=paired[name].ratio.error) for name in _OBSERVABLES
    }
    return table


def draw(
    stem: Path, case: Case, events: Mapping[str, Sequence[ht.Event]], index: int, surfaces: Mapping[str, ht.Surface]
) -> Path:
    """Draw event `index`'s surface where it crosses y = 0 and eta_s = 0, and all events' spectra with their ratio."""
    hydro, curves = case.physics.hydro, {code: ht.measure(each, case.analysis).curves for code, each in events.items()}
    with drawing(stem, 2.6, case.name) as figure:
        cut, spectra, ratio = figure.subplots(1, 3)
        for number, (code, surface) in enumerate(surfaces.items()):
            tau, x, y, eta = surface.position.T
            near = (y >= 0) & (y < hydro.step) & (np.abs(eta) < hydro.eta_step)
            cut.plot(x[near], tau[near], ".", color=("0.7", "black")[number], ms=(5, 0.7)[number], label=code)
        for number, (species, label) in enumerate(_SPECIES.items()):
            ours, theirs = (curves[code][f"{species}.spectrum(pt)"] for code in (OURS, THEIRS))
            pt = (np.array(ours.edges[1:]) + ours.edges[:-1]) / 2
            values = np.array([ours.values, theirs.values], dtype=float)
            shown = (pt < _MAX_PT) & (values > 0).all(axis=0)
            pt, values = pt[shown], values[:, shown]
            spectra.plot(pt, values[0], color=colour(number), label=label)
            spectra.plot(pt, values[1], "o", color=colour(number), mfc="none", ms=2.5, mew=0.5)
            ratio.plot(pt, values[0] / values[1], color=colour(number), ls=_LINES[number], label=label)
        cut.set(xlabel="$x$ [fm]", ylabel=r"$\tau$ [fm]", title=f"freeze-out of event {index}, $y = 0$")
        spectra.set(xlabel="$p_T$ [GeV]", ylabel=r"$dN/dy\,dp_T$ [1/GeV]", yscale="log")
        spectra.set_title(f"lines {OURS}, circles {THEIRS}")
        ratio.axhline(1, color="0.6", lw=0.6)
        ratio.set(xlabel="$p_T$ [GeV]", title=f"{OURS} / {THEIRS}")
        for axes in (cut, spectra, ratio):
            axes.title.set_fontsize(9)
            axes.legend()
    return stem.with_suffix(".png")
