"""A study's folder can be read while it runs or afterwards, from any host."""

import contextlib
import glob
import json
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.events import Event
from hydrotui_engine.machine.files import read_json
from hydrotui_engine.observables.classes import Span
from hydrotui_engine.observables.measured.matching import classes_with_data
from hydrotui_engine.observables.reduction import Reduction
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.observables.table import EventTable
from hydrotui_engine.physics import Physics
from hydrotui_engine.reporting.results import Results, VariantResults
from hydrotui_engine.states.film import Film, read_film
from hydrotui_engine.studies.definition.errors import error_lines
from hydrotui_engine.studies.definition.overrides import changed_table, key_path, parse_overrides
from hydrotui_engine.studies.definition.settings import StudySettings
from hydrotui_engine.studies.output.measured import stored_setup
from hydrotui_engine.studies.output.results import StoredStudy, collect_results
from hydrotui_engine.studies.runner.tuning import Tuning
from hydrotui_engine.studies.storage.layout import LaunchFiles, Layout, VariantFiles
from hydrotui_engine.studies.storage.plan import Plan, PlannedVariant, read_plan
from hydrotui_engine.studies.storage.progress import Owner, Progress
from hydrotui_engine.studies.storage.read_status import study_status
from hydrotui_engine.studies.storage.sharding import launch_progress
from hydrotui_engine.studies.storage.status import Status
from hydrotui_engine.studies.storage.store import EventStore

_POLL_SECONDS = 0.25
_PLACES = ("", "*/", "*/*/", "*/runs/*/", "sessions/*/runs/*/")


def is_study_folder(path: Path | str) -> bool:
    return Layout(Path(path)).last_launch() is not None


def find_runs(around: Path, *, live: bool) -> list["StudyFolder"]:
    """Return the runs, or only the live ones, in a folder, two levels below it or its sessions. The newest is last."""
    found = []
    for place in _PLACES:
        for launches in glob.iglob(place + Layout(Path()).launches.name, root_dir=around):  # noqa: PTH207 (never raises)
            with contextlib.suppress(HydrotuiError, OSError):
                folder = StudyFolder((around / launches).parent.resolve())
                if not live or folder.status().live:
                    found.append((folder.last_launch().plan.stat().st_mtime, folder))
    return list({folder.path: folder for _, folder in sorted(found, key=lambda each: each[0])}.values())


