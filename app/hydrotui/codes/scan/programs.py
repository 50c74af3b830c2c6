"""Decide which files make up which program, and which program a user most likely means."""

import re
from collections import defaultdict
from posixpath import basename, commonprefix, dirname

from hydrotui.codes.scan.checkout import HEADERS, Checkout, role, stem, suffix
from hydrotui.codes.scan.cmake import Build
from hydrotui.codes.scan.findings import SourceFacts
from hydrotui.codes.scan.profile import Argument, BuildTarget, EntryPoint, ReadmeCommand

MAX_ENTRY_POINTS = 40

_ASIDE = {
    "helper": (-2.5, "among the helpers"),
    "retired": (-6, "retired"),
    "test": (-7, "a test"),
    "vendored": (-6, "vendored"),
}
_CHORE = re.compile(
    r"plot|draw|build|compile|install|clean|setup|download|^get_|convert|format|^conf$|^__init__$", re.I
)


class Programs:
    def __init__(self, checkout: Checkout, sources: dict[str, SourceFacts], build: Build) -> None:
        self.checkout, self.sources, self.build = checkout, sources, build
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sources:
            module = basename(dirname(path)) + ".py" if path.endswith("/__init__.py") else basename(path)
            self._by_name[module].append(path)
        self._uses = {path: self._imported(source) for path, source in sources.items()}
        self._used = {path for paths in self._uses.values() for path in paths}
        self._roots = {target.root for target in build.targets if target.sources and target.kind != "other"}
        self.targets: dict[str, BuildTarget] = {}
        for target in build.targets:
            mains = [path for path in target.sources if path in sources and sources[path].main]
            if target.kind == "executable" and mains:
                self.targets.setdefault(min(mains, key=lambda path: stem(path) != stem(target.name)), target)
        self.mains = [path for path, source in sources.items() if self._is_program(source)]

    def _is_program(self, source: SourceFacts) -> bool:
        if source.main is None or suffix(source.path) in HEADERS:
            return False
        return not (source.bare and source.path in self._used)

    def _imported(self, source: SourceFacts) -> list[str]:
        """Return the files that a source imports. Each module or header is taken to be the nearest of its name."""
        found = []
        for name, _, _ in source.imports:
            python = self.checkout.sources[source.path] == "python"
            for file in [f"{part}.py" for part in name.split(".") if part] if python else [basename(name)]:
                paths = [path for path in self._by_name.get(file, ())[:50] if path != source.path]
                if paths:
                    found.append(min(paths, key=lambda path: (-_shared(path, source.path), path.count("/"))))
        return list(dict.fromkeys(found))

    def is_dead(self, path: str) -> bool:
        """Return whether this is a compiled file that its folder's build leaves out, and that nothing includes."""
        if self.checkout.sources[path] in ("python", "shell") or path in self._used or path in self.build.named:
            return False
        roots = {root for root in self._roots if root == "." or path.startswith(f"{root}/")}
        if suffix(path) in HEADERS or (roots and not roots & self.build.uncertain):
            return True
        return role(path) == "retired"

    def files_of(self, main: str) -> list[str]:
        """Return the main file, what is linked with it, and what they import or include."""
        files = [main]
        if main in self.targets and len(self.targets[main].sources) > 1:
            files += [path for path in self.targets[main].sources if path in self.sources and path != main]
        elif self.checkout.sources[main] not in ("python", "shell") and main not in self.targets:
            beside = [path for path in self.sources if dirname(path) == dirname(main) and not self.sources[path].main]
            files += [path for path in beside if self.sources[path].code and not self.is_dead(path)]
        seen = set(files)
        for path in files:
            files += (new := [used for used in self._uses[path] if used not in seen])
            seen.update(new)
        return files

    def by_name(self) -> dict[str, list[str]]:
        """Return the names by which a command may start each program."""
        names: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self.mains, key=lambda path: role(path) != "main"):
            if path in self.targets:
                names[self.targets[path].name].append(path)
            if self.checkout.sources[path] in ("python", "shell"):
                names["/".join(path.split("/")[-2:]) if stem(path) == "__main__" else basename(path)].append(path)
            elif path not in self.targets:
                names[stem(path)].append(path)
        return names

    def rank(self, commands: list[ReadmeCommand], readme: str) -> list[EntryPoint]:
        mains = sorted(self.mains, key=lambda path: (role(path) != "main", path not in self.targets))[:400]
        files = {main: self.files_of(main) for main in mains}
        sizes = {main: sum(len(self.checkout.text(path)) for path in files[main]) for main in mains}
        largest = max((size for main, size in sizes.items() if role(main) in ("main", "helper")), default=1)
        entries = []
        for main in mains:
            merits = self._merits(main, commands, readme)
            share = min(1, sizes[main] / max(1, largest))
            entries.append(
                EntryPoint(
                    path=main,
                    line=self.sources[main].main or 1,
                    language=self.checkout.sources[main],
                    score=round(4 * share**0.5 + sum(points for points, _ in merits), 2),
                    reasons=(*(reason for _, reason in merits), f"source files reached: {len(files[main])}"),
                    target=self.targets[main].name if main in self.targets else None,
                    arguments=self._arguments(main, files[main]),
                    parses=self.sources[main].syntax_error is None,
                )
            )
        return sorted(entries, key=lambda entry: (-entry.score, entry.path.count("/"), entry.path))[:MAX_ENTRY_POINTS]

    def _merits(self, main: str, commands: list[ReadmeCommand], readme: str) -> list[tuple[float, str]]:
        source, target, language = self.sources[main], self.targets.get(main), self.checkout.sources[main]
        name = target.name if target else stem(dirname(main) if stem(main) == "__main__" else main)
        runs = [command for command in commands if command.entry_point == main]
        title = re.search(r"[A-Za-z][\w-]+", readme)
        titles = [word for word in map(_plain, (self.checkout.root.name, title[0] if title else "")) if len(word) > 2]
        named = any(title in _plain(name) or (len(_plain(name)) > 3 and _plain(name) in title) for title in titles)
        at_top = any("/" not in command.path for command in runs)
        merits = [
            (bool(runs), (3 if at_top else 1.5) + 0.25 * min(4, len(runs)), "the documents run it"),
            (not runs and basename(main) in readme, 1, "the README names it"),
            (target is not None, 2 if target and target.root in (".", "src") else 1, "the build makes a program of it"),
            (named, 2, "named after the code"),
            (bool(re.match(r"_*(main|run|driver)", stem(main), re.I)), 0.75, "named as a main program"),
            (bool(source.arguments), 0.5, "takes arguments"),
            (source.syntax_error is not None, -1, "does not parse"),
            (source.bare, -1.5, "has no main guard"),
            (main in self._used and not runs, -1, "imported by other files"),
            (language == "shell", -1.5, "a shell script"),
            (bool(_CHORE.search(stem(main))), -3, "named as a chore"),
            (self.is_dead(main), -4, "left out of the build"),
            (main.count("/") > 1, -0.4 * main.count("/"), "deep in the tree"),
        ]
        aside = [_ASIDE[role(main)]] if role(main) != "main" else []
        return [*((points, reason) for holds, points, reason in merits if holds), *aside]

    def _arguments(self, main: str, files: list[str]) -> tuple[Argument, ...]:
        """Return a program's arguments and the options of its modules, or those of the one file that parses them."""
        if own := self.sources[main].arguments:
            sharing = [self.sources[path] for path in files[1:] if self.sources[path].shares_arguments]
            options = {each.flags: each for source in sharing for each in source.arguments if each.flags}
            taken = {flag for each in own for flag in each.flags}
            further = [each for flags, each in options.items() if taken.isdisjoint(flags)]
            return (*own, *(each.model_copy(update={"required": False}) for each in further))  # it may never be called
        near = self._uses[main] if self.checkout.sources[main] == "python" else files
        parsers = [self.sources[path] for path in near if self.sources[path].arguments and path not in self.mains]
        return tuple(parsers[0].arguments) if len(parsers) == 1 else ()


def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def _shared(path: str, other: str) -> int:
    """Return how many folders two paths have in common."""
    return len(commonprefix([path.split("/")[:-1], other.split("/")[:-1]]))
