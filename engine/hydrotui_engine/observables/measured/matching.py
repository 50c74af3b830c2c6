"""Which measurements stand beside each variant, and why the others do not."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hydrotui_engine.errors import InputError
from hydrotui_engine.observables.custom import check_syntax
from hydrotui_engine.observables.measured.cuts import cuts_text, under, with_cuts
from hydrotui_engine.observables.measured.measurement import (
    AXES,
    MAX_NET_BARYON_ENERGY,
    Conditions,
    PublishedData,
    other_collision,
    same_energy,
)
from hydrotui_engine.observables.measured.merging import in_class, parts_of
from hydrotui_engine.observables.measured.notation import PARTICLES, Range, system_of
from hydrotui_engine.observables.measured.shipped import catalogue, measurements_of
from hydrotui_engine.observables.measured.user_table import MAX_LISTED, Choice, read_choices
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.observables.settings import Analysis, MeasuredFile
from hydrotui_engine.observables.terms import needs_of

MAX_FAULTS = 3  # unusable columns that a note names
_SAME_FRAME = 0.01  # in rapidity
MINIMUM_BIAS = (0.0, 100.0)
_TENTHS = tuple((float(low), low + 10.0) for low in range(0, 60, 10))  # percent


@dataclass(frozen=True)
class Setup:
    """A variant, as far as it decides which data describe it."""

    collision: Conditions  # its system, energy and class
    complete: bool  # whether it runs from colliding nuclei to decayed hadrons, as the shipped values need
    boost_invariant: bool = False
    sums: tuple[str, ...] = ()  # the accumulators that its events fill


@dataclass(frozen=True)
class Matches:
    """What stands beside each variant, by its name, and a note on each measurement that is left out."""

    shown: dict[str, list[PublishedData]]
    notes: list[str]


def check_analysis(analysis: Analysis) -> None:
    """Refuse a `custom` or `measured` file that cannot be used. Runs no code of the user's."""
    for path in analysis.custom:
        check_syntax(path)
    for table in analysis.measured:
        _choices(table, analysis)


def match_measurements(variants: Mapping[str, Setup], analysis: Analysis, *, strict: bool = True) -> Matches:
    """Match data to each variant: the user's tables, and then a shipped measurement for each observable that has none.

    A table that cannot be used raises InputError if `strict`. Otherwise it gets a note, which quotes nothing from it.
    """
    matches = Matches({name: [] for name in variants}, [])
    collisions = {setup.collision for setup in variants.values()}
    for table in analysis.measured:
        try:
            choices, faults = _choices(table, analysis) if strict else read_choices(table)
        except InputError:
            if strict:
                raise
            matches.notes.append(f"{Path(table.file).name} is not shown: it cannot be used. The report says why.")
            continue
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
    shipped = {setup: _shipped(setup, analysis) for setup in set(variants.values())}
    for name, setup in variants.items():
        own = {each.observable for each in matches.shown[name]}
        ours, notes = shipped[setup]
        matches.shown[name] += [each for each in ours if each.observable not in own]
        matches.notes.extend(note for note in notes if note not in matches.notes)
    if len(variants) == 1 and classes_with_data(next(iter(variants.values())), analysis):
        matches.notes.append(
            "No measurement spans 0-100%, so `hydrotui report` cuts classes of 10% and sets data beside those. To run "
            "one class, give collision.centrality."
        )
    return matches


def classes_with_data(setup: Setup, analysis: Analysis) -> list[Range]:
    """Return the classes of 10% in which a minimum-bias run has shipped data, if it has none as a whole."""
    if (
        setup.collision.centrality != MINIMUM_BIAS
        or analysis.classes
        or analysis.measured
        or _shipped(setup, analysis)[0]
    ):
        return []
    cut = {span: replace(setup, collision=replace(setup.collision, centrality=span)) for span in _TENTHS}
    return [span for span, each in cut.items() if _shipped(each, analysis)[0]]


def _shipped(setup: Setup, analysis: Analysis) -> tuple[list[PublishedData], list[str]]:
    """Choose a shipped measurement for each observable, and note those whose cuts the stored sums cannot give."""
    collision = setup.collision
    if not (setup.complete and collision.system and collision.sqrt_s and collision.centrality):
        return [], []
    series: dict[object, list[PublishedData]] = defaultdict(list)
    for name, dataset in catalogue().items():
        nuclei = collision.system, collision.system[::-1]
        if dataset.mass_numbers in nuclei and any(same_energy(each, collision.sqrt_s) for each in dataset.sqrt_s):
            for each in measurements_of(name):
                if not other_collision(each, collision) and _is_result(each.observable, setup, analysis):
                    series[name, each.observable, replace(each.conditions, centrality=None)].append(each)
    rivals: dict[str, list[PublishedData]] = defaultdict(list)
    notes: dict[str, str] = {}
    for measurement in filter(None, (in_class(classes, collision.centrality) for classes in series.values())):
        found = _within_curve(measurement, analysis)
        matched = _other_frame(found.conditions, collision) or with_cuts(found, analysis)
        if isinstance(matched, PublishedData) and matched.cuts:
            matched = _lacking(matched, setup, analysis) or matched
        if isinstance(matched, PublishedData):
            rivals[found.observable] += [matched] if found.points else []
        elif not (analysis.rapidity and OBSERVABLES[found.observable].species):  # the user looks elsewhere
            notes.setdefault(found.observable, f"{found.label}'s {found.observable} is not shown: {matched}.")
    chosen = [_nearest(rivals[name])[0] for name in OBSERVABLES if rivals[name]]
    return chosen, [note for name, note in notes.items() if not rivals[name]]


