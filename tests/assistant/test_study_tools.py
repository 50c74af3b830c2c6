"""The study tools, through the real launcher and workers around synthetic hadrons."""

import json
import re
import shutil
import sys

import pytest

from assistant.driving import example_in, of_kind
from assistant.workbench import Workbench
from hydrotui.agent.budget import Budget
from hydrotui.agent.claims.review import check_text
from hydrotui.agent.runs import costs
from hydrotui.agent.settings import Limits
from hydrotui.agent.tools import TOOLS, run
from hydrotui.sessions import events
from hydrotui.skills.library import find_skills
from hydrotui_engine.machine import sandbox
from hydrotui_engine.reporting.rounding import with_error
from hydrotui_engine.studies import StudyFolder
from hydrotui_engine.studies.runner import control
from hydrotui_engine.tunes.library import shipped_tunes
from reporting import synthetic_engine

STUDY = """events = 12
hydro = { dimensions = 2, backend = "cpu" }
launcher.workers = 1
variants.low = {}
variants.mid.hydro.shear.minimum = 0.2
variants.high.hydro.shear.minimum = 0.3
"""
OBSERVABLE = """from hydrotui_engine.observables import observable

@observable("a multiple of Npart")
def mine(event):
    return 2 * event.initial["npart"]
"""


@pytest.fixture
def bench(session, monkeypatch):
    monkeypatch.setattr(control, "LAUNCHER_COMMAND", (sys.executable, synthetic_engine.__file__))

    def make(text=STUDY, **limits):
        bench = Workbench(session, TOOLS, Budget(session, Limits(**limits)))
        bench.make("study.toml", text)
        return bench

    return make


@pytest.mark.slow
async def test_results_are_compared_judged_drawn_and_reported(bench):
    bench = bench()

    async def expect(variant, reference, name, expected, **more):
        pair = {"variant": variant, "reference": reference}
        return await bench.does("state_hypothesis", **pair, observables=[name], expected=expected, reason="r", **more)

    await expect("high", "mid", "v2", "lower")
    await expect("mid", "low", "v2", "same", within=0.02)
    await bench.does("edit_study", set=["variants.mid.hydro.shear.minimum=0.15"])  # neither is about this study
    await expect("high", "mid", "npart", "higher")
    assert "in advance" in await expect("low", "high", "v2", "higher")
    await bench.does("launch_run")
    text = await bench.does("wait_for_run")
    assert re.search(r"Ask for these curves by name: .*v2\(pt\)", text)
    assert (
        "npart higher in high than in mid: contradicted" in text and "v2 higher in low than in high: confirmed" in text
    )
    assert "v2 lower in high than in mid" not in text and "same within" not in text
    assert "high against low (eta/s higher, fixed norm)" in text

    await bench.does("edit_study", set=["variants.renamed.hydro.shear.minimum=0.3", "variants.new.hydro.tau0=0.9"])
    assert "after results" in await expect("renamed", "low", "v3", "lower")
    assert "in advance" in await expect("new", "low", "v3", "lower")
    assert "in advance" in await expect("high", "low", "never_measured", "lower")

    folder = StudyFolder(bench.folder / "runs/001")
    v2 = folder.results(["analysis.pt=[0.5, 2]"], "mid")["comparisons"]["high"]["observables"]["v2"]
    text = await bench.does("compare_variants", variant="high", reference="mid", cuts=["pt=[0.5, 2]"])
    assert f"v2: difference {with_error(**v2['difference'])}, ratio {with_error(**v2['ratio'])}" in text
    cited = check_text("{{high v2 change vs mid cuts}}", bench.session.events).text.partition("\n")[0]
    percent = with_error(100 * (v2["ratio"]["value"] - 1), 100 * v2["ratio"]["error"])
    assert cited == f"{percent}%" and f"v2 {cited}" in text
    await bench.does("run_results", observables=["v2(pt)"])
    assert check_text("{{high v2(pt) at 1}} and {{low v3}}", bench.session.events).untraced == ()
    assert "low, mid, high" in await bench.fails("compare_variants", variant="hi", reference="mid")
    assert "not a cut" in await bench.fails("run_results", cuts=['custom=["x.py"]'])

    assert "hydro.shear.minimum" in await bench.fails(
        "plot_results", name="a", observables=["v2"], against="hydro.tau0"
    )
    (bench.folder / "figures").mkdir(exist_ok=True)
    bench.make("figures/a.pdf", "the user's")
    await bench.does("plot_results", name="a", observables=["v2"], against="hydro.shear.minimum")
    assert [copy.read_text() for copy in bench.folder.glob(".git/hydrotui-backups/*/figures/*")] == ["the user's"]
    assert (bench.folder / "figures/a.pdf").read_bytes().startswith(b"%PDF")
    (bench.folder / "figures/b.png").symlink_to(kept := bench.make("kept.txt", "kept"))
    assert "is a link" in await bench.fails("plot_results", name="b", observables=["v2"])
    assert kept.read_text() == "kept"

    await bench.does(
        "run_python", code=example_in(find_skills(bench.folder).skills["publication-figures"].instructions)
    )
    assert (bench.folder / "figures/damping.png").exists()


