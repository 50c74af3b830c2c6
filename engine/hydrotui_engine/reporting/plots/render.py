"""A chart is drawn at its printed size, and saved with its numbers and its caption."""

import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np

from hydrotui_engine.reporting.plots.chart import MAX_STYLES, OF_ALL, Chart, Panel, Series, write_numbers
from hydrotui_engine.reporting.plots.wording import distinct, typeset
from hydrotui_engine.reporting.style import COLOURS, LINES, MARKERS, PAGE_WIDTH, drawing, figure_paths, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Lengths are in inches.
_COLUMN = 3.4  # of a journal
_LEFT, _RIGHT, _BELOW = 0.54, 0.09, 0.38  # about a frame
_UPPER, _LOWER = 1.55, 0.8
_LINE, _SMALL_LINE = 0.19, 0.125
_LETTERS_PER_INCH = 21  # of small text
_SMALL = 7  # points
_MARKED = 12  # points of a line, beyond which they are not marked
_GREY = "0.55"


def save_chart(chart: Chart, stem: Path) -> list[Path]:
    """Write the PNG, the PDF, the plotted numbers as CSV and the caption as text, and return their paths."""
    pictures = draw_chart(chart, stem)
    numbers, caption = (stem.with_name(f"{stem.name}.{suffix}") for suffix in ("csv", "txt"))
    write_numbers(chart, numbers)
    caption.write_text(chart.caption + "\n", encoding="utf-8")
    return [*pictures, numbers, caption]


def draw_chart(chart: Chart, stem: Path) -> list[Path]:
    """Write the PNG and the PDF. The frames are placed by arithmetic, which is much faster than a layout engine."""
    width = _COLUMN if chart.across == 1 else PAGE_WIDTH
    cell = width / chart.across
    rows = [chart.panels[start : start + chart.across] for start in range(0, len(chart.panels), chart.across)]
    footer = textwrap.wrap(_credit(chart), int(width * _LETTERS_PER_INCH))
    heading = textwrap.wrap(chart.heading, int(width * 16))
    styles = 1 + max(each.style for panel in chart.panels for each in panel.series)
    entries = _entries(chart, styles)
    longest = max((len(label) for label in entries), default=0)
    columns = max(1, min(len(entries), int(width / (0.55 + 0.055 * min(longest, 60)))))
    top = 0.05 + _LINE * (len(heading) + math.ceil(len(entries) / columns))
    extents = [_extents(row, cell) for row in rows]
    height = top + sum(map(sum, extents)) + _SMALL_LINE * len(footer) + (0.13 if footer else 0.04)
    with drawing(stem, height, "") as figure:
        figure.set_layout_engine(None)
        figure.set_figwidth(width)
        inches: dict[str, Any] = {"transform": figure.dpi_scale_trans}
        figure.text(0.08, height - 0.05, "\n".join(map(typeset, heading)), va="top", **inches)
        figure.text(0.08, 0.04, "\n".join(literal(line, 999) for line in footer), size=_SMALL, va="bottom", **inches)
        if entries:
            corner = (0.08 / width, 1 - (0.05 + _LINE * len(heading)) / height)
            _legend(figure, entries, loc="upper left", bbox_to_anchor=corner, ncols=columns, borderaxespad=0)
        letters, y = iter(ascii_lowercase), height - top
        for row, (above, frame, below) in zip(rows, extents, strict=True):
            y -= above + frame
            for column, panel in enumerate(row):
                box = column * cell + _LEFT, y, cell - _LEFT - _RIGHT, frame
                _panel(figure, panel, box, f"({next(letters)})" if chart.panels[1:] else "", styles)
            y -= below
    return figure_paths(stem)


def _credit(chart: Chart) -> str:
    """Cite the data in brief. The caption has their records and the remarks on them."""
    papers: dict[str, list[str]] = {}
    for source in chart.sources:
        whose, _, paper = re.split(r"; |, doi:|, hepdata", source)[0].partition(", ")
        papers.setdefault(whose, []).append(paper)
    return " ".join(
        ["Data:"] * bool(papers) + [f"{whose}, {'; '.join(distinct(own))}." for whose, own in papers.items()]
    )


