"""These functions build settings from Python values, and run a study to its end."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from hydrotui_engine import studies
from hydrotui_engine.config.tables import Table, dotted, flatten, merged
from hydrotui_engine.errors import BlockedError, HydrotuiError, InputError
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition.study import parse_study
from hydrotui_engine.tunes.library import find_tune


def run_study(
    study: studies.Study,
    out: Path | str,
    *,
    workers: int | None = None,
    on_status: Callable[[studies.Status], None] | None = None,
) -> studies.StudyFolder:
    """Validate and run the study in worker processes, or resume it, as `hydrotui run` does. Returns its folder.

    A run that does not reach its end raises, and so does an interrupt. Finished events are kept either way.
    """
    if not isinstance(study, studies.Study):
        raise InputError(f"run_study takes a Study, not {type(study).__name__}. Read the file with load_study.")
    studies.check_room(study, Path(out))
    status = studies.run(study, out, workers, on_status or (lambda status: None))
    if status.state != "done":
        kind = BlockedError if status.state == "blocked" else HydrotuiError
        raise kind(f"The run in {out} ended as {status.state}: {status.message}")
    return studies.StudyFolder(out)


def make_physics(
    base: Physics | None = None, *, tune: Path | str | None = None, **tables: Mapping[str, Any] | None
) -> Physics:
    """Return the physics tables of a study file, such as `hydro=`, laid over `base`, a `tune` or the defaults.

    They are read as a study file is, with paths relative to the working folder. None unsets a key of `base`, whose norm
    is carried to another `sqrt_s`, as in a variant.
    """
    if unknown := tables.keys() - Physics.model_fields.keys():
        raise InputError(f"make_physics takes {', '.join(Physics.model_fields)}, and not {', '.join(unknown)}.")
    if base and tune is not None:
        raise InputError("make_physics takes a base or a tune, since a base already has every key. Leave one out.")
    changes = {name: table for name, table in tables.items() if table is not None}
    table = base.model_dump() if base else {}
    if base and base.initial.norm and not any(name.lower() == "norm" for name in changes.get("initial", ())):
        table["initial"]["norm_sqrt_s"] = base.initial.norm_sqrt_s or base.collision.sqrt_s
    levels = {"temperature", "energy_density"}  # either replaces the one that places the base's freeze-out surface
    if base and any(name.lower() in levels for name, value in changes.get("freezeout", {}).items() if value):
        table["freezeout"] = {name: value for name, value in table["freezeout"].items() if name not in levels}
    variant, *others = as_study(table, changes | {"tune": tune}, "make_physics").variants
    if others:
        raise InputError("make_physics: collision.centrality is one class here, such as [30, 40].")
    if tune is not None:
        tuned = find_tune(os.fspath(tune)).values_at(variant.physics.collision.sqrt_s)
        kept = flatten(tuned).keys() & flatten(variant.physics.model_dump(exclude_none=True))
        for path, value in flatten(changes).items():
            if value is None and any(each[: len(path)] == path for each in kept):
                raise InputError(f"make_physics: None cannot unset the tune's {dotted(path)}. Give a value, or False.")
    return variant.physics


def as_study(base: Table, changes: Table, caller: str) -> studies.Study:
    """Return the study whose file holds these tables, so that Python and a file are read by one rule."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # numpy's numbers and arrays
            return value.tolist()
        raise InputError(f"{caller}: a study file cannot hold {value!r}. Give numbers, text, lists and dicts.")

    def is_set(table: Table) -> Table:
        return {name: value for name, value in table.items() if value is not None}

    table = merged(base, json.loads(json.dumps(changes, default=plain)))
    try:
        text = tomlkit.dumps(json.loads(json.dumps(table), object_hook=is_set))
    except ValueError:
        raise InputError(f"{caller}: a list cannot hold None.") from None
    return parse_study(text, Path("study.toml"), caller)
