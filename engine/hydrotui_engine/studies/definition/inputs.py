"""This module finds the files that a study names, and their digests."""

import functools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hydrotui_engine.config.tables import KeyPath, Table, flatten
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import sha256_of
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.settings import names_a_file

BUILT_IN_EOS = ("hotqcd", "conformal")

# The keys that can name a file, and whether a given value does.
_FILE_KEYS: dict[KeyPath, Callable[[str], bool]] = {
    ("collision", "projectile"): names_a_file,
    ("collision", "target"): names_a_file,
    ("initial", "path"): bool,
    ("hydro", "eos"): lambda eos: eos not in ("", *BUILT_IN_EOS),
    ("analysis", "custom"): bool,
    ("analysis", "measured"): bool,  # its tables each have a `file`
}


def named_files(table: Table, folder: Path) -> set[tuple[str, Path]]:
    """Return each file that a study's table names, in the base, a variant or a scan, with a key such as `hydro.eos`.

    The table need not be valid. Nothing is opened, and no link is followed.
    """

    def names(value: Any) -> Iterator[str]:
        if isinstance(value, list | tuple):
            yield from (name for each in value for name in names(each))
        elif isinstance(value, dict):
            yield from names(value.get("file"))
        elif isinstance(value, str) and "\0" not in value:
            yield value

    def walk(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
        if path[-2:] in _FILE_KEYS:
            yield from ((path[-2:], name) for name in names(value) if _FILE_KEYS[path[-2:]](name))
        if isinstance(value, dict):
            yield from (found for name, each in value.items() for found in walk(each, (*path, name)))

    return {(".".join(key), folder / os.path.expanduser(name)) for key, name in walk(table, ())}  # noqa: PTH111


def located_paths(table: Table, folder: Path) -> dict[KeyPath, Any]:
    """Return each key of the physics that holds a relative path, or a scan's list of them, with its absolute value."""

    def located(key: KeyPath, value: Any) -> Any:
        if isinstance(value, list):
            return [located(key, each) for each in value]
        is_path = isinstance(value, str) and _FILE_KEYS[key](value)
        return str(folder / os.path.expanduser(value)) if is_path else value  # noqa: PTH111 (never raises)

    given = {path: value for path, value in flatten(table).items() if path[-2:] in _FILE_KEYS}
    given = {path: value for path, value in given.items() if path[-2] in Physics.model_fields}
    return {path: new for path, value in given.items() if (new := located(path[-2:], value)) != value}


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
        self._of_file, self._of_nucleus = functools.cache(sha256_of), functools.cache(_of_nucleus)

    def of(self, physics: Physics) -> dict[str, str]:
        collision, found = physics.collision, {}
        if physics.initial.path is not None:
            found["initial.path"] = self._of_file(physics.initial.path)
        else:
            found["collision.projectile"] = self._of_nucleus(collision.projectile, collision.mass_number)
            found["collision.target"] = self._of_nucleus(collision.target, collision.mass_number)
        if _FILE_KEYS["hydro", "eos"](physics.hydro.eos):
            found["hydro.eos"] = self._of_file(physics.hydro.eos)
        return {key: digest for key, digest in found.items() if digest}


def _of_nucleus(name: str, mass_number: int | None) -> str:
    """Return the digest of a nucleus's configurations, or an empty string for a built-in species."""
    from hydrotui_engine.stages.initial.library import find_nucleus
    from hydrotui_engine.stages.initial.nuclei import Configurations

    nucleus = find_nucleus(name, mass_number)
    if not isinstance(nucleus, Configurations):
        return ""
    # A folder that knows a labelled file by the file's own digest holds events that took labels for coordinates.
    return str(nucleus.identity()["positions_sha256"]) if nucleus.labelled else nucleus.sha256