def _extents(row: Sequence[Panel], cell: float) -> tuple[float, float, float]:
    """Return the heights above a row's frames, of them, and below them."""
    above = 0.08 + _SMALL_LINE * max(1, *(len(_title(panel, "(a)", cell)) for panel in row))
    frame = _UPPER + (_LOWER if any(panel.lower for panel in row) else 0.3)
    slanted = [min(len(tick), 24) for panel in row if _slants(panel) for tick in panel.axis.ticks]
    return above, frame * (0.7 if cell < 2 else 1), max(_BELOW, 0.2 + 0.04 * max(slanted, default=0))


def _title(panel: Panel, letter: str, cell: float) -> list[str]:
    """Break the cuts into lines at their commas."""
    lines: list[str] = []
    for words in panel.cuts:
        first, *others = words.split(", ")
        lines.append(first if lines else f"{letter} {first}".strip())
        for cut in others:
            fits = len(lines[-1]) + len(cut) < (cell - _LEFT) * _LETTERS_PER_INCH
            lines[-1:] = [f"{lines[-1]}, {cut}"] if fits else [f"{lines[-1]},", cut]
    return lines or [letter]


def _tick(name: str) -> str:
    return typeset(name) if " = " in name else literal(name, 24)


def _slants(panel: Panel) -> bool:
    return panel.axis.name == "variant" and sum(len(tick) + 2 for tick in panel.axis.ticks) > 26


def _look(style: int, styles: int) -> dict[str, Any]:
    from matplotlib import colormaps

    if styles > MAX_STYLES:
        return {"color": COLOURS[0], "linestyle": "-", "linewidth": 0.5, "alpha": 0.4}
    colour = COLOURS[style] if styles <= len(COLOURS) else colormaps["viridis"](0.9 * style / (styles - 1))
    return {"color": colour, "linestyle": LINES[style % len(LINES)]}


def _data_look(series: Series, styles: int) -> dict[str, Any]:
    """Give data the colour of the line that they belong to, or black if they belong to all."""
    colour = "black" if series.style == OF_ALL else _look(series.style, styles)["color"]
    size = 2.3 if series.points[_MARKED:] else 3.3
    marker = MARKERS[max(series.style, 0) % len(MARKERS)]
    return {"color": colour, "marker": marker, "linestyle": "none", "mfc": "white", "ms": size, "mew": 0.7}


def _entries(chart: Chart, styles: int) -> dict[str, list[dict[str, Any]]]:
    """Return the looks of each entry of the figure's legend."""
    named = [each for panel in chart.panels if not panel.legend and styles <= MAX_STYLES for each in panel.series]
    models = {each.style: each.label for each in named if each.kind == "model" and each.label}
    entries = {label: [_look(style, styles)] for style, label in sorted(models.items())}
    if data := [each for panel in chart.panels for each in panel.series if each.kind == "data"]:
        joined = any(panel.axis.joined for panel in chart.panels)
        entries = entries or {"model": [_look(0, 1) | ({} if joined else {"marker": MARKERS[0], "linestyle": "none"})]}
        whose = {each.style for each in data}
        only = whose.pop() if len(whose) == 1 and whose <= models.keys() else OF_ALL
        label = ", ".join(distinct(each.label for each in data)) + (f" ({models[only]})" if only in models else "")
        marker = _data_look(replace(data[0], style=only, points=()), styles)
        entries[label] = [{"color": "0.8", "lw": 6, "solid_capstyle": "butt"} if all(map(_is_level, data)) else marker]
    return entries


def _legend(owner: "Figure | Axes", entries: dict[str, list[dict[str, Any]]], **placing: Any) -> None:
    from matplotlib.lines import Line2D

    handles: list[Any] = [tuple(Line2D([], [], **look) for look in looks) for looks in entries.values()]
    owner.legend(handles, list(entries), borderpad=0.1, labelspacing=0.25, handletextpad=0.4, **placing)