def _other_frame(theirs: Conditions, ours: Conditions) -> str:
    """Say which frame a run needs, if it is not this one's."""
    if math.isclose(theirs.frame_rapidity, ours.frame_rapidity, abs_tol=_SAME_FRAME):
        return ""
    if not theirs.frame_rapidity:
        return "it is in the frame of the nucleon pair, which needs a run with no collision.rapidity_shift"
    return (
        f"it is in the laboratory's frame, which needs a run with collision.rapidity_shift = {theirs.frame_rapidity:g}"
    )


def _is_result(name: str, setup: Setup, analysis: Analysis) -> bool:
    """Say whether the variant will have this observable, in a form that is worth setting beside data."""
    if setup.boost_invariant and AXES.get(name) in ("eta", "y"):
        return False
    return needs_of(name, analysis).sums <= set(setup.sums)


def _lacking(measurement: PublishedData, setup: Setup, analysis: Analysis) -> str:
    """Say which sums a run needs, beyond this one's, to be measured under the measurement's cuts."""
    sums = needs_of(measurement.observable, under(analysis, measurement.cuts)).sums - set(setup.sums)
    cuts = cuts_text(measurement.cuts)
    return f"it has {cuts}, which needs a run with {' and '.join(sorted(sums))} in output.sums" if sums else ""


def _within_curve(measurement: PublishedData, analysis: Analysis) -> PublishedData:
    """Drop the points that lie beyond the study's own curve, as at a pT that hydrodynamics does not describe."""
    bins = OBSERVABLES[measurement.observable].bins
    if bins is None:
        return measurement
    edges = bins.under(analysis).edges
    inside = (each for each in measurement.points if each.bin and edges[0] <= each.bin.centre <= edges[-1])
    return replace(measurement, points=tuple(inside))


def _nearest(rivals: Sequence[PublishedData]) -> list[PublishedData]:
    """Keep those whose hadrons are most nearly the study's own."""

    def distance(each: PublishedData) -> tuple[int, int]:
        keys = dict(each.cuts).keys()
        return len(keys & {"feed_down", "particles_alone"}), len(keys & {"pt", "eta_max"})

    changes = list(map(distance, rivals))
    return [each for each, count in zip(rivals, changes, strict=True) if count == min(changes)]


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
    reasons = [other_collision(choice.classes[0], variant) for choice in choices]
    fitting = [choice for choice, reason in zip(choices, reasons, strict=True) if reason is None]
    if not fitting:
        return _joined(reasons)
    classed = [(x.description, each) for x in fitting if (each := in_class(x.classes, variant.centrality))]
    if not classed:
        return _other_classes([each for choice in fitting for each in choice.classes], variant.centrality)
    matched = [(description, _as_charged(each, variant, analysis)) for description, each in classed]
    usable = [each for _, each in matched if isinstance(each, PublishedData)]
    if not usable:
        return _joined(each for _, each in matched if isinstance(each, str))
    found = {text: each for text, each in matched if isinstance(each, PublishedData) and each in _nearest(usable)}
    if len(found) > 1:
        return f"several of its variables fit. Choose {'; '.join(found)}"
    (measurement,) = found.values()
    for key in ("system", "sqrt_s", "centrality"):
        if getattr(measurement.conditions, key) is None and len({getattr(each, key) for each in study} - {None}) > 1:
            return f"it does not give its {key}, in which the variants differ. State {key} under analysis.measured"
    return measurement


def _as_charged(measurement: PublishedData, variant: Conditions, analysis: Analysis) -> PublishedData | str:
    """Do as `with_cuts` does, and tell a particle from its antiparticle at the energies at which they differ."""
    theirs, ours = measurement.conditions, OBSERVABLES.get(measurement.observable)
    if ours and theirs.sign and ours.species and (variant.sqrt_s or math.inf) <= MAX_NET_BARYON_ENERGY:
        if (theirs.sign < 0) != (ours.species in PARTICLES):
            return f"it is of the antiparticle of {ours.species}"
        alone = (("particles_alone", True),) if theirs.sign > 0 and ours.quantity != "pbar_over_p" else ()
        measurement = replace(measurement, conditions=replace(theirs, keys=theirs.keys + alone))
    return with_cuts(measurement, analysis)


def _other_classes(classes: Sequence[PublishedData], centrality: Range | None) -> str:
    spans = sorted({span for each in classes if (span := each.conditions.centrality)})
    has = _listed([f"{low:g}-{high:g}%" if low < high else f"{low:g}% (no edges)" for low, high in spans])
    if centrality is None:
        return f"it has the classes {has}, and this variant has no class in percent"
    inexact = f", for which {classes[0].observable} cannot be merged exactly" if parts_of(classes, centrality) else ""
    return f"it has {has}, and the class here is {centrality[0]:g}-{centrality[1]:g}%{inexact}"


def _joined(reasons: Iterable[str | None]) -> str:
    return "; ".join(list(dict.fromkeys(filter(None, reasons)))[:MAX_LISTED])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_LISTED]) + (f" and {len(names) - MAX_LISTED} more" if names[MAX_LISTED:] else "")
