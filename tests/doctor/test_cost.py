"""Remembered rates, and what `check` makes of them. How near it comes to real runs: benchmarks/estimates.py."""

import json
import shutil
import time
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from hydrotui.cli import app
from hydrotui_engine import studies
from hydrotui_engine.cost import rates
from hydrotui_engine.cost.model import REFERENCES
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.machine import backends
from hydrotui_engine.physics import Physics

STUDY = """
events = 100
collision = { projectile = "O", target = "O", centrality = [0, 5] }
hydro = { dimensions = 2, backend = "cpu" }
"""
HERE = backends.device_name("cpu")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return lambda *overrides: studies.load_study(tmp_path / "study.toml", overrides)


def remember(factor, device=HERE, backend="cpu"):
    known = REFERENCES["cpu"][1][2].times(factor)
    rates.remember(
        rates.MeasuredRates(backend=backend, device=device, dimensions=2, when=datetime.now(UTC), **vars(known))
    )


def test_the_estimate_follows_this_devices_rate_and_no_others(study):
    remember(100, device="another node")
    remember(100, backend="vulkan")
    reference = studies.check_study(study()).estimate
    assert not reference.measured and "reference machine" in reference.basis
    remember(0.25)
    measured = studies.check_study(study()).estimate
    assert measured.measured and HERE in measured.basis
    assert measured.worker_seconds == pytest.approx(4 * reference.worker_seconds, rel=0.02)


@pytest.mark.parametrize("change", [{"format": 2}, {"cell_updates": 0}, {"when": None}])
def test_a_newer_or_damaged_rate_is_not_used(change, cache):
    remember(1)
    (file,) = (cache / "rates").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert rates.known_speed("cpu", HERE).measured is None


class SlowChain:
    """Takes 60 s to compile and 0.5 s to an event, by a clock of its own."""

    batch_size = 4

    def __init__(self, monkeypatch, updates, **freezeout):
        self.physics = Physics.model_validate({"hydro": {"dimensions": 2}, "freezeout": freezeout})
        self.now, self.updates = 0.0, updates
        monkeypatch.setattr(time, "process_time", lambda: self.now)

    def run(self, seed, indices, **kept):
        self.now += 60 * (self.now == 0) + 0.5 * len(indices)
        return [Event(index, {}, Diagnostics(0.6, 5, 0, 0, 2, 0, self.updates), None) for index in indices]

    def timed(self):
        meter = rates.RateMeter("cpu", HERE, 2)
        assert [len(meter.run(self, 1, range(4))) for _ in range(4)] == [4] * 4
        return rates.known_speed("cpu", HERE)


def test_a_run_measures_its_rate_without_the_compilation(monkeypatch):
    assert SlowChain(monkeypatch, 10**6).timed().rates[2].seconds(10**6, 100_000) == pytest.approx(0.5)


@pytest.mark.parametrize(("updates", "method"), [(1000, "sample"), (10**6, "integrate")])
def test_toy_grids_and_quadrature_set_no_rate(updates, method, monkeypatch):
    assert SlowChain(monkeypatch, updates, method=method).timed().measured is None


def test_an_unwritable_cache_stops_no_run(cache, monkeypatch):
    cache.touch()
    assert SlowChain(monkeypatch, 10**6).timed().measured is None


def test_a_grid_that_cannot_fit_is_refused_with_its_need(study):
    huge = study("hydro.dimensions=3", "hydro.step=0.01", "hydro.eta_step=0.02")
    with pytest.raises(BlockedError, match=r"needs about \d{4}\.\d GB of memory.*Raise hydro.step or hydro.eta_step"):
        studies.check_study(huge)


def test_a_run_that_cannot_fit_is_never_launched(study, tmp_path):
    sets = [f"--set=hydro.{each}" for each in ("dimensions=3", "step=0.01", "eta_step=0.02")]
    result = CliRunner().invoke(app, ["run", str(study().path), "--out", str(tmp_path / "out"), *sets])
    assert isinstance(result.exception, BlockedError) and not (tmp_path / "out").exists()


def test_jobs_are_judged_by_their_own_memory_and_the_nodes_rate(study, tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("slurm = { jobs = 5, gpus = 2 }")
    monkeypatch.setenv("HYDROTUI_CONFIG", str(tmp_path / "settings.toml"))
    remember(100, device="a node's card", backend="cuda")
    estimate = studies.check_study(study("hydro.backend=auto"), on="slurm").estimate
    assert estimate.hardware == "10 cuda GPUs" and "a node's card" in estimate.basis
    with pytest.raises(BlockedError, match=r"a job has 0\.3 GB"):
        studies.check_study(study("launcher.slurm.memory=0.25"), on="slurm")


@pytest.mark.parametrize(
    ("line", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/job/step", "memory/job/memory.limit_in_bytes")]
)
def test_the_memory_limit_of_a_batch_job_is_seen(line, file, tmp_path):
    (tmp_path / "groups").write_text(f"3:cpuset:/\n{line}\n")
    limit = tmp_path / file
    (limit.parent / "step").mkdir(parents=True)
    limit.write_text("2000000000\n")
    (limit.parent / "step" / limit.name).write_text("max\n")
    assert backends._job_limits(tmp_path / "groups", tmp_path) == [2 * 10**9]


def test_too_little_disk_is_said_and_stored_events_count_as_done(study, tmp_path):
    out = tmp_path / "not" / "yet"
    assert studies.check_study(study(), out).warnings == ()
    each = 70 * 10**7
    events = shutil.disk_usage(tmp_path).free // each + 100
    large = study(f"events={events}", "output.particles=true", f"freezeout.hadrons={10**7}")
    (warning,) = studies.check_study(large, out).warnings
    assert str(out) in warning and "keep no surfaces or particles" in warning
    (out / "variants" / "a" / "events").mkdir(parents=True)
    with (out / "variants" / "a" / "events" / "00000000-00000199.h5").open("wb") as sparse:
        sparse.truncate(200 * each)
    assert studies.check_study(large, out).warnings == ()
