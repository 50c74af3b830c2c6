"""Which measurements stand beside each variant, and why the others do not."""

import functools
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import tomli

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.hepdata import Point, Uncertainty
from hydrotui_engine.observables.custom import check_syntax
from hydrotui_engine.observables.measured.measurement import Conditions, PublishedData, in_class, mismatch
from hydrotui_engine.observables.measured.notation import system_of
from hydrotui_engine.observables.measured.user_table import MAX_LISTED, Choice, read_choices
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.observables.settings import Analysis, MeasuredFile

MAX_FAULTS = 3  # unusable columns that a note names


@dataclass(frozen=True)
class Setup:
    """A variant, as far as it decides which data describe it."""

    collision: Conditions  # its system, energy and class
    complete: bool  # whether it runs from colliding nuclei to decayed hadrons, as the shipped values need


@dataclass(frozen=True)
class Matches:
    """What stands beside each variant, by its name, and a note on each of the user's tables that is left out."""

    shown: dict[str, list[PublishedData]]
    notes: list[str]


def check_analysis(analysis: Analysis) -> None:
    """Refuse a `custom` or `measured` file that cannot be used. Runs no code of the user's."""
    for path in analysis.custom:
        check_syntax(path)
    for table in analysis.measured:
        _choices(table, analysis)


def match_measurements(variants: Mapping[str, Setup], analysis: Analysis) -> Matches:
    """Match data to each variant: the user's tables, and then a shipped value for an observable that has none."""
    matches = Matches({name: [] for name in variants}, [])
    collisions = {setup.collision for setup in variants.values()}
    for table in analysis.measured:
        choices, faults = _choices(table, analysis)
        outcomes = {collision: _choose(choices, collision, collisions, analysis) for collision in collisions}
        left_out = defaultdict(list)
        for name, setup in variants.items():
            found = outcomes[setup.collision]
            if isinstance(found, str):
                left_out[found].append(name)
            else:
                matches.shown[name].append(found)
        for reason, names in left_out.items():
            beside = f" beside {_listed(names)}" if len(names) < len(variants) else ""
            note = f"{Path(table.file).name} is not shown{beside}: {reason}."
            matches.notes.append(" ".join([note, *faults[:MAX_FAULTS]]))
    for name, setup in variants.items():
        if setup.complete and setup.collision.system:
            own = {each.observable for each in matches.shown[name]}
            matches.shown[name] += [
                each
                for each in shipped_measurements()
                if each.observable not in own
                and each.conditions.centrality == setup.collision.centrality
                and not mismatch(each, setup.collision, analysis)
            ]
    return matches


@functools.cache
def shipped_measurements() -> tuple[PublishedData, ...]:
    """Read the published values that come with hydrotui."""
    found = []
    for entry in tomli.loads((files(__package__) / "shipped.toml").read_text("utf-8"))["measurement"]:
        ranges = {name: tuple(entry[name]) for name in ("centrality", "eta", "pt") if name in entry}
        conditions = Conditions(system_of(entry["system"]), entry["sqrt_s"], **ranges)
        for name, (value, error) in entry["values"].items():
            point = Point(float(value), (Uncertainty("total", error, error),))
            found.append(PublishedData(name, entry["label"], entry["source"], conditions, (point,)))
    return tuple(found)


def _choices(table: MeasuredFile, analysis: Analysis) -> tuple[list[Choice], list[str]]:
    if table.observable not in OBSERVABLES and not analysis.custom:
        raise InputError(
            f"analysis.measured: there is no observable {table.observable!r}. Use one of: {', '.join(OBSERVABLES)}."
        )
    if table.system is not None and system_of(table.system) is None:
        raise InputError(f'analysis.measured: {table.system!r} is no system. Write it as "Pb+Pb" or "Ca48+Ca48".')
    return read_choices(table)


def _choose(
    choices: Sequence[Choice], variant: Conditions, study: Collection[Conditions], analysis: Analysis
) -> PublishedData | str:
    """Choose the one measurement of a table that describes the variant, or say why there is none."""
    reasons = [mismatch(choice.classes[0], variant, analysis) for choice in choices]
    fitting = [choice for choice, reason in zip(choices, reasons, strict=True) if reason is None]
    if not fitting:
        return "; ".join(list(dict.fromkeys(filter(None, reasons)))[:MAX_LISTED])
    found = {choice.description: each for choice in fitting if (each := in_class(choice.classes, variant.centrality))}
    if not found:
        spans = sorted({span for choice in fitting for each in choice.classes if (span := each.conditions.centrality)})
        has = _listed([f"{low:g}-{high:g}%" if low < high else f"{low:g}% (no edges)" for low, high in spans])
        if variant.centrality is None:
            return f"it has the classes {has}, and collision.centrality does not give the grid's"
        return "it has {}, and the class here is {:g}-{:g}%".format(has, *variant.centrality)
    if len(found) > 1:
        return f"several of its variables fit. Choose {'; '.join(found)}"
    (measurement,) = found.values()
    for key in ("system", "sqrt_s", "centrality"):
        if getattr(measurement.conditions, key) is None and len({getattr(each, key) for each in study} - {None}) > 1:
            return f"it does not give its {key}, in which the variants differ. State {key} under analysis.measured"
    return measurement


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_LISTED]) + (f" and {len(names) - MAX_LISTED} more" if names[MAX_LISTED:] else "")
