"""These texts tell the user what a launch will do and cost, when it is to be approved."""

import dataclasses
import json
import math
from pathlib import Path

from hydrotui.display import duration, size
from hydrotui_engine import studies
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.check import Place
from hydrotui_engine.studies.estimate import estimate_study
from hydrotui_engine.studies.output.measured import study_measurements
from hydrotui_engine.studies.runner.slurm import slurm_settings
from hydrotui_engine.tunes.use import tune_sentences

MAX_LISTED = 8
_TIER_SECONDS = 2.0  # a rough allowance for each variant, beside its event: mostly the diagnostic figure


def runnable_study(path: Path) -> studies.Study:
    """Return the study less its custom observables, since a run's processes are outside the sandbox."""
    study = studies.load_study(path)
    return studies.edit_study(path, {"analysis.custom": None}).study if study.analysis.custom else study


def cost_text(study: studies.Study, on: Place = "local") -> str:
    """Return the cost of the whole study, with any warnings. Raise for a study that cannot run."""
    check = studies.check_study(study, on=on)
    cost = check.estimate
    variants = f" in {len(study.variants)} variants" if len(study.variants) > 1 else ""
    estimate = (
        f"{cost.events} events{variants}: about {duration(cost.seconds)} on {cost.hardware}, "
        f"{size(cost.workers * cost.memory_bytes)} of memory and {size(cost.disk_bytes)} of disk."
    ) + ("" if cost.measured else " The time is a reference machine's: no rate is measured here yet.")
    warnings = (*check.warnings, *study_measurements(study).notes)
    return "\n".join([estimate, *(f"warning: {warning}" for warning in warnings)])


def data_text(study: studies.Study) -> str:
    """Name the measurements that will stand beside the results: the shipped ones as `calibration.data` takes them."""
    found: dict[str, dict[str, None]] = {}
    for shown in study_measurements(study).shown.values():
        for each in shown:
            found.setdefault(each.dataset or each.label, {})[each.observable] = None
    if not found:
        return "No measured data match this system, energy and class."
    return "Measured data: " + "; ".join(f"{name} ({', '.join(each)})" for name, each in found.items()) + "."


@dataclasses.dataclass(frozen=True)
class Work:
    """This is what is left to do of a study, given what its folder holds."""

    study: studies.Study
    missing: int  # events
    unvalidated: tuple[studies.Variant, ...]

    def validation_seconds(self) -> float:
        estimate = estimate_study(dataclasses.replace(self.study, events=1, variants=self.unvalidated), None)
        return estimate.seconds + _TIER_SECONDS * len(self.unvalidated) / estimate.workers

    def seconds(self, on: Place) -> float:
        new = {each.name for each in self.unvalidated}
        every = tuple(
            each if each.name in new else dataclasses.replace(each, tuned_on=None) for each in self.study.variants
        )
        rest = dataclasses.replace(self.study, events=max(1, math.ceil(self.missing / len(every))), variants=every)
        return estimate_study(rest, slurm_settings(rest.launcher.slurm) if on == "slurm" else None).seconds

    def flow(self) -> str:
        tuned = any(each.tuned_on for each in self.unvalidated)
        steps = ["tune the norm"] if tuned else []
        steps += ["4 tiers of validation"] if self.unvalidated else []
        return "Flow: " + " → ".join([*steps, f"production of {self.missing} events", "results"])


def design_text(study: studies.Study) -> str:
    """Return the chain of the first variant, what each changes, and the tune."""
    rows = [_chain(study.variants[0].physics)]
    for variant in study.variants[:MAX_LISTED] if len(study.variants) > 1 else ():
        pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in variant.changes.items())
        rows.append(f"  {variant.name}: {', '.join(pairs) or 'the base settings'}")
    if more := len(study.variants[MAX_LISTED:]):
        rows.append(f"  and {more} more")
    return "\n".join([*rows, *tune_sentences([each.tune for each in study.variants])[:MAX_LISTED]])


def _chain(physics: Physics) -> str:
    return " → ".join(filter(None, (stage.summary(physics) for stage in physics.stages.values())))
