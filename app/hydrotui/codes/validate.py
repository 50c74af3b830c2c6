"""Validate a skill by running its code: environment, first output, observable. Only this module passes a tier."""

import contextlib
import shutil
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from hydrotui.codes.compose import recompose
from hydrotui.codes.environment import build, build_lines, examine, missing_dependency
from hydrotui.codes.extraction import Extracted, NoTableError, column_mean, extract
from hydrotui.codes.records import TIERS, SkillRecord, SkillValidation, ValidatedObservable, load_record, skill_lock
from hydrotui.codes.scratch import RunOutcome, Staged, find_program, output_tail, run_staged, stage
from hydrotui.codes.validity import Validity, applied_pack, check_validity, file_digest, store
from hydrotui.sessions.events import Tier
from hydrotui_engine.errors import BlockedError, HydrotuiError
from hydrotui_engine.reporting.style import colour, drawing, figure_paths, literal

Listener = Callable[[tuple[Tier, ...]], None]

_MAX_POINTS = 20_000  # in the plot


class _FailedError(HydrotuiError):
    """The code ran, and did not do what it should."""


def validate(
    name: str,
    *,
    repair: bool = False,
    seconds: float | None = None,
    on_tiers: Listener = lambda tiers: None,
    stop: threading.Event | None = None,
) -> Validity:
    """Run the three tiers. The caller has the user's leave to run the code and, with `repair`, to build it."""
    with skill_lock(load_record(name).name):
        before = recompose(name)
        climb = _Validator(before.model_copy(update={"validation": None, "confirmed": False}), on_tiers, stop)
        store(climb.record)  # so that a kill leaves it unverified
        done, earlier = climb.run(repair, seconds), before.validation
        same = earlier is not None and (earlier.command, earlier.program_digest) == (done.command, done.program_digest)
        confirmed = before.confirmed and same and done.passed
        climb.record.model_copy(update={"validation": done, "confirmed": confirmed}).save()
        return check_validity(name)  # the pack or the source may have changed meanwhile


