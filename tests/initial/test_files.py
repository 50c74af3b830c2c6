import json

import h5py
import numpy as np
import pytest

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.grid import Grid
from hydrotui_engine.formats.grids import GridFile
from hydrotui_engine.formats.text import read_numbers
from hydrotui_engine.stages.initial.geometry import profile_properties
from hydrotui_engine.stages.initial.resampling import resample
from hydrotui_engine.stages.initial.settings import Collision, InitialSettings
from hydrotui_engine.stages.initial.source import check_initial, initial_source, initial_warnings

CENTRE, TILT, AXES = 1.1 - 0.7j, 0.5, (1.2, 0.6)


def ellipse(x, y, tilt=TILT):
    z = (x + 1j * y - CENTRE) * np.exp(-1j * tilt)
    return np.exp(-0.5 * ((z.real / AXES[0]) ** 2 + (z.imag / AXES[1]) ** 2))


def centred(points, step):
    return (np.arange(points) - (points - 1) / 2) * step


def settings(path, step=0.2, **keys):
    return InitialSettings(model="file", path=str(path), step=step, **keys)


@pytest.mark.parametrize("rows", ["y", "x"])
@pytest.mark.parametrize("points", [(161, 123), (160, 122)])
@pytest.mark.parametrize("step", [0.1, 0.2, 0.3, 0.15, 0.07])
def test_a_tilted_ellipse_off_centre_keeps_its_place_and_angle(tmp_path, device, rows, points, step):
    values = ellipse(centred(points[0], 0.1), centred(points[1], 0.1)[:, None])
    np.savetxt(tmp_path / "grid.gz", values if rows == "y" else values.T, fmt="%.8g")
    initial = settings(tmp_path / "grid.gz", 0.1, quantity="energy", rows=rows)
    profiles = initial_source(Collision(), initial, step, device).profiles(1, [0])
    (found,) = profiles.values.to_numpy()
    x = profiles.x_first + step * np.arange(found.shape[1])
    y = profiles.y_first + step * np.arange(found.shape[0])
    own_points = step in (0.1, 0.2, 0.3)
    assert np.abs(found - ellipse(x, y[:, None])).max() < (1e-7 if own_points else 1e-5)
    assert profiles.quantity == "energy"
    if points[0] % 2 or not own_points:
        assert np.abs(x).min() < 1e-9
        assert np.abs(y).min() < 1e-9
    a, b = AXES
    expected = {"mult": 2 * np.pi * a * b, "ecc2": (a * a - b * b) / (a * a + b * b), "ecc3": 0, "area": a * b}
    assert {name: profiles.properties[0][name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_the_reference_runs_at_twice_the_step_get_every_second_point(shared):
    values = read_numbers(shared / "reference" / "initial_b.txt.gz")
    taken, x_first, y_first, *_ = resample(Grid(values, step=0.1), 0.2)
    assert np.array_equal(taken, values[::2, ::2])
    assert (x_first, y_first) == pytest.approx((-12, -12))


def test_a_sharp_edge_is_interpolated_without_negative_values_or_matter_in_the_vacuum():
    values = np.pad(np.ones((7, 7)), 7)
    fine, x_first, *_ = resample(Grid(values, step=0.2), 0.05)
    outside = np.abs(x_first + 0.05 * np.arange(len(fine))) > 0.81
    assert fine.min() == 0
    assert not fine[outside].any()
    assert fine[::4, ::4] == pytest.approx(values, abs=1e-12)


def test_eccentricities_do_not_change_under_rotation():
    z = centred(201, 0.1) + 1j * centred(201, 0.1)[:, None]
    lumps = np.random.default_rng(3).normal(size=(6, 2)) @ [1.5, 1.5j]
    found = [
        profile_properties(np.exp(-2 * np.abs(z[..., None] - lumps * np.exp(1j * angle)) ** 2).sum(axis=2), 0.1)
        for angle in (0.0, 0.4, 2.0)
    ]
    assert all(0.02 < found[0][f"ecc{n}"] <= 1 for n in range(2, 6))
    assert found[1] == pytest.approx(found[0], abs=1e-6)
    assert found[2] == pytest.approx(found[0], abs=1e-6)


@pytest.mark.parametrize(("name", "count"), [("trento_PbPb_event.dat", 1), ("trento_PbPb_3events.hdf", 3)])
def test_trentos_own_events_have_the_properties_in_their_headers(shared, device, name, count):
    path = shared / "data" / "samples" / name
    headers = [grid.header for grid in GridFile(path).read(range(count))]
    source = initial_source(Collision(), settings(path), 0.2, device)
    profiles = source.profiles(1, range(5))
    for k, found in enumerate(profiles.properties):
        stated = headers[k % count]
        assert found["mult"] == pytest.approx(stated["mult"], rel=1e-6)
        assert [found[f"ecc{n}"] for n in range(2, 6)] == pytest.approx(
            [stated[f"e{n}"] for n in range(2, 6)], abs=1e-6
        )
    assert profiles.quantity == "entropy"
    assert (profiles.x_first, profiles.y_first) == pytest.approx((-9.9, -9.9))
    assert source.mean_mult() == pytest.approx(np.mean([header["mult"] for header in headers]), rel=1e-6)
    assert json.loads(json.dumps(source.describe()))["events"] == count
    assert initial_warnings(Collision(), settings(path)) == []
    assert "implies 0.2 fm" in initial_warnings(Collision(), settings(path, 0.1))[0]


def test_hdf5_events_come_in_the_order_of_their_numbers(tmp_path):
    with h5py.File(tmp_path / "events.h5", "w") as file:
        for number in range(12):
            file[f"event_{number}"] = np.full((6, 6), number + 1.0)
    assert [grid.values[0, 0] for grid in GridFile(tmp_path / "events.h5").read([2, 10])] == [3, 11]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.zeros((6, 6)), "all zeros"),
        (1 - 2 * np.eye(6, k=2), "row 1, column 3 of the grid is -1. A density cannot be negative"),
        (np.ones((100, 3)), "no columns of coordinates"),
    ],
)
def test_a_bad_grid_is_refused(tmp_path, values, cause):
    np.savetxt(tmp_path / "grid.txt", values)
    with pytest.raises(InputError, match=rf"grid\.txt.*{cause}"):
        check_initial(Collision(), settings(tmp_path / "grid.txt", quantity="energy"))


