"""A table that may be any of several models takes every spelling, and lists every model's keys."""

from typing import Literal

import pytest
from pydantic import ValidationError

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.config.spelling import plain_table
from hydrotui_engine.studies.definition.keys import keys_of


class Thermal(Section):
    model: Literal["thermal"] = key("thermal", "the model")
    temperature: float = key(0.15, "", unit="GeV", le=1)
    scale: float = key(1.0, "", unit="GeV")


class Streaming(Section):
    model: Literal["free_streaming"] = key("free_streaming", "the model")
    window: tuple[float, float] = key((0.0, 1.0), "", unit="fm")
    scale: float = key(1.0, "", unit="s")


class Chain(Section):
    start: Thermal | Streaming = key(Thermal(), "")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"Temperature": "137 MeV", "scale": "2 TeV"}, Thermal(temperature=0.137, scale=2000)),
        ({"MODEL": "Free-Streaming", "window": "0.2-1 fm/c", "scale": "2 min"}, Streaming(window=(0.2, 1), scale=120)),
    ],
)
def test_each_model_of_a_union_converts_by_its_own_units(written, meant):
    table = {"Start": written}
    assert Chain.model_validate(table).start == meant
    assert Chain.model_validate(plain_table(table, Chain, "study.toml")).start == meant
    assert Chain.model_validate_json(Chain(start=meant).model_dump_json()).start == meant


@pytest.mark.parametrize(
    ("written", "place", "words"),
    [
        ({"temperature": 137}, ("start", "temperature"), "less than"),
        ({"model": "free_streaming", "temperature": 0.1}, ("start", "temperature"), "Extra"),
        ({"model": "glasma"}, ("start",), "one of thermal, free_streaming"),
    ],
)
def test_a_fault_in_a_union_is_told_once_and_for_the_chosen_model(written, place, words):
    with pytest.raises(ValidationError, match=words) as caught:
        Chain.model_validate({"start": written})
    assert [each["loc"] for each in caught.value.errors()] == [place]


def test_the_keys_of_every_model_in_a_union_are_listed():
    keys = {each.name: each for each in keys_of(Chain)}
    assert list(keys) == ["start.model", "start.temperature", "start.scale", "start.window"]
    assert keys["start.model"].range == '"thermal", "free_streaming"'
