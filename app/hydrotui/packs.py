"""A pack is a folder with a pack.toml for one simulation code. Packs are found and read, and never imported."""

import ast
import difflib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.config.spelling import alternatives, models_of, plain_table
from hydrotui_engine.config.toml_text import parse_toml, versioned_table
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import InputError, faults_of

PACK_FORMAT = 1
MANIFEST = "pack.toml"
ENTRY_POINTS = "hydrotui.packs"  # each names a package that is a pack's folder, or holds such folders

Section = TypeVar("Section", bound=BaseModel)


class StrictModel(BaseModel):
    """This model, for a pack's tables, scans and skills' records, is immutable and refuses an undeclared key."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@dataclass(frozen=True)
class Pack:
    folder: Path
    table: dict[str, Any]

    def plain(self, name: str, kind: Any) -> Any:
        """Return a section in the spelling that `kind` declares, and not yet checked."""
        return plain_table(self.table.get(name, {}), kind, self.folder / MANIFEST, name)

    def section(self, name: str, kind: type[Section]) -> Section:
        """Return a section as the model of the module that uses it. A pack may hold sections that are unknown here."""
        try:
            return kind.model_validate(self.plain(name, kind))
        except ValidationError as error:
            faults = [
                line + _choice(kind, fault["loc"]) if fault["type"] == "extra_forbidden" else line
                for line, fault in zip(faults_of(error, name), error.errors(), strict=True)
            ]
            raise InputError(f"{self.folder / MANIFEST}: {'; '.join(faults)}.") from None


def _choice(kind: Any, path: Sequence[str | int]) -> str:
    """Return the keys of the table in which `path` names an unknown one, the likeliest first."""
    for part in path[:-1]:
        if models := models_of(kind):
            kind = models[0].model_fields[str(part)].annotation
        else:  # a table of the user's own names, or a list
            kind = get_args(alternatives(kind)[0])[0 if isinstance(part, int) else 1]
    keys = [key for model in models_of(kind) for key in model.model_fields]
    near = "".join(f"did you mean {each}? " for each in difflib.get_close_matches(str(path[-1]), keys, 1))
    return f" ({near}this table takes {', '.join(keys)})"


def pack_folders() -> list[Path]:
    """Return the packs' folders. The first to have a name keeps it: the user's, built in, installed."""
    found: dict[str, Path] = {}
    for place in (data_folder() / "packs", *(folder for package in _packages() for folder in _locate(package))):
        for manifest in (*place.glob(MANIFEST), *sorted(place.glob(f"*/{MANIFEST}"))):
            found.setdefault(manifest.parent.name, manifest.parent)
    return list(found.values())


def shipped_folder(name: str) -> Path:
    """Return where the built-in pack of this name would be, even if a user's copy hides it."""
    return _locate(f"hydrotui_packs.{name}")[0]


def load_pack(name: str) -> Pack:
    folders = {folder.name: folder for folder in pack_folders()}
    if name not in folders:
        raise InputError(f"There is no pack {name!r}. The packs are: {', '.join(folders)}.")
    return read_pack(folders[name])


def read_pack(folder: Path) -> Pack:
    path = folder / MANIFEST
    try:
        return parse_pack(decode(read_bounded(path), path), folder)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}") from None


def parse_pack(text: str, folder: Path) -> Pack:
    path = folder / MANIFEST
    return Pack(folder, versioned_table(parse_toml(text, path), PACK_FORMAT, path, required=True))


def pack_digest(folder: Path) -> str:
    """Return a digest of the pack's files, and of the modules that its scripts import from a package of packs."""
    digest, own = hashlib.sha256(), {name: folder / name for name in _files(folder)}
    for name, path in (*own.items(), *sorted(_shared([path for path in own.values() if path.suffix == ".py"]).items())):
        content = path.read_bytes()
        digest.update(bytes(name) + f"\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


def copy_pack(folder: Path, copy: Path) -> None:
    """Make a writable copy, which is found as a pack only once it is whole."""
    for name in sorted(_files(folder), key=Path(MANIFEST).__eq__):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes((folder / name).read_bytes())


def _packages() -> list[str]:
    return ["hydrotui_packs", *sorted(each.module for each in entry_points(group=ENTRY_POINTS))]


def _shared(scripts: list[Path]) -> dict[Path, Path]:
    """Return the files that the scripts import from packages of packs, directly or not, by their relative paths."""
    tops = {package.partition(".")[0] for package in _packages()}
    found: dict[Path, Path] = {}
    waiting = [(script, "") for script in scripts]
    while waiting:
        for top, *inner in (module.split(".") for module in _imports(*waiting.pop())):
            names = [Path(*inner, "__init__.py"), *([Path(*inner[:-1], f"{inner[-1]}.py")] if inner else [])]
            for place in _locate(top) if top in tops else ():
                for name in names:
                    if (key := top / name) not in found and (place / name).is_file():
                        found[key] = place / name
                        waiting.append((place / name, ".".join(key.parent.parts)))
    return found


def _imports(script: Path, package: str) -> list[str]:
    """Return each imported name that may be a module. A relative import is followed only from a known `package`."""
    try:
        nodes = list(ast.walk(ast.parse(script.read_bytes())))
    except (SyntaxError, ValueError):
        return []
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, [above, node.module]))
            modules += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return modules


def _files(folder: Path) -> list[Path]:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [name for name in names if not any(part.startswith((".", "__pycache__")) for part in name.parts)]


def _locate(package: str) -> list[Path]:
    """Return a package's folders. Only its top level is looked up, as an inner spec would import its parents."""
    top, *inner = package.split(".")
    spec = find_spec(top)
    return [Path(place, *inner) for place in spec.submodule_search_locations or ()] if spec else []
