"""Each fault is planted in the environment of a real `hydrotui doctor`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hydrotui.agent import doctor as assistant
from hydrotui_engine import doctor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="plants faults in Linux's libraries")

KEY = "planted-credential-0123456789"


class Machine:
    """An empty home, and a PATH with only the programs put there."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {name: str(folder) for name in ("PATH", "HOME", "PYTHONPATH", "LD_LIBRARY_PATH")}
        self.environment["HYDROTUI_CACHE"] = os.environ["HYDROTUI_CACHE"]

    def program(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def doctor(self, *options, **environment):
        command = [Path(sys.executable).with_name("hydrotui"), "doctor", *options]
        child = subprocess.run(
            command, env=self.environment | environment, cwd=self.folder, capture_output=True, text=True
        )
        assert child.stderr == "" and KEY not in child.stdout
        return child

    def findings(self, **environment):
        child = self.doctor("--json", **environment)
        answer = json.loads(child.stdout)
        assert child.returncode == (0 if answer["can_run"] else 1)
        found = {each["subject"]: "{verdict}: {detail} {remedy}".format(**each) for each in answer["findings"]}
        return answer["can_run"], found


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.slow
def test_what_is_optional_never_fails_a_machine(machine):
    (machine.folder / "file").touch()  # nothing can be made under a file, even by root
    machine.program("nvidia-smi", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")
    can_run, found = machine.findings(HYDROTUI_CACHE=str(machine.folder / "file"), CUDA_VISIBLE_DEVICES="")
    assert can_run
    assert all(found[name].startswith("ok") for name in ("Python", "glibc", "libX11", "cpu back end", "disk"))
    assert all(found[name].startswith("absent") for name in ("Slurm", "sandbox", "model", "settings"))
    for name, words in {
        "git": "Install git",
        "cache": "HYDROTUI_CACHE",
        "NVIDIA driver": "version mismatch",
        "cuda back end": "CUDA_VISIBLE_DEVICES",
    }.items():
        assert found[name].startswith("warning") and words in found[name]


def test_without_libx11_the_cause_is_named(machine):
    """The real Taichi cannot be imported without libX11, even with no display."""
    (machine.folder / "libX11.so.6").touch()
    (machine.folder / "git").symlink_to(shutil.which("git"))
    for name in ("sbatch", "srun", "squeue", "scancel"):
        machine.program(name, "true")
    machine.program("sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")
    can_run, found = machine.findings()
    assert not can_run
    assert found["cpu back end"].startswith("failed") and "libX11.so.6" in found["cpu back end"]
    assert "libx11-6" in found["libX11"]
    assert found["git"].startswith("ok")
    assert found["Slurm"].startswith("ok") and "sacct does not" in found["Slurm"]


def test_an_old_system_is_told_in_words(machine):
    """A C library cannot be swapped under a running Python, so the child is made to report an old one."""
    (machine.folder / "sitecustomize.py").write_text(
        "import os, platform\nos.confstr = lambda name: 'glibc 2.28'\nplatform.python_version = lambda: '3.14.0'\n"
    )
    (machine.folder / "taichi.py").write_text("raise RuntimeError('version GLIBC_2.34 not found')")
    (machine.folder / "settings.toml").write_text(f"api_key = {KEY}")
    machine.program("git", 'echo "\033[2J$OPENAI_API_KEY"; exit 1')
    for name in ("sbatch", "srun", "squeue", "scancel"):
        machine.program(name, "echo 'Unable to contact slurm controller' >&2; exit 1")
    child = machine.doctor(HYDROTUI_CONFIG=str(machine.folder / "settings.toml"), OPENAI_API_KEY=KEY)
    text = " ".join(child.stdout.split())
    assert child.returncode == 1 and text.endswith("No study can run here: mend what has failed.")
    assert "failed Python Taichi has no wheel for 3.14.0" in text
    assert "this system has 2.28 Use a newer system or a container" in text
    assert "GLIBC_2.34 not found" in text
    assert "settings.toml, line 1: not valid TOML" in text
    assert "Unable to contact slurm controller" in text
    assert "\033" not in text and "<redacted>" not in text  # git was never given the key


@pytest.mark.parametrize(
    ("model", "verdict", "words"),
    [
        ("openai/any", "warning", "lacks OPENAI_API_KEY"),
        ("anthropic/any", "ok", "its server was not asked"),
        ("ollama_chat/any", "ok", "its server was not asked"),
        ("nameless", "warning", "provider/name"),
        (KEY, "warning", "<redacted>"),
    ],
)
def test_the_models_settings(model, verdict, words, tmp_path, monkeypatch):
    """In this process, since litellm takes seconds to import."""
    monkeypatch.setattr(assistant, "examine_machine", lambda folder: [])
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    found = assistant.examine(tmp_path, model)[-1]
    assert found.verdict == verdict and words in repr(found) and KEY not in repr(found)


@pytest.mark.parametrize(("free", "verdict"), [(4096, "failed"), (10**8, "warning"), (10**10, "ok")])
def test_a_full_disk(free, verdict, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda path: os.statvfs_result((1, 1, 10**11, free, free, 0, 0, 0, 0, 255)))
    assert doctor._disk(tmp_path).verdict == verdict
