"""Find and read the files of a checkout, without following a link out of it or waiting on a device."""

import os
import re
import stat
from collections import deque
from functools import cache, cached_property
from pathlib import Path
from posixpath import basename, splitext
from typing import Literal

from hydrotui.codes.scan.profile import Gap, Language
from hydrotui_engine.config.decoding import decode_loosely
from hydrotui_engine.errors import InputError

MAX_FILES = 200_000
MAX_BYTES = 1_500_000  # of one file; a larger source is a table or an amalgamated library

Role = Literal["main", "helper", "retired", "test", "vendored"]

HEADERS = {".h", ".hh", ".hpp", ".hxx", ".cuh", ".tcc", ".inc"}
SUFFIXES: dict[str, Language] = {
    ".py": "python",
    ".c": "c",
    **dict.fromkeys([".cc", ".cpp", ".cxx", ".c++", ".cu", *HEADERS - {".inc"}], "c++"),
    **dict.fromkeys([".f", ".for", ".ftn", ".f77", ".f90", ".f95", ".f03", ".f08"], "fortran"),
    **dict.fromkeys([".sh", ".bash"], "shell"),
}
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks for them

_NOT_SOURCE = re.compile(r"\..*|__pycache__|CMakeFiles|node_modules|site-packages|autom4te\.cache|.*\.(egg-info|dSYM)")
_BUILD_MARKS = {"CMakeCache.txt", "pyvenv.cfg", "conda-meta", "meson-private"}
_ROLES: list[tuple[Role, re.Pattern[str]]] = [
    (
        "vendored",
        re.compile(
            r"(^|/)((3rd|third)[-_]?party|extern(als?)?([-_](packages|lib\w*|codes?))?|vendor(ed)?|deps|contrib)/"
        ),
    ),
    ("test", re.compile(r"(^|[/_.-])((unite?_?|doc|conf|g)?tests?|testing|benchmarks?|catch2?)([/_.-]|$)")),
    ("retired", re.compile(r"(^|[/_.-])(old|bak|backups?|deprecated|legacy|attic|obsolete|unused|archive)([/_.-]|$)")),
    ("helper", re.compile(r"(^|/)(util\w*|tools?|scripts?|docs?|examples?|analys\w+|plot\w*|notebooks?|cmake)/")),
]


@cache
def role(path: str) -> Role:
    """Return what the names in a path say that the file is for."""
    return next((name for name, pattern in _ROLES if pattern.search(path.lower())), "main")


def stem(path: str) -> str:
    return splitext(basename(path))[0]


def suffix(path: str) -> str:
    return splitext(path)[1].lower()


def is_readme(path: str) -> bool:
    return stem(path).lower() in ("readme", "install") and suffix(path) in ("", ".md", ".rst", ".txt", ".org")


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    """Return the start of a plain file, and nothing of a pipe or a device."""
    if not stat.S_ISREG(path.stat().st_mode):
        return b""
    with path.open("rb") as stream:
        return stream.read(max_bytes)


class Checkout:
    """A checkout lists its `files`, shallowest first, without hidden folders, build trees and environments."""

    def __init__(self, path: Path) -> None:
        try:
            self.root = path.expanduser().resolve()
            os.scandir(self.root).close()
        except (OSError, RuntimeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot scan {path}: {reason}. Give the folder that holds the code.") from error
        self.gaps: list[Gap] = []
        self.files = self._walk()
        self.present = set(self.files)
        self._texts: dict[str, str] = {}

    def _walk(self) -> list[str]:
        files: list[str] = []
        folders, seen = deque([""]), 0
        while folders:
            if seen > MAX_FILES:
                self.gaps.append(Gap(message=f"Over {MAX_FILES} files: the deepest folders were not looked into."))
                break
            folder = folders.popleft()
            try:
                with os.scandir(self.root / folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
                names = {entry.name for entry in entries}
                if folder and names & _BUILD_MARKS and "CMakeLists.txt" not in names:
                    continue
                seen += len(entries)
                for entry in entries:
                    if _NOT_SOURCE.fullmatch(entry.name) or not entry.name.isprintable():
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                    elif entry.is_file(follow_symlinks=False) or (entry.is_symlink() and self._stays(entry.path)):
                        files.append(folder + entry.name)
            except OSError as error:
                self.gaps.append(Gap(message=f"The folder cannot be read: {error.strerror}.", path=folder.rstrip("/")))
        return files

    def _stays(self, link: str) -> bool:
        target = Path(os.path.realpath(link))
        return target.is_relative_to(self.root) and os.path.isfile(target)  # noqa: PTH113 (Path.is_file may raise)

    def start(self, path: str, size: int) -> bytes:
        """Return the first bytes of a file, or none if it cannot be read."""
        try:
            return read_bytes(self.root / path, size)
        except OSError as error:
            self.gaps.append(Gap(message=f"The file cannot be read: {error.strerror}.", path=path))
            return b""

    def text(self, path: str, max_bytes: int = MAX_BYTES) -> str:
        """Return a file's text, which is empty for a binary or one of more than `max_bytes`."""
        if path not in self._texts:
            data = self.start(path, max_bytes + 1)
            if len(data) > max_bytes and path in self.sources:
                self.gaps.append(Gap(message="The file is too large for source code and was not read.", path=path))
            text = "" if len(data) > max_bytes else decode_loosely(data)  # which never refuses
            self._texts[path] = "" if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")
        return self._texts[path]

    @cached_property
    def sources(self) -> dict[str, Language]:
        """Return the language of each source file, by its suffix or, for scripts near the top, its first line."""
        found: dict[str, Language] = {}
        tries = 2000
        for path in self.files:
            ending = suffix(path)
            if ending in SUFFIXES:
                found[path] = SUFFIXES[ending]
            elif not ending and tries and path.count("/") < 3 and not path[-1].isdigit():
                tries -= 1
                if shebang := re.match(rb"#!.*?\b(python|(ba|z|k)?sh\b)", self.start(path, 80)):
                    found[path] = "python" if shebang[1] == b"python" else "shell"
        return found

    def named(self, *names: str) -> list[str]:
        return [path for path in self.files if path.rpartition("/")[2] in names]
