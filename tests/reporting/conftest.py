import json
import sys

import pytest

from hydrotui import cli
from hydrotui_engine import studies
from hydrotui_engine.machine import approvals, backends
from hydrotui_engine.studies.output import remake
from hydrotui_engine.studies.runner import control
from reporting import synthetic_engine

ENGINE = (sys.executable, synthetic_engine.__file__)
STUDY = """
name = "shear [scan] <b>"
events = 12
seed = 3

[collision]
centrality = [30, 40]

[hydro]
dimensions = 3
backend = "cpu"
eos = "eos.txt"

[analysis]
custom = ["mine.py"]

[variants.low]
[variants."=high|$x_$"]
hydro.shear.minimum = 0.2
"""
CUSTOM = """
from hydrotui_engine.observables import observable

@observable("K+ over pi+", label="K/pi in $", combine=lambda kaons, pions: kaons / pions)
def kaon_share(event):
    return event.species("K+").count, event.species("pi+").count
"""


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """A finished study of two variants, each with one failed event."""
    home = tmp_path_factory.mktemp("study")
    (home / "study.toml").write_text(STUDY)
    (home / "mine.py").write_text(CUSTOM)
    temperatures = [0.01 * 1.1**k for k in range(50)]
    rows = (f"{1500 * t**4} {500 * t**4} {2000 * t**3} {t}\n" for t in temperatures)
    (home / "eos.txt").write_text("".join(rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(control, "LAUNCHER_COMMAND", ENGINE)
        patch.setattr(control, "study_warnings", lambda study: ())
        status = studies.run(studies.load_study(home / "study.toml"), home / "out", 1)
    assert status.state == "done", status.message
    return home / "out"


@pytest.fixture
def hydrotui(monkeypatch, capsys, tmp_path_factory):
    """Runs a command with --json in this process, and gives its exit status and document."""
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path_factory.mktemp("data")))
    approvals.remember(CUSTOM.encode())
    monkeypatch.setattr(remake, "WORKER_COMMAND", ENGINE)
    monkeypatch.setattr(backends, "probe", lambda name: backends.Probe(name, name == "cpu", "synthetic"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hydrotui", *map(str, arguments), "--json"])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, json.loads(capsys.readouterr().out)

    return run
