"""A scan that has stopped speaks of its points, and not of a study's events."""

import pytest

from hydrotui.codes.runs.folder import CodeRunPlan, RunFolder, ScanPoint
from hydrotui_engine.machine.files import write_json


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_scan_whose_launcher_is_gone_says_how_to_resume(tmp_path, cancelled):
    folder = RunFolder(tmp_path)
    files = folder.starts.after(None)
    files.folder.mkdir(parents=True)
    write_json(files.plan, CodeRunPlan(skill="squares", identity={}, seconds=1, points=(ScanPoint(name="a"),)))
    if cancelled:
        files.cancel_request.touch()
    status = folder.status()
    cause = "Cancelled" if cancelled else f"The launcher died (its log is {files.log})"
    assert status.state == "stopped"
    assert status.message == f"{cause}. Finished points are kept: run it again to resume."
