"""These functions work on the nested tables of a study file, by the parts of a dotted key."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

Table = dict[str, Any]
KeyPath = tuple[str, ...]


def dotted(path: Sequence[str | int]) -> str:
    """Return the key as TOML spells it, with an item of a list as `[0]`."""
    text = ""
    for part in path:
        if isinstance(part, int):
            text += f"[{part}]"
        else:
            text += "." + (part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else json.dumps(part, ensure_ascii=False))
    return text.removeprefix(".")


def flatten(table: Mapping[str, Any]) -> dict[KeyPath, Any]:
    """Return, by its path, every value that is not a table with keys of its own."""
    flat: dict[KeyPath, Any] = {}
    for name, value in table.items():
        if isinstance(value, Mapping) and value:
            flat |= {(name, *path): leaf for path, leaf in flatten(value).items()}
        else:
            flat[(name,)] = value
    return flat


def nest(path: KeyPath, value: Any) -> Table:
    return {path[0]: nest(path[1:], value) if path[1:] else value}


def merged(base: Table, changes: Table) -> Table:
    """Return a new table: the base with the changes laid over it, key by key."""
    result = dict(base)
    for name, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(name), dict)
        result[name] = merged(base[name], value) if both_tables else value
    return result


def without(table: Table, path: KeyPath) -> Table:
    """Return a new table that lacks the key."""
    head, rest = path[0], path[1:]
    if not rest:
        return {name: value for name, value in table.items() if name != head}
    return table | {head: without(table[head], rest)} if isinstance(table.get(head), dict) else table


def lookup(table: Any, path: Sequence[str]) -> Any:
    """Return the key's value, or None."""
    for part in path:
        table = table.get(part) if isinstance(table, Mapping) else None
    return table
