"""Plan a scan or a pipe from what a user asks for. Nothing is run or written here."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from hydrotui.codes import configs
from hydrotui.codes.pack_schema import PipeTable
from hydrotui.codes.records import load_record, record_names
from hydrotui.codes.runs.folder import CodeRunPlan, ScanPoint
from hydrotui.codes.runs.outside import ConfirmedCode
from hydrotui.packs import Pack, load_pack, pack_folders
from hydrotui_engine import studies
from hydrotui_engine.errors import InputError
from hydrotui_engine.observables.classes import Classes
from hydrotui_engine.stages.initial.source import check_initial
from hydrotui_engine.studies.definition.inputs import Digests
from hydrotui_engine.studies.handover import Case

DEFAULT_SECONDS = 3600.0
MAX_POINTS = 1000


def parse_settings(words: Sequence[str]) -> dict[str, str]:
    settings = {}
    for word in words:
        key, _, value = (part.strip() for part in word.partition("="))
        if not key or not value:
            raise InputError(f"{word!r} is not KEY=VALUE.")
        if key in settings:
            raise InputError(f"{key} is given twice.")
        settings[key] = value
    return settings


def plan_scan(
    name: str,
    fixed: Sequence[str] = (),
    scanned: Sequence[str] = (),
    *,
    config: Path | None = None,
    seconds: float = DEFAULT_SECONDS,
    allow_unread: bool = False,
) -> tuple[CodeRunPlan, str]:
    """Return the plan, and its diff to the config. Each of `scanned` is KEY=A,B,C; all combinations are run."""
    code = ConfirmedCode(name, _checked(seconds))
    held = parse_settings(fixed)
    axes = {key: [each.strip() for each in text.split(",")] for key, text in parse_settings(scanned).items()}
    if both := held.keys() & axes.keys():
        raise InputError(f"{min(both)} is both set and scanned.")
    for key, values in axes.items():
        if not all(values) or len(set(values)) < len(values):
            raise InputError(f"The values of {key} must differ, and none be empty, as in {key}=1,2,3.")
    if (count := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise InputError(f"That is {count} points. A scan has at most {MAX_POINTS}.")
    warnings = []
    if not allow_unread:
        code.require([*held, *axes])
    elif unread := code.unread([*held, *axes]):
        warnings.append(f"Nothing in the source was seen to read {', '.join(unread)}: it may have no effect.")
    base = code.config_text(config)
    if config and (idle := code.unread(configs.read_keys(base, code.syntax))):
        warnings.append(f"{config.name} has keys that nothing in the source was seen to read: {', '.join(idle)}.")

    points = []
    for combination in itertools.product(*axes.values()):
        own = dict(zip(axes, combination, strict=True))
        label = ",".join(f"{key}={value}" for key, value in own.items()) or "default"
        points.append(_point(code, label, base, held | own))
    if len({(point.config, point.flags) for point in points}) < len(points):
        raise InputError("Two points have the same config: one key is given under two names.")
    plan = CodeRunPlan(
        skill=name,
        identity=code.identity(),
        tiers=code.tiers,
        seconds=seconds,
        points=tuple(points),
        config=base if config else None,
        warnings=tuple(warnings),
    )
    first = points[0]
    changes = [configs.diff(base, first.config, code.config_name)]
    if first.flags:
        changes.append(f"+on the command line: {' '.join(first.flags)}")
    return plan, "\n".join(filter(None, changes))


def describe_changes(plan: CodeRunPlan, diff: str) -> str:
    """Return what is shown of a scan's changes to the config. The diff is that of the first point alone."""
    base = "your config" if plan.config is not None else "the validated config, which is a minimal run"
    which = f"The first point, {plan.points[0].name}," if plan.points[1:] else "It"
    return diff or f"{which} changes nothing in {base}."


def _point(code: ConfirmedCode, name: str, base: str, settings: Mapping[str, str]) -> ScanPoint:
    flags = {key: flag for key in settings if (flag := code.flag(key))}
    keys = {key: value for key, value in settings.items() if key not in flags}
    if keys and not code.config_name:
        raise InputError(
            f"{min(keys)} cannot be set: the skill has no config file, and its pack gives the key no flag. "
            f"The flags are: {', '.join(code.flags) or 'none'}."
        )
    if len(set(flags.values())) < len(flags):
        raise InputError(f"One flag is given under two names, among {', '.join(flags)}.")
    words = tuple(word for key, flag in flags.items() for word in (flag, settings[key]))
    text = configs.set_keys(base, code.syntax, keys) if keys else base
    return ScanPoint(name=name, settings=dict(settings), config=text, flags=words)


def pipe_of(name: str) -> tuple[Pack, PipeTable]:
    """Return a skill's pack and its `[pipe]`. If the pipe needs no outside code, `name` may be the pack's."""
    packs = [folder.name for folder in pack_folders()]
    pack_name = name if name in packs and name not in record_names() else load_record(name).pack
    pack = load_pack(pack_name) if pack_name else None
    if pack is None or "pipe" not in pack.table or not (pack.folder / "pipe.py").is_file():
        raise InputError(f"{name} has no pipe: that needs a pack with a [pipe] table and a pipe.py.")
    return pack, pack.section("pipe", PipeTable)


def plan_pipe(
    name: str, source: Path, overrides: Sequence[str] = (), *, variant: str = "", seconds: float = DEFAULT_SECONDS
) -> CodeRunPlan:
    """Plan a pipe of a study file, or of a run's folder, whose tuned normalisation is then used."""
    wanted = pipe_of(name)[1].runs_code
    code = ConfirmedCode(name, seconds) if (name in record_names() if wanted == "optional" else wanted) else None
    case = _case(source, overrides, variant)
    check_initial(case.physics.collision, case.physics.initial, case.physics.nuclei)
    return CodeRunPlan(
        skill=name,
        identity=(code.identity() if code else {}) | Digests().of(case.physics),
        tiers=code.tiers if code else (),
        seconds=_checked(seconds),
        points=(ScanPoint(name="pipe"),),
        case=case,
    )


def _case(source: Path, overrides: Sequence[str], variant: str) -> Case:
    run = studies.StudyFolder(source) if source.is_dir() else None
    if run and set(studies.parse_overrides(overrides)) - {"events"}:
        raise InputError("Of a run's folder only events can be set. For other changes, name a study file.")
    study = studies.load_study(run.study_file if run else source, overrides)
    physics = {each.name: each.physics for each in study.variants}
    if not variant and len(physics) == 1:
        (variant,) = physics
    if variant not in physics:
        raise InputError(f"A pipe takes one variant of the study. Choose from: {', '.join(physics)}.")
    return Case(
        name=study.name if len(physics) == 1 else f"{study.name}, {variant}",
        physics=run.physics(variant) if run else physics[variant],
        # No custom code may run, and the events are those of one class by initial entropy.
        analysis=study.analysis.model_copy(update={"custom": (), "classes": Classes()}),
        seed=study.seed,
        events=study.events,
    )


def _checked(seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise InputError(f"A time limit of {seconds:g} s is of no use. Give a positive number of seconds.")
    return seconds
