"""Hand a launch's shards to Slurm as a job array.

A launch's jobs share a name that no others have, so `squeue` and `scancel` find them and `sacct` is not needed.
"""

import contextlib
import math
import secrets
import shlex
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from hydrotui_engine.config.user_settings import read_section
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.files import write_text
from hydrotui_engine.machine.workers import submission_environment
from hydrotui_engine.studies.definition.settings import Slurm
from hydrotui_engine.studies.storage.layout import LaunchFiles
from hydrotui_engine.studies.storage.plan import read_plan

PROGRAMS = ("sbatch", "srun", "squeue", "scancel")  # submitit looks for srun
QUEUE_SECONDS = 10.0  # an answer of squeue is used for so long: the controller serves the whole site
_ANSWER_SECONDS = 30
_answers: dict[str, tuple[float, Counter[str] | None]] = {}


def slurm_settings(of_study: Slurm) -> Slurm:
    """Return the study's keys, laid over the `[slurm]` table of the user's settings."""
    given = of_study.model_dump(exclude_unset=True, exclude_none=True)
    settings = read_section("slurm", Slurm).model_copy(update=given)
    return _with_a_gpu(settings, "gpu_type") if of_study.gpu_type and "gpus" not in given else settings


def _with_a_gpu(settings: Slurm, needed_by: str) -> Slurm:
    if not settings.gpus and "gpus" in settings.model_fields_set:
        raise InputError(
            f"{needed_by} needs a GPU, but Slurm's gpus is 0. Set launcher.slurm.gpus = 1, or use the CPU."
        )
    return settings.model_copy(update={"gpus": settings.gpus or 1})


def require_slurm() -> None:
    for program in PROGRAMS:
        if not shutil.which(program):
            raise BlockedError(f"Slurm's {program} is not on the PATH. Run on a login node, or leave out --on slurm.")


def new_job_name() -> str:
    return f"hydrotui-{secrets.token_hex(5)}"


def submit(
    launch: LaunchFiles, name: str, settings: Slurm, launcher: Sequence[str], shards: int, prepare_first: bool
) -> None:
    """Submit the jobs. With `prepare_first`, the array waits in the queue for one job that tunes and validates."""
    from submitit.core.utils import FailedJobError, FailedSubmissionError

    if (backend := read_plan(launch).backend) not in ("auto", "cpu"):
        settings = _with_a_gpu(settings, f'hydro.backend = "{backend}"')

    def command(shard: str) -> str:
        return f"exec {shlex.join(launcher)} < <(printf '%s\\0%s\\0' {shlex.quote(str(launch.folder))} {shard})"

    try:
        after = []
        if prepare_first:
            first = _sbatch(launch.folder / "prepare.sh", name, settings, command("0"), None, [])
            after = [f"--dependency=afterok:{first}", "--kill-on-invalid-dep=yes"]
        _sbatch(launch.folder / "shards.sh", name, settings, command("$((SLURM_ARRAY_TASK_ID + 1))"), shards, after)
    except (FailedJobError, FailedSubmissionError) as error:
        cancel_jobs(name)
        said = "; ".join(line.removeprefix("sbatch: ").removeprefix("error: ") for line in str(error).splitlines())
        raise BlockedError(
            f"Slurm refused the jobs: {said}. Check [launcher.slurm] in the study, and [slurm] in your settings."
        ) from None


def queued_jobs(name: str) -> Counter[str] | None:
    """Count the live jobs by state and reason, as "pending (Resources)". Return None if Slurm does not answer."""
    asked, jobs = _answers.get(name, (-math.inf, None))
    if time.monotonic() - asked < QUEUE_SECONDS or jobs == Counter():
        return jobs
    lines = _ask(["squeue", "--all", "--array", "--noheader", f"--name={name}", "--format=%T|%r"])
    jobs = None if lines is None else Counter()
    for state, _, reason in (line.partition("|") for line in lines or ()):
        if jobs is not None and reason != "DependencyNeverSatisfied":
            jobs[state.lower() + (f" ({reason})" if state == "PENDING" and reason != "None" else "")] += 1
    _answers[name] = time.monotonic(), jobs
    return jobs


def cancel_jobs(name: str) -> None:
    """Cancel the jobs. If Slurm does not answer they still end, as each reads the launch's request to cancel."""
    _ask(["scancel", f"--name={name}"])


def _ask(command: list[str]) -> list[str] | None:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        answer = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=True,
            timeout=_ANSWER_SECONDS,
            env=submission_environment(),
        )
        return answer.stdout.splitlines()
    return None


def _sbatch(script: Path, name: str, settings: Slurm, command: str, array: int | None, options: list[str]) -> str:
    """Submit one job, and return its id.

    submitit expands %j in its folder and sbatch reads directives line by line, so no path of the user's goes
    through either: submitit works in a temporary folder, and the log's name is an argument of sbatch.
    """
    from submitit import SlurmExecutor

    environment = [f"{variable}={value}" for variable, value in submission_environment().items()]
    log = _log_pattern(script.parent, "slurm-%A_%a.log" if array else "slurm-%j.log")
    gpu_type = f"{settings.gpu_type}:" if settings.gpu_type else ""
    reservation = {"reservation": settings.reservation} if settings.reservation else {}

    class Executor(SlurmExecutor):
        def _make_submission_command(self, submission_file_path: Path) -> list[str]:
            write_text(script, submission_file_path.read_text())
            return ["env", "-i", *environment, "sbatch", f"--output={log}", *options, str(script)]

    with tempfile.TemporaryDirectory() as folder:
        executor = Executor(folder)
        executor.update_parameters(
            job_name=name,
            partition=settings.partition,
            account=settings.account,
            qos=settings.qos,
            constraint=settings.constraint,
            gres=f"gpu:{gpu_type}{settings.gpus}" if settings.gpus else None,
            cpus_per_task=settings.cores,
            mem=f"{math.ceil(1024 * settings.memory)}M" if settings.memory else None,
            time=settings.time_limit,
            setup=["set -e", *settings.setup],
            array_parallelism=array or 1,
            additional_parameters={"output": "/dev/null"} | reservation,
            stderr_to_stdout=True,
            use_srun=False,
            wckey=None,
        )
        executor.parameters["map_count"] = array
        return executor._submit_command(command).job_id


def _log_pattern(folder: Path, name: str) -> str:
    """Return the pattern for Slurm's log. It cannot spell a backslash; the shards' own logs remain then."""
    return "/dev/null" if "\\" in str(folder) else f"{str(folder).replace('%', '%%')}/{name}"
