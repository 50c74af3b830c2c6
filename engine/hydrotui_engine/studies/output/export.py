"""A study's folder is exported here in the formats of other programs."""

import contextlib
import dataclasses
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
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
from hydrotui_engine.reporting import tables
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.studies.folder import StudyFolder
from hydrotui_engine.studies.output.destination import Destination
from hydrotui_engine.studies.output.particle_lists import ParticleLists
from hydrotui_engine.studies.output.remake import Remaker
from hydrotui_engine.studies.output.report import gather_findings

Format = Literal["csv", "design", "oscar", "surface"]
Formats = Collection[Format]

_TABLES = {
    "observables.csv": ("csv", tables.write_observables),
    "curves.csv": ("csv", tables.write_curves),
    "comparisons.csv": ("csv", tables.write_comparisons),
    "design.csv": ("design", tables.write_design),
    "design-covariance.csv": ("design", tables.write_design_covariance),
    "design-covariance.npz": ("design", tables.write_design_factor),
}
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
    Particles and surfaces are those of `variants`, by default all, and of `events` ("0-9,12" or "all"), by
    default the first finished one. Those that the run did not keep are made again, on `backend`.
    """
    by_event = {"oscar", "surface"} & set(formats)
    if not by_event and (variants or events is not None):
        raise InputError("--variant and --events choose particles and surfaces: add --format oscar or surface.")
    wanted = None if events is None else _parse_events(events)
    chosen = list(dict.fromkeys(variants or folder.variant_names)) if by_event else []
    for variant in chosen:
        if folder.physics(variant).freezeout.method == "integrate" and "oscar" in formats:
            raise InputError(f'{variant} has no particles: it ran with freezeout.method = "integrate".')

    export = Export()
    indices = {variant: _finished(folder, variant, wanted, export) for variant in chosen}
    destination = Destination(out or folder.path / "export", ours=out is None)
    with Remaker(folder, backend) as remaker:
        names = [name for name, (kind, _) in _TABLES.items() if kind in formats]
        names += ["events.csv"] if "csv" in formats else []
        for variant in chosen:
            files = ["particles.oscar"] if "oscar" in formats else []
            files += [f"surface-{index}.dat" for index in indices[variant] if "surface" in formats]
            names += [f"{remaker.folder_name(variant)}/{file}" for file in files]
        destination.require(names)
        if set(formats) - by_event:
            _export_tables(folder, formats, destination, gather_findings(folder, overrides, reference), export)
        for variant in chosen:
            _export_events(remaker, variant, indices[variant], formats, destination, export)
        export.notes += [
            f"{variant}: {len(indices)} events made again differ from the stored ones, first event "
            f"{indices[0]}. Another back end or version rounds differently, and then samples other hadrons."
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


def _export_events(
    remaker: Remaker, variant: str, indices: set[int], formats: Formats, out: Destination, export: Export
) -> None:
    folder = remaker.folder
    surfaces, particles = "surface" in formats, "oscar" in formats
    name, physics = remaker.folder_name(variant), folder.physics(variant)

    def chosen(**kept: bool) -> Iterator[Event]:
        stored = takewhile(lambda event: event.index <= max(indices), folder.events(variant, **kept))
        return (event for event in stored if event.index in indices)

    with contextlib.ExitStack() as stack:
        if particles:
            partial = stack.enter_context(_written(out, f"{name}/particles.oscar", export))
            oscar = OscarWriter(stack.enter_context(partial.open("w", encoding="ascii", newline="\n")))
            lists = ParticleLists(physics, folder.analysis, folder.seed, chosen())
            export.notes.append(f"{variant}: {lists.describe()}")
        for stored in chosen(surfaces=True, particles=particles):
            event = remaker.complete(variant, stored, surface=surfaces, particles=particles and lists.suffices(stored))
            if particles:
                sampled = event if lists.suffices(stored) else remaker.remake(variant, event, lists.oversampled)
                oscar.write(event.index, lists.of(sampled), event.initial.get("b", 0.0))
            if surfaces and event.surface is not None:
                with _written(out, f"{name}/surface-{event.index}.dat", export) as partial:
                    write_music_surface(event.surface, partial)
    if surfaces and physics.hydro.dimensions == 2:
        export.notes.append(f"{variant} is boost invariant: each surface is one unit of space-time rapidity.")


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
