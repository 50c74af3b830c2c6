"""Read the suite's figures back from their pixels. `scripts/make_suite_files.py` draws them.

Reading knows only what a solver sees: the frame, the values at its ends, and the colours. It uses none of
matplotlib's coordinates, so it checks that a stored picture shows the data that its references come from.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor
from scipy import ndimage

Array = NDArray[np.float64]

BLUE, ORANGE, GREEN = "#0060c0", "#e06000", "#009060"

_SAME_COLOUR = 70  # a distance in RGB that takes in the core of a smoothed line


@dataclass(frozen=True)
class Scale:
    label: str
    low: float
    high: float
    log: bool = False

    def value(self, fraction: ArrayLike) -> Array:
        """At this fraction of the way along the axis."""
        along = np.asarray(fraction, dtype=float)
        if self.log:
            return np.asarray(self.low * (self.high / self.low) ** along)
        return np.asarray(self.low + (self.high - self.low) * along)


class Picture:
    """The pixels inside one frame of a figure, counted from the left, as data."""

    def __init__(self, path: Path, x: Scale, y: Scale, frame: int = 0) -> None:
        with Image.open(path) as image:
            pixels = np.asarray(image.convert("RGB"), dtype=float)
        dark = pixels.max(axis=2) < 60
        left, right = np.flatnonzero(dark.mean(axis=0) > 0.7)[2 * frame : 2 * frame + 2]
        top, bottom = np.flatnonzero(dark.mean(axis=1) > 0.7)
        self.pixels: Array = pixels[bottom - 1 : top : -1, left + 1 : right]  # the first row is the lowest
        self.x = x.value(np.arange(1, right - left) / (right - left))
        self.y = y.value(np.arange(1, bottom - top) / (bottom - top))

    def curve(self, colour: str) -> tuple[Array, Array]:
        """The middle of the line of this colour, in each column that has it."""
        mask = self._mask(colour)
        columns = np.flatnonzero(mask.any(axis=0))
        rows = np.arange(len(self.y))
        return self.x[columns], np.interp(rows @ mask[:, columns] / mask[:, columns].sum(axis=0), rows, self.y)

    def points(self, colour: str) -> Array:
        """A row for each marker, from the left: x, y, and the lower and upper end of its error bar."""
        mask = self._mask(colour)
        labels, _ = ndimage.label(mask)
        found = []
        for rows, columns in ndimage.find_objects(labels):
            marker = ndimage.binary_erosion(mask[rows, columns], np.ones((5, 5), dtype=bool))  # bars are thinner
            if marker.any():
                row, column = np.argwhere(marker).mean(axis=0)
                x, y = self.x[columns], self.y[rows]
                middle = np.interp(column, np.arange(len(x)), x), np.interp(row, np.arange(len(y)), y)
                found.append((*middle, y[0], y[-1]))
        return np.array(sorted(found))

    def _mask(self, colour: str) -> NDArray[np.bool_]:
        distance: Array = np.linalg.norm(self.pixels - ImageColor.getrgb(colour), axis=2)
        return distance < _SAME_COLOUR


def crossings(x: Array, y: Array, level: float = 0.0) -> Array:
    """Where the sampled curve passes through the level."""
    before = np.flatnonzero(np.diff(y > level))
    return x[before] + (level - y[before]) * np.diff(x)[before] / np.diff(y)[before]
