"""Tools that read results. Every table is made by code, from the stored events."""

import asyncio
import dataclasses
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, Toolbox
from hydrotui.agent.runs import custom
from hydrotui.agent.runs.analysis import Analysed, analyse, has_events
from hydrotui.agent.runs.costs import runnable_study
from hydrotui.agent.runs.custom_child import Order
from hydrotui.agent.runs.named import against_reference, beside_data, defined, named_results, percent_rows
from hydrotui.agent.runs.reading import difference_of, results_event
from hydrotui.agent.runs.recorded import only_recorded
from hydrotui.agent.runs.verdicts import judge_hypotheses, judge_responses, verdicts_text
from hydrotui.agent.runs.wording import results_text, standing
from hydrotui.agent.safety.paths import allowed_path
from hydrotui.agent.safety.study_files import reads_study_files
from hydrotui.agent.texts import write_with_folders
from hydrotui.agent.threads import uninterrupted
from hydrotui.agent.tools.study import Changes, edit_study
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import Measurement, NamedResult, Published
from hydrotui_engine.errors import InputError
from hydrotui_engine.observables import Comparison
from hydrotui_engine.observables.registry import CURVES, NUMBERS, OBSERVABLES, select
from hydrotui_engine.observables.terms import unmet
from hydrotui_engine.reporting.measured import cells, credit
from hydrotui_engine.reporting.results import Results
from hydrotui_engine.studies.definition.keys import toml
from hydrotui_engine.studies.output.initial_only import collect_initial

TOOLS = Toolbox()
MAX_INITIAL_STATES = 200_000  # in one call, which needs no approval
_NO_RUN = "initial_results"  # stands for the run in the names of its results
_OF_BARYONS = ("net_p.dndy", "pbar_over_p")  # among the main results of a run with net baryons
INITIAL_NAMES = select(groups=["initial"])
_MAIN_INITIAL = [name for name in INITIAL_NAMES if name in select("main") or NUMBERS[name].figures]


class WhichRun(Arguments):
    run: str = Field("", description="A run's folder, such as runs/001. Empty means the latest.")


class UnderCuts(WhichRun):
    cuts: list[str] = Field([], description="Other cuts, for this call only, such as pt=[0.5, 2] or eta_max=2.4")


class WhichResults(UnderCuts):
    observables: list[str] = Field([], description="Names such as pi+.v2, or all. Empty gives the main ones.")


class TwoVariants(WhichResults):
    variant: str
    reference: str


class InitialStates(Arguments):
    events: int = Field(2000, ge=2, description="For each variant; by default 2000")
    observables: list[str] = Field([], description="Names such as ecc4, or all. Empty gives the main ones.")


class NewObservable(Arguments):
    name: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,60}$", description="Of its file; the same name replaces it")
    code: str = Field(description="The whole Python file, with one or more functions marked @observable")


def _chosen(found: Analysed, asked: Sequence[str], usual: Sequence[str]) -> list[str]:
    if "all" in asked:
        return found.results.numbers
    found.require(asked)
    return list(dict.fromkeys(asked or (*usual, *found.results.asked)))


def _curve_rows(results: Results, names: Sequence[str]) -> list[str]:
    """Write out the bins of these curves, and each measured point beside the model."""
    rows, measured = [], [points for each in results.variants.values() for points in each.measured]
    for name in names:
        rows += ["", *map(" | ".join, results.curve_table(name, list(results.variants)))]
        if name not in results.curves:
            rows.append(unmet(name, next(iter(results.variants.values())).ensemble.analysis, ()) or "")
        for points in measured:
            if points[0].observable == name:
                rows += [f"\n{name} of {points[0].variant} beside {credit(points[0])}", "at | model | measured | pull"]
                rows += [" | ".join([f"{point.bin.centre:g}", *cells([point])]) for point in points if point.bin]
    return rows


def _named_bins(run: str, results: Results, names: Sequence[str]) -> Iterator[NamedResult]:
    """Name each bin of these curves, and each measured point beside them."""
    for variant, each in results.variants.items():
        for name in filter(each.summary.curves.__contains__, names):
            curve, unit = each.summary.curves[name], results.descriptions[name].unit
            blank = NamedResult(run=run, variant=variant, observable=name, unit=unit, parts={})
            for edges, value, error in zip(pairwise(curve.edges), curve.values, curve.errors, strict=True):
                parts = defined(value=Measurement(value=value, error=error))
                yield blank.model_copy(update={"bin": edges, "parts": parts})
            for point in (point for points in each.measured for point in points):
                if point.observable == name and point.bin:
                    data = Published(value=point.data, error=point.error, source=point.source)
                    parts = beside_data(data, Measurement(value=point.model, error=point.model_error))
                    yield blank.model_copy(update={"bin": (point.bin.low, point.bin.high), "parts": parts})


