"""The cache keeps what can be made again: compiled kernels, minimum-bias samples and measured rates."""

import contextlib
import os
import time
from pathlib import Path

import platformdirs

_LOCK_SECONDS = 300  # Taichi holds its lock for a moment; the rest allows for the clocks of other nodes


def cache_root() -> Path:
    return Path(os.environ.get("HYDROTUI_CACHE") or platformdirs.user_cache_dir("hydrotui"))


def cache_folder(name: str) -> Path | None:
    """Return the named folder under `HYDROTUI_CACHE` or the user's cache folder; None where it cannot be written."""
    folder = cache_root() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def clear_stale_kernel_lock() -> None:
    """Remove the lock that a killed process left, with which Taichi would silently stop caching kernels."""
    lock = cache_root() / "kernels" / "ticache.lock"
    with contextlib.suppress(OSError):
        if time.time() - lock.stat().st_mtime > _LOCK_SECONDS:
            lock.unlink()
