"""The tables here are written in MUSIC's layout from P = a (T^2 + (mu/5)^2)^2, with MUSIC's filler beyond 0.6 GeV."""

import shutil
import subprocess

import numpy as np
import pytest

from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.errors import InputError
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition.inputs import Digests

SCALE = 4 / HBARC**3
BOUNDS = [0, 0.02, 0.1, 0.5, 2, 10, 50, 250]  # GeV/fm^3
LABELS = ["0a", "0b", "0c", "1a", "2", "3", "10"]


def exact(e, n, largest=np.inf):
    """Return P, T and mu."""
    radius = np.maximum(e / (3 * SCALE), 1e-30) ** 0.25
    mu = np.minimum(25 * n / (4 * SCALE * radius**2), np.minimum(largest, 4.5 * radius))
    return np.broadcast_arrays(e / 3, np.sqrt(radius**2 - mu**2 / 25), mu)


def write_tables(folder, *, charges=False, units=(1, 1, 1), newline="\n"):
    folder.mkdir(exist_ok=True)
    for label, low, high in zip(LABELS, BOUNDS, BOUNDS[1:], strict=False):
        e, n = np.linspace(low, high, 31), np.linspace(0, 1.5 * high**0.5, 121)
        p, t, mu = (unit * each for unit, each in zip(units, exact(e[:, None], n, 0.6), strict=True))
        files = {"p": p, "t": t, "mub": mu}
        if charges:
            files |= {"mub": 1.02 * mu, "muq": -0.05 * mu, "mus": 0.3 * mu}
        for name, values in files.items():
            words = [f"{value:16.10f}" for value in values.ravel()]
            lines = [f"0.0 {low}", f"{n[1]} {e[1] - low} 120 30"]
            lines += ["".join(words[i : i + 5]) for i in range(0, len(words), 5)]
            (folder / f"neos{label}_{name}.dat").write_text("\n".join(lines) + "\n", newline=newline)
    return folder


@pytest.fixture
def folder(tmp_path):
    return write_tables(tmp_path / "neos")


@pytest.mark.parametrize("charges", [False, True])
def test_the_tables_give_back_their_equation_of_state(tmp_path, charges):
    folder = write_tables(tmp_path / "neos", charges=charges, newline="\r\n")
    eos, e = load_dense_eos(folder), np.geomspace(0.005, 200, 60)[:, None]
    n = np.linspace(-0.9, 0.9, 8) * eos.max_density(e)
    state, (p, t, mu) = eos.state(e, n), exact(e, np.abs(n))
    shares = (1.02, -0.05, 0.3) if charges else (1, 0, 0)
    np.testing.assert_allclose(state[:5], [p, t, *(share * mu * np.sign(n) for share in shares)], rtol=0.01)
    np.testing.assert_allclose(state.cs2, 1 / 3, rtol=1e-3)
    np.testing.assert_allclose(eos.entropy(e, n), (4 * p - mu * np.abs(n)) / t, rtol=0.015)
    assert load_eos(folder) is eos.at_zero_density


def test_the_filler_is_beyond_the_range(folder):
    eos, e = load_dense_eos(folder), np.geomspace(1, 200, 30)
    np.testing.assert_allclose(exact(e, eos.max_density(e))[2], 0.6, rtol=1e-3)
    assert np.isnan(eos.state(e, 1.01 * eos.max_density(e))).all()
    everywhere = np.geomspace(1e-10, 1e7, 50)
    assert np.isfinite(eos.state(everywhere, eos.max_density(everywhere))).all()


def edit(path, change):
    path.write_text(change(path.read_text()))


def transposed(text):
    words = text.split()
    return " ".join([*words[:6], *np.reshape(words[6:], (31, 121)).T.ravel()])


FAULTS = {
    "nor a folder of MUSIC's": lambda folder: [path.unlink() for path in folder.iterdir()],
    "6 of MUSIC's patches": lambda folder: [path.unlink() for path in folder.glob("neos10_*")],
    "8 of MUSIC's patches": lambda folder: shutil.copy(folder / "neos2_p.dat", folder / "neos2s_p.dat"),
    "neos2_t.dat does not exist": lambda folder: (folder / "neos2_t.dat").unlink(),
    "neos0a_mus.dat does not exist": lambda folder: shutil.copy(folder / "neos2_t.dat", folder / "neos2_mus.dat"),
    "another grid": lambda folder: shutil.copy(folder / "neos3_t.dat", folder / "neos2_t.dat"),
    "promise 3751": lambda folder: edit(folder / "neos2_t.dat", lambda text: text[:5000]),
    "empty or cut short": lambda folder: edit(folder / "neos2_p.dat", lambda text: ""),
    "entry 2 is not a finite": lambda folder: edit(folder / "neos2_p.dat", lambda text: text.replace(" 2", " 2,0", 1)),
    "must begin with": lambda folder: edit(folder / "neos2_p.dat", lambda text: text.split("\n", 2)[2]),
    "must follow each other": lambda folder: [
        edit(path, lambda text: text.replace("0.0 50", "0.0 70", 1)) for path in folder.glob("neos10_*")
    ],
    "n runs fastest": lambda folder: edit(folder / "neos2_mub.dat", transposed),
    "no equation of state of QCD matter": lambda folder: write_tables(folder, units=(1, 1 / HBARC, 1)),
    r"ds = -\(mu/T\) dn": lambda folder: write_tables(folder, units=(1, 1, 1000)),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_folder_is_refused_with_the_cause(folder, cause):
    FAULTS[cause](folder)
    with pytest.raises(InputError, match=cause):
        load_dense_eos(folder)


def test_one_of_the_files_or_their_archive_is_refused(folder):
    with pytest.raises(InputError, match="Name the folder"):
        load_eos(folder / "neos2_p.dat")
    with pytest.raises(InputError, match="Unpack it"):
        load_eos(shutil.make_archive(folder, "gztar", folder))


def test_baryons_need_more_than_a_single_table(tmp_path):
    e = np.geomspace(0.01, 100, 50)
    p, t, _ = exact(e, 0)
    np.savetxt(tmp_path / "eos.txt", np.column_stack([e, p, (e + p) / t, t]))
    physics = Physics.model_validate({"hydro": {"eos": str(tmp_path / "eos.txt"), "baryons": True}})
    with pytest.raises(InputError, match=r"hydro\.eos: .* has no net baryon density"):
        physics.hydro.check(physics)


def test_a_folder_is_known_by_its_tables_alone(folder):
    def digest():
        return Digests().of(Physics.model_validate({"hydro": {"eos": str(folder)}}))["hydro.eos"]

    before, pressure = digest(), load_eos(folder).pressure(1.0)
    listed = subprocess.run(
        "LC_ALL=C; sha256sum neos* | sha256sum", shell=True, cwd=folder, capture_output=True, check=True
    )
    assert listed.stdout.decode().startswith(before)
    (folder / "README").write_text("From MUSIC.")
    assert digest() == before
    write_tables(folder, units=(0.99, 1, 1))
    assert digest() != before
    assert load_eos(folder).pressure(1.0) == pytest.approx(0.99 * pressure)