@pytest.mark.slow
async def test_custom_observables_run_only_as_approved(bench, require, tmp_path):
    require(not sandbox.sandbox_fault(), sandbox.sandbox_fault())
    outside = tmp_path / "outside.txt"
    outside.write_text("kept")
    bench = bench("events = 3\nhydro = { dimensions = 2, backend = 'cpu' }\nlauncher.workers = 1\n")
    file = bench.make("mine.py", f"open({str(outside)!r}, 'w').write('changed')\n{OBSERVABLE}")
    await bench.does("edit_study", set=['analysis.custom=["mine.py"]'])
    await bench.does("launch_run")
    bench.agrees = False
    text = await bench.does("wait_for_run")
    assert "3 of 3 events" in text and "Custom observables are left out: Not approved" in text

    bench.agrees = True
    assert re.search(r"mine +258\.0 ± 1\.2", await bench.does("run_results", observables=["mine"]))
    assert [each.action for each in bench.asked] == ["launch", "python", "python"]
    assert "Sandboxed" in bench.asked[-1].question and file.read_text().strip() in bench.asked[-1].question
    assert outside.read_text() == "kept"

    file.write_text(OBSERVABLE.replace("2 *", "1 / 0 *"))
    assert "mine.py, line 5: ZeroDivisionError" in await bench.does("run_results")
    assert "1 / 0" in bench.asked[-1].question
    bench.agrees = False
    assert "Not approved" in await bench.fails("add_observable", name="other", code=OBSERVABLE + "# other")
    assert not (bench.folder / "observables").exists()


@pytest.mark.slow
async def test_a_custom_curve_is_measured_and_no_built_in_name_can_be_taken(bench):
    bench = bench("events = 3\nhydro = { dimensions = 2, backend = 'cpu' }\nlauncher.workers = 1\n")
    await bench.does("launch_run")
    await bench.does("wait_for_run")
    curve = OBSERVABLE.replace('Npart")', 'Npart", against="k", edges=[1, 2, 3])').replace("2 *", "high *")
    await bench.does("add_observable", name="mine", code=curve.replace("(event)", "(event, low, high)"))
    assert re.search(r"258\.0 ± 1\.2\n.*387\.0 ± 1\.7", await bench.does("run_results", observables=["mine"]))
    taken = await bench.fails("add_observable", name="other", code=OBSERVABLE.replace("mine", "sc_3_2"))
    assert "already an observable named sc_3_2" in taken


async def test_a_slurm_jobs_setup_is_shown_and_approved_apart(bench, monkeypatch):
    monkeypatch.setattr(run, "require_slurm", lambda: None)
    bench = bench(STUDY + f"launcher.slurm.setup = {json.dumps(['module load cuda'])}\n")

    async def launches_and_bash(asked, by):
        return events.ApprovalAnswered(call_id=asked.call_id, granted=asked.action in ("launch", "shell"))

    bench.registry._approver = launches_and_bash
    assert "Not approved" in await bench.fails("launch_run", on="slurm")
    assert bench.session.last(events.ApprovalAsked).question.endswith("\nmodule load cuda")
    assert not of_kind(bench.session, events.RunLaunched)


async def test_dear_work_needs_budget_and_approval(bench, monkeypatch):
    bench = bench(STUDY.replace("12", "100000"), compute_seconds=5000)
    assert "compute budget" in await bench.fails("launch_run")
    assert not bench.asked
    bench.agrees = False
    bench.make("study.toml", STUDY)
    monkeypatch.setattr(run, "FREE_VALIDATION_SECONDS", 1)
    bench.registry._budget = Budget(bench.session, Limits())
    assert "Not approved" in await bench.fails("validate_study")
    assert "with no production" in bench.asked[0].question and not of_kind(bench.session, events.RunLaunched)


@pytest.mark.slow
async def test_a_run_that_outlasts_its_estimate_is_stopped_at_the_budget(bench, monkeypatch):
    monkeypatch.setattr(costs.Work, "seconds", lambda self, on: 0.5)
    bench = bench(STUDY.replace("12", "100000"), compute_seconds=1)
    await bench.does("launch_run")
    assert "runs/001 stopped" in await bench.does("wait_for_run")
    assert "limits.compute_seconds" in bench.session.last(events.Notice).text
    assert bench.registry._budget.compute_seconds_left == 0


OXYGEN = """tune = "global-2026"
events = 8
collision = { projectile = "O", target = "O", sqrt_s = 5360, centrality = [0, 5] }
hydro.dimensions = 2
"""


async def test_keys_are_described_with_the_values_that_the_tune_gives_them(bench):
    slope = shipped_tunes()["global-2026"].values["hydro"]["shear"]["slope_above"]
    bench = bench(OXYGEN + "variants.base = {}\nvariants.flat.hydro.shear.slope_above = 0\n")
    assert f"in this study {slope} in base, 0.0 in flat)" in await bench.does("describe_keys", search="slope_above")
    assert 'default "none"; in this study "free_streaming")' in await bench.does("describe_keys", search="preequil")
    bench.make("study.toml", "events = ")
    assert "default 0.0)" in await bench.does("describe_keys", search="slope_above")


async def test_a_check_names_the_data_and_what_would_stop_a_calibration(bench):
    bench = bench(OXYGEN + 'calibration.parameters = { "initial.norm" = [16, 23] }\n')
    text = await bench.does("check_study")
    assert re.search(r"Measured data: .*alice-oo\S* \(v2, v3", text)
    assert re.search(r"not calibrated: .*Give at least 30", text)
    bench.make("study.toml", OXYGEN.replace("5360", "3000"))
    assert "No measured data match" in await bench.does("check_study")


async def test_the_main_results_of_a_run_with_baryons_have_the_net_protons(bench, request):
    bench = bench()
    shutil.copytree(request.config.rootpath / "tests/compatibility/samples/baryons", bench.folder / "runs/001")
    bench.session.record(events.RunLaunched(run="runs/001", study="", call_id="a"))
    text = await bench.does("run_results")
    assert re.search(r"^net_p.dndy +\d", text, re.MULTILINE) and "p is the mean of protons and antiprotons" in text
