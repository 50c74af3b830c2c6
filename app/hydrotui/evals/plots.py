"""Draw the report's figures. What is ungraded is drawn as such, never as zero."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hydrotui.evals.scores import UNCLASSED, ArmScores, Score
from hydrotui_engine.reporting.style import colour, drawing, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BARS = 3  # side by side in one row; more arms are drawn as a grid
_ROW = 0.2  # inches
_CLASS_COLOURS = (colour(2), colour(1), colour(3), colour(4), "0.6", "0.87")
_MAX_NAME_LENGTH = 56


def plot_scores(stem: Path, columns: Mapping[str, Mapping[str, Score]]) -> None:
    """Draw each column as a series. All have the same rows."""
    rows = list(next(iter(columns.values())))
    grid = len(columns) > _MAX_BARS
    height = 2.2 + _ROW * len(rows) if grid else 0.9 + _ROW * (len(rows) * (0.3 + 0.7 * len(columns)) + len(columns))
    with drawing(stem, height, "", png_only=True) as figure:
        axes = figure.add_subplot()
        (_grid if grid else _bars)(axes, columns)
        _name_rows(axes, rows)
        if len(columns) > 1 and not grid:
            figure.legend(loc="outside upper right")


def _bars(axes: "Axes", columns: Mapping[str, Mapping[str, Score]]) -> None:
    width = 0.8 / len(columns)
    for number, (label, scores) in enumerate(columns.items()):
        places = np.arange(len(scores)) - 0.4 + width * (number + 0.5)
        lengths = [each.score or 0 for each in scores.values()]
        axes.barh(places, lengths, 0.9 * width, color=colour(number), label=literal(label, 2 * _MAX_NAME_LENGTH))
        for place, each in zip(places, scores.values(), strict=True):
            if each.score is not None and each.spread:
                axes.errorbar(each.score, place, xerr=each.spread, color="black", capsize=2, linewidth=0.7)
            axes.text(101.5, place, str(each), va="center", fontsize=7)
    axes.set(xlim=(0, 100), xlabel="Score, with the standard deviation of one pass")


def _grid(axes: "Axes", columns: Mapping[str, Mapping[str, Score]]) -> None:
    cells = [list(scores.values()) for scores in columns.values()]
    values = np.array([[each.score for each in column] for column in cells], dtype=float).T
    axes.set_facecolor("0.8")  # behind what is ungraded
    axes.imshow(values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for x, column in enumerate(cells):
        for y, each in enumerate(column):
            text = "none" if each.score is None else f"{each.score:.0f}{'*' if each.graded < each.planned else ''}"
            axes.text(x, y, text, ha="center", va="center", size=7, c="white" if (each.score or 0) > 55 else "black")
    names = [literal(name, _MAX_NAME_LENGTH) for name in columns]
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.set_title("Score (* over fewer attempts than planned; none: ungraded)", fontsize=8)


def plot_classes(stem: Path, standings: Sequence[ArmScores], labels: Sequence[str]) -> None:
    counts = np.array([list(each.classes.values()) for each in standings], dtype=float)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    with drawing(stem, 1.1 + _ROW * len(standings), "", png_only=True) as figure:
        axes = figure.add_subplot()
        for number, name in enumerate(standings[0].classes):
            if name != UNCLASSED or counts[:, number].any():
                left = shares[:, :number].sum(axis=1)
                axes.barh(range(len(labels)), shares[:, number], left=left, color=_CLASS_COLOURS[number], label=name)
        for row, total in enumerate(counts.sum(axis=1)):
            axes.text(101.5, row, f"{total:.0f} parts" if total else "ungraded", va="center", fontsize=7)
        axes.set(xlim=(0, 100), xlabel="Share of the graded parts (%)")
        _name_rows(axes, labels)
        figure.legend(loc="outside upper center", ncols=6, columnspacing=1.2)


def _name_rows(axes: "Axes", names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [literal(name, _MAX_NAME_LENGTH) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
