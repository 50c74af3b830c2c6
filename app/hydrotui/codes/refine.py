"""Change a skill's pack, always in a copy among the user's packs. A shipped or installed pack is never written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli
import tomlkit
from tomlkit.exceptions import TOMLKitError

from hydrotui.codes.compose import Composed, compose
from hydrotui.codes.configs import diff
from hydrotui.codes.pack_schema import PackKeys, variants
from hydrotui.codes.records import SkillRecord, load_record
from hydrotui.codes.validity import applied_pack
from hydrotui.packs import MANIFEST, PACK_FORMAT, copy_pack, pack_folders, parse_pack
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.spelling import declared_path, written_path
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import write_text


@dataclass(frozen=True)
class Refinement:
    """A refinement is a checked change to a pack. Nothing is written before `apply`."""

    record: SkillRecord
    original: Path | None
    folder: Path
    texts: dict[str, str]
    diff: str

    def apply(self) -> Composed:
        """Write the pack and make the skill anew. It then needs validating."""
        if self.original and self.original != self.folder:
            copy_pack(self.original, self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.texts.items():
            write_text(self.folder / name, text)
        return compose(self.record.checkout, name=self.record.name, pack=self.folder.name)


def refine(name: str, changes: Sequence[str], scripts: Mapping[str, str] | None = None) -> Refinement:
    """Return the refinement for changes such as `run.set.steps=10`, to `[code]` or to the variant in use."""
    record = load_record(name)
    knowledge = applied_pack(record)
    original = knowledge.pack.folder if knowledge.pack else None
    taken = {folder.name for folder in pack_folders()}
    folder = data_folder() / "packs" / (original.name if original else f"{name}-refined" if name in taken else name)
    if original is None and folder.exists():
        raise InputError(f"{folder} exists already. Choose it with --pack, or remove it.")
    document = tomlkit.parse(_text(original, MANIFEST) or f"format = {PACK_FORMAT}\n\n[code]\n")
    for change in changes:
        _set(document, ["variants", knowledge.variant] if knowledge.variant else ["code"], change)
    for script in scripts or {}:
        if Path(script).name != script or not script.endswith(".py") or script.startswith("."):
            raise InputError(f"{script!r} cannot name a script of a pack. Give a name such as extract.py.")
    texts = {**(scripts or {}), MANIFEST: tomlkit.dumps(document)}
    variants(parse_pack(texts[MANIFEST], folder))
    changed = "\n".join(filter(None, (diff(_text(original, file), text, file) for file, text in texts.items())))
    return Refinement(record, original, folder, texts, changed)


def _text(folder: Path | None, name: str) -> str:
    if not folder or not (folder / name).is_file():
        return ""
    return decode((folder / name).read_bytes(), folder / name).replace("\r\n", "\n")


def _set(document: tomlkit.TOMLDocument, top: list[str], change: str) -> None:
    key, equals, text = (part.strip() for part in change.partition("="))
    try:
        nested: Any = tomli.loads(f"{key} = 0") if equals else {}
    except tomli.TOMLDecodeError:
        nested = {}
    path = list(top)
    while isinstance(nested, dict) and len(nested) == 1:
        ((part, nested),) = nested.items()
        path.append(part)
    if path == top:
        raise InputError(f"{change!r} is not KEY=VALUE, as in run.set.steps=10.")
    group = list(declared_path(path, PackKeys)[len(top) : len(top) + 2])
    if group in (["run", "set"], ["run", "files"]) and path[len(top) + 2 :]:  # their keys hold dots
        path = [*top, *group, ".".join(path[len(top) + 2 :])]
    try:
        value: Any = tomlkit.value(text)
    except TOMLKitError:
        value = text
    if group in (["run", "values"], ["run", "environment"]) and not isinstance(value, str | dict):
        value = text
    table: Any = document
    path = list(written_path(path, PackKeys, document))
    for part in path[:-1]:
        if part not in table:
            table[part] = tomlkit.inline_table() if isinstance(table, tomlkit.items.InlineTable) else {}
        table = table[part]
        if not isinstance(table, dict):
            raise InputError(f"Cannot set {key}: {part} is a value, not a table.")
    if text:
        table[path[-1]] = value
    elif table.pop(path[-1], None) is None:
        raise InputError(f"Cannot remove {key}: [{'.'.join(top)}] does not have it.")
