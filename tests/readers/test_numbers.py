"""Grids, equations of state, measured data, nucleon configurations and the tables that other codes print."""

import gzip
import io

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotui.codes import extraction
from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.user_table import read_table
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.formats.grids import GridFile
from hydrotui_engine.formats.hepdata import read_hepdata
from hydrotui_engine.formats.nuclei import read_configurations
from hydrotui_engine.observables import check_analysis
from observables.test_measured import CSV, POINTS, YAML, analysis_with, numbers
from readers.saving import damaged, read_or_refused, recased, saved, seeded, typed

GRID = [[f"{value:.3f}" for value in row] for row in 7 * np.outer(np.hanning(5), np.hanning(6))]
_T = np.linspace(0.15, 0.45, 12)
_P = 4.6 * _T**4 / HBARC**3
EOS = [[f"{value:.5f}" for value in row] for row in np.c_[3 * _P, _P, 4 * _P / _T, _T]]
POSITIONS = np.random.default_rng(1).normal(0, 1.5, (6, 4, 3)).astype("<f4")


def plain(rows):
    return "".join(" ".join(row) + "\n" for row in rows)


@st.composite
def respelt(draw, rows):
    separator = draw(st.sampled_from([" ", "   ", "\t", ",", ", ", ";"]))
    lines = [draw(st.sampled_from(["", "Densité at tau 0.6", "# 1 2 3", separator.join("ePsT"), "sep=;"]))]
    for row in rows:
        cells = [draw(typed(row[0])), *row[1:-1], draw(typed(row[-1]))]
        lines.append(separator.join(cells) + draw(st.sampled_from(["", separator, " # note", "\n"])))
    content = draw(saved("\n".join(lines)))
    return gzip.compress(content, mtime=0) if draw(st.booleans()) else content


@pytest.fixture
def path(tmp_path):
    return tmp_path / "He4_table"


def read_grid(path):
    return next(GridFile(path).read([0])).values


@seeded
@given(respelt(GRID))
def test_a_respelt_grid_has_the_same_values(path, content):
    assert np.array_equal(read_or_refused(read_grid, path, content), np.array(GRID, dtype=float))


@seeded
@given(damaged(plain(GRID)) | respelt(GRID).flatmap(damaged))
def test_a_damaged_grid_is_sound_or_refused(path, content):
    values = read_or_refused(read_grid, path, content)
    assert values is None or (np.isfinite(values).all() and values.min() >= 0)


@pytest.mark.parametrize(
    ("rows", "side"),
    [([list("012345"), *GRID], "row"), ([[str(number), *row] for number, row in enumerate(GRID, 1)], "column")],
)
def test_the_numbering_of_a_data_frame_is_not_taken_for_density(path, rows, side):
    path.write_text(plain(rows))
    with pytest.raises(InputError, match=f"first {side} counts"):
        read_grid(path)


@seeded
@given(respelt(EOS) | respelt(EOS[::-1]))
def test_a_respelt_equation_of_state_has_the_same_values(path, content):
    eos = read_or_refused(read_table, path, content)
    e, p, _, t = np.array(EOS, dtype=float).T
    assert np.c_[eos.pressure(e), eos.temperature(e)] == pytest.approx(np.c_[p, t], rel=1e-12)


@seeded
@given(damaged(plain(EOS)) | damaged(np.array(EOS, dtype="<f8").tobytes()))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_damaged_equation_of_state_is_sound_or_refused(path, content):
    eos = read_or_refused(read_table, path, content)
    assert eos is None or (np.diff(eos.pressure(np.geomspace(0.01, 100, 20))) >= 0).all()


@st.composite
def respelt_measurement(draw):
    text = draw(recased(CSV, ["LOW", "HIGH", "CENTRALITY", "stat"])).replace(
        "LOW", draw(st.sampled_from(["LOW", "low"]))
    )
    text = text.replace(",", draw(st.sampled_from([",", ";", "\t"]))) if draw(st.booleans()) else YAML
    for number in ("0.08", "0.02", "7.5"):
        text = text.replace(number, draw(typed(number)))
    return draw(saved(draw(st.sampled_from(["", "\n\n", "# Écoulement\n"])) + text))


@seeded
@given(respelt_measurement())
def test_respelt_measured_data_have_the_same_points(path, content):
    (series,) = read_or_refused(read_hepdata, path, content)
    assert numbers(series) == pytest.approx(np.array(POINTS), rel=1e-12)


@seeded
@given(damaged(CSV) | damaged(YAML))
def test_damaged_measured_data_are_finite_or_refused(path, content):
    assert all(np.isfinite(numbers(each)).all() for each in read_or_refused(read_hepdata, path, content) or [])


def test_a_spreadsheets_error_does_not_comment_out_a_measured_point(path):
    path.write_text("pT,v2\n0.5,0.05\n#DIV/0!,0.08\n")
    with pytest.raises(InputError, match="line 3: '#DIV/0!' is not a number"):
        check_analysis(analysis_with(path, observable="v2(pt)"))


@seeded
@given(st.sampled_from(["<f4", ">f4", "<f8", ">f8"]), st.sampled_from([None, "gzip"]), st.sampled_from(["a", "É b"]))
def test_configurations_in_any_hdf5_type_are_the_raw_ones(path, kind, compression, name):
    with h5py.File(path, "w") as file:
        file.create_dataset(name, data=POSITIONS.astype(kind), compression=compression)
    assert np.array_equal(read_configurations(path).positions, POSITIONS)


@seeded
@given(damaged(POSITIONS.tobytes()))
def test_damaged_configurations_are_finite_or_refused(path, content):
    found = read_or_refused(read_configurations, path, content)
    assert found is None or np.isfinite(found.positions).all()


def _written_by(save, array):
    save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (_written_by(np.savetxt, POSITIONS.reshape(-1, 3)), "is text"),
        (_written_by(np.save, POSITIONS), ".npy"),
        (gzip.compress(POSITIONS.tobytes(), mtime=0), "gzipped"),
        (POSITIONS.astype(">f4").tobytes(), "little-endian float32"),
        (POSITIONS.astype("<f8").tobytes(), "little-endian float32"),
    ],
    ids=["text", "npy", "gzip", "big-endian", "float64"],
)
def test_configurations_saved_in_another_way_are_refused_with_the_cause(path, content, words):
    path.write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_configurations(path)


def test_no_row_of_another_codes_table_is_dropped_in_silence(path, monkeypatch):
    def mean(text):
        path.write_text(text)
        return extraction.column_mean([path], -1).value

    assert mean("\ufeff1 1.0d0\r\n*****\n2 2.0D+00\nstep 3\n3;1.0-100\n4, 5\n") == 2
    for text, words in {"1 2\n2 *****\n": "NaN", "0,5 1,25\n": "decimal commas"}.items():
        with pytest.raises(BlockedError, match=words):
            mean(text)
    monkeypatch.setattr("hydrotui_engine.formats.text.MAX_LINES", 2)
    with pytest.raises(BlockedError, match="more than 2 lines"):
        mean("1\n2\n3\n")
