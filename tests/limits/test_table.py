"""docs/reference/limits.md against the code."""

import re
from pathlib import Path

import typer

from hydrotui import cli
from hydrotui.agent import texts
from hydrotui.agent.runs import custom
from hydrotui.agent.solving import problem
from hydrotui.codes.runs import planning
from hydrotui.evals.keys import TaskFile
from hydrotui.reference import formulas
from hydrotui.sessions import journal, workspace
from hydrotui.skills import library as skills
from hydrotui_engine.config import limits
from hydrotui_engine.formats import grids, nuclei, text, yaml_text
from hydrotui_engine.stages.hydro import memory, time_steps
from hydrotui_engine.stages.initial import file_source, library
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.studies.definition import scans, settings
from hydrotui_engine.studies.runner import stalls

UNITS = {"": 1, "kB": 10**3, "MB": 10**6, "MiB": 2**20, "GiB": 2**30, "minutes": 60}


def longest(pattern):
    return max(length for length in range(1, 1000) if pattern.fullmatch("a" * length))


def in_the_code():
    """By how each row begins."""
    (repeats,) = (each for each in typer.main.get_command(cli.app).commands["eval"].params if each.name == "repeats")
    assert longest(library._NAME) == skills._MAX_NAME_LENGTH
    return {
        "A study, the settings": [limits.MAX_DOCUMENT_BYTES],
        "A text grid": [text.MAX_BYTES],
        "A table of numbers": [text.MAX_LINES, text.MAX_LINE_LENGTH, text.MAX_NUMBERS],
        "Nucleon configurations": [nuclei._MAX_NUCLEONS, nuclei.MAX_MASS_NUMBER],
        "A problem": [problem._LONGEST],
        "A session's journal": [workspace.MAX_RECORD_BYTES],
        "Lines of a journal": [journal.MAX_LINES],
        "Tables and lists": [limits.DEEPEST],
        "Values that YAML": [yaml_text.MAX_REPEATED],
        "Digits": [limits.MAX_DIGITS],
        "A formula": [formulas._LONGEST, formulas._MAX_TOKENS, formulas._DEEPEST],
        "An initial-state file": [grids._MIN_POINTS, grids._MAX_POINTS],
        "That file": [file_source.MAX_RESAMPLED],
        "`events`": [settings.MAX_EVENTS],
        "Events of all": [settings.MAX_EVENTS_IN_STUDY],
        "`freezeout.hadrons`": [FreezeoutSettings.model_json_schema()["properties"]["hadrons"]["maximum"]],
        "One scan": [settings.MAX_VARIANTS, scans.MAX_AXES],
        "Variants": [settings.MAX_VARIANTS_IN_STUDY],
        "Workers": [settings.MAX_WORKERS],
        "Slurm jobs": [settings.MAX_SHARDS],
        "Points in a scan": [planning.MAX_POINTS],
        "`--repeats`": [getattr(repeats, "type", repeats).max],
        "Parts": [each.max_length for each in TaskFile.model_fields["parts"].metadata if hasattr(each, "max_length")],
        "Name of a study": [settings.MAX_NAME_LENGTH],
        "Name of a skill": [skills._MAX_NAME_LENGTH],
        "The hydro's grid": [memory.MAX_CELLS],
        "An event's lifetime": [time_steps.MAX_LIFETIME],
        "A skill's file": [skills._MAX_FILE_BYTES],
        "A file that the assistant": [texts._MAX_FILE_BYTES],
        "Custom observables": [custom._MAX_BYTES],
        "A worker": [stalls.STALL_SECONDS],
    }


def test_every_stated_limit_is_that_of_the_code():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text(encoding="utf-8")
    expected, stated = in_the_code(), {}
    for what, limit in re.findall(r"^\| (.+?) \| ([0-9].*?) \|", page, re.MULTILINE):
        numbers = re.findall(rf"([0-9](?:,?[0-9])*)(?: ({'|'.join(filter(None, UNITS))}))?", limit)
        row = next((start for start in expected if what.startswith(start)), what)
        stated[row] = [int(digits.replace(",", "")) * UNITS[unit] for digits, unit in numbers]
    assert stated == expected
