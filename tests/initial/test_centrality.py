import csv
import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hydrotui_engine.stages.initial import trento_source
from hydrotui_engine.stages.initial.centrality import SAMPLE_EVENTS, cached_sample, centrality_class
from hydrotui_engine.stages.initial.kernels.trento import Collider
from hydrotui_engine.stages.initial.settings import Collision, InitialSettings
from hydrotui_engine.stages.initial.source import initial_source
from hydrotui_engine.stages.initial.trento import trento_model
from hydrotui_engine.stages.initial.trento_source import minimum_bias

COLUMNS = {"b": "b", "npart": "npart", "mult": "mult", "e2": "ecc2", "e3": "ecc3"}


def read_csv(path):
    return list(csv.DictReader(line for line in path.read_text().splitlines() if not line.startswith("#")))


def sd_error(values):
    """The standard error of a standard deviation, for any distribution."""
    return np.std((values - values.mean()) ** 2) / (2 * values.std() * math.sqrt(len(values)))


@pytest.mark.slow
def test_every_class_and_column_agrees_with_the_trento_program(shared, device):
    count = 50_000  # as many as the reference, whose errors, edges included, then serve for ours too
    events = minimum_bias(Collider(trento_model(Collision(cross_section=7), InitialSettings()), 0.2, device), count)
    rows = read_csv(shared / "reference" / "trento_pbpb.csv")
    assert len(rows) == 12
    for row in ({key: float(value) for key, value in row.items()} for row in rows):
        chosen = centrality_class(events["mult"], (row["cent_lo"], row["cent_hi"]))
        assert max(chosen.lower, 0) == pytest.approx(
            row["mult_lower_edge"], abs=4 * math.sqrt(2) * row["mult_lower_edge_se"]
        )
        assert chosen.holds(events["mult"]).sum() == row["events"]
        for column, name in COLUMNS.items():
            ours, where = events[name][chosen.holds(events["mult"])], (row["cent_lo"], row["cent_hi"], name)
            assert abs(ours.mean() - row[column]) < 4 * math.sqrt(2) * row[f"{column}_se"], where
            # A class's spread in mult is its width over sqrt(12), so it also moves with the edges.
            error = math.hypot(sd_error(ours), row["mult_se"] / math.sqrt(12) if name == "mult" else 0)
            assert abs(ours.std() - row[f"{column}_sd"]) < 4 * math.sqrt(2) * error, where


@pytest.mark.parametrize(
    ("model", "file"),
    [
        ("NLEFT+", "NLEFT_dmin_0.5fm_positiveweights_O.h5"),
        ("PGCM-c", "O16_PGCM_clustered_dmin0.bin.in"),
        ("PGCM-u", "O16_PGCM_uniform_dmin0.bin.in"),
        ("VMC", "O16_VMC.bin.in"),
    ],
)
@pytest.mark.slow
def test_central_oxygen_agrees_with_the_trento_program(shared, device, model, file):
    rows = read_csv(shared / "data" / "initial_state" / "trento_oo_0-5.csv")
    (row,) = ({k: float(v) for k, v in row.items() if k != "model"} for row in rows if row["model"] == model)
    path = str(shared / "data" / "nuclei" / file)
    collision = Collision(projectile=path, target=path, cross_section=7)
    events = minimum_bias(Collider(trento_model(collision, InitialSettings()), 0.4, device), SAMPLE_EVENTS)
    # The 95th percentile of 40,000 events is uncertain by 0.11 in rank.
    edge_error = np.ptp(np.percentile(events["mult"], [94, 96])) / 2 * 0.11
    assert abs(np.percentile(events["mult"], 95) - row["mult_cut"]) < 4 * math.sqrt(2) * edge_error
    central = {name: column[events["mult"] > row["mult_cut"]] for name, column in events.items()}
    both = math.sqrt(1 / len(central["mult"]) + 1 / row["events"])
    for ours, theirs in [
        (central["npart"], row["npart_mean"]),
        (central["mult"], row["mult_mean"]),
        (central["ecc2"], row["e2_mean"]),
        (central["ecc2"] ** 2, row["e2_2"] ** 2),
    ]:
        assert abs(ours.mean() - theirs) < 4 * both * ours.std()
    for compactness, name in [
        (np.sqrt(central["npart"] / central["area"]), "rho_sqrt_npart_over_Adet"),
        (central["mult"] / central["area"], "rho_mult_over_Adet"),
        (1 / central["area"], "rho_one_over_Adet"),
    ]:
        assert abs(np.corrcoef(central["ecc2"] ** 2, compactness)[0, 1] - row[name]) < 4 * both


