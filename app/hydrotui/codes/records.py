"""A skill for an outside code is stored as a record, in a folder of the user's data that only hydrotui writes.

codes/NAME/record.json, profile.json   the record, and the scan that it rests on
codes/NAME/built/                      the copy that a repair built, if any
codes/NAME/validation/                 the last validation: logs, outputs and diagnostic.png
skills/NAME/                           the skill, written from the record
"""

import contextlib
import errno
import fcntl
import shlex
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from hydrotui.codes.scan.profile import Profile
from hydrotui.packs import StrictModel
from hydrotui.sessions.events import Tier
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.files import read_json, write_json

RECORD_FORMAT = 1
TIERS = ("environment", "first output", "observable")


class LaunchCommand(StrictModel):
    """This starts the code. Paths are from the checkout's top; arguments may hold {config}, {root} and {pack}."""

    entry: str = ""  # the main program's source file
    interpreter: str = ""  # "python", a shell, or empty for a program that is built
    program: str = ""  # the script, or the built program's file name
    driver: str = ""  # a script of the pack that is started in its place
    folder: str = "."
    arguments: tuple[str, ...] = ()
    config: str = ""
    prints: bool = False  # the README keeps what it prints, as its output
    origin: str = ""  # "README", "source" or "pack"
    reason: str = ""  # why this command, and what is wrong with the README's
    missing: tuple[str, ...] = ()  # required arguments for which no value is known
    flags: dict[str, str] = Field(default_factory=dict)  # of the options that the driver or program declares, by name
    imports_from: str = ""  # the folder of a library, which is put on the driver's PYTHONPATH


class ValidatedObservable(StrictModel):
    name: str
    value: float
    error: float | None = None
    unit: str = ""
    basis: str  # what it rests on
    generic: bool = False  # no pack gave it a meaning


class SkillValidation(StrictModel):
    time: str
    tiers: tuple[Tier, ...]
    warnings: tuple[str, ...] = ()
    command: str = ""  # as it ran
    program: str = ""  # the script or built program that was copied and run
    program_digest: str = ""
    outputs: tuple[str, ...] = ()
    observable: ValidatedObservable | None = None
    figure: str | None = None
    logs: str = ""  # the folder
    repair: tuple[str, ...] = ()  # the build that is on offer

    @property
    def deepest_tier(self) -> int:
        return max((tier.number for tier in self.tiers if tier.outcome == "passed"), default=0)

    @property
    def passed(self) -> bool:
        return self.deepest_tier == len(TIERS)


class SkillRecord(StrictModel):
    format: int = RECORD_FORMAT
    name: str
    checkout: Path
    fingerprint: str
    commit: str | None = None
    title: str = ""
    notes: tuple[str, ...] = ()  # the pack's
    pack: str = ""
    pack_chosen: bool = False  # by the user, so it stays whether or not it recognises the checkout
    variant: str = ""
    pack_digest: str = ""
    python: str = ""  # the code's interpreter, if not hydrotui's own
    program: str = ""  # a built program that the user named
    launch: LaunchCommand
    config_digest: str = ""  # of the checkout's config, which the fingerprint leaves out
    unread_keys: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by example config
    repaired: bool = False  # runs start from the built copy
    validation: SkillValidation | None = None
    confirmed: bool = False  # by the user, of this validation

    @property
    def folder(self) -> Path:
        return codes_folder() / self.name

    @property
    def skill_folder(self) -> Path:
        return data_folder() / "skills" / self.name

    @property
    def source(self) -> Path:
        """Return the folder that a scratch copy is made of."""
        return self.folder / "built" if self.repaired else self.checkout

    def profile(self) -> Profile:
        profile = read_json(self.folder / "profile.json", Profile)
        if profile is None:
            again = shlex.quote(str(self.checkout))
            raise InputError(f"The scan of {self.name} is gone. Run: hydrotui skill create {again}")
        return profile

    def save(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            remedy = "Set HYDROTUI_DATA to a folder that you can write to."
            raise BlockedError(f"Cannot write to {codes_folder()} ({error.strerror}). {remedy}") from None
        write_json(self.folder / "record.json", self)


def codes_folder() -> Path:
    return data_folder().absolute() / "codes"


def record_names() -> list[str]:
    return sorted(path.parent.name for path in codes_folder().glob("*/record.json"))


@contextlib.contextmanager
def skill_lock(name: str) -> Iterator[None]:
    """Keep others from validating, replacing or removing a skill within the block."""
    with (codes_folder() / name / "lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some cluster file systems have no locks
            if error.errno == errno.EWOULDBLOCK:
                raise BlockedError(f"{name} is being validated already. Wait for that to end.") from None
        yield


def load_record(name: str) -> SkillRecord:
    """Return the record as stored. `validity.production_record` also checks that it is fit for production."""
    if name not in (names := record_names()):
        known = f"There are: {', '.join(names)}." if names else "Make one with: hydrotui skill create PATH"
        raise InputError(f"There is no skill {name!r} for an outside code. {known}")
    path = codes_folder() / name / "record.json"
    record = read_json(path, SkillRecord)
    if record is None:
        raise InputError(f"{path} has just been removed. Create the skill again.")
    return record
