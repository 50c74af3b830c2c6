import dataclasses
import shutil

import h5py
import numpy as np
import pytest

from hydrotui_engine.errors import InputError
from hydrotui_engine.studies.storage import records
from hydrotui_engine.studies.storage.layout import VariantFiles
from hydrotui_engine.studies.storage.records import DamagedRecordError
from hydrotui_engine.studies.storage.store import EventStore
from studies.fake_engine import fake_event, fake_particles, fake_surface

MADE_BY = {"backend": "cpu"}


@pytest.fixture
def store(tmp_path):
    return EventStore(VariantFiles(tmp_path / "variant"))


def put(store, indices, failed=()):
    events = [fake_event(index, failure="τ = 2 fm [x]" if index in failed else None) for index in indices]
    return store.write(events, MADE_BY)


def names(store):
    return sorted(path.name for path in store.folder.iterdir())


def test_events_come_back_as_they_were_before_and_after_merging(store):
    events = [
        fake_event(0, failure="τ = 2 fm [x]"),
        dataclasses.replace(fake_event(1), surface=fake_surface(), particles=fake_particles()),
        fake_event(2),
    ]
    for event in events:
        store.write([event], MADE_BY)
    for _ in range(2):
        found = list(store.events(3, surfaces=True, particles=True))
        np.testing.assert_equal(list(map(dataclasses.asdict, found)), list(map(dataclasses.asdict, events)))
        assert all(event.surface is None for event in store.events(3))
        assert store.failures(3) == {0: "τ = 2 fm [x]"}
        assert list(store.makers(3)) == [MADE_BY] * 3
        store.merge()
    assert names(store) == ["00000000-00000002-failed1.h5"]


def test_shards_keep_to_their_blocks_and_leave_gaps_open(store):
    for indices in (range(100), range(100, 256), range(256, 260), range(260, 262), range(270, 272)):
        put(store, indices)
    store.merge()
    assert names(store) == ["00000000-00000255.h5", "00000256-00000261.h5", "00000270-00000271.h5"]
    assert store.missing(300) == [range(262, 270), range(272, 300)]
    assert store.missing(200) == []


def test_overlapping_records_give_each_event_once(store):
    for indices in (range(6), range(2, 4), range(4, 9)):
        put(store, indices, failed=(3, 5, 8))
    for _ in range(2):
        assert [event.index for event in store.events(20)] == list(range(9))
        assert store.counts(20).model_dump() == {"done": 6, "failed": 3, "total": 20}
        assert store.counts(5).model_dump() == {"done": 4, "failed": 1, "total": 5}
        store.merge()


def test_a_reader_follows_a_merge_that_overtakes_it(store):
    for index in range(4):
        put(store, [index])
    events = store.events(4)
    assert next(events).index == 0
    store.merge()
    assert [event.index for event in events] == [1, 2, 3]


def test_counting_opens_no_record(store, monkeypatch):
    put(store, range(5), failed=[1])
    monkeypatch.setattr(h5py, "File", None)
    assert store.counts(10).model_dump() == {"done": 4, "failed": 1, "total": 10}


def test_a_writer_that_fails_leaves_nothing(store, monkeypatch):

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(records, "_write_texts", full_disk)
    with pytest.raises(OSError, match=r"No space left on device.*00000000-00000000\.h5"):
        put(store, [0])
    assert names(store) == []


@pytest.mark.parametrize("harm", ["cut", "bytes", "renamed", "foreign"])
def test_a_damaged_or_foreign_record_is_named(store, tmp_path, harm):
    path = put(store, [0]).path
    if harm == "cut":
        path.write_bytes(path.read_bytes()[:900])
    elif harm == "bytes":
        with h5py.File(path) as file:
            offset = file["moments"].id.get_chunk_info(0).byte_offset
        with path.open("r+b") as file:
            file.seek(offset + 20)
            file.write(b"harm")
    elif harm == "renamed":
        path = path.rename(path.with_name("00000001-00000001.h5"))
    else:
        shutil.copy(put(EventStore(VariantFiles(tmp_path / "other")), [0]).path, path)
    with pytest.raises(DamagedRecordError, match=path.name):
        list(store.events(2))


def test_a_newer_record_is_refused(store):
    with h5py.File(put(store, [0]).path, "r+") as file:
        file.attrs["format"] = records.RECORD_FORMAT + 1
    with pytest.raises(InputError, match="Upgrade hydrotui"):
        list(store.events(1))


@pytest.mark.slow
def test_a_record_that_this_process_has_open_is_read(fake):
    fake.run("events = 2\ninitial.norm = 10.0\n")
    (record,) = fake.out.rglob("*.h5")
    with h5py.File(record):
        assert [event.index for event in fake.folder.events("default")] == [0, 1]
