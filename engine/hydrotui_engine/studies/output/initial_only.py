"""The initial-state observables of a study's events, with no hydro and no folder."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydrotui_engine.machine import backends
from hydrotui_engine.machine.workers import check_workers, worker_environments
from hydrotui_engine.observables import Ensemble
from hydrotui_engine.observables.classes import Classes
from hydrotui_engine.physics import Physics
from hydrotui_engine.reporting.results import Counts, Results
from hydrotui_engine.stages.initial.centrality import ClassEdges, class_edges
from hydrotui_engine.studies.check import initial_state_warnings
from hydrotui_engine.studies.definition.study import Study
from hydrotui_engine.studies.output.classes import ReducedRun, family_results, method_note
from hydrotui_engine.studies.output.results import check_reference, compared
from hydrotui_engine.studies.runner.pool import WORKER_COMMAND, Pool
from hydrotui_engine.studies.runner.tasks import Engine, InitialStates
from hydrotui_engine.tunes.use import tune_sentences

_EVENTS_PER_TASK = 500
_WORKER_BYTES = 600_000_000


@dataclass(frozen=True)
class FindEdges:
    """A worker's task: the edges of the centrality class."""

    physics: Physics

    def __call__(self, engine: Engine) -> ClassEdges | None:
        return class_edges(engine.source(self.physics).describe())


def initial_results(study: Study, workers: int | None = None, reference: str | None = None) -> dict[str, Any]:
    """Return the JSON of `hydrotui initial`. The events are those that `run` gives to the hydro."""
    return collect_initial(study, workers, reference).document


def collect_initial(study: Study, workers: int | None = None, reference: str | None = None) -> Results:
    check_workers(workers)
    check_reference([variant.family for variant in study.variants], reference)
    warnings = initial_state_warnings(study)
    distinct = list(dict.fromkeys(_initial_part(variant.physics) for variant in study.variants))
    tasks = [
        InitialStates(physics, study.seed, range(start, min(start + _EVENTS_PER_TASK, study.events)))
        for physics in distinct
        for start in range(0, study.events, _EVENTS_PER_TASK)
    ]
    probe = backends.choose(study.variants[0].physics.hydro.backend)
    environments = worker_environments(probe.backend, workers or study.launcher.workers, len(tasks), _WORKER_BYTES)
    logs = Path(tempfile.mkdtemp(prefix="hydrotui-initial-"))  # kept if an error may point to it
    pool = Pool(probe, environments, logs, WORKER_COMMAND)
    try:
        edges = pool.map([FindEdges(physics) for physics in distinct])
        ensembles = {physics: Ensemble(study.analysis, each) for physics, each in zip(distinct, edges, strict=True)}
        for task, states in zip(tasks, pool.map(tasks), strict=True):
            for index, properties in zip(task.indices, states, strict=True):
                ensembles[task.physics].add_initial(index, properties)
        pool.dismiss()
        pool.wait()
    finally:
        pool.kill()
    shutil.rmtree(logs)

    families: dict[str, list[ReducedRun]] = {}
    events, listed = Counts(study.events, 0, study.events), study.analysis.classes.centrality
    for each in study.variants:
        ensemble, details = ensembles[_initial_part(each.physics)], {"changes": each.changes}
        run = ReducedRun(each.name, each.physics, ensemble.edges, ensemble.blocks, events, details)
        families.setdefault(each.family, []).append(run)
    classes = Classes(centrality=listed, by="entropy") if listed else Classes()  # there are no hadrons to cut on
    variants, comparisons, notes = compared(
        {
            name: family_results(name, runs, ensemble.reduction, classes, initial_only=True)
            for name, runs in families.items()
        },
        reference,
    )
    notes += [method_note(Classes(by="entropy"))] if study.analysis.classes else []
    if any(each.physics.longitudinal or _has_planes(each.physics) for each in study.variants):
        notes.append(
            "These are of the reduced thickness, or of a file's plane eta_s = 0. They say nothing of the dependence "
            "on eta_s, nor of net baryons: initial_state gives those in Python."
        )
    notes += tune_sentences([each.tune for each in study.variants])
    device = {"backend": probe.backend, "device": probe.detail}
    return Results(study.name, variants, comparisons, [*warnings, *notes], details=device)


def _has_planes(physics: Physics) -> bool:
    from hydrotui_engine.stages.initial.file_source import FileEvents  # which loads SciPy and h5py

    return physics.initial.model == "file" and FileEvents(physics.initial).eta_step is not None


def _initial_part(physics: Physics) -> Physics:
    """Keep the settings that decide the initial state, so that variants which agree in them share its events."""
    initial = physics.initial.model_copy(update={"norm": None, "dnch_deta": None})
    return Physics.model_validate({"collision": physics.collision, "nuclei": physics.nuclei_in_use, "initial": initial})