def _named_pair(
    run: str, results: Results, pair: tuple[str, str], compared: Mapping[str, Comparison], names: Sequence[str]
) -> Iterator[NamedResult]:
    for name in filter(compared.__contains__, names):
        unit = results.descriptions[name].unit
        parts = against_reference(difference_of(compared[name], unit))
        yield NamedResult(run=run, variant=pair[0], reference=pair[1], observable=name, unit=unit, parts=parts)


def _as_read(named: Iterable[NamedResult], cuts: Sequence[str], state: str) -> tuple[NamedResult, ...]:
    how = {"cuts": ", ".join(cuts), "provisional": state != "done"}
    return tuple(each.model_copy(update=how) for each in named)


def results_output(context: Context, found: Analysed, asked: Sequence[str], cuts: Sequence[str] = ()) -> Output:
    results = results_event(context.session.folder, context.runs.status(found.run), found.results)
    curves = [name for name in asked if name in CURVES or name in found.results.curves]
    asked = [name for name in asked if name not in curves]
    summary, state = standing(results.status), results.status.state
    bins = _as_read(_named_bins(found.run, found.results, curves), cuts, state)
    if curves and not asked:
        return Output(summary, "\n".join([summary, *_curve_rows(found.results, curves)]), results=bins)
    usual = select("main") if len(results.observables) == 1 else select("main", ["charged"])
    baryons = any(each.get("hydro.baryons") for each in found.findings.settings.values())
    names = _chosen(found, asked, [*usual, *_OF_BARYONS] if baryons else usual)
    hypotheses = judge_hypotheses(found, context.session.events)
    hypotheses = [each for each in hypotheses if not asked or each.observable in names]
    responses = list(judge_responses(found, found.usual_pairs, names if asked else [*names, *select("main")]))
    text = results_text(results, names, name_others=not asked)
    named = _as_read(named_results(results, names), cuts, state)
    if baryons and any(name.startswith("p.") for name in names):
        text += "\nnote: p is the mean of protons and antiprotons, which differ here. See net_p.dndy and pbar.dndy."
    if not asked and found.results.curves:
        text += f"\nnote: Ask for these curves by name: {', '.join(found.results.curves)}."
    text = "\n".join([text, *percent_rows(named), *_curve_rows(found.results, curves)])
    text = f"{text}\n\n{verdicts_text(hypotheses, responses)}".rstrip()
    return Output(summary, text, custom_left_out=bool(found.custom_fault), results=named + bins)


@TOOLS.tool(
    "A run's observables with errors, measured data with pulls, each variant's paired difference from the first, "
    "and the verdicts on hypotheses and usual responses. Name a curve for its bins. Other cuts need no new hydro.",
    rerun="read",
    reports_run_end=True,
)
async def run_results(context: Context, given: WhichResults) -> Output:
    run = context.runs.find(given.run)
    if not await asyncio.to_thread(has_events, context, run):
        recorded = None if given.cuts else only_recorded(context.session, run)
        results = recorded or await asyncio.to_thread(context.runs.results, run)
        text = results_text(results, given.observables if recorded else ())
        return Output(standing(results.status), text, results=tuple(named_results(results)))
    found = await analyse(context, run, given.cuts)
    return await asyncio.to_thread(results_output, context, found, given.observables, given.cuts)


@TOOLS.tool(
    "Any two variants of a run, paired by event: difference, ratio, significance, and the events that an "
    "unresolved difference would need.",
    rerun="read",
)
async def compare_variants(context: Context, given: TwoVariants) -> Output:
    run, pair = context.runs.find(given.run), (given.variant, given.reference)
    if given.variant == given.reference:
        raise InputError("Name two different variants.")
    found = await analyse(context, run, given.cuts, pairs=[pair])
    names = _chosen(found, given.observables, select("main", ["charged", "initial"]))
    status = await asyncio.to_thread(context.runs.status, run)
    summary = f"{given.variant} against {given.reference}"
    rows = [standing(status) + ("" if status.state == "done" else "; provisional"), f"{summary}, paired by event:"]
    rows += _comparison_rows(found.results, found.pairs[pair], names)
    named = _as_read(_named_pair(run, found.results, pair, found.pairs[pair], names), given.cuts, status.state)
    rows += [*percent_rows(named), *(f"note: {note}" for note in found.results.notes)]
    stated = judge_hypotheses(found, context.session.events)
    hypotheses = [each for each in stated if set(each.pair) == set(pair) and each.observable in names]
    responses = await asyncio.to_thread(lambda: list(judge_responses(found, [pair], names)))
    rows += ["", verdicts_text(hypotheses, responses)]
    return Output(summary, "\n".join(rows).rstrip(), custom_left_out=bool(found.custom_fault), results=named)