class StudyFolder:
    """This reads a study's folder, as of its latest launch. It writes only reduced events, where it may."""

    def __init__(self, path: Path | str, progress: Callable[[str], None] | None = None) -> None:
        self._progress = progress  # is told what a long analysis has reached
        self.path = Path(path).absolute()
        self._layout = Layout(self.path)
        launch = self.last_launch()
        self._read = launch, read_plan(launch)

    @property
    def name(self) -> str:
        return self._plan.name

    @property
    def seed(self) -> int:
        return self._plan.seed

    @property
    def analysis(self) -> Analysis:
        return self._plan.analysis

    @property
    def variant_names(self) -> tuple[str, ...]:
        return tuple(variant.name for variant in self._plan.variants)

    @property
    def study_file(self) -> Path:
        """The study as last launched, with its overrides."""
        return self.last_launch().study_file

    @property
    def figure(self) -> Path | None:
        return self._layout.figure if self._layout.figure.exists() else None

    def last_launch(self) -> LaunchFiles:
        launch = self._layout.last_launch()
        if launch is None:
            cause = "is not a study's folder" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {cause}. Name the folder that was given to `hydrotui run --out`.")
        return launch

    def status(self, progress: Progress | None = None) -> Status:
        """Return the state of the run. `progress` is for the launcher, which knows more than it has written."""
        launch = self.last_launch()
        progress, launcher = (progress, None) if progress else launch_progress(launch)
        return study_status(self._layout, self._plan, progress, launcher)

    def follow(self) -> Iterator[Status]:
        """Yield the status whenever it changes. The last is that of the run's end."""
        last = None
        while True:
            began = time.monotonic()
            status = self.status()
            pause = max(_POLL_SECONDS, 10 * (time.monotonic() - began))
            if status != last:
                yield status
            if not status.live:
                return
            last = status
            time.sleep(pause)

    def physics(self, variant: str) -> Physics:
        """Return the settings that the variant's events run with, the tuned norm among them."""
        planned = self._variant(variant)
        if planned.tuned_on is None:
            return planned.recipe.physics
        tuning = read_json(self._files(planned).tuning, Tuning)
        if tuning is None:
            raise HydrotuiError(f"The normalisation of {variant} has not been tuned yet. Run the study first.")
        return planned.recipe.physics.with_norm(tuning.norm * planned.norm_scale)

    def events(self, variant: str, *, surfaces: bool = False, particles: bool = False) -> Iterator[Event]:
        """Yield the stored events in order of index, the failed ones too."""
        files = self._files(self._variant(variant))
        origin = json.loads(files.initial_state.read_bytes()) if files.initial_state.exists() else {}
        stored = EventStore(files).events(self._plan.events, surfaces=surfaces, particles=particles)
        return (replace(event, origin=origin) for event in stored)

    def new_events(self, variant: str, known: Set[int]) -> Iterator[Event]:
        """Yield the stored events whose indices are not `known`."""
        return EventStore(self._files(self._variant(variant))).new_events(self._plan.events, known)

    def latest_film(self) -> tuple[str, Film] | None:
        """Return the film that was stored last, and its variant."""
        films = {}
        for variant in self._plan.variants:
            path = self._files(variant).film
            with contextlib.suppress(OSError):
                films[path.stat().st_mtime_ns] = variant.name, path
        if not films:
            return None
        name, path = films[max(films)]
        return (name, film) if (film := read_film(path)) else None

    def results(self, overrides: Iterable[str] = (), reference: str | None = None) -> dict[str, Any]:
        """Return the JSON of `hydrotui results`. Overrides change `[analysis]`, for this call alone.

        Variants are compared with the `reference`, by default the first, in the same centrality class.
        """
        return self.collect(overrides, reference).document

    def collect(
        self, overrides: Iterable[str] = (), reference: str | None = None, status: Status | None = None
    ) -> Results:
        """Return what `results` does, with each variant's `Summary` beside the JSON."""
        plan = self._plan.model_copy(update={"analysis": self.changed_analysis(overrides)})
        return collect_results(self._layout, plan, status or self.status(), reference, self._progress)

    def measure(
        self, family: str, analysis: Analysis, names: Collection[str] | None = None
    ) -> dict[Span | None, VariantResults]:
        """Return a family's results by class, under any analysis. Classes that were not run are left out."""
        return self._stored.measure(family, analysis, names)

    def classes_with_data(self, overrides: Iterable[str] = ()) -> list[Span]:
        """Return the classes to cut from a study of one minimum-bias run, for shipped data to stand beside it."""
        (first, *others), analysis = self._plan.variants, self.changed_analysis(overrides)
        return [] if others else classes_with_data(stored_setup(self._layout, self._plan, first), analysis)

    def weight_scale(self, variant: str) -> float:
        """Return the factor that makes the weights of a variant's events add up to its share of all collisions."""
        run = self._stored.reduced(self._variant(variant), Reduction(self.analysis, ()))
        total = EventTable([run.blocks]).classifier("weight").sum()
        return float((run.span[1] - run.span[0]) / 100 / total) if total > 0 else 0.0

    def memberships(self, result: str) -> dict[str, dict[int, float]]:
        """Return the events of one of the results by variant and index, with weights that add up to 1."""
        stored, reduction = self._stored, Reduction(self.analysis, ())
        for family in (each for each in stored.families if result == each or result.startswith(f"{each}/")):
            for each in stored.classes(family, reduction):
                if each.name == result:
                    table, sample = each.results.ensemble.events.table, each.results.ensemble.events.sample
                    found: dict[str, dict[int, float]] = {}
                    for place in np.flatnonzero(sample.weights):
                        events = found.setdefault(each.runs[table.run[sample.rows[place]]], {})
                        events[int(sample.indices[place])] = float(sample.weights[place] / sample.weights.sum())
                    return found
        raise InputError(f"{self.path} has no result {result!r}. `hydrotui results` names them.")

    def provenance(self) -> dict[str, Any]:
        """Return what it takes to make the study again, and what really made it."""
        plan = self._plan
        owners = (read_json(path, Owner) for path in sorted(self._layout.launches.glob("[0-9]*/owner.json")))
        return {
            "format": plan.format,
            "name": plan.name,
            "seed": plan.seed,
            "events": plan.events,
            "analysis": plan.analysis.model_dump(mode="json"),
            "warnings": list(plan.warnings),
            "launches": [
                {"started": owner.started.isoformat(), "host": owner.launcher.host, "versions": owner.versions}
                for owner in owners
                if owner
            ],
            "variants": {variant.name: self._provenance_of(variant, plan.events) for variant in plan.variants},
        }

    def _provenance_of(self, variant: PlannedVariant, events: int) -> dict[str, Any]:
        files = self._files(variant)
        store, tuning = EventStore(files), read_json(files.tuning, Tuning)
        source = files.initial_state
        makers = Counter(json.dumps(maker) for maker in store.makers(events))
        return {
            "folder": str(files.folder.relative_to(self.path)),
            "changes": variant.changes,
            "tune": variant.tune.model_dump(mode="json"),
            "settings": variant.recipe.physics.model_dump(mode="json"),
            "inputs": variant.recipe.inputs,
            "initial_state": json.loads(source.read_bytes()) if source.exists() else None,
            "hadron_table": variant.recipe.hadron_table,
            "physics_revision": variant.recipe.revision,
            "eos": variant.recipe.physics.hydro.eos,
            "norm": variant.norm(tuning.norm if tuning else None),
            "tuning": tuning.model_dump(mode="json") if tuning else None,
            "made_by": [json.loads(maker) | {"events": count} for maker, count in makers.items()],
            "failures": [{"index": index, "cause": cause} for index, cause in store.failures(events).items()],
        }

    @property
    def _stored(self) -> StoredStudy:
        return StoredStudy(self._layout, self._plan, self._progress)

    @property
    def _plan(self) -> Plan:
        launch = self.last_launch()
        if launch != self._read[0]:
            self._read = launch, read_plan(launch)
        return self._read[1]

    def _variant(self, name: str) -> PlannedVariant:
        for variant in self._plan.variants:
            if variant.name == name:
                return variant
        raise InputError(f"{self.path} has no variant {name!r}. It has: {', '.join(self.variant_names)}.")

    def _files(self, variant: PlannedVariant) -> VariantFiles:
        return self._layout.variant(variant.folder)

    def changed_analysis(self, overrides: Iterable[str]) -> Analysis:
        """Return the analysis that `results` would use."""
        changes = parse_overrides(overrides)
        for name in changes:
            if key_path(name)[0] != "analysis":
                raise InputError(f"{name}: only analysis.* can change here. For the rest, use `hydrotui run`.")
        table = changed_table({"analysis": self.analysis.model_dump(mode="json")}, changes)
        try:
            return StudySettings.model_validate(table).analysis.located(Path.cwd())
        except ValidationError as error:
            raise InputError("\n".join(error_lines(error))) from None
