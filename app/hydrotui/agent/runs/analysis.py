"""A run's results as the tools need them: under any cuts, with custom observables, and for any pairs of variants."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from hydrotui.agent.registry import Context
from hydrotui.agent.runs import custom
from hydrotui.agent.runs.custom_child import Answer, Order
from hydrotui.agent.runs.reading import NO_CUSTOM, custom_event
from hydrotui.agent.runs.recorded import ONLY_RECORDED, only_recorded
from hydrotui.agent.safety.study_files import Files, faults_withheld, require_readable
from hydrotui.sessions.events import HypothesisStated
from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.observables import compare
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.studies import StudyFolder, is_study_folder, parse_overrides
from hydrotui_engine.studies.definition.inputs import named_files
from hydrotui_engine.studies.output.report import findings_of

Pair = tuple[str, str]  # a variant, and its reference

_CUTS = ("eta_max", "pt", "rapidity", "rapidity_window", "eta_gap")


@dataclass(frozen=True)
class Analysed:
    run: str
    findings: Findings
    pairs: dict[Pair, dict[str, dict[str, Any]]]  # the comparison of each observable, as in the results' JSON
    files: Files  # that its analysis reads
    custom: tuple[str, ...] = ()

    @property
    def usual_pairs(self) -> list[Pair]:
        return [(variant, each["reference"]) for variant, each in self.findings.results["comparisons"].items()]

    def require(self, names: Sequence[str], *, curves: bool = False) -> None:
        known = [name for name in self.findings.descriptions if curves or "(" not in name]
        if unknown := [name for name in names if name not in known]:
            left_out = "".join(f"\n{note}" for note in self.findings.results["notes"] if note.startswith("Custom"))
            raise InputError(f"There is no observable {unknown[0]!r}. Choose from: {', '.join(known)}.{left_out}")


def require_variants(names: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no variant {unknown[0]!r}. Choose from: {', '.join(known[:40])}.")


def has_events(context: Context, run: str) -> bool:
    path = context.session.folder / run
    return is_study_folder(path) and (events := StudyFolder(path).status().events).done + events.failed > 0


async def analyse(
    context: Context,
    run: str,
    cuts: Sequence[str] = (),
    *,
    pairs: Sequence[Pair] = (),
    sources: Mapping[str, str] | None = None,
) -> Analysed:
    """With `sources` in place of the study's custom observables, their fault is an error; otherwise it is a note."""
    overrides = _overrides(cuts)
    found = await asyncio.to_thread(_built_in, context, run, overrides, pairs)
    try:
        texts = await asyncio.to_thread(_studys_sources, context) if sources is None else dict(sources)
        if texts:
            order = Order(sources=texts, run=run, cuts=overrides, pairs=list(found.pairs))
            found = _with_custom(found, await custom.evaluate(context, order))
            if not overrides:
                context.session.record(custom_event(run, found.findings.results, found.custom))
    except HydrotuiError as error:
        if sources is not None:
            raise
        found.findings.results["notes"].append(f"Custom observables are left out: {error}")
    return found


def _studys_sources(context: Context) -> dict[str, str]:
    return {name: custom.read_source(context, name) for name in custom.named_files(context)}


def _overrides(cuts: Sequence[str]) -> list[str]:
    overrides = [f"analysis.{cut.strip().removeprefix('analysis.')}" for cut in cuts]
    for key in parse_overrides(overrides):
        if (name := key.removeprefix("analysis.")) not in _CUTS:
            raise InputError(f"{name} is not a cut. The cuts are {', '.join(_CUTS)}, as in pt=[0.5, 2].")
    return overrides


def _built_in(context: Context, run: str, overrides: list[str], pairs: Sequence[Pair]) -> Analysed:
    if not has_events(context, run):
        recorded = only_recorded(context.session, run)
        elsewhere = recorded and recorded.observables
        raise InputError(f"{run}: {ONLY_RECORDED}" if elsewhere else f"{run} has no finished event. See run_status.")
    folder = StudyFolder(context.session.folder / run)
    names, status = folder.variant_names, folder.status()
    require_variants([name for pair in pairs for name in pair], names)
    analysis = folder.changed_analysis([NO_CUSTOM]).model_dump(mode="json")
    files = named_files({"analysis": analysis}, folder.path)
    require_readable(context, files)
    with faults_withheld(context, files):
        results = folder.collect([*overrides, NO_CUSTOM], status=status)
    compared = {
        (name, each["reference"]): each["observables"] for name, each in results.document["comparisons"].items()
    }
    stated = [(each.variant, each.reference) for each in context.session.events if isinstance(each, HypothesisStated)]
    for pair in (*pairs, *stated):
        if pair not in compared and set(pair) <= set(names):
            found = compare(*(results.ensembles[name] for name in pair))
            compared[pair] = {name: asdict(each) for name, each in found.items()}
    if overrides:
        results.document["figure"] = None  # it shows the run's own cuts
        results.document["notes"].append(f"Under other cuts than the run's: {', '.join(overrides)}.")
    return Analysed(run, findings_of(folder, results, status), compared, files)


def _with_custom(found: Analysed, answer: Answer) -> Analysed:
    """The dictionaries of `found` are extended in place."""
    document, described = found.findings.results, answer.descriptions
    document["descriptions"].update({name: asdict(each) for name, each in described.items()})
    for variant, summary in found.findings.summaries.items():
        values = {name: each for name, each in answer.values.get(variant, {}).items() if name in described}
        summary.observables.update(values)
        summary.descriptions.update(described)
        document["variants"][variant]["observables"].update({name: asdict(each) for name, each in values.items()})
    for ours, theirs in zip(found.pairs.values(), answer.comparisons, strict=False):
        ours.update({name: asdict(each) for name, each in theirs.items() if name in described})
    return replace(found, findings=replace(found.findings), custom=tuple(described))
