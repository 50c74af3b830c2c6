"""Figures hold the numbers of the results, beside the data that match them and no others."""

import csv
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import hydrotui_engine as ht
from hydrotui_engine import studies
from hydrotui_engine.errors import InputError
from hydrotui_engine.observables import Estimate
from hydrotui_engine.reporting.answer import answer, change_text
from hydrotui_engine.reporting.plots.catalogue import Request, make_chart, standard_charts
from hydrotui_engine.reporting.plots.chart import Axis, Panel, Point, Series
from hydrotui_engine.reporting.plots.render import _lower, save_chart
from hydrotui_engine.reporting.report import compose_report
from hydrotui_engine.studies.output.report import gather_findings
from hydrotui_engine.studies.runner import control
from reporting.conftest import ENGINE

pytestmark = pytest.mark.slow

SCAN = """
events = 7
collision.centrality = [[20, 30], [30, 40], [40, 43.3]]
hydro = { dimensions = 2, backend = "cpu", bulk = { maximum = 0.05 }, shear = { slope_above = 1.0, t_min = 0.2 } }
scans.s.hydro.shear.minimum = [0.05, 0.1, 0.2]
"""
LOW, MID, HIGH = (f"s:minimum={each}" for each in (0.05, 0.1, 0.2))


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """Three viscosities in three classes of Pb+Pb, the last of which nobody has measured."""
    home = tmp_path_factory.mktemp("scan")
    (home / "study.toml").write_text(SCAN)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(control, "LAUNCHER_COMMAND", ENGINE)
        patch.setattr(control, "study_warnings", lambda study: ())
        return ht.run_study(studies.load_study(home / "study.toml"), home / "out", workers=1)


@pytest.fixture(scope="module")
def findings(scan):
    return gather_findings(scan, (), None)


def of_kind(panel, kind):
    return [each for each in (*panel.series, *panel.lower) if each.kind == kind]


def test_the_band_of_a_ratio_is_the_paired_error(findings):
    (panel,) = make_chart(findings, Request(["v2"])).panels
    results = findings.results.document
    assert [each.label for each in panel.lower] == [rf"$(\eta/s)_\mathrm{{min}}$ = {each}" for each in (0.1, 0.2)]
    point = panel.lower[1].points[1]
    ours, base = (results["variants"][f"{each}/30-40"]["observables"]["v2"] for each in (HIGH, LOW))
    assert (point.x, point.low, point.high) == (35, 30, 40)
    assert point.value == pytest.approx(ours["value"] / base["value"])
    assert point.error == results["comparisons"][f"{HIGH}/30-40"]["observables"]["v2"]["ratio"]["error"]
    assert point.error < 0.8 * point.value * math.hypot(*(each["error"] / each["value"] for each in (ours, base)))


def test_data_under_other_cuts_are_not_drawn_beside_the_studys_own(findings):
    flow, multiplicity = make_chart(findings, Request(["v2", "dnch_deta"])).panels
    assert not of_kind(flow, "data")  # ALICE's has a gap
    (data,) = of_kind(multiplicity, "data")
    assert [(each.x, round(each.value)) for each in data.points] == [(25, 786), (35, 512)]


def test_a_line_beside_data_has_their_cuts_in_every_class(scan, findings):
    (panel,) = make_chart(findings, Request(["v2"], variants=[LOW])).panels
    (model,), (data,), (ratio,) = (of_kind(panel, kind) for kind in ("model", "data", "ratio"))
    gapped = scan.results(["analysis.eta_gap=1", "analysis.equal_weights=true"])["variants"]
    assert [each.x for each in data.points] == [25, 35]
    assert [each.value for each in model.points] == pytest.approx(
        [gapped[f"{LOW}/{span}"]["observables"]["v2"]["value"] for span in ("20-30", "30-40", "40-43.3")]
    )
    assert ratio.points[0].value == pytest.approx(model.points[0].value / data.points[0].value)
    assert panel.cuts == ["|η| < 0.8, 0.2 < pT < 3 GeV, |Δη| > 1"]


def test_a_scan_has_a_line_for_each_class_through_its_reference(findings):
    (panel,) = make_chart(findings, Request(["v2"], against="hydro.shear.minimum")).panels
    assert len(panel.lower) == 3
    for line in panel.lower:  # the synthetic v2 goes as 1 - 2 eta/s
        assert [each.x for each in line.points] == [0.05, 0.1, 0.2]
        assert [each.value for each in line.points] == pytest.approx([1, 0.8 / 0.9, 0.6 / 0.9], abs=0.05)


def test_no_ratio_is_taken_to_a_value_near_zero(findings):
    (panel,) = make_chart(findings, Request(["sc_4_2"])).panels
    assert {each.kind for each in panel.lower} == {"difference"}
    assert change_text(findings, f"{HIGH}/30-40", "sc_4_2").startswith("difference")


def test_the_viscosities_are_those_of_the_settings(findings):
    shear, bulk = make_chart(findings, Request(["viscosity"])).panels
    for line, minimum in zip(shear.series, (0.05, 0.1, 0.2), strict=True):
        x, y = np.array([(each.x, each.value) for each in line.points]).T
        assert y == pytest.approx(minimum + np.maximum(x - 0.2, 0))
    assert max((each.value, each.x) for each in bulk.series[0].points) == (0.05, 0.18)


def test_what_is_not_validated_is_neither_drawn_nor_divided_by(findings):
    partly = replace(findings, validated=[each for each in findings.validated if not each.startswith(LOW)])
    chart = make_chart(partly, Request(["v2"], ratio="none"))
    assert LOW not in str(chart.panels) and LOW in chart.notes[0]
    with pytest.raises(InputError, match="no reference"):
        make_chart(partly, Request(["v2"], ratio="reference"))
    assert "against" not in " ".join(answer(partly))


