"""These tools read, change and check the study file."""

import asyncio
import difflib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, Toolbox
from hydrotui.agent.runs.costs import MAX_LISTED, cost_text, data_text, design_text, runnable_study
from hydrotui.agent.runs.custom import named_files
from hydrotui.agent.safety.paths import study_files
from hydrotui.agent.safety.study_files import (
    pin_users_files,
    reads_study_files,
    require_new_files_readable,
    require_readable,
)
from hydrotui.agent.threads import uninterrupted
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.workspace import STUDY
from hydrotui_engine import studies
from hydrotui_engine.config.toml_text import parse_toml
from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.observables.custom import check_syntax
from hydrotui_engine.studies.definition.overrides import changed_text
from hydrotui_engine.studies.definition.study import read_text, study_table

TOOLS = Toolbox()


class Search(Arguments):
    search: str = Field("", description="A word in a key's name or meaning, such as shear. Empty lists all names.")


class Changes(Arguments):
    set: list[str] = Field(
        [],
        description="KEY=VALUE each, with a dotted key and a TOML value, such as events=50, "
        "collision.centrality=[30, 40] or variants.high.hydro.shear.minimum=0.16",
    )
    remove: list[str] = Field([], description="Dotted keys or tables to take out of the file")


class Template(Arguments):
    template: str = Field("", description="Its name. Empty lists them, and changes nothing.")


class WholeText(Arguments):
    text: str = Field(description="The whole file, as TOML")


@TOOLS.tool("Read the study file. A key that it leaves out has its tune's value: see describe_keys.", rerun=None)
async def read_study(context: Context, _: Arguments) -> Output:
    text = await asyncio.to_thread(context.session.study_text)
    return Output(STUDY, text if text.strip() else "# The file is empty.", "toml")


@TOOLS.tool("Look up the study file's keys: unit, range, meaning, and the value in this study or its tune.", rerun=None)
async def describe_keys(context: Context, given: Search) -> Output:
    keys, word = studies.study_keys(), given.search.strip().lower()
    names = [key.name for key in keys]
    if not word:
        return Output(f"{len(keys)} keys", ", ".join(names) + "\nSearch by a word for units, ranges and meanings.")
    found = [key for key in keys if word in key.name.lower() or word in key.meaning.lower()]
    if not found:
        close = difflib.get_close_matches(word, names, cutoff=0.4)
        raise InputError(
            f"No key matches {word!r}. " + (f"Near it: {', '.join(close)}." if close else "Try another word.")
        )
    try:
        values = await asyncio.to_thread(_values_in_study, context)
    except (HydrotuiError, OSError):  # keys are also looked up to mend a study
        values = {}
    return Output(f"{len(found)} for {word!r}", "\n".join(_describe(key, values) for key in found))


def _values_in_study(context: Context) -> dict[str, dict[str, Any]]:
    """Return the physics keys of the first few variants, with those that come from a tune."""
    path = context.session.study_path
    require_readable(context, study_files(context.session.study_text(), path.absolute()))
    return {each.family: each.physics.keys_until() for each in runnable_study(path).variants[:MAX_LISTED]}


def _describe(key: studies.StudyKey, values: dict[str, dict[str, Any]]) -> str:
    default = key.default if key.default in ("", "required") else f"default {key.default}"
    here = {name: json.dumps(each[key.name]) if key.name in each else "unset" for name, each in values.items()}
    differ = len(set(here.values())) > 1
    found = ", ".join(f"{value} in {name}" for name, value in here.items()) if differ else next(iter(here.values()), "")
    own = "" if found in ("", "unset", key.default) else f"in this study {found}"
    facts = (key.type, key.unit, key.range, default, own)
    return f"{key.name} ({'; '.join(filter(None, facts))}): {key.meaning}"


@TOOLS.tool(
    "Set or remove keys of the study file, keeping its comments. The changes are checked together, and "
    "written only if the study is then valid. Returns the diff. A run in progress is not affected.",
    rerun=None,
)
async def edit_study(context: Context, given: Changes) -> Output:
    changes: dict[str, Any] = studies.parse_overrides(map(redact, given.set)) | dict.fromkeys(given.remove)
    if not changes:
        raise InputError("Nothing to change. Name at least one key to set or to remove.")
    summary = ", ".join([*given.set, *(f"remove {name}" for name in given.remove)])

    def changed(path: Path) -> str:
        parse_toml(before := read_text(path), path)
        return changed_text(before, changes)

    return await _apply(context, changed, summary)


@TOOLS.tool(
    "Replace the whole study file, for another study or to mend broken TOML. Otherwise use edit_study. "
    "Begin a new study with format = 2.",
    rerun=None,
)
async def write_study(context: Context, given: WholeText) -> Output:
    return await _apply(context, lambda _: redact(given.text), f"rewrote {STUDY}")


async def _apply(context: Context, make: Callable[[Path], str], summary: str) -> Output:
    session = context.session

    def apply() -> Output:
        with session.study_lock:
            session.keep_users_edits()
            try:
                text = make(session.study_path)
                require_new_files_readable(context, text)
                edit = studies.replace_study(session.study_path, text)
            except InputError as error:
                raise InputError(f"{error}\nThe file is unchanged.") from None
            if not edit.diff:
                return Output("no change", "The study already says so: nothing was changed.")
            edit.apply()
            session.record_study(context.call_id)
            pin_users_files(session)
        return Output(summary, edit.diff, "diff")

    return await uninterrupted(apply)


@TOOLS.tool(
    "Replace the study file with a shipped template, to be edited from there. The old one stays in git.", rerun=None
)
async def create_study(context: Context, given: Template) -> Output:
    templates = studies.study_templates()
    if given.template not in templates:
        rows = [f"{name}: {text.splitlines()[0].lstrip('# ')}" for name, text in templates.items()]
        if given.template:
            raise InputError("\n".join([f"There is no template {given.template!r}. There are:", *rows]))
        return Output(f"{len(rows)} templates", "\n".join([*rows, "Nothing was changed. Name one to start from it."]))
    text = templates[given.template]
    await _apply(context, lambda _: text, "")
    return Output(f"{STUDY} is now {given.template}", text, "toml")


@TOOLS.tool("Check the study and its files; give its tune, matching data and cost. Runs nothing.", rerun=None)
@reads_study_files
async def check_study(context: Context, _: Arguments) -> Output:
    study = await asyncio.to_thread(runnable_study, context.session.study_path)
    cost = await asyncio.to_thread(cost_text, study)
    for name in await asyncio.to_thread(named_files, context):
        await asyncio.to_thread(check_syntax, str(context.session.folder / name))
    rows = [f"{STUDY} is valid.", design_text(study), await asyncio.to_thread(data_text, study), cost]
    if "calibration" in study_table(study.text, study.path):
        try:
            calibration = await asyncio.to_thread(context.runs.calibrations.propose, "local")
            rows.append(f"To calibrate it: {calibration.text()}")
        except InputError as error:
            rows.append(f"It can be run, but not calibrated: {error}")
    return Output(cost.partition("\n")[0], "\n".join(rows))
