"""Start and stop the detached process of a scan or a pipe."""

import contextlib
import sys
import time
from pathlib import Path

import psutil

from hydrotui.codes.processes import code_environment
from hydrotui.codes.runs.folder import CodeRunPlan, RunFolder
from hydrotui.codes.runs.outside import inherited, refuse_checkout
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.files import write_json
from hydrotui_engine.studies.storage.claims import claim_for_launcher
from hydrotui_engine.studies.storage.progress import read_progress

LAUNCHER_COMMAND = (sys.executable, "-P", "-m", "hydrotui.codes.runs.launcher")
_GRACE_SECONDS = 15.0
_POLL_SECONDS = 0.1


def launch(plan: CodeRunPlan, out: Path) -> RunFolder:
    """Start or resume the run in a process that outlives this one. If it is running there already, only attach."""
    folder = RunFolder(out.absolute())
    refuse_checkout(plan.skill, folder.path)
    if last := folder.starts.last():
        earlier = folder.plan()
        if folder.status().live:
            if earlier == plan:
                return folder
            raise BlockedError(f"{out} is running with other settings. Wait for it to end, or cancel it first.")
        if not plan.continues(earlier):
            raise InputError(f"{out} holds the results of another code, build, pack or study. Name a new folder.")
    elif out.exists() and (not out.is_dir() or any(each != folder.starts.folder for each in out.iterdir())):
        raise InputError(f"{out} holds other files. Name a new folder.")

    environment = code_environment(inherited(plan.skill) if plan.tiers else ())
    files = folder.starts.after(last)
    if not claim_for_launcher(files, LAUNCHER_COMMAND, environment, lambda draft: write_json(draft.plan, plan)):
        raise BlockedError(f"Another process has just started {out}.")
    return folder


def cancel(folder: RunFolder) -> None:
    """Stop the launcher and the code. Finished points are kept."""
    last = folder.last()
    launcher = read_progress(last)[1]
    if launcher is None:
        return
    last.cancel_request.touch()
    deadline = time.monotonic() + _GRACE_SECONDS
    while read_progress(last)[1] and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    if read_progress(last)[1] and (process := launcher.find()):
        with contextlib.suppress(psutil.Error):
            for each in (*process.children(recursive=True), process):
                with contextlib.suppress(psutil.Error):
                    each.kill()
            process.wait(_GRACE_SECONDS)
