import json
import sys
import time
from pathlib import Path

import pytest

from hydrotui_engine import studies
from hydrotui_engine.studies.runner import control


@pytest.fixture
def write(tmp_path):
    def write(text, name="study.toml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write


class Fake:
    """Runs studies through the real launcher and workers, with the engine of `fake_engine.py`."""

    def __init__(self, folder, monkeypatch):
        self.file, self.out, self.journal = folder / "study.toml", folder / "out", folder / "journal"
        self.journal.touch()
        self.monkeypatch = monkeypatch
        script = Path(__file__).with_name("fake_engine.py")
        monkeypatch.setattr(control, "LAUNCHER_COMMAND", (sys.executable, str(script)))
        monkeypatch.setattr(control, "study_warnings", lambda study: ())

    def study(self, text, **script):
        self.monkeypatch.setenv("HYDROTUI_FAKE", json.dumps(script | {"journal": str(self.journal)}))
        self.file.write_text(text)
        return studies.load_study(self.file)

    def run(self, text, workers=1, **script):
        self.journal.write_text("")
        return studies.run(self.study(text, **script), self.out, workers)

    def launch_until_it_hangs(self, text, index, workers=1):
        folder = studies.launch(self.study(text, hang=[index]), self.out, workers)
        while index not in self.indices or not folder.status().workers:
            assert folder.status().live
            time.sleep(0.05)
        return folder

    @property
    def folder(self):
        return studies.StudyFolder(self.out)

    @property
    def calls(self):
        return [json.loads(line) for line in self.journal.read_text().split("\n")[:-1]]

    @property
    def indices(self):
        return sorted(call["index"] for call in self.calls)


@pytest.fixture
def fake(tmp_path, monkeypatch):
    fake = Fake(tmp_path, monkeypatch)
    yield fake
    for launch in fake.out.glob("launches/0*"):
        (launch / "cancel").touch()