class _Validator:
    def __init__(self, record: SkillRecord, listener: Listener, stop: threading.Event | None) -> None:
        self.record = record
        self._knowledge = applied_pack(record)
        self._listener = listener
        self._stop = stop
        self._folder = record.folder / "validation"
        self._tiers = [Tier(number=number, name=name, outcome="pending") for number, name in enumerate(TIERS, 1)]
        self._at = 0
        self._warnings: list[str] = []
        self._facts: dict[str, Any] = {}

    def run(self, repair: bool, seconds: float | None) -> SkillValidation:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        try:
            self._environment(repair)
            self._observable(*self._first_output(seconds))
        except (HydrotuiError, OSError) as error:
            interrupted = self._stop is not None and self._stop.is_set()
            self._tell("stopped" if interrupted else "failed" if isinstance(error, _FailedError) else "blocked", error)
        finally:
            shutil.rmtree(self._folder / "copy", ignore_errors=True)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        tiers, warnings = tuple(self._tiers), tuple(self._warnings)
        return SkillValidation(time=now, tiers=tiers, warnings=warnings, logs=str(self._folder), **self._facts)

    def _tell(self, outcome: str, evidence: object = "") -> None:
        text = str(evidence).encode(errors="replace").decode()
        self._tiers[self._at] = self._tiers[self._at].model_copy(update={"outcome": outcome, "evidence": text})
        self._at += outcome == "passed"
        self._listener(tuple(self._tiers))

    def _environment(self, repair: bool) -> None:
        self._tell("running")
        found = examine(self.record, self._knowledge, self._folder, self._stop)
        if repair and found.unbuilt and not found.blockers:
            self.record = self.record.model_copy(update={"repaired": False})
            store(self.record)
            builds = examine(self.record, self._knowledge, self._folder, self._stop).builds
            build(self.record, builds, self._knowledge, self._folder, partial(self._tell, "running"), self._stop)
            self.record = self.record.model_copy(update={"repaired": True})
            found = examine(self.record, self._knowledge, self._folder, self._stop)
            if found.unbuilt:
                raise BlockedError(f"The build ended well, but {'; '.join(found.unbuilt)}. See the pack's run.program.")
        self._warnings += found.warnings
        if found.blockers or found.unbuilt:
            self._facts["repair"] = () if found.blockers else build_lines(found.builds)
            raise BlockedError("; ".join([*found.blockers, *found.unbuilt]) + ".")
        program = find_program(self.record)
        self._facts |= {"program": str(program), "program_digest": file_digest(program)}
        self._tell("passed", ", ".join(found.present) or self.record.launch.program)

    def _first_output(self, seconds: float | None) -> tuple[Staged, RunOutcome]:
        self._tell("running", "making a scratch copy")
        staged = stage(self.record, self._knowledge, self._folder, stop=self._stop)
        self._facts["command"] = staged.shown()
        self._tell("running", staged.shown())
        outcome = run_staged(staged, seconds, self._stop)
        if outcome.fault:
            if lack := missing_dependency(outcome.ran):
                raise BlockedError(f"It {outcome.fault}: {lack}.")
            raise _FailedError(f"It {outcome.fault}. Last words: {output_tail(outcome.ran)}")
        self._warnings += outcome.warnings
        names = [staged.name_of(path) for path in outcome.files]
        self._facts["outputs"] = tuple(names[:100])
        listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
        size = sum(path.stat().st_size for path in outcome.files)
        self._tell("passed", f"{listed}: {size:,} fresh bytes in {outcome.ran.seconds:.1f} s")
        return staged, outcome

    def _observable(self, staged: Staged, outcome: RunOutcome) -> None:
        self._tell("running")
        try:
            reading, found, files = self._read(staged, outcome)
        except NoTableError:
            raise
        except BlockedError as error:
            raise _FailedError(error) from None
        staged.keep(files, self._folder / "outputs")
        spread = "" if found.error is None else f" ± {found.error:.2g}"
        said = f"{reading.name} = {found.value:.5g}{spread} {reading.unit}".strip()
        self._facts |= {"observable": reading, "figure": str(_plot(found, self._folder, self.record.title, said))}
        declared = self._knowledge.code.observables.get(reading.name)
        if declared and declared.expected:
            low, high = declared.expected
            if not low <= found.value <= high:
                raise _FailedError(f"{said}, outside the {low:g} to {high:g} that the pack expects.")
            said += f", within the expected {low:g} to {high:g}"
        self._tell("passed", f"{said}. {reading.basis}")

    def _read(self, staged: Staged, outcome: RunOutcome) -> tuple[ValidatedObservable, Extracted, list[Path]]:
        if observables := self._knowledge.code.observables:
            name, declared = next(iter(observables.items()))
            files = outcome.outputs[declared.output]
            found = extract(self._knowledge, name, files, self._folder, self._stop)
            reading = ValidatedObservable(
                name=name, value=found.value, error=found.error, unit=declared.unit, basis=declared.meaning
            )
            return reading, found, files
        for path in sorted(outcome.files, key=lambda path: -path.stat().st_size):
            with contextlib.suppress(NoTableError):
                found = column_mean([path], -1)
                basis = (
                    f"No pack defines an observable. This is the last column of {staged.name_of(path)}: "
                    "it shows that the code writes finite numbers, not that they are right."
                )
                name = f"mean of {found.y_label}"
                return ValidatedObservable(name=name, value=found.value, basis=basis, generic=True), found, [path]
        raise NoTableError("No output is a text table of numbers, and no pack has an extractor. Refine the pack.")


def _plot(found: Extracted, folder: Path, title: str, said: str) -> Path:
    with drawing(folder / "diagnostic", 3.5, f"{title}: {said}", png_only=True) as figure:
        axes, every = figure.subplots(), 1 + len(found.x) // _MAX_POINTS
        if found.x:
            rising = all(a < b for a, b in zip(found.x, found.x[1:], strict=False))
            look = ("o-" if len(found.x) < 60 else "-") if rising else "."
            axes.plot(found.x[::every], found.y[::every], look, color=colour(0))
        else:
            axes.errorbar([0], [found.value], found.error, fmt="o", color=colour(0))
            axes.set_xticks([])
        axes.set(xlabel=literal(found.x_label, 80), ylabel=literal(found.y_label, 60))
    return figure_paths(folder / "diagnostic")[0]
