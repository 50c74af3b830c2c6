"""This module expands a study's variants, scans and centrality classes into the settings of each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hydrotui_engine.config.tables import KeyPath, Table, dotted, flatten, lookup, merged, nest, without
from hydrotui_engine.errors import InputError
from hydrotui_engine.observables.classes import Classes
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.settings import Collision
from hydrotui_engine.studies.definition.classes import runs_for, tuned_class, uncovered
from hydrotui_engine.studies.definition.errors import MAX_FAULTS, error_lines, faults_of_single_keys
from hydrotui_engine.studies.definition.inputs import located_paths
from hydrotui_engine.studies.definition.scans import scan_points
from hydrotui_engine.studies.definition.settings import (
    MAX_EVENTS,
    MAX_EVENTS_IN_STUDY,
    MAX_NAME_LENGTH,
    MAX_VARIANTS_IN_STUDY,
    Design,
    StudySettings,
)
from hydrotui_engine.studies.definition.tunes import StudyTunes
from hydrotui_engine.tunes.file import Tune
from hydrotui_engine.tunes.layering import laid_over
from hydrotui_engine.tunes.use import TuneUse

_CENTRALITY, _SQRT_S = ("collision", "centrality"), ("collision", "sqrt_s")
_DNCH_DETA, _NORM, _NORM_SQRT_S = ("initial", "dnch_deta"), ("initial", "norm"), ("initial", "norm_sqrt_s")


@dataclass(frozen=True)
class Variant:
    """A variant is one set of settings in one centrality class."""

    name: str  # `family`, or `family/30-40` where it has several classes
    family: str
    physics: Physics
    changes: dict[str, Any]  # the dotted keys that it lays over the base
    tuned_on: Physics | None  # the settings on which its normalisation is tuned
    tune: TuneUse = TuneUse()  # noqa: RUF009 (it is immutable)


def expand_variants(
    table: Table, sorting: Classes, folder: Path, source: str, faults: list[str]
) -> tuple[Variant, ...]:
    """Return the variants of a study's table, and add a line to `faults` for each thing that is wrong."""
    base = {name: table[name] for name in table if name in Physics.model_fields}
    families = _within_limits(table, _families(table, faults), len(runs_for(sorting)) if sorting.spans else 1, source)
    variants = tuple(_variants(base, families, StudyTunes(table, folder), sorting, folder, faults))
    names = Counter(variant.name for variant in variants)
    faults += [f"two variants are named {name!r}. Remove or rename one." for name in names if names[name] > 1]
    return variants


@dataclass(frozen=True)
class _Family:
    name: str
    owner: KeyPath  # the table that gives its changes
    changes: Table

    @property
    def sets_norm(self) -> bool:
        """Say whether it has its own normalisation, or needs none because it starts from an energy density."""
        given = any(lookup(self.changes, key) is not None for key in (_DNCH_DETA, _NORM))
        return given or lookup(self.changes, ("initial", "quantity")) == "energy"

    def over(self, base: Table) -> Table:
        """Return the base's physics tables with its changes."""
        if self.sets_norm:
            base = without(without(base, _DNCH_DETA), _NORM)
            base = base if lookup(self.changes, _NORM) is not None else without(base, _NORM_SQRT_S)
        return merged(base, without(self.changes, ("tune",)))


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
                faults += error_lines(error, owner, declared_as="scans.NAME.")
            except InputError as error:
                faults.append(str(error))


def _within_limits(table: Table, families: Iterable[_Family], runs: int, source: str) -> list[_Family]:
    """Return the families as a list, or refuse too many variants or events before any settings are built."""
    events = table.get("events")
    events = events if type(events) is int and events <= MAX_EVENTS else 1  # else that key is complained of
    found, variants = [], 0
    for family in families:
        found.append(family)
        classes = lookup(family.changes, _CENTRALITY) or lookup(table, _CENTRALITY)
        variants += len(classes) if _are_several(classes) else 1 if classes else runs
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
        if (path[0] in StudySettings.model_fields and path[0] != "tune") or path == ("hydro", "backend"):
            raise InputError(
                f"{dotted([*owner, *path])}: all variants share {dotted(path)}. Set it outside this table."
            )
    return changes


