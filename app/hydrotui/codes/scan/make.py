"""Read Makefiles for the rules that link a program or a library, and the sources behind them."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from hydrotui.codes.scan.checkout import HEADERS, MAKEFILES, SUFFIXES, Checkout, role, stem, suffix
from hydrotui.codes.scan.cmake import Build, glob
from hydrotui.codes.scan.profile import BuildRecipe, BuildTarget
from hydrotui.codes.scan.version import is_generated

_ALWAYS_THERE = {"m", "c", "dl", "rt", "pthread", "stdc++", "stdc++fs", "gfortran", "gomp", "gcc"}
_ASSIGNMENT = re.compile(r"\s*(?:export\s+|override\s+)?([\w.-]+)\s*([:+?]*)=\s*(.*)")


class _Rule(NamedTuple):
    head: str
    path: str
    line: int
    recipe: list[str]


def read_make(checkout: Checkout, build: Build) -> None:
    folders: set[str] = set()
    paths = checkout.named(*MAKEFILES)[:500]
    for path in sorted(paths, key=lambda path: (path.count("/"), MAKEFILES.index(basename(path)))):
        folder = dirname(path)
        if folder in folders or is_generated(checkout.text(path)[:300].encode()):
            continue
        folders.add(folder)
        if role(path) == "vendored" and any(recipe.root == "." for recipe in build.recipes):
            continue
        makefile = _Makefile(checkout, build, folder)
        makefile.read(path)
        targets = list(makefile.targets())
        build.targets += targets
        if any(target.kind != "other" for target in targets) or (not folder and "$(MAKE)" in checkout.text(path)):
            has_rival = any(recipe.system == "cmake" for recipe in build.recipes)
            recipe = BuildRecipe(path=path, line=1, system="make", root=folder or ".", commands=(("make",),))
            build.recipes.append(recipe)
            build.need(path, 1, "make", "program", required=not has_rival)


class _Makefile:
    def __init__(self, checkout: Checkout, build: Build, folder: str) -> None:
        self.checkout, self.build, self.folder = checkout, build, folder
        self.variables: dict[str, str] = {}
        self.rules: list[_Rule] = []
        self.included: set[str] = set()
        self.by_stem: dict[str, list[str]] = {}
        for path, language in checkout.sources.items():
            if language not in ("python", "shell") and suffix(path) not in HEADERS:
                self.by_stem.setdefault(stem(path), []).append(path)

    def read(self, path: str) -> None:
        if path in self.included or path not in self.checkout.present or len(self.included) > 50:
            return
        self.included.add(path)
        number = 1
        for raw in re.split(r"(?<!\\)\n", self.checkout.text(path)):
            line = raw.replace("\\\n", " ").partition("#")[0].rstrip()
            if line.startswith("\t") and self.rules:
                self.rules[-1].recipe.append(line)
            elif assignment := _ASSIGNMENT.match(line):
                name, operator, value = assignment.groups()
                old = self.variables.get(name, "")
                value = value.replace(f"$({name})", old)
                value = f"{old} {value}" if operator == "+" else old if operator == "?" and old else value
                self.variables[name] = value[:100_000]
            elif included := re.match(r"-?include\s+(.*)", line):
                for word in self.expand(included[1]).split():
                    self.read(normpath(join(self.folder, word)))
            elif ":" in line:
                head, _, recipe = line.partition(";")
                self.rules.append(_Rule(head, path, number, [recipe]))
            for library in re.findall(r"(?<!\S)-l([A-Za-z][\w+-]+)", line if line[:1] != "\t" or "-o" in line else ""):
                if library not in _ALWAYS_THERE:  # conditions are not evaluated, so none is known to be required
                    self.build.need(path, number, library, "library", required=False)
            number += raw.count("\n") + 1

    def expand(self, text: str) -> str:
        """Substitute the variables. Functions that rename files leave them alone, which keeps their stems."""
        for _ in range(12):
            text, count = re.subn(r"\$[({]([^(){}]*)[)}]", lambda match: self._value(match[1]), text[:100_000])
            if not count:
                break
        return text

    def _value(self, reference: str) -> str:
        function, space, arguments = reference.partition(" ")
        if not space or ":" in function:
            return self.variables.get(reference.partition(":")[0], "")
        if function == "wildcard":
            return " ".join(glob(self.checkout, [normpath(join(self.folder, word)) for word in arguments.split()]))
        if function == "foreach" or (function == "shell" and re.search(r"\b(find|ls)\b", arguments)):
            self.build.uncertain.add(self.folder or ".")
        return "" if function == "shell" else arguments.rpartition(",")[2]

    def _sources(self, text: str) -> tuple[str, ...]:
        found: list[str] = []
        for word in text.split():
            if "*" in word:
                found += glob(self.checkout, [normpath(join(self.folder, word))])
            elif (exact := normpath(join(self.folder, word))) in self.checkout.sources:
                found.append(exact)
            else:
                paths = self.by_stem.get(stem(word), []) if "." in word else []
                paths = [path for path in paths if path.startswith(self.folder)] or paths
                found += [path for path in paths if role(path) == "main"] or paths
        return tuple(dict.fromkeys(found))

    def targets(self) -> Iterator[BuildTarget]:
        self.build.named.update(self._sources(self.expand(" ".join(self.variables.values()))))
        for rule in self.rules:
            names, _, needs = self.expand(rule.head).partition(":")
            recipe = self.expand("\n".join(rule.recipe))
            linking = [
                line for line in recipe.split("\n") if re.search(r"\s-o\s", line) and not re.search(r"\s-c\s", line)
            ]
            sources = self._sources(f"{needs} {' '.join(linking)}")
            self.build.named.update(sources, self._sources(recipe) if re.search(r"\s-[co]\s", recipe) else ())
            for name in names.split():
                if "%" in name or re.match(r"\.\w", name) or suffix(name) in (".o", ".mod", ".d", *SUFFIXES):
                    continue
                if linking and (made := re.search(r"\s-o\s+([^\s$]+)(\s|$)", linking[-1])):
                    name = made[1]
                library = suffix(name) in (".a", ".so", ".dylib")
                implicit = not recipe.strip() and any(stem(path) == name for path in sources)
                yield BuildTarget(
                    path=rule.path,
                    line=rule.line,
                    name=basename(name),
                    kind="library" if library else "executable" if linking or implicit else "other",
                    system="make",
                    root=self.folder or ".",
                    sources=sources,
                )
