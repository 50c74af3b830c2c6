"""The table and the figure that set our hydro beside MUSIC."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hydrotui_engine.observables import Ensemble, compare
from hydrotui_engine.observables.estimates import defined
from hydrotui_engine.reporting.style import LINES, colour, drawing, figure_paths
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.studies.handover import Number

OURS, THEIRS, RATIO = "hydrotui", "MUSIC", "ratio"
_SPECIES = {"pi+": r"$\pi^+$", "K+": "$K^+$", "p": "$p$"}
_OBSERVABLES = tuple(f"{species}.{name}" for species in _SPECIES for name in ("dndy", "mean_pt", "v2", "v3"))
_SIZES = (("lifetime", "fm"), ("volume", "fm^3"))
_MAX_PT = 3.0  # GeV, in the figure


def columns(
    ensembles: Mapping[str, Ensemble], sizes: Mapping[str, Sequence[tuple[float, float]]]
) -> dict[str, dict[str, Number]]:
    """`sizes` has each event's lifetime and comoving volume. The ratio is ours over MUSIC's, paired by event."""
    table, means = {}, {code: np.mean(each, axis=0) for code, each in sizes.items()}
    for code, ensemble in ensembles.items():
        summary = ensemble.summary()
        table[code] = {
            name: Number(value=mean, unit=unit) for (name, unit), mean in zip(_SIZES, means[code], strict=True)
        }
        for name in _OBSERVABLES:
            found = summary.observables[name]
            table[code][name] = Number(value=found.value, error=found.error, unit=summary.descriptions[name].unit)
    paired, ratios = compare(ensembles[OURS], ensembles[THEIRS]), means[OURS] / means[THEIRS]
    table[RATIO] = {name: Number(value=defined(ratio)) for (name, _), ratio in zip(_SIZES, ratios, strict=True)}
    table[RATIO] |= {
        name: Number(value=paired[name].ratio.value, error=paired[name].ratio.error) for name in _OBSERVABLES
    }
    return table


def draw(
    stem: Path,
    title: str,
    ensembles: Mapping[str, Ensemble],
    index: int,
    surfaces: Mapping[str, Surface],
    hydro: HydroSettings,
) -> Path:
    """Event `index`'s surface where it crosses y = 0 and eta_s = 0; the spectra of all events, and their ratio."""
    curves = {code: ensemble.summary().curves for code, ensemble in ensembles.items()}
    with drawing(stem, 2.6, title) as figure:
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
            ratio.plot(pt, values[0] / values[1], color=colour(number), ls=LINES[number], label=label)
        cut.set(xlabel="$x$ [fm]", ylabel=r"$\tau$ [fm]", title=f"freeze-out of event {index}, $y = 0$")
        spectra.set(xlabel="$p_T$ [GeV]", ylabel=r"$dN/dy\,dp_T$ [1/GeV]", yscale="log")
        spectra.set_title(f"lines {OURS}, circles {THEIRS}")
        ratio.axhline(1, color="0.6", lw=0.6)
        ratio.set(xlabel="$p_T$ [GeV]", title=f"{OURS} / {THEIRS}")
        for axes in (cut, spectra, ratio):
            axes.title.set_fontsize(9)
            axes.legend()
    return figure_paths(stem)[0]
