"""A study file, checked, with each variant's settings resolved."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.config.tables import KeyPath, Table, dotted, flatten, lookup, merged, nest, without
from hydrotui_engine.config.toml_text import parse_toml
from hydrotui_engine.errors import InputError, check_format
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.settings import Collision
from hydrotui_engine.studies.definition.errors import MAX_FAULTS, complaints, faults_of_single_keys
from hydrotui_engine.studies.definition.inputs import located_paths, require_utf8
from hydrotui_engine.studies.definition.overrides import changed_text, parse_overrides
from hydrotui_engine.studies.definition.scans import scan_points
from hydrotui_engine.studies.definition.settings import (
    MAX_EVENTS,
    MAX_EVENTS_IN_STUDY,
    MAX_NAME_LENGTH,
    MAX_VARIANTS_IN_STUDY,
    STUDY_FORMAT,
    Design,
    Launcher,
    Output,
    StudySettings,
)
from hydrotui_engine.studies.definition.spelling import plain_study

_CENTRALITY, _SQRT_S = ("collision", "centrality"), ("collision", "sqrt_s")
_DNCH_DETA, _NORM = ("initial", "dnch_deta"), ("initial", "norm")
_MAX_COMPLAINTS = 12


@dataclass(frozen=True)
class Variant:
    """One set of settings in one centrality class."""

    name: str  # `family`, or `family/30-40` where it has several classes
    family: str
    physics: Physics
    changes: dict[str, Any]  # the dotted keys that it lays over the base
    tuned_on: Physics | None  # the settings on which its normalisation is tuned


@dataclass(frozen=True)
class Study:
    """What a study file asks for. Its paths are absolute."""

    path: Path
    text: str  # with the overrides applied
    name: str
    events: int
    seed: int
    analysis: Analysis
    launcher: Launcher
    output: Output
    variants: tuple[Variant, ...]


def starter_study() -> str:
    """The text of a small study that is ready to run."""
    return study_templates()["oxygen-central"]


def study_templates() -> dict[str, str]:
    """The text of each shipped study, by name. Its first line says what it asks."""
    found = sorted((resources.files(__package__) / "templates").iterdir(), key=lambda each: each.name)
    return {each.name.removesuffix(".toml"): each.read_text(encoding="utf-8") for each in found}


def load_study(path: Path | str, overrides: Iterable[str] = ()) -> Study:
    """Read a study file, with `KEY=VALUE` overrides. `check_study` reads the files that it names."""
    path = Path(path)
    text, changes = read_text(path), parse_overrides(overrides)
    if not changes:
        return parse_study(text, path)
    parse_toml(text, path)
    return parse_study(changed_text(text, changes), path, f"{path} (with overrides)")


def read_text(path: Path) -> str:
    try:
        return decode(read_bounded(path), path)
    except OSError as error:
        holds_one = isinstance(error, IsADirectoryError) and (path / "study.toml").exists()
        remedy = f"Did you mean {path / 'study.toml'}?" if holds_one else "Check the path."
        raise InputError(f"{path}: cannot read the study file ({error.strerror}). {remedy}") from None


def study_table(text: str, path: Path) -> Table:
    """In the declared names and units, as far as it is understood, and not checked."""
    return plain_study(parse_toml(text, path), path.absolute().parent, [])


def parse_study(text: str, path: Path, source: str | None = None) -> Study:
    """The study that `text` would be if it lay at `path`. Errors name `source`."""
    source = source or str(path)
    folder = path.absolute().parent
    faults: list[str] = []
    table = plain_study(parse_toml(text, source), folder, faults)
    if type(table.get("format")) is int:
        check_format(table["format"], STUDY_FORMAT, source)
    _refuse(faults, source)
    require_utf8([text, *located_paths(table, folder).values()], source)
    shared = {name: table[name] for name in table if name not in (*Physics.model_fields, "variants", "scans")}
    try:
        campaign = StudySettings.model_validate(shared)
    except ValidationError as error:
        faults += complaints(error)
    base = {name: table[name] for name in table if name in Physics.model_fields}
    variants = tuple(_variants(base, _within_limits(table, _families(table, faults), source), folder, faults))
    names = Counter(variant.name for variant in variants)
    faults += [f"two variants are named {name!r}. Remove or rename one." for name in names if names[name] > 1]
    _refuse(faults, source)
    analysis = campaign.analysis.located(folder)
    require_utf8([*analysis.custom, *(each.file for each in analysis.measured)], source)
    return Study(
        path=path,
        text=text,
        name=campaign.name or os.fsencode(path.stem).decode(errors="replace"),
        events=campaign.events,
        seed=campaign.seed,
        analysis=analysis,
        launcher=campaign.launcher,
        output=campaign.output,
        variants=variants,
    )


def _refuse(faults: list[str], source: str) -> None:
    if faults:
        lines = [f"{source}: {fault}" for fault in dict.fromkeys(faults)]
        least = "at least " * (len(faults) >= MAX_FAULTS)
        more = [f"... and {least}{len(lines) - _MAX_COMPLAINTS} more."] * (len(lines) > _MAX_COMPLAINTS)
        raise InputError("\n".join(lines[:_MAX_COMPLAINTS] + more))


@dataclass(frozen=True)
class _Family:
    name: str
    owner: KeyPath  # the table that gives its changes
    changes: Table

    @property
    def sets_norm(self) -> bool:
        """Or needs none: an energy density is used unscaled."""
        given = any(lookup(self.changes, key) is not None for key in (_DNCH_DETA, _NORM))
        return given or lookup(self.changes, ("initial", "quantity")) == "energy"


def _families(table: Table, faults: list[str]) -> Iterator[_Family]:
    if table.get("variants", {}) == {} == table.get("scans", {}):
        yield _Family("default", (), {})
    for kind in ("variants", "scans"):
        named = table.get(kind, {})
        if not isinstance(named, dict):
            faults.append(f"{kind} must hold tables. Write each as [{kind}.NAME].")
            continue
        for name, changes in named.items():
            owner = (kind, name)
            try:
                if not isinstance(changes, dict):
                    raise InputError(f"{dotted(owner)} must be a table. Put its keys under [{kind}.NAME].")
                if len(name) > MAX_NAME_LENGTH:
                    raise InputError(f"[{kind}]: a name is longer than {MAX_NAME_LENGTH} characters, the limit.")
                if not name.strip() or not name.isprintable():
                    raise InputError(f"[{dotted(owner)}]: give it a name that can be printed.")
                if kind == "variants":
                    yield _Family(name, owner, _only_physics(owner, changes))
                    continue
                design = {key: changes[key] for key in changes if key in Design.model_fields}
                scanned = _only_physics(owner, {key: changes[key] for key in changes if key not in design})
                for label, point in scan_points(name, Design.model_validate(design), scanned):
                    yield _Family(label, owner, point)
            except ValidationError as error:
                faults += complaints(error, owner, declared_as="scans.NAME.")
            except InputError as error:
                faults.append(str(error))


def _within_limits(table: Table, families: Iterable[_Family], source: str) -> list[_Family]:
    """Counts before any settings are built, and stops at the limit."""
    events = table.get("events")
    events = events if type(events) is int and events <= MAX_EVENTS else 1  # else that key is complained of
    found, variants = [], 0
    for family in families:
        found.append(family)
        classes = lookup(family.changes, _CENTRALITY) or lookup(table, _CENTRALITY)
        variants += len(classes) if _are_several(classes) else 1
        if variants > MAX_VARIANTS_IN_STUDY:
            raise InputError(
                f"{source}: more than {MAX_VARIANTS_IN_STUDY:,} variants, the limit, with each point of a scan and "
                "each centrality class counted. Divide the study."
            )
    if events * variants > MAX_EVENTS_IN_STUDY:
        raise InputError(
            f"{source}: {variants:,} variants of {events:,} events are more than {MAX_EVENTS_IN_STUDY:,} events, "
            "the limit. Lower events, or divide the study."
        )
    return found


def _are_several(classes: Any) -> bool:
    return isinstance(classes, list) and bool(classes) and all(isinstance(each, list) for each in classes)


def _only_physics(owner: KeyPath, changes: Table) -> Table:
    for path in flatten(changes):
        if path[0] in StudySettings.model_fields or path == ("hydro", "backend"):
            raise InputError(
                f"{dotted([*owner, *path])}: all variants share {dotted(path)}. Set it outside this table."
            )
    return changes


def _variants(base: Table, families: list[_Family], folder: Path, faults: list[str]) -> Iterator[Variant]:
    # The base need not be whole by itself unless it is tuned on, but each of its keys must be right.
    tuned_on_base = lookup(base, _DNCH_DETA) is not None and not all(each.sets_norm for each in families)
    # A norm belongs to the base's energy or, if that states none, to the first variant's.
    first = lookup(families[0].changes, _SQRT_S) if families else None
    reference = merged(nest(_SQRT_S, first), base) if first else base
    try:
        base_physics = _classes(reference, folder)[0]
    except ValidationError as error:
        base_physics = None
        if tuned_on_base or faults_of_single_keys(error):
            faults += complaints(error)
            return
    for family in families:
        if len(faults) >= MAX_FAULTS:
            return
        own_norm = family.sets_norm
        table = merged(without(without(base, _DNCH_DETA), _NORM) if own_norm else base, family.changes)
        try:
            classes = _classes(table, folder)
        except ValidationError as error:
            faults += complaints(error, family.owner, family.changes)
            continue
        try:
            for physics in filter(None, (classes[0], base_physics if tuned_on_base else None)):
                physics.collision.require_baryon_free()
        except InputError as error:
            faults.append(str(error))
        if not own_norm:
            classes = [each.with_norm_from(lookup(reference, _SQRT_S) or Collision().sqrt_s) for each in classes]
        tuned_on = None if classes[0].initial.dnch_deta is None else classes[0] if own_norm else base_physics
        changes = {dotted(path): value for path, value in flatten(family.changes).items() if value != {}}
        for physics in classes:
            variant = Variant(family.name, family.name, physics, changes, tuned_on)
            name = f"{family.name}/{class_name(physics)}"
            yield dataclasses.replace(variant, name=name) if len(classes) > 1 else variant


def _classes(table: Table, folder: Path) -> list[Physics]:
    """The settings in each centrality class."""
    for key, located in located_paths(table, folder).items():
        table = merged(table, nest(key, located))
    classes = lookup(table, _CENTRALITY)
    if _are_several(classes):
        return [Physics.model_validate(merged(table, nest(_CENTRALITY, each))) for each in classes]
    return [Physics.model_validate(table)]


def class_name(physics: Physics) -> str:
    return "{:g}-{:g}".format(*physics.collision.centrality)


def portable_text(study: Study) -> str:
    """The study's text with its paths made absolute, so that a copy of it runs from anywhere."""
    table = study_table(study.text, study.path)
    changes = {dotted(key): path for key, path in located_paths(table, study.path.absolute().parent).items()}
    analysis = study.analysis.model_dump(mode="json", exclude_unset=True)
    changes |= {f"analysis.{key}": analysis[key] for key in ("custom", "measured") if analysis.get(key)}
    if "name" not in table:
        changes["name"] = study.name
    try:
        return changed_text(study.text, changes)
    except InputError:
        return study.text
