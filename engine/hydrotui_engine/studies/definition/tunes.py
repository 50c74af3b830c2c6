"""This module chooses the tune of each of a study's variants, and lays the variant's keys over it."""

import functools
import os
from pathlib import Path

from hydrotui_engine.config.tables import Table
from hydrotui_engine.errors import InputError
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.settings import names_a_file
from hydrotui_engine.studies.definition.inputs import named_files
from hydrotui_engine.tunes import library
from hydrotui_engine.tunes.choice import choose, energy_of
from hydrotui_engine.tunes.file import Tune
from hydrotui_engine.tunes.layering import require_fitting
from hydrotui_engine.tunes.use import TuneUse, tune_use

MAX_TUNES = 20  # in one list


def implied_tunes(table: Table) -> list[str]:
    """Return the names of the tunes that a study's format gives where it names none."""
    return list(library.DEFAULTS) if table.get("format") == 2 else [library.PLAIN]


class StudyTunes:
    """This finds the tunes of one study. Each file is read once."""

    def __init__(self, table: Table, folder: Path) -> None:
        self._named, self._implied, self._folder = table.get("tune"), implied_tunes(table), folder
        self._find = functools.cache(library.find_tune)
        self._at_energy = functools.cache(lambda place, sqrt_s: self._find(place).at(sqrt_s))

    def of(self, named: object, own: Table, *, at: Table | None = None) -> Tune:
        """Return the tune that a variant names, or else the study's. Of several, its `own` tables choose one.

        Its values are those for the energy of these tables, or of the tables `at`.
        """
        given = next(each for each in (named, self._named, self._implied) if each is not None)
        names = given if isinstance(given, list) and 0 < len(given) <= MAX_TUNES else [given]
        places = [self._place(name) for name in names]
        tunes = [self._find(place) for place in places]
        return self._at_energy(places[tunes.index(choose(tunes, own))], energy_of(own if at is None else at))

    def use(self, named: object, own: Table, physics: Physics) -> TuneUse:
        """Return how the settings stand to their tune, or refuse them. Only a tune that is named may be stretched."""
        tune = self.of(named, own)
        require_fitting(tune, own, physics, sorted(key for key, _ in named_files(tune.values, self._folder)))
        use = tune_use(tune, physics)
        if use.outside and named is None and self._named is None:
            raise InputError(
                f"no calibrated tune covers {use.outside}: the nearest, {tune.name}, covers {tune.covers}. Above the "
                f'first table, write tune = "{tune.name}" to use it all the same, or tune = "plain" for settings that '
                "are fitted to nothing. `hydrotui calibrate` makes a tune of your own."
            )
        return use

    def _place(self, name: object) -> str:
        if not isinstance(name, str) or "\0" in name:
            raise InputError(
                f"this must be a name or a path, in quotes, or a list of at most {MAX_TUNES}. `hydrotui tunes` lists "
                "the names."
            )
        return str(self._folder / os.path.expanduser(name)) if names_a_file(name) else name  # noqa: PTH111
