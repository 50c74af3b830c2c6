"""These tunes come with hydrotui. A shipped tune never changes: a better one gets a new name."""

import functools
from pathlib import Path

from hydrotui_engine.errors import InputError
from hydrotui_engine.stages.initial.settings import names_a_file
from hydrotui_engine.tunes.file import Tune, read_tune

PLAIN = "plain"  # of a format 1 study that names none
# A format 2 study that names none gets the first of these that is meant for its energy and dimensions.
DEFAULTS = ("global-2026", "bes-2026", "global-3d-2026")


@functools.cache
def shipped_tunes() -> dict[str, Tune]:
    return {path.stem: read_tune(path) for path in sorted(Path(__file__).with_name("shipped").glob("*.toml"))}


def find_tune(name: str) -> Tune:
    """Return the shipped tune of this name, or the one in the file at this path."""
    if names_a_file(name):
        return read_tune(Path(name))
    if (tune := shipped_tunes().get(name.strip().lower())) is None:
        raise InputError(
            f"There is no tune {name[:60]!r}. Use one of {', '.join(shipped_tunes())}, or a path such as fit/tune.toml."
        )
    return tune
