"""This module brings a study file to the one spelling that the rest of the engine knows."""

from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from hydrotui_engine.config.spelling import plain_table
from hydrotui_engine.config.tables import KeyPath, Table, lookup
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.hydro.settings import BUILT_IN_EOS
from hydrotui_engine.stages.initial.settings import names_a_file
from hydrotui_engine.stages.initial.species import SPECIES
from hydrotui_engine.studies.definition.settings import Design, StudySettings


class _Keys(Physics, StudySettings):
    model_config = ConfigDict(defer_build=True)  # these only lend their declarations, and validate nothing


class _ScanKeys(Design, _Keys):
    model_config = ConfigDict(defer_build=True)


class StudyKeys(_Keys):
    """This model declares every key that a study file can hold."""

    variants: dict[str, _Keys]
    scans: dict[str, _ScanKeys]


def plain_study(table: Table, folder: Path, source: object) -> Table:
    """Return the table with declared names and units. `folder` is where its relative paths start."""
    plain: Table = _with_known_names(plain_table(table, StudyKeys, source), (), folder)
    measured = lookup(plain, ("analysis", "measured"))
    if isinstance(measured, list) and not lookup(plain, ("analysis", "custom")):  # the user's V2 is not our v2
        names = {name.lower(): name for name in OBSERVABLES}
        for each in measured:
            if isinstance(name := lookup(each, ("observable",)), str):
                each["observable"] = names.get(name.lower(), name)
    return plain


def _with_known_names(value: Any, path: KeyPath, folder: Path) -> Any:
    """Return the value with the names of nuclei and equations of state in their own letter case."""
    if isinstance(value, dict):
        return {name: _with_known_names(each, (*path, name), folder) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_known_names(each, path, folder) for each in value]
    if not isinstance(value, str):
        return value
    if path[-2:] == ("hydro", "eos") and value.strip().lower() in BUILT_IN_EOS:
        return value if (folder / value).is_file() else value.strip().lower()
    if path[-2:] in (("collision", "projectile"), ("collision", "target")):
        return _nucleus(value)
    return value


def _nucleus(name: str) -> str:
    if name in SPECIES or names_a_file(name) or name == "P":  # phosphorus is no proton
        return name
    from hydrotui_engine.stages.initial.library import imported_names

    known = [*SPECIES, *imported_names()]
    return name if name in known else next((each for each in known if each.lower() == name.strip().lower()), name)