def test_a_report_opens_with_its_answer_and_is_short(findings, tmp_path, monkeypatch):
    monkeypatch.setattr("hydrotui_engine.reporting.report.save_chart", lambda chart, stem: [])
    text, _ = compose_report(findings, tmp_path)
    assert text.index("## Answer") < text.index("![summary]") < text.index("![scan]") < text.index("|---|")
    assert f"{HIGH}/20-30 against {LOW}/20-30: v2 ratio 0.6" in text
    assert "rapidity.png" not in text
    assert len(text.splitlines()) < 120


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "asked",
    [
        Request(["v2", "v3", "spectrum(pt)"], variants=[MID]),
        Request(["sc_3_2", "v2(pt)"], against="variant", variants=["30-40%"]),
        Request(["v2", "v3"], variants=[f"{LOW}/30-40"]),
        Request(["mean_pt"], against="nch", ratio="none"),
    ],
)
def test_the_numbers_beside_a_figure_are_the_points_in_it(findings, tmp_path, asked):
    chart = make_chart(findings, asked)
    png, pdf, numbers, caption = save_chart(chart, tmp_path / "a.b")
    assert png.read_bytes().startswith(b"\x89PNG") and b"/Subtype /Image" not in pdf.read_bytes()
    assert caption.read_text(encoding="utf-8").startswith("Pb+Pb, √sNN = 5.02 TeV")
    with numbers.open(encoding="utf-8") as file:
        values = [float(row["value"]) for row in csv.DictReader(file)]
    assert values == [p.value for panel in chart.panels for s in (*panel.series, *panel.lower) for p in s.defined]


def test_a_design_is_drawn_against_each_key_and_not_compared_point_by_point(findings, tmp_path):
    results, base = findings.results, f"{LOW}/30-40"
    names = [f"point-{number}" for number in range(30)]
    one = results.variants[base]
    design = replace(
        findings,
        results=replace(
            results,
            variants={n: replace(one, details=one.details | {"family": n}, matched=()) for n in names},
            comparisons={},
        ),
        validated=names,
        settings={
            n: findings.settings[base] | {"initial.p": i / 30, "initial.k": 1 + i % 7 + i / 99}
            for i, n in enumerate(names)
        },
        provenance={"variants": dict.fromkeys(names, findings.provenance["variants"][base])},
    )
    charts = dict(standard_charts(design))
    assert list(charts) == ["summary", "viscosity"]
    assert [panel.axis.name for panel in charts["summary"].panels] == ["initial.p"] * 4 + ["initial.k"] * 4
    (only,) = answer(design)
    assert only.startswith("The 30 variants give dnch_deta from")


def test_an_undefined_value_leaves_a_gap(scan):
    findings = gather_findings(scan, (), None)
    findings.results.summaries[f"{LOW}/30-40"].observables["v5"] = Estimate(None, None)
    (line,) = make_chart(findings, Request(["v5"], variants=[LOW])).panels[0].series
    assert (len(line.points), [each.x for each in line.defined]) == (3, [25, 41.65])


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        (Request(["v22"]), "nearest observables are v2, .* figures are summary"),
        (Request(["v2"], against="hydro.tau0"), "one of: centrality, nch, variant, hydro.shear.minimum"),
        (Request(["v2(pt)"], against="centrality"), "is a curve"),
        (Request(["v2"], variants=["0-5"]), "no variant or class '0-5'"),
        (Request(["v6"], ratio="data"), "No data match"),
        (Request(["v2"], ratio="both"), "Choose from: auto, data"),
        (Request(["r_out(kt)"]), "output.sums"),
        (Request(["rapidity"]), "nothing for rapidity"),
        (Request(["viscosity", "v2"]), "alone"),
    ],
)
def test_what_cannot_be_drawn_says_why(findings, asked, words):
    with pytest.raises(InputError, match=words):
        make_chart(findings, asked)


def test_the_shell_and_python_draw_one_figure_and_keep_the_users_files(scan, hydrotui, tmp_path):
    status, drawn = hydrotui("plot", scan.path, "v2", "--against", "hydro.shear.minimum", "--variant", "30-40")
    assert status == 0, drawn
    assert Path(drawn["files"][1]) == scan.path / "figures/v2-vs-hydro.shear.minimum-30-40.pdf"
    again = ht.plot(scan.path, "v2", against="hydro.shear.minimum", variants="30-40", out=tmp_path, name="mine")
    assert (again.caption, again.files[2].read_bytes()) == (drawn["caption"], Path(drawn["files"][2]).read_bytes())
    again.files[3].write_text("my own caption")
    assert hydrotui("plot", scan.path, "v3", "--out", tmp_path, "--name", "mine")[0] == 2
    assert again.files[3].read_text() == "my own caption"
    assert hydrotui("plot", scan.path, "--name", "../up")[0] == 2


@pytest.mark.parametrize(("low", "high"), [(0.67, 1.37), (0.98, 1.01), (1.0, 3.0)])
def test_a_ratio_panel_has_a_scale(low, high):
    points = [Point("a", x, x, x, value, 0.0) for x, value in enumerate((low, high))]
    axes = Figure().subplots()
    _lower(axes, Panel(Axis("pt", "pT"), "v2", [], [Series("ratio", "v2", "a", 0, points)]), 1)
    assert len(axes.get_yticks()) >= 2
