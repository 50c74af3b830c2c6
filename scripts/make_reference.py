"""Writes the manual's reference pages from the declarations: a study's keys, the user's settings, the commands."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

from hydrotui.agent.mcp_servers import ServerSettings
from hydrotui.agent.settings import Limits, ModelSettings
from hydrotui.cli import app
from hydrotui_engine.config.user_settings import SETTINGS_FORMAT
from hydrotui_engine.machine.sandbox import FileSettings
from hydrotui_engine.studies.definition.keys import StudyKey, keys_of, study_keys

DOCS = Path(__file__).parents[1] / "docs"
MADE = "<!-- Made from the declarations by `python scripts/make_reference.py`. Edit those, not this page. -->"
_TYPE = re.compile(r" <(path|str|list\[str\])>$")  # what Typer puts after an argument's name

STUDY_KEYS = """\
# Keys of a study file

[Studies](studies.md) shows their use. A key with no default is unset. `collision.centrality` also takes a list of
classes. `[variants.NAME]` and `[scans.NAME]` take any key of `[collision]`, `[initial]`, `[hydro]` and `[freezeout]`
but `hydro.backend`.
"""
STUDY_NOTES = {
    "hydro": "Bulk viscosity is off unless `bulk` is given. Its defaults only fill in the keys that it then lacks.",
}

SETTINGS = f"""\
# Your settings

What belongs to you or your site, and not to a study, goes in `settings.toml`. The file is optional, as is each key and
a first line `format = {SETTINGS_FORMAT}`. `hydrotui doctor` checks it.

```toml
[model]
main = "anthropic/NAME"

[limits]
dollars = 5

[slurm]
account = "heavy-ions"
```

## Files and folders

| Variable | Holds | Default on Linux | If it cannot be written |
|---|---|---|---|
| `HYDROTUI_CONFIG` | your settings | `~/.config/hydrotui/settings.toml` | It is only read. |
| `HYDROTUI_DATA` | the data folder: imported nuclei, and your skills and packs | `~/.local/share/hydrotui` \
| `nuclei import` and `skill create` refuse. |
| `HYDROTUI_CACHE` | the cache: compiled kernels, minimum-bias samples, measured rates and typed lines; may be deleted \
| `~/.cache/hydrotui` | Every worker compiles the kernels anew, for about a minute. |
| `MPLCONFIGDIR` | matplotlib's list of fonts | `~/.cache/matplotlib` | matplotlib warns, and draws all the same. |
"""
SETTINGS_TABLES = (
    (
        "model",
        ModelSettings,
        "See [choosing a model](assistant.md#choosing-a-model). Each key has a variable, which wins: `HYDROTUI_MODEL`\n"
        "for `main`, and `HYDROTUI_MODEL_ADDRESS`, `HYDROTUI_MODEL_VISION` and so on for the others.",
    ),
    (
        "limits",
        Limits,
        "These [stop the model](assistant.md#approvals-and-limits). Each key has a variable, which wins, such as\n"
        "`HYDROTUI_LIMITS_TOKENS`.",
    ),
    (
        "files",
        FileSettings,
        "See [what a model may read](safety.md#files). Each path begins with `/` or `~/`. `HYDROTUI_HIDE=/one:/two`\n"
        "hides further paths.",
    ),
    ("mcp.servers.NAME", ServerSettings, "See [your MCP servers](mcp.md#your-servers-as-the-assistants-tools)."),
)
SLURM = """\
## `[slurm]`

It takes the keys of a study's [`[launcher.slurm]`](study-keys.md#launcher). Those in the study win.
"""

COMMANDS = """\
# Commands

`--help` after a command prints its part of this page. [The assistant](assistant.md#commands) lists the slash commands.

Every command but `mcp` takes `--json`. Then stdout is one JSON document, which for an error is `{"error": "..."}`.
Progress and warnings go to stderr.

| Exit status | Meaning |
|---|---|
| 0 | Done. `status`, `results` and `cancel` give it whatever state the study is in. |
| 1 | Failed, blocked, refused or cancelled. |
| 2 | Bad input: the message names the cause. |
"""


def table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * (lines[0].count("|") - 1) + "|", *lines[1:], ""])


def key_table(keys: Iterable[StudyKey], prefix: str = "") -> str:
    def row(key: StudyKey) -> tuple[str, ...]:
        default = "" if key.default in ("", '""') else key.default if key.default == "required" else f"`{key.default}`"
        return (f"`{key.name.removeprefix(prefix)}`", key.type, key.unit, default, key.range, key.meaning)

    return table(("Key", "Type", "Unit", "Default", "Range", "Meaning"), map(row, keys))


def table_of(key: StudyKey) -> str:
    if "." not in key.name:
        return ""
    return "scans.NAME" if key.name.startswith("scans.") else key.name.partition(".")[0]


def study_page() -> Iterator[str]:
    yield STUDY_KEYS
    for name, keys in itertools.groupby(study_keys(), table_of):
        yield f"## `[{name}]`\n" if name else "## Top level\n"
        if name in STUDY_NOTES:
            yield STUDY_NOTES[name] + "\n"
        yield key_table(keys, f"{name}.")


def settings_page() -> Iterator[str]:
    yield SETTINGS
    for name, kind, note in SETTINGS_TABLES:
        yield f"## `[{name}]`\n\n{note}\n"
        yield key_table(keys_of(kind))
    yield SLURM


def commands(command: Any = None, name: str = "hydrotui") -> Iterator[tuple[str, Any]]:
    """Every command with its whole name, in the order of `--help`. Typer does not publish their type."""
    command = command or typer.main.get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def commands_page() -> Iterator[str]:
    yield COMMANDS
    for name, command in commands():
        yield f"## `{name}`\n\n{command.help}\n"
        shown = [each for each in command.params if "--json" not in each.opts]
        records = [record for each in shown if (record := each.get_help_record(typer.Context(command)))]
        rows = [(f"`{_TYPE.sub('', usage)}`", " ".join(told.split())) for usage, told in records]
        if rows:
            yield table(("Takes", "Meaning"), rows)


def pages() -> dict[str, str]:
    parts = {"study-keys.md": study_page(), "settings.md": settings_page(), "commands.md": commands_page()}
    return {name: "\n".join([MADE + "\n", *texts]) for name, texts in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
