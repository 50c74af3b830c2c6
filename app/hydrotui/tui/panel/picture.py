"""An image in text cells, which need no graphics protocol and so pass through tmux and SSH."""

import functools
import itertools

import numpy as np
from PIL import Image
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

_QUADRANTS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"  # by bit: upper left, upper right, lower left, lower right
_BRAILLE_BITS = np.array([1, 8, 2, 16, 4, 32, 64, 128])  # row by row
_INK = (0.03, 0.25)  # the share of black that makes a dot: one pixel across it, but within these limits
_GAMMA = 2.2  # shrinking pales thin lines, and this darkens them again
_COLOUR_STEP = 17  # fewer colours make longer runs of one style


def in_cells(
    image: Image.Image, columns: int, rows: int, zoom: int, centre: tuple[float, float], *, colour: bool
) -> list[list[Segment]]:
    """Draw the image in true aspect. `centre` is how far across and down it the window stands, from 0 to 1."""
    scale = zoom * min(columns / image.width, 2 * rows / image.height)  # cell widths to a pixel
    width, height = min(image.width, columns / scale), min(image.height, 2 * rows / scale)
    left, top = centre[0] * (image.width - width), centre[1] * (image.height - height)
    box = (left, top, min(left + width, image.width), min(top + height, image.height))
    across, down = max(round(width * scale), 1), max(round(height * scale / 2), 1)
    high = 2 if colour else 4
    small = image.resize((2 * across, high * down), Image.Resampling.BOX, box)
    cells = np.asarray(small).reshape(down, high, across, 2, 3).swapaxes(1, 2).reshape(down, across, 2 * high, 3)
    margin = Segment(" " * ((columns - across) // 2))
    if not colour:
        dots = (1 - cells.mean(axis=-1) / 255 > np.clip(2 * scale, *_INK)) @ _BRAILLE_BITS
        return [[margin, Segment("".join(chr(0x2800 + bits) if bits else " " for bits in row))] for row in dots]
    shades = 255 * (cells / 255) ** _GAMMA
    light = shades.sum(axis=-1)
    dark = light < light.mean(axis=-1, keepdims=True) - _COLOUR_STEP
    ink, paper = (
        np.rint((shades * part[..., None]).sum(axis=2) / np.maximum(part.sum(axis=2), 1)[..., None] / _COLOUR_STEP)
        @ (_COLOUR_STEP * np.array([1 << 16, 1 << 8, 1]))
        for part in (dark, ~dark)
    )
    table = np.stack([dark @ np.array([1, 2, 4, 8]), ink, paper], axis=-1).astype(int).tolist()
    return [[margin, *(_run(cell, len(list(same))) for cell, same in itertools.groupby(row))] for row in table]


def _run(cell: list[int], length: int) -> Segment:
    quadrants, ink, paper = cell
    return Segment(_QUADRANTS[quadrants] * length, _style(ink, paper))


@functools.lru_cache(4096)
def _style(ink: int, paper: int) -> Style:
    return Style.from_color(Color.from_rgb(*ink.to_bytes(3)), Color.from_rgb(*paper.to_bytes(3)))
