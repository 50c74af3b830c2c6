"""The doctor finds what this machine lacks for a run, and the remedy. Only a child process imports Taichi."""

import contextlib
import ctypes
import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hydrotui_engine.config.user_settings import read_section, settings_file
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.backends import Backend, Probe, probe
from hydrotui_engine.machine.cache import cache_folder, cache_root
from hydrotui_engine.studies.definition.settings import Slurm
from hydrotui_engine.studies.runner.slurm import PROGRAMS

# `absent`: optional, and not there. `warning`: faulty, but studies can run. `failed`: no study can run.
Verdict = Literal["ok", "absent", "warning", "failed"]

_PYTHONS = ((3, 11), (3, 13))  # Taichi has no newer wheel
_OLDEST_GLIBC = (2, 34)  # Taichi 1.7.4's wheel is tagged for 2.27, but uses symbols of 2.34
_NO_ROOM, _LITTLE_ROOM = 10**7, 10**9  # bytes
_ANSWER_SECONDS = 20


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    detail: str
    remedy: str = ""


def examine_machine(folder: Path) -> list[Finding]:
    """Run every check of the machine. `folder` is where studies will be written."""
    libraries = [_glibc(), _libx11()] if sys.platform == "linux" else []
    driver = [] if sys.platform == "darwin" else [_nvidia_driver()]
    with ThreadPoolExecutor(1) as aside:
        scheduler = aside.submit(_scheduler)
        back_ends = _back_ends(has_driver=any(each.verdict != "absent" for each in driver))
    return [_python(), *libraries, *driver, *back_ends, _cache(), _disk(folder), scheduler.result(), _settings()]


def ask_program(*command: str) -> tuple[bool, str]:
    """Run a program, and return whether it ended well and the first line that it printed."""
    try:
        child = subprocess.run(
            command, capture_output=True, errors="replace", stdin=subprocess.DEVNULL, timeout=_ANSWER_SECONDS
        )
    except subprocess.TimeoutExpired:
        return False, f"no answer within {_ANSWER_SECONDS} s"
    except OSError as error:
        return False, str(error.strerror)
    said = child.stderr + child.stdout if child.returncode else child.stdout
    return child.returncode == 0, said.strip().partition("\n")[0][:300] or f"status {child.returncode}"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


def _python() -> Finding:
    version, (oldest, newest) = platform.python_version(), _PYTHONS
    if oldest <= _numbers(version) <= newest:
        return Finding("Python", "ok", version)
    remedy = "Install hydrotui under Python {}.{} to {}.{}.".format(*oldest, *newest)
    return Finding("Python", "failed", f"Taichi has no wheel for {version}", remedy)


def _glibc() -> Finding:
    name, version = platform.libc_ver()
    if name == "glibc" and _numbers(version) >= _OLDEST_GLIBC:
        return Finding("glibc", "ok", version)
    found = version if name == "glibc" else "another C library"
    detail = "Taichi's wheel needs glibc {}.{} or newer, and this system has {}".format(*_OLDEST_GLIBC, found)
    remedy = "Use a newer system or a container (Apptainer, Docker) of one: RHEL 9, Ubuntu 22.04, Debian 12 or later."
    return Finding("glibc", "warning", detail, remedy)  # a Taichi built here may work: the back ends decide


def _load_fault(library: str) -> str | None:
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return str(error)
    return None


def _libx11() -> Finding:
    if fault := _load_fault("libX11.so.6"):
        remedy = (
            "Install libx11-6 (Debian, Ubuntu) or libX11 (RHEL). Without root, install conda's xorg-libx11 "
            "and put its lib folder on LD_LIBRARY_PATH."
        )
        return Finding("libX11", "warning", f"Taichi links it, even with no display: {fault}", remedy)
    return Finding("libX11", "ok", "found")


def _nvidia_driver() -> Finding:
    subject, fault = "NVIDIA driver", _load_fault("libcuda.so.1")
    if not shutil.which("nvidia-smi"):
        if fault:
            remedy = "For CUDA, use a node with an NVIDIA card and its driver; in a container, add --nv or --gpus all."
            return Finding(subject, "absent", "not installed", remedy)
        remedy = "Put it on PATH: without it, cards are not counted and their memory is not known."
        return Finding(subject, "warning", "libcuda is there, but nvidia-smi is not", remedy)
    well, said = ask_program("nvidia-smi", "--query-gpu=driver_version,name,memory.total", "--format=csv,noheader")
    if not well:
        remedy = "On a login node with no card this is usual. Otherwise reboot, or have the driver installed again."
        return Finding(subject, "warning", f"nvidia-smi says: {said}", remedy)
    if fault:
        return Finding(subject, "warning", f"{said}; but {fault}", "Put the driver's libcuda on LD_LIBRARY_PATH.")
    return Finding(subject, "ok", said)


