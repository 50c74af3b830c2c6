"""A film is one event's temperature at eta_s = 0, frame by frame, small enough to show while a run goes on."""

import base64
import contextlib
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import read_json, write_json

PIXELS = 48  # along x, and along y
TEMPERATURE_STEP = 0.004  # GeV to a unit of a pixel's byte, which so reaches 1 GeV
_SECONDS_BETWEEN_FILMS = 10.0  # of all workers together; a film costs one of them under 0.1 s
_SECONDS_BETWEEN_WRITES = 0.5  # of a film that is still growing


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


def viewer_if_due(path: Path) -> Viewer | None:
    """Return a callback that stores a new film, unless a worker has just stored one. No trouble with it stops a run."""
    with contextlib.suppress(OSError):
        if abs(time.time() - path.stat().st_mtime) < _SECONDS_BETWEEN_FILMS:
            return None
    written = time.monotonic()

    def store(film: Film) -> None:
        nonlocal written
        if film.finished or time.monotonic() - written > _SECONDS_BETWEEN_WRITES:
            written = time.monotonic()
            with contextlib.suppress(OSError):
                write_json(path, film, durable=False)

    return store


def read_film(path: Path) -> Film | None:
    try:
        return read_json(path, Film)
    except (InputError, OSError):  # it is not synced, so a power cut can leave it empty
        return None
