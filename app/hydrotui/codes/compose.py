"""Make a skill from a checkout. Nothing of the checkout is run here."""

import contextlib
import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from hydrotui.codes.launch import derive_launch
from hydrotui.codes.pack_schema import CHECKOUT_PACK, AppliedPack, Code, named_pack, recognise, variants
from hydrotui.codes.pages import write_manifest, write_skill
from hydrotui.codes.records import SkillRecord, load_record, record_names, skill_lock
from hydrotui.codes.scan import fingerprint, scan
from hydrotui.codes.validity import Validity, check_validity, file_digest, same_config
from hydrotui.packs import MANIFEST, copy_pack, pack_digest, read_pack
from hydrotui.sessions.workspace import typed_path
from hydrotui.skills.library import MANIFEST as SKILL_MANIFEST
from hydrotui.skills.library import skill_places
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import write_json

NO_PACK = "none"

_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")


@dataclass(frozen=True)
class Composed:
    standing: Validity
    reused: bool
    warnings: tuple[str, ...]


def compose(
    path: Path,
    *,
    name: str = "",
    pack: str = "",
    python: str = "",
    program: str = "",
    trust_pack: bool = False,
    replace: bool = False,
) -> Composed:
    """Make the skill, or keep the one that still matches. What is not given stays as it was.

    `trust_pack` is the user's consent to the checkout's own pack, as it is now: it is copied to the user's packs.
    With `replace` the skill of that name is made anew, also from another checkout, and keeps only its choice of pack.
    """
    checkout = Path(os.path.realpath(typed_path(str(path))))
    if not checkout.is_dir():
        raise InputError(f"{path} is not a folder. Give the top folder of the code.")
    name = skill_name(checkout, name, replace=replace)
    if replace and name in record_names():
        with skill_lock(name):
            with contextlib.suppress(InputError):  # a damaged record has no choice to keep
                replaced = load_record(name)
                pack = pack or ((replaced.pack or NO_PACK) if replaced.pack_chosen else "")
            return _compose(checkout, name, None, pack, python, program, trust_pack)
    old = load_record(name) if name in record_names() else None
    return _compose(checkout, name, old, pack, python, program, trust_pack)


def _compose(
    checkout: Path, name: str, old: SkillRecord | None, pack: str, python: str, program: str, trust_pack: bool
) -> Composed:
    python = _executable(python, "--python") or (old.python if old else "")
    program = _executable(program, "--program") or (old.program if old else "")
    if trust_pack:
        pack = _adopt(checkout, name)
    elif not pack and old and old.pack_chosen:
        pack = old.pack or NO_PACK
    warnings: list[str] = []
    if pack:
        knowledge = AppliedPack(Code()) if pack == NO_PACK else named_pack(pack, checkout)
    else:
        knowledge, warnings = recognise(checkout)
        if (checkout / CHECKOUT_PACK / MANIFEST).exists():
            warnings.append(f"The checkout's own pack, {CHECKOUT_PACK}, is not used. Read it, then give --trust-pack.")

    version = fingerprint(checkout)
    same_source = old is not None and old.fingerprint == version.digest
    chosen = (knowledge.digest(), knowledge.variant, python, program)
    pages = data_folder() / "skills" / name / "references"
    same_choice = old is not None and chosen == (old.pack_digest, old.variant, old.python, old.program)
    if old and same_source and same_choice and same_config(old) and pages.is_dir():
        if pack and not old.pack_chosen:
            old.model_copy(update={"pack_chosen": True}).save()
        return Composed(check_validity(name), True, tuple(warnings))

    profile, code = scan(checkout), knowledge.code
    unread = {each.path: tuple(key.name for key in each.keys if not key.read) for each in profile.config_files}
    launch = derive_launch(profile, knowledge)
    record = SkillRecord(
        name=name,
        checkout=checkout,
        fingerprint=profile.fingerprint.digest,
        commit=profile.fingerprint.commit,
        title=code.title or profile.name,
        notes=code.notes,
        pack=knowledge.pack.folder.name if knowledge.pack else "",
        pack_chosen=bool(pack),
        variant=knowledge.variant,
        pack_digest=knowledge.digest(),
        python=python,
        program=program,
        launch=launch,
        config_digest=file_digest(checkout / launch.config),
        unread_keys={path: unread[path] for path in sorted(unread, key=launch.config.__ne__) if unread[path]},
        repaired=bool(old and old.repaired and same_source),
    )
    if record.skill_folder.is_dir():
        write_manifest(record, "it is being made anew")
    record.save()
    if not record.repaired:
        shutil.rmtree(record.folder / "built", ignore_errors=True)
    write_json(record.folder / "profile.json", profile)
    write_skill(record, profile, code)
    return Composed(Validity(record, ""), False, tuple(warnings))


def recompose(name: str) -> SkillRecord:
    """Return the record, made anew if its checkout or pack has changed."""
    return compose(load_record(name).checkout, name=name).standing.record


def skill_name(checkout: Path, asked: str, *, replace: bool = False) -> str:
    """Return the skill's name. A checkout keeps the one that it has, and only `replace` takes another code's."""
    owners = {}
    for name in record_names():
        try:
            owners[name] = load_record(name).checkout
        except InputError:
            if name == asked and not replace:
                raise
    places = [place for origin, place in skill_places(checkout) if origin != "workspace"]
    taken = {path.parent.name for place in places for path in place.glob(f"*/{SKILL_MANIFEST}")} | set(record_names())
    if asked:
        if not _NAME.fullmatch(asked):
            raise InputError(f"{asked!r} cannot name a skill: use at most 64 of a-z, 0-9 and single inner hyphens.")
        if asked in taken and owners.get(asked) != checkout and not (replace and asked in record_names()):
            remedy = ", or replace it" if asked in owners else ""
            raise InputError(f"There is another skill named {asked}. Choose another name{remedy}.")
        return asked
    if own := [name for name, path in owners.items() if path == checkout]:
        return own[0]
    stem = "-".join(re.findall("[a-z0-9]+", checkout.name.lower()))[:56].strip("-") or "code"
    return f"{stem}-{hashlib.sha256(bytes(checkout)).hexdigest()[:6]}" if stem in taken else stem


def _executable(given: str, option: str) -> str:
    """Return a program's absolute path, with links kept: a virtual environment's Python is one."""
    if not given:
        return ""
    if found := shutil.which(typed_path(given) if given.startswith("~") else given):
        return str(Path(found).absolute())
    raise InputError(f"{option}: {given} is not a program that can be run.")


def _adopt(checkout: Path, name: str) -> str:
    source, copy = checkout / CHECKOUT_PACK, data_folder() / "packs" / f"{name}-own"
    if not (source / MANIFEST).is_file():
        raise InputError(f"The checkout has no pack of its own: there is no {source / MANIFEST}.")
    variants(read_pack(source))
    if copy.exists() and pack_digest(copy) != pack_digest(source):
        raise InputError(f"{copy} differs from the checkout's pack. Remove it first, if you want to lose it.")
    copy_pack(source, copy)
    return copy.name
