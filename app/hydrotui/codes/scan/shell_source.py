"""Read shell scripts for their arguments, the variables that they inherit, and what they redirect into."""

import re

from hydrotui.codes.scan.findings import SourceFacts


def read_shell(path: str, text: str) -> SourceFacts:
    found = SourceFacts(path, main=1)
    assigned: set[str] = set()
    in_function = False
    for number, raw in enumerate(text.split("\n"), 1):
        line = re.sub(r"'[^']*'|(^|\s)#.*", "", raw[:2000])
        if re.match(r"\s*(function\s+\w+|\w+\s*\(\s*\))", line):
            in_function = True
        target = re.match(r"\s*(?:export\s+|readonly\s+)?(\w+)=", line)
        for index, operator, default in re.findall(r"(?<!\\)\$\{?([1-9])(?:(:?-)([^}]*))?", line):
            if not in_function and not re.search(r"\b(shift|case)\b", text):
                found.slot(int(index), target and target[1], number, not operator, default or None)
        for name, default in re.findall(r"\$\{([A-Za-z_]\w*):?[-=]([^}$]*)\}", line):
            if name not in assigned:
                found.parameter(name, number, "environment", default.strip('"') or None)
        if letters := re.search(r"\bgetopts\s+['\"]?([\w:]+)", raw.partition("#")[0]):
            found.short_options(letters[1], number)
        for name in re.findall(r"(?<![-=>])>>?\s*([^\s&;|<>()]+)", line):
            found.output(re.sub(r"\$\{[^}]*\}|\$\w+", "*", name.replace('"', "")), number)
        if target:
            assigned.add(target[1])
        if line.startswith("}") or re.search(r";\s*\}", line):
            in_function = False
    return found.finish()
