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
        name = f"`{key.name.removeprefix(prefix)}`"
        if key.default == "required":
            name += ", required"
        elif key.default not in ("", '""'):
            name += f" = `{key.default}`"
        implied = key.type in ("number", "text") and key.range
        takes = ("" if implied else key.type, key.range, key.unit)
        return name, " ".join(filter(None, takes)), key.meaning

    return table(("Key and default", "Takes", "Meaning"), map(row, keys))
