"""What a release offered stays on offer."""

import re
import subprocess
import sys
from pathlib import Path

import hydrotui_engine
from compatibility import surface

DOCS = Path(__file__).parents[2] / "docs"


def test_no_name_argument_command_flag_tool_or_study_key_is_lost():
    then = {owner: facts for owner, facts in surface.pinned().items() if not owner.startswith("json ")}
    assert list(surface.losses(then, surface.declared())) == []


def test_the_manual_has_every_name_that_is_offered():
    assert hydrotui_engine.__all__ == dir(hydrotui_engine)
    (page,) = DOCS.rglob("python.md")
    named = set(re.findall(r"\w+", " ".join(re.findall("`[^`\n]+`", page.read_text()))))
    assert set(hydrotui_engine.__all__) - named == set()


def test_importing_is_light():
    code = (
        "import sys, hydrotui_engine as ht; print(*sys.modules); "
        "from hydrotui_engine import *; make_physics(hydro={'dimensions': 2}); print(*sys.modules)"
    )
    bare, whole = map(str.split, subprocess.check_output([sys.executable, "-c", code], text=True).splitlines())
    assert not {"numpy", "pydantic"} & set(bare)
    assert "numpy" in whole and not {"taichi", "matplotlib", "textual", "litellm", "hydrotui"} & set(whole)
