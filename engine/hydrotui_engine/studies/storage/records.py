"""A record is an HDF5 file of consecutive events. It has one writer, once, and is never locked."""

import contextlib
import dataclasses
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.formats.hdf5 import open_to_read
from hydrotui_engine.moments import Moments, Sums
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface

RECORD_FORMAT = 2  # 1 has no named sums, and its surfaces no labels

_PACKED = {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True}
_TABLES = ("events", "initial", "diagnostics")
_SUMS = "sums/"  # then the accumulator's name, and a mark of its axes, so that sums with other axes lie apart
_HEAD_BYTES = 2**14  # the attributes are written first, and lie within these


class DamagedRecordError(HydrotuiError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause}). Run the study again to make its events anew.")
        self.path = path


@dataclasses.dataclass(frozen=True)
class Label:
    """A label is what a record must say of itself. One that was copied from another variant or renamed does not."""

    variant: str
    indices: range


def write_record(path: Path, label: Label, events: Sequence[Event], made_by: Mapping[str, str]) -> None:
    """Write the events to a new file. `made_by` is the version, back end, device and precision."""
    with _new_record(path, label) as file:
        rows: list[dict[str, float]] = []
        for row, event in enumerate(events):
            rows.append({"index": event.index, "samples": event.moments.samples if event.moments else -1})
            if event.moments is not None:
                _by_event(file, "moments", len(events), event.moments.sums.shape)[row] = event.moments.sums
                for name, sums in event.moments.named.items():
                    axes = {"species": np.array(sums.species, "S"), "columns": np.array(sums.columns, "S")}
                    where = f"{_SUMS}{name}-{zlib.crc32(repr((sums.species, sums.columns)).encode()):08x}"
                    _by_event(file, where, len(events), sums.values.shape, axes)[row] = sums.values
                    rows[-1][where] = 1
        _write_table(file, "events", rows)
        _write_table(file, "initial", [{key: float(each.initial[key]) for key in each.initial} for each in events])
        _write_table(file, "diagnostics", [dataclasses.asdict(each.diagnostics) for each in events])
        _write_texts(file, "failure", [each.failure or "" for each in events])
        _write_texts(file, "made_by", [json.dumps(made_by)] * len(events))
        for event in events:
            for group, kept in (("surfaces", event.surface), ("particles", event.particles)):
                if kept is not None:
                    _write_fields(file.create_group(f"{group}/{event.index}"), kept)


def join_records(path: Path, label: Label, parts: Sequence[tuple[Path, Label]]) -> None:
    """Write the events of consecutive records as one. Sums are copied as they are, still compressed."""
    columns: dict[str, list[Any]] = {name: [] for name in (*_TABLES, "failure", "made_by")}
    with _new_record(path, label) as file:
        for part, part_label in parts:
            check_record(part, part_label)
            chunks = []
            with _opened(part, part_label) as source:
                rows = {name: _read_column(source, name) for name in columns}
                for row, event in enumerate(rows["events"]):
                    for name in ["moments", *_stored_sums(event)] if event["samples"] >= 0 else ():
                        filters, chunk = source[name].id.read_direct_chunk((row, 0, 0, 0, 0))
                        chunks.append((name, source[name].shape[1:], dict(source[name].attrs), row, chunk, filters))
            for name, shape, axes, row, chunk, filters in chunks:
                place = (len(columns["events"]) + row, 0, 0, 0, 0)
                _by_event(file, name, len(label.indices), shape, axes).id.write_direct_chunk(place, chunk, filters)
            with open_to_read(part) as source:
                for group in {"surfaces", "particles"} & set(source):
                    for index in source[group]:
                        source.copy(source[group][index], file.require_group(group))
            for name in columns:
                columns[name] += rows[name]
        for name, values in columns.items():
            (_write_table if name in _TABLES else _write_texts)(file, name, values)


def read_record(
    path: Path, label: Label, wanted: range, *, surfaces: bool = False, particles: bool = False
) -> Iterator[Event]:
    with _opened(path, label) as file:
        events, initial, diagnostics, failure = (_read_column(file, name) for name in (*_TABLES, "failure"))
        moments = _member(file, "moments")
        named = {
            name: (file[name], *(tuple(file[name].attrs[axis].astype(str).tolist()) for axis in ("species", "columns")))
            for name in events[0]
            if name.startswith(_SUMS)
        }
        known = [field.name for field in dataclasses.fields(Diagnostics)]
        for index in wanted:
            row = label.indices.index(index)
            samples = events[row]["samples"]
            sums = {
                name.removeprefix(_SUMS).rpartition("-")[0]: Sums(named[name][0][row], *named[name][1:])
                for name in _stored_sums(events[row])
            }
            yield Event(
                index=index,
                initial=initial[row],
                diagnostics=Diagnostics(**{name: diagnostics[row].get(name, np.nan) for name in known}),
                moments=Moments(moments[row], samples, sums) if samples >= 0 else None,
                failure=failure[row] or None,
                surface=_read_fields(_member(file, f"surfaces/{index}"), Surface) if surfaces else None,
                particles=_read_fields(_member(file, f"particles/{index}"), Particles) if particles else None,
            )


