"""Find the config files that a checkout ships. A file is one when the source reads its keys."""

import re
from posixpath import basename
from typing import cast

from hydrotui.codes.configs import read_keys, syntax_of
from hydrotui.codes.scan.checkout import MAKEFILES, Checkout, is_readme, role, suffix
from hydrotui.codes.scan.findings import line_finder
from hydrotui.codes.scan.profile import ConfigFile, ConfigKey, Parameter, Syntax
from hydrotui_engine.errors import InputError

MAX_CANDIDATES = 400
MAX_BYTES = 100_000

_HINT = re.compile(r"conf|cfg|input|param|setting|option|namelist|\.(in[ip]?|info|nml|par|card|ya?ml|toml)$", re.I)
_PLAIN = {"", ".txt", ".dat", ".json", ".xml"}
_NEVER = re.compile(
    r"\.(md|rst|html?|tex|cmake|cl|ipynb|log|out|o|pdf|png|h5|css|js)$|\.\w{1,5}\.in$|^(CMake|Makefile|Doxyfile|LICEN[SC]E|"
    r"COPYING|requirements|environment\.y|pyproject\.toml|setup\.cfg|tox\.ini|mkdocs|Dockerfile|configure)"
)


def candidates(checkout: Checkout) -> list[ConfigFile]:
    """Return the files that are laid out as settings, whoever reads them."""
    paths = [
        path
        for path in checkout.files
        if (suffix(path) in _PLAIN or _HINT.search(path))
        and path not in checkout.sources
        and role(path) != "vendored"
        and not (_NEVER.search(basename(path)) or is_readme(path) or basename(path) in MAKEFILES)
    ]
    paths.sort(key=lambda path: (not _HINT.search(path), role(path) == "test"))
    found, budget = [], 1_000_000  # characters to parse
    for path in paths[:MAX_CANDIDATES]:
        text = checkout.text(path, MAX_BYTES)
        rows = re.findall(r"^[ \t]*([^\s#!;/%])", text[:5000], re.M)
        if budget > 0 and rows and sum(row.isdigit() for row in rows) < len(rows) / 2:  # not a table
            budget -= len(text)
            if config := _read(path, text):
                found.append(config)
    return found


def _read(path: str, text: str) -> ConfigFile | None:
    syntax = syntax_of(path, text)
    try:
        values = read_keys(text, syntax)
    except (InputError, RecursionError):
        return None
    if not 0 < len(values) <= 2000:
        return None
    keys, line_of, offset = [], line_finder(text), 0
    for dotted, value in values.items():
        section, _, name = dotted.rpartition(".")
        pattern = re.compile(rf"""^[^#!;\n]*?(?<![\w-]){re.escape(name)}(?![\w-])""", re.M)
        if place := pattern.search(text, offset) or pattern.search(text):
            offset = place.start()
        keys.append(ConfigKey(name=name, section=section, value=value, line=line_of(offset), read=False))
    return ConfigFile(path=path, line=keys[0].line, syntax=cast(Syntax, syntax), keys=tuple(keys))


def judge(
    configs: list[ConfigFile], parameters: list[Parameter], strings: set[str], documents: str
) -> list[ConfigFile]:
    """Keep those that the source reads, best first. A key that it so much as names is not called unread."""
    read = {parameter.name.lower().rpartition(".")[2] for parameter in parameters}
    known = read | {word.lower() for string in strings for word in (string, *re.split(r"[./:]", string))}
    files = {basename(string) for string in strings}
    ranked = []
    for config in configs:
        names = [re.sub(r"[(%].*", "", key.name.lower()) for key in config.keys]
        hits = sum(name in read for name in names)
        opened = basename(config.path) in files and bool(_HINT.search(basename(config.path)))
        if not (opened or (hits >= min(2, len(names)) and hits >= 0.3 * len(names))):
            continue
        keys = tuple(
            key.model_copy(update={"read": name in known or _is_entry(key, read)})
            for key, name in zip(config.keys, names, strict=True)
        )
        aside = role(config.path) in ("test", "retired")
        rank = (aside, not opened, config.path not in documents, config.path.count("/"), -hits)
        ranked.append((rank, config.model_copy(update={"keys": keys})))
    return [config for _, config in sorted(ranked, key=lambda pair: pair[0])]


def _is_entry(key: ConfigKey, read: set[str]) -> bool:
    """Return whether the key is an entry of a mapping that is read whole, such as one of particle codes."""
    return not key.name[:1].isalpha() and key.section.lower().rpartition(".")[2] in read
