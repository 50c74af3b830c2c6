"""Studies through a real Slurm without accounting, around the fake engine."""

import json
import socket
import time

import pytest

from clusters.one_node import until
from hydrotui_engine import studies
from hydrotui_engine.errors import BlockedError, InputError


def ended(folder):
    return until(lambda: not (status := folder.status()).live and status)


def events_run(fake):
    return {("low" if call["shear"] == 0.08 else "high", call["index"]) for call in fake.calls if call["index"] < 30}


@pytest.mark.slow
def test_a_study_with_one_job_cancelled_and_resumed_equals_the_local_one(fake, node, reference, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-for-jobs")
    monkeypatch.setenv("HYDROTUI_API_KEY", "not-for-jobs")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")
    text = reference.text + "[launcher.slurm]\njobs = 2\nsetup = ['env > environment', 'export CUDA_SET_UP=yes']"
    folder = studies.launch(fake.study(text, fail=reference.failing, hang=[7]), fake.out, on="slurm")

    # A job notes its worker a moment after that has started.
    until(lambda: (fake.indices.count(7) == 2 and len(folder.status().workers) == 2) or not folder.status().live)
    status = folder.status()
    assert (status.state, status.deepest_tier, len(status.workers)) == ("running", 4, 2)
    first, second = sorted(until(lambda: len(jobs := node.jobs()) == 2 and jobs))
    node.ask("scancel", first)
    until(lambda: len(folder.status().workers) == 1)
    assert folder.status().state == "running"
    node.ask("scancel", "--full", "--signal=KILL", second)  # as after a time limit's grace
    status = ended(folder)
    assert (status.state, status.workers) == ("stopped", ())
    assert "Shards 1, 2 have not finished" in status.message
    kept = {(name, event.index) for name in folder.variant_names for event in folder.events(name)}
    assert events_run(fake) - kept == {("low", 7), ("high", 7)}  # those in flight
    assert status.events.failed == sum(index == 17 for _, index in kept)

    given = (fake.out.parent / "environment").read_text()
    assert "SLURM_JOB_ID" in given
    assert "not-for-jobs" not in given
    assert "CUDA_VISIBLE_DEVICES" not in given
    assert {call["environment"]["CUDA_SET_UP"] for call in fake.calls if call["index"] == 0} == {"yes"}

    fake.journal.write_text("")
    resumed = fake.study(text.replace("jobs = 2", "jobs = 3"), fail=reference.failing)
    status = studies.run(resumed, fake.out, on="slurm")
    assert (status.state, status.events.done, status.events.failed) == ("done", 58, 2)
    assert events_run(fake) == {(name, index) for name in ("low", "high") for index in range(30)} - kept
    assert len(fake.calls) == 60 - len(kept)
    assert reference.outcome_of(folder) == reference.outcome
    assert json.loads((fake.out / "results.json").read_text())["variants"].keys() == {"low", "high"}
    assert len(list(fake.out.glob("variants/*/events/*"))) == 2
    assert len(list(fake.out.glob("launches/0001/slurm-*.log"))) == 3
    assert not list(fake.out.parent.rglob("made"))


@pytest.mark.slow
def test_a_preempted_job_goes_on_by_itself(fake, node, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "login")  # the job is then known by its files alone
    gate = fake.journal.with_name("gate")
    gate.write_text("5")
    folder = studies.launch(fake.study("events = 12\nlauncher.slurm.jobs = 1"), fake.out, on="slurm")
    until(lambda: len(fake.calls) == 5 or not folder.status().live)
    (job,) = node.jobs()
    node.ask("scontrol", "requeue", job)
    until(lambda: node.jobs("%T") == ["PENDING"])
    status = folder.status()
    assert (status.state, status.events.done) == ("queued", 4)
    gate.unlink()
    time.sleep(2)  # Slurm kills a job that starts in the second in which its credential was revoked.
    node.ask("scontrol", "update", f"JobId={job}", "StartTime=now")
    status = ended(folder)
    assert (status.state, status.events.done, status.events.failed) == ("done", 12, 0)
    assert (set(fake.indices), len(fake.indices)) == (set(range(12)), 13)  # one was in flight


@pytest.mark.slow
def test_queued_jobs_carry_the_settings_and_are_cancelled(fake, node, monkeypatch, tmp_path):
    settings = tmp_path / "settings.toml"
    settings.write_text("[slurm]\npartition = 'closed'\naccount = 'mine'\ntime_limit = 5\njobs = 3")
    monkeypatch.setenv("HYDROTUI_CONFIG", str(settings))
    text = "events = 9\n[launcher.slurm]\ntime_limit = 90\ncores = 2\nmemory = 0.5"
    status = studies.launch(fake.study(text), fake.out, on="slurm").status()
    assert (status.state, status.deepest_tier) == ("queued", 0)
    assert "pending" in status.message
    assert node.jobs("%P %a %l %C %m") == ["closed mine 1:30:00 2 512M"] * 4

    assert studies.launch(fake.study(text), fake.out).status().state == "queued"  # it attaches
    assert len(node.jobs()) == 4
    assert studies.cancel(fake.out).state == "stopped"
    until(lambda: not node.jobs())
    assert not fake.calls


@pytest.mark.slow
def test_a_node_without_slurm_sees_the_queue_and_can_cancel(fake, node, monkeypatch):
    study = fake.study("[launcher.slurm]\npartition = 'closed'\njobs = 1")
    folder = studies.launch(study, fake.out, on="slurm")
    monkeypatch.setenv("PATH", "/nowhere")
    assert folder.status().state == "queued"
    assert "squeue does not answer here" in folder.status().message
    with pytest.raises(BlockedError, match="sbatch is not on the PATH"):
        studies.launch(study, fake.out, on="slurm")
    assert studies.cancel(fake.out).state == "stopped"
    node.ask("scontrol", "update", f"JobId={node.jobs()[0]}", "Partition=main")
    until(lambda: not node.jobs())
    assert (folder.status().state, fake.calls) == ("stopped", [])


@pytest.mark.slow
def test_a_failed_tier_keeps_the_array_from_starting(fake, node):
    status = studies.run(fake.study("events = 20", leaky=[0, 1, 2]), fake.out, on="slurm")
    assert (status.state, status.deepest_tier) == ("failed", 3)
    until(lambda: not node.jobs())
    assert list(fake.folder.last_launch().attempts()) == [0]
    assert max(fake.indices) <= 2


@pytest.mark.slow
def test_a_failed_set_up_line_stops_the_jobs(fake, node):
    status = studies.run(fake.study("launcher.slurm.setup = ['no-such-module load']"), fake.out, on="slurm")
    assert (status.state, fake.calls) == ("stopped", [])
    (log,) = fake.out.glob("launches/0001/slurm-*.log")
    assert str(log.parent) in status.message
    assert "no-such-module: command not found" in log.read_text()


@pytest.mark.parametrize(
    ("line", "said"), [("partition = 'none'", "invalid partition"), ("gpus = 2", "Invalid generic resource")]
)
def test_slurms_refusal_is_passed_on(fake, node, line, said):
    with pytest.raises(BlockedError, match=said):
        studies.launch(fake.study(f"[launcher.slurm]\n{line}"), fake.out, on="slurm")
    assert (fake.folder.status().state, node.jobs()) == ("blocked", [])


def test_a_name_cannot_add_a_line_to_the_job_script(fake):
    with pytest.raises(InputError, match=r"launcher\.slurm\.account.*not a name that Slurm takes"):
        fake.study('launcher.slurm.account = "mine\\ntouch made"')
