"""Recall what the user has typed before, in any session."""

import contextlib
import json
import os
from functools import cached_property

from hydrotui.sessions.credentials import redact
from hydrotui_engine.machine.cache import cache_root

_FORMAT = 1
_READ_BYTES = 500_000  # from the end of the file
_LONGEST = 20_000  # characters of an entry that is stored


class Recall:
    """This is the prompt's history. It is only appended to, a JSON line at a time, so two instances lose nothing."""

    def __init__(self) -> None:
        self._path = cache_root() / "typed.jsonl"
        self._back = 0  # how many entries before the draft
        self._draft = ""

    @cached_property
    def _entries(self) -> list[str]:
        entries = []
        with contextlib.suppress(OSError), self._path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _READ_BYTES, 0))
            for line in file:
                with contextlib.suppress(ValueError, LookupError, TypeError):
                    if (entry := json.loads(line))["format"] == _FORMAT:
                        entries.append(str(entry["text"]))
        return entries

    def add(self, text: str) -> None:
        self._back = 0
        if self._entries[-1:] == [text]:
            return
        self._entries.append(text)
        if len(text) <= _LONGEST:
            with contextlib.suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.touch(0o600)
                with self._path.open("a") as file:
                    file.write("\n" + json.dumps({"format": _FORMAT, "text": redact(text)}))  # also after half a line

    def rewind(self) -> None:
        self._back = 0

    def step(self, back: int, shown: str) -> str | None:
        """Return the entry before or after the one shown; after the newest, the draft. None at either end."""
        if not 0 <= self._back + back <= len(self._entries):
            return None
        if self._back == 0:
            self._draft = shown
        self._back += back
        return self._entries[-self._back] if self._back else self._draft
