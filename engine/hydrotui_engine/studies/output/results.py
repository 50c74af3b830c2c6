"""A study's results: each variant's observables, paired comparisons, and what to know in reading them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import read_json
from hydrotui_engine.observables import Ensemble, compare
from hydrotui_engine.physics import Physics
from hydrotui_engine.reporting.results import Counts, PairedComparison, Results, VariantResults
from hydrotui_engine.stages.initial.centrality import ClassEdges, class_edges
from hydrotui_engine.studies.runner.tasks import has_hadrons
from hydrotui_engine.studies.runner.tuning import Tuning
from hydrotui_engine.studies.runner.validation import NOTABLE_REGULATED_SHARE, breaches, read_validation
from hydrotui_engine.studies.storage.layout import FOLDER_FORMAT, Layout, VariantFiles
from hydrotui_engine.studies.storage.plan import Plan, PlannedVariant
from hydrotui_engine.studies.storage.status import Status
from hydrotui_engine.studies.storage.store import EventStore

_FAILURES_SHOWN = 5
_NAMES_SHOWN = 6


def collect_results(layout: Layout, plan: Plan, status: Status, reference: str | None) -> Results:
    families = {variant.name: variant.family for variant in plan.variants}
    check_reference(list(families.values()), reference)
    remarks: dict[str, list[str]] = {}
    variants = {}
    for variant in plan.variants:
        variants[variant.name], own = _measure(layout.variant(variant.folder), variant, plan)
        for remark in own:
            remarks.setdefault(remark, []).append(variant.name)
    details = status.model_dump(
        mode="json", include={"folder", "message", "tiers", "deepest_tier", "backend", "device"}
    )
    details |= {"format": FOLDER_FORMAT, "analysis": plan.analysis.model_dump(mode="json")}
    comparisons = compare_variants(variants, families, reference)
    figure = str(layout.figure) if layout.figure.exists() else None
    results = Results(status.name, variants, comparisons, state=status.state, figure=figure, details=details)
    notes = [*plan.warnings, *(_addressed(remark, names, len(variants)) for remark, names in remarks.items())]
    done, failed, total = results.events
    if missing := total - done - failed:
        notes.insert(0, f"Unfinished: {missing} of {total} events are missing.")
    return replace(results, notes=notes)


def check_reference(families: Sequence[str], reference: str | None) -> None:
    if reference is not None and reference not in families:
        known = ", ".join(dict.fromkeys(families))
        raise InputError(f"There is no variant {reference!r} to compare with. Choose from: {known}.")


def compare_variants(
    variants: Mapping[str, VariantResults], families: Mapping[str, str], reference: str | None
) -> dict[str, PairedComparison]:
    """Compare each variant with the reference in its own centrality class, or in the only class of both."""
    reference = reference or next(iter(families.values()))
    bases = [name for name in variants if families[name] == reference]
    comparisons = {}
    for name, variant in variants.items():
        only = name == families[name] and len(bases) == 1
        base = next((each for each in bases if only or variants[each].centrality == variant.centrality), name)
        if base != name:
            comparisons[name] = PairedComparison(base, compare(variant.ensemble, variants[base].ensemble))
    return comparisons


def class_of(physics: Physics) -> list[float] | None:
    return list(physics.collision.centrality) if physics.initial.model == "trento" else None


def stored_edges(files: VariantFiles) -> ClassEdges | None:
    """Read the edges of a variant's centrality class, which are stored with its first event."""
    try:
        return class_edges(json.loads(files.initial_state.read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{files.initial_state} is damaged, and the errors rest on it. Restore it.") from None


def _measure(files: VariantFiles, variant: PlannedVariant, plan: Plan) -> tuple[VariantResults, list[str]]:
    ensemble = Ensemble(plan.analysis, stored_edges(files))
    failures: list[dict[str, Any]] = []
    counts: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    regulated = 0.0
    store = EventStore(files)
    for event in store.events(plan.events):
        ensemble.add(event)
        counts["failed" if event.failure else "done"] += 1
        counts["regridded"] += event.diagnostics.regrids > 0
        if event.failure:
            failures += [{"index": event.index, "cause": event.failure}][: _FAILURES_SHOWN - len(failures)]
        elif has_hadrons(event):
            missed.update(list(breaches(event.diagnostics)))
            regulated += event.diagnostics.regulated_share
        else:
            counts["empty"] += 1

    physics, tuning = variant.recipe.physics, read_json(files.tuning, Tuning)
    done, failed = counts["done"], counts["failed"]
    regulated /= max(1, done - counts["empty"])
    remarks = [] if read_validation(files).passed else ["Not validated: do not rely on these numbers."]
    remarks += [f"{count} of {done} events missed the limit of {limit}." for limit, count in missed.items()]
    if failed:
        remarks.append(
            f"{failed} of {done + failed} events ({failed / (done + failed):.1%}) failed and are left out, "
            f"which can bias the rest. Event {failures[0]['index']}: {failures[0]['cause']}"
        )
    if regulated > NOTABLE_REGULATED_SHARE:
        remarks.append(f"The viscous stress was regulated in {regulated:.0%} of the hot four-volume, on average.")
    if counts["empty"]:
        remarks.append(f"{counts['empty']} of {done} events had no hot matter, and count with no hadrons.")
    if counts["regridded"]:
        remarks.append(f"{counts['regridded']} of {done + failed} events were run again on a larger grid.")
    makers = {"hydrotui {hydrotui} on {backend}".format(**each) for each in store.makers(plan.events)}
    if len(makers) > 1:
        remarks.append(f"The events were not all made alike: {', '.join(sorted(makers))}.")
    details = {
        "changes": variant.changes,
        "norm": variant.norm(tuning.norm if tuning else None),
        "tuning": tuning.model_dump(mode="json") if tuning else None,
        "first_failures": failures,
    }
    found = VariantResults(ensemble, ensemble.summary(), Counts(done, failed, plan.events), class_of(physics), details)
    return found, remarks + _method_remarks(variant, tuning)


def _method_remarks(variant: PlannedVariant, tuning: Tuning | None) -> list[str]:
    physics, remarks = variant.recipe.physics, []
    if tuning:
        where = " in the {:g}-{:g}% class".format(*tuning.centrality) if tuning.centrality else ""
        whose = "the variant's own" if "initial.dnch_deta" in variant.changes else "the base"
        remarks.append(
            f"norm = {tuning.norm:g} was tuned on {whose} settings{where} to dNch/deta = {tuning.target:g} "
            f"+- {tuning.error:.2g}, so dNch/deta there is an input and not a prediction."
        )
        if tuning.failed:
            remarks.append(
                f"{tuning.failed} of {tuning.events + tuning.failed} tuning events failed, and were left out."
            )
    elif physics.initial.model == "trento" and physics.initial.norm is None and not variant.tuned_on:
        remarks.append(f"norm = {variant.norm(None):.4g} is a rough default: give initial.dnch_deta to tune it.")
    if physics.freezeout.method == "integrate":
        remarks.append('method = "integrate" gives thermal spectra with no decays, whatever `decays` says.')
    if physics.hydro.dimensions == 2:
        remarks.append("The hydro is boost invariant.")
    return remarks


def _addressed(remark: str, names: list[str], variants: int) -> str:
    if len(names) == variants:
        return remark
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return f"{', '.join(names[:_NAMES_SHOWN])}{more}: {remark}"
