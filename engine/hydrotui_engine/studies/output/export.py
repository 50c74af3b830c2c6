"""A study's folder is exported here in the formats of other programs."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import Literal

from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.formats.music import write_music_surface
from hydrotui_engine.formats.oscar import OscarWriter
from hydrotui_engine.formats.spreadsheet import Cell, write_csv
from hydrotui_engine.machine.backends import BackendChoice
from hydrotui_engine.observables import Analysis, EventData
from hydrotui_engine.observables.estimates import defined
from hydrotui_engine.observables.topics.flow import FLOW_HARMONICS
from hydrotui_engine.physics import Physics
from hydrotui_engine.reporting import tables
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.stages.particlization.chemistry import chemistry_of
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.studies.folder import StudyFolder
from hydrotui_engine.studies.output.destination import Destination
from hydrotui_engine.studies.output.medium import BINARY_COLLISIONS, EVOLUTION, JET_DATA, medium_files
from hydrotui_engine.studies.output.particle_lists import ParticleLists
from hydrotui_engine.studies.output.remake import Remaker
from hydrotui_engine.studies.output.report import gather_findings

Format = Literal["csv", "design", "hepmc", "oscar", "surface", "medium"]
Formats = Collection[Format]
BY_EVENT = {"hepmc", "oscar", "surface", "medium"}

_TABLES = {
    "observables.csv": ("csv", tables.write_observables),
    "curves.csv": ("csv", tables.write_curves),
    "comparisons.csv": ("csv", tables.write_comparisons),
    "design.csv": ("design", tables.write_design),
    "design-covariance.csv": ("design", tables.write_design_covariance),
    "design-covariance.npz": ("design", tables.write_design_factor),
}
_PARTICLE_FILES = {"oscar": "particles.oscar", "hepmc": "particles.hepmc"}
_EVERY_EVENT = range(2**63 - 1)


@dataclass
class Export:
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def export_study(
    folder: StudyFolder,
    formats: Formats = ("csv", "design"),
    out: Path | None = None,
    *,
    overrides: Iterable[str] = (),
    reference: str | None = None,
    variants: Sequence[str] = (),
    events: str | None = None,
    backend: BackendChoice | None = None,
) -> Export:
    """Write to `out`, by default the folder's export/.

    Tables hold every variant and event, under `overrides` and `reference` as in `StudyFolder.results`.
    Particles, surfaces and media are those of `variants`, by default all, and of `events` ("0-9,12" or "all"), by
    default the first finished one. Those that the run did not keep are made again, on `backend`.
    """
    by_event = BY_EVENT & set(formats)
    if not by_event and (variants or events is not None):
        raise InputError("--variant and --events choose among events: add --format hepmc, oscar, surface or medium.")
    wanted = None if events is None else _parse_events(events)
    chosen = list(dict.fromkeys(variants or folder.variant_names)) if by_event else []
    for variant in chosen:
        if folder.physics(variant).freezeout.method == "integrate" and _PARTICLE_FILES.keys() & formats:
            raise InputError(f'{variant} has no particles: it ran with freezeout.method = "integrate".')

    export, analysis = Export(), folder.changed_analysis(overrides := tuple(overrides))
    indices = {variant: _finished(folder, variant, wanted, export) for variant in chosen}
    destination = Destination(out or folder.path / "export", ours=out is None)
    with Remaker(folder, backend) as remaker:
        names = [name for name, (kind, _) in _TABLES.items() if kind in formats]
        names += ["events.csv"] if "csv" in formats else []
        for variant in chosen:
            files = _names_by_event(folder.physics(variant), indices[variant], formats)
            names += [f"{remaker.folder_name(variant)}/{file}" for file in files]
        destination.require(names)
        if set(formats) - by_event:
            _export_tables(folder, formats, destination, gather_findings(folder, overrides, reference), export)
        for variant in chosen:
            _EventExport(remaker, variant, indices[variant], destination, export).write(formats, analysis)
        export.notes += [
            f"{variant}: {len(indices)} events made again differ from the stored ones, first event "
            f"{min(indices)}. Another back end or version rounds differently, and then samples other hadrons."
            for variant, indices in remaker.differing.items()
        ]
    export.notes += destination.notes
    return export


def _parse_events(text: str) -> list[range]:
    if text.strip() == "all":
        return [_EVERY_EVENT]
    spans = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*([0-9]{1,12})\s*(?:-\s*([0-9]{1,12})\s*)?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise InputError(f"--events {text}: give indices and rising ranges, such as 0-9,12, or all.")
        spans.append(range(int(found[1]), int(found[2] or found[1]) + 1))
    return spans


def _export_tables(folder: StudyFolder, formats: Formats, out: Destination, findings: Findings, export: Export) -> None:
    export.notes += findings.results.notes
    for name, (kind, write) in _TABLES.items():
        if kind in formats:
            with _written(out, name, export) as partial:
                write(findings, partial)
    if "csv" in formats:
        with _written(out, "events.csv", export) as partial:
            _write_events(folder, findings.analysis, partial)


def _write_events(folder: StudyFolder, analysis: Analysis, path: Path) -> None:
    firsts = (event for variant in folder.variant_names for event in islice(folder.events(variant), 1))
    initial = list(dict.fromkeys(name for event in firsts for name in event.initial))
    health = [each.name for each in dataclasses.fields(Diagnostics)]
    hadrons = ["multiplicity", "mean_pt", *(f"v{n}_squared" for n in FLOW_HARMONICS)]

    def row(variant: str, event: Event) -> list[Cell]:
        numbers = [event.initial.get(name) for name in initial] + list(dataclasses.astuple(event.diagnostics))
        if event.moments is None:
            numbers += [None] * len(hadrons)
        else:
            charged = EventData(event.initial, event.moments, analysis).charged()
            numbers += [charged.count, charged.mean_pt, *map(charged.flow_squared, FLOW_HARMONICS)]
        return [variant, event.index, *(x and defined(x) for x in numbers), event.failure]

    rows = (row(variant, event) for variant in folder.variant_names for event in folder.events(variant))
    write_csv(path, ["variant", "event", *initial, *health, *hadrons, "failure"], rows)


def _names_by_event(physics: Physics, indices: set[int], formats: Formats) -> Iterator[str]:
    yield from (name for kind, name in _PARTICLE_FILES.items() if kind in formats)
    yield from (f"surface-{index}.dat" for index in indices if "surface" in formats)
    yield from (f"event-{index}/{name}" for index in indices for name in medium_files(physics) if "medium" in formats)


@dataclass(frozen=True)
class _EventExport:
    """This writes the events of one variant that have these `indices`."""

    remaker: Remaker
    variant: str
    indices: set[int]
    out: Destination
    export: Export

    def write(self, formats: Formats, analysis: Analysis) -> None:
        remaker, variant, folder = self.remaker, self.variant, self.remaker.folder
        physics, surfaces = folder.physics(variant), "surface" in formats
        with contextlib.ExitStack() as stack:
            opening = {"oscar": self._oscar, "hepmc": self._hepmc}
            writers = [stack.enter_context(start()) for kind, start in opening.items() if kind in formats]
            if writers:
                lists = ParticleLists(physics, analysis, folder.seed, self._stored())
                self._note(lists.describe())
            for stored in self._stored(surfaces=surfaces or bool(writers), particles=bool(writers)):
                suffices = bool(writers) and lists.suffices(stored)
                event = remaker.complete(variant, stored, surface=surfaces, particles=suffices)
                if writers:
                    collisions = lists.of(event if suffices else remaker.remake(variant, event, lists.oversampled))
                    for write in writers:
                        write(stored, collisions)
                if surfaces and event.surface is not None:
                    gas = chemistry_of(event.surface, widths=physics.freezeout.widths)
                    with self._written(f"surface-{event.index}.dat") as partial:
                        write_music_surface(event.surface, partial, gas)
                if "medium" in formats:
                    self._medium(stored, medium_files(physics))
        if surfaces and physics.hydro.dimensions == 2:
            self.export.notes.append(f"{variant} is boost invariant: each surface is one unit of space-time rapidity.")
        if "medium" in formats and physics.hydro.dimensions == 3:
            self._note(f"{JET_DATA} is a boost-invariant format, and holds only the plane eta_s = 0.")
        if surfaces and physics.hydro.baryons:
            self._note("The surfaces have 34 columns: tell iSS that the net baryon density and its diffusion are on.")
        if "medium" in formats and physics.hydro.baryons:
            self._note(f"{JET_DATA} has no place for net baryons. {EVOLUTION} has their density and mu_B.")
        if "medium" in formats and physics.hydro.terms.diffusion:
            self._note(f"{EVOLUTION} lacks the diffusion current, which MUSIC scales by a table of its own.")
        if "medium" in formats and BINARY_COLLISIONS not in medium_files(physics):
            self._note("A grid from a file has no nucleons, so there are no binary collisions to write.")

    @contextlib.contextmanager
    def _oscar(self) -> Iterator[Callable[[Event, Particles], None]]:
        with (
            self._written(_PARTICLE_FILES["oscar"]) as partial,
            partial.open("w", encoding="ascii", newline="\n") as file,
        ):
            writer = OscarWriter(file)
            yield lambda event, lists: writer.write(event.index, lists, event.initial.get("b", 0.0), event.weight)
        if any(event.weight != 1 for event in self._stored()):
            self._note("The events have weights, which OSCAR gives only in comments. An analysis must use them.")

    @contextlib.contextmanager
    def _hepmc(self) -> Iterator[Callable[[Event, Particles], None]]:
        from hydrotui_engine.formats.hepmc import HepMCWriter
        from hydrotui_engine.studies.output.hepmc_records import HepMCRecords

        folder, records = self.remaker.folder, HepMCRecords(self.remaker, self.variant)
        sqrt_s, scale = folder.physics(self.variant).collision.sqrt_s, self._weight_scale()
        with (
            self._written(_PARTICLE_FILES["hepmc"]) as partial,
            HepMCWriter(partial, records.beams, sqrt_s, folder.seed, records.rapidity_shift) as writer,
        ):
            yield lambda event, lists: writer.write(
                event.index, lists, scale * event.weight / lists.samples, records.heavy_ion(event)
            )
        for note in records.notes:
            self._note(note)

    def _weight_scale(self) -> float:
        """Return the factor by which the exported events weigh as much as their class's share of the cross section."""
        folder = self.remaker.folder
        if not (scale := folder.weight_scale(self.variant)):
            self._note("Its signed weights do not add up to a positive sum, so they are not scaled. Run more events.")
            return 1.0
        return scale * folder.status().variants[self.variant].events.done / len(self.indices)

    def _medium(self, stored: Event, names: Iterable[str]) -> None:
        with contextlib.ExitStack() as stack:
            paths = {name: stack.enter_context(self._written(f"event-{stored.index}/{name}")) for name in names}
            self.remaker.write_medium(self.variant, stored, stored.weight, paths)

    def _stored(self, **kept: bool) -> Iterator[Event]:
        last = max(self.indices)
        stored = takewhile(lambda event: event.index <= last, self.remaker.folder.events(self.variant, **kept))
        return (event for event in stored if event.index in self.indices)

    def _written(self, name: str) -> contextlib.AbstractContextManager[Path]:
        return _written(self.out, f"{self.remaker.folder_name(self.variant)}/{name}", self.export)

    def _note(self, text: str) -> None:
        self.export.notes.append(f"{self.variant}: {text}")