def oxygen(device, centrality=(10, 30), step=0.2):
    return initial_source(Collision(projectile="O", target="O", centrality=centrality), InitialSettings(), step, device)


@pytest.mark.slow
def test_an_event_is_the_same_cold_or_warm_alone_or_in_a_batch_and_at_any_step(device, tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_CACHE", str(tmp_path))
    cold = oxygen(device).properties(7, range(700))
    monkeypatch.setattr(trento_source, "minimum_bias", lambda *_, **__: pytest.fail("the cache was not used"))
    assert oxygen(device).properties(7, range(700)) == cold
    source = oxygen(device, step=0.3)
    batch, alone = source.profiles(7, [650, 3, 41]), source.profiles(7, [3])
    assert batch.properties == [cold[650], cold[3], cold[41]]
    assert np.array_equal(batch.values.to_numpy()[1], alone.values.to_numpy()[0])
    assert len({(event["b"], event["mult"]) for event in cold + source.properties(8, range(10))}) == 710


def test_a_class_is_its_share_of_the_minimum_bias_events(device):
    source, everything = oxygen(device), oxygen(device, (0, 100)).properties(1, range(4000))
    lower, upper = json.loads(json.dumps(source.describe(), allow_nan=False))["mult_edges"]
    inside = [k for k, event in enumerate(everything) if lower <= event["mult"] < upper]
    assert len(inside) / 4000 == pytest.approx(0.2, abs=4 * math.sqrt(0.2 * 0.8 / 4000))
    events = source.properties(1, range(1500))
    assert all(events[k] == everything[k] for k in inside if k < 1500)  # the first collision already fits
    mult = np.array([event["mult"] for event in events])
    assert lower <= mult.min() < mult.max() < upper
    assert abs(mult.mean() - source.mean_mult()) < 4 * mult.std() * math.sqrt(1 / 1500 + 1 / 8000)


def test_every_key_that_changes_the_events_changes_the_cached_sample(device, tmp_path, monkeypatch):
    def sample(*_, **__):
        made.append(1)
        return dict.fromkeys(("mult", "candidate"), np.arange(SAMPLE_EVENTS, dtype=float))

    def remade(collision=None, **initial):
        made.clear()
        collision = Collision(**{"projectile": "O", "target": "O", **(collision or {})})
        initial_source(collision, InitialSettings(**initial), 0.2, device).mean_mult()
        return bool(made)

    made, file = [], tmp_path / "He4_set.bin"
    monkeypatch.setenv("HYDROTUI_CACHE", str(tmp_path))
    monkeypatch.setattr(trento_source, "minimum_bias", sample)
    assert remade()
    assert not remade({"centrality": [0, 5]}, norm=3, eta_flat=1)
    for change in ({"projectile": "p"}, {"target": "p"}, {"sqrt_s": 200}, {"cross_section": 5}):
        assert remade(change)
    for change in ({"p": 0.1}, {"k": 2}, {"nucleon_width": 0.6}, {"min_distance": 0.4}):
        assert remade(**change)
    for seed in (1, 2):  # other contents at the same path
        np.random.default_rng(seed).normal(size=(9, 4, 3)).astype("<f4").tofile(file)
        assert remade({"target": str(file)})


def test_a_contended_damaged_or_unwritable_cache_is_harmless(tmp_path, monkeypatch):
    sample = np.random.default_rng(0).random((2, SAMPLE_EVENTS))

    def fetched(_=None):
        return np.array_equal(cached_sample({"p": 0}, lambda: sample), sample)

    monkeypatch.setenv("HYDROTUI_CACHE", str(tmp_path))
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(fetched, range(16)))
    (path,) = (tmp_path / "minimum-bias").iterdir()
    sound = path.read_bytes()
    for damaged in (b"", sound[:-8], sound[:-8] + bytes(8)):
        path.write_bytes(damaged)
        assert fetched()
        assert path.read_bytes() == sound
    monkeypatch.setenv("HYDROTUI_CACHE", str(path))  # a file, so no folder can be made under it
    assert fetched()
