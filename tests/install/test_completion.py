"""The completion scripts, in real shells."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BASH = """
eval "$(hydrotui --show-completion)"
completer=$(complete -p hydrotui | sed -E 's/.*-F ([^ ]+).*/\\1/')
tab() { COMP_WORDS=(hydrotui "$@") COMP_CWORD=$#; $completer hydrotui; echo "${COMPREPLY[*]}"; }
tab exa; tab --version skill val; tab run study.toml --on ""
"""


@pytest.fixture
def shell(tmp_path, require):
    def run(name, script, **variables):
        require(shutil.which(name), f"{name} is not installed")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        variables |= {"PATH": path, "HOME": str(tmp_path)}
        return subprocess.run(
            [name, "-c", script], capture_output=True, text=True, check=True, env=variables, cwd=tmp_path, timeout=300
        )

    return run


@pytest.mark.slow
def test_bash_completes_commands_and_choices_and_loads_nothing_slow(shell):
    done = shell("bash", BASH, PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.splitlines() == ["examples", "validate", "local slurm"]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "textual", "litellm", "taichi", "git"}


@pytest.mark.slow
def test_fish_completes_commands(shell):
    done = shell("fish", "hydrotui --show-completion | source; complete --do-complete 'hydrotui exa'")
    assert done.stdout.startswith("examples\tList the example studies")
