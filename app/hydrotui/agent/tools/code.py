"""These tools run Bash and Python. Each script is approved, saved in the session, and run in the sandbox."""

import asyncio
import contextlib
import itertools
import signal
import sys

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, ScriptError, Toolbox
from hydrotui.agent.safety.paths import allowed_path
from hydrotui.agent.safety.scripts import Finished, confinement, run_undoably
from hydrotui.agent.safety.study_files import pin_users_files
from hydrotui.agent.texts import compact, load_text, save_text
from hydrotui.agent.threads import uninterrupted
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import FilesWritten
from hydrotui.sessions.written import first_few
from hydrotui_engine.errors import BlockedError, InputError

TOOLS = Toolbox("code")
SCRIPTS = "scripts"

_ADVICE = {  # for failures that come from the sandbox, and that no second attempt will mend
    "Read-only file system": (
        "Only the workspace is writable, and there not runs/, reports/, study.toml, or files too large or too many "
        "to keep a copy of. Write under a new name, in another folder if need be."
    ),
    "Device or resource busy": "A large file, or a top folder of the workspace, cannot be removed or renamed.",
    "Invalid cross-device link": "Move a file from one top folder to another with shutil.move.",
    "Network is unreachable": "The sandbox has no network.",
    "failure in name resolution": "The sandbox has no network.",
    "ModuleNotFoundError": "Nothing can be installed. numpy, scipy, sympy, matplotlib and h5py are there.",
}


class Limited(Arguments):
    seconds: float = Field(120, gt=0, le=3600, description="The time limit; 120 by default")


class Shell(Limited):
    command: str = Field(min_length=1, description="One or more lines of Bash")


class Python(Limited):
    code: str = Field("", description="A whole script. Print what you want to see.")
    path: str = Field("", description="Instead of code: a script to run, such as one mended with edit_file")


@TOOLS.tool(
    "Run Bash in the workspace, with the user's approval. No network, no input, and nothing stays in the "
    "background. Launch studies with launch_run, not from here.",
    rerun="script",
)
async def run_bash(context: Context, given: Shell) -> Output:
    code = redact(given.command)
    await context.approve(f"Run this in Bash? {await confinement(context)}\n{code}", "shell")
    script = await uninterrupted(lambda: _keep(context, code, ".sh"))
    return await _run(context, "bash", script, given.seconds)


@TOOLS.tool(
    "Run a Python script in the workspace, with the user's approval. It has numpy, scipy, sympy, matplotlib, "
    "h5py and hydrotui_engine, and no network. It can read runs/ but not write there: save figures under "
    "figures/. Each call is a new process. The script is saved under scripts/.",
    rerun="script",
)
async def run_python(context: Context, given: Python) -> Output:
    if bool(given.code.strip()) == bool(given.path):
        raise InputError("Give either code or path. To keep a script under a name, use write_file and then path.")
    if not given.path:
        code = redact(given.code)
        await context.approve(f"Run this in Python? {await confinement(context)}\n{code}", "python")
        script = await uninterrupted(lambda: _keep(context, code, ".py"))
        return await _run(context, sys.executable, script, given.seconds)

    path, home = allowed_path(context, given.path, write=False), context.session.folder.resolve()
    code = await asyncio.to_thread(load_text, path, given.path)
    await context.approve(f"Run {given.path} in Python? {await confinement(context)}\n{code}", "python")
    if await asyncio.to_thread(load_text, path, given.path) != code:
        raise BlockedError(f"{given.path} changed while approval was awaited, so it was not run. Run it again.")
    script = str(path.relative_to(home) if path.is_relative_to(home) else path)
    if path.is_relative_to(home):
        context.session.record(FilesWritten(call_id=context.call_id, paths=(script,), existed=(script,)))
    return await _run(context, sys.executable, script, given.seconds)


def _keep(context: Context, code: str, suffix: str) -> str:
    """Save a script. The same code gets the same name, so that a model which repeats itself is seen to."""
    code = code.rstrip("\n") + "\n"
    folder = allowed_path(context, SCRIPTS, write=True)
    for path in sorted(folder.glob(f"[0-9][0-9][0-9]{suffix}")):
        with contextlib.suppress(InputError):
            if not path.is_symlink() and load_text(path, path.name) == code:
                return f"{SCRIPTS}/{path.name}"
    taken = {path.stem for path in folder.glob("*")}
    stem = next(stem for number in itertools.count(1) if (stem := f"{number:03}") not in taken)
    name = f"{SCRIPTS}/{stem}{suffix}"
    save_text(context, allowed_path(context, name, write=True), code)
    return name


async def _run(context: Context, program: str, script: str, seconds: float) -> Output:
    session, left = context.session, context.budget.compute_seconds_left
    if left is not None and left <= 0:
        raise BlockedError("The time for computing is spent, so nothing was run. Tell the user.")
    await asyncio.to_thread(pin_users_files, session)
    finished = await run_undoably(context, [program, "--", script], seconds=min(seconds, left or seconds))
    notes = [advice for sign, advice in _ADVICE.items() if finished.sandboxed and sign in finished.output[-2000:]]
    if finished.written:
        notes.append(f"It wrote {first_few(finished.written)}.")
    try:
        context.budget.spend_compute(finished.seconds)
    except BlockedError as spent:  # the turn ends before the next step; what was computed is still told
        notes.append(str(spent))
    output = await uninterrupted(lambda: compact(context, finished.output.rstrip()))
    text = "\n".join([output or "It printed nothing.", *notes])
    if finished.status != 0:
        mend = f"\nMend {script} with edit_file, and run it again by its path." if program != "bash" else ""
        raise ScriptError(f"{script} {_failure(finished)}\n{text}{'' if finished.stopped else mend}", finished.status)
    return Output(f"ran {script} in {finished.seconds:.1f} s", f"{script} ran:\n{text}")


def _failure(finished: Finished) -> str:
    if finished.status is None:
        return f"was stopped: {finished.stopped}. Make it do less, or give it more seconds."
    number = -finished.status if finished.status < 0 else finished.status - 128  # as a shell reports a signal
    cause = f" ({signal.strsignal(number)})" if number in signal.valid_signals() else ""
    return f"failed with exit status {finished.status}{cause}."
