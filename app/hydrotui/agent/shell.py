"""Run the user's own `!command`. No model can call it, so it needs no approval and has no sandbox."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from hydrotui.agent.commands import SHELL_TOOL
from hydrotui.agent.loop import new_call_id
from hydrotui.agent.safety.scripts import MAX_OUTPUT_BYTES
from hydrotui.agent.threads import uninterrupted
from hydrotui.sessions.credentials import redact, secret_names
from hydrotui.sessions.events import Notice, ToolCall, ToolFinished, ToolPrinted, ToolStarted, UserCommand
from hydrotui.sessions.session import Session

_KEPT = 20_000  # characters of output, from its two ends
_POLL_SECONDS = 0.03
_GLANCE_SECONDS = 0.3  # between looks at what it has printed
_GLANCE_BYTES = 8000


async def run_users_command(session: Session, text: str) -> None:
    """Run what follows the `!` in the session's folder. Cancelling the task kills it, and keeps its output."""
    session.record(UserCommand(text=text))
    if not (command := text.removeprefix("!").strip()):
        session.record(Notice(level="error", text="Give a shell command after the !, as in !ls runs."))
        return
    call = ToolCall(id=new_call_id(), name=SHELL_TOOL, arguments=json.dumps({"command": redact(command)}))
    with tempfile.TemporaryFile() as output:  # not a pipe, which a detached child would hold open
        session.record(ToolStarted(call=call, by="user"))
        ok, summary = False, "Interrupted."
        glancing = asyncio.create_task(_show_output(session, call.id, output.fileno()))
        try:
            ok, summary = await _run(command, session.folder, output.fileno())
        except (OSError, ValueError) as error:
            summary = f"The shell did not start: {error}"
        finally:
            glancing.cancel()
            output.seek(0)
            printed = _ends(_readable(output.read(MAX_OUTPUT_BYTES), session.folder))  # so no cut can halve a key
            session.record(ToolFinished(call_id=call.id, ok=ok, summary=summary, text=printed))
    await uninterrupted(lambda: session.commit(f"Run {text}", summary))


async def _run(command: str, folder: Path, output: int) -> tuple[bool, str]:
    hidden = secret_names()
    child = subprocess.Popen(
        [os.environ.get("SHELL") or "/bin/sh", "-c", command],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in hidden},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,  # away from our terminal
    )
    try:
        while child.poll() is None:
            if os.fstat(output).st_size > MAX_OUTPUT_BYTES:
                return False, f"Stopped: it printed more than {MAX_OUTPUT_BYTES // 10**6} MB."
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        if child.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)  # a detached run has a group of its own, and goes on
            await uninterrupted(child.wait)
    status = child.returncode
    return status == 0, f"exit status {status}" if status >= 0 else f"ended by signal {-status}"


async def _show_output(session: Session, call_id: str, output: int) -> None:
    """Show the output so far in whole lines, since half a key would not be masked."""
    shown = b""
    while True:
        await asyncio.sleep(_GLANCE_SECONDS)
        start = max(os.fstat(output).st_size - _GLANCE_BYTES, 0)
        rows = os.pread(output, _GLANCE_BYTES, start).splitlines(keepends=True)[bool(start) :]
        whole = b"\n".join(row.rstrip() for row in rows if row.endswith((b"\n", b"\r")))
        if whole != shown:
            shown = whole
            session.show(ToolPrinted(call_id=call_id, text=_readable(whole, session.folder)))


def _readable(printed: bytes, folder: Path) -> str:
    return redact(printed.decode(errors="replace")).replace(f"{folder}{os.sep}", "").replace(str(folder), ".")


def _ends(text: str) -> str:
    if len(text) <= _KEPT:
        return text
    return f"{text[: _KEPT // 2]}\n[{len(text) - _KEPT:,} characters left out]\n{text[-_KEPT // 2 :]}"
