"""Kills, full disks, file systems without locks, and things that change under a run."""

import contextlib
import dataclasses
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from hydrotui_engine import studies
from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.machine.backends import Probe
from hydrotui_engine.machine.files import write_text
from hydrotui_engine.physics import Physics
from hydrotui_engine.revision import PHYSICS_REVISION
from hydrotui_engine.studies.definition.inputs import Digests
from hydrotui_engine.studies.output.remake import Remaker
from hydrotui_engine.studies.runner.input_checks import CheckedEngine, PlannedInputs
from hydrotui_engine.studies.runner.pool import Pool
from hydrotui_engine.studies.runner.tasks import device_info
from hydrotui_engine.studies.storage import plan

PAIR = "[variants.low]\n[variants.high]\nhydro.shear.minimum = 0.2\n"


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_same_bits(one, other):
    assert one.variant_names == other.variant_names
    for name in one.variant_names:
        for event, twin in zip(one.events(name), other.events(name), strict=True):
            np.testing.assert_equal(dataclasses.asdict(event), dataclasses.asdict(twin))
    for part in ("events", "variants", "comparisons", "notes"):
        assert one.results()[part] == other.results()[part]


def undisturbed(fake, text, **script):
    assert fake.run(text, **script).state == "done"
    return studies.StudyFolder(fake.out.rename(fake.out.with_name("undisturbed")))


def kill(pid):
    """Whether there was such a process. It is gone afterwards."""
    try:
        process = psutil.Process(pid)
        process.kill()
    except psutil.NoSuchProcess:
        return False
    with contextlib.suppress(psutil.NoSuchProcess):
        until(lambda: process.status() == psutil.STATUS_ZOMBIE)
    return True


@pytest.mark.slow
def test_thirty_kills_at_random_moments_change_no_bit(fake):
    """Moments are counted in events begun, so they cover the run on any machine."""
    text, script = f"events = 300\ninitial.dnch_deta = 500\nhydro.dimensions = 2\n{PAIR}", {"fail": [7, 256]}
    whole = undisturbed(fake, text, **script)
    fake.journal.write_text("")
    study, chance = fake.study(text, **script), random.Random(5)
    victims = ["launcher"] * 6 + ["both"] * 2 + ["worker"] * 22
    chance.shuffle(victims)
    pick = random.Random(6)
    moments = sorted([*chance.sample(range(40), 6), *chance.sample(range(40, 600), 24)])  # 6 in tuning and tiers

    def hold_at(events):
        write_text(fake.journal.with_name("gate"), str(events), durable=False)

    hold_at(0)
    folder, kept = studies.launch(study, fake.out, 2), 0
    for moment, victim in zip(moments, victims, strict=True):
        hold_at(moment + 10)  # or the run might end before its kills do
        launcher = psutil.Process(folder.status().launcher.pid)
        until(lambda: fake.journal.read_bytes().count(b"\n") >= moment or not launcher.is_running())  # noqa: B023
        time.sleep(chance.uniform(0, 0.02))
        status = folder.status()
        assert status.live, status.message
        if victim != "launcher":
            until(lambda: any(kill(each.pid) for each in sorted(launcher.children(), key=lambda _: pick.random())))  # noqa: B023
        if victim != "worker":
            assert kill(launcher.pid)
            stopped = folder.status()
            assert (stopped.state, stopped.events.done >= kept) == ("stopped", True)
            kept = stopped.events.done
            studies.launch(study, fake.out, chance.choice([1, 2]))

    hold_at(10**6)
    status = list(folder.follow())[-1]
    assert (status.state, status.events.failed, status.workers) == ("done", 4, ())
    assert_same_bits(folder, whole)
    shards = ["00000000-00000255-failed1.h5", "00000256-00000299-failed1.h5"]
    assert sorted(path.name for path in fake.out.glob("variants/*/events/*.h5")) == sorted(2 * shards)


def test_workers_that_never_start_end_the_run_with_their_log(tmp_path):
    pool = Pool(Probe("cpu", True, ""), [{}], tmp_path, ["sh", "-c", "echo no driver >&2; exit 3"])
    with pytest.raises(HydrotuiError, match=r"5 workers in a row died .* status 3 .*worker-4\.log"):
        pool.call(device_info)
    pool.kill()
    assert (tmp_path / "worker-4.log").read_text() == "no driver\n"


@pytest.mark.slow
def test_a_full_disk_is_named_and_the_run_resumes_cleanly(fake):
    whole = undisturbed(fake, "events = 60")
    quota = fake.out.with_name("quota")
    quota.write_text("150000")
    status = fake.run("events = 60")
    assert status.state == "failed"
    assert "No space left on device" in status.message and "run the study again" in status.message
    assert (0 < status.events.done < 60, status.events.failed, status.workers) == (True, 0, ())
    quota.unlink()
    assert fake.run("events = 60").state == "done"
    assert len(fake.calls) == 60 - status.events.done
    assert_same_bits(fake.folder, whole)
    assert not list(fake.out.rglob("*.partial"))


