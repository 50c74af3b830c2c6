"""Set the process up for a screen: few pauses for garbage collection, and an end when the terminal goes away."""

import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_POLL_SECONDS = 0.5
_GRACE_SECONDS = 3.0


def reduce_garbage_collection() -> None:
    """Collect seldom. Full collections would slow the first screen, and later hold up keys by 0.1 s and more."""
    gc.set_threshold(20_000, 2, 200)


@contextmanager
def on_hangup(leave: Callable[[], object]) -> Iterator[None]:
    """Call `leave`, on another thread, once standard input is no terminal. Textual would spin on it for ever."""
    left = threading.Event()

    def watch() -> None:
        while os.isatty(0):
            if left.wait(_POLL_SECONDS):
                return
        os.dup2(os.pipe()[0], 0)  # an input that stays silent, so that nothing spins while we leave
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for output in (1, 2):
            os.dup2(nowhere, output)
        leave()
        if not left.wait(_GRACE_SECONDS):
            os._exit(1)  # Textual's writer has died, and its queue is full; the journal is already on disk

    threading.Thread(target=watch, name="hangup", daemon=True).start()
    try:
        yield
    finally:
        left.set()
