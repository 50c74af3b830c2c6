"""Damage to a record is named, never gives another number, and is healed by running again."""

import dataclasses
import os
import pickle

import h5py
import pytest

from hydrotui_engine.studies.storage.layout import VariantFiles
from hydrotui_engine.studies.storage.records import DamagedRecordError
from hydrotui_engine.studies.storage.store import EventStore
from studies.fake_engine import fake_event, fake_particles, fake_surface

STRIDE = int(os.environ.get("HYDROTUI_FUZZ_STRIDE", "61"))  # bytes between flips; 1 tries every byte


def flipped(content, offset, bit=0):
    return content[:offset] + bytes([content[offset] ^ 1 << bit]) + content[offset + 1 :]


def header_of(path, name):
    with h5py.File(path) as file:
        return h5py.h5o.get_info(file[name].id).addr


def everything(store):
    events = list(store.events(2, surfaces=True, particles=True))
    return pickle.dumps((events, list(store.makers(2)), store.failures(2)))


@pytest.mark.slow
def test_no_flipped_bit_or_cut_changes_what_is_read(tmp_path):
    store = EventStore(VariantFiles(tmp_path / "variant"))
    whole = dataclasses.replace(fake_event(1), surface=fake_surface(), particles=fake_particles())
    path = store.write([fake_event(0, failure="it blew up"), whole], {"backend": "cpu"}).path
    sound, expected = path.read_bytes(), everything(store)
    heap = sound.index(b"GCOL")
    places = [(offset, offset % 8) for offset in range(0, len(sound), STRIDE)]
    places += [(heap + offset, bit) for offset in (8, 9, 16, 24, 25, 32, 48, 49) for bit in range(8)]
    harmed = [flipped(sound, *place) for place in places] + [sound[:size] for size in (0, 7, 900, len(sound) - 1)]
    named = 0
    for content in harmed:
        path.write_bytes(content)
        try:
            assert everything(store) == expected
            assert not store.damaged()
        except DamagedRecordError:
            named += 1
            assert [record.path for record in store.damaged()] == [path]
    assert named > len(harmed) / 2  # the rest of the file is padding


@pytest.mark.parametrize("member", ["moments", "surfaces/1"])
@pytest.mark.slow
def test_a_flipped_bit_in_a_header_is_named_and_healed(fake, member):
    study = "events = 3\n[initial]\nnorm = 10.0\n[output]\nsurfaces = true\n"
    fake.run(study)
    expected = fake.folder.results()["variants"]
    (path,) = fake.out.glob("variants/*/events/*.h5")
    path.write_bytes(flipped(path.read_bytes(), header_of(path, member) + 12))

    status = fake.folder.status()
    assert (status.state, status.events.done) == ("stopped", 0)
    assert f"{path} is damaged" in status.message
    with pytest.raises(DamagedRecordError, match=path.name):
        list(fake.folder.events("default", surfaces=True))

    assert fake.run(study).state == "done"
    assert fake.folder.results()["variants"] == expected
    assert [event.surface is not None for event in fake.folder.events("default", surfaces=True)] == [True] * 3
