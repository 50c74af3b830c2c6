"""Decide which strings are keys of settings. The uses of one function, container or variable count together."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hydrotui.codes.scan.findings import Lookup, SourceFacts
from hydrotui.codes.scan.profile import ConfigFile, Parameter

_SETTINGS = {
    *("config", "configs", "configuration", "conf", "cfg", "ini", "settings", "setting", "options", "option", "opts"),
    *("param", "params", "parameter", "parameters", "para", "paras", "par", "pars", "parm", "parms", "parser"),
    *("input", "inputs", "defaults", "pin", "prm", "yaml", "xml", "namelist"),
}
_READS = re.compile(r"get\w*|read\w*|find|take|lookup|query\w*|fetch|value|at|pop|param|parameter|require\w*")
_NOT_READING = re.compile(
    r"set(?!ting)\w*|put|write\w*|print\w*|[fs]n?printf|log|info|warn\w*|error|debug|push|append|insert|erase|remove|"
    r"open|join|format|split|replace|strip|startswith|endswith|has\w*|contains|count|exists?|section|attr|attribute|getattr"
)
_KEY_VARIABLE = re.compile(r"key|keyword|name|par|param|parameter|var|varname|token|tag|option|word")


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def settle(sources: list[SourceFacts], configs: list[ConfigFile], python_leads: bool) -> list[Parameter]:
    """Add the keys to their sources' parameters, and return all those in the order of `sources`, each once."""
    keys = {key.name.lower() for config in configs for key in config.keys}
    sections = {key.section.lower() for config in configs for key in config.keys}
    groups: dict[tuple[str, str, str], list[tuple[str, Lookup]]] = defaultdict(list)
    for source in sources:
        for lookup in source.lookups:
            scope = source.path if lookup.form in ("comparison", "table", "declaration") else ""
            subject = "" if lookup.form == "declaration" else lookup.subject
            groups[lookup.form, scope, subject].append((source.path, lookup))
    by_path = {source.path: source for source in sources}
    for (form, scope, subject), group in groups.items():
        if form == "declaration":
            group = _in_use(group, [source for source in sources if source.path != scope])
        elif form == "call":
            group = list(_with_sections(group, sections))
        inert = form == "table" and scope.endswith(".py") and not python_leads  # such a table writes another's input
        if not inert and _reads_settings(form, subject, [lookup for _, lookup in group], keys):
            for path, use in group:
                by_path[path].parameter(use.key, use.line, "key", use.default, use.section)
    unique: dict[tuple[str, str], Parameter] = {}
    for parameter in (each for source in sources for each in sorted(source.parameters, key=lambda each: each.line)):
        first = unique.setdefault((parameter.section, parameter.name), parameter)
        if first.default is None and parameter.default is not None and first.reader == parameter.reader:
            unique[parameter.section, parameter.name] = parameter
    return list(unique.values())


def _reads_settings(form: str, subject: str, lookups: list[Lookup], keys: set[str]) -> bool:
    names = {lookup.key.lower() for lookup in lookups}
    shipped = sum(name in keys or name.rpartition(".")[2] in keys for name in names)
    in_configs = shipped >= 2 and shipped >= 0.25 * len(names)
    words, last = _words(subject), _words(subject.rpartition(".")[2])
    about_settings = bool(_SETTINGS.intersection(words))
    storing = sum(lookup.stores for lookup in lookups)
    if form == "call":
        reads = any(_READS.fullmatch(word) for word in last)
        if any(_NOT_READING.fullmatch(word) for word in last[:1] if reads) or not last:
            return False
        if reads:
            typed = bool({"int", "double", "real", "float", "bool", "val", "getint", "getfloat"}.intersection(last))
            return about_settings or in_configs or (typed and len(names) >= 2)
        return in_configs and shipped >= 0.5 * len(names) and not any(_NOT_READING.fullmatch(word) for word in last)
    if form == "comparison":
        return in_configs or (any(map(_KEY_VARIABLE.fullmatch, words)) and storing >= max(2, len(lookups) / 2))
    if form == "table":
        return in_configs or (about_settings and (storing > 0 or "defaults" in words)) or storing >= 5
    return form == "declaration" or in_configs or bool(_SETTINGS.intersection(last))


def _with_sections(group: list[tuple[str, Lookup]], sections: set[str]) -> Iterator[tuple[str, Lookup]]:
    """Tell `get("section", "key")` from `get("key", "default")`."""
    pairs = [(lookup.key, lookup.second) for _, lookup in group if lookup.second]
    sectioned = len(pairs) > len(group) / 2 and len({first for first, _ in pairs}) < len({key for _, key in pairs})
    for path, use in group:
        typed = use.subject.endswith(("getint", "getfloat", "getboolean"))
        if use.second and (sectioned or typed or use.key.lower() in sections):
            yield path, use._replace(section=use.key, key=use.second, default=use.third)
        else:
            yield path, use


def _in_use(declared: list[tuple[str, Lookup]], others: list[SourceFacts]) -> list[tuple[str, Lookup]]:
    """Drop the declared keys that no other file mentions, if other files use such keys at all."""
    code = "\n".join(source.code for source in others)
    used = [pair for pair in declared if re.search(rf"{re.escape(pair[1].subject)}\b", code)]
    return used if len(used) > len(declared) / 2 else declared
