"""A study's results as CSV files. Each row says how many events failed, or whether it is validated."""

import json
from collections.abc import Iterator
from dataclasses import astuple
from itertools import pairwise
from pathlib import Path

import numpy as np

from hydrotui_engine.formats.spreadsheet import Cell, write_csv
from hydrotui_engine.observables.estimates import defined
from hydrotui_engine.reporting.findings import Findings

_QUALITY = ["events_done", "events_failed", "validated"]


def write_observables(findings: Findings, path: Path) -> None:
    described = findings.results.descriptions
    rows = (
        [variant, name, found.value, found.error, described[name].unit, *_quality(findings, variant)]
        for variant, summary in findings.results.summaries.items()
        for name, found in summary.observables.items()
    )
    write_csv(path, ["variant", "observable", "value", "error", "unit", *_QUALITY], rows)


def write_curves(findings: Findings, path: Path) -> None:
    described = findings.results.descriptions
    rows = (
        [variant, name, *edges, value, error, described[name].unit, *_quality(findings, variant)]
        for variant, summary in findings.results.summaries.items()
        for name, curve in summary.curves.items()
        for edges, value, error in zip(pairwise(curve.edges), curve.values, curve.errors, strict=True)
    )
    write_csv(path, ["variant", "curve", "low", "high", "value", "error", "unit", *_QUALITY], rows)


def write_comparisons(findings: Findings, path: Path) -> None:
    plain = ["significance", "verdict", "events", "events_to_resolve"]
    rows = (
        [
            *(variant, comparison.reference, name, *astuple(found.difference), *astuple(found.ratio)),
            *(getattr(found, key) for key in plain),
            int(variant in findings.validated and comparison.reference in findings.validated),
        ]
        for variant, comparison in findings.results.comparisons.items()
        for name, found in comparison.observables.items()
    )
    changes = ["difference", "difference_error", "ratio", "ratio_error"]
    write_csv(path, ["variant", "reference", "observable", *changes, *plain, "validated"], rows)


def write_design(findings: Findings, path: Path) -> None:
    """Write a table for emulators: a row for each variant, with the settings that vary and then each observable."""
    names = findings.results.with_values(findings.results.numbers)
    points = {variant: dict(_parameters(findings, variant)) for variant in findings.results.summaries}
    keys = list(dict.fromkeys(key for point in points.values() for key in point))
    rows = (
        [
            variant,
            *map(points[variant].get, keys),
            *(part for name in names for part in (summary.observables[name].value, summary.observables[name].error)),
            *_quality(findings, variant),
        ]
        for variant, summary in findings.results.summaries.items()
    )
    observables = [column for name in names for column in (name, f"{name}.error")]
    write_csv(path, ["variant", *keys, *observables, *_QUALITY], rows)


def write_design_covariance(findings: Findings, path: Path) -> None:
    """Write the covariances between the variants, for each observable of `write_design`."""
    names, variants = findings.results.with_values(findings.results.numbers), list(findings.results.summaries)
    rows = (
        [name, variant, *map(defined, row)]
        for name, block in zip(names, findings.covariance_factor.swapaxes(0, 1), strict=True)
        for variant, row in zip(variants, (block @ block.T).tolist(), strict=True)
    )
    write_csv(path, ["observable", "variant", *variants], rows)


def write_design_factor(findings: Findings, path: Path) -> None:
    """Write every covariance as a factor in an .npz, since a large design's whole matrix would not fit."""
    names, variants = findings.results.with_values(findings.results.numbers), list(findings.results.summaries)
    factor = findings.covariance_factor
    if 0 < (results := len(variants) * len(names)) < factor.shape[2]:  # as many sources as results are enough
        undefined = np.isnan(factor[..., 0])
        triangle = np.asarray(np.linalg.qr(np.nan_to_num(factor).reshape(results, -1).T, "r"))
        factor = triangle.T.reshape(*undefined.shape, results)
        factor[undefined] = np.nan
    with path.open("wb") as file:
        np.savez(file, variants=variants, observables=names, factor=factor)


def _parameters(findings: Findings, variant: str) -> Iterator[tuple[str, Cell]]:
    settings = findings.settings[variant]
    for key in findings.varied_keys:
        value = settings.get(key)
        if key == "collision.centrality" and value:
            yield from zip((f"{key}.low", f"{key}.high"), value, strict=True)
        elif value is not None:
            yield key, json.dumps(value) if isinstance(value, bool) else value


def _quality(findings: Findings, variant: str) -> list[Cell]:
    events = findings.results.variants[variant].events
    return [events.done, events.failed, int(variant in findings.validated)]
