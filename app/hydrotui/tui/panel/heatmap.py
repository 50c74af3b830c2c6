"""A film's frames in text cells. A cell is twice as high as wide, so its two halves are square pixels."""

import base64
import bisect
import functools
import itertools
import math
import zlib
from collections.abc import Sequence

from PIL import Image, ImageChops
from rich.segment import Segment
from rich.style import Style

from hydrotui.sessions.events import RunFilmed
from hydrotui_engine.errors import InputError
from hydrotui_engine.states.film import ACROSS, ALONG, POWERS

LEGEND_WIDTH = 11
GAP = 2  # cells between two pictures

# All are among the 256 colours of xterm, so such a terminal shows the same picture.
_COLD = ("#00005f", "#005faf")
_HOT = ("#87005f", "#af005f", "#d7005f", "#ff005f", "#ff5f00", "#ff8700", "#ffaf00", "#ffd700", "#ffff87", "#ffffff")
_BARYONS = ("#005f5f", "#00875f", "#00af5f", "#00d75f", "#5fd75f", "#87ff5f", "#afff87", "#d7ffaf", "#ffffff")
_COLD_FROM = (0.6, 0.85)  # of the freeze-out temperature; their fourth powers, of its energy density
_COLD_SHADES, _HOT_SHADES = "·", "░▒▓█"
_THINNEST = 0.02  # of the peak net baryon density: less is not drawn
_UNITS = {"T": "GeV", "e": "GeV/fm³", "n": "fm⁻³"}
_MAX_PIXELS = 512
_MARGIN = 1.05  # of the picture's half width over the fluid's greatest reach


