"""What jobs ask Slurm for, as a stand-in for sbatch receives it, and that they use no other GPU."""

import os
import re
import sys

import pytest

from hydrotui_engine import studies
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine import backends
from hydrotui_engine.studies.runner.shard import Shard
from hydrotui_engine.studies.runner.slurm import PROGRAMS


@pytest.fixture
def submit(fake, tmp_path, monkeypatch):
    """Launches a study, and gives the options of each job script. No job starts."""
    (tmp_path / "bin").mkdir()
    for name in PROGRAMS:
        (tmp_path / "bin" / name).write_text("#!/bin/sh\n" + "echo Submitted batch job 7\n" * (name == "sbatch"))
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    fake.out = tmp_path / "out"

    def submit(text):
        studies.launch(fake.study(text), fake.out, on="slurm")
        scripts = [(fake.out / "launches/0001" / name).read_text() for name in ("prepare.sh", "shards.sh")]
        return [dict(re.findall(r"#SBATCH --(\S+)=(\S+)", script)) for script in scripts]

    return submit


@pytest.mark.parametrize(
    ("text", "gres"),
    [
        ("hydro.backend = 'cuda'", "gpu:1"),
        ("hydro.backend = 'vulkan'", "gpu:1"),
        ("hydro.backend = 'cuda'\nlauncher.slurm = { gpus = 2, gpu_type = 'a100' }", "gpu:a100:2"),
        ("launcher.slurm.gpu_type = 'a100'", "gpu:a100:1"),
        ("", None),
    ],
)
def test_each_job_asks_for_the_gpu_that_it_needs(text, gres, submit):
    assert [options.get("gres") for options in submit(text)] == [gres, gres]


def test_the_site_names_a_reservation_and_a_type_that_cpu_jobs_do_not_ask_for(submit, tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("[slurm]\nreservation = 'school'\ngpu_type = 'a100'")
    monkeypatch.setenv("HYDROTUI_CONFIG", str(tmp_path / "settings.toml"))
    assert [(options["reservation"], options.get("gres")) for options in submit("")] == [("school", None)] * 2


def test_cuda_with_no_gpu_is_refused(submit):
    with pytest.raises(InputError, match="needs a GPU, but Slurm's gpus is 0"):
        submit("hydro.backend = 'cuda'\nlauncher.slurm.gpus = 0")


@pytest.mark.parametrize(("text", "backend"), [("", "cpu"), ("launcher.slurm.gpus = 1", "cuda")])
def test_a_job_uses_a_gpu_that_it_sees_only_if_it_asked_for_one(text, backend, submit, fake, monkeypatch):
    submit(text)
    monkeypatch.setattr(backends, "probe", lambda name: backends.Probe(name, True, "works"))
    job = Shard(fake.folder.last_launch(), [sys.executable], 1, 1)
    assert backends.choose(job._backend()).backend == backend
