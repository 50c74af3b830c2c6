"""The measured data that stand beside the results of a study, and the model under each measurement's own cuts."""

import contextlib
import functools
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from hydrotui_engine.errors import InputError
from hydrotui_engine.observables import Analysis
from hydrotui_engine.observables.measured import Conditions, Matches, PublishedData, Setup, match_measurements
from hydrotui_engine.observables.measured.cuts import cuts_text, under
from hydrotui_engine.observables.measured.measurement import Keys
from hydrotui_engine.observables.measured.notation import Range
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.observables.terms import unmet
from hydrotui_engine.physics import Physics
from hydrotui_engine.reporting.measured import Matched
from hydrotui_engine.reporting.results import VariantResults
from hydrotui_engine.stages.initial.nucleus_settings import Nuclei
from hydrotui_engine.stages.initial.settings import Collision
from hydrotui_engine.studies.definition.classes import reported_classes
from hydrotui_engine.studies.definition.study import Study
from hydrotui_engine.studies.storage.layout import Layout
from hydrotui_engine.studies.storage.plan import Plan, PlannedVariant

System = tuple[int, int] | None  # mass numbers
# Gives a family's results by name, for each analysis and the observables wanted under it.
Measure = Callable[[str, Sequence[tuple[Analysis, Collection[str]]]], Sequence[Mapping[str, VariantResults]]]


def study_measurements(study: Study) -> Matches:
    """Match data to the results that a study will have. This starts no kernel."""
    system: Callable[[Collision, Nuclei], System] = functools.cache(_system)
    setups = {
        name: _setup(each.physics, system(each.physics.collision, each.physics.nuclei), span, study.output.sums)
        for name, (each, span) in reported_classes(study).items()
    }
    return match_measurements(setups, study.analysis)


def stored_setup(layout: Layout, plan: Plan, run: PlannedVariant, centrality: Range | None = None) -> Setup:
    """Describe a stored run, by default in its own class. Its folder knows the nuclei even if their files are gone."""
    physics, origin = run.recipe.physics, layout.variant(run.folder).initial_state
    state = json.loads(origin.read_bytes()) if origin.exists() else {}
    system: System
    if "projectile" in state:
        system = state["projectile"]["mass_number"], state["target"]["mass_number"]
    else:
        system = _system(physics.collision, physics.nuclei)
    own = physics.collision.centrality
    unclassed = physics.initial.model == "file" and own == (0, 100)
    return _setup(physics, system, centrality or (None if unclassed else own), plan.output.sums)


def with_measurements(
    results: Mapping[str, VariantResults], layout: Layout, plan: Plan, measure: Measure
) -> tuple[dict[str, VariantResults], list[str]]:
    """Set the matching data beside each result, measured anew where their cuts are not the study's; and add notes."""
    runs, setups = {each.name: each for each in plan.variants}, {}
    for name, result in results.items():
        span = (result.centrality[0], result.centrality[1]) if result.centrality else None
        setup = stored_setup(layout, plan, runs[result.details["runs"][0]], span)
        by_nch = span is None and result.details["selection"]
        setups[name] = replace(setup, collision=replace(setup.collision, centrality=None)) if by_nch else setup
    matches = match_measurements(setups, plan.analysis, strict=False)
    wanted: dict[str, dict[Keys, set[str]]] = defaultdict(lambda: defaultdict(set))
    for name, shown in matches.shown.items():
        for cuts, observables in by_cuts(shown).items():
            wanted[results[name].details["family"]][cuts] |= observables
    anew: dict[tuple[str, Keys], VariantResults] = {}
    for family, groups in wanted.items():
        each_under = measure(family, [(under(plan.analysis, cuts), names) for cuts, names in groups.items()])
        anew |= {(name, cuts): own[name] for cuts, own in zip(groups, each_under, strict=True) for name in own}
    found, notes = {}, dict.fromkeys(matches.notes)
    for name, result in results.items():
        matched = []
        for data in matches.shown[name] if result.events.done else ():
            source = anew[name, data.cuts] if data.cuts else result
            if not (advice := _lacking(data, source)):
                matched.append(Matched(name, setups[name].collision.centrality, data, source.summary))
            elif not (data.dataset and _lacking(data, result)):  # shipped data are no reason to miss a result
                own = f" ({words})" if (words := cuts_text(data.cuts)) else ""
                notes[f"{data.label}'s {data.observable}{own} is not shown: {advice}"] = None
        found[name] = replace(result, matched=matched)
    return found, list(notes)


def by_cuts(shown: Iterable[PublishedData]) -> dict[Keys, set[str]]:
    """Name the observables that have to be measured under each set of other cuts than the study's."""
    groups = defaultdict(set)
    for each in shown:
        if each.cuts:
            groups[each.cuts].add(each.model_observable)
    return groups


def _lacking(data: PublishedData, result: VariantResults) -> str | None:
    if data.observable not in OBSERVABLES:
        return None
    return unmet(data.model_observable, result.ensemble.analysis, result.ensemble.events.table.names)


def _system(collision: Collision, nuclei: Nuclei) -> System:
    from hydrotui_engine.stages.initial.library import find_nucleus  # which loads h5py

    with contextlib.suppress(InputError):  # a grid from a file needs no nuclei, and for TRENTo `check` reports it
        projectile, target = (
            find_nucleus(name, collision.mass_number, nuclei) for name in (collision.projectile, collision.target)
        )
        return projectile.mass_number, target.mass_number
    return None


def _setup(physics: Physics, system: System, centrality: Range | None, sums: Iterable[str]) -> Setup:
    decayed = physics.freezeout.method == "sample" and physics.freezeout.decays
    return Setup(
        Conditions(system, physics.collision.sqrt_s, centrality, frame_rapidity=physics.frame_rapidity),
        complete=decayed and physics.initial.model != "file",
        boost_invariant=physics.hydro.dimensions == 2,
        sums=tuple(sums),
    )