def _panel(figure: "Figure", panel: Panel, box: tuple[float, float, float, float], letter: str, styles: int) -> None:
    left, bottom, width, height = box
    page = np.tile(figure.get_size_inches(), 2)
    split = height * _LOWER / (_UPPER + _LOWER) if panel.lower else 0
    upper = last = figure.add_axes(tuple(np.array([left, bottom + split, width, height - split]) / page))
    title = _title(panel, letter, width + _LEFT + _RIGHT)
    upper.set_title("\n".join(map(typeset, title)), loc="left", size=_SMALL, pad=3.5, y=1, linespacing=1)
    upper.set_ylabel(panel.label, labelpad=2)
    upper.set_yscale("log" if panel.log else "linear")
    upper.set_xscale("log" if panel.axis.log else "linear")
    for each in panel.series:
        _data(upper, each, panel, styles) if each.kind == "data" else _model(upper, each, panel, styles, log=panel.log)
    _limit_upper(upper, panel)
    if panel.legend:
        looks = {each.style: [_data_look(each, styles)] for each in panel.series if each.kind == "data"}
        models = [each for each in panel.series if each.kind == "model"]
        entries = {each.label: [_look(each.style, styles), *looks.get(each.style, [])] for each in models}
        _legend(upper, entries, loc="upper center", ncols=2, fontsize=_SMALL, columnspacing=1, borderaxespad=0.6)
    if panel.lower:
        last = figure.add_axes(tuple(np.array([left, bottom, width, split]) / page), sharex=upper)
        upper.tick_params(which="both", labelbottom=False)
        _lower(last, panel, styles)
    _horizontal(last, panel)
    if "$" not in panel.axis.label and len(panel.axis.label) > 16 * (width + _LEFT):  # a long key
        last.xaxis.label.set_fontsize(_SMALL)
        last.xaxis.label.set_text(panel.axis.label.replace(" [", "\n["))


def _columns(series: Series) -> tuple[Any, ...]:
    x, _, _, value, error, data_error = np.array([point[1:] for point in series.points], dtype=float).T
    return x, value * series.scale, error * series.scale, data_error


def _model(axes: "Axes", series: Series, panel: Panel, styles: int, *, log: bool = False) -> None:
    x, y, error, _ = _columns(series)
    look = _look(series.style, styles)
    if log:
        y = np.where(y > 0, y, np.nan)
    if not panel.axis.joined or len(x) == 1:
        size = 2 if len(x) > 30 else 4
        marker = MARKERS[series.style % len(MARKERS)]
        axes.errorbar(x, y, error, color=look["color"], marker=marker, ms=size, ls="none", elinewidth=size / 4)
        return
    axes.plot(x, y, marker="." if len(x) <= _MARKED and styles <= MAX_STYLES else "", ms=3, **look)
    if styles <= MAX_STYLES:
        low = np.maximum(y - error, y / 10) if log else y - error
        axes.fill_between(x, low, y + error, color=look["color"], alpha=0.22, lw=0)
        gaps = np.isnan(np.pad(y, 1, constant_values=np.nan))
        alone = gaps[:-2] & gaps[2:]
        axes.vlines(x[alone], low[alone], (y + error)[alone], color=look["color"], alpha=0.22, lw=4)


def _is_level(series: Series) -> bool:
    """Say whether this is one measurement that stands beside each variant of a scan."""
    return len({point.variant for point in series.points}) > 1 and len({each[4:6] for each in series.points}) == 1


def _data(axes: "Axes", series: Series, panel: Panel, styles: int) -> None:
    x, y, error, _ = _columns(series)
    if _is_level(series):
        axes.axhspan(y[0] - error[0], y[0] + error[0], color="0.8", alpha=0.6, lw=0, zorder=0)
        axes.axhline(y[0], color="black", lw=0.6, zorder=1)
    else:
        axes.errorbar(
            x + 0.18 * bool(panel.axis.ticks), y, error, elinewidth=0.6, zorder=3, **_data_look(series, styles)
        )


