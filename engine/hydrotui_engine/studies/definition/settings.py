"""These tables hold the keys of a study file that are not physics."""

import re
from typing import Literal, Self

from pydantic import field_validator, model_validator

from hydrotui_engine.accumulators import OPTIONAL_SUMS, known_sums
from hydrotui_engine.config.section import Section, key
from hydrotui_engine.machine.workers import MAX_WORKERS
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.stages.initial.settings import names_a_file
from hydrotui_engine.studies.definition.calibration import CalibrationSettings

STUDY_FORMAT = 2
MAX_EVENTS = 10**7
MAX_VARIANTS = 10_000  # of one scan
MAX_VARIANTS_IN_STUDY = 100_000  # variants, with each centrality class counted
MAX_EVENTS_IN_STUDY = 10**9
MAX_NAME_LENGTH = 1000  # characters, of a study, a variant or a scan
MAX_SHARDS = 1000  # the largest array that Slurm takes by default


class Slurm(Section):
    """This table sets the jobs of `run --on slurm`. What is unset comes from the user's `[slurm]`, or from the site."""

    jobs: int = key(10, "jobs in the array, each with an equal part of the missing events", ge=1, le=MAX_SHARDS)
    partition: str | None = key(None, "Slurm's partition")
    account: str | None = key(None, "the account to charge")
    qos: str | None = key(None, "the quality of service")
    constraint: str | None = key(None, "the features that a node must have")
    reservation: str | None = key(None, "the reservation to run in")
    gpus: int = key(0, "GPUs for each job; if not given, 1 where hydro.backend or gpu_type needs one", ge=0, le=64)
    gpu_type: str | None = key(None, "the type of those GPUs, as the site names it, such as a100")
    cores: int | None = key(None, "cores for each job", ge=1, le=MAX_WORKERS)
    memory: float | None = key(None, "memory for each job", unit="GiB", gt=0, le=10**5)
    time_limit: int | None = key(None, "time limit of each job", unit="min", ge=1, le=10**6)
    setup: tuple[str, ...] = key((), "lines of bash that each job runs first, such as module load cuda", strict=False)

    @field_validator("partition", "account", "qos", "constraint", "reservation", "gpu_type")
    @classmethod
    def _is_one_word(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[\w.,:+@&|*/()\[\]-]+", name):
            raise ValueError("not a name that Slurm takes. Use one without spaces, quotes or $")
        return name


class Launcher(Section):
    """This table says where the events run. It has no bearing on the results."""

    workers: int | None = key(
        None, "worker processes; by default one per GPU, or else one per allowed core", ge=1, le=MAX_WORKERS
    )
    slurm: Slurm = key(Slurm(), "the jobs of run --on slurm")


class Output(Section):
    """This table says what is kept of each event beside its moments. A change applies to the events run after it."""

    surfaces: bool = key(False, "keep the freeze-out surface (tens of MB for a (3+1)D event)")
    particles: bool = key(False, "keep the sampled hadrons")
    sums: tuple[str, ...] = key(
        (), f"further sums to keep, beside those that [analysis] needs: {', '.join(OPTIONAL_SUMS)}", strict=False
    )

    _sums_are_known = field_validator("sums")(known_sums)


class StudySettings(Section):
    """These settings are shared by all variants."""

    format: Literal[1, 2] = key(1, "version of the study file's format; in 2, the default tune is the calibrated one")
    tune: str | list[str] | None = key(
        None,
        "the values of the physics keys that are left out: a name from `hydrotui tunes`, or a path. Of a list, each "
        "variant gets the one for its energy and dimensions",
        file=names_a_file,
        min_length=1,
    )
    name: str | None = key(
        None, "the study's name in tables and figures; by default the file's", min_length=1, max_length=MAX_NAME_LENGTH
    )
    events: int = key(100, "hydro runs per variant, also when the initial state is one file", ge=1, le=MAX_EVENTS)
    seed: int = key(1, "every random number follows from it and the event's index", ge=0, le=2**63 - 1)
    analysis: Analysis = key(Analysis(), "the cuts")
    calibration: CalibrationSettings | None = key(None, "what hydrotui calibrate fits")
    launcher: Launcher = key(Launcher(), "where the events run")
    output: Output = key(Output(), "what is kept of each event")


class Design(Section):
    """A design says how a `[scans.NAME]` table turns its lists into variants."""

    design: Literal["grid", "hypercube"] = key(
        "grid", "every combination of the listed values, or a Latin hypercube between each [low, high]"
    )
    points: int | None = key(None, "hypercube: the number of variants", ge=2, le=MAX_VARIANTS)
    seed: int = key(1, "hypercube: the seed of the design", ge=0, le=2**63 - 1)

    @model_validator(mode="after")
    def _points_belong_to_a_hypercube(self) -> Self:
        if self.design == "hypercube" and self.points is None:
            raise ValueError('design = "hypercube" needs points, the number of variants')
        if self.design == "grid" and self.model_fields_set & {"points", "seed"}:
            raise ValueError('a grid has no points or seed: remove them, or set design = "hypercube"')
        return self