@pytest.mark.slow
def test_a_heartbeat_emptied_by_a_power_cut_stops_nothing(fake):
    fake.run("events = 2")
    fake.folder.last_launch().progress.write_text("")
    until(lambda: fake.folder.status().state == "stopped")
    assert (fake.run("events = 3").state, fake.indices) == ("done", [2])


NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int file, int operation) { errno = ENOLCK; return -1; }
int lockf(int file, int command, off_t length) { errno = ENOLCK; return -1; }
int fcntl64(int file, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW)
        return flock(file, 0);
    return syscall(SYS_fcntl, file, command, argument);
}
"""


@pytest.mark.slow
def test_a_run_finishes_and_is_read_where_every_lock_fails(fake, tmp_path, monkeypatch, require):
    """The C library's locks fail, as on a network file system that has none."""
    require(sys.platform == "linux" and shutil.which("gcc"), "needs Linux and gcc")
    library = tmp_path / "nolocks.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=NO_LOCKS.encode(), check=True)
    monkeypatch.setenv("LD_PRELOAD", str(library))
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    reader = f"""
import h5py
from hydrotui_engine import studies
try:
    h5py.File({str(tmp_path / "plain.h5")!r}, "w")
except OSError as error:
    print(error)
folder = studies.StudyFolder({str(fake.out)!r})
for status in folder.follow():
    print(status.state, folder.results()["events"]["done"])
"""
    studies.launch(fake.study("events = 300"), fake.out, 2)
    read = subprocess.run([sys.executable, "-c", reader], capture_output=True, text=True, check=True)
    control, *lines = read.stdout.splitlines()
    assert "unable to lock file" in control.lower()
    assert lines[-1] == "done 300"
    assert str(library) == next(call["environment"]["LD_PRELOAD"] for call in fake.calls if call["index"] == 0)


@pytest.mark.slow
def test_events_of_another_revision_are_read_but_not_added_to(fake, monkeypatch):
    fake.run("events = 2")
    assert fake.folder.provenance()["variants"]["default"]["physics_revision"] == PHYSICS_REVISION
    path = fake.folder.last_launch().plan
    stored = json.loads(path.read_text())
    stored["variants"][0]["recipe"]["revision"] -= 1
    path.write_text(json.dumps(stored))
    words = f"physics revision was {PHYSICS_REVISION - 1} and is now {PHYSICS_REVISION}"
    with pytest.raises(InputError, match=words):
        fake.run("events = 3")
    with pytest.raises(InputError, match=words), Remaker(fake.folder, None) as remaker:
        remaker.complete("default", next(fake.folder.events("default")), surface=True, particles=False)
    assert fake.folder.results()["events"]["done"] == 2

    monkeypatch.setattr(plan, "PHYSICS_REVISION", PHYSICS_REVISION - 1)  # an upgrade between launch and worker
    status = fake.run("events = 3")
    assert (status.state, status.events.done, fake.calls) == ("failed", 2, [])
    assert words in status.message


@pytest.mark.slow
def test_a_file_that_changes_under_a_run_stops_it(fake):
    table = fake.file.with_name("eos.txt")
    table.write_text("one table")
    text = "events = 6\nhydro.eos = 'eos.txt'\n"
    folder = fake.launch_until_it_hangs(text, index=4)
    table.write_text("another table")
    os.kill(fake.calls[-1]["pid"], signal.SIGKILL)  # its replacement loads the file
    status = list(folder.follow())[-1]
    assert (status.state, status.events.done, status.events.failed) == ("failed", 4, 0)
    assert f"{table} (hydro.eos) has changed since the launch" in status.message
    table.write_text("one table")
    assert (fake.run(text).state, fake.indices) == ("done", [4, 5])


def test_initial_states_that_change_while_an_event_runs_give_no_event(write):
    path = write("1 2\n3 4\n", "event.dat")
    physics = Physics.model_validate({"initial": {"model": "file", "path": str(path), "step": 0.2}})
    premises = PlannedInputs(PHYSICS_REVISION, {("initial.path", str(path)): Digests().of(physics)["initial.path"]})

    class Overwriting:
        made_by = batch_size = None

        def run(self, physics, seed, indices, **kept):
            path.write_text(seed)
            return ["event"]

    engine = CheckedEngine(Overwriting(), premises)
    assert engine.run(physics, "1 2\n3 4\n", [0]) == ["event"]
    with pytest.raises(HydrotuiError, match=r"event\.dat \(initial\.path\) has changed"):
        engine.run(physics, "1 2\n3 45\n", [1])
