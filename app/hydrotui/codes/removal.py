"""Remove a skill of the user's data folder. Nothing is deleted: its folders move to `removed/` there."""

import contextlib
import shutil
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hydrotui.codes.records import SkillRecord, codes_folder, load_record, record_names, skill_lock
from hydrotui.skills.library import MANIFEST
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import InputError


@dataclass(frozen=True)
class Removal:
    """A removal lists the folders that go. Nothing is moved before `apply`."""

    name: str
    folders: tuple[Path, ...]

    def apply(self) -> Path:
        """Move the folders, and return where they are kept, laid out as in the data folder."""
        removed = data_folder().absolute() / "removed"
        with skill_lock(self.name) if self.name in record_names() else contextlib.nullcontext():
            removed.mkdir(exist_ok=True)
            kept = Path(tempfile.mkdtemp(prefix=f"{self.name}-{datetime.now(UTC):%Y%m%d}-", dir=removed))
            for folder in self.folders:
                (kept / folder.parent.name).mkdir()
                shutil.move(folder, kept / folder.parent.name / folder.name)
        return kept


def own_skills() -> list[str]:
    return sorted({*record_names(), *(path.parent.name for path in data_folder().glob(f"skills/*/{MANIFEST}"))})


def plan_removal(name: str) -> Removal:
    """Return the removal of a skill, its record, and the pack that was refined or chosen for it alone."""
    if name not in (names := own_skills()):
        raise InputError(f"Your data folder has no skill {name!r}. It has: {', '.join(names) or 'none'}.")
    records: dict[str, SkillRecord] = {}
    for each in record_names():
        with contextlib.suppress(InputError):  # a damaged record can be removed too
            records[each] = load_record(each)
    data, record = data_folder().absolute(), records.pop(name, None)
    folders = [data / "skills" / name, codes_folder() / name]
    if record and record.pack and record.pack_chosen and all(other.pack != record.pack for other in records.values()):
        folders.append(data / "packs" / record.pack)
    return Removal(name, tuple(filter(Path.is_dir, folders)))
