"""A reader who types the manual's commands, in this process.

The hydro is the fake engine, on fewer events; every model is the scripted server, whatever name and address a page
gives it; the interface opens with no terminal, and is left at once; figures are not rendered; and
each question is answered with yes.
"""

import contextlib
import io
import itertools
import json
import math
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from textual.app import App

from assistant.scripted_server import KEY, Reply, call
from hydrotui import cli
from hydrotui_engine import studies
from hydrotui_engine.machine import backends
from hydrotui_engine.studies.output import initial_only, remake
from hydrotui_engine.studies.runner import control
from manual.pages import ROOT

ENGINE = (sys.executable, str(ROOT / "tests/studies/fake_engine.py"))
PLAIN_PROGRAMS = ("cat", "echo", "ls", "mkdir")


def with_stand_ins(patch, home, server):
    for name in list(os.environ):
        if name.startswith(("HYDROTUI_MODEL", "HYDROTUI_LIMITS", "OPENAI_", "ANTHROPIC_", "WOLFRAM_")):
            patch.delenv(name)
    (journal := home / "fake-journal").touch()
    variables = {
        "HOME": home,
        "HYDROTUI_DATA": home / "data",
        "HYDROTUI_FAKE": json.dumps({"journal": str(journal), "initial": {"ecc2": 0.3}}),
        "OPENAI_API_BASE": server.url,
        "ANTHROPIC_API_BASE": server.root,
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), KEY),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
    }
    for name, value in variables.items():
        patch.setenv(name, str(value))
    server.script[:] = [_reply] * 1000
    patch.setattr(control, "LAUNCHER_COMMAND", ENGINE)
    patch.setattr(initial_only, "WORKER_COMMAND", ENGINE)
    patch.setattr(remake, "WORKER_COMMAND", ENGINE)
    patch.setattr(backends, "probe", lambda name: backends.Probe(name, name == "cpu", "a fake"))
    patch.setattr(control, "study_warnings", lambda study: ())
    patch.setattr(Figure, "savefig", lambda figure, path, **options: Path(path).touch())
    patch.setattr(App, "run", _open_and_leave)


def _reply(messages):
    """Answers a problem whose parts are not named; to all else it has only a word."""
    if "First name its parts" in json.dumps(messages[-1]):
        return call("list_parts", {"parts": ["a"]})
    if any(each["function"]["name"] == "list_parts" for each in messages[-2].get("tool_calls") or ()):
        return call("submit_answer", {"part": "a", "kind": "formula", "answer": "2*pi*sqrt(l/g)", "working": "Known."})
    return Reply("Done.")


def _open_and_leave(app, run=App.run):
    async def leave(pilot):
        await pilot.pause()
        app.exit()

    return run(app, headless=True, auto_pilot=leave)


class _Terminal(io.StringIO):
    def isatty(self):
        return True


def split_variables(words):
    """The assignments before a command, and the command."""
    count = next(at for at, word in enumerate(words) if not re.match(r"[A-Z_]+=", word))
    return dict(word.split("=", 1) for word in words[:count]), words[count:]


def type_command(words, server):
    """Returns what it printed on stdout. It must succeed."""
    variables, words = split_variables(words)
    words = [os.path.expanduser(word) for word in words]  # noqa: PTH111 (most are no paths)
    words, target = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, KEY if name.endswith("_KEY") else server.url if "://" in value else value)
        if words[0] == "hydrotui":
            printed = _hydrotui(_fewer_events(_scripted_models(words[1:], server)), patch)
        elif words[0] == "cd":
            printed = os.chdir(words[1]) or ""
        elif words[0] in PLAIN_PROGRAMS or (words[:2] == ["git", "clone"] and Path(words[2]).is_file()):
            printed = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        else:
            pytest.fail(f"{words}: teach this reader the program, or list the command in NOT_RUN with a reason")
    if target:
        Path(target).write_text(printed, encoding="utf-8")
    return printed


def _hydrotui(words, patch):
    out, err = io.StringIO(), io.StringIO()
    patch.setattr(sys, "argv", ["hydrotui", *words])
    patch.setattr(sys, "stdin", _Terminal("y\n"))
    patch.setattr(sys, "setswitchinterval", lambda seconds: None)
    patch.setattr(cli.assistant, "reduce_garbage_collection", lambda: None)
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as ended:
            cli.main()
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    assert not ended.value.code, f"hydrotui {' '.join(words)}\n{out.getvalue()}\n{err.getvalue()}"
    if "--json" in words:
        assert "error" not in (document := json.loads(out.getvalue())) or document["error"] is None
    return out.getvalue()


def _scripted_models(words, server):
    def stand_in(before, word):
        if before in ("--model", "--judge") and not word.startswith("anthropic/"):
            return f"openai/{word.rpartition('/')[2]}"
        return server.url if before == "--judge-address" else word

    return list(map(stand_in, ["", *words], words))


def _fewer_events(words):
    """The logarithm of their number, so that more are still more; and one worker."""
    if words[:1] not in (["run"], ["initial"]):
        return words
    overrides = [word for before, word in itertools.pairwise(words) if before == "--set"]
    events = math.ceil(math.log2(1 + studies.load_study(words[1], overrides).events))
    return [*words, "--set", f"events={events}", "--workers", "1"]
