"""Follow CMake far enough to name targets, their sources and what the build looks for.

Conditions are not evaluated: every branch is taken, and what stands in one counts as optional.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath
from typing import Literal

from hydrotui.codes.scan.checkout import Checkout, role
from hydrotui.codes.scan.findings import line_finder
from hydrotui.codes.scan.profile import BuildRecipe, BuildTarget, Dependency, Gap, NeedKind

_TOKEN = re.compile(r'#\[(=*)\[.*?\]\1\]|#[^\n]*|"((?:[^"\\]|\\.)*)"|([()]|[^\s()#"]+)', re.S)
_VERSION = re.compile(r"\d[\w.]*")
_KINDS: dict[str, Literal["executable", "library", "other"]] = {
    "add_executable": "executable",
    "cuda_add_executable": "executable",
    "add_library": "library",
    "add_custom_target": "other",
}
MAX_WORDS = 20_000  # in one variable


@dataclass
class Build:
    """This holds what the build files say."""

    targets: list[BuildTarget] = field(default_factory=list)
    recipes: list[BuildRecipe] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    named: set[str] = field(default_factory=set)  # every source that a build file names or globs
    uncertain: set[str] = field(default_factory=set)  # roots whose lists of sources were not all resolved

    def need(self, path: str, line: int, name: str, kind: NeedKind, required: bool, version: str | None = None) -> None:
        needed = Dependency(path=path, line=line, name=name, kind=kind, required=required, version=version)
        self.dependencies.append(needed)


def read_cmake(checkout: Checkout, build: Build) -> None:
    visited: set[str] = set()
    roots: list[str] = []
    for path in checkout.named("CMakeLists.txt")[:2000]:
        root = dirname(path) or "."
        inside = any(other == "." or root.startswith(f"{other}/") for other in roots)
        alone = re.search(r"^\s*project\s*\(", checkout.text(path), re.I | re.M) and role(path) == "main"
        if path in visited or (inside and not alone):
            continue
        roots.append(root)
        project = _Project(checkout, build, root, visited)
        project.run(path, {"CMAKE_SOURCE_DIR": [f"/{root}"], "CMAKE_HOME_DIRECTORY": [f"/{root}"]})
        build.targets += project.finished()
        commands = (("cmake", "-S", ".", "-B", "build"), ("cmake", "--build", "build"))
        build.recipes.append(BuildRecipe(path=path, line=1, system="cmake", root=root, commands=commands))
        build.need(path, 1, "CMake", "program", required=True)


def _commands(text: str) -> Iterator[tuple[str, list[str], int]]:
    line_of, depth = line_finder(text), 0
    name, line = "", 1
    words: list[str] = []
    for token in _TOKEN.finditer(text):
        word = token[2] if token[2] is not None else token[3]
        if token[3] == "(":
            depth += 1
        elif token[3] == ")":
            depth = max(0, depth - 1)
            if depth == 0:
                yield name, words, line
        elif word is not None and depth:
            words.append(word)
        elif word is not None:
            name, words, line = word.lower(), [], line_of(token.start())


def _expand(words: list[str], variables: dict[str, list[str]]) -> list[str]:
    """Substitute the variables in the words. An unknown one becomes `?`."""
    expanded: list[str] = []
    for word in words:
        for _ in range(3):
            if "${" in word:
                word = re.sub(r"\$\{([^${}]*)\}", lambda name: ";".join(variables.get(name[1], ["?"])), word)[:500_000]
        expanded += filter(None, word.split(";"))
    return expanded[:MAX_WORDS]


class _Project:
    """This follows the commands of one CMake project. Absolute paths in variables start at the checkout."""

    def __init__(self, checkout: Checkout, build: Build, root: str, visited: set[str]) -> None:
        self.checkout, self.build, self.root, self.visited = checkout, build, root, visited
        self.targets: dict[str, BuildTarget] = {}
        self.sources: dict[str, list[str]] = {}
        self.links: dict[str, list[str]] = {}
        self.renamed: dict[str, str] = {}

    def run(self, path: str, variables: dict[str, list[str]], folder: str | None = None, depth: int = 0) -> None:
        if path in self.visited or path not in self.checkout.present or path.count("/") > 30:
            return
        self.visited.add(path)
        folder = dirname(path) if folder is None else folder
        variables |= {"CMAKE_CURRENT_SOURCE_DIR": [f"/{folder}"], "CMAKE_CURRENT_LIST_DIR": [f"/{dirname(path)}"]}
        defining = 0
        for command, raw, line in _commands(self.checkout.text(path)):
            words = _expand(raw, variables)
            files = [file for word in words if (file := _locate(folder, word)) in self.checkout.sources]
            self.build.named.update(files)
            defining += (command in ("function", "macro")) - (command in ("endfunction", "endmacro"))
            depth += (command == "if") - (command == "endif")
            if defining or not words:
                continue
            if command == "add_subdirectory":
                below = join(_locate(folder, words[0]), "CMakeLists.txt")
                if role(below) != "vendored" or role(path) == "vendored":
                    self.run(below, dict(variables), depth=depth)
            elif command == "include":
                module = words[0] if words[0].endswith(".cmake") else f"cmake/{words[0]}.cmake"
                self.run(_locate(folder, module), variables, folder, depth)
            else:
                self._variable(command, words, folder, variables)
                self._target(command, words, files, path, line)
                self._dependency(command, words, path, line, required=depth == 0 and role(path) != "test")

    def _variable(self, command: str, words: list[str], folder: str, variables: dict[str, list[str]]) -> None:
        if command == "project":
            variables |= {"PROJECT_NAME": words[:1], "PROJECT_SOURCE_DIR": [f"/{folder}"]}
            variables.setdefault("CMAKE_PROJECT_NAME", words[:1])
            variables[f"{words[0]}_SOURCE_DIR"] = [f"/{folder}"]
        elif command == "set":
            variables[words[0]] = words[1 : words.index("CACHE") if "CACHE" in words else None]
        elif command == "list" and words[0] == "APPEND" and len(words) > 2:
            variables[words[1]] = [*variables.get(words[1], []), *words[2:]][:MAX_WORDS]
        elif command == "aux_source_directory":
            variables[words[-1]] = self._glob(folder, [f"{words[0]}/*"], deep=False)
        elif command == "file" and words[0].startswith("GLOB") and len(words) > 2:
            variables[words[1]] = self._glob(folder, words[2:], deep=words[0] == "GLOB_RECURSE")

    def _glob(self, folder: str, words: list[str], deep: bool) -> list[str]:
        found = glob(self.checkout, [_locate(folder, word) for word in words], deep)
        self.build.named.update(found)
        return [f"/{path}" for path in found]

    def _target(self, command: str, words: list[str], files: list[str], path: str, line: int) -> None:
        name = words[0]
        if command in _KINDS and not {"IMPORTED", "ALIAS"} & set(words):
            if command != "add_custom_target" and any("?" in word for word in words):
                self.build.uncertain.add(self.root)
            if "?" in name:
                self.build.gaps.append(Gap(message="A target's name is known only to CMake.", path=path, line=line))
                return
            target = BuildTarget(path=path, line=line, name=name, kind=_KINDS[command], system="cmake", root=self.root)
            self.targets.setdefault(name, target)
            self.links.setdefault(name, []).extend(re.findall(r"TARGET_OBJECTS:([^>]+)", " ".join(words)))
        if command in _KINDS or command == "target_sources":
            self.sources.setdefault(name, []).extend(files)
        elif command == "target_link_libraries":
            self.links.setdefault(name, []).extend(words[1:])
        elif command in ("set_target_properties", "set_property") and "OUTPUT_NAME" in words[:-1]:
            self.renamed[words[command == "set_property"]] = words[words.index("OUTPUT_NAME") + 1]

    def _dependency(self, command: str, words: list[str], path: str, line: int, required: bool) -> None:
        def need(name: str, version: str | None, required: bool) -> None:
            if "?" not in name:
                program = name in ("CMake", "Git", "Doxygen") or name.startswith("Python")
                self.build.need(path, line, name, "program" if program else "library", required, version)

        version = words[1] if len(words) > 1 and _VERSION.fullmatch(words[1]) else None
        least = version and version.partition("...")[0]
        if command == "cmake_minimum_required":
            need("CMake", least and f">={least}", required=True)
        elif command == "find_package":
            need(words[0], least and ("==" if "EXACT" in words else ">=") + least, required and "REQUIRED" in words)
        elif command in ("pkg_check_modules", "pkg_search_module"):
            for word in words[1:]:
                if not word.isupper() and (module := re.fullmatch(r"([\w.+-]+)(?:([<>]?=)(.+))?", word)):
                    sign = "==" if module[2] == "=" else module[2]
                    need(module[1], sign and sign + module[3], required and "REQUIRED" in words)
        elif command in ("fetchcontent_declare", "externalproject_add") and "GIT_TAG" in words[:-1]:
            need(words[0], f"=={words[words.index('GIT_TAG') + 1]}", required=False)  # the build fetches it

    def finished(self) -> list[BuildTarget]:
        """Return each target with its own sources, then those of the libraries that it links."""
        targets = []
        for name, target in self.targets.items():
            linked = [name]
            for library in linked:
                linked += [other for other in dict.fromkeys(self.links.get(library, ())) if other not in linked]
            sources = tuple(dict.fromkeys(path for library in linked for path in self.sources.get(library, ())))
            made = self.renamed.get(name, name) if target.kind == "executable" else name
            targets.append(target.model_copy(update={"sources": sources, "name": basename(made)}))
        return targets


def _locate(folder: str, word: str) -> str:
    return normpath(join("/", folder, word)).lstrip("/")


def glob(checkout: Checkout, patterns: list[str], deep: bool = False) -> list[str]:
    """Return the sources that match."""
    return [
        path
        for pattern in patterns
        for path in checkout.sources
        if fnmatchcase(path, pattern) and (deep or path.count("/") == pattern.count("/"))
    ]