class Film:
    """A film ready to draw, with one scale of length and of its field for all its frames.

    Its first field is the one that is constant on the freeze-out surface. `turn` counts on from that one.
    """

    def __init__(self, filmed: RunFilmed, turn: int = 0) -> None:
        self.filmed = filmed
        steps: dict[str, float] = {name: filmed.steps[name] for name in ("e", "n") if name in filmed.steps}
        steps = steps or {"T": filmed.temperature_step}
        self.fields, self.planes = list(steps), (ACROSS, ALONG) if filmed.eta_reach else (ACROSS,)
        self.field = self.fields[turn % len(steps)]
        self.unit = _UNITS[self.field]
        self._level = filmed.freezeout_energy or filmed.freezeout_temperature
        scales = (filmed.half_width, filmed.eta_reach or 1, self._level)
        try:
            if not (0 < filmed.pixels <= _MAX_PIXELS and all(1e-6 < scale < 1e3 for scale in scales)):
                raise ValueError
            if not all(1e-30 < step < 1e3 for step in steps.values()):
                raise ValueError
            frames = {name: {plane: self._unpacked(name + plane) for plane in self.planes} for name in steps}
        except (ValueError, KeyError, zlib.error):
            raise InputError(f"The film of event {filmed.event} is damaged.") from None
        values = {name: [step * byte ** POWERS[name] for byte in range(256)] for name, step in steps.items()}
        self._frames, self._values = frames[self.field], values[self.field]
        moments = zip(*self._frames.values(), strict=True)
        self.peaks = [self._values[max(max(each.tobytes()) for each in moment)] for moment in moments]
        self._crop(frames[self.fields[0]], [value >= self._level for value in values[self.fields[0]]])

    def _unpacked(self, name: str) -> list[Image.Image]:
        pixels = self.filmed.pixels
        texts = [frame.temperatures if name == "T" else frame.pictures[name] for frame in self.filmed.frames]
        units = [zlib.decompressobj().decompress(base64.b64decode(text), pixels**2) for text in texts]
        return [Image.frombytes("L", (pixels,) * 2, each).transpose(Image.Transpose.FLIP_TOP_BOTTOM) for each in units]

    def _crop(self, frames: dict[str, list[Image.Image]], is_hot: list[bool]) -> None:
        """Set `half_width` [fm] and `eta_reach` to what holds the fluid of every frame."""
        filmed, middle = self.filmed, self.filmed.pixels / 2

        def reach(edges: Sequence[int], whole: float) -> float:
            farthest = max(abs(edge - middle) for edge in edges or (0,)) / middle * whole
            return min(math.ceil(2 * _MARGIN * farthest) / 2, whole)

        across, along = (
            functools.reduce(ImageChops.lighter, frames[plane]).point(is_hot).getbbox() or () if plane in frames else ()
            for plane in (ACROSS, ALONG)
        )
        self.half_width = reach([*across, *along[1::2]], filmed.half_width)
        self.eta_reach = reach(along[::2], filmed.eta_reach or 1)

    def picture(self, frame: int, rows: int, *, colour: bool, planes: Sequence[str] = (ACROSS,)) -> list[list[Segment]]:
        """Draw `rows` rows: twice as many cells for each of the planes, then the scale of the field."""
        edges, looks = self._bands(rows, colour)
        band_of = bytes(bisect.bisect_right(edges, value) for value in self._values)
        lines: list[list[Segment]] = [[] for _ in range(rows)]
        for plane in planes:
            bands = self._resized(plane, frame, (2 * rows, 2 * rows if colour else rows)).translate(band_of)
            for line, cells in zip(lines, _cells(bands, 2 * rows, looks, colour), strict=True):
                line += [Segment(" " * GAP), *cells] if line else cells
        legend = self._legend(edges, looks, colour)
        legend = [[]] * ((rows - len(legend)) // 2) + legend + [[]] * rows
        return [row + entry for row, entry in zip(lines, legend, strict=False)]

    def _resized(self, plane: str, frame: int, size: tuple[int, int]) -> bytes:
        filmed = self.filmed
        high = self.half_width / filmed.half_width
        wide = self.eta_reach / filmed.eta_reach if plane == ALONG and filmed.eta_reach else high
        left, top = (filmed.pixels / 2 * (1 - share) for share in (wide, high))
        box = (left, top, filmed.pixels - left, filmed.pixels - top)
        return self._frames[plane][frame].resize(size, Image.Resampling.BILINEAR, box).tobytes()

    def ruler(self, rows: int) -> str:
        """Draw a round length, as wide as it is in the picture."""
        cells_per_fm = rows / self.half_width
        length = next((each for each in (20, 10, 5, 2) if each <= self.half_width), 1)
        return f"├{'─' * (min(round(length * cells_per_fm), 2 * rows) - 1)}┤ {length} fm"

    def beam_axis(self, rows: int) -> str:
        """Draw the axis of eta_s, as wide as the picture."""
        end = f"{self.eta_reach:.1f}"
        return f"-{end} {' η_s '.center(2 * (rows - len(end) - 2), '─')} +{end}"

    def _bands(self, rows: int, colour: bool) -> tuple[list[float], list[str]]:
        """Return the value from which each band holds, and its colour or shade.

        Cooling follows a power of the time, so the hot bands rise by a constant factor.
        """
        lowest = self._level
        cold: Sequence[str] = _COLD if colour else _COLD_SHADES
        palette: Sequence[str] = _HOT if colour else _HOT_SHADES
        if self.field == "n":
            lowest, cold, palette = _THINNEST * max(self.peaks) or 1, (), _BARYONS if colour else _HOT_SHADES
        count = max(min(len(palette), rows - len(cold) - 2), 2)
        ratio = max(max(self.peaks) / lowest, 1.2)
        edges = [share ** POWERS[self.field] * lowest for share in _COLD_FROM[: len(cold)]]
        edges += [lowest * ratio ** (band / count) for band in range(count)]
        return edges, [*cold, *(palette[band * (len(palette) - 1) // (count - 1)] for band in range(count))]

    def _legend(self, edges: list[float], looks: list[str], colour: bool) -> list[list[Segment]]:
        rows = [[Segment({"T": " T [GeV]", "e": " e GeV/fm³", "n": " n_B fm⁻³"}[self.field])]]
        for edge, look in zip(reversed(edges), reversed(looks), strict=True):
            swatch = Segment("██", Style(color=look)) if colour else Segment(2 * look)
            rows.append([Segment(" "), swatch, Segment(f" ≥{figure(edge)}")])
            if edge == self._level and self.field != "n":
                rows.append([Segment(" freeze-out")])
        return rows


def figure(value: float) -> str:
    """Write a value of a field in five or six cells."""
    return f"{value:.3f}"[:5] if value >= 0.01 else f"{value:.4f}"


def _cells(bands: bytes, side: int, looks: list[str], colour: bool) -> list[list[Segment]]:
    lines = [bands[start : start + side] for start in range(0, len(bands), side)]
    if colour:
        return [_half_blocks(*pair, (None, *looks)) for pair in zip(lines[::2], lines[1::2], strict=True)]
    return [[Segment("".join((" ", *looks)[band] for band in line))] for line in lines]


def _half_blocks(upper: bytes, lower: bytes, colours: tuple[str | None, ...]) -> list[Segment]:
    row = []
    for (above, below), cells in itertools.groupby(zip(upper, lower, strict=True)):
        block, style = _cell(colours[above], colours[below])
        row.append(Segment(block * len(list(cells)), style))
    return row


@functools.cache
def _cell(above: str | None, below: str | None) -> tuple[str, Style | None]:
    if above is None:
        return ("▄", Style(color=below)) if below else (" ", None)
    return "▀", Style(color=above, bgcolor=below)
