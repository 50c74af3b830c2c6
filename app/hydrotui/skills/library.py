"""Find and read skills. The format is that of https://agentskills.io/specification."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml

from hydrotui.packs import pack_folders
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.yaml_text import LimitError, TextLoader

Origin = Literal["user", "shipped", "pack", "workspace"]

MANIFEST = "SKILL.md"
_MAX_FILE_BYTES = 200_000  # bytes
_MAX_DESCRIPTION = 4096  # characters that go into every prompt; the format allows 1024
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
# A key at the margin, and an unquoted value with the indented lines that continue it.
_PLAIN_VALUE = re.compile(r"""^([\w-]+):[ \t]+([^\s"'|>&#].*(?:\n[ \t]+.*)*)""", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str  # on one line
    instructions: str
    folder: Path
    origin: Origin

    def files(self) -> list[str]:
        """Return the names of its files, but for SKILL.md."""
        names = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        shown = (name for name in names if not any(part.startswith((".", "__")) for part in name.parts))
        return sorted(name.as_posix() for name in shown if name != Path(MANIFEST))

    def read(self, name: str) -> str:
        if name not in self.files():
            raise InputError(f"{self.name} has no file {name!r}. It has: {', '.join(self.files()) or 'no other'}.")
        return _read(self.folder, name)


@dataclass(frozen=True)
class Library:
    skills: dict[str, Skill]
    faults: list[str]  # why each of the others was passed over


def skill_places(workspace: Path) -> list[tuple[Origin, Path]]:
    """Return where skills lie. The first to have a name keeps it; the workspace, where a model writes, is last."""
    places: list[tuple[Origin, Path]] = [("user", data_folder() / "skills")]
    places.append(("shipped", Path(__file__).with_name("shipped")))
    places += [("pack", folder / "skills") for folder in pack_folders()]
    return [*places, ("workspace", workspace / "skills"), ("workspace", workspace / ".agents/skills")]


def find_skills(workspace: Path) -> Library:
    skills: dict[str, Skill] = {}
    faults = []
    for origin, place in skill_places(workspace):
        for manifest in sorted(place.glob(f"[!.]*/{MANIFEST}")):
            try:
                if origin == "workspace" and not manifest.parent.resolve().is_relative_to(workspace.resolve()):
                    raise InputError("it is a link that leaves the workspace.")
                skill = read_skill(manifest.parent, origin)
                if skills.setdefault(skill.name, skill) is not skill and origin == "workspace":
                    raise InputError("another skill has its name. Rename this one.")
            except InputError as error:
                faults.append(f"{manifest} is passed over: {error}")
    return Library(skills, faults)


def read_skill(folder: Path, origin: Origin) -> Skill:
    """Read a skill as leniently as the format's guide for clients advises. It goes by its folder's name."""
    parts = _FRONT_MATTER.fullmatch(_read(folder, MANIFEST))
    try:
        head = _front_matter(parts[1]) if parts else None
    except LimitError as error:
        raise InputError(f"its front matter is refused: {error}.") from None
    except yaml.YAMLError:
        raise InputError("its front matter is not valid YAML. Check its quotes and indentation.") from None
    if parts is None or not isinstance(head, dict):
        raise InputError("it must begin with a name and a description, as YAML between two lines of ---.")
    description = ({str(key).lower(): value for key, value in head.items()} | head).get("description")
    if not isinstance(description, str) or not description.strip():
        raise InputError("it needs a description.")
    if not folder.name.isprintable():
        raise InputError("its folder's name holds a control character. Rename it.")
    return Skill(folder.name, " ".join(description.split())[:_MAX_DESCRIPTION], parts[2].strip(), folder, origin)


def _front_matter(text: str) -> object:
    """Parse YAML with every value as text. Other clients take an unquoted value with a colon, which YAML does not."""
    try:
        return yaml.load(text, TextLoader)
    except yaml.MarkedYAMLError:
        quoted = _PLAIN_VALUE.sub(lambda found: "{}: '{}'".format(found[1], found[2].replace("'", "''")), text)
        return yaml.load(quoted, TextLoader)


def _read(folder: Path, name: str) -> str:
    path = folder / name
    try:
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{name} is a link that leaves the skill's folder.")
        if not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES:
            raise InputError(f"{name} is not a file of at most {_MAX_FILE_BYTES // 1000} kB.")
        return decode(path.read_bytes(), name).replace("\r\n", "\n")
    except OSError as error:
        raise InputError(f"cannot read {name} ({error.strerror}).") from None
