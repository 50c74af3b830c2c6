"""The library finds a nucleus by name or path, and keeps the sets of configurations that the user has imported."""

import difflib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py

from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.formats.hdf5 import reading
from hydrotui_engine.formats.nuclei import check_counts, coordinate_columns, read_configurations
from hydrotui_engine.machine.files import atomic_write
from hydrotui_engine.stages.initial.geometry import beta2, rms_radius
from hydrotui_engine.stages.initial.nuclei import Configurations, Nucleus
from hydrotui_engine.stages.initial.settings import names_a_file
from hydrotui_engine.stages.initial.species import SPECIES

# A set is NAME.h5 in TRENTo's layout, with this version and its provenance as attributes of the file.
_FORMAT = 1
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+-]{0,63}")


def library_folder() -> Path:
    """Return where imported sets are kept: under `HYDROTUI_DATA`, or the user's data folder."""
    return data_folder() / "nuclei"


def find_nucleus(name: str, mass_number: int | None = None) -> Nucleus:
    """Return a built-in species, an imported set, or the configurations at a path."""
    if name in SPECIES:
        return SPECIES[name].make()
    if names_a_file(name):
        return _from_file(Path(name), mass_number)
    imported = imported_names()
    if name in imported:
        return _load(name)
    known = {other.lower(): other for other in (*SPECIES, *imported)}
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    raise InputError(
        f"{name!r} is not a known nucleus. {f'Did you mean {known[close[0]]!r}? ' if close else ''}"
        f"Choose from {', '.join(known.values())}; give a path, such as ./{name}; "
        "or add a set with `hydrotui nuclei import`."
    )


def import_set(
    path: Path,
    name: str | None = None,
    *,
    mass_number: int | None = None,
    source: str = "",
    citation: str = "",
    overwrite: bool = False,
) -> dict[str, Any]:
    """Keep a file's configurations under a name (by default the file's); return their `list_nuclei` entry."""
    if name is None:
        stem = re.sub(r"(\.[A-Za-z][A-Za-z0-9]{0,3})+$", "", path.name)
        name = re.sub(r"[^A-Za-z0-9_+-]", "_", stem).strip("_+-")[:64]
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a set. Use up to 64 letters, digits, '-', '+' and '_'.")
    if name.lower() in map(str.lower, SPECIES):
        raise InputError(f"{name!r} is a built-in species. Choose another name.")
    found = _from_file(path, mass_number)
    if mass_number not in (None, found.mass_number):
        raise InputError(f"{path} has {found.mass_number} nucleons to a configuration, not {mass_number}.")
    found = replace(found, source=_storable(source or str(path.resolve())), citation=_storable(citation))
    for other in imported_names():
        if other != name and other.lower() == name.lower():
            raise InputError(f"{name!r} differs only in case from the set {other!r}. Choose another name.")
        if other == name and not overwrite and _load(name).provenance() != found.provenance():
            raise InputError(
                f"A set named {name!r} exists, and studies may rely on it. "
                "Choose another name, or replace it with --overwrite."
            )
    _store(name, found)
    return _entry(name, found)


def list_nuclei() -> list[dict[str, Any]]:
    """Return every name that a study can use. An imported set that cannot be read is listed with its `error`."""
    entries: list[dict[str, Any]] = [
        {"name": name, "kind": "model", "mass_number": s.make().mass_number, "description": s.description}
        for name, s in SPECIES.items()
    ]
    for name in imported_names():
        try:
            entries.append(_entry(name, _load(name)))
        except InputError as error:
            entries.append({"name": name, "kind": "imported", "error": str(error)})
    return entries


def _storable(text: str) -> str:
    """Return the text with escapes for what is not UTF-8, which is all that HDF5 holds."""
    return text.encode(errors="backslashreplace").decode()


def _entry(name: str, found: Configurations) -> dict[str, Any]:
    deformation = beta2(found.positions)
    defined = deformation.mean() > 0
    return {
        "name": name,
        "kind": "imported",
        "mass_number": found.mass_number,
        "configurations": len(found.positions),
        "rms_radius": rms_radius(found.positions),
        "beta2": float(deformation.mean()) if defined else None,
        "beta2_relative_width": float(deformation.std() / deformation.mean()) if defined else None,
        **found.provenance(),
    }


def _from_file(path: Path, mass_number: int | None) -> Configurations:
    file = read_configurations(path, mass_number)
    return Configurations(file.positions, str(path), "", file.sha256, file.dropped_floats, file.caveat, file.labelled)


def imported_names() -> list[str]:
    return sorted(path.stem for path in library_folder().glob("*.h5") if _NAME.fullmatch(path.stem))


def _load(name: str) -> Configurations:
    path = library_folder() / f"{name}.h5"
    with reading(path) as file:
        stored = file.attrs
        if "format" not in stored:
            raise InputError(f"{path} was not imported. Move it away, then use `hydrotui nuclei import`.")
        if stored["format"] > _FORMAT:
            raise InputError(f"{path} was written by a newer hydrotui. Upgrade to read it.")
        check_counts(path, file["configs"].size // 3, file["configs"].shape[1])
        positions = file["configs"][...]
        if not coordinate_columns(positions.ravel()).all():
            raise InputError(
                f"The set {name!r} has its file's isospins among its coordinates, as an earlier hydrotui misread it. "
                f"Import {stored['source']} again, with --name {name} --overwrite."
            )
        texts = {key: stored[key] for key in ("source", "citation", "sha256", "caveat")}
        dropped, labelled = int(stored["dropped_floats"]), bool(stored.get("labelled"))
        return Configurations(positions, dropped_floats=dropped, labelled=labelled, **texts)


def _store(name: str, found: Configurations) -> None:
    folder = library_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_write(folder / f"{name}.h5") as partial, h5py.File(partial, "w", locking=False) as file:
            file.create_dataset("configs", data=found.positions, fletcher32=True)
            file.attrs.update(format=_FORMAT, **found.provenance())
    except OSError as error:
        raise BlockedError(
            f"Cannot write to {folder} ({error}). Set HYDROTUI_DATA to a folder that you can write to."
        ) from None