def test_the_quantity_of_a_plain_grid_is_never_guessed(tmp_path):
    np.savetxt(tmp_path / "grid.txt", np.ones((6, 6)))
    with pytest.raises(InputError, match=r"Set initial\.quantity"):
        check_initial(Collision(), settings(tmp_path / "grid.txt"))


@pytest.mark.parametrize(
    ("second", "cause"),
    [(np.full((6, 6), np.nan), "undefined"), (np.ones((7, 6)), "different grids"), (np.ones(6), "not a grid")],
)
def test_a_bad_event_late_in_a_file_is_found_before_launch(tmp_path, second, cause):
    with h5py.File(tmp_path / "events.h5", "w") as file:
        file["event_0"], file["event_1"] = np.ones((6, 6)), second
    with pytest.raises(InputError, match=f"event_1.*{cause}"):
        check_initial(Collision(), settings(tmp_path / "events.h5", quantity="entropy"))


@pytest.mark.parametrize("name", ["trento_PbPb_event.dat", "trento_PbPb_3events.hdf"])
def test_a_truncated_trento_file_is_refused(shared, tmp_path, name):
    whole = (shared / "data" / "samples" / name).read_bytes()
    for end in (len(whole) // 2, whole.rindex(b"\n", 0, len(whole) - 1) + 1):
        (tmp_path / name).write_bytes(whole[:end])
        with pytest.raises(InputError, match="cut short"):
            check_initial(Collision(), settings(tmp_path / name))
