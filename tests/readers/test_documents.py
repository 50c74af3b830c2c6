"""Settings, packs, skills and the configs of other codes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotui.codes import configs
from hydrotui.codes.pack_schema import variants
from hydrotui.packs import read_pack
from hydrotui.skills.library import read_skill
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.section import Section, key
from hydrotui_engine.config.user_settings import read_section
from hydrotui_engine.errors import InputError
from hydrotui_engine.studies.definition.settings import Slurm
from readers.saving import damaged, mistyped, read_or_refused, recased, saved, seeded

SETTINGS = '# Réglages\nformat = 1\n[slurm]\npartition = "GPU"\njobs = 20\nmemory = 0.5\ntime_limit = 120\n'
PACK = """\
format = 1
[code]
title = "Café"
outputs.Table = { pattern = "out.dat", meaning = "rows" }
observables.Mean = { output = "Table", meaning = "its mean", column = 2 }
[code.run]
seconds = 30
set = { Nevents = 2, nevents = 1.0, Mode = "137 MeV" }
[variants.Fork.run]
seconds = 60
"""
SKILL = "---\nname: my-skill\ndescription: Für Tests\n---\nDo this.\n\nThen that.\n"
CONFIGS = {
    "input": "Steps 10\n# Größe\ntau0 0.6\n",
    "input.txt": "Steps = 10\n# Größe\ntau0 = 0.6\n",
    "a.ini": "[run]\nSteps = 10\n# Größe\ntau0 = 0.6\n",
    "a.nml": "&run\n Steps = 10, ! Größe\n tau0 = 0.6\n/\n",
    "a.yaml": "Steps: 10\n# Größe\ntau0: 0.6\n",
    "a.json": '{\n "Steps": 10,\n "tau0": 0.6\n}\n',
    "a.toml": "Steps = 10\n# Größe\ntau0 = 0.6\n",
    "a.xml": "<a>\n<!-- Größe -->\n<Steps>10</Steps>\n<tau0>0.6</tau0>\n</a>\n",
}


@pytest.fixture
def settings_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_CONFIG", str(tmp_path / "settings.toml"))
    return tmp_path / "settings.toml"


def slurm(_):
    return read_section("slurm", Slurm)


@seeded
@given(st.data(), st.booleans())
def test_respelt_settings_are_the_same(settings_file, data, with_units):
    text = (
        SETTINGS.replace("0.5", '"512 MiB"').replace("120", '"2 h"').replace("= 20", "= 2e1")
        if with_units
        else SETTINGS
    )
    content = data.draw(recased(text, ["format", "slurm", "partition", "jobs", "memory", "time_limit"]).flatmap(saved))
    assert read_or_refused(slurm, settings_file, content) == Slurm(partition="GPU", jobs=20, memory=0.5, time_limit=120)


@seeded
@given(damaged(SETTINGS) | mistyped(SETTINGS))
def test_damaged_settings_are_read_or_refused(settings_file, content):
    read_or_refused(slurm, settings_file, content)


class Limits(Section):
    steps: int = key(1, "")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[limit]\nsteps = 5", r"Did you mean \[limits\]"),
        ("steps = 5", r"Put it under \[limits\]"),
        ("[limits]\n[LIMITS]", "one key"),
        ("[limits]\nsteps = secret", "line 2: .* in straight quotes"),
        ("[limits]\nsteps = '1secret'", "no unit"),
    ],
)
def test_settings_that_would_be_passed_over_are_refused_and_never_quoted(settings_file, text, words):
    settings_file.write_text(text)
    with pytest.raises(InputError, match=words) as caught:
        read_section("limits", Limits)
    assert "secret" not in str(caught.value)


def test_a_table_of_settings_can_be_set_aside(settings_file):
    settings_file.write_text("[limits2]\nsteps = 5")
    assert read_section("limits", Limits).steps == 1


def codes(path):
    return variants(read_pack(path.parent))


@seeded
@given(recased(PACK, ["format", "code", "title", "outputs", "pattern", "column", "run", "variants"]), st.data())
def test_a_respelt_pack_is_the_same_and_keeps_the_codes_own_words(tmp_path, text, data):
    text = text.replace("seconds = 60", "SECONDS = 6e1").replace("= 1\n", "= 1.0\n")
    found = read_or_refused(codes, tmp_path / "pack.toml", data.draw(saved(text)))
    assert found == read_or_refused(codes, tmp_path / "pack.toml", PACK.encode())
    assert (found["Fork"].run.seconds, found["Fork"].title) == (60, "Café")
    assert repr(found[""].run.set) == "{'Nevents': 2, 'nevents': 1.0, 'Mode': '137 MeV'}"


@seeded
@given(damaged(PACK) | mistyped(PACK))
def test_a_damaged_pack_is_read_or_refused(tmp_path, content):
    read_or_refused(codes, tmp_path / "pack.toml", content)


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "my-skill").mkdir()
    return tmp_path / "my-skill" / "SKILL.md"


def skill(path):
    return read_skill(path.parent, "user")


@seeded
@given(recased(SKILL, ["name", "my-skill", "description"]), st.sampled_from(["", "\n"]), st.data())
def test_a_respelt_skill_is_the_same(manifest, text, above, data):
    found = read_or_refused(skill, manifest, data.draw(saved(above + text)))
    assert (found.name, found.description, found.instructions) == ("my-skill", "Für Tests", "Do this.\n\nThen that.")


@seeded
@given(damaged(SKILL))
def test_a_damaged_skill_is_read_or_refused(manifest, content):
    read_or_refused(skill, manifest, content)


def changed_config(path):
    text = decode(path.read_bytes(), path)
    syntax = configs.syntax_of(path, text)
    after = configs.set_keys(text, syntax, {"Steps": 20})
    return text, after, {name.rpartition(".")[2]: value for name, value in configs.read_keys(after, syntax).items()}


@seeded
@given(st.sampled_from(list(CONFIGS)), st.data())
def test_a_config_however_saved_has_its_key_set_in_place(tmp_path, name, data):
    (tmp_path / name).write_bytes(data.draw(saved(CONFIGS[name])))
    before, after, keys = changed_config(tmp_path / name)
    assert (after, keys) == (before.replace("10", "20"), {"Steps": "20", "tau0": "0.6"})


@seeded
@given(st.sampled_from(list(CONFIGS)), st.data())
def test_a_damaged_config_is_set_or_refused(tmp_path, name, data):
    found = read_or_refused(changed_config, tmp_path / name, data.draw(damaged(CONFIGS[name])))
    assert found is None or "20" in found[1]


def test_a_key_cannot_be_added_beside_a_misspelt_one():
    with pytest.raises(InputError, match="not written as a plain json key"):
        configs.set_keys("{tau0: 0.6}", "json", {"Steps": 20})
