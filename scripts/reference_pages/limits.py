"""This is the page on limits. Each number comes from the constant that enforces it."""

from collections.abc import Iterator
from typing import get_args, get_type_hints

from hydrotui.agent import texts
from hydrotui.agent.runs import custom
from hydrotui.agent.solving import problem
from hydrotui.cli import evals
from hydrotui.codes.runs import planning
from hydrotui.evals.keys import TaskFile
from hydrotui.reference import formulas
from hydrotui.sessions import journal, workspace
from hydrotui.skills import library
from hydrotui_engine.config import limits
from hydrotui_engine.formats import grid, nuclei, stress_energy, text, yaml_text
from hydrotui_engine.machine import workers
from hydrotui_engine.stages.hydro import cost
from hydrotui_engine.stages.hydro.settings import MAX_LIFETIME
from hydrotui_engine.stages.initial import file_checks
from hydrotui_engine.studies.definition import scans, settings
from hydrotui_engine.studies.runner import stalls
from reference_pages import table

PAGE = "reference/limits.md"
REFUSED = """\
# Limits

Input past one of these limits is refused with exit status 2, and a message that names the cause and the limit.
Each number in a study also has [its own range](study-keys.md), and none may be `inf` or `nan`.
"""
NOT_REFUSED = """\
A study, a problem or a config may come through a pipe, as in `hydrotui check <(make-study)`. Grids, equations of
state, nuclei and measured data must be ordinary files.

## Limits that do not refuse the input

The assistant's budgets are in [your settings](settings.md#limits), and what a scan of another code leaves out is in
[scanning](../guide/scanning.md).
"""
NOTES = """\
## A worker that hangs

`run`, `status`, the chat and the launcher's log name a worker that holds a task and has stopped using the processor,
as when a file server does not answer. It is not killed, because it may go on. If you kill it, a new worker takes over
and the results are the same. One that keeps a core busy is not named.

## Names stay text

A study, variant, task, model or folder may have any printable characters in its name. No path, job script, git
command, figure or Markdown file takes them for anything but text. In CSV, text that begins with `=`, `+`, `-` or `@`
gets an apostrophe in front, so that no spreadsheet runs it. A script that the fonts lack shows as boxes in figures.

Skills and imported nuclei take only short names of letters, digits and a few marks, and the message says which. The
path of a file that a study names must be UTF-8.
"""


def size(count: int) -> str:
    """Return a number of bytes in the largest unit that divides it."""
    units = {"GiB": 2**30, "MiB": 2**20, "MB": 10**6, "kB": 10**3, "bytes": 1}
    return next(f"{count // each} {unit}" for unit, each in units.items() if count % each == 0)


def refusing() -> dict[str, str]:
    _, repeats = get_args(get_type_hints(evals.evaluate, include_extras=True)["repeats"])
    return {
        "A study, settings, a pack, a task, measured data, custom observables": size(limits.MAX_DOCUMENT_BYTES),
        "A text grid or an equation of state, after unpacking": size(text.MAX_BYTES),
        "A table of numbers": f"{text.MAX_LINES:,} lines, {text.MAX_LINE_LENGTH:,} characters to a line, "
        f"{text.MAX_NUMBERS:,} numbers",
        "Nucleon configurations": f"{nuclei.MAX_NUCLEONS:,} nucleons, {nuclei.MAX_MASS_NUMBER} to a nucleus",
        "A problem for `solve` or in a task": size(problem._LONGEST),
        "A session's journal, a bundle, or a file in either": size(workspace.MAX_RECORD_BYTES),
        "Lines of a journal": f"{journal.MAX_LINES:,}",
        "Nesting in TOML and YAML": f"{limits.MAX_DEPTH} deep",
        "Values that YAML aliases stand for": f"{yaml_text.MAX_REPEATED:,}",
        "Digits of an integer in TOML": f"{limits.MAX_DIGITS}",
        "A formula": f"{formulas._MAX_LENGTH:,} characters, {formulas._MAX_TOKENS} symbols, {formulas._MAX_DEPTH} deep",
        "A full T^{μν}": f"{stress_energy.MAX_TENSORS:,} cells, and four times that at the steps of the hydro",
        "An initial state with planes": f"{grid.MAX_CELLS:,} cells, in its file and at the steps of the hydro",
        "An initial-state file, along a side": f"{grid.MIN_POINTS} to {grid.MAX_POINTS:,} points, and "
        f"{file_checks.MAX_RESAMPLED:,} at `hydro.step`",
        "Events of all variants together": f"{settings.MAX_EVENTS_IN_STUDY:,}",
        "One scan": f"{settings.MAX_VARIANTS:,} points, {scans.MAX_AXES} keys",
        "Variants, with each scan point and centrality class counted": f"{settings.MAX_VARIANTS_IN_STUDY:,}",
        "Workers": f"{workers.MAX_WORKERS:,}",
        "Slurm jobs or shards": f"{settings.MAX_SHARDS:,}",
        "Points in a scan of an outside code": f"{planning.MAX_POINTS:,}",
        "`--repeats` of an evaluation": f"{repeats.max:,}",
        "Parts of a task": f"{TaskFile.model_json_schema()['properties']['parts']['maxItems']}",
        "Name of a study, a variant or a scan": f"{settings.MAX_NAME_LENGTH:,} characters",
    }


def parts() -> Iterator[str]:
    yield REFUSED
    yield table(("What", "Limit"), refusing().items())
    yield NOT_REFUSED
    yield table(
        ("What", "Limit", "Past it"),
        [
            (
                "The hydro's grid",
                f"{cost.MAX_CELLS:,} cells; {cost.MAX_CELLS_WITH_DIFFUSION:,} with diffusion",
                "`check` and `run` stop, and say which step to raise.",
            ),
            ("An event's lifetime", f"{MAX_LIFETIME:g} fm", "The event counts as failed."),
            ("A skill's file", size(library._MAX_FILE_BYTES), "It is passed over, with the reason."),
            ("A file that the assistant reads as text", size(texts._MAX_FILE_BYTES), "It is told to use a script."),
            ("Custom observables in a session", size(custom._MAX_BYTES), "They are too long to approve, and not run."),
            ("A worker that does not compute", f"{stalls.STALL_SECONDS / 60:g} minutes", "It is named in a warning."),
        ],
    )
    yield NOTES
