"""Observables against the setting that a scan varies."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hydrotui_engine.errors import InputError
from hydrotui_engine.observables.registry import CURVES
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.reporting.panels import axis_label
from hydrotui_engine.reporting.rounding import with_unit
from hydrotui_engine.reporting.style import LINES, MARKERS, colour, drawing, figure_paths, literal

ACROSS = 3
MAX_SERIES = 6  # beyond this, as in a hypercube, the points are not joined
_NORMALISATION = ("initial.norm", "initial.dnch_deta")  # it follows the scanned key where each variant is tuned


def save_trend_figure(
    findings: Findings, variants: Sequence[str], names: Sequence[str], key: str, stem: Path, *, title: str = ""
) -> list[Path]:
    """Draw a panel for each observable. Variants that agree in their other settings are joined by a line."""
    places = {variant: findings.settings[variant].get(key) for variant in variants}
    if not all(type(place) in (int, float) for place in places.values()) or len(set(places.values())) < 2:
        varied = ", ".join(findings.varied_keys) or "none"
        raise InputError(f"{key} is not a number that differs between these variants. Keys that differ: {varied}.")
    if curves := [name for name in names if name in CURVES]:
        raise InputError(f"{curves[0]} is a curve, and cannot be drawn against {key}. Draw it in a figure of its own.")
    series = _series({variant: findings.settings[variant] for variant in variants}, key)
    summaries, joined = findings.results.summaries, len(series) <= MAX_SERIES
    legend = joined and len(series) > 1
    rows, unit = math.ceil(len(names) / ACROSS), findings.units.get(key)
    with drawing(stem, 2.2 * rows + (0.2 * len(series) if legend else 0), title) as figure:
        for panel, name in enumerate(names):
            axes = figure.add_subplot(rows, max(2, min(ACROSS, len(names))), panel + 1)
            for number, (label, members) in enumerate((series if joined else {"": list(variants)}).items()):
                points = [
                    (findings.settings[each][key], found.value, math.nan if found.error is None else found.error)
                    for each in members
                    if summaries[each].has_value(name)
                    for found in [summaries[each].observables[name]]
                ]
                x, y, error = np.array(sorted(points), dtype=float).reshape(-1, 3).T
                line = LINES[number % len(LINES)] if joined else "none"
                axes.errorbar(
                    x, y, error, marker=MARKERS[number], ls=line, color=colour(number), capsize=2, label=label
                )
            axes.set_xlabel(with_unit(key, unit))
            axes.set_ylabel(axis_label(findings.results.descriptions[name]))
        if legend:
            figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center")
    return figure_paths(stem)


def _series(settings: Mapping[str, Mapping[str, object]], key: str) -> dict[str, list[str]]:
    keys = dict.fromkeys(name for each in settings.values() for name in each if name not in (key, *_NORMALISATION))
    others = [name for name in keys if len({str(each.get(name)) for each in settings.values()}) > 1]
    series: dict[str, list[str]] = {}
    for variant, each in settings.items():
        label = ", ".join(f"{name} = {each.get(name, 'unset')}" for name in others)
        series.setdefault(literal(label, 1000), []).append(variant)
    return series
