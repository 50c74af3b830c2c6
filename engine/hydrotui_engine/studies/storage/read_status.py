"""Put a study's status together from the launcher's report and a listing of each variant's folder."""

from collections.abc import Container, Iterable

from hydrotui_engine.studies.runner.validation import Validation, read_validation
from hydrotui_engine.studies.storage.layout import Layout, VariantFiles
from hydrotui_engine.studies.storage.plan import Plan
from hydrotui_engine.studies.storage.progress import Process, Progress
from hydrotui_engine.studies.storage.status import (
    LIVE_STATES,
    EventCounts,
    Status,
    Tier,
    VariantStatus,
    Worker,
    deepest_tier,
    tier,
    worst_tiers,
)
from hydrotui_engine.studies.storage.store import EventStore, RecordFile


def study_status(layout: Layout, plan: Plan, progress: Progress, launcher: Process | None) -> Status:
    folders = {each.name: layout.variant(each.folder) for each in plan.variants}
    damaged = {} if progress.state in LIVE_STATES else damaged_since_launch(layout, folders.values())
    variants = {name: _variant(files, plan.events, progress, damaged) for name, files in folders.items()}
    events = EventCounts(
        done=sum(each.events.done for each in variants.values()),
        failed=sum(each.events.failed for each in variants.values()),
        total=plan.events * len(variants),
    )
    state, message = progress.state, progress.message
    if damaged:
        damage = next(iter(damaged.values()))
        state, message = ("stopped", damage) if state == "done" else (state, f"{message} {damage}")
    elif state == "done" and events.missing:
        state, message = "stopped", f"{events.missing} events are gone from the folder. Run the study again."
    tiers = worst_tiers(variants)
    rate = progress.events_per_second if state == "running" else None
    to_come = sum(each.events.missing for each in variants.values() if each.deepest_tier == len(tiers))
    workers = [each for each in progress.workers if each.find() or (launcher and not each.is_local)]
    return Status(
        name=plan.name,
        folder=str(layout.root),
        state=state,
        message=message,
        events=events,
        variants=variants,
        tiers=tiers,
        deepest_tier=deepest_tier(tiers),
        backend=progress.backend,
        device=progress.device,
        launcher=Worker(pid=launcher.pid, host=launcher.host) if launcher else None,
        workers=tuple(Worker(pid=each.pid, host=each.host) for each in workers),
        warnings=plan.warnings + (progress.warnings if state in LIVE_STATES else ()),
        events_per_second=rate,
        seconds_left=to_come / rate if rate else None,
        validated=plan.tiers_only and state == "stopped" and deepest_tier(tiers) == len(tiers) and not damaged,
    )


def damaged_since_launch(layout: Layout, variants: Iterable[VariantFiles]) -> dict[RecordFile, str]:
    """Find the damaged records. A launch reads them all, so only those changed since its last report are read."""
    launch = layout.last_launch()
    assert launch is not None
    reported = (launch.progress if launch.progress.exists() else launch.plan).stat().st_mtime_ns
    return {record: text for each in variants for record, text in EventStore(each).damaged_since(reported).items()}


def _variant(files: VariantFiles, events: int, progress: Progress, damaged: Container[RecordFile]) -> VariantStatus:
    validation = read_validation(files)
    if progress.state in LIVE_STATES and progress.environment.outcome == "pending" and not validation.passed:
        validation = Validation()  # an earlier launch's attempt, which this one is about to clear
    tiers: list[Tier] = list(validation.tiers)
    if progress.state != "stopped" or not validation.passed:
        tiers[0] = progress.environment
    if tiers[0].outcome == "blocked" and not validation.passed:
        tiers[1:] = [tier(each.number, "blocked", "not reached: tier 1 is blocked") for each in tiers[1:]]
    if progress.state not in LIVE_STATES:
        tiers = [_cut_short(each, progress) if each.outcome == "running" else each for each in tiers]
    counts = EventStore(files).counts(events, damaged)
    return VariantStatus(events=counts, tiers=tuple(tiers), deepest_tier=deepest_tier(tiers))


def _cut_short(running: Tier, progress: Progress) -> Tier:
    if progress.state == "failed" or progress.state == "blocked":
        return tier(running.number, progress.state, progress.message)
    return tier(running.number)
