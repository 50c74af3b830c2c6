"""A copy of a live folder names the original's processes and jobs, and must leave them alone."""

import shutil
import sys

import psutil
import pytest

from hydrotui.codes.runs import control as outside
from hydrotui.codes.runs.folder import RunFolder
from hydrotui_engine import studies
from hydrotui_engine.studies.runner import slurm
from hydrotui_engine.studies.storage.claims import claim_for_launcher
from hydrotui_engine.studies.storage.progress import read_progress

STUDY = "events = 8\n[initial]\nnorm = 10.0\n"


def copy_of(folder):
    return shutil.copytree(folder, folder.with_name("copy"), ignore=shutil.ignore_patterns("*.partial"))


def lives(worker):
    return psutil.pid_exists(worker.pid) and psutil.Process(worker.pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_a_copy_is_cancelled_and_resumed_while_the_original_runs_on(fake, tmp_path):
    before = fake.launch_until_it_hangs(STUDY, 5).status()
    copy = copy_of(fake.out)

    status = studies.cancel(copy)
    assert (status.state, status.launcher, status.workers) == ("stopped", None, ())
    assert "a copy of" in status.message
    assert studies.run(fake.study(STUDY), copy, 1).events.done == 8
    after = fake.folder.status()
    assert (after.state, after.launcher, after.workers) == ("running", before.launcher, before.workers)

    (tmp_path / "link").symlink_to(fake.out)
    assert studies.cancel(tmp_path / "link").message.startswith("Cancelled")
    assert not any(map(lives, before.workers))


def test_a_copy_does_not_cancel_the_originals_slurm_jobs(fake, tmp_path, monkeypatch):
    cancelled = []
    monkeypatch.setattr(slurm, "require_slurm", lambda: None)
    monkeypatch.setattr(slurm, "submit", lambda *_: None)
    monkeypatch.setattr(slurm, "_ask", lambda command: cancelled.append(command) if "scancel" in command else [])
    studies.launch(fake.study(STUDY), fake.out, on="slurm")
    copy = copy_of(fake.out)
    assert "a copy of" in studies.StudyFolder(copy).status().message
    studies.cancel(copy)
    assert not cancelled
    studies.cancel(fake.out.rename(tmp_path / "moved"))
    assert len(cancelled) == 1


def test_another_codes_run_is_cancelled_through_its_moved_folder_and_not_through_a_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(outside, "_GRACE_SECONDS", 0.2)
    folder = RunFolder(tmp_path / "scan")
    waiting = (sys.executable, "-c", "import time; time.sleep(60)")
    assert claim_for_launcher(folder.starts.after(None), waiting, {}, lambda draft: None)
    launcher = read_progress(folder.last())[1]

    outside.cancel(RunFolder(copy_of(folder.path)))
    assert launcher.find()
    outside.cancel(RunFolder(folder.path.rename(tmp_path / "moved")))
    assert not launcher.find()
