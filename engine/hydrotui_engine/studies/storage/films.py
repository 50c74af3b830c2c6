"""Each variant's folder holds a film of one recent event, for whoever watches the run."""

import contextlib
import time
from pathlib import Path

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import read_json, write_json
from hydrotui_engine.states.film import Film, Viewer

_SECONDS_BETWEEN_FILMS = 10.0  # of all workers together; a film costs one of them under 0.1 s
_SECONDS_BETWEEN_WRITES = 0.5  # of a film that is still growing


def viewer_if_due(path: Path) -> Viewer | None:
    """What stores a new film, unless some worker has just stored one. No trouble with it stops a run."""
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
