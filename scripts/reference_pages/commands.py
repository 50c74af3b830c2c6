"""The page on the shell's commands."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import typer

from hydrotui.cli import app

PAGE = "reference/commands.md"
_TYPE = re.compile(r" <(path|str|list\[str\])>$")  # what Typer puts after an argument's name

COMMANDS = """\
# Commands

`--help` after a command prints its part of this page.
[The assistant](../guide/assistant.md#commands) lists the slash commands.

Every command but `mcp` takes `--json`. Then stdout is one JSON document, which for an error is `{"error": "..."}`.
Progress and warnings go to stderr.

| Exit status | Meaning |
|---|---|
| 0 | Done. `status`, `results` and `cancel` give it whatever state the study is in. |
| 1 | Failed, blocked, refused or cancelled. |
| 2 | Bad input: the message names the cause. |

## Shared arguments

A command below that "takes" one of these means this by it.
"""


def commands(command: Any = None, name: str = "hydrotui") -> Iterator[tuple[str, Any]]:
    """Every command with its whole name, in the order of `--help`. Typer does not publish their type."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def options(command: Any) -> list[tuple[str, str]]:
    """Return the usage and the meaning of each argument and option but `--json`."""
    records = (each.get_help_record(typer.Context(command)) for each in command.params if "--json" not in each.opts)
    return [(_TYPE.sub("", usage), " ".join(told.split())) for usage, told in filter(None, records)]


def listed(rows: list[tuple[str, str]]) -> str:
    return "".join(f"- `{usage}`: {meaning}\n" for usage, meaning in rows)


def parts() -> Iterator[str]:
    counts = Counter(row for _, command in commands() for row in options(command))
    # Each usage gets one shared meaning, its commonest, so that naming it is enough.
    shared = {usage: meaning for (usage, meaning), count in reversed(counts.most_common()) if count > 1}
    yield COMMANDS
    yield listed(sorted(shared.items()))
    for name, command in commands():
        rows = options(command)
        named = ", ".join(f"`{usage}`" for usage, meaning in rows if shared.get(usage) == meaning)
        yield f"## `{name}`\n\n{command.help}" + (f" Takes {named}.\n" if named else "\n")
        if own := [(usage, meaning) for usage, meaning in rows if shared.get(usage) != meaning]:
            yield listed(own)
