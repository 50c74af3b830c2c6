"""A verification is reported as JSON, and as Markdown with a plot for each check that has one."""

import json
import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hydrotui_engine.machine.backends import Probe
from hydrotui_engine.reporting.markdown import escape, section, table
from hydrotui_engine.reporting.style import colour, drawing
from hydrotui_engine.verification.check import CheckResult, Measure

FORMAT = 1


def verdict(passed: bool) -> str:
    return "passed" if passed else "FAILED"


def row(measure: Measure) -> list[str]:
    limit = f"{'at least' if measure.at_least else 'within'} {measure.limit:g}"
    return [measure.name, f"{measure.value:.3g}", limit, verdict(measure.passed)]


def write_report(checks: Sequence[CheckResult], backend: Probe, quick: bool, folder: Path) -> dict[str, Any]:
    """Write `verification.md`, `verification.json` and the plots, and return what the JSON holds."""
    folder.mkdir(parents=True, exist_ok=True)
    document = {
        "format": FORMAT,
        "passed": all(check.passed for check in checks),
        "backend": backend.backend,
        "device": backend.detail,
        "precision": "single, with fast arithmetic",
        "quick": quick,
        "versions": {name: version(name) for name in ("hydrotui", "taichi")},
        "report": str(folder / "verification.md"),
        "checks": [_as_json(check) for check in checks],
    }
    opening = (
        f"{sum(check.passed for check in checks)} of {len(checks)} checks passed on the {backend.backend} back end "
        f"({backend.detail}), in single precision with fast arithmetic{', in the quick form' if quick else ''}. "
        f"hydrotui {version('hydrotui')}, Taichi {version('taichi')}."
    )
    text = section("# Verification", escape(opening), *(_as_markdown(check, folder) for check in checks))
    (folder / "verification.md").write_text(text + "\n", encoding="utf-8")
    (folder / "verification.json").write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    return document


def _as_json(check: CheckResult) -> dict[str, Any]:
    measures = [
        {
            "name": measure.name,
            "value": float(measure.value) if math.isfinite(measure.value) else None,
            "at_least" if measure.at_least else "within": measure.limit,
            "passed": measure.passed,
        }
        for measure in check.measures
    ]
    return {"name": check.name, "passed": check.passed, "method": check.method, "measures": measures}


def _as_markdown(check: CheckResult, folder: Path) -> str:
    picture = ""
    if check.panels:
        stem = check.name.lower().replace(" ", "-")
        _plot(check, folder / stem)
        picture = f"![{escape(check.name)}]({stem}.png)"
    figures = table(["Figure", "Found", "Limit", ""], map(row, check.measures))
    return section(f"## {check.name}: {verdict(check.passed)}", escape(check.method), figures, picture)


def _plot(check: CheckResult, stem: Path) -> None:
    columns = 2 if len(check.panels) == 4 else len(check.panels)
    rows = len(check.panels) // columns
    with drawing(stem, 0.3 + 2.3 * rows, check.name) as figure:
        for axes, panel in zip(figure.subplots(rows, columns, squeeze=False).flat, check.panels, strict=True):
            axes.plot(panel.x, panel.answer, color="black", label=panel.answer_label)
            axes.plot(panel.x, panel.ours, ".", color=colour(1), markersize=3, label="hydrotui")
            axes.set(xlabel=panel.x_label, ylabel=panel.y_label, yscale="log" if panel.logarithmic else "linear")
        figure.axes[0].legend()
