"""What lies just inside a limit is taken, and no key takes a number that is none."""

import os
from pathlib import Path

import pytest
import yaml

from hydrotui.agent.llm import history
from hydrotui.agent.settings import Limits, ModelSettings
from hydrotui.agent.solving.problem import read_problem
from hydrotui.codes.configs import read_keys
from hydrotui.packs import read_pack
from hydrotui.reference import formulas
from hydrotui.sessions import commits, events
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.sharing import write_bundle
from hydrotui.skills.library import read_skill
from hydrotui_engine import studies
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.config.toml_text import load_toml
from hydrotui_engine.config.user_settings import read_section
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats import text
from hydrotui_engine.formats.yaml_text import LimitError, TextLoader
from hydrotui_engine.studies.definition.keys import keys_of, study_keys
from hydrotui_engine.studies.definition.study import parse_study

NUMBERS = [key for key in study_keys() if ("number" in key.type or "integer" in key.type) and "[]" not in key.name]


@pytest.mark.parametrize("key", NUMBERS, ids=lambda key: key.name)
def test_no_key_of_a_study_takes_an_infinite_undefined_or_huge_number(key):
    for number in ("inf", "-inf", "nan", "1e308", "-1e308", "9" * 200, '"1e999"'):
        for value in (f"[{number}, 3]", f"[0, {number}]") if key.type.startswith("[") else (number,):
            with pytest.raises(InputError, match=key.name.rpartition(".")[2]):
                parse_study(f"{key.name} = {value}", Path("study.toml"))


@pytest.mark.parametrize("kind", [ModelSettings, Limits])
def test_no_setting_takes_an_infinite_or_undefined_number(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_CONFIG", str(tmp_path / "settings.toml"))
    for key in keys_of(kind):
        for number in ("inf", "nan"):
            (tmp_path / "settings.toml").write_text(f"[table]\n{key.name} = {number}")
            with pytest.raises(InputError, match=key.name):
                read_section("table", kind)


def test_a_study_may_come_through_a_pipe():
    out, into = os.pipe()
    os.write(into, b"events = 7")
    os.close(into)
    try:
        assert studies.load_study(f"/dev/fd/{out}").events == 7
    finally:
        os.close(out)


def test_a_problem_is_neither_waited_for_nor_read_without_end(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="nothing writes to"):
        read_problem(tmp_path / "pipe")
    with pytest.raises(InputError, match="larger than 200 kB"):
        read_problem(Path("/dev/zero"))


def test_the_size_limit_is_the_largest_size_taken(tmp_path):
    (tmp_path / "file").write_bytes(b"12345")
    assert read_bounded(tmp_path / "file", 5) == b"12345"
    with pytest.raises(InputError, match="the limit"):
        read_bounded(tmp_path / "file", 4)


def test_toml_and_yaml_nest_to_the_same_depth():
    assert load_toml("a = " + "[" * 63 + "]" * 63, "") == yaml.load("a: " + "[" * 63 + "]" * 63, TextLoader)
    with pytest.raises(InputError, match="64 deep"):
        load_toml("a = " + "[" * 64 + "]" * 64, "")
    with pytest.raises(LimitError, match="64 deep"):
        yaml.load("a: " + "[" * 64 + "]" * 64, TextLoader)


def test_aliases_in_ordinary_use_are_followed():
    assert yaml.load("a: &same [1, 2]\nb: *same", TextLoader) == {"a": ["1", "2"], "b": ["1", "2"]}


def test_packs_skills_configs_and_formulas_keep_to_their_depth(tmp_path):
    (tmp_path / "pack.toml").write_text("format = " + "[" * 5000)
    (tmp_path / "SKILL.md").write_text("---\nname:\n" + "- " * 5000 + "\n---\n")
    laughs = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{x: *a{n}, y: *a{n}}}\n" for n in range(19))
    for read, cause in (
        (lambda: read_pack(tmp_path), "64 deep"),
        (lambda: read_skill(tmp_path, "user"), "64 deep"),
        (lambda: read_keys('{"a": ' * 100, "json"), "64 deep"),
        (lambda: read_keys(laughs, "yaml"), "1,000,000 values"),
        (lambda: formulas.parse("(" * 100 + "1" + ")" * 100), "40 deep"),
    ):
        with pytest.raises(InputError, match=cause):
            read()


def test_a_models_endless_brackets_do_not_spoil_the_conversation():
    call = events.ToolCall(id="1", name="read_file", arguments="[" * 10**5)
    assert history._call(call)["function"]["arguments"] == "{}"


def test_a_table_is_left_as_soon_as_it_has_too_many_numbers(monkeypatch):
    monkeypatch.setattr(text, "MAX_NUMBERS", 4)
    assert text.parse_numbers("1 2\n3 4", "table").size == 4
    with pytest.raises(InputError, match="more than 4 numbers"):
        text.parse_numbers("1 2\n3 4\n5 6\nnever read", "table")


def test_a_small_bundle_that_unpacks_to_too_much_is_refused(session_in, tmp_path, monkeypatch):
    session_in(tmp_path / "session", "x" * 10**5).close()
    with Recording(tmp_path / "session") as recording:
        write_bundle(recording, tmp_path / "small.bundle")
    monkeypatch.setattr(commits, "MAX_RECORD_BYTES", 10**4)
    with pytest.raises(InputError, match=r"committed file .* the limit"):
        Recording(tmp_path / "small.bundle")
