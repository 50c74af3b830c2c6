"""Complete the word before the cursor as a command, a key of the study, a skill or a file."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hydrotui.agent.commands import COMMANDS, command_named_in

_MAX_ENTRIES = 5000  # read from one folder at one key press


@dataclass(frozen=True)
class Choice:
    text: str  # takes the place of the word
    meaning: str = ""


@dataclass
class Completer:
    folder: Path  # the session's
    keys: Mapping[str, str] = field(default_factory=dict)  # with meanings; both arrive after the first screen
    skills: Mapping[str, str] = field(default_factory=dict)

    def choices(self, before: str) -> tuple[int, list[Choice]]:
        """Return where in the text before the cursor the word begins, and what may replace it."""
        if quoted := re.search(r'(?<!\S)@"([^"\n]*)\Z', before):
            return quoted.start(), list(self._files(quoted[1], "@"))
        word = "" if not before or before[-1].isspace() else before.rsplit(maxsplit=1)[-1]
        start = len(before) - len(word)
        earlier = before[:start].strip()
        kind = command.complete if (command := command_named_in(earlier)) else None
        found: list[Choice] = []
        if word.startswith("@"):
            found = list(self._files(word[1:], "@"))
        elif word.startswith("/") and not earlier:
            named = (each for name, each in COMMANDS.items() if name.startswith(word.lower()))
            found = [Choice(each.name + (" " if each.usage else ""), f"{each.meaning}  {each.usage}") for each in named]
        elif kind in ("key", "assignment") and not re.search(r"=\s*\S*\Z|\[[^\]]*\Z", before):
            found = _matching(word, self.keys, "=" if kind == "assignment" else " ")
        elif kind == "skill" and len(earlier.split()) == 1:
            found = _matching(word, self.skills, " ")
        elif word and (kind == "path" or earlier.startswith("!")):
            found = list(self._files(word, ""))
        return start, found

    def _files(self, word: str, sign: str) -> Iterator[Choice]:
        """Yield the matching files in the session and, for the model, also where hydrotui was started."""
        above, slash, begun = word.rpartition("/")
        names: dict[str, str] = {}
        for base, where in ((self.folder, ""), (Path(), "outside the session"))[: 2 if sign else 1]:
            place = "" if word[:1] in ("/", "~") else where
            with (
                contextlib.suppress(OSError, RuntimeError, ValueError),
                os.scandir(base / Path(above + slash).expanduser()) as entries,
            ):
                for entry in itertools.islice(entries, _MAX_ENTRIES):
                    if entry.name.startswith(begun) and (begun or entry.name[0] != ".") and entry.name.isprintable():
                        names.setdefault(entry.name + ("/" if entry.is_dir() else ""), place)
        for name in sorted(names, key=lambda name: (names[name], name)):
            path, whole = above + slash + name, not name.endswith("/")
            if " " in path:
                path = f'"{path}' + ('"' if whole else "")
            yield Choice(sign + path + (" " if whole else ""), names[name])


def _matching(word: str, meanings: Mapping[str, str], ending: str) -> list[Choice]:
    names = sorted(
        (name for name in meanings if word.lower() in name.lower()), key=lambda name: not name.startswith(word)
    )
    return [Choice(name + ending, meanings[name]) for name in names]