def _comparison_rows(results: Results, compared: Mapping[str, Comparison], names: Sequence[str]) -> list[str]:
    rows = []
    for name, found in compared.items():
        if name not in names:
            continue
        row = results.comparison_row(name, found)
        if found.verdict in ("identical", "undefined"):
            rows.append(f"{name}: {row.verdict}")
        else:
            difference = f"{row.difference} {results.descriptions[name].unit}".rstrip()
            sigma, needed = f" ({row.sigma} sigma)" if row.sigma else "", found.events_to_resolve
            verdict = found.verdict + sigma + (f"; would need about {needed} events" if needed else "")
            rows.append(f"{name}: difference {difference}, ratio {row.ratio}, {verdict}")
    return rows + [f"{name}: no event has it in both" for name in names if name not in compared]


@TOOLS.tool(
    "The study's initial-state observables (eccentricities, size, Npart), with no hydro. Cheap; stores nothing.",
    rerun="compute",
)
@reads_study_files
async def initial_results(context: Context, given: InitialStates) -> Output:
    study = await asyncio.to_thread(runnable_study, context.session.study_path)
    distinct = len({(variant.physics.collision, variant.physics.initial) for variant in study.variants})
    if given.events * distinct > MAX_INITIAL_STATES:
        raise InputError(f"That is more than {MAX_INITIAL_STATES} initial states in all. Ask for fewer events.")
    if unknown := [name for name in given.observables if name not in ("all", *INITIAL_NAMES)]:
        raise InputError(
            f"There is no initial-state observable {unknown[0]!r}. Choose from: {', '.join(INITIAL_NAMES)}."
        )
    began = time.monotonic()
    results = await asyncio.to_thread(collect_initial, dataclasses.replace(study, events=given.events))
    context.budget.spend_compute(time.monotonic() - began)
    names = INITIAL_NAMES if "all" in given.observables else given.observables or _MAIN_INITIAL
    summary = f"{given.events} initial states of each variant, no hydro"
    rows = [f"{summary}; statistical errors"]
    named: list[NamedResult] = []
    for variant, each in results.summaries.items():
        for name in names:
            parts, unit = defined(value=Measurement(**vars(each.observables[name]))), results.descriptions[name].unit
            named.append(NamedResult(run=_NO_RUN, variant=variant, observable=name, unit=unit, parts=parts))
        compared = results.comparisons.get(variant)
        if compared and all(each.verdict == "identical" for each in compared.observables.values()):
            rows.append(f"\n{variant} has the same initial states as {compared.reference}")
            continue
        rows.append(f"\n{variant}")
        for name in names:
            rows.append(f"{name}  {results.value(variant, name)} {results.descriptions[name].unit}".rstrip())
        if compared:
            rows += [f"against {compared.reference}:", *_comparison_rows(results, compared.observables, names)]
            named += _named_pair(_NO_RUN, results, (variant, compared.reference), compared.observables, names)
    rows += [*percent_rows(named), *(f"note: {note}" for note in results.notes)]
    return Output(summary, "\n".join(rows), results=tuple(named))


@TOOLS.tool(
    "Add observables of your own, as Python, and measure them on the latest run's stored events. The user "
    "approves the code. First read references/observables.md of the flow-analysis skill.",
    rerun="observable",
)
async def add_observable(context: Context, given: NewObservable) -> Output:
    name, source = f"observables/{given.name}.py", redact(given.code)
    try:
        compile(source, name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"This is not valid Python: {error}. Nothing was added.") from None
    path = allowed_path(context, "observables", write=True) / f"{given.name}.py"
    named = await asyncio.to_thread(custom.named_files, context)
    if name not in named and path.exists() and custom.read_source(context, name) != source:
        raise InputError(f"{name} exists, and is not the study's. Choose another name.")
    others = {each: custom.read_source(context, each) for each in named if each != name}
    sources, runs = others | {name: source}, context.runs.known()
    found = None
    try:
        if len(runs) > 0 and await asyncio.to_thread(has_events, context, runs[-1]):
            found = await analyse(context, runs[-1], sources=sources)
        else:
            await custom.evaluate(context, Order(sources=sources, run=None))
    except InputError as error:
        advice = "The flow-analysis skill's references/observables.md has the interface."
        raise InputError(f"{error}\nNothing was added. {advice}") from None

    def write() -> None:
        with context.session.remaking(context.call_id, [path]):
            write_with_folders(path, source)

    await uninterrupted(write)
    await edit_study(context, Changes(set=[f"analysis.custom={toml(list(sources))}"]))
    await uninterrupted(lambda: context.session.commit(f"Add the observable {given.name}", paths=[name]))
    added = f"Added {name} to the study. From now on it is in the results, figures and reports of every run."
    if found is None:
        return Output(f"added {name}", f"{added} It loads, and has not yet met an event.")
    own = [name for name in found.results.descriptions if name not in OBSERVABLES]
    shown = await asyncio.to_thread(results_output, context, found, own)
    return Output(f"added {name}", f"{added}\n{shown.text}", results=shown.results)