def read_texts(path: Path, label: Label, name: str, wanted: range) -> dict[int, str]:
    """Return the `failure` or `made_by` of each event, without reading its moments."""
    with _opened(path, label) as file:
        texts = _read_column(file, name)
        return {index: texts[label.indices.index(index)] for index in wanted}


def check_record(path: Path, label: Label) -> None:
    """Read all of a record, so that HDF5 verifies each of its checksums. Raises DamagedRecordError."""
    for _ in read_record(path, label, label.indices, surfaces=True, particles=True):
        pass
    read_texts(path, label, "made_by", label.indices)


@contextlib.contextmanager
def _new_record(path: Path, label: Label) -> Iterator[h5py.File]:
    # Through a Python file, a full disk is a plain OSError.
    with path.open("w+b") as stream, h5py.File(stream, "w", libver=("v110", "v110")) as file:
        file.attrs.update(format=RECORD_FORMAT, variant=label.variant, first=label.indices[0], last=label.indices[-1])
        yield file


@contextlib.contextmanager
def _opened(path: Path, label: Label) -> Iterator[h5py.File]:
    try:
        with open_to_read(path) as file:
            said = file.attrs
            if said["format"] > RECORD_FORMAT:
                raise InputError(f"{path} has the newer format {said['format']}. Upgrade hydrotui.")
            if not _heap_holds(path, label.variant):
                raise DamagedRecordError(path, "it does not have its variant's name")
            if range(said["first"], said["last"] + 1) != label.indices:
                raise DamagedRecordError(path, "it holds other events than its name and place say")
            yield file
    except (FileNotFoundError, PermissionError, InputError):
        raise
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise DamagedRecordError(path, error) from error


def _heap_holds(path: Path, text: str) -> bool:
    """Return whether the file's first global heap begins with the text, as it does with the attribute `variant`.

    That heap is the one part of a record with no checksum, and HDF5 loops for ever on a wrong length in it.
    So it is compared as bytes (HDF5 File Format Specification 3.0, section III.E).
    """
    with path.open("rb") as file:
        heap = file.read(_HEAD_BYTES).partition(b"GCOL")[2]
    return heap[20:].startswith(len(text.encode()).to_bytes(8, "little") + text.encode())


def _member(group: h5py.Group, name: str) -> Any:
    """Return a member, or None if there is none. `Group.get` would also give None for one that is damaged."""
    for part in name.split("/"):
        if part not in group:
            return None
        group = group[part]
    return group


def _stored_sums(event: Mapping[str, float]) -> list[str]:
    """Return the datasets of named sums that a row of `events` says it has."""
    return [name for name, stored in event.items() if name.startswith(_SUMS) and stored == 1]


def _by_event(
    file: h5py.File, name: str, events: int, shape: tuple[int, ...], axes: Mapping[str, Any] = {}
) -> h5py.Dataset:
    if name not in file:
        file.create_dataset(name, (events, *shape), np.float32, chunks=(1, *shape), **_PACKED).attrs.update(axes)
    return file[name]


def _write_table(file: h5py.File, name: str, rows: Sequence[Mapping[str, float]]) -> None:
    names = dict.fromkeys(key for row in rows for key in row)
    columns: list[NDArray[Any]] = [np.array([row.get(key, np.nan) for row in rows]) for key in names]
    if columns:
        kinds = [(key, column.dtype) for key, column in zip(names, columns, strict=True)]
        file.create_dataset(name, data=np.rec.fromarrays(columns, dtype=kinds), **_PACKED)


def _write_texts(file: h5py.File, name: str, texts: Sequence[str]) -> None:
    file.create_dataset(name, data=np.array([text.encode() for text in texts]), **_PACKED)


def _read_column(file: h5py.File, name: str) -> list[Any]:
    if name == "initial" and name not in file:
        return [{} for _ in range(len(file["events"]))]
    values = file[name][()]
    if values.dtype.names is None:
        return [text.decode() for text in values]
    return [dict(zip(values.dtype.names, row, strict=True)) for row in values.tolist()]


def _write_fields(group: h5py.Group, kept: Surface | Particles) -> None:
    for field in dataclasses.fields(kept):
        value = getattr(kept, field.name)
        if isinstance(value, np.ndarray):
            group.create_dataset(field.name, data=value, **(_PACKED if value.size else {}))
        elif value is not None:
            group.attrs[field.name] = value


def _read_fields(group: h5py.Group | None, kind: type[Surface] | type[Particles]) -> Any:
    if group is None:
        return None
    arrays = {name: group[name][()] for name in group}
    return kind(**arrays, **{name: value.item() for name, value in group.attrs.items()})