def _variants(
    base: Table, families: list[_Family], tunes: StudyTunes, sorting: Classes, folder: Path, faults: list[str]
) -> Iterator[Variant]:
    # The base need not be whole by itself unless it is tuned on, but each of its keys must be right.
    tuned_on_base = lookup(base, _DNCH_DETA) is not None and not all(each.sets_norm for each in families)
    # A norm belongs to the base's energy. A base that states none has that of its variants, if they all state the same.
    energies = [lookup(family.changes, _SQRT_S) for family in families]
    agreed = bool(energies) and energies[0] is not None and all(each == energies[0] for each in energies)
    reference = merged(nest(_SQRT_S, energies[0]), base) if agreed else base

    def settings(own: Table, tune: Tune) -> list[Physics]:
        return _classes(laid_over(tune, own), sorting, folder)

    try:
        base_physics = settings(reference, tunes.of(None, reference))[0]
    except InputError as error:
        faults.append(f"tune: {error}")
        return
    except ValidationError as error:
        base_physics = None
        if tuned_on_base or faults_of_single_keys(error):
            faults += error_lines(error)
            return
    scaled: set[str] = set()  # the quantities that the base's norm is used for
    for family in families:
        if len(faults) >= MAX_FAULTS:
            return
        own_norm, named, table = family.sets_norm, family.changes.get("tune"), family.over(base)
        try:
            classes = settings(table, tunes.of(named, table))
            # A norm that was tuned with another tune's values would miss its multiplicity.
            own_base = settings(reference, tunes.of(named, table, at=reference))[0] if tuned_on_base else base_physics
        except InputError as error:
            faults.append(f"{dotted([*family.owner, 'tune'])}: {error}")
            continue
        except ValidationError as error:
            faults += error_lines(error, family.owner, family.changes)
            continue
        given_at = classes[0].collision.sqrt_s if own_norm else lookup(reference, _SQRT_S) or Collision().sqrt_s
        classes = [each.with_norm_from(given_at) for each in classes]
        try:
            for physics in filter(None, (classes[0], own_base if tuned_on_base else None)):
                physics.require_baryons_at_low_energy()
        except InputError as error:
            faults.append(str(error))
            continue
        try:
            use = tunes.use(named, table, classes[0])
        except InputError as error:
            faults.append(f"[{dotted(family.owner)}]: {error}" if family.changes else str(error))
            continue
        tuned_on = None if classes[0].initial.dnch_deta is None else classes[0] if own_norm else own_base
        if tuned_on and tuned_on.quantity != classes[0].quantity:  # no norm serves both entropy and tau e
            tuned_on = tuned_on.model_copy(update={"preequilibrium": classes[0].preequilibrium})
        if not own_norm and lookup(base, _NORM) is not None and classes[0].quantity not in scaled:
            if scaled:
                faults.append(
                    f"[{dotted(family.owner)}]: initial.norm scales an entropy with no pre-equilibrium, and tau e with "
                    "free streaming, so one value cannot serve both. Give this variant its own initial.norm or "
                    "initial.dnch_deta."
                )
            scaled.add(classes[0].quantity)
        changes = {dotted(path): value for path, value in flatten(family.changes).items() if value != {}}
        if fault := uncovered(family.name, [each.collision.centrality for each in classes[1:]], sorting):
            faults.append(fault)
        for physics in classes[1:]:
            suffix = "/{:g}-{:g}".format(*physics.collision.centrality) if len(classes) > 2 else ""
            yield Variant(family.name + suffix, family.name, physics, changes, tuned_on, use)


def _classes(table: Table, sorting: Classes, folder: Path) -> list[Physics]:
    """Return the settings in the class that the norm is tuned in, and after them those in each class that is run."""
    for key, located in located_paths(table, folder).items():
        table = merged(table, nest(key, located))
    classes = lookup(table, _CENTRALITY)
    if classes is None and sorting.spans and lookup(table, ("initial", "model")) != "file":
        classes = [list(each) for each in (tuned_class(sorting), *runs_for(sorting))]
    elif _are_several(classes):
        classes = [classes[0], *classes]
    else:
        return [Physics.model_validate(table)] * 2
    return [Physics.model_validate(merged(table, nest(_CENTRALITY, each))) for each in classes]
