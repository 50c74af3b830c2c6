"""The page on the shell's commands."""

import re
from collections.abc import Iterator
from typing import Any

import typer

from hydrotui.cli import app
from reference_pages import table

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
"""


def commands(command: Any = None, name: str = "hydrotui") -> Iterator[tuple[str, Any]]:
    """Every command with its whole name, in the order of `--help`. Typer does not publish their type."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def parts() -> Iterator[str]:
    yield COMMANDS
    for name, command in commands():
        yield f"## `{name}`\n\n{command.help}\n"
        shown = [each for each in command.params if "--json" not in each.opts]
        records = [record for each in shown if (record := each.get_help_record(typer.Context(command)))]
        rows = [(f"`{_TYPE.sub('', usage)}`", " ".join(told.split())) for usage, told in records]
        if rows:
            yield table(("Takes", "Meaning"), rows)
