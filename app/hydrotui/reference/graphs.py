"""Crop and zoom figures, and turn their pixels into the values on a graph's axes.

Positions are in pixels from the image's top left corner, x to the right and y down. They are continuous: the middle
of the first pixel is (0.5, 0.5).
"""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageOps

from hydrotui_engine.errors import InputError

Scale = Literal["linear", "log"]

COMFORTABLE_SIDE = 1024  # pixels: a crop is enlarged to this unless a zoom is given
_MAX_ZOOMED_SIDE = 4096
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")  # not EPS, for which Pillow runs another program
_MAX_BASE64_BYTES = 5_000_000  # bytes: Anthropic's limit
_ENCODINGS: tuple[tuple[str, dict[str, int]], ...] = (("png", {}), *(("jpeg", {"quality": q}) for q in (92, 75, 50)))
_WORST_TICK = 3.0  # in units of the pixel error


def open_image(path: Path) -> Image.Image:
    """Open an image upright, and on white paper where it is transparent."""
    if not path.is_file():
        raise InputError(f"There is no image file {path}.")
    return decode_image(path, str(path))


def decode_image(source: Path | io.BytesIO, name: str, max_pixels: float = math.inf) -> Image.Image:
    """Decode an image as `open_image` does. One of over `max_pixels` is refused before it is unpacked."""
    try:
        with Image.open(source, formats=_FORMATS) as stored:
            if stored.width * stored.height > max_pixels:
                raise InputError(f"The image {name} is too large to show: {stored.width} x {stored.height} pixels.")
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I;16"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged, too large or none of {', '.join(_FORMATS)}"
        raise InputError(f"Cannot read the image {name}: {cause}.") from None


@dataclass(frozen=True)
class ImageView:
    """A view is what a vision model is shown of an image."""

    picture: Image.Image
    box: tuple[int, int, int, int]  # left, top, right and bottom in the whole image

    @classmethod
    def of(cls, image: Image.Image, region: Sequence[int] = (), zoom: float | None = None) -> "ImageView":
        """Return the view of a region, never at less than the image's own resolution."""
        left, top, right, bottom = region if len(region) == 4 else (0, 0, *image.size)
        if len(region) not in (0, 4) or not (0 <= left < right <= image.width and 0 <= top < bottom <= image.height):
            raise InputError(f"A region is [left, top, right, bottom] within [0, 0, {image.width}, {image.height}].")
        crop = image.crop((left, top, right, bottom))
        side = max(crop.size)
        zoom = zoom or (max(1, COMFORTABLE_SIDE // side) if region else 1)
        if zoom < 1 or (zoom > 1 and side * zoom > _MAX_ZOOMED_SIDE):
            most = max(1, _MAX_ZOOMED_SIDE // side)
            raise InputError(f"The zoom of this region can be from 1 to {most}. For more, take a smaller region.")
        size = (round(crop.width * zoom), round(crop.height * zoom))
        return cls(crop.resize(size, Image.Resampling.LANCZOS), (left, top, right, bottom))

    def in_image(self, x: float, y: float) -> tuple[float, float]:
        """Return where a position in the picture lies in the whole image."""
        left, top, right, bottom = self.box
        return left + x * (right - left) / self.picture.width, top + y * (bottom - top) / self.picture.height

    def data_url(self) -> str:
        """Return the picture as a data URL: a PNG, unless that is too large for a provider, as a photograph may be."""
        for kind, options in _ENCODINGS:
            buffer = io.BytesIO()
            self.picture.save(buffer, kind, **options)
            if len(data := base64.b64encode(buffer.getvalue())) <= _MAX_BASE64_BYTES:
                break
        return f"data:image/{kind};base64,{data.decode()}"


class Axis:
    """An axis is a straight line fitted through ticks, each (pixel, value), with one error on every position."""

    def __init__(self, ticks: Sequence[Sequence[float]], scale: Scale, pixel_error: float) -> None:
        if len(ticks) < 2 or any(len(tick) != 2 for tick in ticks):
            raise InputError("An axis needs at least two ticks, each as [pixel, value].")
        pixels, values = np.array(ticks, dtype=float).T
        if scale == "log" and values.min() <= 0:
            raise InputError("The ticks of a log axis must be positive. Give the values, not their exponents.")
        steps = np.diff(values[np.argsort(pixels)])
        if len(set(pixels)) < len(pixels) or not (np.all(steps > 0) or np.all(steps < 0)):
            raise InputError("The ticks must lie at different pixels, with values that only rise or only fall.")
        self._log = scale == "log"
        self._pixels, self._pixel_error = pixels, pixel_error
        heights = np.log(values) if self._log else values
        self._middle = float(heights.mean())
        self._offsets = pixels - pixels.mean()
        self._slope = float(self._offsets @ (heights - self._middle) / (self._offsets @ self._offsets))
        self.misfit = float(np.abs((heights - self._middle) / self._slope - self._offsets).max())  # pixels
        if self.misfit > _WORST_TICK * pixel_error:
            raise InputError(
                f"The ticks miss a {scale} axis by up to {self.misfit:.1f} pixels. "
                "Check the scale and the labels, or locate the ticks again in a crop."
            )

    def covers(self, pixel: float) -> bool:
        return bool(self._pixels.min() - self._pixel_error <= pixel <= self._pixels.max() + self._pixel_error)

    def read(self, pixel: float) -> tuple[float, float]:
        """Return the value, and its error from the position of the point and of the ticks."""
        offset = pixel - float(self._pixels.mean())
        leverage = 1 / len(self._pixels) + offset**2 / float(self._offsets @ self._offsets)
        height = self._middle + self._slope * offset
        error = abs(self._slope) * max(self._pixel_error, self.misfit) * math.sqrt(1 + leverage)
        if not self._log:
            return height, error
        if abs(height) > 700:
            raise InputError(f"Pixel {pixel:g} is far off this axis.")
        return math.exp(height), math.exp(height) * error
