"""What can be found out about a study without running it."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from hydrotui_engine.errors import InputError
from hydrotui_engine.observables import check_analysis
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition.settings import Slurm
from hydrotui_engine.studies.definition.study import Study
from hydrotui_engine.studies.estimate import Estimate, disk_warnings, estimate_study, require_memory
from hydrotui_engine.studies.runner.slurm import slurm_settings
from hydrotui_engine.studies.runner.tuning import check_target

Part = TypeVar("Part")
Place = Literal["local", "slurm"]


@dataclass(frozen=True)
class Check:
    warnings: tuple[str, ...]
    estimate: Estimate


def check_study(study: Study, out: Path | None = None, on: Place = "local") -> Check:
    """Read every file that the study names, and raise InputError for any that cannot be used; then `check_room`.

    `out` is the folder that it will run in, by default beside the study file.
    """
    warnings = (*study_warnings(study), *check_room(study, out or study.path.parent, on))
    return Check(warnings, estimate_study(study, _jobs(study, on)))


def check_room(study: Study, out: Path, on: Place = "local") -> tuple[str, ...]:
    """Raise BlockedError if an event cannot fit in memory, and warn if the events may not fit on the disk."""
    with contextlib.suppress(InputError):  # `study_warnings` says where the fault lies
        require_memory(study, _jobs(study, on))
    return disk_warnings(study, out)


def _jobs(study: Study, on: Place) -> Slurm | None:
    return slurm_settings(study.launcher.slurm) if on == "slurm" else None


def study_warnings(study: Study) -> tuple[str, ...]:
    """Of the study's files and physics. A mismatch of the hadron gas is one warning for the whole study."""
    from hydrotui_engine.eos.load import hadron_gas_mismatch, load_eos
    from hydrotui_engine.stages.initial.file_source import FileEvents
    from hydrotui_engine.stages.initial.source import require_normalised

    warnings = initial_state_warnings(study)
    for (initial, step), where in _places(study, lambda p: (p.initial, p.hydro.step)).items():
        if initial.model == "file":
            with _naming(where):
                FileEvents(initial).check_resampling(step)
                require_normalised(initial)
    for physics in dict.fromkeys(variant.tuned_on for variant in study.variants if variant.tuned_on):
        with _naming(f"{study.path}:"):
            check_target(physics)
    mismatches: list[str] = []
    for (eos, temperature), where in _places(study, lambda p: (p.hydro.eos, p.freezeout.temperature)).items():
        with _naming(f"{where} hydro.eos:"):
            mismatches += filter(None, [hadron_gas_mismatch(load_eos(eos), temperature)])
    if mismatches[1:]:
        mismatches[0] += f" Other settings of this study ({len(mismatches) - 1}) have a mismatch too."
    return (*warnings, *mismatches[:1])


def initial_state_warnings(study: Study) -> tuple[str, ...]:
    """Checks all that a study needs when it runs no hydro."""
    from hydrotui_engine.stages.initial.source import check_initial, initial_warnings

    with _naming(f"{study.path}:"):
        check_analysis(study.analysis)
    warnings = []
    for (collision, initial), where in _places(study, lambda p: (p.collision, p.initial)).items():
        with _naming(where):
            check_initial(collision, initial)
            warnings += initial_warnings(collision, initial)
    return tuple(dict.fromkeys(warnings))


def _places(study: Study, part: Callable[[Physics], Part]) -> dict[Part, str]:
    """Each distinct part of the settings, and where it is first used."""
    places: dict[Part, str] = {}
    for variant in study.variants:
        where = f"{study.path}: in the variant {variant.family}," if variant.changes else f"{study.path}:"
        if variant.tuned_on and variant.tuned_on != variant.physics:
            places.setdefault(part(variant.tuned_on), f"{study.path}:")
        places.setdefault(part(variant.physics), where)
    return places


@contextlib.contextmanager
def _naming(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where} {error}") from None