def _back_ends(*, has_driver: bool) -> list[Finding]:
    """Probe the back ends. Only the CPU's is required: where that one cannot start, Taichi itself is broken."""
    cpu = probe("cpu")
    if not cpu.works:
        remedy = "Mend any fault of Python, glibc or libX11 above. If there is none, install taichi again with pip."
        return [Finding("cpu back end", "failed", cpu.detail, remedy)]
    findings = [Finding("cpu back end", "ok", cpu.detail)]
    if sys.platform == "darwin":
        return [*findings, _gpu(probe("metal"), "absent", "Studies run on the CPU.")]
    cards = os.environ.get("CUDA_VISIBLE_DEVICES")
    remedy = "Studies would run on the CPU. " + (
        "Mend the driver, or ask the scheduler for a GPU."
        if cards is None
        else f"CUDA_VISIBLE_DEVICES is {cards!r}: check that it names a card."
    )
    wanted: list[Backend] = ["cuda", "vulkan"] if has_driver else ["vulkan"]
    with ThreadPoolExecutor() as threads:
        *cuda, vulkan = threads.map(probe, wanted)
    findings.append(_gpu(cuda[0], "warning", remedy) if cuda else Finding("cuda back end", "absent", "no driver"))
    return [*findings, _gpu(vulkan, "absent", 'Only hydro.backend = "vulkan" needs it: install a Vulkan driver.')]


def _gpu(found: Probe, otherwise: Verdict, remedy: str) -> Finding:
    verdict: Verdict = "ok" if found.works else otherwise
    return Finding(f"{found.backend} back end", verdict, found.detail, "" if found.works else remedy)


def _cache() -> Finding:
    remedy = "Set HYDROTUI_CACHE to a folder with room, or every worker compiles the kernels anew."
    folder = cache_folder("kernels")
    if folder is None:
        return Finding("cache", "warning", f"{cache_root()} cannot be written", remedy)
    if (free := shutil.disk_usage(folder).free) < 10 * _NO_ROOM:
        return Finding("cache", "warning", f"{cache_root()} has only {free / 1e6:.0f} MB free", remedy)
    return Finding("cache", "ok", str(cache_root()))


def _disk(folder: Path) -> Finding:
    elsewhere = "give --out or --workspace a folder on another disk."
    free = 0
    with contextlib.suppress(OSError):
        free = shutil.disk_usage(folder).free
    if not os.access(folder, os.W_OK):
        return Finding("disk", "warning", f"{folder} cannot be written", f"Work in another folder, or {elsewhere}")
    if free < _LITTLE_ROOM:
        verdict: Verdict = "failed" if free < _NO_ROOM else "warning"
        return Finding("disk", verdict, f"only {free / 1e6:.0f} MB free in {folder}", f"Make room, or {elsewhere}")
    return Finding("disk", "ok", f"{free / 1e9:.0f} GB free in {folder}")


def _scheduler() -> Finding:
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        remedy = "Only --on slurm needs it: use a cluster's login node, and load its Slurm module."
        verdict: Verdict = "absent" if "sbatch" in missing else "warning"
        return Finding("Slurm", verdict, f"no {', '.join(missing)} on PATH", remedy)
    well, said = ask_program("squeue", "--noheader", f"--user={os.getuid()}", "--format=%i")
    if not well:
        remedy = "--on slurm will fail until the controller answers. Check SLURM_CONF, or ask the site."
        return Finding("Slurm", "warning", f"squeue says: {said}", remedy)
    accounts, _ = ask_program("sacct", "--noheader", "--allocations", "--starttime=now", "--format=jobid")
    return Finding(
        "Slurm", "ok", "the controller answers" + ("" if accounts else "; sacct does not, and is not needed")
    )


def _settings() -> Finding:
    path = settings_file()
    try:
        read_section("slurm", Slurm)
    except InputError as error:
        return Finding("settings", "warning", str(error), "Correct the file, or move it away to use the defaults.")
    if not path.exists():
        return Finding("settings", "absent", f"no {path}, so the defaults hold")
    return Finding("settings", "ok", str(path))
