"""The manual's generated pages, one module each, and the tables that they share.

A module gives `PAGE`, its path under docs/, and `parts()`, which yields its Markdown in blocks that end in a newline.
"""

from collections.abc import Iterable

from hydrotui_engine.studies.definition.keys import StudyKey


def table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * (lines[0].count("|") - 1) + "|", *lines[1:], ""])


def key_table(keys: Iterable[StudyKey], prefix: str = "") -> str:
    def row(key: StudyKey) -> tuple[str, ...]:
        default = "" if key.default in ("", '""') else key.default if key.default == "required" else f"`{key.default}`"
        return (f"`{key.name.removeprefix(prefix)}`", key.type, key.unit, default, key.range, key.meaning)

    return table(("Key", "Type", "Unit", "Default", "Range", "Meaning"), map(row, keys))
