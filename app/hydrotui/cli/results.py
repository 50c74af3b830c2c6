"""`hydrotui results` and `hydrotui initial`."""

from typing import TYPE_CHECKING

from hydrotui.cli.approving import TrustOption, approved_folder, approved_study
from hydrotui.cli.options import (
    AllOption,
    CutsOption,
    FolderArgument,
    ReferenceOption,
    SetOption,
    StudyArgument,
    WorkersOption,
)
from hydrotui.cli.output import JsonOption, print_json, print_table, print_text
from hydrotui.cli.skill_use import outside_run, show_results
from hydrotui_engine.errors import InputError

if TYPE_CHECKING:
    from hydrotui_engine.reporting.results import Results

_COLUMNS = 4  # variants side by side


def results(
    folder: FolderArgument,
    overrides: CutsOption = None,
    reference: ReferenceOption = None,
    trusted: TrustOption = False,
    everything: AllOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show observables with errors, and paired comparisons."""
    if outside := outside_run(folder):
        if overrides or reference:
            raise InputError(f"--set and --reference are for a study's folder, and {folder} is an outside code's.")
        show_results(outside, as_json)
        return
    with approved_folder(folder, overrides or (), trusted) as stored:
        found = stored.collect(overrides or (), reference)
    print_json(found.document) if as_json else print_results(found, everything)


def initial(
    file: StudyArgument,
    overrides: SetOption = None,
    workers: WorkersOption = None,
    reference: ReferenceOption = None,
    trusted: TrustOption = False,
    everything: AllOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show initial-state observables: no hydro, and no folder."""
    from hydrotui_engine import studies
    from hydrotui_engine.studies.output.initial_only import collect_initial

    study = studies.load_study(file, overrides or ())
    with approved_study(study, overrides or (), trusted):
        found = collect_initial(study, workers, reference)
    print_json(found.document) if as_json else print_results(found, everything)


def print_results(found: "Results", everything: bool) -> None:
    from hydrotui_engine.observables.registry import select

    names = found.numbers if everything else [*select("main"), *found.custom]
    print_text(f"{found.name}: {found.state}" if found.state else found.name)
    for start in range(0, len(found.variants), _COLUMNS):
        variants = list(found.variants)[start:][:_COLUMNS]
        counts = (found.variants[name].events for name in variants)
        events = ["events", *(f"{each.done} done, {each.failed} failed" for each in counts)]
        print_text()
        print_table([["", *variants], events, *found.value_rows(variants, names)])
    for variant, comparison in found.comparisons.items():
        if rows := found.comparison_rows(variant, names):
            cells = [(row.label, row.difference, row.ratio, row.sigma, row.verdict) for row in rows]
            print_text(f"\n{variant} against {comparison.reference}, paired event by event")
            print_table([("", "difference", "ratio", "sigma", ""), *cells])
    if found.notes or found.figure:
        print_text()
    for note in found.notes:
        print_text(f"note: {note}")
    if found.figure:
        print_text(f"figure: {found.figure}")