def _finished(folder: StudyFolder, variant: str, wanted: list[range] | None, export: Export) -> set[int]:
    """Return the wanted events that have run without failing."""
    status = folder.status().variants[variant]
    if status.deepest_tier < len(status.tiers):
        export.notes.append(f"{variant} is not validated: do not rely on its events.")
    if wanted is None:
        indices = set(islice((event.index for event in folder.events(variant) if not event.failure), 1))
        export.notes += [f"{variant}: only event {index} was written. Choose with --events." for index in indices]
    else:
        last = max(span[-1] for span in wanted)
        if wanted != [_EVERY_EVENT] and last >= status.events.total:
            raise InputError(f"--events: there is no event {last}. The last is {status.events.total - 1}.")
        asked = {index for span in wanted for index in span[: status.events.total]}
        stored = takewhile(lambda event: event.index <= last, folder.events(variant))
        indices = {event.index for event in stored if not event.failure} & asked
        if lacking := sorted(asked - indices):
            export.notes.append(
                f"{variant}: {len(lacking)} events have failed or not yet run, first event {lacking[0]}."
            )
    if not indices:
        raise HydrotuiError(f"{variant} has no finished event to export among those asked for. See its status.")
    return indices


@contextlib.contextmanager
def _written(out: Destination, name: str, export: Export) -> Iterator[Path]:
    with out.write(name) as partial:
        yield partial
    export.files.append(out.path / name)
