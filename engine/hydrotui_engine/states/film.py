"""A film is slices through one event, frame by frame, small enough to show while a run goes on."""

import base64
import contextlib
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import read_json, write_json

# A picture is named by its variable and its plane. Across the beam, at eta_s = 0, its rows run along x from the lowest
# y. Along the beam, through the fireball's middle in y, they run along eta_s from the lowest x.
ACROSS, ALONG = "", "_eta"
POWERS = {"T": 1, "e": 4, "n": 2}  # a pixel's value is its variable's step times its byte to this power
PIXELS = 48  # along each side
TEMPERATURE_STEP = 0.004  # GeV to a unit of a pixel's byte, which so reaches 1 GeV
_SECONDS_BETWEEN_FILMS = 10.0  # of all workers together; a film costs one of them under 0.1 s
_SECONDS_BETWEEN_WRITES = 0.5  # of a film that is still growing


class Frame(BaseModel):
    tau: float  # fm
    temperatures: str  # base64 of zlib of one byte to a pixel, row by row from the lowest y
    pictures: dict[str, str] = {}  # the others by name, packed likewise

    @classmethod
    def of(cls, tau: float, temperatures: bytes, pictures: Mapping[str, bytes] = {}) -> "Frame":
        others = {name: _packed(pixels) for name, pixels in pictures.items()}
        return cls(tau=round(tau, 3), temperatures=_packed(temperatures), pictures=others)


def _packed(pixels: bytes) -> str:
    return base64.b64encode(zlib.compress(pixels)).decode()


class Film(BaseModel):
    format: Literal[1] = 1
    event: int
    pixels: int = PIXELS
    half_width: float  # fm, from the middle of the picture, which is that of the initial profile, to its edge
    temperature_step: float = TEMPERATURE_STEP
    freezeout_temperature: float  # GeV
    eta_reach: float | None = None  # from eta_s = 0 to the edge of a picture along the beam, if there are any
    steps: dict[str, float] = {}  # with baryons: of e [GeV/fm^3], and of n [1/fm^3] unless that is zero
    freezeout_energy: float | None = None  # GeV/fm^3, with baryons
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
