"""A new stage needs its own folder and one field of `Physics`. This adds one to a copy of the engine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hydrotui_engine

STAGE = """
from dataclasses import replace

from hydrotui_engine.config.section import key
from hydrotui_engine.stages.stage import Stage


class Heating(Stage):
    factor: float = key(1.0, "multiplies the energy density before the hydro", gt=0)

    def build(self, physics, device):
        factor = self.factor

        class Step:
            def run(self, fluid, batch):
                return replace(fluid, energy=device.upload(factor * fluid.energy.to_numpy()))

        return Step()

    def describe(self, physics):
        return ["The fluid is heated by hand."]

    def check(self, physics):
        return ["Heating makes energy."] if self.factor > 1 else []
"""
STUDY = """
events = 2
collision = { projectile = "O", target = "O", centrality = [0, 20] }
hydro = { dimensions = 2, step = 0.3 }
freezeout.hadrons = 20000
scans.s.heating.factor = [1, 2]
"""


@pytest.mark.slow
def test_a_stage_in_a_folder_of_its_own_is_checked_scanned_run_and_reported(tmp_path):
    engine = shutil.copytree(Path(hydrotui_engine.__file__).parent, tmp_path / "hydrotui_engine")
    (engine / "stages/heating").mkdir()
    (engine / "stages/heating/settings.py").write_text(STAGE)
    physics = engine / "physics.py"
    field = '    heating: Heating = key(Heating(), "an example")\n    hydro: HydroSettings'
    text = physics.read_text().replace("    hydro: HydroSettings", field)
    physics.write_text(f"from hydrotui_engine.stages.heating.settings import Heating\n{text}")
    (tmp_path / "study.toml").write_text(STUDY)

    def hydrotui(*arguments):
        command = [Path(sys.executable).with_name("hydrotui"), *arguments, "--json"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    results = hydrotui("run", "study.toml", "--out", "out", "--workers", "1")
    assert "Heating makes energy." in results["notes"]
    plain, heated = (each["observables"]["dnch_deta"]["value"] for each in results["variants"].values())
    assert heated / plain == pytest.approx(2**0.78, rel=0.05)  # s grows as e^(1 / (1 + cs2))
    hydrotui("report", "out")
    assert "The fluid is heated by hand." in (tmp_path / "out/report/report.md").read_text()
