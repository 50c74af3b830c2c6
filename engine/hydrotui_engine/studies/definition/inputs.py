"""This module finds the files that a study names, and their digests."""

import functools
import hashlib
import os
import re
from pathlib import Path
from typing import Any, cast

from hydrotui_engine.config.section import FileKey
from hydrotui_engine.config.tables import KeyPath, Table, flatten
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.neos import neos_files
from hydrotui_engine.machine.files import sha256_of
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition.keys import declared_fields
from hydrotui_engine.studies.definition.settings import StudySettings


@functools.cache
def _file_keys() -> dict[KeyPath, FileKey]:
    """Return the keys that are declared with `file=`."""
    declared = declared_fields(Physics) | declared_fields(StudySettings)
    marks = ((name, mark) for name, fields in declared.items() for field in fields for mark in field.metadata)
    return {tuple(name.split(".")): mark for name, mark in marks if isinstance(mark, FileKey)}


def _own_path(path: KeyPath) -> KeyPath:
    """Return a key's path without the variant or scan that it lies in."""
    return path[2:] if path[0] in ("variants", "scans") else path


def _file_names(key: KeyPath, value: Any) -> list[str]:
    """Return the files in a key's value, which may be a list, or tables that each have a `file`."""
    if isinstance(value, list | tuple):
        return [name for each in value for name in _file_names(key, each)]
    if isinstance(value, dict):
        return _file_names(key, value.get("file"))
    return [value] if isinstance(value, str) and key in _file_keys() and _file_keys()[key].names_a_file(value) else []


def named_files(table: Table, folder: Path) -> set[tuple[str, Path]]:
    """Return each file that a study's table names, in the base, a variant or a scan, with a key such as `hydro.eos`.

    The table need not be valid. Nothing is opened, and no link is followed.
    """
    values = ((_own_path(path), value) for path, value in flatten(table).items())
    names = ((".".join(key), name) for key, value in values for name in _file_names(key, value))
    return {(key, folder / os.path.expanduser(name)) for key, name in names if "\0" not in name}  # noqa: PTH111


def located_paths(table: Table, folder: Path) -> dict[KeyPath, Any]:
    """Return each physics key or tune that holds a relative path, or a scan's list of them, made absolute."""

    def located(key: KeyPath, value: Any) -> Any:
        if isinstance(value, list):
            return [located(key, each) for each in value]
        is_path = isinstance(value, str) and _file_names(key, value)
        return str(folder / os.path.expanduser(value)) if is_path else value  # noqa: PTH111 (never raises)

    given = ((path, _own_path(path), value) for path, value in flatten(table).items())
    files = (each for each in given if each[1] in _file_keys() and each[1][0] in (*Physics.model_fields, "tune"))
    return {path: new for path, key, value in files if (new := located(key, value)) != value}


def require_utf8(texts: list[Any], source: str) -> None:
    """Refuse a path or an argument in another encoding, which a study's folder cannot record."""
    for text in texts:
        if isinstance(text, list):
            require_utf8(text, source)
        elif isinstance(text, str) and (found := re.search("[\ud800-\udfff]", text)):
            around = text[max(found.start() - 60, 0) : found.end() + 60]
            raise InputError(f"{source}: {around!a} is not UTF-8. Rename the file or folder, or type it again.")


class Digests:
    """This finds the SHA-256 of the file or imported set behind each key that has one. Each is read once."""

    def __init__(self) -> None:
        self._of_file, self._of_nucleus = functools.cache(_of_file), functools.cache(_of_nucleus)

    def of(self, physics: Physics) -> dict[str, str]:
        collision, found = physics.collision, {}
        if physics.initial.model != "file":  # a nucleus may also be an imported set, which has no path
            for role in ("projectile", "target"):
                if (name := getattr(collision, role)) not in physics.nuclei_in_use:
                    found[f"collision.{role}"] = self._of_nucleus(name, collision.mass_number)
        for key in (key for key in _file_keys() if key[0] != "collision"):
            value = functools.reduce(lambda table, name: getattr(table, name, None), key, cast(Any, physics))
            found[".".join(key)] = ",".join(map(self._of_file, _file_names(key, value)))
        return {key: digest for key, digest in found.items() if digest}


def _of_file(name: str) -> str:
    """Return the digest of a file, or for a folder of NEOS tables that of what `sha256sum` prints for them."""
    if tables := neos_files(Path(name)):
        return hashlib.sha256("".join(f"{sha256_of(each)}  {each.name}\n" for each in tables).encode()).hexdigest()
    return sha256_of(name)


def _of_nucleus(name: str, mass_number: int | None) -> str:
    """Return the digest of a nucleus's configurations, or an empty string for a built-in species."""
    from hydrotui_engine.stages.initial.library import find_nucleus
    from hydrotui_engine.stages.initial.nuclei import Configurations

    nucleus = find_nucleus(name, mass_number)
    if not isinstance(nucleus, Configurations):
        return ""
    # A folder that knows a labelled file by the file's own digest holds events that took labels for coordinates.
    return str(nucleus.identity()["positions_sha256"]) if nucleus.labelled else nucleus.sha256
