"""Check whether a skill's validation still holds, and record the user's confirmation of it."""

import os
from dataclasses import dataclass
from pathlib import Path

from hydrotui.codes.pack_schema import AppliedPack, Code, named_pack, recognise
from hydrotui.codes.pages import verdict, write_manifest
from hydrotui.codes.records import SkillRecord, load_record
from hydrotui.codes.scan import fingerprint
from hydrotui.codes.scratch import find_program
from hydrotui.programs import MARK
from hydrotui_engine.errors import BlockedError, HydrotuiError
from hydrotui_engine.machine.files import sha256_of


@dataclass(frozen=True)
class Validity:
    record: SkillRecord
    void: str  # why the record no longer describes the code; empty if it does

    @property
    def tier(self) -> int:
        return 0 if self.void or not self.record.validation else self.record.validation.deepest_tier

    @property
    def verified(self) -> bool:
        return not self.void and self.record.validation is not None and self.record.validation.passed

    @property
    def confirmed(self) -> bool:
        return self.verified and self.record.confirmed

    def __str__(self) -> str:
        return verdict(self.record, self.void)


def applied_pack(record: SkillRecord) -> AppliedPack:
    """Return the skill's pack as it is now."""
    if not record.pack_chosen:
        return recognise(record.checkout)[0]
    return named_pack(record.pack, record.checkout) if record.pack else AppliedPack(Code())


def check_validity(name: str) -> Validity:
    """Check the checkout, the pack and the program as they are now, and make SKILL.md say the same."""
    record = load_record(name)
    found = Validity(record, _void(record))
    if os.access(record.skill_folder, os.W_OK):
        write_manifest(record, found.void)
    return found


def production_record(name: str) -> SkillRecord:
    """Return the record of a skill that is verified, confirmed and still true, or raise BlockedError."""
    found = check_validity(name)
    if not found.confirmed:
        step = "confirm" if found.verified else "validate"
        raise BlockedError(f"{name} is not ready for production. {found} Next: hydrotui skill {step} {name}")
    return found.record


def confirm(name: str) -> Validity:
    """Record that the user accepts the run flow and the observable of the last validation."""
    if MARK in os.environ:
        raise BlockedError("Only the user confirms a skill, and this is a program that hydrotui started.")
    found = check_validity(name)
    if not found.verified:
        raise BlockedError(f"There is nothing to confirm. {found} Next: hydrotui skill validate {name}")
    return store(found.record.model_copy(update={"confirmed": True}))


def store(record: SkillRecord) -> Validity:
    """Save a record that has just been checked, and make SKILL.md say the same."""
    record.save()
    write_manifest(record)
    return Validity(record, "")


def file_digest(path: Path | None) -> str:
    return sha256_of(path) if path and path.is_file() else ""


def same_config(record: SkillRecord) -> bool:
    return file_digest(record.checkout / record.launch.config) == record.config_digest


def _void(record: SkillRecord) -> str:
    if not record.checkout.is_dir():
        return f"{record.checkout} is no longer there"
    try:
        if fingerprint(record.checkout).digest != record.fingerprint:
            return "the source has changed"
        if not same_config(record):
            return "the config has changed"
        knowledge = applied_pack(record)
        if (knowledge.digest(), knowledge.variant) != (record.pack_digest, record.variant):
            return "the pack has changed"
        done = record.validation
        if done and done.program_digest and file_digest(find_program(record)) != done.program_digest:
            return "the program has been rebuilt or removed"
    except (HydrotuiError, OSError) as error:
        return str(error).rstrip(".")
    return ""
