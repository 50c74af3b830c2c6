"""The launcher is the process that belongs to a study's folder. It drives a whole launch, or one shard of it."""

import atexit
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from hydrotui_engine.studies.runner.driver import Driver
from hydrotui_engine.studies.runner.pool import WORKER_COMMAND
from hydrotui_engine.studies.runner.shard import Shard
from hydrotui_engine.studies.storage.layout import LaunchFiles


def main(worker_command: Sequence[str] = WORKER_COMMAND) -> None:
    """Drive the launch whose folder comes on standard input, followed after NULs by any shard and its workers."""
    folder, shard, workers, *_ = [*os.fsdecode(sys.stdin.buffer.read()).split("\0"), "", ""]
    if not folder:
        return
    files, state = LaunchFiles(Path(folder)), None
    driver = Shard(files, worker_command, int(shard), int(workers or 0)) if shard else Driver(files, worker_command)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(driver, "interrupted", True))
    try:
        state = driver.run()
    except OSError:
        traceback.print_exc()
    if state == "done":
        atexit._run_exitfuncs()  # under a read-only home, matplotlib has a temporary folder to remove
    os._exit(state != "done")  # cancelled work is not waited for


if __name__ == "__main__":
    main()
