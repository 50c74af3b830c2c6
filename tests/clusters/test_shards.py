"""`--shard I/N`, around the fake engine."""

import json
import os
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from typer.testing import CliRunner

from clusters.one_node import until
from hydrotui.cli import app
from hydrotui_engine import studies
from hydrotui_engine.errors import HydrotuiError, InputError
from hydrotui_engine.studies.runner.tuning import FIRST_INDEX
from hydrotui_engine.studies.storage.layout import VariantFiles
from hydrotui_engine.studies.storage.sharding import Sharding
from hydrotui_engine.studies.storage.store import EventStore


@pytest.mark.slow
def test_shards_that_start_at_once_tune_once_and_equal_the_local_run(fake, reference):
    study = fake.study(reference.text, fail=reference.failing)
    with ThreadPoolExecutor(3) as threads:
        assert all(threads.map(lambda shard: studies.run_shard(study, fake.out, shard, 3, workers=1), (1, 2, 3)))
    assert fake.folder.status().state == "done"
    assert reference.outcome_of(fake.folder) == reference.outcome
    assert Counter(index for index in fake.indices if index < FIRST_INDEX) == dict.fromkeys(range(30), 2)
    assert len({call["pid"] for call in fake.calls if call["index"] >= FIRST_INDEX}) == 1
    assert studies.run_shard(study, fake.out, 2, 3)
    assert [path.name for path in fake.out.glob("launches/*")] == ["0001"]
    assert (fake.out / "results.json").exists()


@pytest.mark.slow
def test_shards_may_follow_one_another_and_a_damaged_record_is_made_again(fake):
    fake.study("events = 270")
    words = ["run", str(fake.file), "--out", str(fake.out), "--workers", "1", "--json", "--shard"]
    status = json.loads(CliRunner().invoke(app, [*words, "2/2"], catch_exceptions=False).stdout)
    assert (status["state"], status["events"]["done"]) == ("stopped", 136)
    assert "Shard 1 has not finished" in status["message"]
    records = sorted(fake.out.glob("variants/*/events/*"))
    assert [path.stem for path in records] == ["00000000-00000000", "00000135-00000255", "00000256-00000269"]
    records[2].write_bytes(b"not HDF5")
    status = json.loads(CliRunner().invoke(app, [*words, "1/2"], catch_exceptions=False).stdout)
    assert (status["state"], status["events"]["done"]) == ("done", 270)
    assert fake.indices == sorted([*range(270), *range(256, 270)])


@pytest.mark.slow
def test_the_tiers_pass_to_another_shard_when_theirs_dies_and_cancel_stops_all(fake, monkeypatch):
    gate = fake.journal.with_name("gate")
    gate.write_text("0")
    study = fake.study("events = 12", hang=[9])
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(studies.run_shard, study, fake.out, 1, 2, 1)
        try:
            status = until(lambda: studies.is_study_folder(fake.out) and (now := fake.folder.status()).workers and now)
            second = threads.submit(studies.run_shard, study, fake.out, 2, 2, 1)
            with pytest.raises(HydrotuiError, match="not as 3 shards"):
                studies.run_shard(study, fake.out, 1, 3)
            psutil.Process(status.launcher.pid).kill()
            assert not first.result()
            gate.unlink()
            until(lambda: 9 in fake.indices)
            os.utime(fake.folder.last_launch().attempts()[1].progress, (0, 0))  # long silent
            monkeypatch.setattr(socket, "gethostname", lambda: "login")  # no signal can reach the shard
        finally:
            status = studies.cancel(fake.out)
        assert not second.result()
    assert (status.state, status.deepest_tier, status.workers, status.events.failed) == ("stopped", 4, (), 0)


@pytest.mark.slow
def test_tiers_passed_on_another_back_end_are_run_again(fake):
    fake.run("events = 2")
    (validation,) = fake.out.glob("variants/*/validation.json")
    validation.write_text(validation.read_text().replace("cpu back end", "cuda back end"))
    store = EventStore(VariantFiles(validation.parent))
    store.write(list(store.events(2)), next(store.makers(2)) | {"backend": "cuda"})
    fake.journal.write_text("")
    assert studies.run_shard(fake.study("events = 4"), fake.out, 1, 1, workers=1)
    assert fake.indices == [0, 2, 3]
    assert "cpu back end" in validation.read_text()


@pytest.mark.parametrize("count", [1, 3, 7, 50])
def test_every_missing_event_falls_to_one_shard(count):
    gaps = {"a": ((2, 9), (20, 21), (300, 317)), "b": (), "c": ((0, 4),)}
    spans = [Sharding(count=count, gaps=gaps).spans(shard) for shard in range(1, count + 1)]
    for folder, each in gaps.items():
        missing = [index for start, stop in each for index in range(start, stop)]
        parts = [[index for index in missing if index in span[folder]] for span in spans]
        assert sorted(index for part in parts for index in part) == missing
        assert max(map(len, parts)) - min(map(len, parts)) <= 1


@pytest.mark.parametrize("words", ["0/3", "4/3", "3", "a/b", "1/1001", "1/2 --detach", "1/2 --on slurm"])
def test_a_wrong_shard_is_refused(fake, words):
    fake.study("events = 4")
    with pytest.raises(InputError, match="shard"):
        words = ["run", str(fake.file), "--out", str(fake.out), "--shard", *words.split()]
        CliRunner().invoke(app, words, catch_exceptions=False)
    assert not fake.out.exists()
