"""One observable against the number of events. The only module that imports textual-plot, which is slow to load."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rich.style import Style
from textual.app import ComposeResult
from textual.containers import Grid
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static
from textual_hires_canvas import Canvas
from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

_LEFT = 7  # columns for the values


@dataclass(frozen=True)
class Series:
    marker: str
    colour: str
    points: Sequence[tuple[int, float, float]]  # events, value and error; published data have one, at 0 events


class _Canvas(Canvas):
    @property
    def rich_style(self) -> Style:
        """Cache the style, which Textual would work out anew for every row."""
        return self.visual_style.rich_style

    def render_line(self, y: int) -> Strip:
        """Give every row a style: before the canvas has its size they have none, and NO_COLOR's filter fails."""
        line = super().render_line(y)
        return line if line.cell_length else Strip.blank(self.size.width, self.visual_style.rich_style)


class _Axes(PlotWidget, can_focus=False, inherit_bindings=False):
    """A plot under a title of our own, since textual-plot would read labels and legends as markup."""

    DEFAULT_CSS = """
    _Axes {
        height: 1fr;
        & > .plot--axis { color: #585858; }
        & > .plot--tick { color: $text-muted; text-style: none; }
    }
    """

    span = (0.0, 1.0)  # of the values, which must all be seen

    def compose(self) -> ComposeResult:
        yield Grid(*(_Canvas(1, 1, id=part) for part in ("margin-top", "margin-left", "plot", "margin-bottom")))
        yield Static(id="legend")

    def _render_plot(self) -> None:
        columns, rows = self._scale_rectangle.size
        if columns < 4 or rows < 3:
            return  # textual-plot raises where there is no room for its frame
        low, high, step = _on_whole_rows(*self.span, rows)
        self.set_ylimits(low, high)
        self.set_yticks(_multiples(step, low, high))
        super()._render_plot()


class _Labels(NumericAxisFormatter):
    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        """Write tick labels that fit the margin, since a label that was cut would be another number."""
        labels = super().get_labels_for_ticks(ticks) if ticks[1:] else [f"{tick:g}" for tick in ticks]
        return [label if len(label) < _LEFT else _short(tick) for label, tick in zip(labels, ticks, strict=True)]


def _short(tick: float) -> str:
    power = math.floor(math.log10(abs(tick))) if tick else 0
    forms = (f"{tick:g}".replace("0.", ".", abs(tick) < 1), f"{tick / 10**power:g}e{power}")
    return next((form for form in forms if len(form) < _LEFT), "")


def _round_steps(least: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10(least))
    return [factor * power for factor in (1, 2, 5, 10, 20, 50) if factor * power >= least]


def _multiples(step: float, low: float, high: float) -> list[float]:
    """Return the ticks that lie strictly between the two limits."""
    return [float(f"{n * step:.12g}") for n in range(math.floor(low / step) + 1, math.ceil(high / step))]


def _on_whole_rows(low: float, high: float, rows: int) -> tuple[float, float, float]:
    """Choose limits that hold these values, and a round step, so that every tick falls on the middle of a row."""
    least = (high - low) / (rows - 1)
    apart = range(2, max(min(rows // 2, 5), 2) + 1)  # rows from one tick to the next
    per_row, step = min((step / n, step) for step in _round_steps(least) for n in apart if step / n >= least)
    first = round((low + high) / 2 / per_row - (rows - 1) / 2)
    return (first - 0.5) * per_row, (first + rows - 0.5) * per_row, step


class Plot(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._title = Static()
        self._title.styles.height = 1
        self._axes = _Axes(allow_pan_and_zoom=False)

    def compose(self) -> ComposeResult:
        yield self._title
        yield self._axes

    def on_mount(self) -> None:
        self._axes.margin_top, self._axes.margin_bottom, self._axes.margin_left = 0, 1, _LEFT
        self._axes.set_y_formatter(_Labels())

    def update(self, title: Content, model: list[Series], data: list[Series], width: int) -> None:
        self._title.update(title.pad_left(min(_LEFT, max(width - title.cell_length, 0))), layout=False)
        axes, columns = self._axes, max(width - _LEFT - 2, 8)
        axes.clear()
        points = [point for each in model for point in each.points]
        if not points:
            return
        most = max(events for events, _, _ in points)
        right = most * columns / max(columns - len(model) - 3, 2)
        cell = right / columns
        model = [Series(each.marker, each.colour, _thinned(each.points, cell * (len(model) + 1))) for each in model]
        low, high = axes.span = _range(model + data)
        axes.set_xlimits(0, right)
        axes.set_xticks(_multiples(_round_steps(max(6 * cell, 1))[0], 0, right - 2 * cell))
        for each in data:
            _, value, error = each.points[0]
            axes.plot([0, right - cell], [value, value], each.colour, HiResMode.BRAILLE)
            axes.errorbar([right - cell / 2], [value], yerr=[error], marker=each.marker, marker_style=each.colour)
        for number, each in enumerate(model):  # each a cell further right, so that no bar hides another
            events = [point[0] + number * cell for point in each.points]
            errors = [min(point[2], high - low) for point in each.points]
            values = [point[1] for point in each.points]
            axes.errorbar(events, values, yerr=errors, marker=each.marker, marker_style=each.colour)


def _thinned(points: Sequence[tuple[int, float, float]], spacing: float) -> list[tuple[int, float, float]]:
    """Thin out the points, and always keep the last."""
    kept = list(points[-1:])
    for point in reversed(points):
        if kept[-1][0] - point[0] >= spacing:
            kept.append(point)
    return kept[::-1]


def _range(series: list[Series]) -> tuple[float, float]:
    """Find a range that holds every value, and every bar but the first of many, which may dwarf the rest."""
    ends = [
        value + side * error * (number > 0 or len(each.points) < 4)
        for each in series
        for number, (_, value, error) in enumerate(each.points)
        for side in (-1, 1)
    ]
    low, high = min(ends), max(ends)
    margin = max(0.01 * (high - low), 1e-3 * abs(high), 1e-12)
    return low - margin, high + margin
