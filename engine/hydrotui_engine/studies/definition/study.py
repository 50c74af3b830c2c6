"""This module reads and checks a study file."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.config.tables import Table, dotted
from hydrotui_engine.config.toml_text import parse_toml
from hydrotui_engine.errors import InputError, check_format
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.observables.terms import sums_to_keep
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition.errors import MAX_FAULTS, error_lines
from hydrotui_engine.studies.definition.inputs import located_paths, require_utf8
from hydrotui_engine.studies.definition.overrides import changed_text, parse_overrides
from hydrotui_engine.studies.definition.settings import STUDY_FORMAT, Launcher, Output, StudySettings
from hydrotui_engine.studies.definition.spelling import plain_study
from hydrotui_engine.studies.definition.tunes import implied_tunes
from hydrotui_engine.studies.definition.variants import Variant, expand_variants
from hydrotui_engine.tunes.library import PLAIN

_MAX_LINES_SHOWN = 12


@dataclass(frozen=True)
class Study:
    """A study is what a study file asks for. Its paths are absolute."""

    path: Path
    text: str  # with the overrides applied
    name: str
    events: int
    seed: int
    analysis: Analysis
    launcher: Launcher
    output: Output
    variants: tuple[Variant, ...]


def load_study(path: Path | str, overrides: Iterable[str] = ()) -> Study:
    """Read a study file, with `KEY=VALUE` overrides. `check_study` reads the files that it names."""
    path = Path(path)
    text, changes = read_text(path), parse_overrides(overrides)
    if not changes:
        return parse_study(text, path)
    parse_toml(text, path)
    return parse_study(changed_text(text, changes), path, f"{path} (with overrides)")


def read_text(path: Path) -> str:
    try:
        return decode(read_bounded(path), path)
    except OSError as error:
        holds_one = isinstance(error, IsADirectoryError) and (path / "study.toml").exists()
        remedy = f"Did you mean {path / 'study.toml'}?" if holds_one else "Check the path."
        raise InputError(f"{path}: cannot read the study file ({error.strerror}). {remedy}") from None


def study_table(text: str, path: Path) -> Table:
    """Return the study's table in the declared names and units, as far as it is understood, without checking it."""
    return plain_study(parse_toml(text, path), path.absolute().parent, path)


def parse_study(text: str, path: Path, source: str | None = None) -> Study:
    """Return the study that `text` would be if it lay at `path`. Errors name `source`."""
    source = source or str(path)
    folder = path.absolute().parent
    table = plain_study(parse_toml(text, source), folder, source)
    if type(table.get("format")) is int:
        check_format(table["format"], STUDY_FORMAT, source)
    require_utf8([text, *located_paths(table, folder).values()], source)
    shared = {name: table[name] for name in table if name not in (*Physics.model_fields, "variants", "scans")}
    faults: list[str] = []
    settings = StudySettings()
    try:
        settings = StudySettings.model_validate(shared)
    except ValidationError as error:
        faults += error_lines(error)
    variants = expand_variants(table, settings.analysis.classes, folder, source, faults)
    _refuse(faults, source)
    analysis = settings.analysis.located(folder)
    require_utf8([*analysis.custom, *(each.file for each in analysis.measured)], source)
    return Study(
        path=path,
        text=text,
        name=settings.name or os.fsencode(path.stem).decode(errors="replace"),
        events=settings.events,
        seed=settings.seed,
        analysis=analysis,
        launcher=settings.launcher,
        output=settings.output.model_copy(update={"sums": sums_to_keep(settings.analysis, settings.output.sums)}),
        variants=variants,
    )


def _refuse(faults: list[str], source: str) -> None:
    if faults:
        lines = [f"{source}: {fault}" for fault in dict.fromkeys(faults)]
        if (more := len(lines) - _MAX_LINES_SHOWN) > 0:
            lines[_MAX_LINES_SHOWN:] = [f"... and {'at least ' if len(faults) >= MAX_FAULTS else ''}{more} more."]
        raise InputError("\n".join(lines))


def pinned_text(study: Study) -> str:
    """Return the study's text with its default tunes named, so that it means the same under later defaults."""
    table = study_table(study.text, study.path)
    implied, in_use = implied_tunes(table), {variant.tune.name for variant in study.variants}
    if "tune" in table or implied == [PLAIN]:
        return study.text
    names = [name for name in implied if name in in_use] or implied[:1]
    return changed_text(study.text, {"tune": names if names[1:] else names[0]})


def portable_text(study: Study) -> str:
    """Return the `pinned_text` with its paths made absolute, so that a copy of it runs from anywhere."""
    table = study_table(study.text, study.path)
    changes = {dotted(key): path for key, path in located_paths(table, study.path.absolute().parent).items()}
    analysis = study.analysis.model_dump(mode="json", exclude_unset=True)
    changes |= {f"analysis.{key}": analysis[key] for key in ("custom", "measured") if analysis.get(key)}
    if "name" not in table:
        changes["name"] = study.name
    try:
        return changed_text(pinned_text(study), changes)
    except InputError:
        return study.text
