"""The initial-state observables of a study's events, with no hydro and no folder."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydrotui_engine.machine import backends
from hydrotui_engine.machine.workers import check_workers, worker_environments
from hydrotui_engine.observables import Ensemble
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.centrality import ClassEdges, class_edges
from hydrotui_engine.studies.check import initial_state_warnings
from hydrotui_engine.studies.definition.study import Study
from hydrotui_engine.studies.output.results import Measured, check_reference, class_of, tabulate
from hydrotui_engine.studies.runner.pool import WORKER_COMMAND, Pool
from hydrotui_engine.studies.runner.tasks import Engine, InitialStates

_EVENTS_PER_TASK = 500
_WORKER_BYTES = 600_000_000


@dataclass(frozen=True)
class FindEdges:
    """A worker's task: the edges of the centrality class."""

    physics: Physics

    def perform(self, engine: Engine) -> ClassEdges | None:
        return class_edges(engine.source(self.physics).describe())


def initial_results(study: Study, workers: int | None = None, reference: str | None = None) -> dict[str, Any]:
    """The JSON of `hydrotui initial`. The events are those that `run` gives to the hydro."""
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

    measured = []
    for variant in study.variants:
        entry = {
            "events": {"done": study.events, "failed": 0, "total": study.events},
            "centrality": class_of(variant.physics),
            "changes": variant.changes,
        }
        ensemble = ensembles[_initial_part(variant.physics)]
        measured.append(Measured(variant.name, variant.family, variant.physics, ensemble, entry))
    head = {"name": study.name, "backend": probe.backend, "device": probe.detail}
    return tabulate(head | {"notes": list(warnings)}, measured, reference).document


def _initial_part(physics: Physics) -> Physics:
    """Variants that differ only after the initial state share its events."""
    initial = physics.initial.model_copy(update={"norm": None, "dnch_deta": None})
    return Physics.model_validate({"collision": physics.collision, "initial": initial})
