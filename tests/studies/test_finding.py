"""`hydrotui status` with no folder named, and with its output piped."""

import json

import pytest

from assistant.driving import hydrotui
from hydrotui.cli.watch import Watch
from hydrotui_engine import studies


@pytest.mark.slow
def test_a_bare_status_prefers_a_live_run_and_piped_progress_is_plain(fake, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "unrelated/launches/0001").mkdir(parents=True)
    assert hydrotui("status") == 2
    assert "No run was found" in capsys.readouterr().err

    live = fake.launch_until_it_hangs("events = 2", index=1)
    fake.out = tmp_path / "runs/later"
    fake.run("events = 1")
    try:
        assert hydrotui("status", "--json") == 0
        assert json.loads(capsys.readouterr().out)["folder"] == str(live.path)
        news = {"state": "running", "events_per_second": 0.5, "seconds_left": 600}
        with Watch() as watch:
            watch.show(live.status().model_copy(update=news))
        lines = capsys.readouterr().err
        assert lines.endswith("1 of 2 events done, 0 failed; 30.0 a minute, 10 min left\n")
        assert "\x1b" not in lines and "\r" not in lines
    finally:
        studies.cancel(live.path)

    assert hydrotui("status", "--watch") == 0
    shown = capsys.readouterr()
    assert (shown.err.splitlines()[0], shown.out.splitlines()[0]) == ("Found runs/later.", "study: done")
