"""This module finds the machine's back ends. It probes in a child, since a missing driver can crash Taichi."""

import contextlib
import functools
import json
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from hydrotui_engine.errors import BlockedError

Backend = Literal["cuda", "vulkan", "metal", "cpu"]
BackendChoice = Literal["auto", "cuda", "vulkan", "metal", "cpu"]

_PROBE_SECONDS = 120


@dataclass(frozen=True)
class Probe:
    """A probe is the outcome of starting one back end and running a kernel on it."""

    backend: Backend
    works: bool
    detail: str  # the device's name, or why it does not work and what to do


@functools.cache
def probe(backend: Backend) -> Probe:
    """Start the back end in a child process."""
    command = [sys.executable, "-P", "-m", "hydrotui_engine.probe", backend]
    try:
        child = subprocess.run(
            command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return Probe(backend, False, f"the {backend} back end did not start within {_PROBE_SECONDS} s")
    if child.returncode == 0:
        answer = json.loads(child.stdout.splitlines()[-1])
        return Probe(backend, answer["works"], answer["detail"])
    last_words = "".join(f": {line[:300]}" for line in child.stderr.strip().splitlines()[-1:])
    return Probe(backend, False, f"the {backend} back end crashed on start (status {child.returncode}{last_words})")


def choose(choice: BackendChoice) -> Probe:
    """Return the back end to use. One asked for by name is never replaced by another.

    `auto` takes CUDA, Metal on a Mac, or else the CPU. Vulkan is used only by name: it is often a software
    driver, far slower than the CPU path.
    """
    if choice == "auto":
        with ThreadPoolExecutor() as threads:  # each takes most of a second
            gpu, _ = threads.map(probe, ("metal" if sys.platform == "darwin" else "cuda", "cpu"))
        if gpu.works:
            return gpu
        choice = "cpu"
    found = probe(choice)
    if not found.works:
        remedy = "" if choice == "cpu" else ' Run on a machine that has it, or set hydro.backend = "cpu".'
        raise BlockedError(f"Cannot use the {choice} back end: {found.detail}.{remedy}")
    return found


def likely_backend(choice: BackendChoice) -> Backend:
    """Return the back end that `choose` will take if the drivers are sound, without starting anything."""
    if choice != "auto":
        return choice
    return "metal" if sys.platform == "darwin" else "cuda" if ask_card("name") else "cpu"


def device_name(backend: Backend) -> str:
    if backend != "cpu":
        return (backend == "cuda" and ask_card("name")) or f"{backend} device"
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return platform.machine()


def has_avx512() -> bool:
    with contextlib.suppress(OSError):
        return "avx512f" in Path("/proc/cpuinfo").read_text().split()
    return False


def ask_card(field: str) -> str | None:
    """Return one field of `nvidia-smi`, without its unit, for the card that this process would use."""
    card = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader,nounits", f"--id={card}"]
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(query, capture_output=True, text=True, check=True, timeout=30).stdout.strip()
    return None


def free_memory(backend: Backend) -> int:
    """Return the bytes that can still be allocated: the card's where it says, and otherwise the host's."""
    return _card_bytes(backend, "memory.free") or min([psutil.virtual_memory().available, *_job_limits()])


def total_memory(backend: Backend) -> int:
    """Return the bytes that could be allocated if nothing else ran."""
    return _card_bytes(backend, "memory.total") or min([psutil.virtual_memory().total, *_job_limits()])


def _card_bytes(backend: Backend, field: str) -> int | None:
    mebibytes = ask_card(field) if backend == "cuda" else None
    return max(1, int(mebibytes) << 20) if mebibytes and mebibytes.isdigit() else None


def _job_limits(groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")) -> list[int]:
    """Return the limits on memory [bytes] that a batch job or a container sets through control groups, v1 or v2."""
    files = []
    with contextlib.suppress(OSError):
        for line in groups.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers)
            own = Path(group.lstrip("/"))
            files += [root / controllers / each / name for each in (own, *own.parents) if name]
    limits = []
    for file in files:
        with contextlib.suppress(OSError, ValueError):  # "max" is no limit
            limits.append(int(file.read_text()))
    return limits
