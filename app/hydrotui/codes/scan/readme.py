"""Find the shell commands that a checkout's documents show."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath
from typing import Literal

from hydrotui.codes.scan.checkout import Checkout, is_readme, role, suffix
from hydrotui.codes.scan.profile import ReadmeCommand

MAX_DOCUMENTS = 60

_BUILDERS = re.compile(r"c?make|gmake|ninja|meson|g\+\+|gcc|gfortran|clang\+*|mpi(cc|cxx|f90)|pip3?|\./configure")
_OTHERS = re.compile(r"cd|mkdir|git|export|source|wget|curl|tar|cp|ln|conda|module|sudo|brew")
_LAUNCHERS = re.compile(r"python[\d.]*|bash|sh|mpirun|mpiexec|srun|nohup|time|env")
_PROSE = re.compile(r"\b(the|is|are|was|will|can|to|and|of|sure|that|which|has|with|a|an|for|from|by)\s|[a-z][.:,]$")


def documents(checkout: Checkout) -> list[str]:
    found = [
        path
        for path in checkout.files
        if (is_readme(path) or (suffix(path) in (".md", ".rst") and re.match(r"(docs?|manual)/|[^/]*$", path)))
        and role(path) in ("main", "helper")
        and not basename(path).upper().startswith(("CHANGE", "CONTRIB", "LICEN", "CODE_OF"))
    ]
    found.sort(key=lambda path: (path.count("/"), not basename(path).lower().startswith("readme")))
    return found[:MAX_DOCUMENTS]


def program_of(command: str) -> str:
    """Return the word that names what is started, behind interpreters, launchers and their options."""
    words = command.split()
    for index, word in enumerate(words):
        if index and words[index - 1] == "-m":
            return word.replace(".", "/") + ".py"
        if not (_LAUNCHERS.fullmatch(word) or re.match(r"-|\w+=|\d+$|[$<{]", word)):
            return word
    return ""


def read_commands(checkout: Checkout, programs: dict[str, list[str]]) -> list[ReadmeCommand]:
    """Return the documents' commands. `programs` gives the entry points that each name starts."""
    found = []
    for path in documents(checkout):
        home = dirname(path) if is_readme(path) and "/" in path else "."
        folder, previous = home, 0
        for number, command, marked in _lines(checkout.text(path)):
            if number > previous + 2:
                folder = home
            first, program = command.split()[0], program_of(command)
            name = basename(program)
            matches = programs.get(name) or programs.get(program.removesuffix(".py") + "/__main__.py", [])
            kind: Literal["run", "build", "other"]
            if _BUILDERS.fullmatch(first) or re.match(r"(setup|pip)\.py$|(build|compile|install)(\w*\.sh)?$", name):
                kind = "build"
            elif _OTHERS.fullmatch(first):
                kind = "other"
            elif re.fullmatch(r"[\w./+-]*[\w.+-]", program) and _starts(command, program, bool(matches), marked):
                kind = "run"
            else:
                continue
            prose = _PROSE.search(re.sub(r"<[^>]*>|\[[^]]*\]|\"[^\"]*\"", "", command))
            if prose and not (marked and (program.startswith("./") or first != program)):
                continue
            exact = normpath(join(folder, program))
            nearest = min(matches, key=lambda match: (match != exact, not match.startswith(folder)), default=None)
            entry = nearest if kind == "run" else None
            found.append(
                ReadmeCommand(path=path, line=number, command=command, kind=kind, folder=folder, entry_point=entry)
            )
            previous = number
            if first == "cd" and len(command.split()) == 2:
                folder = _step(checkout, folder, command.split()[1])
    return found


def _step(checkout: Checkout, folder: str, into: str) -> str:
    """Return where `cd` leads. Separate examples often start again at the top, and the first enters the clone."""
    for place in (normpath(join(folder, into)), normpath(into)):
        if any(path.startswith(f"{place}/") for path in checkout.files):
            return place
    return "." if basename(into.rstrip("/")) == checkout.root.name else normpath(join(folder, into))


def _starts(command: str, program: str, known: bool, marked: bool) -> bool:
    launched = not command.startswith(program)
    if launched and _LAUNCHERS.fullmatch(command.split()[0]) and suffix(program) in (".py", ".sh"):
        return True
    if program.startswith(("./", "../", "build/", "bin/")):
        return known or suffix(program) in ("", ".py", ".sh", ".e", ".x", ".exe")
    return known and marked and (launched or " " in command) and "://" not in command


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yield each possible command: its line, its text, and whether the markup calls it code."""
    fenced, number = False, 1
    for raw in re.split(r"(?<!\\)\n", text):
        line = re.sub(r"\s*\\\n\s*", " ", raw)
        pieces: list[tuple[str, bool]] = []
        if re.match(r"\s*(```|~~~)[^`]*$", line):
            fenced = not fenced
        elif "`" in line and not fenced:
            pieces = [(span, True) for span in re.findall(r"`+([^`]+)`+", line) if " " in span or span.startswith("./")]
        else:
            bare = re.sub(r"^\s*(\(?\d+[.)]|[$>%*-]+)\s+", "", line)
            pieces = [(bare, fenced or bool(re.match(r"\s\s|\t|[$>%] ", line)))]
        for piece, marked in pieces:
            for command in re.split(r"\s+&&\s+|;\s+", re.sub(r"(^|\s)#.*", "", piece)):
                if command.strip() and len(command) < 1000:
                    yield number, command.strip(), marked
        number += raw.count("\n") + 1
