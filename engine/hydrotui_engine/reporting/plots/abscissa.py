"""Where each result stands along a horizontal axis, and which results make one line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hydrotui_engine.errors import InputError
from hydrotui_engine.reporting.findings import CLASS_KEY, Findings
from hydrotui_engine.reporting.panels import MAX_NAMED, axis_label
from hydrotui_engine.reporting.plots import wording
from hydrotui_engine.reporting.plots.chart import MAX_STYLES, Axis

Place = tuple[float, float, float]  # x, and the edges about it
_WIDE = 8.0  # the ratio of the ends of an axis of multiplicity, beyond which it is logarithmic
_SMALLEST_SCAN = 3  # values


@dataclass(frozen=True)
class Abscissa:
    axis: Axis
    places: Mapping[str, Place]  # by result. Those that have none are not drawn.
    lines: Mapping[str, Sequence[str]]  # their results, by label
    words: str  # for a caption, after "against"


def usual_against(findings: Findings, variants: Sequence[str]) -> str:
    """Choose the classes if there are several, or else the one key that is scanned, or else the variants' names."""
    classes = {wording.class_of(findings, each) for each in variants}
    if len(classes) > 1 and all(classes):
        return "centrality" if any(findings.results.variants[each].centrality for each in variants) else "nch"
    keys = findings.changed_keys(variants)
    scanned = [key for key in keys if len(set(_values(findings, variants, key).values())) >= _SMALLEST_SCAN]
    return scanned[0] if len(keys) == len(scanned) == 1 else "variant"


def numeric_keys(findings: Findings, variants: Sequence[str]) -> list[str]:
    return [key for key in findings.changed_keys(variants) if len(set(_values(findings, variants, key).values())) > 1]


def abscissa(findings: Findings, variants: Sequence[str], against: str) -> Abscissa:
    if against.lower() in ("centrality", CLASS_KEY):
        return _centrality(findings, variants)
    if against.lower() in ("nch", "multiplicity"):
        return _multiplicity(findings, variants)
    if against.lower() == "variant":
        return _names(findings, variants)
    if against in findings.results.numbers:
        return _observable(findings, variants, against)
    return _key(findings, variants, against)


def by_family(findings: Findings, variants: Sequence[str]) -> dict[str, list[str]]:
    """Make a line of each family, or one of all if they differ in nothing but their class."""
    classes = {wording.class_of(findings, each) for each in variants}
    labels, lines = wording.family_labels(findings), dict[str, list[str]]()
    one_model = len(classes) == len(variants) and not findings.changed_keys(variants)
    for each in variants:
        lines.setdefault("" if one_model else labels[findings.results.variants[each].details["family"]], []).append(
            each
        )
    return lines


def _centrality(findings: Findings, variants: Sequence[str]) -> Abscissa:
    spans = {each: span for each in variants if (span := findings.results.variants[each].centrality)}
    if not spans:
        raise InputError("These results have no centrality. Draw them against nch, a key or variant.")
    # Beside classes, minimum bias is their mean and no point at 50%.
    spans = {each: span for each, span in spans.items() if tuple(span) != (0, 100)} or spans
    places = {each: ((low + high) / 2, low, high) for each, (low, high) in spans.items()}
    axis = Axis("centrality", "centrality [%]", from_zero=True)
    return Abscissa(axis, places, by_family(findings, list(places)), "centrality")


def _multiplicity(findings: Findings, variants: Sequence[str]) -> Abscissa:
    results = findings.results.variants
    variants = [each for each in variants if not results[each].centrality] or variants  # classes of Nch, if any
    means = {each: (results[each].details["selection"] or {}).get("mean_nch") for each in variants}
    if not any(means.values()):
        return _observable(findings, variants, "dnch_deta")
    places = {each: (mean, math.nan, math.nan) for each, mean in means.items() if mean}
    axis = Axis("nch", r"$\langle N_\mathrm{ch}\rangle$", log=_is_wide(places))
    words = f"the mean number of {findings.analysis.classes.counted}"
    return Abscissa(axis, places, by_family(findings, list(places)), words)


def _observable(findings: Findings, variants: Sequence[str], name: str) -> Abscissa:
    found = {each: findings.results.summaries[each].observables.get(name) for each in variants}
    places = {each: (x.value, math.nan, math.nan) for each, x in found.items() if x and x.value is not None}
    if not places:
        raise InputError(f"{name} is undefined in these results, so nothing can be drawn against it.")
    lines = by_family(findings, list(places))
    joined = any(members[1:] for members in lines.values())
    axis = Axis(name, axis_label(findings.results.descriptions[name]), joined=joined, log=_is_wide(places))
    return Abscissa(axis, places, lines, f"the model's {name} in each class")


def _names(findings: Findings, variants: Sequence[str]) -> Abscissa:
    labels, results = wording.family_labels(findings), findings.results.variants
    families = [labels[results[each].details["family"]] for each in variants]
    names = families if len(set(families)) == len(families) else variants
    axis = Axis("variant", "variant" if names[MAX_NAMED:] else "", () if names[MAX_NAMED:] else names, joined=False)
    places = {each: (float(place), math.nan, math.nan) for place, each in enumerate(variants)}
    return Abscissa(axis, places, {"": variants}, "")


def _key(findings: Findings, variants: Sequence[str], key: str) -> Abscissa:
    values = _values(findings, variants, key)
    if len(set(values.values())) < 2:
        choices = ", ".join(["centrality", "nch", "variant", *numeric_keys(findings, variants)])
        raise InputError(
            f"{key} is not a number that differs between these variants. Draw against an observable, or one of: "
            f"{choices}."
        )
    others = [each for each in findings.changed_keys(list(values)) if each != key]
    classed = len({wording.class_of(findings, each) for each in values}) > 1
    lines: dict[str, list[str]] = {}
    for variant in values:
        words = [f"{each} = {findings.settings[variant].get(each, 'unset')}" for each in others]
        lines.setdefault(", ".join([wording.class_of(findings, variant)] * classed + words), []).append(variant)
    joined = len(lines) <= MAX_STYLES and any(members[1:] for members in lines.values())
    places = {each: (value, math.nan, math.nan) for each, value in values.items()}
    log = key == "collision.sqrt_s" and _is_wide(places)
    axis = Axis(key, wording.key_label(key, findings.units.get(key)), joined=joined, log=log)
    return Abscissa(axis, places, lines if joined else {"": list(values)}, key)


def _values(findings: Findings, variants: Sequence[str], key: str) -> dict[str, float]:
    values = {each: findings.settings[each].get(key) for each in variants}
    return {each: value for each, value in values.items() if value is not None and type(value) in (int, float)}


def _is_wide(places: Mapping[str, Place]) -> bool:
    xs = [x for x, _, _ in places.values()]
    return 0 < _WIDE * min(xs) < max(xs)
