"""A film's frames in text cells. A cell is twice as high as wide, so its two halves are square pixels."""

import base64
import bisect
import functools
import itertools
import math
import zlib

from PIL import Image, ImageChops
from rich.segment import Segment
from rich.style import Style

from hydrotui.sessions.events import RunFilmed
from hydrotui_engine.errors import InputError

LEGEND_WIDTH = 11

# All are among the 256 colours of xterm, so such a terminal shows the same picture.
_COLD = ("#00005f", "#005faf")
_HOT = ("#87005f", "#af005f", "#d7005f", "#ff005f", "#ff5f00", "#ff8700", "#ffaf00", "#ffd700", "#ffff87", "#ffffff")
_COLD_FROM = (0.6, 0.85)  # of the freeze-out temperature
_COLD_SHADES, _HOT_SHADES = "·", "░▒▓█"
_MAX_PIXELS = 512
_MARGIN = 1.05  # of the picture's half width over the fluid's greatest reach


class Film:
    """A film ready to draw, with one scale of length and of temperature for all its frames."""

    def __init__(self, filmed: RunFilmed) -> None:
        self.filmed = filmed
        scales = (filmed.half_width, filmed.temperature_step, filmed.freezeout_temperature)
        try:
            if not (0 < filmed.pixels <= _MAX_PIXELS and all(1e-6 < scale < 1e3 for scale in scales)):
                raise ValueError
            self._frames = [self._unpacked(frame.temperatures) for frame in filmed.frames]
        except (ValueError, zlib.error):
            raise InputError(f"The film of event {filmed.event} is damaged.") from None
        ever = functools.reduce(ImageChops.lighter, self._frames)
        self.peaks = [max(frame.tobytes()) * filmed.temperature_step for frame in self._frames]  # GeV
        fluid = ever.point([unit * filmed.temperature_step >= filmed.freezeout_temperature for unit in range(256)])
        middle = filmed.pixels / 2
        reach = max(abs(edge - middle) for edge in fluid.getbbox() or (0,)) / middle * filmed.half_width
        self.half_width = min(math.ceil(2 * _MARGIN * reach) / 2, filmed.half_width)  # fm

    def _unpacked(self, text: str) -> Image.Image:
        pixels = self.filmed.pixels
        units = zlib.decompressobj().decompress(base64.b64decode(text), pixels**2)
        return Image.frombytes("L", (pixels, pixels), units).transpose(Image.Transpose.FLIP_TOP_BOTTOM)

    def picture(self, frame: int, rows: int, *, colour: bool) -> list[list[Segment]]:
        """Draw `rows` rows of twice as many cells, then the temperature scale."""
        edges, looks = self._bands(rows, colour)
        pixels, side = self.filmed.pixels, 2 * rows
        cut = pixels / 2 * (1 - self.half_width / self.filmed.half_width)
        box = (cut, cut, pixels - cut, pixels - cut)
        image = self._frames[frame].resize((side, side if colour else rows), Image.Resampling.BILINEAR, box)
        band_of = bytes(bisect.bisect_right(edges, unit * self.filmed.temperature_step) for unit in range(256))
        bands = image.tobytes().translate(band_of)
        lines = [bands[start : start + side] for start in range(0, len(bands), side)]
        if colour:
            cells = [_half_blocks(*pair, (None, *looks)) for pair in zip(lines[::2], lines[1::2], strict=True)]
        else:
            cells = [[Segment("".join((" ", *looks)[band] for band in line))] for line in lines]
        legend = self._legend(edges, looks, colour)
        legend = [[]] * ((rows - len(legend)) // 2) + legend + [[]] * rows
        return [row + entry for row, entry in zip(cells, legend, strict=False)]

    def ruler(self, rows: int) -> str:
        """Draw a round length, as wide as it is in the picture."""
        cells_per_fm = rows / self.half_width
        length = next((each for each in (20, 10, 5, 2) if each <= self.half_width), 1)
        return f"├{'─' * (min(round(length * cells_per_fm), 2 * rows) - 1)}┤ {length} fm"

    def _bands(self, rows: int, colour: bool) -> tuple[list[float], list[str]]:
        """Return the temperature [GeV] from which each band holds, and its colour or shade.

        Cooling follows a power of the time, so the hot bands rise by a constant factor.
        """
        freezeout = self.filmed.freezeout_temperature
        cold, palette = (_COLD, _HOT) if colour else (_COLD_SHADES, _HOT_SHADES)
        count = max(min(len(palette), rows - len(cold) - 2), 2)
        ratio = max(max(self.peaks) / freezeout, 1.2)
        edges = [share * freezeout for share in _COLD_FROM[: len(cold)]]
        edges += [freezeout * ratio ** (band / count) for band in range(count)]
        return edges, [*cold, *(palette[band * (len(palette) - 1) // (count - 1)] for band in range(count))]

    def _legend(self, edges: list[float], looks: list[str], colour: bool) -> list[list[Segment]]:
        rows = [[Segment(" T [GeV]")]]
        for edge, look in zip(reversed(edges), reversed(looks), strict=True):
            swatch = Segment("██", Style(color=look)) if colour else Segment(2 * look)
            rows.append([Segment(" "), swatch, Segment(f" ≥{edge:.3f}")])
            if edge == self.filmed.freezeout_temperature:
                rows.append([Segment(" freeze-out")])
        return rows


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
