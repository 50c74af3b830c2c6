import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread

from hydrotui_engine.observables import Analysis
from hydrotui_engine.reporting.figures import save_event_figure, save_summary_figure
from hydrotui_engine.reporting.markdown import escape, table
from hydrotui_engine.reporting.report import compose_report
from hydrotui_engine.reporting.rounding import with_error
from hydrotui_engine.reporting.style import COLOURS
from hydrotui_engine.studies import StudyFolder
from hydrotui_engine.studies.output.report import gather_findings
from observables.synthetic import ensemble_of, event_of, hadrons
from reporting.synthetic_engine import CAUSE, dome

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def rendered(markdown):
    """The text of each heading, paragraph and table cell, as a reader sees it."""
    inline = (token.children for token in RENDERER.parse(markdown) if token.type == "inline")
    return ["".join(child.content for child in children if child.type == "text") for children in inline]


def shows(png, colour):
    wanted = np.array([int(colour[i : i + 2], 16) for i in (1, 3, 5)]) / 255
    return bool((abs(imread(png)[..., :3] - wanted).max(axis=-1) < 0.01).any())


@pytest.mark.slow
def test_the_report_holds_the_results_and_how_they_were_made(folder, hydrotui, tmp_path):
    flow = tmp_path / "flow.csv"
    flow.write_text("PT [GeV],V2,stat +,stat -\n0.5,0.08,0.01,-0.01\n1.5,0.2,0.01,-0.01\n")
    central = tmp_path / "central.csv"
    central.write_text("CENTRALITY,V3\n0-5,0.02\n")
    tables = f'[{{file="{flow}", observable="v2(pt)", label="_a $ b"}}, {{file="{central}", observable="v3"}}]'
    status, answer = hydrotui("report", folder, "--set", f"analysis.measured={tables}")
    assert status == 0, answer
    report = Path(answer["report"])
    text = report.read_text() + report.with_name("appendix.md").read_text()
    seen = rendered(text)
    results = StudyFolder(folder).results()

    assert seen[0] == "shear [scan] <b>"
    assert "22 of 24 events done, 2 failed" in seen[1]
    for name in ("v2", "kaon_share", "p.dndy"):
        row = seen.index(name)
        found = [each["observables"][name] for each in results["variants"].values()]
        assert seen[row + 1 : row + 3] == [with_error(each["value"], each["error"]) for each in found]
    assert "=high|$x_$ against low" in seen
    assert any(re.fullmatch(r"not resolved: needs about \d+ events", cell) for cell in seen)
    assert rendered(report.read_text()).count(CAUSE) == 2
    assert "512 ± 15" in seen
    assert seen[seen.index("hydro.shear.minimum") :][:3] == ["hydro.shear.minimum", "0.08", "0.2"]
    assert "(3+1)-dimensional Israel-Stewart" in text
    assert "boost-invariant" not in text
    assert "backend cpu" in text
    assert any("central.csv is not shown" in note for note in answer["notes"])

    links = {report.parent / link for link in re.findall(r"\]\((figures/.*?)\)", text)}
    assert {each for each in links if each.suffix in (".png", ".pdf")} == set(map(Path, answer["figures"]))
    assert all(each.is_file() for each in links)
    assert (report.parent / "figures/custom.pdf").read_bytes().startswith(b"%PDF")
    assert all(shows(report.parent / "figures/spectra.png", colour) for colour in COLOURS[:2])


def test_what_is_not_validated_is_marked_and_not_drawn(folder, tmp_path):
    findings = replace(gather_findings(StudyFolder(folder), (), None), validated=[])
    text, figures = compose_report(findings, tmp_path)
    assert "low (not validated)" in rendered(text)
    assert figures == []


def test_bad_input_is_refused(folder, hydrotui, tmp_path):
    assert hydrotui("report", tmp_path)[0] == 2
    status, answer = hydrotui("report", folder, "--out", folder / "study.toml")
    assert (status, "Cannot write" in answer["error"]) == (2, True)


@pytest.mark.parametrize(
    "text", ["a|b", "*x* _y_ a_b __c__", "[pT](x) ![a]", "<i>&amp;", "`a` ~~b~~ $c$", "back\\|slash\\", "# 1 #"]
)
def test_a_users_text_stays_text(text):
    assert rendered(table([text, "b"], [["1", text]])) == [text, "b", "1", text]
    assert rendered(f"# {escape(text)}") == [text]


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (511.66, 15.2, "512 ± 15"),
        (0.09597, 0.00089, "0.09597 ± 0.00089"),
        (-6.787e-6, 2.38e-7, "(-6.79 ± 0.24)e-6"),
        (0.123456, None, "0.12346"),
        (0.0, 0.0, "0 ± 0"),
        (None, None, "undefined"),
    ],
)
def test_a_value_is_rounded_to_its_error(value, error, text):
    assert with_error(value, error) == text


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_one_event_is_drawn_with_its_species_and_surface(tmp_path):
    event = replace(event_of(0, hadrons(np.random.default_rng(1), 500, 20)), surface=dome())
    png = save_event_figure(event, Analysis(), tmp_path / "eta-0.08", title=r"$\oops{$")
    assert png.name == "eta-0.08.png"
    assert all(shows(png, colour) for colour in (*COLOURS[:3], "#440154"))  # the last is a fluid at rest


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("events", [0, 1])
def test_a_study_with_no_hadrons_still_has_a_figure(tmp_path, events):
    empty = [event_of(0, hadrons(np.random.default_rng(1), 0))][:events]
    png, _ = save_summary_figure({"default": ensemble_of(empty).summary()}, tmp_path / "summary")
    assert shows(png, COLOURS[0]) == bool(events)
