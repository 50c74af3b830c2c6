"""The user's settings hold what belongs to a person or a site, and not to a study."""

import difflib
import os
from pathlib import Path
from typing import Any, TypeVar

import platformdirs
from pydantic import ValidationError

from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.config.section import Section
from hydrotui_engine.config.toml_text import parse_toml, versioned_table
from hydrotui_engine.errors import InputError

SETTINGS_FORMAT = 1
_VARIABLE = "HYDROTUI_CONFIG"

Model = TypeVar("Model", bound=Section)


def settings_file() -> Path:
    """Return the file that `HYDROTUI_CONFIG` names, or else settings.toml in the user's config folder."""
    return Path(os.environ.get(_VARIABLE) or platformdirs.user_config_path("hydrotui") / "settings.toml")


def data_folder() -> Path:
    """Return the folder of the user's own nuclei, skills and packs."""
    return Path(os.environ.get("HYDROTUI_DATA") or platformdirs.user_data_dir("hydrotui"))


def read_section(name: str, kind: type[Model]) -> Model:
    """Return the table `[name]`, or the defaults if there is none. Errors quote no value, which may be an API key."""
    path = settings_file()
    whole = _read_table(path)
    _refuse_strays(path, whole, name, kind)
    return validate_table(whole.get(name, {}), name, kind)


def table_names() -> list[str]:
    """Return the names at the top level of the settings, in lower case."""
    return list(_read_table(settings_file()))


def validate_table(table: object, name: str, kind: type[Model]) -> Model:
    """Return what the settings hold under `[name]`, as a `kind`."""
    path = settings_file()
    if not isinstance(table, dict):
        raise InputError(f"{path}: {name} must be a table. Put its keys under [{name}].")
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        lines = []
        for fault in error.errors():
            cause = fault["msg"].removeprefix("Value error, ").removesuffix(".")
            if fault["type"] == "extra_forbidden":
                keys = ", ".join(kind.model_fields)
                cause = "unknown key" if fault["loc"][1:] else f"unknown key. [{name}] takes: {keys}"
            lines.append(f"{path}: {'.'.join(map(str, (name, *fault['loc'])))}: {cause}.")
        raise InputError("\n".join(lines)) from None


def _refuse_strays(path: Path, whole: dict[str, Any], name: str, kind: type[Section]) -> None:
    """Refuse keys that were meant for this table and lie elsewhere, where they would be passed over."""
    for other, value in whole.items():
        if other in kind.model_fields and not isinstance(value, dict):
            raise InputError(f"{path}: {other} stands above the first table. Put it under [{name}].")
        set_aside = name in other and other != f"{name}s"  # as [model2]
        if name not in whole and not set_aside and difflib.get_close_matches(other, [name], cutoff=0.8):
            raise InputError(f"{path}: unknown table [{other}]. Did you mean [{name}]?")


def _read_table(path: Path) -> dict[str, Any]:
    try:
        table = parse_toml(decode(read_bounded(path), path), path, quote=False)
    except OSError as error:
        named = bool(os.environ.get(_VARIABLE))
        if isinstance(error, FileNotFoundError) and not named:
            return {}
        remedy = f" Correct or unset {_VARIABLE}." if named else ""
        raise InputError(f"{path}: cannot read the settings ({error.strerror}).{remedy}") from None
    return versioned_table(table, SETTINGS_FORMAT, path, required=False)
