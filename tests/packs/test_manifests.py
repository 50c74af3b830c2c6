"""The shipped packs hold together, tell their codes apart, and write the inputs that they promise."""

import re
import runpy

import numpy as np
import pytest

from hydrotui.codes.configs import read_keys, set_keys
from hydrotui.codes.expectations import Expectations
from hydrotui.codes.pack_schema import recognise, variants
from hydrotui.packs import load_pack

CLVISC = {"pyvisc/visc.py": "class CLVisc:", "pyvisc/hydro.info": ""}
CHECKOUTS = {
    ("trento", ""): {"src/trento.cxx": '"reduced-thickness,p"'},
    ("music", ""): {"src/read_in_parameters.cpp": '"Shear_to_S_ratio"', "src/music.cpp": ""},
    ("smash", ""): {"src/smash.cc": "", "src/include/smash/particles.h": ""},
    ("clvisc", "2018"): CLVISC | {"pyvisc/ideal.py": "", "pyvisc/config.py": "ETAOS_YMIN"},
    ("clvisc", "3.1"): CLVISC | {"pyvisc/CLVisc.py": "", "pyvisc/config.py": "CETA_YMIN  # once ETAOS_YMIN"},
}


@pytest.fixture(autouse=True)
def no_packs_of_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr("hydrotui.packs.data_folder", lambda: tmp_path / "data")


def code_of(name, variant=""):
    return variants(load_pack(name))[variant]


@pytest.mark.parametrize(("name", "variant"), CHECKOUTS)
def test_each_checkout_is_told_from_the_others(tmp_path, name, variant):
    for path, text in CHECKOUTS[name, variant].items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    knowledge, faults = recognise(tmp_path)
    assert (knowledge.pack.folder.name, knowledge.variant, faults) == (name, variant, [])


@pytest.mark.parametrize(("name", "variant"), CHECKOUTS)
def test_every_extractor_exists_and_the_validated_one_has_a_range(name, variant):
    observables = list(code_of(name, variant).observables.values())
    assert observables[0].expected
    for script, _, function in (each.extractor.partition(":") for each in observables):
        assert callable(runpy.run_path(str(load_pack(name).folder / script))[function])


@pytest.mark.parametrize("name", ["trento", "music", "clvisc", "smash"])
def test_expectations_name_declared_keys_and_observables(name):
    codes, expectations = variants(load_pack(name)).values(), load_pack(name).section("expectations", Expectations)
    keys = {key for each in expectations.parameters.values() for key in (*each.rises_with, *each.falls_with)}
    assert keys and keys <= {key for code in codes for key in code.parameters}
    observables = {observable for response in expectations.responses for observable in response.observables}
    assert observables and all(observables <= set(code.observables) for code in codes)


def test_each_clvisc_is_offered_only_its_own_shear_keys():
    for variant, own in (("2018", "ETAOS"), ("3.1", "CETA")):
        code = code_of("clvisc", variant)
        assert set(re.findall(r"(ETAOS|CETA)_", " ".join([*code.parameters, *code.run.set]))) == {own}


def test_musics_profile_is_the_ellipse_that_its_header_describes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = code_of("music").run
    runpy.run_path(str(load_pack("music").folder / run.prepare), run_name="__main__")
    path = tmp_path / read_keys(run.files[run.config], run.syntax)["Initial_Distribution_input_filename"]
    header, rows = path.read_text().split(maxsplit=15), np.loadtxt(path)
    side, step = int(header[6]), float(header[12])
    assert rows.shape == (side**2, 11)
    assert rows[1, 1:3] - rows[0, 1:3] == pytest.approx([0, step])  # y runs fastest
    assert np.sqrt(np.average(rows[:, 1:3] ** 2, axis=0, weights=rows[:, 3])) == pytest.approx([1.2, 1.6], rel=1e-3)


def test_clviscs_profile_follows_the_grid_of_the_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = code_of("clvisc", "3.1").run
    grid = {f"hydrodynamics.{key}": value for key, value in run.set.items() if re.fullmatch("[ND][XYZ]", key)}
    text = "[initial_condition]\nEta_flat = 0.8 ; half\nEta_gw = 0.4\n[hydrodynamics]\nNY = 1\n"
    (tmp_path / run.folder).mkdir()
    (tmp_path / run.config).write_text(set_keys(text, run.syntax, grid | {"hydrodynamics.NY": 5}))
    runpy.run_path(str(load_pack("clvisc").folder / run.prepare), run_name="__main__")
    energy = np.loadtxt(tmp_path / run.folder / run.set["Initial_profile"])[:, 0].reshape(21, 5, 15)
    assert energy[10, 2, 7:12] / energy.max() == pytest.approx([1, 1, 1, np.exp(-0.5), np.exp(-2)], rel=1e-5)
