"""Read Fortran, in fixed and free form, statement by statement."""

import re
from collections.abc import Iterator

from hydrotui.codes.scan.checkout import suffix
from hydrotui.codes.scan.findings import STRING, Constants, Lookup, SourceFacts, literal, skeleton

_FIXED_FORM = {".f", ".for", ".ftn", ".f77"}
_QUOTED = r"""['"]([^'"]+)['"]"""
_LIST_READ = r"^read\s*\(\s*(\w+)\s*,\s*\*\s*\)\s*([\w\s,]+)$"
_SETTINGS_FILE = re.compile(r"\.(conf|cfg|inp?|ini|par|params?)$|input|param|config", re.I)


def read_fortran(path: str, text: str) -> SourceFacts:
    statements = list(_statements(text, fixed=suffix(path) in _FIXED_FORM))
    found = SourceFacts(path, code="\n".join(statement for _, statement in statements) + "\n")
    _Unit(statements, found).read()
    return found.finish()


def _statements(text: str, fixed: bool) -> Iterator[tuple[int, str]]:
    """Yield each statement with its first line. Continuations are joined, and comments dropped."""
    start, pending, continues = 0, "", False
    for number, raw in enumerate(text.split("\n"), 1):
        line = re.sub(rf"({STRING})|!.*", lambda match: match[1] or "", raw).rstrip() if "!" in raw else raw.rstrip()
        if not line or line[0] == "#" or (fixed and line[0] in "cC*"):
            continue
        if fixed and re.match(r" {5}[^ 0]|\t[1-9]", line):
            pending += line[2 if line[0] == "\t" else 6 :]
        elif continues:
            pending += " " + line.lstrip().removeprefix("&")
        else:
            if pending:
                yield start, pending
            start, pending = number, line.strip().lstrip("0123456789").lstrip()
        continues = pending.endswith("&")
        pending = pending.removesuffix("&")
    if pending:
        yield start, pending


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.I)


class _Unit:
    def __init__(self, statements: list[tuple[int, str]], found: SourceFacts) -> None:
        self.statements, self.found = statements, found
        self.constants = Constants(found.code, fold_case=True)
        self.offset = 0
        self.names: dict[str, str] = {}  # strings that may name a file
        self.settings_units: set[str] = set()
        self.selector = ""
        self.conditions: list[str] = []

    def read(self) -> None:
        for index, (line, statement) in enumerate(self.statements):
            following = self.statements[index + 1][1] if index + 1 < len(self.statements) else ""
            if _find(r"^program\s+\w+$", statement):
                self.found.main = line
            elif _find(r"^namelist\s*/", statement):
                self._namelist(statement, line)
            elif _find(r"^if\s*\(.*\)\s*then$", statement):
                self.conditions.append(statement)
            elif _find(r"^end\s*if", statement) and self.conditions:
                self.conditions.pop()
            elif selection := _find(r"^select\s*case\s*\((.*)\)", statement):
                self.selector = selection[1]
            if "(" in statement:
                self._command_line(statement, following, line)
                self._files(statement, line)
            if "'" in statement or '"' in statement:
                self._strings(statement, following, line)
            self.offset += len(statement) + 1

    def _namelist(self, statement: str, line: int) -> None:
        code = self.found.code
        for group, members in re.findall(r"/\s*(\w+)\s*/([^/]*)", statement):
            use = rf"\s*\([^\n]*[,=]\s*{group}\s*[,)]"
            reading = _find(rf"\bread{use}", code)
            if reading or not _find(rf"\bwrite{use}", code):  # a module's group may be read in another file
                for name in re.findall(r"\w+", members):
                    default = self.constants.before(name, reading.start() if reading else len(code))
                    self.found.parameter(name, line, "namelist", default, group)

    def _command_line(self, statement: str, following: str, line: int) -> None:
        if word := _find(
            r"\b(?:getarg|get_command_argument)\s*\(\s*(?:number\s*=\s*)?(\d+)\s*,\s*(?:value\s*=\s*)?(\w+)", statement
        ):
            parsed = _find(rf"^read\s*\(\s*{word[2]}\s*,[^)]*\)\s*(\w+)", following)
            name = parsed[1] if parsed else word[2]
            guard = r"^if\s*\(.*(arg|count).*(>|\.g[te]\.)"
            required = not any(_find(guard, condition) for condition in [*self.conditions, statement])
            default = None if required else self.constants.before(name, self.offset)
            self.found.slot(int(word[1]), name, line, required, default)

    def _files(self, statement: str, line: int) -> None:
        if opening := _find(r"\bopen\s*\(\s*(?:(?:new)?unit\s*=\s*)?(\w+)\s*,", statement):
            given = _find(r"\bfile\s*=\s*(.*?)(,\s*\w+\s*=|\)$)", statement)
            name = skeleton(given[1], self.names) if given else ""
            unit = _find(r"unit\s*=\s*(\w+)", statement) or opening
            use = _find(rf"\b(read|write)\s*\(\s*(unit\s*=\s*)?{unit[1]}\s*[,)]", self.found.code[self.offset :])
            self.settings_units.discard(unit[1].lower())
            if _find(r"""['"](replace|new|write|append)['"]""", statement) or (use and use[1].lower() == "write"):
                self.found.output(name, line)
            elif _SETTINGS_FILE.search(name):
                self.settings_units.add(unit[1].lower())
        elif (row := _find(_LIST_READ, statement)) and row[1].lower() in self.settings_units:
            for name in re.findall(r"\w+", row[2]):
                self.found.parameter(name, line, "position")

    def _strings(self, statement: str, following: str, line: int) -> None:
        found = self.found
        found.strings.update(word.strip() for word in re.findall(_QUOTED, statement))
        if variable := _find(rf"\b(?:getenv|get_environment_variable)\s*\(\s*(?:name\s*=\s*)?{_QUOTED}", statement):
            found.parameter(variable[1], line, "environment")
        elif case := _find(r"^case\s*\(([^)]*)\)\s*;?(.*)", statement):
            for key in re.findall(_QUOTED, case[1]):
                self._comparison(self.selector, key, case[2] or following, line)
        elif test := _find(r"^(?:else\s*)?if\s*\((.*['\"]\s*)\)\s*(.*)", statement):
            for subject, key in re.findall(rf"(\w+)(?:\([\d:]*\))?\)*\s*(?:==|\.eq\.)\s*{_QUOTED}", test[1], re.I):
                self._comparison(subject, key, following if test[2].lower() == "then" else test[2], line)
        elif call := _find(rf"(\w+)\s*\(\s*(?:\w+\s*,\s*)?{_QUOTED}\s*(?:,\s*(?:\w+\s*,)?([^,()]*))?[,)]", statement):
            if call[1].lower() not in ("write", "read", "format", "open", "index"):
                found.lookup(Lookup("call", call[1].lower(), call[2], line, default=literal(call[3] or "")))
        elif assignment := _find(r"(?:^|::\s*)(\w+)\s*=\s*(.*)", statement):
            self.names[assignment[1]] = skeleton(assignment[2], self.names)[:200]

    def _comparison(self, subject: str, key: str, action: str, line: int) -> None:
        store = _find(r"^\s*read\s*\(.*\)\s*(\w+)|^\s*(\w+)\s*=\s*(.*)|get_command_argument|getarg", action)
        stores = bool(store and literal(store[3] or "") is None)
        default = self.constants.before(store[1] or store[2] or "", self.offset) if store and stores else None
        self.found.lookup(Lookup("comparison", subject.lower(), key.strip(), line, default=default, stores=stores))
