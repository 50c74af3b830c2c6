"""One event's temperature at eta_s = 0, frame by frame: small enough to store and to show while a run goes on."""

import base64
import zlib
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel

PIXELS = 48  # along x, and along y
TEMPERATURE_STEP = 0.004  # GeV to a unit of a pixel's byte, which so reaches 1 GeV


class Frame(BaseModel):
    tau: float  # fm
    temperatures: str  # base64 of zlib of one byte to a pixel, row by row from the lowest y

    @classmethod
    def of(cls, tau: float, pixels: bytes) -> "Frame":
        return cls(tau=round(tau, 3), temperatures=base64.b64encode(zlib.compress(pixels)).decode())


class Film(BaseModel):
    format: Literal[1] = 1
    event: int
    pixels: int = PIXELS
    half_width: float  # fm, from the middle of the picture, which is that of the initial profile, to its edge
    temperature_step: float = TEMPERATURE_STEP
    freezeout_temperature: float  # GeV
    frames: list[Frame]
    finished: bool = False  # no frame will be added


Viewer = Callable[[Film], None]  # is given the film after each new frame
