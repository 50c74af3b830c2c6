"""A study's report: Markdown with tables, comparisons, figures, methods and provenance."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hydrotui_engine.formats.hepdata import Point
from hydrotui_engine.observables.catalogue import FINAL_STATE, INITIAL_STATE
from hydrotui_engine.observables.curves import CURVES
from hydrotui_engine.reporting.figures import HEADLINE, has_value, save_summary_figure
from hydrotui_engine.reporting.findings import Findings, Settings
from hydrotui_engine.reporting.markdown import bullets, escape, section, table
from hydrotui_engine.reporting.methods import methods
from hydrotui_engine.reporting.panels import Measured
from hydrotui_engine.reporting.rounding import with_error

SIDE_BY_SIDE = 6  # variants in one table
MAX_FAILURES = 50  # listed for one variant

_FINAL = [observable.name for observable in FINAL_STATE]
# Left to `results --all` and the exports: beside a nucleus's name, they would be read as its deformation.
_SAMPLED_QUADRUPOLE = ("beta2", "beta2_width", "rho_beta2_ecc2")
_INITIAL = [observable.name for observable in INITIAL_STATE if observable.name not in _SAMPLED_QUADRUPOLE]
_CURVES = [curve.name for curve in CURVES]


def compose_report(findings: Findings, measured: Measured, folder: Path, opening: str = "") -> tuple[str, list[Path]]:
    """The Markdown, and the figures that it shows, which are written to `folder`/figures."""
    results = findings.results
    figures = dict(_figures(findings, measured, folder / "figures"))

    def shown(name: str) -> str:
        return f"![{name}](figures/{name}.png)\n\n[PDF](figures/{name}.pdf)" if name in figures else ""

    standing = "State: {state}. {done} of {total} events done, {failed} failed. Validation tiers passed: {tiers}."
    tiers = f"{results['deepest_tier']} of {len(results['tiers'])}"
    charged = [name for name in _FINAL if "." not in name]
    parts = [
        f"# {escape(results['name'])}",
        standing.format(state=results["state"], tiers=tiers, **results["events"]),
        bullets(results["notes"]),
        opening,
        section("## Charged hadrons", shown("summary"), *_values(findings, charged), shown("flow")),
        section("## Your observables", shown("custom"), *_values(findings, _custom(findings))),
        section("## Measured data", _measured(findings, measured)),
        section("## Comparisons", *_comparisons(findings)),
        section("## Identified hadrons", shown("identified"), *_values(findings, _FINAL[len(charged) :])),
        section("## Initial state", shown("initial"), *_values(findings, _INITIAL)),
        section("## Failed events", *_failures(findings)),
        section("## Methods", *map(escape, methods(findings))),
        section("### Definitions", _definitions(findings)),
        section("## Validation", _tiers(results)),
        section("## Provenance", *_provenance(findings)),
        section("### Settings", *_settings(findings)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n", list(chain(*figures.values()))


def _figures(findings: Findings, measured: Measured, folder: Path) -> Iterator[tuple[str, list[Path]]]:
    """A figure travels without its caption, so none shows a variant that is not validated."""
    summaries = {name: findings.summaries[name] for name in findings.validated}
    events = findings.results["events"]
    title = f"{events['failed']} of {events['total']} events failed" if events["failed"] else ""
    panels: dict[str, Sequence[str]] = {
        "summary": HEADLINE,
        "flow": [f"v{n}(pt)" for n in (2, 3, 4)],
        "custom": _custom(findings),
        "identified": [
            f"{species}.{name}"
            for names in (("dndy", "mean_pt", "v2", "v3"), ("spectrum(pt)",), ("v2(pt)",))
            for species in ("pi+", "K+", "p")
            for name in names
        ],
        "initial": [
            *("npart", "ecc2_2", "ecc3_2", "ecc2_4_over_2", "area"),
            *(name for name in _INITIAL if name.startswith("rho_ecc2_")),
        ],
    }
    for stem, names in panels.items():
        if any(has_value(each, name) or name in each.curves for each in summaries.values() for name in names):
            yield (stem, save_summary_figure(summaries, folder / stem, title=title, names=names, measured=measured))


def _custom(findings: Findings) -> list[str]:
    return [name for name in findings.descriptions if name not in (*_FINAL, *_INITIAL, *_SAMPLED_QUADRUPOLE, *_CURVES)]


def _groups(variants: Sequence[str]) -> Iterator[Sequence[str]]:
    return (variants[start : start + SIDE_BY_SIDE] for start in range(0, len(variants), SIDE_BY_SIDE))


def _values(findings: Findings, names: Sequence[str]) -> Iterator[str]:
    names = findings.with_values(names)
    for group in _groups(list(findings.summaries)) if names else ():
        variants = [findings.results["variants"][variant] for variant in group]
        rows = [["events (failed)", *("{done} ({failed})".format(**each["events"]) for each in variants)]]
        for name in names:
            rows.append([findings.label(name), *(with_error(**each["observables"][name]) for each in variants)])
        yield table(["", *map(findings.heading, group)], rows)


def _measured(findings: Findings, measured: Measured) -> str:
    rows = []
    for variant, measurements in measured.items():
        for each in measurements:
            values = ["", "see the figure", ""]
            if ours := findings.summaries[variant].observables.get(each.observable):
                values = [findings.heading(variant), _point(each.points[0]), with_error(ours.value, ours.error)]
            rows.append((each.observable, *values, f"{each.label}: {each.source}"))
    header = ["", "variant", "measured", "this study", "source"]
    return table(header, sorted(dict.fromkeys(rows), key=lambda row: row[0]))


def _point(point: Point) -> str:
    if point.minus == point.plus:
        return with_error(point.value, point.plus or None)
    return f"{point.value:.5g} +{point.plus:.2g} -{point.minus:.2g}"


def _comparisons(findings: Findings) -> Iterator[str]:
    for variant, comparison in findings.results["comparisons"].items():
        rows, identical = [], []
        for name, found in comparison["observables"].items():
            if name in _SAMPLED_QUADRUPOLE:
                continue
            if found["verdict"] == "identical":
                identical.append(name)
            elif found["difference"]["value"] is not None:
                sigma = "" if found["significance"] is None else f"{int(10 * found['significance']) / 10:.1f}"
                needs = f": needs about {found['events_to_resolve']} events" if found["events_to_resolve"] else ""
                changes = with_error(**found["difference"]), with_error(**found["ratio"])
                rows.append([findings.label(name), *changes, sigma, str(found["events"]), found["verdict"] + needs])
        yield section(
            "### " + escape(" against ".join(map(findings.heading, (variant, comparison["reference"])))),
            table(["", "difference", "ratio", "sigma", "pairs", "verdict"], rows),
            escape(f"Identical: {', '.join(identical)}.") if identical else "",
        )


def _failures(findings: Findings) -> Iterator[str]:
    for variant, provenance in findings.provenance["variants"].items():
        if failures := provenance["failures"]:
            rows = [[str(each["index"]), each["cause"]] for each in failures[:MAX_FAILURES]]
            more = f"The first {MAX_FAILURES} of {len(failures)} are shown." * (len(failures) > MAX_FAILURES)
            yield section(f"### {escape(variant)}", table(["event", "cause"], rows), more)


def _definitions(findings: Findings) -> str:
    described = findings.descriptions
    names = [*findings.with_values(list(described)), *(name for name in _CURVES if name in described)]
    return table(
        ["name", "meaning"], ([name, described[name].meaning] for name in names if name not in _SAMPLED_QUADRUPOLE)
    )


def _tiers(results: Mapping[str, Any]) -> str:
    rows = ([f"{t['number']}: {t['name']}", t["outcome"], t["evidence"]] for t in results["tiers"])
    return table(["tier", "outcome", "evidence"], rows)


def _provenance(findings: Findings) -> Iterator[str]:
    provenance = findings.provenance
    yield f"The seed is {provenance['seed']}. The random numbers of event k follow from it and k alone."
    rows = []
    for variant, made in provenance["variants"].items():
        makers = "; ".join(_pairs(maker) for maker in made["made_by"])
        norm = "" if made["norm"] is None else f"{made['norm']:.6g}" + " (tuned)" * bool(made["tuning"])
        rows.append([variant, norm, made["hadron_table"], makers, _pairs(made["inputs"])])
    yield table(["variant", "norm", "hadron table", "made by", "SHA-256 of inputs"], rows)
    launches = ([each["started"], _pairs(each["versions"])] for each in provenance["launches"])
    yield table(["launched", "versions"], launches)


def _settings(findings: Findings) -> Iterator[str]:
    variants = findings.settings
    first, varied = next(iter(variants.values())), findings.varied_keys

    def row(key: str, group: Sequence[Settings]) -> list[str]:
        unit = findings.units.get(key)
        values = (json.dumps(each[key], ensure_ascii=False) if key in each else "unset" for each in group)
        return [f"{key} [{unit}]" if unit else key, *values]

    for group in _groups(list(variants)):
        yield table(["", *group], (row(key, [variants[name] for name in group]) for key in varied))
    yield table(["", "all variants"], (row(key, [first]) for key in first if key not in varied))


def _pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())
