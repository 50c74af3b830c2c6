"""What a release offered stays on offer."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import hydrotui_engine
from compatibility import surface
from hydrotui_engine import api

MANUAL = Path(__file__).parents[2] / "docs/guide/python.md"


def test_no_name_signature_command_flag_tool_or_study_key_is_lost():
    then = {owner: facts for owner, facts in surface.pinned().items() if not owner.startswith("json ")}
    assert {owner.split()[0] for owner in then} == {"python", "command", "tool", "mcp", "slash", "study"}
    assert list(surface.losses(then, surface.declared())) == []


def of_function(function):
    return {"f": set(surface.call_facts(function))}


@pytest.mark.parametrize(
    ("later", "loss"),
    [
        (lambda a, b=1, c=2, *, d=3: None, None),
        (lambda a=0, b=1: None, None),
        (lambda a: None, "no longer takes b="),
        (lambda a, b: None, "now requires b"),
        (lambda a, b=1, *, c: None, "now requires c"),
        (lambda a, c=2, b=1: None, "no longer takes b at 1"),
        (lambda a, b=2: None, "no longer b is 1 by default"),
    ],
)
def test_a_signature_may_only_grow(later, loss):
    found = list(surface.losses(of_function(lambda a, b=1: None), of_function(later)))
    assert f"f: {loss}" in found if loss else found == []


def test_a_flag_a_tools_argument_and_a_key_may_come_but_not_go():
    def command(function):
        app = typer.Typer(add_completion=False)
        app.command()(function)
        return {owner: set(facts) for owner, facts in surface.command_facts(typer.main.get_command(app), "c")}

    def small(out: str = ""): ...
    def large(out: str = "", quick: bool = False): ...
    def strict(out: str = typer.Option()): ...

    def tool(*names, required=()):
        schema = {"properties": {name: {"type": "string"} for name in names}, "required": required}
        return {owner: set(facts) for owner, facts in surface.schema_facts("t", schema, {})}

    def document(**row):
        return {"j": set(surface.json_facts({"rows": [row]}))}

    pairs = (command(small), command(large)), (tool("a"), tool("a", "b")), (document(a=1), document(a=1, b=2))
    for less, more in pairs:
        assert not list(surface.losses(less, more)) and list(surface.losses(more, less))
    assert list(surface.losses(command(small), command(strict))) == ["command c: now requires --out"]
    assert list(surface.losses(tool("a"), tool("a", required=["a"]))) == ["t: now requires a"]
    assert list(surface.losses(tool("a"), {})) == ["t is gone"]


def test_the_manual_has_every_name_that_is_offered():
    assert hydrotui_engine.__all__ == api.__all__ == dir(hydrotui_engine)
    named = set(re.findall(r"\w+", " ".join(re.findall("`[^`\n]+`", MANUAL.read_text()))))
    assert set(api.__all__) - named == set()


def test_importing_is_light():
    code = (
        "import sys, hydrotui_engine as ht; print(*sys.modules); "
        "from hydrotui_engine import *; make_physics(hydro={'dimensions': 2}); print(*sys.modules)"
    )
    bare, whole = map(str.split, subprocess.check_output([sys.executable, "-c", code], text=True).splitlines())
    assert not {"numpy", "pydantic"} & set(bare)
    assert "numpy" in whole and not {"taichi", "matplotlib", "textual", "litellm", "hydrotui"} & set(whole)
