"""Replace the absolute paths of this machine, in what is to be shared, by relative or symbolic ones."""

import functools
import json
import os
import re
import sys
from pathlib import Path

from hydrotui_engine.config.decoding import encoding_of

_SYSTEM = ("bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "usr")  # the same on every machine
_START = r"(?:(?<![\w.~/)}\]-])|(?<=\\[nrt])|(?<=file://))"  # in JSON, a line begins after \n
_END = r"(?![\w-]|\.\w)"
_ANY_HOME = re.compile(rf"{_START}/(?:home|Users)/[\w-]+(?:\.[\w-]+)*")
_PATH_START = re.compile(rf"{_START}/(?=\w)")
_NAME_END = re.compile(r"""[/\\\s"',:;)`]|$""")
_MAX_PATH = 1024  # characters


class MachinePaths:
    """This turns the session's folder into `.`, home into `~`, Python's into `$PYTHON`, others into `$FOLDER1`...

    Outside the home folder, a folder above the session's is `..`. Each line is treated alone, so a journal
    that only grew still only grows.
    """

    def __init__(self, session: Path | None) -> None:
        home = Path.home()
        above = session.resolve().parents[:-2] if session else ()
        names = {
            folder: "/".join([".."] * height)
            for height, folder in enumerate(above, 1)
            if not folder.is_relative_to(home.resolve())
        }
        names |= {Path(prefix): "$PYTHON" for prefix in (sys.base_prefix, sys.prefix) if not _is_system(prefix)}
        names |= {home: "~"} | ({session.absolute(): "."} if session else {})
        self._names = {
            spelling: name
            for folder, name in names.items()
            for each in (folder, folder.resolve())
            for spelling in _spellings(str(each))
            if each != each.parent
        }
        choices = (
            (_START if spelling.count("/") == 1 else "") + re.escape(spelling)  # as /root may end another path
            for spelling in sorted(self._names, key=len, reverse=True)
        )
        self._known = re.compile(
            rf"({'|'.join(choices) or '(?!)'}){_END}(/(?=[\w-]+[./]\w))?"
        )  # a bare word is no path
        self._others: dict[str, str] = {}
        self._line = functools.cache(self._replace_in)

    def text(self, text: str) -> str:
        return "\n".join(self._line(line) if "/" in line else line for line in text.split("\n"))

    def content(self, content: bytes) -> bytes | None:
        """Replace the paths in a file. Return None for a binary file that holds one, since a change would break it."""
        if (encoding := encoding_of(content)).startswith("utf-16"):
            text = content.decode(encoding, "replace")
            return content if (new := self.text(text)) == text else new.encode(encoding)
        text = content.decode(errors="surrogateescape")
        if "\0" in text:
            return None if self._known.search(text) else content
        return self.text(text).encode(errors="surrogateescape")

    def _replace_in(self, line: str) -> str:
        def known(found: re.Match[str]) -> str:
            name, slash = self._names[found[1]], found[2] or ""
            return "" if name == "." and slash else name + slash

        return self._with_other_folders(_ANY_HOME.sub("~", self._known.sub(known, line)))

    def _with_other_folders(self, line: str) -> str:
        pieces, done = [], 0
        for found in _PATH_START.finditer(line):
            if found.start() >= done and (folder := _folder_at(line, found.start())):
                pieces += [
                    line[done : found.start()],
                    self._others.setdefault(folder, f"$FOLDER{len(self._others) + 1}"),
                ]
                done = found.start() + len(folder)
        return "".join(pieces) + line[done:]


def _folder_at(line: str, start: int) -> str:
    """Return the longest folder of this machine that is named there, spaces and all. It is empty if harmless."""
    text, folder = line[start : start + _MAX_PATH], ""
    for stop in _NAME_END.finditer(text, 1):
        if os.path.isdir(text[: stop.start()]):  # noqa: PTH112 (never raises)
            folder = text[: stop.start()].rstrip("/")
        elif stop[0] in '/"\\':
            break
    command = folder.count("/") == 1 and not text.startswith(f"{folder}/")  # such as /run
    return "" if not folder or command or folder == "/tmp" or _is_system(folder) else folder


def _is_system(folder: str) -> bool:
    return folder.split("/")[1] in _SYSTEM


def _spellings(path: str) -> set[str]:
    """Return a path as it is, in JSON, and in the JSON of a tool's arguments within the journal's."""
    found = {path}
    for _ in range(2):
        found |= {json.dumps(each, ensure_ascii=ascii_only)[1:-1] for each in found for ascii_only in (True, False)}
    return found
