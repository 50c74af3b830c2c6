"""The two kinds of panel: one number for each variant, and one curve for each."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hydrotui_engine.observables import Description, Summary
from hydrotui_engine.observables.measured import PublishedData
from hydrotui_engine.observables.registry import CURVES
from hydrotui_engine.reporting.rounding import with_unit
from hydrotui_engine.reporting.style import LINES, MARKERS, colour, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Measured = Mapping[str, Sequence[PublishedData]]  # by variant

MAX_NAMED = 30  # variants whose names fit beside a panel
_VARIABLES = {"eta": r"$\eta$", "pt": r"$p_T$ [GeV]"}


def axis_label(description: Description) -> str:
    unit = literal(description.unit).replace("^2", "\N{SUPERSCRIPT TWO}")
    return with_unit(description.label, unit)


def draw_numbers(axes: "Axes", name: str, summaries: Mapping[str, Summary], measured: Measured) -> None:
    """Draw a row for each variant, with what was measured for its class as a grey band."""
    labels: dict[str, None] = {}
    for row, (variant, summary) in enumerate(summaries.items()):
        for measurement in measured.get(variant, ()):
            if measurement.observable == name:
                point = measurement.points[0]
                span = row - 0.5, row + 0.5
                axes.fill_betweenx(span, point.value - point.minus, point.value + point.plus, color="0.85", lw=0)
                axes.plot([point.value] * 2, span, color="black", lw=0.7, solid_capstyle="butt")
                labels[literal(measurement.label, 20)] = None
        found = summary.observables.get(name)
        if found is not None and found.value is not None:
            marker = MARKERS[row % len(MARKERS)]
            axes.errorbar(found.value, row, xerr=found.error, marker=marker, color=colour(row), capsize=2)
            axes.set_xlabel(axis_label(summary.descriptions[name]))
    if labels:
        axes.set_title("band: " + ", ".join(labels), fontsize=7, loc="right", color="0.3", pad=2)
    if len(summaries) <= MAX_NAMED:
        axes.set_yticks(range(len(summaries)), map(literal, summaries))
    axes.set_ylim(len(summaries) - 0.5, -0.5)
    axes.tick_params(axis="y", left=False, right=False, labelleft=False)
    axes.locator_params(axis="x", nbins=3)
    axes.margins(x=0.15)


def draw_curves(axes: "Axes", name: str, summaries: Mapping[str, Summary], measured: Measured) -> None:
    """Draw a band for each variant, and the measured points: black, or coloured if of some variants only."""
    for number, summary in enumerate(summaries.values()):
        if name in summary.curves:
            draw_curve(axes, summary, name, number)
            axes.set_ylabel(axis_label(summary.descriptions[name]))
    beside: dict[PublishedData, list[int]] = {}
    for number, variant in enumerate(summaries):
        for measurement in measured.get(variant, ()):
            if measurement.observable == name:
                beside.setdefault(measurement, []).append(number)
    handles, labels = [], []
    for number, (table, variants) in enumerate(beside.items()):
        centre, value, minus, plus = np.array(
            [(p.bin.centre, p.value, p.minus, p.plus) for p in table.points if p.bin]
        ).T
        of_all = len(variants) == len(summaries)
        style: dict[str, Any] = {"fmt": MARKERS[number % len(MARKERS)], "mfc": "white", "ms": 3, "lw": 0.6}
        handles.append(
            axes.errorbar(centre, value, [minus, plus], color="black" if of_all else colour(variants[0]), **style)
        )
        whose = "" if of_all else ": " + literal(", ".join(list(summaries)[each] for each in variants), 24)
        labels.append(literal(table.label, 24) + whose)
    if handles:
        axes.legend(handles, labels, fontsize=7, handletextpad=0.1)
    finish_curves(axes, name)


def draw_curve(axes: "Axes", summary: Summary, name: str, number: int, label: str = "") -> None:
    curve = summary.curves[name]
    centres, values, errors = curve.arrays()
    lower = values - errors
    if CURVES[name].quantity == "spectrum":  # a logarithmic axis has no place for zero
        values[values <= 0] = np.nan
        lower = np.maximum(lower, values / 10)
    axes.plot(centres, values, color=colour(number), linestyle=LINES[number % len(LINES)], label=label)
    axes.fill_between(centres, lower, values + errors, color=colour(number), alpha=0.2, lw=0)
    axes.set_xlabel(_VARIABLES[curve.variable])


def finish_curves(axes: "Axes", name: str) -> None:
    """Set the axes: spectra are logarithmic, and multiplicities and pT start from zero."""
    curve = CURVES[name]
    if curve.quantity == "spectrum" and any(np.any(np.asarray(line.get_ydata(), float) > 0) for line in axes.lines):
        axes.set_yscale("log")
    elif curve.quantity == "dnch_deta":
        axes.set_ylim(0, 1.15 * axes.dataLim.ymax or 1)
    if curve.bins and curve.bins.variable == "pt":
        axes.set_xlim(left=0)
