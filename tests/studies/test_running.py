"""The launcher, its workers and the folder, around the fake engine."""

import json
import os
import re
import signal
import time

import psutil
import pytest

from hydrotui_engine import studies
from hydrotui_engine.errors import HydrotuiError, InputError
from studies.fake_engine import THREE_D_FACTOR, true_dnch_deta

PAIR = "[variants.low]\n[variants.high]\nhydro.shear.minimum = 0.2\n"


def outcomes(status):
    return [tier.outcome for tier in status.tiers]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_from_its_tiers_to_its_results(fake, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-secret")
    monkeypatch.setenv("HYDROTUI_API_KEY", "dummy-secret")
    status = fake.run("events = 20\nfreezeout.method = 'integrate'\n" + PAIR, workers=2, fail=[7], empty=[9])
    assert (status.state, status.deepest_tier, status.backend, status.workers) == ("done", 4, "cpu", ())
    assert status.events.model_dump() == {"done": 38, "failed": 2, "total": 40}
    assert "2 failed. Event 7 of " in status.message and status.message.endswith("use a smaller step")
    assert fake.indices == sorted(2 * list(range(20)))  # the validation's events among them, once
    assert [call["index"] for call in fake.calls[:2]] == [0, 0]
    environment = fake.calls[0]["environment"]
    assert "dummy-secret" not in environment.values()
    assert environment["OPENBLAS_NUM_THREADS"] == "1"

    results = fake.folder.results()
    assert json.loads((fake.out / "results.json").read_text()) == results
    assert results["variants"]["high"]["events"] == {"done": 19, "failed": 1, "total": 20}
    notes = "\n".join(results["notes"])
    assert "1 of 20 events (5.0%) failed" in notes
    assert "1 of 19 events had no hot matter" in notes
    assert "no decays" in notes
    paired = results["comparisons"]["high"]["observables"]["dnch_deta"]
    assert paired["ratio"]["value"] == pytest.approx(1.12, rel=1e-5)
    assert paired["verdict"] == "resolved"
    assert list(fake.folder.results(reference="high")["comparisons"]) == ["low"]

    provenance = json.loads((fake.out / "provenance.json").read_text())["variants"]["high"]
    assert provenance["settings"]["hydro"]["shear"]["minimum"] == 0.2
    assert [(maker["backend"], maker["events"]) for maker in provenance["made_by"]] == [("cpu", 20)]
    assert [failure["index"] for failure in provenance["failures"]] == [7]
    assert "tier 4 (physics) passed" in (fake.out / "validation.txt").read_text()
    assert [path.name for path in fake.out.rglob("*.h5")] == ["00000000-00000019-failed1.h5"] * 2
    assert all(event.surface is None for event in fake.folder.events("low", surfaces=True))

    cut = fake.folder.results(["analysis.pt=[0.2, 1.0]"])["variants"]["low"]["observables"]
    assert cut["mean_pt"]["value"] is None  # every fake hadron has 2 GeV
    with pytest.raises(InputError, match="only analysis"):
        fake.folder.results(["hydro.step=0.1"])


@pytest.mark.slow
def test_running_again_does_exactly_what_is_missing(fake):
    fake.run("events = 4\n[variants.low]\n")
    assert fake.run("events = 3\nanalysis.eta_max = 0.5\nhydro.backend = 'cpu'\n[variants.renamed]\n").state == "done"
    assert (fake.calls, fake.folder.analysis.eta_max, fake.folder.status().backend) == ([], 0.5, "cpu")
    assert [event.index for event in fake.folder.events("renamed")] == [0, 1, 2]
    status = fake.run("events = 6\noutput.surfaces = true\n" + PAIR)
    assert status.events.done == 12
    assert sorted((call["shear"], call["index"]) for call in fake.calls) == [
        *((0.08, index) for index in (4, 5)),
        *((0.2, index) for index in range(6)),
    ]
    assert [bool(event.surface) for event in fake.folder.events("low", surfaces=True)] == [False] * 4 + [True] * 2


@pytest.mark.slow
def test_a_name_that_returns_does_not_share_the_folder_that_it_left(fake):
    for names in ("a", "b", "ab"):
        assert fake.run("events = 1\n" + "".join(f"[variants.{name}]\n" for name in names)).state == "done"
    assert len({each["folder"] for each in fake.folder.provenance()["variants"].values()}) == 2


@pytest.mark.slow
def test_changed_physics_is_refused_with_what_differs(fake):
    table = fake.file.with_name("eos.txt")
    table.write_text("one table")
    text = "events = 1\nhydro.eos = 'eos.txt'\n"
    assert fake.run(text).state == "done"
    for change, words in [
        ("hydro.shear.minimum = 0.2", "hydro.shear.minimum was 0.08 and is now 0.2"),
        ("hydro.bulk.maximum = 0.1", "hydro.bulk.maximum was unset and is now 0.1"),
        ("collision.centrality = [0, 5]", "collision.centrality was"),
        ("seed = 2", "seed was 1 and is now 2"),
    ]:
        with pytest.raises(InputError, match=words):
            fake.run(text + change)
    table.rename(table.with_name("moved.txt"))
    table.write_text("another table")
    with pytest.raises(InputError, match=r"hydro\.eos was .*SHA-256"):
        fake.run(text)
    assert fake.run(text.replace("eos.txt", "moved.txt")).state == "done"
    assert studies.run(studies.load_study(fake.out / "study.toml"), fake.out).state == "done"
    assert fake.calls == []


@pytest.mark.slow
def test_names_stay_text_and_paths_stay_inside(fake):
    names = ["../../escape", "A b", "a-B", "[bold]η/s"]
    status = fake.run("events = 1\n" + "".join(f'[variants."{name}"]\n' for name in names))
    assert list(status.variants) == list(fake.folder.results()["variants"]) == names
    assert len(list(fake.out.glob("variants/*/events/*.h5"))) == 4
    assert sorted(path.name for path in fake.out.parent.iterdir()) == ["journal", "out", "study.toml"]


def test_a_folder_of_the_users_own_is_not_overwritten(fake):
    with pytest.raises(InputError, match=r"would overwrite its study\.toml"):
        studies.launch(fake.study("events = 1"), fake.file.parent)
    with pytest.raises(InputError, match="Cannot write"):
        studies.launch(fake.study("events = 1"), fake.file)
    with pytest.raises(InputError, match="not a study's folder"):
        studies.StudyFolder(fake.file.parent)


@pytest.mark.slow
def test_a_failed_tier_stops_its_variant_which_can_then_be_mended(fake):
    status = fake.run("events = 8\n[variants.good]\n[variants.coarse]\nhydro.step = 1\n")
    assert (status.state, status.deepest_tier) == ("failed", 3)
    assert "coarse: tier 4 (physics) failed" in status.message
    assert "energy balance +20.00%" in status.message
    assert [variant.events.done for variant in status.variants.values()] == [8, 2]
    assert "coarse: Not validated: do not rely on these numbers." in fake.folder.results()["notes"]
    assert fake.run("events = 8\n[variants.good]\n[variants.coarse]\nhydro.step = 0.5\n").state == "done"
    assert fake.indices == list(range(8))


@pytest.mark.slow
def test_one_odd_event_does_not_stop_a_study_and_is_reported(fake):
    status = fake.run("events = 6", fail=[0], empty=[1], leaky=[2])
    assert (status.state, fake.indices) == ("done", list(range(6)))
    assert "1 failed before it" in status.tiers[1].evidence
    assert "event 2 missed energy balance" in status.tiers[3].evidence
    assert "1 of 5 events missed the limit of energy balance within 3%." in fake.folder.results()["notes"]


@pytest.mark.slow
def test_stale_files_pass_no_tier(fake):
    """The folder is full of good events, but this launch can make none."""
    fake.run("events = 5")
    next(fake.out.glob("variants/*/validation.json")).unlink()
    status = fake.run("events = 5", fail=[0, 1, 2, 3, 4])
    assert (status.state, outcomes(status)) == ("failed", ["passed", "failed", "pending", "pending"])
    assert "use a smaller step" in status.message
    assert fake.folder.figure is None


def test_a_missing_back_end_blocks_every_tier(fake):
    status = fake.run("hydro.backend = 'cuda'")
    assert (status.state, status.deepest_tier, status.backend) == ("blocked", 0, None)
    assert (outcomes(status), fake.calls) == (["blocked"] * 4, [])
    assert "no driver" in status.tiers[0].evidence


@pytest.mark.slow
def test_a_lost_worker_is_replaced_and_a_damaged_shard_is_made_again(fake):
    assert fake.run("events = 7", crash=[4]).events.model_dump() == {"done": 7, "failed": 0, "total": 7}
    assert len({call["pid"] for call in fake.calls}) == 2
    before = fake.folder.results()["variants"]
    (shard,) = fake.out.rglob("*.h5")
    shard.write_bytes(shard.read_bytes()[:2000])
    with pytest.raises(HydrotuiError, match="is damaged"):
        fake.folder.results()
    assert fake.run("events = 7").state == "done"
    assert fake.folder.results()["variants"] == before


@pytest.mark.slow
def test_a_live_run_is_attached_to_or_refused_and_cancel_stops_it_all(fake):
    folder = fake.launch_until_it_hangs("events = 4", index=2)
    live = folder.status()
    assert studies.launch(fake.study("events = 4"), fake.out).status().launcher == live.launcher
    with pytest.raises(HydrotuiError, match="is running with other settings"):
        studies.launch(fake.study("events = 10"), fake.out)
    status = studies.cancel(fake.out)
    assert (status.state, status.events.done, status.workers) == ("stopped", 1, ())
    assert gone(live.launcher.pid)
    assert gone(live.workers[0].pid)
    assert "Unfinished: 3 of 4 events are missing." in folder.results()["notes"]
    assert (fake.run("events = 4").state, fake.indices) == ("done", [1, 2, 3])


@pytest.mark.slow
def test_workers_end_with_a_killed_launcher(fake):
    live = fake.launch_until_it_hangs("events = 2", index=0).status()
    os.kill(live.launcher.pid, signal.SIGKILL)
    while not gone(live.workers[0].pid):
        time.sleep(0.05)
    status = fake.folder.status()
    assert (status.state, outcomes(status)[1:]) == ("stopped", ["pending"] * 3)
    assert "launcher died" in status.message


@pytest.mark.slow
def test_a_launcher_on_another_host_lives_by_its_heartbeat(fake):
    fake.run("events = 1")
    launch = fake.folder.last_launch()
    owner = json.loads(launch.owner.read_text())
    owner["launcher"]["host"] = "elsewhere"
    launch.owner.write_text(json.dumps(owner))
    launch.progress.write_text('{"state": "running"}')
    assert fake.folder.status().state == "running"
    os.utime(launch.progress, (0, 0))
    assert fake.folder.status().state == "stopped"
    launch.plan.write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2"):
        studies.StudyFolder(fake.out)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.slow
def test_tuning_reaches_its_target_whatever_the_events_and_workers(fake, dimensions):
    text = f"initial.dnch_deta = 500\nhydro.dimensions = {dimensions}\n"
    text += "collision.centrality = [[0, 5], [5, 10]]\n"
    fake.run(f"events = 2\n{text}[variants.low]\n")
    tuning = fake.folder.results()["variants"]["low/5-10"]["tuning"]
    assert tuning["error"] < 0.01 * 500
    assert true_dnch_deta(tuning["norm"], dimensions=dimensions) == pytest.approx(500, abs=3 * tuning["error"])
    assert tuning["three_d_factor"] == (pytest.approx(THREE_D_FACTOR) if dimensions == 3 else None)
    assert "in the 0-5% class" in "".join(fake.folder.results()["notes"])

    fake.run(f"events = 2\n{text}{PAIR}")
    assert [(call["index"] < 2, call["norm"]) for call in fake.calls] == [(True, tuning["norm"])] * 4
    if dimensions == 2:
        fake.out = fake.out.with_name("other")
        fake.run(f"events = 1\n{text}", workers=2)
        assert fake.folder.physics("default/0-5").initial.norm == tuning["norm"]


@pytest.mark.slow
def test_failed_tuning_events_are_counted_and_too_many_fail_tier_2(fake):
    text, first = "events = 1\nhydro.dimensions = 2\ninitial.dnch_deta = 500\n", 10**9
    status = fake.run(text, fail=[first + number for number in range(13)])
    assert (status.state, status.deepest_tier, status.events.done) == ("failed", 1, 0)
    assert "13 of 24 tuning events failed" in status.message
    assert fake.run(text, fail=[first]).state == "done"
    assert fake.folder.results()["variants"]["default"]["tuning"]["failed"] == 1


@pytest.mark.slow
def test_a_run_ends_when_its_folder_is_removed(fake):
    live = fake.launch_until_it_hangs("events = 2", index=0).status()
    fake.out.rename(fake.out.with_name("removed"))
    while not gone(live.launcher.pid):
        time.sleep(0.05)
    assert gone(live.workers[0].pid)
    assert not fake.out.exists()


@pytest.mark.slow
def test_a_tuning_that_ends_far_from_the_usual_norm_runs_no_event(fake):
    target = true_dnch_deta(96 / 2.5)
    status = fake.run(f"events = 2\nhydro.dimensions = 2\ninitial.dnch_deta = {target}\n", usual_norm=[])
    assert (status.state, status.events.done) == ("failed", 0)
    assert re.search(r"needs a norm of about 38\.\d, where the usual one is 96", status.message)
