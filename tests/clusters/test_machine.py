"""How many workers one machine gets, and the user's settings."""

import os

import pytest

from hydrotui_engine.config.user_settings import read_section, settings_file
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine import backends
from hydrotui_engine.machine.workers import submission_environment, worker_environments
from hydrotui_engine.studies.definition.settings import Slurm


@pytest.fixture
def three_cards(tmp_path, monkeypatch):
    program = tmp_path / "nvidia-smi"
    program.write_text("#!/bin/sh\necho GPU-a; echo GPU-b; echo GPU-c\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(
    ("visible", "asked", "tasks", "cards"),
    [
        (None, None, 100, ["GPU-a", "GPU-b", "GPU-c"]),
        (None, None, 2, ["GPU-a", "GPU-b"]),
        (None, 4, 100, ["GPU-a", "GPU-b", "GPU-c", "GPU-a"]),
        ("2, 0", None, 100, ["2", "0"]),
        ("MIG-x", None, 100, ["MIG-x"]),
        ("1,-1,2", None, 100, ["1"]),
    ],
)
def test_one_worker_to_each_visible_gpu(three_cards, monkeypatch, visible, asked, tasks, cards):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [each["CUDA_VISIBLE_DEVICES"] for each in worker_environments("cuda", asked, tasks, 1)] == cards


@pytest.mark.parametrize(("grant", "workers"), [({}, 3), ({"SLURM_CPUS_ON_NODE": "2"}, 2), ({"NCPUS": "8"}, 3)])
def test_one_worker_to_each_allowed_core(monkeypatch, grant, workers):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {1, 4, 9}, raising=False)
    monkeypatch.setattr(os, "environ", grant)
    assert len(worker_environments("cpu", None, 100, 1)) == workers


def test_workers_fit_the_jobs_memory_and_not_only_the_nodes(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)), raising=False)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(backends, "_job_limits", lambda: [3500])
    assert len(worker_environments("cpu", None, 100, 1000)) == 3


def test_a_job_finds_module_when_the_login_shell_is_not_bash(monkeypatch):
    monkeypatch.setenv("BASH_ENV", "/opt/lmod/init/bash")
    assert submission_environment()["BASH_ENV"] == "/opt/lmod/init/bash"


def test_without_a_settings_file_the_defaults_hold(tmp_path, monkeypatch):
    monkeypatch.delenv("HYDROTUI_CONFIG")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert settings_file().is_relative_to(tmp_path)
    assert read_section("slurm", Slurm) == Slurm()
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text("format = 1\n[slurm]\ngpus = 2\n[other]\nany = 1")
    assert read_section("slurm", Slurm) == Slurm(gpus=2)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "cannot read the settings.*HYDROTUI_CONFIG"),
        ("format = 2", "newer than this hydrotui's 1"),
        ("[slurm\n", "line 1: not valid TOML"),
        ("slurm = 'secret'", "slurm must be a table"),
        ("[slurm]\nqueue = 'secret'", r"slurm\.queue: unknown key\. \[slurm\] takes: jobs, partition"),
        ("[slurm]\ngpus = 'secret'", r"slurm\.gpus: .*integer"),
    ],
)
def test_wrong_settings_are_named_without_their_values(tmp_path, monkeypatch, text, said):
    path = tmp_path / "settings.toml"
    monkeypatch.setenv("HYDROTUI_CONFIG", str(path))
    if text:
        path.write_text(text)
    with pytest.raises(InputError, match=said) as caught:
        read_section("slurm", Slurm)
    assert str(path) in str(caught.value)
    assert "secret" not in str(caught.value)
