"""`hydrotui results` and `hydrotui initial`."""

from typing import Any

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
from hydrotui_engine.reporting.rounding import with_error

_HEADLINE = (
    *("dnch_deta", "mean_pt", "v2", "v3", "v4", "delta_pt", "rho_v2_pt", "pi+.dndy", "K+.dndy", "p.dndy"),
    *("b", "npart", "mult", "ecc2", "ecc3"),
)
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
    from hydrotui_engine import studies

    if outside := outside_run(folder):
        if overrides or reference:
            raise InputError(f"--set and --reference are for a study's folder, and {folder} is an outside code's.")
        show_results(outside, as_json)
        return
    stored = studies.StudyFolder(folder)
    with approved_folder(stored, overrides or (), trusted):
        found = stored.results(overrides or (), reference)
    print_json(found) if as_json else print_results(found, everything)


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

    study = studies.load_study(file, overrides or ())
    with approved_study(study, overrides or (), trusted):
        found = studies.initial_results(study, workers, reference)
    print_json(found) if as_json else print_results(found, everything)


def print_results(found: dict[str, Any], everything: bool) -> None:
    from hydrotui_engine.observables.catalogue import FINAL_STATE, INITIAL_STATE

    minor = set() if everything else {each.name for each in (*FINAL_STATE, *INITIAL_STATE)} - set(_HEADLINE)
    labels = {
        name: name + (f" [{description['unit']}]" if description["unit"] else "")
        for name, description in found["descriptions"].items()
        if name not in minor
        and any(each["observables"].get(name, {}).get("value") is not None for each in found["variants"].values())
    }
    print_text(found["name"] + (f": {found['state']}" if "state" in found else ""))
    names = list(found["variants"])
    for start in range(0, len(names), _COLUMNS):
        print_text()
        print_table(_variant_rows({name: found["variants"][name] for name in names[start:][:_COLUMNS]}, labels))
    for name, comparison in found["comparisons"].items():
        rows = [
            _comparison_row(labels[key], each)
            for key, each in comparison["observables"].items()
            if key in labels and each["verdict"] != "identical"
        ]
        if rows:
            print_text(f"\n{name} against {comparison['reference']}, paired event by event")
            print_table([("", "difference", "ratio", "sigma", ""), *rows])
    if found["notes"] or found.get("figure"):
        print_text()
    for note in found["notes"]:
        print_text(f"note: {note}")
    if found.get("figure"):
        print_text(f"figure: {found['figure']}")


def _variant_rows(variants: dict[str, Any], labels: dict[str, str]) -> list[list[str]]:
    rows = [["", *variants]]
    rows.append(["events", *("{done} done, {failed} failed".format(**each["events"]) for each in variants.values())])
    for name, label in labels.items():
        estimates = (each["observables"].get(name) for each in variants.values())
        rows.append([label, *(with_error(**estimate) if estimate else "" for estimate in estimates)])
    return rows


def _comparison_row(label: str, found: dict[str, Any]) -> tuple[str, ...]:
    sigma = "" if found["significance"] is None else f"{found['significance']:.1f}"
    needs = f": needs about {found['events_to_resolve']} events" if found["events_to_resolve"] else ""
    return (label, with_error(**found["difference"]), with_error(**found["ratio"]), sigma, found["verdict"] + needs)
