"""A key that is declared with `file=` needs no other edit."""

import hashlib

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.definition import inputs


class Rates(Section):
    table: str = key("built-in", "", file=lambda name: name != "built-in")


class Cascade(Section):
    rates: Rates = key(Rates(), "")


class WithCascade(Physics):
    cascade: Cascade = key(Cascade(), "")


def test_a_new_file_key_is_named_located_and_digested(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "Physics", WithCascade)
    monkeypatch.setattr(inputs, "_file_keys", inputs._file_keys.__wrapped__)
    path = tmp_path / "rates.txt"
    path.write_bytes(b"1 2")
    study = {"scans": {"s": {"cascade": {"rates": {"table": ["built-in", "rates.txt"]}}}}}
    assert inputs.named_files(study, tmp_path) == {("cascade.rates.table", path)}
    assert list(inputs.located_paths(study, tmp_path).values()) == [["built-in", str(path)]]
    physics = WithCascade.model_validate({"cascade": {"rates": {"table": str(path)}}})
    assert inputs.Digests().of(physics) == {"cascade.rates.table": hashlib.sha256(b"1 2").hexdigest()}
    assert inputs.Digests().of(WithCascade()) == {}