def _span(series: Sequence[Series], *, log: bool = False) -> tuple[float, float]:
    """Return the range of the values and their errors, in which a few very noisy points count for little."""
    _, y, error, data_error = map(np.concatenate, zip(*map(_columns, series), strict=True))
    y, error = y[np.isfinite(y)], np.fmax(np.fmax(error, data_error), 0)[np.isfinite(y)]
    if log:
        y, error = (np.log10(y[y > 0]), np.log10(1 + error[y > 0] / y[y > 0])) if (y > 0).any() else (y * 0, y * 0)
    usual = max(3 * np.median(error), 0 if log else np.subtract(*np.percentile(y, [90, 10])) / 4)
    kept = (error <= usual) | log | all(len(each.points) <= _MARKED for each in series)
    ends = np.concatenate([(y - error)[kept], (y + error)[kept], y[error <= 2 * usual]])
    return float(ends.min()), float(ends.max())


def _limit_upper(axes: "Axes", panel: Panel) -> None:
    low, high = _span(panel.series, log=panel.log)
    size = high - low or abs(high) or 1
    legend_rows = math.ceil(sum(each.kind == "model" for each in panel.series) / 2) if panel.legend else 0
    bottom, top = low - 0.09 * size, high + (0.09 + 0.13 * legend_rows) * size
    if not panel.log and (0 <= low < 0.3 * high or panel.axis.name == "temperature"):
        bottom = 0
    axes.set_ylim((10**bottom, 10**top) if panel.log else (bottom, top))
    if not panel.log:
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
        _fold_power_into_label(axes)
        if low < 0 < high:
            axes.axhline(0, color=_GREY, lw=0.5, zorder=0)


def _fold_power_into_label(axes: "Axes", gap: str = " ") -> None:
    """Keep the numbers along the axis short, with no power of ten over the frame, where the cuts stand."""
    from matplotlib.ticker import FuncFormatter

    power = math.floor(math.log10(max(map(abs, axes.get_ylim()))))
    if not -3 < power < 5:
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"${round(y / 10**power, 9):zg}$"))
        axes.yaxis.label.set_text(axes.get_ylabel() + gap + rf"($\times 10^{{{power}}}$)")


def _lower(axes: "Axes", panel: Panel, styles: int) -> None:
    from matplotlib.transforms import offset_copy

    level = 1.0 if panel.lower[0].kind == "ratio" else 0.0
    axes.axhline(level, color="black", lw=0.5, zorder=1)
    for place, each in enumerate(panel.lower):
        x, y, _, data_error = _columns(each)
        if np.isfinite(data_error).any():  # the bars of several lines stand 1.5 points apart
            shift = 1.5 * (place - (len(panel.lower) - 1) / 2) * (len(x) <= _MARKED) if panel.axis.joined else 3.5
            beside = offset_copy(axes.transData, axes.get_figure(root=True), x=shift, units="points")
            colour = _look(each.style, styles)["color"]
            axes.vlines(x, y - data_error, y + data_error, color=colour, lw=0.5, transform=beside)
        _model(axes, each, panel, styles)
    low, high = _span(panel.lower)
    low, high = min(low, level), max(high, level)
    margin = 0.22 * (high - low) or 0.1
    axes.set_ylim(low - margin, high + margin)
    axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10], min_n_ticks=3)
    ticks = axes.get_yticks()  # one at the very top would collide with the frame above
    axes.set_yticks(ticks[(ticks > low - margin) & (ticks < high + 0.6 * margin)])
    axes.set_ylabel(panel.lower_label, size=_SMALL + 0.5, labelpad=2)
    _fold_power_into_label(axes, "\n")


def _horizontal(axes: "Axes", panel: Panel) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    axis, points = panel.axis, [point for each in panel.series for point in each.points]
    axes.set_xlabel(axis.label, labelpad=2)
    if axis.ticks:
        labels = [_tick(each) if axis.name == "variant" else each for each in axis.ticks]
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if _slants(panel) else {}
        axes.set_xticks(range(len(labels)), labels, size=_SMALL if slant else 8, **slant)
        axes.set_xlim(-0.5, len(labels) - 0.5)
    elif axis.log:
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 40 * low else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        if axis.from_zero:
            modelled = [point for each in panel.series if each.kind == "model" for point in each.defined] or points
            axes.set_xlim(0, max(point.high for point in modelled) or None)
