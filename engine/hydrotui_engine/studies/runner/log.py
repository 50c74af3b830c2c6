"""A launcher's log, which is its standard output."""

import contextlib
import time


def log(text: str) -> None:
    """One line, with the local time. A full disk loses it, and is named by the work that meets it."""
    with contextlib.suppress(OSError):
        print(f"{time.strftime('%H:%M:%S')} {text}\n", end="", flush=True)  # in one write, as threads share the log
