"""Decide who does a thing, among processes on any hosts, without a lock."""

import contextlib
import os
import platform
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import partial_name, write_json
from hydrotui_engine.studies.storage.layout import LaunchFiles
from hydrotui_engine.studies.storage.progress import Origin, Owner, Process, now


def claim(files: LaunchFiles, fill: Callable[[LaunchFiles], None]) -> bool:
    """Try to claim a folder. Of all who rename a full folder to one name, on any host, one succeeds."""
    draft = LaunchFiles(partial_name(files.folder))
    try:
        draft.folder.mkdir(parents=True)
    except OSError as error:
        root = files.folder.parent.parent
        raise InputError(f"Cannot write to {root} ({error.strerror}). Name another folder.") from None
    try:
        fill(draft)
        write_json(draft.origin, Origin.of(draft, files))
        draft.folder.rename(files.folder)
    except OSError:
        shutil.rmtree(draft.folder, ignore_errors=True)
        if files.folder.exists():
            return False
        raise
    return True


def claim_for_launcher(
    files: LaunchFiles, command: Sequence[str], environment: Mapping[str, str], fill: Callable[[LaunchFiles], None]
) -> bool:
    """Claim a folder for a new process that outlives this one, and name it on that one's standard input.

    A launcher that is never told its folder must end at once.
    """
    pipes = []
    with contextlib.ExitStack() as stack:

        def start(draft: LaunchFiles) -> None:
            with draft.log.open("wb") as log:
                child = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment, start_new_session=True
                )
            threading.Thread(target=child.wait, daemon=True).start()  # leaves no zombie
            assert child.stdin is not None
            pipes.append(stack.enter_context(child.stdin))
            fill(draft)
            write_json(draft.owner, new_owner(child.pid))

        if ours := claim(files, start):
            pipes[0].write(os.fsencode(files.folder))
    return ours


def new_owner(pid: int) -> Owner:
    packages = {name: version(name) for name in ("hydrotui", "numpy", "scipy", "h5py")}
    return Owner(launcher=Process.of(pid), started=now(), versions=packages | {"python": platform.python_version()})
