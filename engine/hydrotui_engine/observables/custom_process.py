"""The sandboxed process that runs custom observables, as its caller sees it.

Requests are pickled. Answers are JSON and are checked, since the user's code can write them.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.sandbox import View, is_too_wide

Answer = TypeVar("Answer")

_CHILD = (sys.executable, "-P", "-m", "hydrotui_engine.observables.custom_child")
_PASSED_ON = ("PATH", "LANG", "LD_LIBRARY_PATH", "PYTHONPATH")


class _Reply(BaseModel):
    answer: Any = None
    fault: str = ""


class CustomProcess:
    """A child that can read the files' folders and write nothing. It ends when nothing refers to it."""

    def __init__(self, paths: Sequence[str]) -> None:
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        libraries = [Path(each).absolute() for each in environment.get("PYTHONPATH", "").split(os.pathsep) if each]
        folders = [*(Path(path).absolute().parent for path in paths), *libraries]
        view = View(readable=tuple(folder for folder in folders if not is_too_wide(folder)))
        environment |= {"OPENBLAS_NUM_THREADS": "1"}
        self._lock = threading.Lock()
        self._parent = ThreadPoolExecutor(1)  # bubblewrap dies with the thread that started it
        pipe, command = subprocess.PIPE, view.command(_CHILD, environment)
        self._child = self._parent.submit(
            lambda: subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
        ).result()
        self._end = weakref.finalize(self, _end, self._child)

    @property
    def alive(self) -> bool:
        return self._end.alive

    def ask(self, kind: TypeAdapter[Answer], *request: object) -> Answer:
        """Have the child "load" files, or call a loaded observable: the method, the number and the argument."""
        assert self._child.stdin and self._child.stdout
        with self._lock:
            try:
                self._child.stdin.write(pickle.dumps(request))
                self._child.stdin.flush()
                reply = _Reply.model_validate_json(self._child.stdout.readline())
                if not reply.fault:
                    return kind.validate_python(reply.answer)
            except BaseException as error:
                self._end()
                if isinstance(error, OSError | ValidationError):
                    cause = "the process of these observables ended with no answer. See what it printed."
                    raise InputError(f"analysis.custom: {cause}") from None
                raise
        raise InputError(reply.fault)


def _end(child: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError), child:
        child.kill()
