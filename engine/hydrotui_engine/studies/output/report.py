"""The report of a study's folder."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydrotui_engine.config.tables import dotted, flatten
from hydrotui_engine.errors import InputError
from hydrotui_engine.observables import Analysis, Summary, check_analysis
from hydrotui_engine.observables.measured import PublishedData
from hydrotui_engine.observables.measured.cuts import under
from hydrotui_engine.observables.measured.matching import MINIMUM_BIAS
from hydrotui_engine.observables.measured.measurement import Keys
from hydrotui_engine.observables.registry import CURVES
from hydrotui_engine.reporting.appendix import compose_appendix
from hydrotui_engine.reporting.findings import Findings
from hydrotui_engine.reporting.report import APPENDIX, compose_report
from hydrotui_engine.reporting.results import Results, VariantResults
from hydrotui_engine.studies.definition.keys import declared_name, study_keys
from hydrotui_engine.studies.folder import StudyFolder
from hydrotui_engine.studies.output.destination import Destination
from hydrotui_engine.studies.output.measured import by_cuts
from hydrotui_engine.studies.storage.status import Status


@dataclass(frozen=True)
class Report:
    path: Path  # of the Markdown
    appendix: Path
    figures: list[Path]  # PNG and PDF
    notes: list[str]


def write_report(
    folder: StudyFolder, out: Path | None = None, overrides: Iterable[str] = (), reference: str | None = None
) -> Report:
    """Write report.md, its appendix and its figures to `out`, by default the folder's report/.

    `overrides` and `reference` are those of `StudyFolder.results`. A lone minimum-bias run is also cut into the
    classes that have data.
    """
    usual = folder.path / "report"
    ours = out is None or out.resolve() == usual.resolve()
    overrides = list(overrides)
    if spans := folder.classes_with_data(overrides):
        classes = [list(span) for span in (MINIMUM_BIAS, *spans)]
        overrides += [f"analysis.classes.centrality={classes}", 'analysis.classes.by="entropy"']
    return report_findings(gather_findings(folder, overrides, reference), out or usual, ours=ours)


def report_findings(
    findings: Findings, out: Path, opening: str = "", appended: str = "", *, ours: bool = True
) -> Report:
    """Write the report to the `Destination` of `out` and `ours`.

    The Markdown `opening` goes before its answer, and `appended` into its appendix.
    """
    for table in findings.analysis.measured:
        if table.observable not in (*findings.results.descriptions, *CURVES):
            raise InputError(f"analysis.measured: there is no observable {table.observable!r}. Check its name.")
    check_analysis(findings.analysis)
    destination = Destination(out, ours=ours)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        text, drawn = compose_report(findings, draft, opening)
        (draft / "report.md").write_bytes(text.encode())
        (draft / APPENDIX).write_bytes(compose_appendix(findings, appended).encode())
        *files, appendix, report = publish([*drawn, draft / APPENDIX, draft / "report.md"], draft, destination)
    figures = [each for each in files if each.suffix in (".png", ".pdf")]
    return Report(report, appendix, figures, [*findings.results.notes, *destination.notes])


def publish(files: Iterable[Path], draft: Path, destination: Destination) -> list[Path]:
    """Copy files from the folder `draft` to the destination: all of them, or none if one is in the way."""
    names = [path.relative_to(draft).as_posix() for path in files]
    destination.require(names)
    for name in names:
        with destination.write(name) as partial:
            shutil.copyfile(draft / name, partial)
    return [destination.path / name for name in names]


def gather_findings(folder: StudyFolder, overrides: Iterable[str], reference: str | None) -> Findings:
    status = folder.status()
    return findings_of(folder, folder.collect(overrides, reference, status), status)


def findings_of(folder: StudyFolder, results: Results, status: Status) -> Findings:
    provenance = folder.provenance()
    runs = provenance["variants"]
    provenance["variants"] = runs | {name: _made_as(each, runs) for name, each in results.variants.items()}
    settings = {name: _settings(provenance["variants"][name]) for name in results.variants}
    units, analysis = {key.name: key.unit for key in study_keys()}, Analysis.model_validate(results.details["analysis"])
    return Findings(
        results=results,
        validated=[name for name, each in results.variants.items() if status.have_passed(each.details["runs"])],
        analysis=analysis,
        settings=settings,
        units={key: units.get(declared_name(key), "") for each in settings.values() for key in each},
        provenance=provenance,
        measured_as=_measurer(folder, results, analysis),
    )


def _measurer(
    folder: StudyFolder, results: Results, analysis: Analysis
) -> Callable[[str, PublishedData], Summary | None]:
    wanted = by_cuts(each.data for result in results.variants.values() for each in result.matched)

    @functools.cache
    def measured(family: str, cuts: Keys) -> list[VariantResults]:
        built_in = analysis.model_copy(update={"custom": ()})
        return list(folder.measure(family, under(built_in, cuts), wanted[cuts]).values())

    def in_class(result: VariantResults) -> object:
        return result.centrality or (result.details["selection"] or {}).get("nch")

    def measured_as(variant: str, data: PublishedData) -> Summary | None:
        own = results.variants[variant]
        alike = (each for each in measured(own.details["family"], data.cuts) if each.centrality == own.centrality)
        return next((each.summary for each in alike if in_class(each) == in_class(own)), None)

    return measured_as


def _made_as(result: VariantResults, runs: Mapping[str, Any]) -> dict[str, Any]:
    """Return the provenance of a result's main run, in the result's own class."""
    made = runs[result.details["runs"][0]]
    collision = made["settings"]["collision"] | ({"centrality": result.centrality} if result.centrality else {})
    return dict(made, settings=made["settings"] | {"collision": collision})


def _settings(made: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that are set, with the normalisation really used."""
    settings = {dotted(key): value for key, value in flatten(made["settings"]).items()}
    settings["initial.norm"] = made["norm"]
    return {key: value for key, value in settings.items() if value is not None}
