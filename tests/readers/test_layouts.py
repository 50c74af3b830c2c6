"""Files whose layout was once misread or refused: nuclei, grids, equations of state and HDF5 that is open."""

import h5py
import numpy as np
import pytest

from hydrotui_engine.eos.user_table import read_table
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.grids import GridFile
from hydrotui_engine.formats.nuclei import read_configurations
from hydrotui_engine.stages.initial import library

POSITIONS = np.random.default_rng(2).normal(0, 1.5, (6, 16, 3)).astype("<f4")


def fireball(rows=41, columns=41, width=5.0):
    y, x = np.ogrid[:rows, :columns]
    return 30 * np.exp(-((x - columns // 2) ** 2 + (y - rows // 2) ** 2) / (2 * width**2))


def read_grid(tmp_path, values):
    np.savetxt(tmp_path / "grid.dat", values, "%.5g")
    return next(GridFile(tmp_path / "grid.dat").read([0])).values


def test_the_isospin_of_lead_is_not_a_coordinate(shared):
    positions = read_configurations(shared / "faults/01-nuclei-with-isospin/Pb208.bin.in").positions
    assert positions.shape == (6, 208, 3)
    assert np.sqrt(np.square(positions).sum(axis=2).mean()) == pytest.approx(5.439, abs=5e-4)


@pytest.mark.parametrize(("places", "labels"), [([3], (0, 1)), ([0], (-1, 1)), ([3, 3], (-0.5, 0.5))])
def test_labels_beside_the_positions_are_left_out(tmp_path, places, labels):
    numbers = np.insert(POSITIONS, places, np.random.default_rng(1).choice(labels, (6, 16, len(places))), axis=2)
    numbers.ravel()[:-7].tofile(tmp_path / "O16_a.bin")
    assert np.array_equal(read_configurations(tmp_path / "O16_a.bin").positions, POSITIONS[:5])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["configs"] = numbers
    assert np.array_equal(read_configurations(tmp_path / "a.h5").positions, POSITIONS)


def test_a_set_that_was_imported_with_its_isospins_must_be_imported_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path))
    numbers = np.insert(POSITIONS, 3, 1, axis=2)
    numbers.tofile(tmp_path / "O16_a.bin")
    library.import_set(tmp_path / "O16_a.bin", "mine")
    with h5py.File(library.library_folder() / "mine.h5", "r+") as file:
        del file["configs"]
        file["configs"] = numbers.reshape(8, 16, 3)
    with pytest.raises(InputError, match="--overwrite"):
        library.find_nucleus("mine")
    assert library.import_set(tmp_path / "O16_a.bin", "mine", overwrite=True)["configurations"] == 6


def test_a_list_of_cells_is_not_a_grid(shared, tmp_path):
    with pytest.raises(InputError, match="one cell to a line"):
        GridFile(shared / "faults/12-one-cell-to-a-line/cells.dat")
    y, x = np.indices((41, 41)).reshape(2, -1) / 3
    density = fireball().ravel()
    cells = np.c_[0 * x, x, y, density, 0 * x + 1]
    for listed in (cells, cells[density > 0.1], cells[:100]):
        with pytest.raises(InputError, match="one cell to a line"):
            read_grid(tmp_path, listed)


@pytest.mark.parametrize("kept", [np.s_[:12], np.s_[:21], np.s_[:34], np.s_[15:], np.s_[:, :25], np.s_[14:27, 14:27]])
def test_a_grid_cut_through_the_fireball_is_refused(tmp_path, kept):
    with pytest.raises(InputError, match="cut short"):
        read_grid(tmp_path, fireball()[kept])


@pytest.mark.parametrize(
    "values",
    [
        np.vstack([fireball(), 0.1 * np.roll(fireball(width=2), 9, axis=0)]),
        np.vstack([fireball(35, 51)] * 3),
        np.hstack([fireball()] * 2),
        np.vstack([fireball(50, 50), fireball(50, 50)[:45]]),
        np.vstack([fireball(), 0.01 * fireball()[:20]]),
        np.vstack([fireball()[:25], fireball()]),
        np.vstack([fireball(35, 51, 3)] * 3)[:-4],
    ],
)
def test_several_events_in_one_text_grid_are_refused(tmp_path, values):
    with pytest.raises(InputError, match="more than one event"):
        read_grid(tmp_path, values)


@pytest.mark.parametrize(
    "values",
    [
        fireball(82, 41),
        fireball(35, 60),
        np.ones((12, 6)),
        sum(np.roll(fireball(40, 40, 2), shift, axis=0) for shift in (-10, 10)),
        sum(np.roll(fireball(60, 40, 1), shift, axis=0) for shift in (-6, 6)),
    ],
)
def test_oblong_grids_slabs_and_separate_hot_spots_are_one_event(tmp_path, values):
    assert read_grid(tmp_path, values) == pytest.approx(values, rel=1e-4)


def test_further_columns_of_an_equation_of_state_are_left_out(shared):
    path = shared / "faults/13-eos-with-further-columns/eos.dat"
    e, p, _, t, _ = np.loadtxt(path).T
    eos = read_table(path)
    assert np.c_[eos.pressure(e), eos.temperature(e)] == pytest.approx(np.c_[p, t])


@pytest.mark.parametrize("mode", ["r", "r+", "w"])
def test_a_file_that_this_process_has_open_is_read_and_stays_open(tmp_path, mode):
    path = tmp_path / "events.h5"
    with h5py.File(path, "w") as file:
        file["event_0"] = fireball()
    with h5py.File(path, mode) as file:
        held = file.require_dataset("event_0", (41, 41), float, data=fireball())
        assert np.array_equal(next(GridFile(path).read([0])).values, fireball())
        assert np.array_equal(held, fireball())
    h5py.File(path, "w").close()  # which fails if a handle is left


def test_a_file_that_only_a_dataset_holds_open_is_read(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["configs"] = POSITIONS
    held = h5py.File(tmp_path / "a.h5")["configs"]
    assert np.array_equal(read_configurations(tmp_path / "a.h5").positions, held)
