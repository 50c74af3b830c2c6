"""The figures of a study and of one event. A study's are written as PNG and PDF; the paths are returned."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.events import Event
from hydrotui_engine.observables import Analysis, Ensemble, Summary
from hydrotui_engine.observables.acceptance import IDENTIFIED, SYMBOLS
from hydrotui_engine.observables.registry import figures
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.reporting.panels import MAX_NAMED, draw_curve, draw_curves, draw_numbers, finish_curves
from hydrotui_engine.reporting.plots.catalogue import NothingToDraw, Request, make_chart
from hydrotui_engine.reporting.plots.render import draw_chart
from hydrotui_engine.reporting.style import LINES, colour, drawing, figure_paths, literal
from hydrotui_engine.states.surface import Surface

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

NUMBERS_ACROSS, CURVES_ACROSS = 4, 3
MAX_IN_LEGEND = 12


def save_study_figure(findings: Findings, stem: Path, *, title: str) -> list[Path]:
    """Draw the figure that a run leaves. The `title` stands in for it if no result has a value."""
    names = ["summary", *([] if findings.validated[1:] else ["spectrum(pt)", "v2(pt)", "v3(pt)"])]
    try:
        chart = make_chart(findings, Request(names))
    except NothingToDraw:
        return save_summary_figure({}, stem, title=title)
    return draw_chart(chart, stem)


def save_summary_figure(
    summaries: Mapping[str, Summary],
    stem: Path,
    *,
    title: str = "",
    names: Sequence[str] = tuple(figures()["summary"]),
) -> list[Path]:
    """Draw a panel for each of the observables and curves in `names` that some variant has a value for."""
    numbers = [name for name in names if any(summary.has_value(name) for summary in summaries.values())]
    curves = [name for name in names if any(name in summary.curves for summary in summaries.values())]
    legend_rows = math.ceil(len(summaries) / 3) if len(summaries) <= MAX_IN_LEGEND else 0
    heights = [
        math.ceil(len(numbers) / NUMBERS_ACROSS) * (0.85 + 0.17 * min(len(summaries), MAX_NAMED)),
        math.ceil(len(curves) / CURVES_ACROSS) * 2.0 + (0.2 * legend_rows if curves else 0),
    ]
    with drawing(stem, max(sum(heights), 1) + (0.3 if title else 0), title) as figure:
        if not numbers and not curves:
            figure.text(0.5, 0.4, "No finished events", ha="center")
        else:
            shown = [height for height in heights if height]
            parts = figure.subfigures(len(shown), squeeze=False, height_ratios=shown)[:, 0]
            if numbers:
                _numbers(parts[0], numbers, summaries)
            if curves:
                _curves(parts[-1], curves, summaries)
    return figure_paths(stem)


def save_event_figure(event: Event, analysis: Analysis, stem: Path, *, title: str = "") -> Path:
    """Draw the spectra and dN/deta of one event, and its freeze-out surface if that was kept, as a PNG alone."""
    from matplotlib import rcParams

    ensemble = Ensemble(analysis.model_copy(update={"custom": ()}))
    ensemble.add(event)
    summary = ensemble.summary()
    with drawing(stem, 2.5, title, png_only=True) as figure:
        rcParams["axes.formatter.use_mathtext"] = False  # the first numbers wait for this figure
        spectra, multiplicity, *rest = figure.subplots(1, 2 if event.surface is None else 3)
        if summary.curves:
            for number, name in enumerate(IDENTIFIED):
                draw_curve(spectra, summary, f"{name}.spectrum(pt)", number, f"${SYMBOLS[name]}$")
            finish_curves(spectra, "spectrum(pt)")
            spectra.set_ylabel(r"$dN/dy\,dp_T$ [1/GeV]")
            spectra.legend()
            draw_curves(multiplicity, "dnch_deta(eta)", {"": summary})
        if event.surface is not None:
            _surface(rest[0], event.surface)
    return figure_paths(stem)[0]


def _grid(part: "SubFigure", panels: int, across: int) -> list["Axes"]:
    across = math.ceil(panels / math.ceil(panels / across))
    return [part.add_subplot(math.ceil(panels / across), max(across, 2), place + 1) for place in range(panels)]


def _numbers(part: "SubFigure", names: list[str], summaries: Mapping[str, Summary]) -> None:
    for axes, name in zip(_grid(part, len(names), NUMBERS_ACROSS), names, strict=True):
        draw_numbers(axes, name, summaries)
        if (place := axes.get_subplotspec()) and place.is_first_col():
            axes.tick_params(labelleft=True)
            axes.set_ylabel("variant" if len(summaries) > MAX_NAMED else "")


def _curves(part: "SubFigure", names: list[str], summaries: Mapping[str, Summary]) -> None:
    from matplotlib.lines import Line2D

    for axes, name in zip(_grid(part, len(names), CURVES_ACROSS), names, strict=True):
        draw_curves(axes, name, summaries)
    if len(summaries) <= MAX_IN_LEGEND:
        lines = [Line2D([], [], color=colour(i), ls=LINES[i % len(LINES)]) for i in range(len(summaries))]
        part.legend(lines, list(map(literal, summaries)), loc="outside lower center", ncols=3, handlelength=3)


def _surface(axes: "Axes", surface: Surface) -> None:
    """Draw the slice through the surface's centre in y, at eta_s = 0, coloured by the transverse velocity."""
    axes.set_xlabel("$x$ [fm]")
    axes.set_ylabel(r"$\tau$ [fm]")
    if not len(surface):
        axes.text(0.5, 0.5, "no hot matter", ha="center", transform=axes.transAxes)
        return
    tau, x, y, eta = surface.position.T
    central = np.abs(eta) <= np.abs(eta).min() + 0.16
    offset = np.abs(y - np.median(y[central]))
    shown = central & (offset <= offset[central].min() + 0.3)
    speed = np.hypot(surface.velocity[shown, 1], surface.velocity[shown, 2]) / surface.velocity[shown, 0]
    points = axes.scatter(x[shown], tau[shown], c=speed, s=3, lw=0, cmap="viridis", vmin=0, rasterized=True)
    axes.set_ylim(bottom=0)
    has_baryons = surface.baryon_density is not None
    level = f"$e$ = {surface.energy_density:.3g} GeV/fm$^3$" if has_baryons else f"$T$ = {surface.temperature:.4g} GeV"
    axes.set_title(f"{level}, $y$ = {np.median(y[central]):.1f} fm", fontsize=8)
    axes.figure.colorbar(points, ax=axes, label="$v_T$")
